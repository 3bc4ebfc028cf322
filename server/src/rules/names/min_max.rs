use crate::compat;
use crate::rules::{Context, Finding, Rule};
use crate::semantic::Scalar;
use crate::syntax::{Call, Space, Token};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "min-max",
    summary: "A `min` or `max` for which HIP has no fitting overload",
    page: "\
nvcc has `min` and `max` for all arithmetic types, on the host too. On the host HIP has them for
`int` alone, so `max(0.5f, x)` compiles and truncates, and a size above 2 GiB wraps. On the device,
HIP finds some mixed pairs such as `min(int, unsigned)` ambiguous.

The fix takes CUDA's overloads from `cuhip_compat.h`. In host code, `std::max` and `fmaxf` are right
too.

It is a warning where a host argument is known to be floating or wider than `int`, and a hint where
the types cannot be told or the compiler would object anyway.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let uses = ["min", "max"].into_iter().flat_map(|name| context.source.occurrences(name));
    let calls: Vec<Call> = uses
        .filter(|name| name.qualifier().is_none() && !name.is_member() && name.next_text() == "(")
        .filter_map(Token::call)
        .collect();
    let Some(piece) =
        compat::piece_for("min").filter(|_| !calls.is_empty() && context.is_for_gpu_compiler())
    else {
        return;
    };
    let is_macro = ["min", "max"].iter().any(|name| {
        context.files_with(name).any(|file| file.source.macros_named(name).next().is_some())
    });
    let Some(fix) = context.supply(piece).filter(|_| !is_macro) else { return };
    let occurrences = |name| context.semantics().occurrences(name);
    let has_std = occurrences("std")
        .any(|std| (std.previous_text(), std.next_text()) == ("namespace", ";"))
        || occurrences("max")
            .any(|max| max.qualifier().is_some_and(|std| std.previous_text() == "using"));
    for call in calls {
        let ([left, right], Some(space)) = (&call.arguments[..], call.name.space()) else {
            continue;
        };
        let types = [left, right].map(|&side| Some(context.semantics().number_of(side)?.scalar));
        let is_mixed = matches!(types, [Some(left), Some(right)] if left != right);
        let name = call.name.text();
        let finding = match (space, types.into_iter().max().flatten()) {
            // `std::min` takes any two of one type, and is the better match.
            (Space::Host, _) if has_std && !is_mixed => continue,
            (Space::Host, Some(widest)) if widest > Scalar::Unsigned => Finding::warning(
                call.name.span(),
                format!(
                    "HIP's host `{name}` takes only `int`, and silently truncates these arguments"
                ),
            ),
            (Space::Host | Space::HostDevice, _) if types != [Some(Scalar::Int); 2] => {
                Finding::hint(call.name.span(), format!("HIP's host `{name}` takes only `int`"))
            }
            _ if is_mixed => {
                Finding::hint(call.name.span(), format!("HIP has no `{name}` for these two types"))
            }
            _ => continue,
        };
        findings.push(finding.with_fix(fix.clone()));
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::Severity;
    use crate::rules::testing::Case;

    fn check(text: &str, expected: Option<Severity>) {
        let findings = Case::new(&[("a.cu", text)], "").findings();
        let found = findings.iter().find(|found| found.rule == "min-max");
        assert_eq!(found.map(|found| found.severity), expected, "{text}");
    }

    #[test]
    fn truncation_on_the_host_is_a_warning() {
        check(
            "typedef float real;\nvoid f(real* x) { max(x[0] * 2, 1); }",
            Some(Severity::Warning),
        );
        check("void f(size_t n) { min(n, sizeof(int)); }", Some(Severity::Warning));
        check("void f(S s) { min(s.a, 1); }", Some(Severity::Hint));
    }

    #[test]
    fn mixed_types_on_the_device_get_overloads() {
        check("__global__ void k(int n) { min(n - 1, threadIdx.x); }", Some(Severity::Hint));
    }

    #[test]
    fn what_hip_gets_right_is_left_alone() {
        check(
            "#define N 4\nvoid f(int a, float x) { min(a + N, (int)x); std::max(x, 1.f); s.max(x, x); }",
            None,
        );
        check("using namespace std;\nvoid f(float x) { max(x, 1.f); }", None);
        check("#define max(a, b) a\nvoid f(float x) { max(x, 1.f); }", None);
        check("__device__ void f(float x) { max(x, 1.f); }", None);
    }
}
