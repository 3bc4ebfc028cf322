//! Fits a call to the prototype that the table has for HIP's function, or says why it cannot be.

use super::signatures::{Adapted, cast};
use crate::api::prototype::{Mismatch, parameters};
use crate::api::{self, Entry, Library, Partner};
use crate::rules::Context;
use crate::syntax::{Call, Run, Token};

/// Compares the two vendors' prototypes, where the call fits CUDA's.
pub(super) fn fit<'a>(call: &Call<'a>, entry: Entry, context: &Context<'a>, adapted: &mut Adapted) {
    let hip = match (adapted.name, entry.partner(context.target)) {
        (Some(name), _) => api::hip_name(name),
        (None, Partner::Name(hip)) => Some(hip),
        (None, _) => None,
    };
    let Some((cuda, hip)) = entry.cuda_signature.zip(hip.and_then(|hip| hip.signature)) else {
        return;
    };
    // The first prototypes of device functions need not be each other's like.
    if entry.library == Library::Device || entry.cuda_header == "curand_kernel.h" {
        return;
    }
    let (cuda, hip, count) = (parameters(cuda), parameters(hip), call.arguments.len());
    // These libraries have no overloads or defaults. cuBLAS's first API has no handles.
    let is_plain_c = matches!(
        entry.library,
        Library::Blas | Library::BlasLt | Library::Fft | Library::Sparse | Library::Solver
    );
    let is_first_api =
        || entry.library == Library::Blas && context.includes_any(|it| it == "cublas.h");
    if is_plain_c && count != hip.len() && (count == cuda.len() || is_first_api()) {
        let takes = crate::wording::count(hip.len(), "argument");
        adapted.obstacle = Some(format!("takes {takes}, and this call has {count}"));
    }
    if count > cuda.len() || cuda.len() != hip.len() || is_plain_c && count != hip.len() {
        return;
    }
    for ((&argument, cuda), hip) in call.arguments.iter().zip(&cuda).zip(&hip) {
        let is_null = argument.only().is_some_and(|it| it.is_any(&["0", "NULL", "nullptr"]));
        match cuda.mismatch(hip).filter(|_| !is_null) {
            Some(Mismatch::DropsConst(_)) if is_mutable(argument, context) => {}
            Some(Mismatch::DropsConst(to) | Mismatch::NeedsCast(to)) if !is_cast(argument, &to) => {
                adapted.edits.extend(cast(argument, &to));
            }
            Some(Mismatch::OtherSize(number)) => {
                adapted.obstacle = Some(format!("takes a `{number}*` as `{}`", hip.name));
            }
            _ => {}
        }
    }
}

/// Whether a pointer, an array or an address plainly leads to something that is not `const`.
fn is_mutable<'a>(argument: Run<'a>, context: &Context<'a>) -> bool {
    let name = argument.iter().find(|token| !token.is("&"));
    let is_plain = argument.outermost().all(|it| Some(it) == name || it.is_any(&["&", "["]));
    let symbol = name.filter(|_| is_plain).and_then(|name| context.semantics().symbol(name));
    symbol.is_some_and(|it| {
        !it.has_specifier(&["const", "constexpr"])
            && it.type_words().is_some_and(|it| !it.contains("auto"))
    })
}

fn is_cast(argument: Run, to: &str) -> bool {
    let written = argument.first().filter(|open| open.is("(")).and_then(Token::inside);
    written.is_some_and(|it| it.text().replace(' ', "") == to.replace(' ', ""))
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{case, check_port};

    fn check(before: &str, after: &str) {
        check_port(&format!("void f() {{ {before}; }}"), &format!("void f() {{ {after}; }}"));
    }

    #[test]
    fn pointers_are_cast_where_the_prototypes_differ() {
        check(
            "int* p; cublasSgetriBatched(h, n, a, n, p, c, n, i, 1)",
            "int* p; hipblasSgetriBatched(h, n, (float* const*)a, n, p, c, n, i, 1)",
        );
        check(
            "const char* p; cuMemcpyHtoDAsync(d, p, 1, s)",
            "const char* p; hipMemcpyHtoDAsync(d, (void*)p, 1, s)",
        );
    }

    #[test]
    fn a_call_that_hip_cannot_take_stays_and_is_reported() {
        for call in [
            "cusparseSpSM_solve(h, a, b, p, m, n, o, t, g, d)",
            "cusparseSgebsr2gebsc_bufferSize(h, m, n, z, v, r, c, a, b, &size)",
        ] {
            check(call, call);
            let findings = case(&format!("void f() {{ {call}; }}")).findings();
            assert!(matches!(&findings[..], [it] if it.blocks), "{findings:?}");
        }
    }
}
