use super::operations::Operation;
use super::report::quoted;
use super::{split, steps};
use crate::rules::{Context, Finding, Fix, Rule};
use crate::semantic::Routine;
use crate::syntax::Run;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "wavefront-64",
    summary: "HIP code that counts on 64 lanes, for a GPU with 32",
    page: "\
RDNA GPUs have 32 lanes in a wavefront. Code that works out lanes with 64, or shuffles over 64 of
them, compiles there and reads the wrong lanes.

```cpp
int lane = threadIdx.x % 64;        // reported
sum += __shfl_down(sum, 32, 64);    // reported
```

Write `warpSize`, or keep the code under `#ifdef __GFX9__` with another version beside it. This is
reported only if `targets` names a GPU with 32 lanes.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let has_32_lanes = context.gpus.iter().any(|gpu| gpu.lanes() == Some(32));
    if !has_32_lanes || context.warp_code().operations.is_empty() || !context.is_for_wavefronts() {
        return;
    }
    let warning = |place: Run| {
        let message = format!(
            "{} assumes a wavefront of 64 lanes, but a wavefront has 32 on {}. Use `warpSize`",
            quoted(place),
            context.gpus_with(32),
        );
        Finding::warning(place.span(), message)
    };
    for (routine, cause) in context.wide_routines() {
        let splits = split::find(context, routine.body, 64);
        for split in splits.filter(|split| !context.is_chosen_by_width(split.operator)) {
            let edit = split.in_terms_of("warpSize");
            let cause = cause.name.through(cause.name);
            findings.push(
                warning(context.source.tokens_in(split.span()))
                    .with_related(context.note(cause, "This spans 32 lanes there"))
                    .with_related(context.origin_of(&split.constant))
                    .with_fix(edit.map(|edit| Fix::unsafe_to_apply("Use `warpSize`", [edit]))),
            );
        }
    }
    let shuffles =
        steps::distinct_shuffles(context).filter(|at| !context.is_chosen_by_width(at.name));
    let mut places: Vec<Run> = shuffles.filter_map(|at| beyond_32_lanes(context, at)).collect();
    places.dedup_by_key(|place| place.span());
    findings.extend(places.into_iter().map(warning));
}

fn beyond_32_lanes<'a>(context: &Context<'a>, shuffle: Operation<'a>) -> Option<Run<'a>> {
    if let Some(width) = shuffle.width() {
        return (context.constant(width)?.value == 64).then_some(width);
    }
    let routine = Routine::around(shuffle.name)?;
    steps::limit(context, shuffle, routine, 64).map(|limit| limit.place)
}

#[cfg(test)]
mod tests {
    use super::super::testing::{HIP, found, kernel};
    use super::RULE;
    use crate::rules::testing::Case;

    #[track_caller]
    fn check(target: &str, body: &str, expected: &[&str]) {
        let text = format!("{HIP}{}", kernel(body));
        let case = Case::new(&[("a.h", &text)], &format!("targets = ['{target}']"));
        assert_eq!(found(&RULE, &case), expected);
    }

    const SUM: &str = "for (int s = 32; s; s /= 2) v += __shfl_down(v, s); f(threadIdx.x & 63);";

    #[test]
    fn lanes_steps_and_widths_of_64_are_found() {
        check("gfx1100", SUM, &["32", "threadIdx.x & 63"]);
        check("gfx1100", "v = __shfl(v, 0, 64);", &["64"]);
    }

    #[test]
    fn other_gpus_guarded_code_and_tiles_are_quiet() {
        check("gfx90a", SUM, &[]);
        check("gfx1100", &format!("\n#ifdef __GFX9__\n{SUM}\n#endif\n"), &[]);
        check("gfx1100", "tile[threadIdx.x % 64] = __shfl(v, 0, 32);", &[]);
    }
}
