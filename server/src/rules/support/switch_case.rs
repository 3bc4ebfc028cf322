//! Guards off a `case` whose label HIP does not have.

use crate::rules::Fix;
use crate::syntax::{Source, Token};
use crate::text::{Edit, Span, line_ending};

/// The fix for a name that is the whole label of a `case` at the start of a line.
pub(in crate::rules) fn guard_off(label: Token) -> Option<Fix> {
    let case =
        label.preceded_by("case").filter(|case| !case.in_directive() && case.starts_line())?;
    let colon = label.followed_by(":")?;
    let body = std::iter::successors(colon.next(), |token| token.next_outside())
        .take_while(|token| !token.is_any(&["case", "default", "}"]))
        .last();
    // The statements can go too, unless the case above runs on into them.
    let last = body.map(|last| last.partner().unwrap_or(last)).filter(|_| !is_fallen_into(case));
    let whole = last.map(|last| case.span().to(last.span()));
    let source = label.source();
    let is_plain = |span: &Span| source.tokens_in(*span).iter().all(|token| !token.in_directive());
    let edits = whole.filter(is_plain).and_then(|span| for_nvidia_only(source, span));
    Some(
        Fix::safe(
            "Keep the case for NVIDIA alone",
            edits.or_else(|| for_nvidia_only(source, case.span().to(colon.span())))?,
        )
        .for_both_vendors(),
    )
}

/// Puts the lines of a span under `#ifndef __HIP_PLATFORM_AMD__`, if it shares them with no code.
pub(in crate::rules) fn for_nvidia_only(source: &Source, span: Span) -> Option<[Edit; 2]> {
    let line = |offset| source.lines().span(source.lines().line_of(offset));
    let lines = line(span.start).to(line(span.end));
    let is_alone = source.tokens_in(lines).len() == source.tokens_in(span).len();
    let cuts_comment = [lines.start, lines.end]
        .into_iter()
        .any(|edge| source.comment_at(edge).is_some_and(|comment| comment.start < edge));
    let end = line_ending(source.text(), span.start);
    let closer = if source.text()[lines].ends_with(['\n', '\r']) {
        format!("#endif{end}")
    } else {
        format!("{end}#endif")
    };
    (is_alone && !cuts_comment).then(|| {
        [
            Edit::insert(lines.start, format!("#ifndef __HIP_PLATFORM_AMD__{end}")),
            Edit::insert(lines.end, closer),
        ]
    })
}

fn is_fallen_into(case: Token) -> bool {
    let Some(mut last) = case.previous() else { return true };
    if last.is("{") {
        return false;
    }
    if last.is("}") && last.partner().is_some_and(|open| open.previous_text() == ":") {
        last = last.previous().unwrap_or(last);
    }
    let before = std::iter::successors(last.previous(), |token| token.previous());
    let first = before.take_while(|token| !token.is_any(&[";", ":", "{", "}"])).last();
    !(last.is(";")
        && first.is_some_and(|first| first.is_any(&["return", "break", "continue", "throw"])))
}

#[cfg(test)]
mod tests {
    use crate::rules::testing::check_port;

    #[test]
    fn a_case_goes_with_its_statements() {
        check_port(
            "switch (e) {\n case 0: return 0;\n case cudaErrorNvlinkUncorrectable: // rare\n  return 1;\n}",
            "switch (e) {\n case 0: return 0;\n#ifndef __HIP_PLATFORM_AMD__\n case cudaErrorNvlinkUncorrectable: // rare\n  return 1;\n#endif\n}",
        );
    }

    #[test]
    fn the_newest_toolkits_libraries_are_known() {
        check_port(
            "switch (e) {\n case CUFFT_NVRTC_FAILURE: return 1;\n}",
            "switch (e) {\n#ifndef __HIP_PLATFORM_AMD__\n case CUFFT_NVRTC_FAILURE: return 1;\n#endif\n}",
        );
    }

    #[test]
    fn statements_that_another_case_shares_stay() {
        check_port(
            "switch (e) {\n case 0:\n case cudaErrorNvlinkUncorrectable:\n  return 1;\n}",
            "switch (e) {\n case 0:\n#ifndef __HIP_PLATFORM_AMD__\n case cudaErrorNvlinkUncorrectable:\n#endif\n  return 1;\n}",
        );
    }
}
