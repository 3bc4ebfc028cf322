//! Adds the includes that fixes need, where a person would put them.

use std::path::Path;

use super::single_source::Guard;
use crate::compat;
use crate::project::relative;
use crate::rules::{File, GROUPS_HEADER, RUNTIME_HEADER};
use crate::syntax::{Directive, DirectiveKind, Source, Token};
use crate::text::{Edit, Span, line_ending};
use crate::wording::names_licence;

/// Headers that build systems precompile, and so want first.
const PRECOMPILED: &[&str] = &["stdafx.h", "pch.h"];

/// Adds to `edits`, which are in order, the includes that the edited file would lack.
pub(super) fn add(
    file: &File,
    edits: &mut Vec<Edit>,
    headers: &[&str],
    compat_header: Option<&Path>,
) {
    add_lines(file, edits, headers, compat_header, None);
}

/// The same in a source that NVIDIA's compiler reads too.
pub(super) fn add_for_amd(file: &File, edits: &mut Vec<Edit>, headers: &[&str], guard: Guard) {
    add_lines(file, edits, headers, None, Some(guard));
}

fn add_lines(
    file: &File,
    edits: &mut Vec<Edit>,
    headers: &[&str],
    compat_header: Option<&Path>,
    guard: Option<Guard>,
) {
    let source = &*file.source;
    let edit_at = |span: Span| edits.iter().find(|edit| edit.span.overlaps(span));
    // The unconditional includes as they will be after the edits: the path, and the line.
    let kept: Vec<(&str, Span)> = (source.includes().iter())
        .filter(|include| source.is_unconditional(include.span.start))
        .filter_map(|include| match edit_at(include.path_span) {
            Some(edit) if edit.text.is_empty() => None,
            Some(edit) => Some((edit.text.trim_matches(['<', '>']), include.span)),
            None => Some((include.path.as_str(), include.span)),
        })
        .collect();
    let first = first_token_of_content(source);
    let first_code = source.tokens().iter().find(|token| !token.in_directive());
    let early_end = first_code.map_or(usize::MAX, |code| code.span().start);
    let first_own =
        file.includes().find(|(_, own)| own.is_some()).map(|(include, _)| include.span.start);
    let leading = |header: &str| {
        let groups =
            kept.iter().find(|(path, _)| *path == GROUPS_HEADER).map(|(_, line)| line.start);
        let end = [first_own, groups].into_iter().flatten().fold(early_end, usize::min);
        kept.iter().find(|(path, line)| *path == header && line.start < end).map(|(_, line)| *line)
    };

    // The runtime must come before the project's headers. For any other it is enough to be there.
    let is_missing = |header: &&&str| match **header {
        RUNTIME_HEADER => leading(header).is_none(),
        _ => !kept.iter().any(|(path, _)| path == *header),
    };
    let mut lines: Vec<String> =
        headers.iter().filter(is_missing).map(|header| format!("#include <{header}>")).collect();
    if let Some(header) = compat_header
        && !kept.iter().any(|(path, _)| path.ends_with(compat::FILE_NAME))
    {
        lines.push(of_compat_header(&file.path, header));
    }
    if lines.is_empty() {
        return;
    }
    if let Some(guard) = guard {
        lines.insert(0, guard.if_amd.to_owned());
        lines.push("#endif".to_owned());
    }
    let runtime = leading(RUNTIME_HEADER).or_else(|| leading("cuda_runtime.h"));
    let edit = match runtime {
        Some(line) => {
            let end = line_ending(source.text(), line.start);
            Edit::insert(line.end, format!("{end}{}", lines.join(end)))
        }
        None => insert_at_top(source, first, &lines),
    };
    let index = edits.partition_point(|other| other.span.start < edit.span.start);
    edits.insert(index, edit);
}

/// The line by which a file includes the compatibility header with no compiler flag.
pub(super) fn of_compat_header(file: &Path, header: &Path) -> String {
    let path = relative(file.parent().unwrap_or(Path::new("/")), header);
    format!("#include \"{}\"", path.to_string_lossy().replace('\\', "/"))
}

/// The first token behind the include guard and whatever else must stay first.
fn first_token_of_content(source: &Source) -> Option<Token<'_>> {
    let guard = source.conditionals().iter().find(|found| found.is_include_guard);
    let guard_start = guard.map(|guard| guard.span.start);
    let mut is_behind_guard = false;
    let mut rest = source.tokens();
    while let Some(line) = rest.first().and_then(|first| source.directive_at(first.span().start)) {
        let is_guard = Some(line.span.start) == guard_start;
        if !is_guard && !is_behind_guard && !must_stay_first(source, line) {
            break;
        }
        is_behind_guard = is_guard;
        rest = rest.skip(line.tokens(source).len());
    }
    rest.first()
}

fn must_stay_first(source: &Source, line: &Directive) -> bool {
    let operand = line.operands(source).first().map_or("", Token::text);
    match line.kind {
        DirectiveKind::Pragma => operand == "once",
        // Such as `_GNU_SOURCE` and `_USE_MATH_DEFINES`, which switch the system's headers.
        DirectiveKind::Define => {
            operand.ends_with("_SOURCE") || operand == "_USE_MATH_DEFINES" || operand == "NOMINMAX"
        }
        DirectiveKind::Include => PRECOMPILED.contains(&operand.trim_matches('"')),
        _ => false,
    }
}

fn insert_at_top(source: &Source, first: Option<Token>, lines: &[String]) -> Edit {
    let text = source.text();
    let mut at = first.map_or(text.len(), |first| first.span().start);
    let end = line_ending(text, at);
    let is_before_include =
        first.is_some_and(|first| first.is("#") && first.next_text() == "include");
    let mut gap = if is_before_include || first.is_none() { "" } else { end };
    let line_start = source.lines().start(source.lines().line_of(at));
    let indent = &text[line_start..at];
    if !indent.trim_start_matches('\u{feff}').trim().is_empty() {
        return Edit::insert(at, format!("{end}{}{end}{gap}", lines.join(end)));
    }
    at = if indent.starts_with('\u{feff}') {
        line_start + '\u{feff}'.len_utf8()
    } else {
        line_start
    };
    if let Some(comment) = comment_on(source, at) {
        (at, gap) = (comment, end);
    }
    Edit::insert(at, format!("{}{end}{gap}", lines.join(end)))
}

/// The start of the comment lines right above this line, unless they head the file.
fn comment_on(source: &Source, line_start: usize) -> Option<usize> {
    let mut above = &source.comments()
        [..source.comments().partition_point(|comment| comment.end <= line_start)];
    let mut start = line_start;
    while let [rest @ .., comment] = above
        && let Some(lines) = source.own_lines(*comment).filter(|lines| lines.end == start)
    {
        (above, start) = (rest, lines.start);
    }
    let is_licence = names_licence(&source.text()[start..line_start]);
    (start < line_start && !is_licence && !source.text()[..start].trim().is_empty())
        .then_some(start)
}
