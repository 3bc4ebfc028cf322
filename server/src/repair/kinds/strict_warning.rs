//! An error that is a warning of clang's, about code that means the same to both compilers. It is
//! turned off for the one declaration.

use crate::repair::Repair;
use crate::repair::refusal::Refusal;
use crate::rules::Fix;
use crate::text::{Edit, Span, line_ending};

/// By how their flags start. A warning that may show a fault on AMD is not among them.
const HARMLESS: &[&str] = &[
    "bitwise-op-parentheses",
    "c++11-narrowing",
    "dangling-else",
    "deprecated-declarations",
    "enum-constexpr-conversion",
    "format",
    "inconsistent-missing-override",
    "invalid-constexpr",
    "logical-op-parentheses",
    "mismatched-tags",
    "missing-braces",
    "missing-template-arg-list-after-template-kw",
    "parentheses",
    "pass-failed",
    "register",
    "reorder",
    "shift-op-parentheses",
    "sign-compare",
    "static-float-init",
    "unknown-pragmas",
    "unused-",
    "vla-cxx-extension",
    "writable-strings",
];

pub(super) fn repairs(refusal: &Refusal) -> Option<Vec<Repair>> {
    let warning =
        refusal.warning().filter(|it| HARMLESS.iter().any(|start| it.starts_with(start)))?;
    let place = refusal.error.location.as_ref().filter(|_| !refusal.error.is_foreign)?;
    let site = refusal.file(&place.path)?;
    let (text, lines) = (site.source.text(), site.source.lines());
    let line = site.source.tokens_in(lines.span(place.line.checked_sub(1)? as usize));
    let item = site.source.item_span_at(place.caret.unwrap_or(line.span().start))?;
    let start = lines.start(lines.line_of(item.start));
    let last_line = lines.without_end(text, lines.line_of(item.end.saturating_sub(1)));
    // The pragmas must not cut into another declaration, a comment or a conditional.
    let is_clear = text[start..item.start].trim().is_empty()
        && site.source.comment_at(last_line.end).is_none_or(|it| it.end <= last_line.end)
        && site.source.conditionals_around(start).count()
            == site.source.conditionals_around(last_line.end).count();
    is_clear.then_some(())?;

    let (pragma, end) = ("#pragma clang diagnostic", line_ending(text, start));
    let edits = [
        Edit::insert(start, format!("{pragma} push{end}{pragma} ignored \"-W{warning}\"{end}")),
        Edit::insert(last_line.end, format!("{end}{pragma} pop")),
    ];
    let fix = Fix::safe(format!("Allow this here, as nvcc does (`-Wno-{warning}`)"), edits);
    Some(vec![refusal.repair_of(&site, Span::at(start), fix)])
}
