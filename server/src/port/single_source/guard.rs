//! Makes edits for AMD's compiler alone.
//!
//! The edited lines go above the old ones, between `#ifdef` and `#else`, so that not a byte of what
//! nvcc reads is changed. An `#if` cannot stand twice, and so learns to ask for both vendors.

use crate::syntax::{Directive, DirectiveKind, Meaning, Source, Token, is_hip_macro};
use crate::text::{Edit, Span, apply, line_ending};
use crate::translation::AMD;

/// The lines that open a branch for AMD, and one for all others.
#[derive(Clone, Copy)]
pub(in crate::port) struct Guard {
    pub if_amd: &'static str,
    unless_amd: &'static str,
}

impl Guard {
    /// For a build that defines the platform's macro.
    pub const PLATFORM: Guard =
        Guard { if_amd: "#ifdef __HIP_PLATFORM_AMD__", unless_amd: "#ifndef __HIP_PLATFORM_AMD__" };

    /// Under hipcc alone, only HIP's headers define that macro, and a guard may stand before them.
    pub const PLATFORM_OR_COMPILER: Guard = Guard {
        if_amd: "#if defined(__HIP_PLATFORM_AMD__) || defined(__HIP__)",
        unless_amd: "#if !defined(__HIP_PLATFORM_AMD__) && !defined(__HIP__)",
    };
}

/// All edits in order, and whether some for AMD must wait, because others change the same lines.
pub(super) fn for_amd(
    source: &Source,
    guard: Guard,
    edits: Vec<Edit>,
    for_both: Vec<Edit>,
) -> (Vec<Edit>, bool) {
    let mut all = Vec::new();
    let mut has_waiting = false;
    let is_taken = |span: Span| {
        let next = for_both.partition_point(|other| other.span.end < span.start);
        for_both.get(next).is_some_and(|other| other.span.touches(span))
    };
    let mut regions: Vec<(Span, Vec<Edit>)> = Vec::new();
    for edit in edits {
        let test = source.directive_at(edit.span.start).filter(|line| line.is_test());
        let made = match test {
            _ if is_for_amd_already(source, edit.span.start) => edit,
            Some(test) => in_test(source, test, edit),
            None => {
                let mut region = (lines_to_repeat(source, edit.span), vec![edit]);
                while let Some(last) = regions.pop_if(|last| last.0.end >= region.0.start) {
                    let (lines, mut edits) = last;
                    edits.append(&mut region.1);
                    region = (lines.to(region.0), edits);
                }
                regions.push(region);
                continue;
            }
        };
        match is_taken(made.span) {
            true => has_waiting = true,
            false => all.push(made),
        }
    }
    for (lines, edits) in regions {
        match is_taken(lines) {
            true => has_waiting = true,
            false => all.extend(repeat(source, guard, lines, edits)),
        }
    }
    all.extend(for_both);
    all.sort_by_key(|edit| edit.span);
    (all, has_waiting)
}

/// Whether no compiler of an NVIDIA build sees this place, not even the host's.
fn is_for_amd_already(source: &Source, offset: usize) -> bool {
    let meaning = |name: Token| match is_hip_macro(name.text()) {
        true if !name.text().starts_with("__HIP_PLATFORM_NV") => Meaning::Undefined,
        _ => Meaning::Unknown,
    };
    source.branches_at(offset).any(|(conditional, branch)| {
        crate::syntax::taken_branches(source, conditional, &meaning)[branch] == Some(false)
    })
}

/// The edit of a name in a condition, as one that keeps the old name beside the new.
fn in_test(source: &Source, test: &Directive, edit: Edit) -> Edit {
    let (old, new) = (&source.text()[edit.span], &edit.text);
    // Only one compiler defines its own macro. A generated header may define any other CUDA name.
    let question = match is_hip_macro(new) {
        true => format!("defined({old}) || defined({new})"),
        false => format!("defined({AMD}) ? defined({new}) : defined({old})"),
    };
    let before = source.token_at(edit.span.start).and_then(Token::previous);
    let (span, text) = match (test.kind, before) {
        (DirectiveKind::Ifdef, Some(word)) => (word.span().to(edit.span), format!("if {question}")),
        (DirectiveKind::Ifndef, Some(word)) => {
            (word.span().to(edit.span), format!("if !({question})"))
        }
        _ => match before.and_then(|before| with_defined(before, edit.span)) {
            Some(whole) if whole == test.operands(source).span() => (whole, question),
            Some(whole) => (whole, format!("({question})")),
            None => (edit.span, format!("(defined({AMD}) ? {new} : {old})")),
        },
    };
    let mut edit = Edit::replace(span, text);
    source.keep_comments(std::slice::from_mut(&mut edit));
    edit
}

/// All of `defined X` or `defined(X)`, from the token before the name.
fn with_defined(before: Token, name: Span) -> Option<Span> {
    if before.is("defined") {
        return Some(before.span().to(name));
    }
    let close = before.next()?.followed_by(")").filter(|_| before.is("("))?;
    Some(before.preceded_by("defined")?.span().to(close.span()))
}

/// The whole lines around a span that a directive can stand before and behind.
fn lines_to_repeat(source: &Source, span: Span) -> Span {
    let least = grown(span, |span| whole_lines(source, span));
    // Not every preprocessor takes a directive among a macro's arguments.
    let calls = grown(least, |span| whole_lines(source, whole_calls(source, span)));
    let has_directive = source.tokens_in(calls).iter().any(Token::in_directive);
    if has_directive { least } else { calls }
}

fn grown(mut span: Span, grow: impl Fn(Span) -> Span) -> Span {
    loop {
        let larger = grow(span);
        if larger == span {
            return span;
        }
        span = larger;
    }
}

/// One step towards lines that cut no directive, conditional, comment or token.
fn whole_lines(source: &Source, span: Span) -> Span {
    let (text, lines) = (source.text(), source.lines());
    let last = span.end.saturating_sub(1).max(span.start);
    let mut whole = lines.span(lines.line_of(span.start)).to(lines.span(lines.line_of(last)));
    let is_continued = |end: usize| text[..end].trim_end_matches(['\n', '\r']).ends_with('\\');
    if whole.start > 0 && is_continued(whole.start) {
        whole.start = lines.start(lines.line_of(whole.start - 1));
    }
    if whole.end < text.len() && is_continued(whole.end) {
        whole.end = lines.span(lines.line_of(whole.end)).end;
    }
    let cut_at = |offset: usize| {
        let comments = source.comments();
        let comment = comments.get(comments.partition_point(|comment| comment.end <= offset));
        let token = source.token_at(offset).map(Token::span);
        let directive = source.directive_at(offset).map(|line| line.span);
        let around = [comment.copied(), token, directive].into_iter().flatten();
        around.filter(move |around| around.start < offset && offset < around.end)
    };
    let has_directive = source.tokens_in(whole).iter().any(Token::in_directive);
    let conditionals = source.conditionals().iter().filter(|found| {
        let lines = found.branches.iter().map(|branch| branch.directive.span.start);
        has_directive && lines.chain([found.span.end - 1]).any(|line| whole.contains(line))
    });
    let cut =
        cut_at(whole.start).chain(cut_at(whole.end)).chain(conditionals.map(|found| found.span));
    cut.fold(whole, Span::to)
}

/// With the round brackets that are open at either end, and the names before them.
fn whole_calls(source: &Source, span: Span) -> Span {
    let tokens = source.tokens_in(span);
    let mut code = tokens.iter().filter(|token| !token.in_directive()).peekable();
    let outer = code.peek().and_then(|first| first.enclosing());
    let opens = code.filter_map(|token| if token.is(")") { token.partner() } else { Some(token) });
    let calls = opens.chain(outer).filter(|open| open.is("(")).filter_map(|open| {
        let name = open.previous().filter(|name| name.is_identifier()).unwrap_or(open);
        Some(name.span().to(open.partner()?.span()))
    });
    calls.fold(span, Span::to)
}

/// The two insertions that put an edited copy of some lines beside them.
fn repeat(source: &Source, guard: Guard, mut lines: Span, mut edits: Vec<Edit>) -> [Edit; 2] {
    let text = source.text();
    lines.start = lines.end - text[lines].trim_start_matches('\u{feff}').len();
    for edit in &mut edits {
        edit.span = Span::new(edit.span.start - lines.start, edit.span.end - lines.start);
    }
    let end = line_ending(text, lines.start);
    let copy = apply(&text[lines], &edits);
    let opener = match copy.trim_end_matches(['\n', '\r']) {
        copy if copy.trim().is_empty() => format!("{}{end}", guard.unless_amd),
        copy => format!("{}{end}{copy}{end}#else{end}", guard.if_amd),
    };
    let closer = match text[lines].ends_with(['\n', '\r']) {
        true => format!("#endif{end}"),
        false => format!("{end}#endif"),
    };
    [Edit::insert(lines.start, opener), Edit::insert(lines.end, closer)]
}
