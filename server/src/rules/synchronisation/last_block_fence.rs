use crate::rules::{Context, Finding, Rule};
use crate::semantic::{back_to, body_around, until};
use crate::syntax::{Call, Run, Token};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "last-block-fence",
    summary: "The last block reads what the others wrote, with no fence",
    page: "\
Each block stores a partial result and counts itself, and the block that counts last reads them all.
With no fence this mostly works on NVIDIA, which has one L2 cache. gfx942 has one for each of its
dies, so the last block reads stale values, and the result changes from run to run.

```cpp
partial[blockIdx.x] = sum;
__threadfence();  // needed
if (atomicInc(counter, gridDim.x) == gridDim.x - 1) {
  __threadfence();  // needed
  …
```

Put `__threadfence()` before the count, and again before the last block reads. It is right on NVIDIA
too. A function that has any fence is not reported.",
    check,
};

const ENDS: &[&str] = &["&&", "||", "?", ":", ",", ";", "=", "return"];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    for count in context.calls_of(&["atomicInc", "atomicAdd"]) {
        let body = body_around(count.name).filter(|body| body.contains("gridDim"));
        let Some(body) = body else { continue };
        if let Some(test) = test_for_last(&count, body)
            && !body.iter().any(|name| name.text().contains("fence"))
        {
            let message = "no fence orders the blocks' stores with this atomic counter, so the \
                           last block can read stale values, as it does on gfx942; call \
                           `__threadfence()` before the atomic, and again before reading";
            let is_apart = !test.span().covers(count.span());
            let related =
                context.related(context.source, test.span(), "the last block is picked here");
            findings.push(
                Finding::warning(count.span(), message).with_related(related.filter(|_| is_apart)),
            );
        }
    }
}

/// The comparison of the count, or of the variable that keeps it, with the number of blocks.
fn test_for_last<'a>(count: &Call<'a>, body: Run<'a>) -> Option<Run<'a>> {
    let test_around = |token: Token<'a>| {
        let test = until(back_to(token, ENDS), ENDS);
        (test.outermost().any(|sign| sign.is("==")) && test.contains("gridDim")).then_some(test)
    };
    test_around(count.name).or_else(|| {
        let equals = count.name.preceded_by("=")?;
        let variable = back_to(equals.previous()?, &[";", "else"]).through(equals);
        let variable = variable.outermost().filter(|word| word.is_identifier()).last()?;
        let later = count.close.through(body.last()?);
        later.occurrences(variable.text()).find_map(test_around)
    })
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_quiet, kernel};

    #[test]
    fn a_count_of_blocks_with_no_fence_is_reported() {
        for text in [
            "if (atomicInc(c, n) == gridDim.x - 1) finish();",
            "if (!t) { *flag = atomicInc(c, n); } __syncthreads(); if (*flag == (gridDim.x - 1)) finish();",
        ] {
            check_found(super::RULE, &kernel(text), &["atomicInc(c, n)"]);
        }
    }

    #[test]
    fn a_fence_or_another_count_is_quiet() {
        check_quiet(
            super::RULE,
            &kernel("__threadfence(); if (atomicInc(c, n) == gridDim.x - 1) finish();"),
        );
        check_quiet(
            super::RULE,
            &kernel("int i = atomicAdd(c, 1); if (blockIdx.x == gridDim.x - 1) v[i] = 1;"),
        );
    }
}
