use crate::rules::{Context, Finding, Rule};
use crate::syntax::Run;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "grid-limit",
    summary: "A launch that may have more threads along an axis than AMD allows",
    page: "\
CUDA limits the blocks of a grid, to 2³¹ − 1 along x. AMD limits its threads, to 2³² − 1 along each
axis. A grid that is capped at CUDA's limit therefore fails to launch on large inputs.

```cpp
wipe<<<min(blocks, 0x7fffffff), 256>>>(bytes, n);   // cap it at 0xffffffff / 256
```

A grid is reported if its size, or the constant in a `min` that caps it, is too large for the block.",
    check,
};

const MOST_THREADS: i64 = u32::MAX as i64;

/// No real kernel has smaller blocks.
const SMALLEST_BLOCK: i64 = 32;

fn check(context: &Context, findings: &mut Vec<Finding>) {
    let (source, semantics) = (context.source, context.semantics());
    for launch in source.launches() {
        let [grid, block, ..] = launch.config[..] else { continue };
        let Some(&width) = semantics.dimension_parts(source.tokens_in(grid)).first() else {
            continue;
        };
        let Some(blocks) = most_blocks(context, width).filter(|&it| it > MOST_THREADS / 1024)
        else {
            continue;
        };
        let threads = context.dimensions(source.tokens_in(block))[0].filter(|&it| it > 0);
        if blocks.saturating_mul(threads.unwrap_or(SMALLEST_BLOCK)) > MOST_THREADS {
            let most = MOST_THREADS / threads.unwrap_or(1024);
            let message = format!(
                "this grid may have {blocks} blocks, and AMD launches at most 2³² − 1 threads along \
                 an axis; cap it at {most}"
            );
            findings.push(Finding::warning(grid, message));
        }
    }
}

/// The size itself, or the cap of the `min` that gives it.
fn most_blocks<'a>(context: &Context<'a>, width: Run<'a>) -> Option<i64> {
    let semantics = context.semantics();
    let value = |part: Run<'a>| {
        let is_limit = part.only().is_some_and(|name| name.is_any(&["INT_MAX", "INT32_MAX"]))
            || part.contains("maxGridSize") && part.text().ends_with("[0]");
        if is_limit { Some(i32::MAX.into()) } else { semantics.evaluate(part) }
    };
    value(width).or_else(|| {
        let variable = width.only().and_then(|name| semantics.symbol(name)?.initialiser());
        let whole = variable.unwrap_or(width).unbracketed();
        let call = whole.iter().find(|name| name.is_any(&["min", "MIN"]))?.call()?;
        (call.span().end == whole.span().end).then_some(())?;
        call.arguments.iter().filter_map(|&argument| value(argument)).min()
    })
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_quiet};

    #[test]
    fn a_cap_at_cudas_limit_is_reported() {
        let grid = "std::min<size_t>(n, 0x7fffffff)";
        check_found(super::RULE, &format!("void f(int n) {{ k<<<{grid}, 256>>>(); }}"), &[grid]);
        check_found(
            super::RULE,
            "void f(int n, int t) { int g = min(n, p.maxGridSize[0]); k<<<g, t>>>(); }",
            &["g"],
        );
        check_found(super::RULE, "void f() { k<<<1 << 24, 256>>>(); }", &["1 << 24"]);
    }

    #[test]
    fn what_fits_or_is_unknown_is_quiet() {
        check_quiet(
            super::RULE,
            "void f(int n) { k<<<min(n, 65535), 256>>>(); k<<<n, 256>>>(); k<<<1 << 24, 128>>>(); }",
        );
    }
}
