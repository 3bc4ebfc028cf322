use super::scale;
use crate::rules::{Context, Finding, Fix, Rule, names::cuda_name};
use crate::semantic::configuration::Scale;
use crate::syntax::Token;
use crate::text::{Edit, Span};
use crate::translation::{Kind, Translation};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "compiler-macro",
    summary: "A test for nvcc or for one of the toolkit's headers",
    page: "\
Projects ask \"is this the GPU compiler?\" with `__CUDACC__`, \"is this the device pass?\" with
`__CUDA_ARCH__`, and \"was this header included?\" with its include guard. None of them is defined
under HIP, so the code that they guard silently vanishes. The fix tests HIP's macro instead.

```cpp
#ifdef __DRIVER_TYPES_H__                 // becomes
#ifdef HIP_INCLUDE_HIP_HIP_RUNTIME_API_H
```

Where the test only chooses between code that HIP lacks, such as inline PTX, and a portable branch, it
stays, and is a warning. A conditional that also tests a HIP macro was written for both vendors, and
stays; so does any test in a project with a HIP layer of its own.

The calling conventions `CUDART_CB` and `CUDA_CB`, and `__grid_constant__`, mean nothing to HIP
and are removed.",
    check,
};

/// The first row for a HIP macro gives the way back.
const TESTED: &[(&[&str], &str)] = &[
    (&["__CUDACC__", "__NVCC__"], "__HIPCC__"),
    (&["__CUDA_ARCH__"], "__HIP_DEVICE_COMPILE__"),
    (&["__CUDACC_RTC__"], "__HIPCC_RTC__"),
    (&["__CUDACC_RDC__"], "__CLANG_RDC__"),
    (
        &["__DRIVER_TYPES_H__", "__CUDA_RUNTIME_API_H__", "__cuda_cuda_h__"],
        "HIP_INCLUDE_HIP_HIP_RUNTIME_API_H",
    ),
    (&["__CUDA_RUNTIME_H__"], "HIP_INCLUDE_HIP_HIP_RUNTIME_H"),
    (&["__VECTOR_TYPES_H__", "__VECTOR_FUNCTIONS_H__"], "HIP_INCLUDE_HIP_HIP_VECTOR_TYPES_H"),
    (&["__LIBRARY_TYPES_H__"], "HIP_INCLUDE_HIP_LIBRARY_TYPES_H"),
    (&["__CUDA_FP16_H__", "__CUDA_FP16_TYPES_EXIST__"], "HIP_INCLUDE_HIP_HIP_FP16_H"),
    (&["__CUDA_BF16_H__", "__CUDA_BF16_TYPES_EXIST__"], "HIP_INCLUDE_HIP_HIP_BF16_H"),
    (&["__CUDA_FP8_H__", "__CUDA_FP8_TYPES_EXIST__"], "HIP_INCLUDE_HIP_HIP_FP8_H"),
    (&["CU_COMPLEX_H_"], "HIP_INCLUDE_HIP_HIP_COMPLEX_H"),
    (&["_COOPERATIVE_GROUPS_H_"], "HIP_INCLUDE_HIP_HIP_COOPERATIVE_GROUP_H"),
    (&["CUBLAS_API_H_", "CUBLAS_V2_H_", "CUBLASAPI"], "HIPBLAS_H"),
    (&["_CUFFT_H_", "CUFFTAPI"], "HIPFFT_H_"),
    (&["CURAND_H_"], "HIPRAND_H_"),
    (&["CURAND_KERNEL_H_"], "HIPRAND_KERNEL_H_"),
    (&["CUSPARSE_H_", "CUSPARSEAPI"], "HIPSPARSE_H"),
    (&["CUSOLVER_COMMON_H_", "CUSOLVERDN_H_", "CUSOLVERAPI"], "HIPSOLVER_H"),
];

/// Calling conventions, and a promise that lets nvcc save a copy.
const NEEDLESS: &[&str] = &["__grid_constant__", "CUDART_CB", "CUDA_CB", "CUDARTAPI", "CUDAAPI"];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for &(names, hip) in TESTED {
        let uses = names.iter().flat_map(|name| context.uses(name));
        findings.extend(uses.filter_map(|name| of_test(context, name, hip)));
    }
    for name in NEEDLESS.iter().flat_map(|name| context.uses(name)) {
        let is_tested =
            context.source.directive_at(name.span().start).is_some_and(|line| line.is_test());
        if !is_tested && name.previous_text() != "define" {
            let has_blank = context.source.text()[name.span().end..].starts_with(' ');
            let span = Span::new(name.span().start, name.span().end + usize::from(has_blank));
            let finding = Finding::hint(name.span(), format!("HIP needs no `{}`", name.text()));
            let fix = Fix::safe("Remove it", [Edit::delete(span)]);
            findings.push(finding.with_fix(fix.or_translated(cuda_name::as_macro(name, ""))));
        }
    }
}

fn of_test(context: &Context, name: Token, hip: &'static str) -> Option<Finding> {
    let conditional = name.conditional_tested().filter(|found| !found.is_include_guard)?;
    let scale = Scale::of(name, conditional);
    if scale == Some(Scale::Architecture) || scale::asks_for_vendor(context, conditional) {
        return None;
    }
    let message =
        format!("`{}` is never defined under HIP, where the equivalent is `{hip}`", name.text());
    // Other libraries would believe a compiler's macro, and take hipcc for nvcc.
    let guard = Translation::new(Kind::IncludeGuard, name.text(), hip);
    let fix =
        Fix::rename(name.span(), hip).or_translated(Some(guard).filter(|_| !hip.starts_with("__")));
    if context.configuration.layer().is_some() {
        return Some(Finding::hint(name.span(), message).with_fix(Fix { safe: false, ..fix }));
    }
    let choice = scale.map(|scale| context.configuration.choice(conditional, scale));
    let Some(choice) = choice.filter(|choice| choice.level.is_none()) else {
        return Some(Finding::new(context.rename_severity(), name.span(), message).with_fix(fix));
    };
    let message = format!(
        "`{}` is never defined under HIP: AMD GPUs get the other branch, since HIP lacks a part of \
         this one; check that the other branch does the whole job, in device code too",
        name.text()
    );
    let finding = Finding::warning(name.span(), message).with_fix(Fix { safe: false, ..fix });
    Some(finding.with_related(scale::obstacle(&choice)))
}

/// Whether this rule, or that for architectures, is the one for a name.
pub(in crate::rules) fn handles(name: &str) -> bool {
    NEEDLESS.contains(&name) || TESTED.iter().any(|row| row.0.contains(&name))
}

/// CUDA's macro for one of HIP's that this rule writes.
pub(in crate::rules) fn cuda_name(hip: &str) -> Option<&'static str> {
    TESTED.iter().find(|row| row.1 == hip).map(|row| row.0[0])
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_port, check_untouched};

    #[test]
    fn tests_are_renamed() {
        check_port(
            "#if defined(__CUDACC__) && __CUDA_ARCH__\n#elif defined CUBLAS_API_H_\n#endif",
            "#if defined(__HIPCC__) && __HIP_DEVICE_COMPILE__\n#elif defined HIPBLAS_H\n#endif",
        );
    }

    #[test]
    fn a_test_stays_off_where_it_would_turn_on_what_only_nvidia_builds() {
        let ptx = "asm(\"vadd4.u32.u32.u32 %0,%0,%0,%0;\" : \"+r\"(a));";
        for body in [
            "#define ARCH __CUDA_ARCH__\n#else\n#define ARCH 0\n#endif\nT<ARCH> t;".to_owned(),
            format!(
                "__device__ int f(int a) {{ {ptx} }}\n#else\n__device__ int f(int a) {{}}\n#endif"
            ),
            format!("__device__ int f(int a) {{ {ptx} }}\n#endif"),
        ] {
            let text = format!("#ifdef __CUDA_ARCH__\n{body}");
            check_port(&text, &text);
        }
        let early =
            format!("int f(int a) {{\n#ifdef __CUDA_ARCH__\n{ptx} return a;\n#endif\nreturn a; }}");
        check_port(&early, &early);
    }

    #[test]
    fn a_test_is_renamed_where_amd_would_lose_code() {
        let ptx = "asm(\"vadd4.u32.u32.u32 %0,%0,%0,%0;\" : \"+r\"(a));";
        for text in [
            format!(
                "#ifdef TEST\n__device__ int f(int a) {{ {ptx} }}\n__device__ int g() {{}}\n#endif"
            ),
            format!("int f(int a) {{\n#ifdef TEST\n{ptx}\n#endif\nreturn a; }}"),
        ] {
            check_port(
                &text.replace("TEST", "__CUDA_ARCH__"),
                &text.replace("TEST", "__HIP_DEVICE_COMPILE__"),
            );
        }
    }

    #[test]
    fn what_was_written_for_both_vendors_stays() {
        check_untouched("#if defined(__CUDACC__) || defined(__HIPCC__)\n#endif");
    }

    #[test]
    fn the_projects_own_include_guard_stays() {
        check_untouched("#ifndef CURAND_H_\n#define CURAND_H_\nint a;\n#endif");
    }

    #[test]
    fn calling_conventions_go() {
        check_port("void CUDART_CB done(void* data);", "void done(void* data);");
    }
}
