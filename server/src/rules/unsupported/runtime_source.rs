use crate::api;
use crate::rules::strings::literals_with;
use crate::rules::{Context, Finding, Rule};
use crate::syntax::Source;
use crate::unit::Vendor;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "runtime-source",
    summary: "CUDA source or NVRTC options in a string",
    page: "\
A port leaves strings alone, so source that is compiled at run time stays CUDA, and its options stay
NVRTC's. The program builds, and hipRTC fails when it runs.

```cpp
const char* source = \"#include <cuda_fp16.h>\\n__global__ void k(__half* v) {}\";
const char* options[] = {\"--gpu-architecture=sm_80\"};
```

Pass the source through `cuhip port -`. hipRTC takes clang's options: name the GPU with
`--offload-arch=` and the device's `gcnArchName`. It sees none of the build's macros, so pass those
too.

A kernel in a string that uses nothing of NVIDIA's own is not reported.",
    check,
};

/// NVRTC's options that hipRTC does not take, each with what to write.
const OPTIONS: &[(&[&str], &str)] = &[
    (
        &["--gpu-architecture=sm_", "--gpu-architecture=compute_", "-arch=sm_", "-arch=compute_"],
        "write `--offload-arch=` with the device's `gcnArchName`",
    ),
    (&["--use_fast_math", "-use_fast_math"], "write `-ffast-math`"),
    (&["--fmad=", "-fmad="], "write `-ffp-contract=off` or `-ffp-contract=fast`"),
    (&["--relocatable-device-code", "-rdc=", "--device-c", "-dlto"], "write `-fgpu-rdc`"),
    (&["--generate-line-info", "-lineinfo"], "write `-gline-tables-only`"),
    (&["--maxrregcount", "-maxrregcount"], "limit registers with `__launch_bounds__`"),
    (
        &["--device-as-default-execution-space", "-default-device"],
        "mark the functions `__device__`",
    ),
];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for literal in literals_with(context.source, &["__global__", "__device__"]) {
        if let Some(word) = nvidias_own(&Source::new(literal.text.clone())) {
            let message = format!(
                "the source in this string uses `{word}`, and a port leaves strings alone; pass it \
                 through `cuhip port -`"
            );
            findings.push(Finding::warning(literal.head(), message));
        }
    }
    if !["nvrtcCompileProgram", "hiprtcCompileProgram"]
        .iter()
        .any(|name| context.source.mentions(name))
    {
        return;
    }
    for (spellings, advice) in OPTIONS {
        for literal in literals_with(context.source, spellings) {
            if spellings.iter().any(|option| literal.text.starts_with(option)) {
                let message = format!("hipRTC does not take this option of NVRTC's; {advice}");
                findings.push(Finding::warning(literal.head(), message));
            }
        }
    }
}

/// The first header or name that HIP lacks or spells otherwise.
fn nvidias_own(source: &Source) -> Option<String> {
    let is_open = |offset| !source.is_guarded_from(Vendor::Amd, offset);
    let target = api::HipTarget::default();
    let header = source.includes().iter().find(|include| {
        is_open(include.span.start)
            && api::cuda_header(&include.path, &target)
                .is_some_and(|port| port != api::HeaderPort::Same)
    });
    let name = source.tokens().iter().find(|name| {
        let text = name.text();
        name.is_identifier()
            && is_open(name.span().start)
            && (api::by_cuda(text).is_some()
                || text == "__CUDA_ARCH__"
                || text.starts_with("__") && text.ends_with("_sync"))
    });
    let is_code = source.tokens().contains("{");
    header
        .map(|include| include.path.clone())
        .or(name.map(|name| name.text().to_owned()))
        .filter(|_| is_code)
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_quiet};

    #[test]
    fn source_that_needs_a_port_is_reported_at_its_first_line() {
        check_found(
            super::RULE,
            "auto s = R\"x(\n#include <cuda_fp16.h>\n__global__ void k() {})x\";",
            &["R\"x("],
        );
        check_found(
            super::RULE,
            "auto s = \"__global__ void k() {\"\n\"\\n__ballot_sync(~0, 1); }\";",
            &["\"__global__ void k() {\""],
        );
    }

    #[test]
    fn options_are_reported_beside_a_compile() {
        let options = "const char* o[] = {\"-arch=sm_80\", \"-DN=1\", \"--std=c++17\"};";
        check_found(
            super::RULE,
            &format!("{options} auto r = nvrtcCompileProgram(p, 3, o);"),
            &["\"-arch=sm_80\""],
        );
        check_quiet(super::RULE, options);
    }

    #[test]
    fn portable_source_and_prose_are_quiet() {
        check_quiet(super::RULE, "auto s = \"__global__ void k(int* v) { v[threadIdx.x] = 1; }\";");
        check_quiet(
            super::RULE,
            "auto s = \"cudaMalloc cannot be called from a __device__ function\";",
        );
    }
}
