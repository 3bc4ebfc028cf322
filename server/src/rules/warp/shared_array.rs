use super::operations::{OUR_SIZE, Operation, OperationKind};
use super::report::quoted;
use super::rewrite;
use super::split::Split;
use crate::compat::WarpStrategy;
use crate::rules::{Constant, Context, Finding, Fix, Rule};
use crate::semantic::{Dependence, Routine, subscripts, until};
use crate::syntax::{Run, Token};
use crate::text::Edit;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "warp-array",
    summary: "A shared array that is sized for warps of 32 lanes",
    page: "\
On CDNA and GCN GPUs a block has half as many warps, each with twice the lanes. An array with 32
slots for the lanes overflows. In one with a slot for each 32 threads, half of the slots stay
unwritten, or get the same wavefront's result twice.

```cpp
__shared__ float partial[BLOCK / 32];   // reported
partial[threadIdx.x / warpSize] = sum;
```

A port with `warp = \"32\"` keeps the code right as it is. Otherwise size the array with
`CUHIP_WARP_SIZE`, which is a constant in device code. The usual `partial[32]`, which has room for
the warps of any block, is not reported.",
    check,
};

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if !context.may_meet_64_lanes() {
        return;
    }
    for (routine, cause) in context.wide_routines() {
        let marks = routine.body.iter().filter(|token| token.is("__shared__"));
        let marks = marks.filter(|&mark| !context.is_chosen_by_width(mark));
        let arrays = marks.flat_map(|mark| until(mark, &[";"]).outermost());
        let arrays = arrays.filter(|name| name.is_identifier());
        for array in arrays {
            let mut axes = subscripts(array).enumerate();
            findings.extend(
                axes.find_map(|(axis, length)| {
                    finding(context, routine, cause, array, axis, length)
                }),
            );
        }
    }
}

fn finding<'a>(
    context: &Context<'a>,
    routine: Routine<'a>,
    cause: Operation<'a>,
    array: Token<'a>,
    axis: usize,
    length: Run<'a>,
) -> Option<Finding> {
    let uses = routine.body.occurrences(array.text()).filter(|&name| name != array);
    let indices: Vec<_> = (uses.filter_map(|name| subscripts(name).nth(axis)))
        .map(|index| (index, context.dependence(index)))
        .collect();
    let indexed_by =
        |dependence| indices.iter().find(|index| index.1.has(dependence)).map(|index| index.0);
    let gpus = context.gpus_with(64);
    let (name, size) = (array.text(), quoted(length));

    let (index, problem, edit, constant) = match indexed_by(
        Dependence::WARP | Dependence::WARP_OF_32,
    ) {
        Some(index) => {
            let split = division_by_32(context, length);
            let is_real = indexed_by(Dependence::WARP).is_some();
            let is_by_32 = split.is_some() && cause.kind != OperationKind::RelativeShuffle;
            if !(is_by_32 || is_real && is_read_whole(context, routine, length)) {
                return None;
            }
            let problem = format!(
                "`{name}` has a slot for each warp of 32 ({size}), but on {gpus} a block has half as \
                 many wavefronts"
            );
            let own = split.as_ref().filter(|split| length.span().covers(split.span()));
            let edit = own.filter(|split| context.is_here(split.operator));
            let edit = edit.and_then(|split| split.in_terms_of(OUR_SIZE));
            (index, problem, edit, split.map(|split| split.constant))
        }
        None => {
            let index = indexed_by(Dependence::LANE)?;
            let (factor, constant) = factor_32(context, length)?;
            let problem = format!(
                "`{name}` has room for 32 lanes ({size}), but on {gpus} its index goes up to lane 63"
            );
            (index, problem, Some(Edit::replace(factor.span(), OUR_SIZE)), Some(constant))
        }
    };
    let fix = edit.map(|edit| {
        Fix::unsafe_to_apply(format!("Use `{OUR_SIZE}`"), [edit])
            .needing(rewrite::needs(OUR_SIZE, WarpStrategy::Native))
    });
    let advice = format!("Size it with `{OUR_SIZE}`");
    let warning = context.width_warning(length.span(), &problem, cause, (&advice, fix));
    let origin = constant.map(|constant| context.origin_of(&constant)).unwrap_or_default();
    Some(warning.with_related(context.note(index, "It is indexed here")).with_related(origin))
}

/// The `/ 32` or `>> 5` in a length, or in a constant that it names.
fn division_by_32<'a>(context: &Context<'a>, length: Run<'a>) -> Option<Split<'a>> {
    let named = length.iter().flat_map(|name| context.semantics().origins(name));
    [length].into_iter().chain(named).flat_map(Run::iter).find_map(|operator| {
        match operator.text() {
            "/" => Split::at(context, operator, &[32]),
            ">>" => Split::at(context, operator, &[5]),
            _ => None,
        }
    })
}

/// Whether the code goes over all of a short array, and so counts on each slot being written.
fn is_read_whole<'a>(context: &Context<'a>, routine: Routine<'a>, length: Run<'a>) -> bool {
    let slots = context.constant(length).map(|length| length.value).filter(|&slots| slots < 32);
    let mut comparisons = routine.body.iter().filter(|token| token.is("<"));
    slots.is_some_and(|slots| comparisons.any(|less| Split::at(context, less, &[slots]).is_some()))
}

fn factor_32<'a>(context: &Context<'a>, length: Run<'a>) -> Option<(Run<'a>, Constant<'a>)> {
    if context.dependence(length).has(Dependence::WARP_SIZE) {
        return None;
    }
    length.outermost().map(|token| token.through(token)).find_map(|factor| {
        Some((factor, context.constant(factor).filter(|constant| constant.value == 32)?))
    })
}

#[cfg(test)]
mod tests {
    use super::super::testing::{check, check_hip, kernel};
    use super::RULE;

    const INDICES: &str = "int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;";

    fn indexed(body: &str) -> String {
        format!("#define WARPS (256 / 32)\n{}", kernel(&format!("{INDICES} {body}")))
    }

    #[test]
    fn slots_for_warps_and_for_lanes_are_found() {
        check(&RULE, &indexed("__shared__ float a[WARPS]; a[warp] = v;"), &["WARPS"]);
        check(
            &RULE,
            &indexed("__shared__ float a[8]; a[warp] = v; if (lane < 8) f(a[lane]);"),
            &["8"],
        );
        check_hip(&RULE, &indexed("__shared__ int a[4][32 * N]; a[0][lane * N] = v;"), &["32 * N"]);
    }

    #[test]
    fn arrays_that_fit_and_tiles_are_quiet() {
        check(&RULE, &indexed("__shared__ float a[32]; a[warp] = v; f(a[lane]);"), &[]);
        check(&RULE, &indexed("__shared__ float a[32][33]; a[threadIdx.y][threadIdx.x] = v;"), &[]);
        check(&RULE, &indexed("__shared__ unsigned bits[N / 32]; bits[key / 32] = 1;"), &[]);
        check_hip(&RULE, &indexed("__shared__ float a[64]; a[lane] = v;"), &[]);
    }
}
