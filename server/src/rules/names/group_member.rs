use crate::api::HipVersion;
use crate::compat;
use crate::rules::{Context, Finding, Fix, Need, Rule};
use crate::semantic::Type;
use crate::syntax::{Call, Run, Token};
use crate::text::{Edit, Span};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "group-member",
    summary: "A member function of a cooperative group that the target HIP lacks",
    page: "\
The votes of a tile are on by default only from HIP 7.0, and `meta_group_rank` came with 5.7.
Shuffles take only numbers.
A header cannot add members to HIP's classes, so the fix calls a function of `cuhip_compat.h`.

```cpp
tile.ballot(found)   // becomes
cuhip_group_ballot(tile, found)
```",
    check,
};

/// Each member, and the first HIP that has it with no macro to switch it on.
const MEMBERS: &[(&str, HipVersion)] = &[
    ("ballot", HipVersion::new(7, 0)),
    ("any", HipVersion::new(7, 0)),
    ("all", HipVersion::new(7, 0)),
    ("match_any", HipVersion::new(7, 0)),
    ("match_all", HipVersion::new(7, 0)),
    ("meta_group_rank", HipVersion::new(5, 7)),
    ("meta_group_size", HipVersion::new(5, 7)),
];

/// HIP's take only numbers.
const SHUFFLES: [&str; 4] = ["shfl", "shfl_up", "shfl_down", "shfl_xor"];

fn check(context: &Context, findings: &mut Vec<Finding>) {
    if !context.semantics().mentions("cooperative_groups") {
        return;
    }
    if context.target.version() < HipVersion::new(6, 0) {
        findings.extend(context.uses("tiled_partition").filter_map(tile_with_auto));
    }
    let lacking = MEMBERS.iter().filter(|(_, since)| context.target.version() < *since);
    for name in lacking.map(|row| row.0).chain(SHUFFLES) {
        let calls = context.source.occurrences(name).filter_map(Token::call);
        for call in
            calls.filter(|call| !SHUFFLES.contains(&name) || may_be_no_number(context, call))
        {
            let group = call.name.preceded_by(".").and_then(Token::previous);
            let Some(group) = group.filter(|&group| is_group(context, group)) else { continue };
            let function = format!("cuhip_group_{name}");
            let Some(piece) = compat::piece_for(&function) else { continue };
            let comma = if call.arguments.is_empty() { "" } else { ", " };
            let edits = [
                Edit::insert(group.span().start, format!("{function}(")),
                Edit::replace(Span::new(group.span().end, call.open.span().end), comma),
            ];
            let fix = Fix::safe(format!("Call `{function}`"), edits).needing([Need::Compat(piece)]);
            let message = format!(
                "cooperative groups have no such `{name}` in HIP {}",
                context.target.version()
            );
            findings.push(Finding::hint(call.name.span(), message).with_fix(fix));
        }
    }
}

/// Before HIP 6, what `tiled_partition<N>` returns has two of `size` and `thread_rank`, and a call
/// is ambiguous until it is converted to a plain tile.
fn tile_with_auto(function: Token) -> Option<Finding> {
    let close = function.followed_by("<")?.closing_angle()?;
    let first = function.qualifier().unwrap_or(function);
    let keyword = first.preceded_by("=")?.previous()?.preceded_by("auto")?;
    let text = function.source().text();
    let namespace = &text[first.span().start..function.span().start];
    let tile =
        format!("{namespace}thread_block_tile{}", &text[function.span().end..close.span().end]);
    let message = "this HIP's tiles have ambiguous members unless their type is written out";
    Some(Finding::hint(keyword.span(), message).with_fix(Fix::rename(keyword.span(), &tile)))
}

fn may_be_no_number<'a>(context: &Context<'a>, shuffle: &Call<'a>) -> bool {
    shuffle.arguments.first().is_some_and(|&value| context.semantics().number_of(value).is_none())
}

/// Whether the variable's declaration names a group, by its type or by what it is made from.
fn is_group<'a>(context: &Context<'a>, variable: Token<'a>) -> bool {
    context.semantics().symbol(variable).is_some_and(|found| {
        let type_words = match context.semantics().declared_type(found) {
            Some(Type::Named { words, .. }) => Some(words),
            _ => None,
        };
        [type_words, found.initialiser()].into_iter().flatten().flat_map(Run::iter).any(|word| {
            word.is_any(&["thread_block_tile", "coalesced_group", "coalesced_threads"])
                || word.text().ends_with("_partition")
        })
    })
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::check_port;

    #[test]
    fn a_shuffle_is_rewritten_unless_it_is_of_a_number() {
        let text = "using namespace cooperative_groups;\nvoid f(coalesced_group g, int2 v, int n) { g.shfl(v, 0); g.shfl(n, 0); }";
        check_port(text, &text.replace("g.shfl(v", "cuhip_group_shfl(g, v"));
    }

    #[test]
    fn only_the_members_of_groups_are_rewritten() {
        check_port(
            "using namespace cooperative_groups;\nvoid f(B b) { auto t = tiled_partition<8>(g); t.any(1); b.any(); }",
            "using namespace cooperative_groups;\nvoid f(B b) { thread_block_tile<8> t = tiled_partition<8>(g); cuhip_group_any(t, 1); b.any(); }",
        );
    }
}
