use rustc_hash::FxHashSet;

use super::library_stand_in;
use crate::api::{self, Kind, Library};
use crate::compat;
use crate::rules::{Context, File, Finding, Rule, names::standard_library};
use crate::syntax::{Space, Token};
use crate::unit::Vendor;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "unsupported-feature",
    summary: "A feature of CUDA's language that AMD GPUs do not have",
    page: "\
HIP has no launches from device code and no thread block clusters, so that code has to be rewritten for
AMD. It has no `nvcuda::wmma` and no libcu++ either. For `wmma` and for the `cuda::` atomics, barriers and
pipelines, the fix takes a stand-in from `cuhip_compat.h`.

| feature with no fix | on AMD |
| --- | --- |
| a launch or a runtime call inside a kernel | launch from the host, or loop over a work queue in one kernel |
| `wmma::experimental`, for 4-bit and 1-bit elements | PTX's `mma.sync`, which a port translates |
| semaphores and the rest of `cuda::` | libhipcxx |
| `__nv_atomic_*` | `cuda::atomic_ref`, or clang's `__hip_atomic_*` builtins |
| `cuda::ptx`, `cuda::device` and TMA | plain copies to shared memory, and clang's `__builtin_amdgcn_*` functions |
| `__cluster_dims__` | ordinary blocks that exchange data through global memory |

A pipeline with producers and consumers gets a warning. The lanes of a wavefront run in step, so the two
roles must be in different wavefronts: give each a multiple of 64 threads.",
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
    let calls = source
        .toolkit_names()
        .filter(is_runtime_function)
        .flat_map(|name| source.occurrences(name));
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
    check_libraries(context, findings);
}

/// `nvcuda::wmma` and libcu++.
fn check_libraries(context: &Context, findings: &mut Vec<Finding>) {
    let source = context.source;
    let is_for_amd = |name: &Token| {
        !context.configuration.excludes(Vendor::Amd, name.source(), name.span().start)
    };
    let is_defined = |file: &File| {
        let mut names = file.source.occurrences("nvcuda").filter(is_for_amd);
        !file.is_compat_header()
            && names.any(|name| name.next_text() == "{" || name.next_text() == "=")
    };
    let mut names: Vec<(Token, String)> = Vec::new();
    if context.semantics().mentions("nvcuda") && !context.files_with("nvcuda").any(is_defined) {
        let is_nvidias =
            |name: &Token| name.qualifier().is_some_and(|it| it.is_any(&["wmma", "nvcuda"]));
        let lacking = source.occurrences("experimental").filter(is_nvidias);
        names.extend(lacking.map(|name| {
            (name, format!("{}::experimental", name.previous().map_or("", Token::previous_text)))
        }));
        names.extend(source.occurrences("nvcuda").map(|name| (name, "nvcuda::wmma".to_owned())));
    }
    let members =
        standard_library::cuda_members(context).filter(|&it| !standard_library::is_served(it));
    names.extend(members.map(|member| {
        let std = if member.qualifier().is_some_and(|it| it.is("std")) { "std::" } else { "" };
        (member, format!("cuda::{std}{}", member.text()))
    }));
    let primitives = source.names().filter(|name| name.starts_with("__mbarrier_"));
    names.extend(
        primitives.flat_map(|name| context.uses(name)).map(|it| (it, it.text().to_owned())),
    );

    // One report for each function is enough to show what has to be rewritten.
    let (mut reported, mut supplied) = (FxHashSet::default(), FxHashSet::default());
    for (token, name) in names.iter().filter(|(token, _)| is_for_amd(token)) {
        match compat::piece_for(name) {
            Some(piece) => {
                let fix = supplied.insert(piece).then(|| library_stand_in::supply(context, piece));
                let message = format!("HIP has no `{name}`; `{}` can supply it", compat::FILE_NAME);
                findings.extend(
                    fix.flatten().map(|fix| Finding::hint(token.span(), message).with_fix(fix)),
                );
            }
            None if reported.insert((source.item_span_at(token.span().start), name)) => {
                let message = format!("HIP has no `{name}`; use {}", alternative_to(name));
                findings.push(Finding::blocker(token.span(), message));
            }
            None => {}
        }
        if name == "cuda::make_pipeline" && token.call().is_some_and(|it| it.arguments.len() == 3) {
            let message = "on AMD, producers and consumers that share a wavefront may wait for each other forever; give each role a multiple of 64 threads";
            findings.push(Finding::warning(token.span(), message));
        }
    }
}

fn alternative_to(name: &str) -> &'static str {
    match name {
        "wmma::experimental" => "PTX's `mma.sync`, which a port translates",
        "nvcuda::experimental" => "`cuda::pipeline` and `cuda::barrier`",
        "cuda::ptx" | "cuda::device" | "cuda::memcpy_async_tx" => {
            "plain copies to shared memory, and clang's `__builtin_amdgcn_*` functions"
        }
        "cuda::std::barrier" => "`cuda::barrier`",
        _ => "libhipcxx",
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
        let text = "#include <cuda/atomic>\nvoid f() { cuda::latch a; cuda::latch b; cuda::atomic<int> c; }";
        assert_eq!(case(text).left(), [("unsupported-feature", "latch")]);
    }

    #[test]
    fn a_header_gives_way_to_its_stand_in() {
        let code = "using namespace nvcuda;\ncuda::barrier<cuda::thread_scope_block> b;";
        let case = case(&format!("#include <mma.h>\n#include <cuda/barrier>\n{code}"));
        assert_eq!(case.ported(), format!("#include \"cuhip_compat.h\"\n{code}"));
        assert_eq!(case.after_port().findings(), []);
    }

    #[test]
    fn what_a_stand_in_lacks_is_still_reported_after_the_port() {
        let text = "#include <mma.h>\n#include <cuda/barrier>\nusing namespace nvcuda;\n\
            void f() { wmma::experimental::precision::u4* a; cuda::device::barrier_arrive_tx(b); }";
        let expected = [("unsupported-feature", "experimental"), ("unsupported-feature", "device")];
        assert_eq!(case(text).left(), expected);
        assert_eq!(case(text).after_port().left(), expected);
    }

    #[test]
    fn a_pipeline_with_two_roles_is_warned_of() {
        let text = "#include <cuda/pipeline>\n\
            void f() { cuda::make_pipeline(g, &s); cuda::make_pipeline(g, &s, 32); }";
        assert_eq!(case(text).left(), [("unsupported-feature", "make_pipeline")]);
    }

    #[test]
    fn the_projects_own_cuda_namespace_is_not_nvidias() {
        check_untouched(
            "namespace cuda { void run(); }\nvoid f() { cuda::run(); at::cuda::getStream(); }",
        );
    }
}
