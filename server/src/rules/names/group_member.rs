use crate::api::HipVersion;
use crate::compat;
use crate::rules::{Context, Finding, Fix, Need, Rule};
use crate::semantic::{Type, access_path};
use crate::syntax::{Call, Dialect, Run, Token};
use crate::text::{Edit, Span};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "group-member",
    summary: "A member function of a cooperative group that the target HIP lacks",
    page: "\
The votes of a tile are on by default only from HIP 7.0, and `meta_group_rank` came with 5.7.
Shuffles take only numbers, a tile's ballot has 64 bits, and a grid cannot tell its blocks.
A header cannot add members to HIP's classes, so the fix calls a function of `cuhip_compat.h`.

```cpp
tile.ballot(found)   // becomes
cuhip_group_ballot(tile, found)
```",
    check,
};

/// Each member, and the first HIP that has it with no macro to switch it on.
const MEMBERS: &[(&str, Option<HipVersion>)] = &[
    ("ballot", Some(HipVersion::new(7, 0))),
    ("any", Some(HipVersion::new(7, 0))),
    ("all", Some(HipVersion::new(7, 0))),
    ("match_any", Some(HipVersion::new(7, 0))),
    ("match_all", Some(HipVersion::new(7, 0))),
    ("meta_group_rank", Some(HipVersion::new(5, 7))),
    ("meta_group_size", Some(HipVersion::new(5, 7))),
    ("num_threads", Some(HipVersion::new(7, 2))),
    ("dim_threads", None),
    ("num_blocks", None),
    ("dim_blocks", None),
    ("block_index", None),
    ("block_rank", None),
];

/// No header can supply these. What a HIP newer than the tested one has is not known.
#[rustfmt::skip]
const MISSING: &[&str] = &[
    "barrier_arrive", "barrier_wait", "get_type", "cluster_index", "cluster_rank", "dim_clusters",
    "num_clusters",
];

/// HIP's take only numbers.
const SHUFFLES: &[&str] = &["shfl", "shfl_up", "shfl_down", "shfl_xor"];

/// HIP's have 64 bits, even for a tile.
const MASKS: &[&str] = &["ballot", "match_any", "match_all"];

#[derive(Clone, Copy, PartialEq)]
enum Group {
    Tile,
    Grid,
    Other,
}

fn check<'a>(context: &Context<'a>, findings: &mut Vec<Finding>) {
    if !context.semantics().mentions("cooperative_groups") {
        return;
    }
    let version = context.target.version();
    if version < HipVersion::new(6, 0) {
        findings.extend(context.uses("tiled_partition").filter_map(tile_with_auto));
    }
    let others = [MISSING, SHUFFLES, &["thread_index"]].concat();
    for name in MEMBERS.iter().map(|row| row.0).chain(others) {
        let is_lacking =
            MEMBERS.iter().any(|row| row.0 == name && row.1.is_none_or(|since| version < since));
        for call in context.source.occurrences(name).filter_map(Token::call) {
            let Some((object, group)) = group_before(context, call.name) else { continue };
            let lack = format!("cooperative groups have no such `{name}` in HIP {version}");
            if MISSING.contains(&name) && version <= HipVersion::TESTED {
                findings.push(Finding::blocker(call.name.span(), lack));
            } else if is_lacking
                || name == "thread_index" && group == Group::Grid
                || SHUFFLES.contains(&name) && may_be_no_number(context, &call)
            {
                findings.extend(call_of_header(&call, object, lack));
            } else if MASKS.contains(&name)
                && group == Group::Tile
                && width_shows(context, &call, object)
            {
                let message = format!("a tile's `{name}` has 64 bits in HIP, and 32 in CUDA");
                findings.extend(call_of_header(&call, object, message));
            }
        }
    }
}

fn call_of_header(call: &Call, object: Run, message: String) -> Option<Finding> {
    let function = format!("cuhip_group_{}", call.name.text());
    let piece = compat::piece_for(&function)?;
    let comma = if call.arguments.is_empty() { "" } else { ", " };
    let edits = [
        Edit::insert(object.span().start, format!("{function}(")),
        Edit::replace(Span::new(object.span().end, call.open.span().end), comma),
    ];
    let fix = Fix::safe(format!("Call `{function}`"), edits).needing([Need::Compat(piece)]);
    Some(Finding::hint(call.name.span(), message).with_fix(fix))
}

/// Whether code written for CUDA can tell the type of a mask: unless it is stored under a type at once.
fn width_shows<'a>(context: &Context<'a>, call: &Call<'a>, object: Run<'a>) -> bool {
    let variable = object.first().and_then(|first| first.preceded_by("=")?.previous());
    let written = variable.and_then(|name| context.semantics().symbol(name)?.type_words());
    let is_stored = call.close.next_text() == ";" && written.is_some_and(|it| !it.contains("auto"));
    !is_stored && context.source.dialect() != Dialect::Hip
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
    let message = "in this version of HIP, a tile declared with `auto` has ambiguous members";
    Some(Finding::hint(keyword.span(), message).with_fix(Fix::rename(keyword.span(), &tile)))
}

fn may_be_no_number<'a>(context: &Context<'a>, shuffle: &Call<'a>) -> bool {
    shuffle.arguments.first().is_some_and(|&value| context.semantics().number_of(value).is_none())
}

/// The group whose member this is: a variable, by its type or by what it is made from, or a call.
fn group_before<'a>(context: &Context<'a>, member: Token<'a>) -> Option<(Run<'a>, Group)> {
    let last = member.preceded_by(".")?.previous()?;
    if last.is(")") {
        let maker = last.partner()?.callee()?;
        return Some((access_path(maker)?.first()?.through(last), group_named(maker)?));
    }
    let found = context.semantics().symbol(last)?;
    let type_words = match context.semantics().declared_type(found) {
        Some(Type::Named { words, .. }) => Some(words),
        _ => None,
    };
    let mut words = [type_words, found.initialiser()].into_iter().flatten().flat_map(Run::iter);
    Some((access_path(last)?, words.find_map(group_named)?))
}

/// By a type's name, or that of a function that makes a group.
fn group_named(word: Token) -> Option<Group> {
    Some(match word.text() {
        "thread_block_tile" => Group::Tile,
        "tiled_partition" if word.next_text() == "<" => Group::Tile,
        "grid_group" | "this_grid" => Group::Grid,
        "coalesced_group" | "coalesced_threads" | "thread_group" | "thread_block"
        | "this_thread_block" => Group::Other,
        name if name.ends_with("_partition") => Group::Other,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::{Case, case, check_port};

    #[test]
    fn a_tiles_mask_gets_cudas_width_where_that_shows() {
        let text = "using namespace cooperative_groups;\n\
            void f(thread_block_tile<32> t) { unsigned a = t.ballot(1); __ffs(t.ballot(2)); }";
        Case::new(&[("a.h", text)], "")
            .check_port(&text.replace("t.ballot(2", "cuhip_group_ballot(t, 2"));
    }

    #[test]
    fn a_grids_shape_is_supplied_and_its_clusters_are_reported() {
        let text = "namespace cg = cooperative_groups;\n\
            void f(cg::thread_block b) { b.thread_index(); cg::this_grid().block_rank(); }";
        let supplied = "cuhip_group_block_rank(cg::this_grid())";
        check_port(text, &text.replace("cg::this_grid().block_rank()", supplied));
        let text = text.replace("block_rank", "cluster_rank");
        assert_eq!(case(&text).warnings(), [("group-member", "cluster_rank")]);
    }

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
