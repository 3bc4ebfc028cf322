use rustc_hash::FxHashSet;

use crate::api::{self, Kind, Library};
use crate::rules::{Context, Finding, Rule, names::standard_library};
use crate::syntax::{Space, Token};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "unsupported-feature",
    summary: "A feature of CUDA's language that AMD GPUs do not have",
    page: "\
HIP has no launches from device code, no thread block clusters, no `nvcuda::wmma`, and none of the
`cuda::` barriers, pipelines and atomics. The code has to be rewritten for AMD.

| feature | on AMD |
| --- | --- |
| a launch or a runtime call inside a kernel | launch from the host, or loop over a work queue in one kernel |
| `nvcuda::wmma` | rocWMMA, whose fragments span a whole wavefront |
| `cuda::barrier`, `cuda::pipeline`, `cuda::memcpy_async` | plain copies to shared memory and `__syncthreads()` |
| `cuda::atomic`, `__nv_atomic_*` and the rest of `cuda::` | libhipcxx, or clang's `__hip_atomic_*` builtins |
| `__cluster_dims__` | ordinary blocks that exchange data through global memory |",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let source = context.source;
    for launch in source.launches() {
        if let Some(Space::Kernel | Space::Device) =
            source.token_at(launch.span.start).and_then(Token::space)
        {
            let message = "HIP cannot launch a kernel from device code; launch it from the host, or loop over a work queue";
            findings.push(Finding::blocker(launch.kernel, message));
        }
    }
    let is_runtime_function = |name: &&str| {
        let entry = api::by_cuda(name).or_else(|| api::by_hip(name));
        entry.is_some_and(|entry| {
            entry.kind == Kind::Function
                && entry.library == Library::Runtime
                && !entry.cuda.starts_with("make_")
                && !matches!(
                    entry.cuda,
                    "cudaGridDependencySynchronize" | "cudaTriggerProgrammaticLaunchCompletion"
                )
        })
    };
    let calls =
        source.names().filter(is_runtime_function).flat_map(|name| source.occurrences(name));
    for call in calls.filter(|name| {
        matches!(name.space(), Some(Space::Kernel | Space::Device)) && !name.is_member()
    }) {
        let other = match call.text().ends_with("Malloc") || call.text().ends_with("Free") {
            true => "use `malloc` and `free`",
            false => "call it from the host",
        };
        findings.push(Finding::blocker(
            call.span(),
            format!("HIP has no runtime API in device code; {other}"),
        ));
    }
    // nvcc's builtins are in no header, and so not in the table.
    let is_builtin = |name: &&str| {
        name.starts_with("__nv_") && api::by_cuda(name).or(api::shared_name(name)).is_none()
    };
    for call in source
        .names()
        .filter(is_builtin)
        .flat_map(|name| context.uses(name))
        .filter(|name| name.next_text() == "(")
    {
        let other = if call.text().starts_with("__nv_atomic") {
            "use clang's `__hip_atomic_*`"
        } else {
            "rewrite this"
        };
        findings.push(Finding::blocker(
            call.span(),
            format!("`{}` is built into nvcc alone; {other}", call.text()),
        ));
    }
    for name in context.uses("__cluster_dims__") {
        findings.push(Finding::blocker(
            name.span(),
            "AMD GPUs have no thread block clusters; use ordinary blocks",
        ));
    }
    // One report for each function is enough to show what has to be rewritten.
    let mut reported = FxHashSet::default();
    let mut report = |name: Token, message: String| {
        let key = (source.item_span_at(name.span().start), message.clone());
        if reported.insert(key) {
            findings.push(Finding::blocker(name.span(), message));
        }
    };
    if context.semantics().mentions("nvcuda") {
        let wmma = source
            .occurrences("wmma")
            .filter(|name| name.next_text() == "::" || name.previous_text() == "::");
        wmma.for_each(|name| report(name, "HIP has no `nvcuda::wmma`; use rocWMMA".to_owned()));
    }
    for member in standard_library::cuda_members(context)
        .filter(|&member| !standard_library::is_standard(member))
    {
        let alternative = match member.text() {
            name if name.contains("barrier")
                || name.contains("pipeline")
                || name.contains("async") =>
            {
                "plain copies to shared memory and `__syncthreads()`"
            }
            _ => "libhipcxx",
        };
        report(member, format!("HIP has no `cuda::{}`; use {alternative}", member.text()));
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{case, check_untouched};

    #[test]
    fn only_a_launch_from_device_code_is_reported() {
        let text = "__global__ void a() { child<<<1, 1>>>(); }\nvoid b() { a<<<1, 1>>>(); }";
        assert_eq!(case(text).warnings(), [("unsupported-feature", "child")]);
    }

    #[test]
    fn only_a_runtime_call_from_device_code_is_reported() {
        let text =
            "__global__ void a() { cudaFree(p); }\n__host__ __device__ void b() { cudaFree(p); }";
        assert_eq!(case(text).warnings(), [("unsupported-feature", "cudaFree")]);
    }

    #[test]
    fn a_function_gets_one_report_for_a_feature() {
        let text =
            "using namespace nvcuda;\nvoid f() { wmma::fill_fragment(c, 0); wmma::mma_sync(c); }";
        assert_eq!(case(text).warnings(), [("unsupported-feature", "wmma")]);
    }

    #[test]
    fn the_projects_own_cuda_namespace_is_not_nvidias() {
        check_untouched(
            "namespace cuda { void run(); }\nvoid f() { cuda::run(); at::cuda::getStream(); }",
        );
    }
}
