//! The edits that port one operation under a strategy.

use super::operations::{OUR_SIZE, Operation, OperationKind, template_argument_count};
use crate::compat::{self, WarpStrategy};
use crate::rules::{Context, Fix, Need};
use crate::semantic::{ASSIGNMENTS, access_path};
use crate::syntax::{Run, Token};
use crate::text::Edit;
use crate::translation::{self, Translation};

pub(super) const ALL_LANES: &str = "~0ull";

/// The fix for an operation of CUDA's; `None` if it can stay as it is.
///
/// No edit is an insertion, because several findings may carry the same one.
pub(super) fn port<'a>(
    context: &Context<'a>,
    operation: Operation<'a>,
    strategy: WarpStrategy,
) -> Option<Fix> {
    let name = operation.name;
    let is_native = strategy == WarpStrategy::Native;
    let stays_native = !operation.is_synchronising() && !name.is("CUB_PTX_WARP_THREADS");
    if operation.is_ours() || is_native && stays_native {
        return None;
    }
    let (used, edit) = match operation.kind {
        OperationKind::Property => (OUR_SIZE, Edit::replace(read_member(name)?.span(), OUR_SIZE)),
        OperationKind::Attribute => (OUR_SIZE, without_query(name)?),
        OperationKind::Collective(position) => (OUR_SIZE, with_width(name, position)?),
        _ => {
            let span = name.qualifier().unwrap_or(name).span().to(name.span());
            (operation.our_name, Edit::replace(span, operation.our_name))
        }
    };
    let title = if is_native {
        format!("Use `{used}`, with the whole wavefront as a warp")
    } else {
        format!("Use `{used}`, with warps of 32 lanes")
    };
    let mask = operation.mask().filter(|&mask| is_native && is_full_in_32_bits(context, mask));
    let widened = mask.map(|mask| Edit::replace(mask.span(), ALL_LANES));
    // HIP's libraries call the older names, for the real wavefront. Shuffles do not read the mask.
    let minds_mask = !operation.is_shuffle();
    let translation = (operation.is_synchronising() && !(minds_mask && widened.is_some()))
        .then(|| Translation::new(translation::Kind::WarpFunction, name.text(), used));
    let fix = Fix::safe(title, [edit].into_iter().chain(widened));
    Some(fix.needing(needs(used, strategy)).or_translated(translation))
}

/// What a use of one of the compatibility header's names needs.
pub(super) fn needs(name: &str, strategy: WarpStrategy) -> impl Iterator<Item = Need> + use<> {
    compat::piece_for(name).map(Need::Compat).into_iter().chain([Need::Warp(strategy)])
}

pub(super) fn is_full_in_32_bits<'a>(context: &Context<'a>, mask: Run<'a>) -> bool {
    let is_full = mask.only().is_some_and(|name| name.is_any(&["UINT_MAX", "UINT32_MAX"]))
        || context.constant(mask).is_some_and(|mask| matches!(mask.value, -1 | 0xffff_ffff));
    is_full && context.bits(mask) != Some(64)
}

/// All of `a.b[i]->warpSize`, if it is read and dropping it drops no call.
fn read_member(member: Token<'_>) -> Option<Run<'_>> {
    let whole = access_path(member)?;
    let first = whole.first()?;
    let is_read = !ASSIGNMENTS.contains(&member.next_text())
        && first
            .preceded_by("&")
            .is_none_or(|sign| !matches!(sign.previous_text(), "(" | "," | "="));
    let is_plain =
        whole.iter().all(|token| !token.is_any(&["(", ")"]) && !token.is_any(ASSIGNMENTS));
    (is_read && is_plain).then_some(whole)
}

/// `cudaDeviceGetAttribute(&lanes, cudaDevAttrWarpSize, device)` as an assignment.
fn without_query(attribute: Token) -> Option<Edit> {
    let call = attribute.enclosing()?.previous()?.call()?;
    let [result, asked, _] = call.arguments[..] else { return None };
    if !call.name.text().ends_with("DeviceGetAttribute") || asked.only() != Some(attribute) {
        return None;
    }
    let variable = result.first().filter(|sign| sign.is("&")).map(|_| result.skip(1).text());
    let variable = variable.map_or_else(|| format!("*({})", result.text()), str::to_owned);
    let is_statement =
        matches!(call.name.previous_text(), ";" | "{" | "}") && call.close.next_text() == ";";
    let assignment = format!("{variable} = {OUR_SIZE}");
    let text = if is_statement { assignment } else { format!("({assignment}, hipSuccess)") };
    Some(Edit::replace(call.span(), text))
}

/// `WarpReduce<T>` with its width spelled out.
fn with_width(name: Token, position: usize) -> Option<Edit> {
    let open = name.followed_by("<")?;
    let close = open.closing_angle()?;
    let inside = open.between(close);
    let count = |sign: char| -> usize {
        let signs = inside.outermost().filter(|token| token.text().chars().all(|c| c == sign));
        signs.map(|token| token.text().len()).sum()
    };
    // A `>>` may close an argument's own list first.
    let (inner, outer) = close.text().split_at_checked(count('<').checked_sub(count('>'))?)?;
    let is_next = template_argument_count(name) == Some(position) && !outer.is_empty();
    is_next.then(|| Edit::replace(close.span(), format!("{inner}, {OUR_SIZE}{outer}")))
}
