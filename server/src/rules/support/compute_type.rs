//! The precision of a GEMM. cuBLAS also takes a data type for it, and hipBLAS only a compute type.

use super::signatures::Adapted;
use crate::api::{self, Entry};
use crate::compat;
use crate::rules::{Context, Need};
use crate::syntax::{Call, Run, Token};
use crate::text::Edit;

/// The compute type that a constant data type stands for, if it gives the precision of a GEMM.
pub(in crate::rules) fn of_constant(name: Token) -> Option<Entry> {
    let precision = name.text().strip_prefix("CUDA_R_").or(name.text().strip_prefix("CUDA_C_"))?;
    let call = name.enclosing()?.previous()?.call()?;
    let is_argument = compute_argument(&call)?.only() == Some(name);
    api::by_cuda(&format!("CUBLAS_COMPUTE_{precision}")).filter(|_| is_argument)
}

/// Has the compatibility header convert any other value that may be a data type.
pub(super) fn convert<'a>(call: &Call<'a>, context: &Context<'a>, adapted: &mut Adapted) {
    if let Some(precision) = compute_argument(call).filter(|&it| may_be_data_type(it, context)) {
        let span = precision.span();
        adapted.edits.push(Edit::insert(span.start, "cuhip_compute_type("));
        adapted.edits.push(Edit::insert(span.end, ")"));
        adapted.needs.extend(compat::piece_for("cuhip_compute_type").map(Need::Compat));
    }
}

/// The argument that gives the precision of one of the GEMMs that also take a data type for it.
fn compute_argument<'a>(call: &Call<'a>) -> Option<Run<'a>> {
    let index = match call.name.text().trim_end_matches("_64") {
        "cublasGemmEx" => 17,
        "cublasGemmBatchedEx" => 18,
        "cublasGemmStridedBatchedEx" => 21,
        _ => return None,
    };
    call.arguments.get(index).copied().filter(|_| call.arguments.len() == index + 2)
}

/// A constant is renamed instead, and the oldest hipBLAS has no other type than the data type.
fn may_be_data_type<'a>(precision: Run<'a>, context: &Context<'a>) -> bool {
    let is_compute_type =
        |word: &str| word.contains("BLAS_COMPUTE_") || word.ends_with("ComputeType_t");
    let found = context.semantics().type_of(precision);
    context.target.has("hipblasComputeType_t")
        && !precision.iter().any(|word| is_compute_type(word.text()))
        && !found.and_then(|it| it.name()).is_some_and(is_compute_type)
        && precision.only().is_none_or(|word| api::by_cuda(word.text()).is_none())
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::Case;

    #[test]
    fn a_data_type_becomes_a_compute_type() {
        let port = |precision: &str| {
            let call = format!("cublasGemmEx({}{precision}, algo)", "x, ".repeat(17));
            let text = format!("void f(hipDataType d, hipblasComputeType_t c) {{ {call}; }}");
            Case::new(&[("a.h", &text)], "").ported()
        };
        assert!(port("CUDA_C_64F").contains("x, HIPBLAS_COMPUTE_64F, algo"));
        assert!(port("d").contains("x, cuhip_compute_type(d), algo"));
        assert!(port("c").contains("x, c, algo"));
    }
}
