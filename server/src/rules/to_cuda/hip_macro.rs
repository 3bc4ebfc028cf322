use crate::rules::{Context, Finding, Fix, Rule};
use crate::syntax::{Call, Token};
use crate::text::{Edit, Span};

pub(super) const RULE: Rule = Rule {
    name: "hip-macro",
    summary: "One of HIP's own macros",
    page: "The fix writes what it stands for, or CUDA's macro of the same meaning.",
    check,
};

const COORDINATES: &[(&str, &str)] = &[
    ("hipThreadIdx_", "threadIdx"),
    ("hipBlockIdx_", "blockIdx"),
    ("hipBlockDim_", "blockDim"),
    ("hipGridDim_", "gridDim"),
];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let mut report = |token: Token, fix: Fix| {
        findings.push(
            Finding::hint(token.span(), format!("`{}` is a HIP macro", token.text())).with_fix(fix),
        );
    };
    for name in context.source.names().filter(|name| name.contains("hip") || name.contains("HIP")) {
        if let Some(cuda) = cuda_spelling(name) {
            context.uses(name).for_each(|token| report(token, Fix::rename(token.span(), &cuda)));
        }
    }
    for call in context.uses("HIP_SYMBOL").filter_map(Token::call) {
        let head = call.name.span().to(call.open.span());
        report(
            call.name,
            Fix::safe("Remove it", [Edit::delete(head), Edit::delete(call.close.span())]),
        );
    }
    for call in context.uses("HIP_DYNAMIC_SHARED").filter_map(Token::call) {
        if let Some(fix) = dynamic_shared(&call) {
            report(call.name, fix);
        }
    }
}

fn cuda_spelling(name: &str) -> Option<String> {
    let coordinate = COORDINATES.iter().find_map(|(hip, cuda)| {
        let axis = name.strip_prefix(hip).filter(|axis| matches!(*axis, "x" | "y" | "z"))?;
        Some(format!("{cuda}.{axis}"))
    });
    coordinate
        .or_else(|| crate::rules::preprocessor::compiler_macro::cuda_name(name).map(str::to_owned))
}

fn dynamic_shared(call: &Call) -> Option<Fix> {
    let [element, name] = call.arguments[..] else { return None };
    let end = if call.close.next_text() == ";" { "[]" } else { "[];" };
    let edits = [
        Edit::replace(Span::new(call.span().start, element.span().start), "extern __shared__ "),
        Edit::replace(Span::new(element.span().end, name.span().start), " "),
        Edit::replace(Span::new(name.span().end, call.span().end), end),
    ];
    Some(Fix::safe("Write `extern __shared__`", edits))
}

#[cfg(test)]
mod tests {
    use super::super::check_port;

    #[test]
    fn macros_are_spelled_out() {
        check_port(
            "void f() { HIP_DYNAMIC_SHARED(float, s) g(hipThreadIdx_x, HIP_SYMBOL(t)); }",
            "void f() { extern __shared__ float s[]; g(threadIdx.x, t); }",
        );
    }

    #[test]
    fn a_test_for_the_gpu_compiler_is_renamed_unless_it_names_both() {
        check_port("#ifdef __HIPCC__\n#endif", "#ifdef __CUDACC__\n#endif");
        let both = "#if defined(__HIPCC__) || defined(__CUDACC__)\n#endif";
        check_port(both, both);
    }
}
