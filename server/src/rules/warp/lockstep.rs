use crate::rules::{Context, Finding, Rule, Severity};
use crate::semantic::{ASSIGNMENTS, Dependence};
use crate::syntax::{Run, Token};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "warp-lockstep",
    summary: "Lanes that exchange values through `volatile` with no barrier",
    page: "\
Each thread reads what a neighbour has just written, and only `volatile` stands between the two.
That counts on the threads being one warp of 32 in lockstep. HIP does not promise lockstep, nor does
CUDA from sm_70 on. On CDNA and GCN GPUs, where two such warps share a wavefront, steps and guards
that were chosen for 32 lanes no longer match it.

```cpp
volatile float* sums = shared;
sums[t] += sums[t + 16];
sums[t] += sums[t + 8];   // reported
```

Use shuffles, or put `__syncwarp()` between each write and the next read. No fix is offered.
It is only a hint, as the lanes of a wavefront do run in step on AMD's GPUs so far.",
    check,
};

/// How many of an array's accesses may lie between a write and the read that races with it.
const MOST_BETWEEN: usize = 64;

/// One `array[index]`.
struct Access<'a> {
    name: Token<'a>,
    index: Run<'a>,
    is_write: bool,
}

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if !context.has_64_lanes() || !context.source.mentions("threadIdx") {
        return;
    }
    for mark in context.source.occurrences("volatile") {
        let Some((name, read)) = exchange(context, mark) else { continue };
        let span = read.name.span().to(read.index.span());
        let span = read.index.last().and_then(Token::next).map_or(span, |end| span.to(end.span()));
        let message = format!(
            "This reads what another lane wrote to `{}`, with only `volatile` between them. That \
             counts on a warp running in lockstep, which HIP does not promise, and on {} that warp \
             has 64 lanes. Use shuffles, or `__syncwarp()` after each step",
            name.text(),
            context.gpus_with(64),
        );
        let related = context.related(context.source, mark.span(), "`volatile` is no barrier");
        findings.push(Finding::new(Severity::Hint, span, message).with_related(related));
    }
    findings.dedup();
}

/// The array that this `volatile` declares, and the first read of a neighbour's fresh slot in it.
fn exchange<'a>(context: &Context<'a>, mark: Token<'a>) -> Option<(Token<'a>, Access<'a>)> {
    let words = std::iter::successors(mark.next(), |token| token.next());
    let mut words = words.take_while(|token| token.is_identifier() || token.is_any(&["*", "::"]));
    let name = words.find(|word| matches!(word.next_text(), "[" | "=" | "," | ")" | ";"))?;
    let item = context.source.item_span_at(name.span().start).filter(|_| name.is_identifier())?;
    let uses = context.source.occurrences_in(name.text(), item);
    let uses = uses.filter(|at| at.span() > name.span() && !at.is_member());
    let accesses: Vec<Access> = uses.filter_map(access).collect();
    let is_by_thread = |index| {
        context
            .dependence(index)
            .has(Dependence::THREAD | Dependence::LANE | Dependence::LANE_OF_32)
    };
    let position = accesses.iter().enumerate().position(|(index, read)| {
        let is_neighbours = |write: &&Access<'a>| {
            let offset = read.index.skip(write.index.len()).first();
            write.is_write
                && offset.is_some_and(|sign| sign.is_any(&["+", "-", "^"]))
                && write.index.iter().zip(read.index.iter()).all(|(a, b)| a.is(b.text()))
        };
        let mut writes =
            accesses[index.saturating_sub(MOST_BETWEEN)..index].iter().filter(is_neighbours);
        !read.is_write
            && writes.any(|write| races(context, write, read) && is_by_thread(write.index))
    })?;
    Some((name, accesses.into_iter().nth(position)?))
}

fn access(name: Token<'_>) -> Option<Access<'_>> {
    let open = name.followed_by("[")?;
    let is_write = ASSIGNMENTS.contains(&open.partner()?.next_text());
    Some(Access { name, index: open.inside()?, is_write })
}

/// Whether the read follows the write with no barrier: in a later statement, or a loop's next turn.
fn races<'a>(context: &Context<'a>, write: &Access<'a>, read: &Access<'a>) -> bool {
    let is_open = |code: Run| !code.iter().any(is_barrier);
    let between = write.name.between(read.name);
    if between.contains(";") {
        return is_open(between);
    }
    let mut around = context.semantics().controls_around(write.name).take(2);
    write.name.span() < read.name.span()
        && around.find(|control| control.is_loop()).is_some_and(|control| is_open(control.body))
}

fn is_barrier(token: Token) -> bool {
    token.is_identifier() && {
        let name = token.text().to_ascii_lowercase();
        name.contains("sync") || name.contains("barrier")
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{kernel, with};
    use super::RULE;

    #[track_caller]
    fn check(steps: &str, expected: &[&str]) {
        let text = kernel(&format!("volatile float* s = shared; int t = threadIdx.x; {steps}"));
        let findings = with("32", &text).findings();
        let own = findings.iter().filter(|finding| finding.rule == RULE.name);
        assert_eq!(Vec::from_iter(own.map(|it| &text.as_str()[it.span])), expected);
    }

    #[test]
    fn unrolled_and_looped_exchanges_are_found() {
        check("s[t] += s[t + 16]; s[t] += s[t + 8]; s[t] += s[t + 4];", &["s[t + 8]"]);
        check("for (int d = 16; d; d /= 2) s[t] += s[t + d];", &["s[t + d]"]);
    }

    #[test]
    fn barriers_and_flags_are_quiet() {
        check("s[t] += s[t + 16]; __syncwarp(); s[t] += s[t + 8];", &[]);
        check("for (int d = 16; d; d /= 2) { if (t < d) s[t] += s[t + d]; __syncthreads(); }", &[]);
        check("s[blockIdx.x] = 1; while (!s[blockIdx.x - 1]) {} s[t] = 1; f(s[t]);", &[]);
    }
}
