use super::operations::{Operation, OperationKind};
use super::report::quoted;
use super::split::Split;
use crate::rules::{Context, Finding, Rule};
use crate::semantic::{Dependence, left_operand, right_operand};
use crate::syntax::{Launch, Run};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "warp-launch",
    summary: "A launch that is laid out for warps of 32 lanes",
    page: "\
The kernel works on whole wavefronts, which have 64 lanes on CDNA and GCN GPUs, but its launch
counts on 32:

- Rows of 32 threads are meant as warps, and two of them share each shuffle and vote.
- A block that does not fill its wavefronts makes `blockDim.x / warpSize` too small, often 0, and
  shuffles read lanes that hold no thread.
- A grid or block that is worked out with 32 starts half as many warps as the kernel needs.
- A block of `warpSize` by `warpSize` has 4,096 threads, and does not launch.

```cpp
row_sums<<<rows / 4, dim3(32, 4)>>>(in, out);   // reported
```

A port with `warp = \"32\"` keeps the launch right as it is. Otherwise lay it out with the
`warpSize` of the device's properties.",
    check,
};

/// How many locals lie between a launch and its arithmetic, at most.
const DEEPEST: usize = 3;

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if context.may_meet_64_lanes() {
        let mut operations = context.warp_code().operations.iter().copied();
        let property = operations.find(|operation| operation.kind == OperationKind::Property);
        let launches = context.source.launches().iter();
        findings.extend(launches.filter_map(|launch| finding(context, launch, property)));
    }
}

/// `property` is a place where the host asks the device for its warp size.
fn finding<'a>(
    context: &Context<'a>,
    launch: &Launch,
    property: Option<Operation<'a>>,
) -> Option<Finding> {
    let [grid, block] = [launch.config.first()?, launch.config.get(1)?];
    let [grid, block] = [grid, block].map(|&span| context.source.tokens_in(span));
    let gpus = context.gpus_with(64);
    let warn = |place: Run, problem: String, cause| {
        let advice = "Lay the launch out with the device's `warpSize`";
        Some(context.width_warning(place.span(), &problem, cause, (advice, None)))
    };
    if let Some(size) = property.filter(|_| is_size_squared(context, block)) {
        return warn(
            block,
            format!("On {gpus} this block has 64 by 64 threads, over the limit of 1,024"),
            size,
        );
    }
    let name = &context.source.text()[launch.name_span];
    let kernel = context.wide_routine_named(name)?;
    if context.is_chosen_by_width(block.first()?) {
        return None;
    }
    let cause = context.wide_operation_of(kernel)?;
    let dimensions = context.dimensions(block);
    let has_rows_of_32 = dimensions[0] == Some(32) && dimensions[1] != Some(1);
    if has_rows_of_32
        && cause.kind != OperationKind::RelativeShuffle
        && !flattens_block(context, kernel.body)
    {
        let problem = format!(
            "Each row of 32 threads is a warp to `{name}`, but on {gpus} two rows share a wavefront"
        );
        return warn(block, problem, cause);
    }
    let size = context.size_in(kernel)?;
    let threads = context.semantics().threads(block);
    if let Some(threads) = threads.filter(|threads| threads % 64 == 32) {
        let problem = format!(
            "`{name}` counts on whole warps, but on {gpus} a block of {threads} threads leaves a \
             wavefront half empty"
        );
        return warn(block, problem, size);
    }
    let (place, split) = [grid, block].into_iter().find_map(|place| {
        let is_fixed = context.dimensions(place).iter().all(Option::is_some);
        Some((place, scaled_by_32(context, place, DEEPEST).filter(|_| !is_fixed)?))
    })?;
    let problem = format!(
        "{} is worked out for warps of 32 threads, but on {gpus} `{name}` has warps of 64",
        quoted(place),
    );
    Some(warn(place, problem, size)?.with_related(context.note(split.right, "This is 32")))
}

/// Whether the kernel numbers its threads across the rows, with `threadIdx.y * blockDim.x`.
fn flattens_block<'a>(context: &Context<'a>, body: Run<'a>) -> bool {
    body.iter().filter(|token| token.is("*")).any(|times| {
        let sides = [left_operand(times), right_operand(times)].into_iter().flatten();
        let dependence =
            sides.fold(Dependence::NONE, |dependence, side| dependence | context.dependence(side));
        dependence == Dependence::THREAD | Dependence::BLOCK_SIZE
    })
}

/// Whether a block has the real size on two of its axes.
fn is_size_squared<'a>(context: &Context<'a>, block: Run<'a>) -> bool {
    let parts = context.semantics().dimension_parts(block).into_iter();
    let is_size = |part: &Run<'a>| {
        context.dependence(*part) == Dependence::WARP_SIZE
            && !part.iter().any(|token| token.is_any(&["-", "*"]))
    };
    parts.filter(is_size).count() >= 2
}

/// The `* 32` or `/ 32` that turns warps into threads or back. `(n + 31) / 32` only rounds.
fn scaled_by_32<'a>(context: &Context<'a>, value: Run<'a>, depth: usize) -> Option<Split<'a>> {
    let operators = value.iter().filter(|token| token.is_any(&["*", "/"]));
    let mut splits = operators.filter_map(|operator| Split::at(context, operator, &[32]));
    let own = splits.find(|split| !split.left.contains("+"));
    own.or_else(|| {
        let depth = depth.checked_sub(1)?;
        let mut origins = value.iter().flat_map(|name| context.semantics().origins(name));
        origins.find_map(|origin| scaled_by_32(context, origin, depth))
    })
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check, check_hip, kernel};
    use super::RULE;

    const SUM: &str = "for (int s = warpSize / 2; s; s /= 2) v += __shfl_down(v, s);";

    fn launched(body: &str, host: &str) -> String {
        format!("{}\nvoid run(int n) {{ {host} }}", kernel(body))
    }

    #[test]
    fn each_layout_for_32_lanes_is_found() {
        check(&RULE, &launched("f(__ballot(p));", "dim3 b(32, 4); k<<<n, b>>>();"), &["b"]);
        check_hip(&RULE, &launched(SUM, "k<<<n, 32>>>();"), &["32"]);
        check(&RULE, &launched(SUM, "int g = n * 32 / 256; k<<<g, 256>>>();"), &["g"]);
        let square = "cudaDeviceProp p; int w = p.warpSize; k<<<n, dim3(w, w)>>>();";
        check(&RULE, &launched("", square), &["dim3(w, w)"]);
    }

    #[test]
    fn tiles_and_whole_wavefronts_are_quiet() {
        let flat = "f((threadIdx.y * blockDim.x + threadIdx.x) % warpSize);";
        check(&RULE, &launched(flat, "k<<<n, dim3(32, 8)>>>();"), &[]);
        check(&RULE, &launched("__syncthreads(); __syncwarp();", "k<<<n, dim3(32, 8)>>>();"), &[]);
        check(&RULE, &launched(SUM, "k<<<n, 128>>>(); k<<<n, 4 * 32>>>(); k<<<n, n>>>();"), &[]);
        check_hip(&RULE, &launched("f(__shfl(v, 0));", "k<<<n, 32>>>();"), &[]);
    }
}
