//! Lays translated lines out in the place of their statement, each with its PTX in a comment.

use super::statement::Statement;
use crate::ptx::Line;
use crate::syntax::Token;
use crate::text::{Edit, indent_of, line_ending};

pub(super) fn replacement(statement: &Statement, lines: &[Line]) -> Edit {
    let (keyword, source) = (statement.keyword, statement.keyword.source());
    let semicolon = statement.close.followed_by(";");
    let semicolon = semicolon.filter(|it| statement.close.through(*it).len() == 2);
    let span = keyword.span().to(semicolon.unwrap_or(statement.close).span());
    let line = source.lines().without_end(source.text(), source.lines().line_of(span.end));
    let ends_line = source.text()[span.end..line.end.max(span.end)].trim().is_empty();
    let text = match (lines, semicolon) {
        ([line], Some(_)) if line.is_expression() => {
            commented(line, ends_line && !keyword.in_directive())
        }
        (_, Some(_)) => {
            block(lines, indent_at(keyword), &line_break(keyword), keyword.in_directive())
        }
        (_, None) => without_semicolon(lines, indent_at(keyword), keyword),
    };
    Edit::replace(span, text)
}

/// The form for a macro whose user writes the semicolon.
pub(super) fn without_semicolon(lines: &[Line], indent: &str, keyword: Token) -> String {
    match lines {
        [line] if line.is_expression() => {
            commented(&Line { code: line.code.replace(';', ""), ..line.clone() }, false)
        }
        _ => {
            let block = block(lines, indent, &line_break(keyword), keyword.in_directive());
            format!("do {block} while (0)")
        }
    }
}

pub(super) fn indent_at(token: Token<'_>) -> &str {
    let (text, lines) = (token.source().text(), token.source().lines());
    indent_of(&text[lines.start(lines.line_of(token.span().start))..token.span().start])
}

/// One level more than an indent, in its own style.
pub(super) fn deeper(indent: &str) -> String {
    let step = match indent.len() {
        _ if indent.ends_with('\t') => "\t",
        width if width > 0 && width % 4 == 0 => "    ",
        _ => "  ",
    };
    format!("{indent}{step}")
}

fn line_break(token: Token) -> String {
    let end = line_ending(token.source().text(), token.span().start);
    format!("{}{end}", if token.in_directive() { " \\" } else { "" })
}

fn block(lines: &[Line], indent: &str, line_break: &str, is_in_macro: bool) -> String {
    let inner = deeper(indent);
    let lines =
        lines.iter().map(|line| format!("{line_break}{inner}{}", commented(line, !is_in_macro)));
    format!("{{{}{line_break}{indent}}}", String::from_iter(lines))
}

fn commented(line: &Line, ends_line: bool) -> String {
    match (&*line.original, ends_line) {
        ("", _) => line.code.clone(),
        (original, true) => format!("{}  // {original}", line.code),
        (original, false) => format!("{} /* {original} */", line.code),
    }
}
