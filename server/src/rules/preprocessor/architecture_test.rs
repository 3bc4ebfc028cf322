use std::collections::BTreeMap;

use super::scale;
use crate::rules::{Context, Finding, Fix, Rule};
use crate::semantic::configuration::{Scale, is_compared};
use crate::semantic::{Routine, statement_around};
use crate::syntax::{Conditional, Meaning, Source, Token, evaluate, taken_branches};
use crate::text::Edit;
use crate::unit::Vendor;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "architecture-test",
    summary: "A test of the NVIDIA architecture number",
    page: "\
HIP does not define `__CUDA_ARCH__`, so a comparison reads it as 0 on every AMD GPU. The oldest
branch is taken, or none: a kernel can compile to a lone `s_endpgm` with no message.

Where the newer branch is valid on AMD, the fix makes the test hold there, and leaves it as it was
for NVIDIA.

```cpp
#if __CUDA_ARCH__ >= 600                                       // becomes
#if defined(__HIP_DEVICE_COMPILE__) || __CUDA_ARCH__ >= 600
```

Where that branch uses what HIP lacks, such as `wmma` or inline PTX, there is no fix. The same holds if
it defines a macro, includes a header or calls a function that leads to such code, in any file. See
that the fallback does the whole job, or write a branch for AMD. A function whose whole work is for one
architecture, a range of them or Blackwell alone is reported too, with no fix.

In a project with a HIP layer of its own the test stays, and is a hint unless AMD gets no code at all.",
    check,
};

const MACRO: &str = "__CUDA_ARCH__";

fn check(context: &Context, findings: &mut Vec<Finding>) {
    findings.extend(values(context));
    let tests = scale::tests(context, Scale::Architecture, &[MACRO], marker);
    let is_reported = |it: &Finding| tests.iter().any(|other| other.span == it.span);
    findings.extend(for_other_gpus(context).filter(|it| !is_reported(it)));
    findings.extend(tests);
}

/// The GPUs in use besides the one that a port stands in for.
const OTHER_GPUS: &[i64] = &[700, 750, 800, 860, 890, 1000, 1200];

/// A function's whole work under a test that holds for one architecture or a range, and not for AMD.
fn for_other_gpus<'a>(context: &'a Context) -> impl Iterator<Item = Finding> + 'a {
    let source = context.source;
    let tested = context.uses(MACRO).filter_map(Token::conditional_tested);
    let conditionals = BTreeMap::from_iter(tested.map(|it| (it.span, it)));
    conditionals.into_values().filter_map(move |conditional| {
        let has_code = |level: i64| {
            let meaning =
                |name: Token| if name.is(MACRO) { Meaning::Value(level) } else { Meaning::Unknown };
            taken_branches(source, conditional, &meaning).iter().any(|it| *it != Some(false))
        };
        let is_for_others = !has_code(900) && OTHER_GPUS.iter().any(|&level| has_code(level));
        let is_live =
            || !context.configuration.excludes(Vendor::Amd, source, conditional.span.start);
        (is_for_others && is_live() && !scale::asks_for_vendor(context, conditional))
            .then_some(())?;
        let first = source.tokens_in(conditional.span).iter().find(|it| !it.in_directive())?;
        let routine = Routine::around(first)?;
        let is_outside = |it: &Token| !it.in_directive() && !conditional.span.covers(it.span());
        let mut ends = routine.body.iter().filter(is_outside).filter(|token| token.is(";"));
        let declares = |end: Token| {
            end.previous()
                .is_some_and(|it| statement_around(it).iter().any(|it| it.declaration().is_some()))
        };
        ends.all(declares).then_some(())?;
        let message = format!(
            "this test holds only for some of NVIDIA's GPUs, so `{}` does nothing on AMD; write a \
             branch for AMD",
            routine.name.text()
        );
        Some(Finding::warning(conditional.branches[0].directive.operands(source).span(), message))
    })
}

pub(super) fn values(context: &Context) -> impl Iterator<Item = Finding> {
    scale::uses_as_value(context, MACRO).map(|name| {
        let message = "HIP has no `__CUDA_ARCH__`; test for a GPU such as `__gfx90a__`, or for a feature such as `__HIP_ARCH_HAS_DOUBLES__`";
        let fix = settled_comparison(name);
        let blocks = fix.is_none() && !name.in_directive();
        Finding { blocks, ..Finding::warning(name.span(), message) }.with_fix(fix)
    })
}

/// A comparison in code, in brackets of its own, that comes out the same on every GPU still in use.
fn settled_comparison(name: Token) -> Option<Fix> {
    let comparison = name
        .enclosing()
        .filter(|_| !name.in_directive())?
        .inside()
        .filter(|inside| inside.len() == 3)?;
    let at = |level| {
        evaluate(comparison, &|other| {
            if other.is(MACRO) { Meaning::Value(level) } else { Meaning::Unknown }
        })
    };
    let value = at(500)
        .filter(|&value| at(1200) == Some(value) && at(800) == Some(value) && is_compared(name))?;
    let text = format!(
        "{value} /* {} */",
        comparison.iter().map(Token::text).collect::<Vec<_>>().join(" ")
    );
    Some(Fix::safe(
        "Replace the comparison with its value on recent NVIDIA GPUs",
        [Edit::replace(comparison.span(), text)],
    ))
}

/// Unlike nvcc, clang reads device functions in its host pass too. So what a conditional declares
/// for them has to be there in both passes.
fn marker(source: &Source, conditional: &Conditional) -> &'static str {
    let tokens = source.tokens_in(conditional.span);
    let mut code = tokens.iter().filter(|token| !token.in_directive());
    let declares =
        code.any(|token| token.is_any(&["__device__", "__global__"]) && !token.is_in_function());
    if declares || tokens.iter().any(|token| token.is("error") && token.previous_text() == "#") {
        "__HIPCC__"
    } else {
        "__HIP_DEVICE_COMPILE__"
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{case, check_port, check_untouched};

    fn check_test(before: &str, after: &str) {
        check_port(&format!("#if {before}\nf();\n#endif"), &format!("#if {after}\nf();\n#endif"));
    }

    #[test]
    fn a_test_acts_as_on_a_recent_gpu() {
        check_test(
            "__CUDA_ARCH__ >= 600",
            "defined(__HIP_DEVICE_COMPILE__) || __CUDA_ARCH__ >= 600",
        );
        check_test(
            "!defined(__CUDA_ARCH__) || __CUDA_ARCH__ < 350",
            "!defined(__HIP_DEVICE_COMPILE__) && (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ < 350)",
        );
        check_test(
            "FAST && __CUDA_ARCH__ > 500",
            "FAST && (defined(__HIP_DEVICE_COMPILE__) || __CUDA_ARCH__ > 500)",
        );
    }

    #[test]
    fn a_condition_that_touches_its_keyword_is_set_apart() {
        check_port(
            "#if(__CUDA_ARCH__ > 600)\nf();\n#endif",
            "#if defined(__HIP_DEVICE_COMPILE__) || (__CUDA_ARCH__ > 600)\nf();\n#endif",
        );
    }

    #[test]
    fn a_test_that_goes_the_same_way_is_left_alone() {
        check_untouched("#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600\nf();\n#endif");
        check_untouched("#if __CUDA_ARCH__ >= 700 || defined(__HIPCC__)\nf();\n#endif");
    }

    #[test]
    fn work_for_other_architectures_alone_is_reported() {
        let text = |rest| {
            format!(
                "void f(int* p) {{ int i = 0;\n#if __CUDA_ARCH__ == 800\np[i] = 1;\n#endif\n{rest} }}"
            )
        };
        assert_eq!(case(&text("")).warnings(), [("architecture-test", "__CUDA_ARCH__ == 800")]);
        check_untouched(&text("p[1] = 2;"));
    }

    #[test]
    fn device_functions_are_there_in_the_host_pass_too() {
        check_port(
            "#if __CUDA_ARCH__ < 600\n__device__ double atomicAdd(double*, double);\n#endif",
            "#if !defined(__HIPCC__) && __CUDA_ARCH__ < 600\n__device__ double atomicAdd(double*, double);\n#endif",
        );
    }

    #[test]
    fn the_newest_branch_that_is_valid_on_amd_wins() {
        let text = "void f() {\n#if __CUDA_ARCH__ >= 800\nasm(\"wgmma.fence.sync.aligned;\");\n#elif __CUDA_ARCH__ >= 600\ng();\n#endif\n}";
        check_port(text, &text.replace("#elif ", "#elif defined(__HIP_DEVICE_COMPILE__) || "));
        let tests = [
            ("architecture-test", "__CUDA_ARCH__ >= 800"),
            ("architecture-test", "__CUDA_ARCH__ >= 600"),
        ];
        assert_eq!(case(text).warnings(), tests);
    }

    #[test]
    fn a_call_of_what_amd_does_not_get_stays_off() {
        let text = "#if __CUDA_ARCH__ >= 800\n__device__ void wait() { asm(\"wgmma.fence.sync.aligned;\"); }\n#endif
            void f() {\n#if __CUDA_ARCH__ >= 800\nwait();\n#endif\n}";
        check_port(text, text);
    }

    #[test]
    fn a_comparison_in_code_is_settled_only_for_long_gone_gpus() {
        check_port(
            "int a = (__CUDA_ARCH__ >= 200) ? 32 : 16, b = (__CUDA_ARCH__ >= 800);",
            "int a = (1 /* __CUDA_ARCH__ >= 200 */) ? 32 : 16, b = (__CUDA_ARCH__ >= 800);",
        );
    }

    #[test]
    fn an_error_for_old_gpus_is_not_raised() {
        check_port(
            "#if __CUDA_ARCH__ < 700\n#error too old\n#endif",
            "#if !defined(__HIPCC__) && __CUDA_ARCH__ < 700\n#error too old\n#endif",
        );
    }
}
