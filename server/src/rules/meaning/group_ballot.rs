use crate::rules::{Context, Finding, Rule};
use crate::semantic::Symbol;
use crate::syntax::Token;

pub(in crate::rules) const RULE: Rule = Rule {
    name: "coalesced-ballot",
    summary: "A coalesced group's ballot that is cut to 32 bits",
    page: "\
`coalesced_threads()` gives the active lanes of the whole wavefront, whatever the port's warps are. On
CDNA and GCN GPUs that is up to 64, so its `ballot`, `match_any` and `match_all` have 64 bits.

```cpp
unsigned votes = active.ballot(hot);   // write `auto`, and count with `__popcll`
```",
    check,
};

const VOTES: &[&str] = &["ballot", "match_any", "match_all"];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if !context.source.mentions("coalesced_threads") && !context.source.mentions("coalesced_group")
        || !context.has_64_lanes()
    {
        return;
    }
    for vote in VOTES.iter().flat_map(|name| context.source.occurrences(name)) {
        let Some(group) = vote.preceded_by(".").and_then(Token::previous) else { continue };
        let is_coalesced = context.semantics().symbol(group).is_some_and(|symbol| {
            symbol.type_words().is_some_and(|words| words.contains("coalesced_group"))
                || symbol
                    .initialiser()
                    .is_some_and(|value| value.outermost().any(|name| name.is("coalesced_threads")))
        });
        if let Some(sink) = is_coalesced.then(|| narrow_sink(context, group)).flatten() {
            let message = format!(
                "a coalesced group has up to 64 threads on AMD's CDNA and GCN GPUs, and `{}` keeps \
                 only 32 bits of its `{}`; use `auto`, `__popcll` and `__ffsll`",
                sink.text(),
                vote.text()
            );
            findings.push(Finding::warning(group.span().to(vote.span()), message));
        }
    }
}

/// The function or the variable of 32 bits that takes the value which starts here.
fn narrow_sink<'a>(context: &Context<'a>, first: Token<'a>) -> Option<Token<'a>> {
    let name = first.previous()?.previous()?;
    let has_32_bits = |symbol: Symbol<'a>| {
        context.semantics().declared_type(symbol)?.number()?.integer_bits().filter(|&it| it == 32)
    };
    match first.previous_text() {
        "(" => Some(name).filter(|name| name.is_any(&["__popc", "__ffs", "__clz", "__brev"])),
        "=" => context.semantics().symbol(name).and_then(has_32_bits).map(|_| name),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{check_found, check_found_on, check_quiet, kernel};

    #[test]
    fn only_a_narrowed_vote_of_a_coalesced_group_is_reported() {
        let with = |rest| kernel(&format!("auto g = cg::coalesced_threads(); {rest}"));
        check_found(super::RULE, &with("unsigned m = g.ballot(n);"), &["g.ballot"]);
        check_found(super::RULE, &with("n = __popc(g.match_any(n));"), &["g.match_any"]);
        check_found_on("gfx1100", super::RULE, &with("unsigned m = g.ballot(n);"), &[]);
        check_quiet(super::RULE, &with("auto m = g.ballot(n); n = __popcll(g.ballot(n));"));
        check_quiet(super::RULE, &with("auto t = cg::tiled_partition<32>(b); n = t.ballot(n);"));
    }
}
