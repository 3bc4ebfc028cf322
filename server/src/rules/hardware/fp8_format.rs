use crate::api;
use crate::rules::{Context, Finding, Rule};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "fp8-format",
    summary: "An 8-bit float, which has a different format on gfx942",
    page: "\
NVIDIA's E4M3 and E5M2 are the OCP formats, as are those of gfx950 and RDNA4. gfx942 (MI300) has only
the FNUZ formats, whose exponent bias is one more: the same byte is half the value, E4M3 ends at 240
and not at 448, and `0x80` is NaN and not minus zero.

```cpp
__nv_fp8_e4m3 weight;  // on gfx942: __hip_fp8_e4m3_fnuz
```

Choose the `_fnuz` types for gfx942, and change the scales and limits with them. Convert data that
was quantised for NVIDIA: turn `0x80` into 0, and double the scale.

It is reported once in a file, and not where the code already names a FNUZ type.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if !context.may_run_on(|gpu| gpu.has_only_fnuz_floats) {
        return;
    }
    // Where the target has no fp8 at all, the finding that says so is enough.
    let exists = |name: &str| {
        api::by_cuda(name).is_none_or(|entry| entry.partner(context.target).name().is_some())
    };
    let names = context.source.names().filter(|name| is_ocp(name) && exists(name));
    let first = names.filter_map(|name| context.uses(name).next()).min_by_key(|name| name.span());
    let is_fnuz = |name: &str| name.contains("fnuz") || name.contains("FNUZ");
    if let Some(name) = first
        && !context.files().any(|file| file.source.names().any(is_fnuz))
    {
        let message = format!(
            "`{}` is an OCP format, and gfx942 has only FNUZ, where the same byte is half the value; \
             use the `_fnuz` types there, and change the scales with them",
            name.text()
        );
        findings.push(Finding::warning(name.span(), message));
    }
}

fn is_ocp(name: &str) -> bool {
    let starts = ["__nv_fp8", "__hip_fp8", "__NV_", "__HIP_", "CUDA_R_8F_", "HIP_R_8F_"];
    ["_e4m3", "_e5m2", "_E4M3", "_E5M2"].iter().any(|format| name.ends_with(format))
        && starts.iter().any(|start| name.starts_with(start))
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found_on, check_quiet};

    const TEXT: &str = "__hip_fp8_e4m3 a; __hip_fp8x2_e5m2 b;";

    #[test]
    fn it_is_said_once_and_only_for_gfx942() {
        check_found_on("gfx942", super::RULE, TEXT, &["__hip_fp8_e4m3"]);
        check_found_on("gfx950", super::RULE, TEXT, &[]);
    }

    #[test]
    fn code_that_knows_both_formats_or_its_own_is_quiet() {
        check_quiet(super::RULE, &format!("{TEXT} __hip_fp8_e4m3_fnuz c;"));
        check_quiet(super::RULE, "int to_e4m3; __hip_fp8_storage_t raw;");
    }
}
