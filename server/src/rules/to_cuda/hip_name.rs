use crate::api::{self, Kind, Library};
use crate::rules::{Context, Finding, Fix, Need, Rule};
use crate::syntax::Token;

pub(super) const RULE: Rule = Rule {
    name: "hip-name",
    summary: "A HIP name that CUDA spells differently",
    page: "The fix renames it. Where the runtime and the driver both have it, the runtime's wins.\n\
A name of the driver's brings `cuda.h`.",
    check,
};

pub(in crate::rules) const HIP_ONLY: Rule = Rule {
    name: "hip-only",
    summary: "A HIP name that CUDA has no partner for",
    page: "Rewrite the code, or guard it with `#ifdef __HIP_PLATFORM_AMD__`.",
    check: check_hip_only,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let mut rename = |token: Token, cuda: &str| {
        let finding =
            Finding::hint(token.span(), format!("`{}` is `{cuda}` in CUDA", token.text()));
        findings.push(
            finding.with_fix(Fix::rename(token.span(), cuda).needing(header_of(context, cuda))),
        );
    };
    for name in context.source.names() {
        if let Some((cuda, _)) = context.mappings.iter().find(|(_, hip)| *hip == name) {
            context
                .source
                .occurrences(name)
                .filter(|_| cuda != name)
                .for_each(|token| rename(token, cuda));
        } else if let Some(entry) = by_hip(name) {
            // Both of CUDA's functions have this partner, and only one of them can leave out flags.
            let cuda = |token: Token| match (name, token.call().map(|call| call.arguments.len())) {
                ("hipHostMalloc", Some(2)) => "cudaMallocHost",
                ("hipHostMalloc", _) => "cudaHostAlloc",
                _ => entry.cuda,
            };
            let uses = context.uses(name).filter(|token| token.qualifier().is_none());
            uses.for_each(|token| rename(token, cuda(token)));
        }
    }
    let backends = context
        .uses("hip")
        .filter(|token| token.qualifier().is_some_and(|outer| outer.is_any(&["thrust", "system"])));
    backends.for_each(|token| rename(token, "cuda"));
}

/// `_hipGraphicsResource` is the struct's own name in HIP, and the table has only its alias.
fn by_hip(name: &str) -> Option<api::Entry> {
    api::by_hip(if name == "_hipGraphicsResource" { "hipGraphicsResource" } else { name })
}

/// HIP's runtime header declares what CUDA spreads over several, such as the profiler's functions.
fn header_of(context: &Context, cuda: &str) -> Option<Need> {
    let entry = api::by_cuda(cuda)
        .filter(|entry| matches!(entry.library, Library::Runtime | Library::Driver))?;
    let is_there = entry.cuda_header.starts_with("cuda_runtime")
        || context.includes_any(|path| path == entry.cuda_header);
    // A few lines from an editor's filter must get no include.
    let is_whole_file = !context.source.includes().is_empty() || !context.inherited.is_empty();
    (!is_there && is_whole_file).then_some(Need::Include(entry.cuda_header))
}

fn check_hip_only(context: &Context, findings: &mut Vec<Finding>) {
    let is_hip_only = |name: &&str| {
        let is_hips = api::hip_name(name).is_some_and(|hip| hip.kind != Kind::Namespace)
            && name
                .trim_start_matches('_')
                .get(..3)
                .is_some_and(|start| start.eq_ignore_ascii_case("hip"));
        (is_hips || name.starts_with("__builtin_amdgcn_")) && by_hip(name).is_none()
    };
    for token in context.source.names().filter(is_hip_only).flat_map(|name| context.uses(name)) {
        if !token.is_any(&["hipLaunchKernelGGL", "HIP_KERNEL_NAME"]) {
            findings
                .push(Finding::blocker(token.span(), format!("CUDA has no `{}`", token.text())));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::check_port;

    #[test]
    fn the_runtimes_names_win() {
        check_port(
            "hipError_t e = hipHostMalloc(&p, n), f = hipHostMalloc(&p, n, 0); hipcub::Sum s;",
            "cudaError_t e = cudaMallocHost(&p, n), f = cudaHostAlloc(&p, n, 0); cub::Sum s;",
        );
    }

    #[test]
    fn a_structs_own_name_is_renamed_like_its_alias() {
        check_port("struct _hipGraphicsResource* r;", "struct cudaGraphicsResource* r;");
    }

    #[test]
    fn a_name_brings_its_header() {
        check_port(
            "#include <hip/hip_runtime.h>\nint a = hipProfilerStart();",
            "#include <cuda_runtime.h>\n#include <cuda_profiler_api.h>\nint a = cudaProfilerStart();",
        );
    }

    #[test]
    fn code_for_amd_alone_stays() {
        let text = "#ifdef __HIP_PLATFORM_AMD__\nhipError_t e;\n#endif";
        check_port(text, text);
    }
}
