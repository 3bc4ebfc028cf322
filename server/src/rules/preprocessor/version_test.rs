use super::scale;
use crate::rules::{Context, Finding, Fix, Rule};
use crate::semantic::configuration::{Scale, VERSION_MACROS, is_compared};
use crate::syntax::{Conditional, Source};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "version-test",
    summary: "A test of the CUDA version",
    page: "\
HIP defines neither `CUDART_VERSION` nor its kin, so a comparison reads them as 0 and picks the
code for the oldest toolkit. Renaming the macro would be as wrong, since HIP counts on another scale.

The fix makes the test hold as for the newest toolkit whose branch uses nothing that the target HIP
lacks, and leaves it as it was for NVIDIA.

```cpp
#if CUDART_VERSION >= 11020                                    // becomes
#if defined(__HIP_PLATFORM_AMD__) || CUDART_VERSION >= 11020
```

What the branch leads to counts too: the macros that it defines, its headers and the functions that it
calls. In a project with a HIP layer of its own the test stays, and is a hint.

A version that is only printed or stored becomes `HIP_VERSION`.",
    check,
};

pub(in crate::rules) const MACROS: &[&str] = VERSION_MACROS;

fn check(context: &Context, findings: &mut Vec<Finding>) {
    findings.extend(values(context));
    findings.extend(scale::tests(context, Scale::Version, MACROS, marker));
}

pub(super) fn values(context: &Context) -> impl Iterator<Item = Finding> {
    MACROS.iter().flat_map(|name| scale::uses_as_value(context, name)).map(|name| {
        let message =
            format!("HIP has no `{}`, and `HIP_VERSION` is numbered differently", name.text());
        let is_only_shown = name.is_any(&["CUDART_VERSION", "CUDA_VERSION"])
            && !is_compared(name)
            && !name.in_directive();
        match is_only_shown {
            true => Finding::warning(name.span(), message)
                .with_fix(Fix::rename(name.span(), "HIP_VERSION")),
            false => {
                Finding { blocks: !name.in_directive(), ..Finding::warning(name.span(), message) }
            }
        }
    })
}

/// nvcc defines its own version before any header, as hipcc does `__HIPCC__`.
fn marker(source: &Source, conditional: &Conditional) -> &'static str {
    let is_compilers =
        conditional.tested_names(source).any(|name| name.text().starts_with("__CUDACC_VER"));
    if is_compilers { "__HIPCC__" } else { "__HIP_PLATFORM_AMD__" }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{case, check_port, check_untouched};

    #[test]
    fn a_test_acts_as_for_a_recent_toolkit() {
        check_port(
            "#if CUDART_VERSION >= 11020\n#elif (__CUDACC_VER_MAJOR__ < 9)\n#endif\n#ifndef CUDA_VERSION\n#endif",
            "#if defined(__HIPCC__) || CUDART_VERSION >= 11020\n#elif !defined(__HIPCC__) && (__CUDACC_VER_MAJOR__ < 9)\n#endif\n\
             #if !defined(__HIP_PLATFORM_AMD__) && !defined(CUDA_VERSION)\n#endif",
        );
    }

    #[test]
    fn a_branch_that_hip_cannot_build_stays_off() {
        let text =
            "#if CUDART_VERSION >= 12000\ncudaGraphEdgeData config;\n#else\nint config;\n#endif";
        check_port(text, text);
        assert_eq!(case(text).warnings(), [("version-test", "CUDART_VERSION >= 12000")]);
    }

    #[test]
    fn a_branch_with_a_builtin_of_nvcc_stays_off() {
        let text = "#if CUDA_VERSION >= 12080\nint a = __nv_atomic_load_n(p, 0);\n#else\nint a = *p;\n#endif";
        check_port(text, text);
    }

    #[test]
    fn a_number_that_is_compared_in_code_is_not_renamed() {
        check_port(
            "int a = f(CUDART_VERSION), b = CUDART_VERSION < 9000;",
            "int a = f(HIP_VERSION), b = CUDART_VERSION < 9000;",
        );
    }

    #[test]
    fn the_projects_own_versions_are_left_alone() {
        check_untouched(
            "#define CUDA_VERSION 3020\n#if CUDA_VERSION >= 3000 && MY_VERSION > 2\n#endif",
        );
    }
}
