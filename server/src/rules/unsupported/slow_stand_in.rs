use rustc_hash::FxHashMap;

use super::inline_ptx;
use crate::rules::{Context, Finding, Rule};
use crate::semantic::Routine;
use crate::syntax::Token;
use crate::unit::Vendor;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "slow-stand-in",
    summary: "A kernel that gives the same results on AMD, but well below the GPU's speed",
    page: "\
The generated headers stand in for NVIDIA's tensor cores and asynchronous copies, so this kernel builds
and computes the same. It will not be as fast as one that is written for AMD's GPUs.

| feature | what the stand-in costs | the native way |
| --- | --- | --- |
| `mma.sync` | shuffles around each matrix instruction, since PTX's layout of lanes is not AMD's | rocWMMA, or `__builtin_amdgcn_mfma_*` |
| `nvcuda::wmma` | small matrix instructions, which keep the two warps of a wavefront apart | rocWMMA, whose fragments span the wavefront |
| `cp.async`, `memcpy_async` | the copy is made at once, and does not overlap with the arithmetic | load the next tile into registers before the arithmetic, and store it afterwards |

A kernel is reported once, for the first of these that it reaches. Turn the rule off where speed does not
matter.",
    check,
};

struct Cost {
    functions: &'static [&'static str],
    /// How the names of its instructions start.
    instructions: &'static [&'static str],
    message: &'static str,
}

const COSTS: &[Cost] = &[
    Cost {
        functions: &["cuhip_mma", "cuhip_mma_m8n8k4"],
        instructions: &["mma.sync"],
        message: "on AMD, each `mma.sync` of this kernel needs a dozen or more shuffles to keep PTX's layout of lanes; for speed use rocWMMA or `__builtin_amdgcn_mfma_*`",
    },
    Cost {
        functions: &["mma_sync"],
        instructions: &[],
        message: "on AMD, the `wmma` of this kernel works on warps of 32, with small matrix instructions or none; for speed use rocWMMA, whose fragments span the wavefront",
    },
    Cost {
        functions: &["memcpy_async", "__pipeline_memcpy_async", "cuhip_cp_async"],
        instructions: &["cp.async.ca", "cp.async.cg"],
        message: "on AMD, the asynchronous copies of this kernel run synchronously; to overlap \
            them with the arithmetic, load the next tile into registers first",
    },
];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if !context.source.mentions("__global__") {
        return;
    }
    let mut seeds = Vec::new();
    for cost in COSTS {
        let routines = uses(context, cost).into_iter().filter_map(Routine::around);
        seeds.extend(routines.map(|routine| (routine, cost.message)));
    }
    if seeds.is_empty() {
        return;
    }
    let reached: FxHashMap<_, _> = context.semantics().spread_to_callers(seeds);
    findings.extend(context.source.kernels().iter().filter_map(|kernel| {
        let (_, message) = reached.get(&context.source.token_at(kernel.name_span.start)?)?;
        Some(Finding::warning(kernel.name_span, *message))
    }));
}

fn uses<'a>(context: &Context<'a>, cost: &Cost) -> Vec<Token<'a>> {
    let sources_with = |name: &'static str| {
        context.files_with(name).filter(|file| !file.is_compat_header()).map(|file| &*file.source)
    };
    let is_nvidias = |name: &&&'static str| match **name {
        "mma_sync" => sources_with("nvcuda").next().is_some(),
        name => sources_with(name).all(|source| source.functions_named(name).next().is_none()),
    };
    let names = cost.functions.iter().filter(is_nvidias);
    let calls =
        names.flat_map(|name| sources_with(name).flat_map(|source| source.occurrences(name)));
    let mut all = Vec::from_iter(calls.filter(|name| !name.is_member()));
    let is_costly = |name: &str| cost.instructions.iter().any(|start| name.starts_with(start));
    for source in ["asm", "__asm__"].into_iter().flat_map(sources_with) {
        if cost.instructions.iter().any(|start| source.text().contains(start)) {
            all.extend(inline_ptx::statements_with(context, source, is_costly));
        }
    }
    all.retain(|it| !context.configuration.excludes(Vendor::Amd, it.source(), it.span().start));
    all
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::rules::testing::{case, check_found, check_quiet};

    const COPY: &str = r#"#define COPY(to, from) asm("cp.async.cg.shared.global [%0], [%1], 16;" :: "r"(to), "l"(from))
__device__ void fetch(unsigned to, int* from) { COPY(to, from); }
__global__ void tiled(int* p) { fetch(0, p); fetch(16, p); }
__global__ void plain(int* p) { *p = 0; }"#;

    #[test]
    fn a_kernel_is_reported_once_before_and_after_the_port() {
        check_found(RULE, COPY, &["tiled"]);
        assert_eq!(case(COPY).after_port().warnings(), [("slow-stand-in", "tiled")]);
    }

    #[test]
    fn functions_of_the_same_name_are_not_reported() {
        check_quiet(RULE, "__global__ void k() { rocwmma::mma_sync(c, a, b, c); }");
        check_quiet(
            RULE,
            "__device__ void memcpy_async() {}\n__global__ void k() { memcpy_async(); }",
        );
    }
}
