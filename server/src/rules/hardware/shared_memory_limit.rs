use std::cell::Cell;

use crate::rules::constants::ASSIGNMENTS;
use crate::rules::statements::body_around;
use crate::rules::{Context, Finding, Rule};
use crate::syntax::{DeclarationKind, Meaning, Run, Source, Token, evaluate};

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

/// How many names and brackets a size is followed through. It ends cycles of macros.
const MOST_STEPS: usize = 64;
const SIZES: &[(i64, &[&str])] = &[
    (1, &["char", "bool", "int8_t", "uint8_t"]),
    (2, &["short", "half", "__half", "__nv_bfloat16", "int16_t", "uint16_t"]),
    (4, &["int", "unsigned", "float", "half2", "__half2", "int32_t", "uint32_t"]),
    (8, &["double", "size_t", "int64_t", "uint64_t", "int2", "uint2", "float2"]),
    (16, &["int4", "uint4", "float4", "double2"]),
];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let limit_kib = i64::from(crate::listing::lds_bytes_per_block(context.gpus) / 1024);
    let requested = context.uses_of(ATTRIBUTES).into_iter();
    let requested =
        requested.filter_map(|name| name.enclosing()?.inside()?.split_at_commas().get(2).copied());
    let launched = context.source.launches().iter().filter_map(|launch| launch.config.get(2));
    let mut said = Vec::new();
    for size in requested.chain(launched.map(|&size| context.source.tokens_in(size))) {
        let Some(bytes) =
            bytes(context, size, &Cell::new(0)).filter(|&bytes| bytes > limit_kib * 1024)
        else {
            continue;
        };
        let body = size.first().and_then(body_around);
        // The request and the launch behind it are one mistake.
        let mistake = (bytes, body.map(Run::span));
        if body.is_some_and(asks_for_limit) || said.contains(&mistake) {
            continue;
        }
        said.push(mistake);
        let message = format!(
            "this asks for {bytes} bytes of shared memory, and a block on AMD has {limit_kib} KiB, so \
             the launch fails; use smaller tiles, or choose them by `sharedMemPerBlock`"
        );
        findings.push(Finding::warning(size.span(), message));
    }
}

/// A constant that may have `sizeof` in it. Other rules must not see through that: the 32 of
/// `8 * sizeof(int)` is no warp's width.
fn bytes<'a>(context: &Context<'a>, size: Run<'a>, steps: &Cell<usize>) -> Option<i64> {
    if steps.replace(steps.get() + 1) >= MOST_STEPS {
        return None;
    }
    if let Some(constant) = context.constant(size) {
        return Some(constant.value);
    }
    let deeper = |inner| bytes(context, inner, steps);
    let parts = size.outermost().filter(|token| !token.is("sizeof")).map(|token| {
        let value = match token.inside() {
            Some(operand) if token.previous_text() == "sizeof" => {
                SIZES.iter().find(|(_, types)| types.contains(&operand.text()))?.0
            }
            Some(group) => deeper(group)?,
            None if token.is_identifier() => {
                context.constant(token.through(token)).map(|found| found.value).or_else(|| {
                    if let [body] = context.macro_bodies(token)[..] {
                        return deeper(body);
                    }
                    let (source, found) = context.declaration_of(token)?;
                    let changes = |name: Token| {
                        ASSIGNMENTS.contains(&name.next_text()) && name.span() != found.name
                    };
                    let is_fixed = found.kind != DeclarationKind::Parameter
                        && !source.occurrences(token.text()).any(changes);
                    deeper(source.tokens_in(found.value.filter(|_| is_fixed)?))
                })?
            }
            None => return Some(token.text().to_owned()),
        };
        Some(value.to_string())
    });
    let text = parts.collect::<Option<Vec<String>>>()?.join(" ");
    evaluate(Source::new(text).tokens(), &|_| Meaning::Unknown)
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
    fn what_fits_is_unknown_or_is_tested_is_quiet() {
        check_quiet(super::RULE, "void f(int n) { k<<<1, 64, 65536>>>(); k<<<99999, 64, n>>>(); }");
        check_quiet(
            super::RULE,
            "void f() { if (p.sharedMemPerBlockOptin > 99999) k<<<1, 64, 99999>>>(); }",
        );
    }
}
