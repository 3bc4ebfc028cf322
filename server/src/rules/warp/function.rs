use super::operations::{Operation, OperationKind};
use super::rewrite;
use crate::compat::WarpStrategy;
use crate::rules::{Context, Finding, Fix, Need, Rule};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "warp-function",
    summary: "A warp function of CUDA's",
    page: "\
HIP has no `_sync` functions before 6.2, and from then on takes only 64-bit masks. Dropping `_sync`
and the mask compiles, but on a GPU with 64 lanes it joins two of CUDA's warps into one.

The fix calls the function of the same name in `cuhip_compat.h`, which follows the project's `warp`
strategy: warps of 32 lanes on every GPU, or the whole wavefront.

```cpp
sum += __shfl_down_sync(0xffffffff, sum, step);   // becomes
sum += cuhip_shfl_down_sync(0xffffffff, sum, step);
```

In code that was written for HIP, `__shfl` and `__ballot` mean the real wavefront, and stay.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let functions = context
        .warp_operations()
        .filter(|operation| operation.our_name.starts_with("cuhip_") && !operation.is_ours());
    findings.extend(functions.filter_map(|operation| {
        if context.is_for_wavefronts() {
            return missing_from_hip(context, operation);
        }
        let fix = rewrite::port(context, operation, *context.warp)?;
        let (name, ours) = (operation.name.text(), operation.our_name);
        let message = match *context.warp {
            WarpStrategy::Lanes32 => format!("`{name}` is `{ours}` in HIP, with warps of 32 lanes"),
            WarpStrategy::Native => format!("`{name}` is `{ours}` in HIP, over the wavefront"),
        };
        Some(Finding::new(context.rename_severity(), operation.name.span(), message).with_fix(fix))
    }));
}

fn missing_from_hip<'a>(context: &Context<'a>, operation: Operation<'a>) -> Option<Finding> {
    if context.hip_has(operation) {
        // Only beside a layer is code with CUDA's masks taken for HIP. Whether it means 32 lanes or
        // the wavefront is then for its author to say.
        let message = format!(
            "HIP's `{}` takes a mask of 64 bits, and the project's HIP layer does not define it",
            operation.name.text()
        );
        return context
            .comes_from_cuda(operation)
            .then(|| Finding::blocker(operation.name.span(), message));
    }
    let (name, version) = (operation.name, context.target.version());
    let message = format!("HIP {version} has no `{}`; `cuhip_compat.h` has one", name.text());
    let mut fix = rewrite::port(context, operation, WarpStrategy::Native)?;
    if operation.kind == OperationKind::Barrier {
        // A barrier is the same under both strategies, and so must not choose one.
        fix.needs.retain(|need| !matches!(need, Need::Warp(_)));
    } else if *context.warp != WarpStrategy::Native {
        return Some(Finding::blocker(name.span(), message).with_fix(Fix { safe: false, ..fix }));
    }
    Some(Finding::warning(name.span(), message).with_fix(fix))
}

#[cfg(test)]
mod tests {
    use super::super::testing::{HIP, check_32, check_native, with};
    use crate::rules::testing::check_untouched;

    #[test]
    fn with_32_lanes_masks_and_widths_stay() {
        check_32(
            "#define UP(v) __shfl_up_sync(M, v, 1, 8)\nvoid f() { __syncwarp(); a = __ballot(p); }",
            "#define UP(v) cuhip_shfl_up_sync(M, v, 1, 8)\nvoid f() { cuhip_syncwarp(); a = cuhip_ballot(p); }",
        );
        check_32("int a = cub::LaneId();", "int a = cuhip_lane_id();");
    }

    #[test]
    fn native_widens_a_full_mask() {
        check_native(
            "#define ALL 0xffffffffu\nint a = __any_sync(ALL, p) + __shfl_sync(m, v, 0) + __all(p);",
            "#define ALL 0xffffffffu\nint a = cuhip_any_sync(~0ull, p) + cuhip_shfl_sync(m, v, 0) + __all(p);",
        );
    }

    #[test]
    fn code_that_was_written_for_hip_stays() {
        let text = format!("{HIP}int f() {{ return __shfl(v, warpSize - 1) + __any(p); }}");
        with("32", &text).check_port(&text);
        let text = format!("{HIP}int f() {{ __syncwarp(); return __any_sync(~0ull, p); }}");
        crate::rules::testing::Case::new(&[("a.h", &text)], "hip_version = '7.0'")
            .check_port(&text);
    }

    #[test]
    fn hip_code_gets_only_what_its_hip_lacks() {
        with("32", &format!("{HIP}int f() {{ __syncwarp(); return __any(warpSize); }}"))
            .check_port(&format!("{HIP}int f() {{ cuhip_syncwarp(); return __any(warpSize); }}"));
    }

    #[test]
    fn a_file_with_only_its_names_changed_is_still_cudas() {
        with("32", &format!("{HIP}int a = __any_sync(0xffffffff, warpSize);"))
            .check_port(&format!("{HIP}int a = cuhip_any_sync(0xffffffff, CUHIP_WARP_SIZE);"));
    }

    #[test]
    fn the_projects_own_functions_stay() {
        check_untouched("#define __any_sync(m, p) vote(p)\nint a = __any_sync(1, 2) + b.__all(1);");
        check_untouched("#ifndef __HIP__\nint a = __any_sync(0xffffffff, p);\n#endif");
        check_untouched("int LaneId(); int a = LaneId();");
    }
}
