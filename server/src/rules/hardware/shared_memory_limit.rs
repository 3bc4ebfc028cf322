use rustc_hash::FxHashSet;

use crate::rules::{Context, Finding, Rule};
use crate::semantic::body_around;
use crate::syntax::Run;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "shared-memory-limit",
    summary: "More shared memory than a block can have on AMD",
    page: "\
A block has at most 64 KiB of shared memory on AMD, 160 KiB on gfx950 and 320 KiB on gfx1250.
Recent NVIDIA GPUs give 100 to 227 KiB to a kernel that asks. The code compiles,
`hipFuncSetAttribute` may even succeed, and the launch fails.

```cpp
cudaFuncSetAttribute(gemm, cudaFuncAttributeMaxDynamicSharedMemorySize, 96 * 1024);
```

Use smaller tiles, or choose them by the device's `sharedMemPerBlock`.

Only sizes that are constants are reported, and none in a function that asks the device for its
limit.",
    check,
};

const ATTRIBUTES: &[&str] = &[
    "cudaFuncAttributeMaxDynamicSharedMemorySize",
    "CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES",
    "hipFuncAttributeMaxDynamicSharedMemorySize",
    "HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES",
];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let limit_kib = i64::from(crate::listing::lds_bytes_per_block(context.gpus) / 1024);
    let requested = context.uses_of(ATTRIBUTES).into_iter();
    let requested =
        requested.filter_map(|name| name.enclosing()?.inside()?.split_at_commas().get(2).copied());
    let launched = context.source.launches().iter().filter_map(|launch| launch.config.get(2));
    let mut said = FxHashSet::default();
    for size in requested.chain(launched.map(|&size| context.source.tokens_in(size))) {
        let Some(bytes) =
            context.semantics().evaluate(size).filter(|&bytes| bytes > limit_kib * 1024)
        else {
            continue;
        };
        let body = size.first().and_then(body_around);
        // The request and the launch behind it are one mistake.
        let mistake = (bytes, body.map(Run::span));
        if !said.insert(mistake) || body.is_some_and(asks_for_limit) {
            continue;
        }
        let message = format!(
            "this asks for {bytes} bytes of shared memory, and a block on AMD has {limit_kib} KiB, so \
             the launch fails; use smaller tiles, or choose them by `sharedMemPerBlock`"
        );
        findings.push(Finding::warning(size.span(), message));
    }
}

fn asks_for_limit(body: Run) -> bool {
    let parts =
        ["sharedMemPer", "MaxSharedMemoryPer", "MAX_SHARED_MEMORY_PER", "SharedMemPerBlockOptin"];
    body.iter()
        .any(|name| name.is_identifier() && parts.iter().any(|part| name.text().contains(part)))
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_found_on, check_quiet};

    const LARGE: &str = "constexpr int kBytes = 96 << 10;
        void f() {
          cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes);
          k<<<1, 64, kBytes>>>();
        }";

    #[test]
    fn a_large_request_is_reported_once_for_gpus_that_lack_the_room() {
        check_found(super::RULE, LARGE, &["kBytes"]);
        check_found(super::RULE, "void f() { k<<<1, 64, 65537>>>(); }", &["65537"]);
        check_found(
            super::RULE,
            "#define N 256\nvoid f() { int b = (N + 1) * 64 * sizeof(float); k<<<1, 64, b>>>(); }",
            &["b"],
        );
        check_found_on("gfx1100", super::RULE, LARGE, &["kBytes"]);
        check_found_on("gfx950", super::RULE, LARGE, &[]);
    }

    #[test]
    fn a_size_is_followed_through_types_and_macros() {
        let header =
            "typedef float real; struct Pair { real a, b; };\n#define KB(n) ((n) * 1024)\n";
        let launch = |size| format!("{header}void f() {{ k<<<1, 64, {size}>>>(); }}");
        for size in [
            "20000 * sizeof(float)",
            "20000 * sizeof(unsigned int)",
            "20000 * sizeof(real)",
            "10000 * sizeof(Pair)",
            "KB(96)",
        ] {
            check_found(super::RULE, &launch(size), &[size]);
        }
        for size in ["20000 * sizeof(unsigned short)", "20000 * sizeof(Unknown)", "KB(64)"] {
            check_quiet(super::RULE, &launch(size));
        }
    }

    #[test]
    fn the_size_is_the_one_for_amd() {
        let text = "#ifdef __HIP_PLATFORM_AMD__\n#define SMALL 1\n#else\n#define SMALL 0\n#endif
            #if SMALL\n#define BYTES 70000\n#else\n#define BYTES 99000\n#endif
            void f() { k<<<1, 64, BYTES>>>(); }";
        check_found(super::RULE, text, &["BYTES"]);
        check_quiet(super::RULE, &text.replace("70000", "60000"));
    }

    #[test]
    fn what_fits_is_unknown_or_is_tested_is_quiet() {
        check_quiet(super::RULE, "void f(int n) { k<<<1, 64, 65536>>>(); k<<<99999, 64, n>>>(); }");
        check_quiet(
            super::RULE,
            "void f() { if (p.sharedMemPerBlockOptin > 99999) k<<<1, 64, 99999>>>(); }",
        );
    }
}
