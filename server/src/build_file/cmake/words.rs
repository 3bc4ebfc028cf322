//! The words in a command's arguments, which may be strings, lists or generator expressions.

use super::read::{Argument, Command};
use crate::build_file::note::Word;
use crate::text::Span;

/// Generator expressions that only say when their content counts.
const WRAPPERS: &[&str] =
    &["$<BUILD_INTERFACE:", "$<DEVICE_LINK:", "$<HOST_LINK:", "$<LINK_ONLY:", "$<1:"];

pub(super) fn of<'a>(text: &'a str, command: &Command) -> Vec<Word<'a>> {
    let is_string = |name: &str| name.contains("CMAKE_") && name.contains("FLAGS");
    let is_command_line = command.name == "string"
        || command.assigned().is_some_and(is_string)
        || command.has("COMPILE_FLAGS")
        || command.has("LINK_FLAGS");
    let (mut words, mut depth) = (Vec::new(), 0);
    for argument in &command.arguments {
        let is_wrapped = depth > 0 || argument.text.starts_with("$<");
        let separator = separator(argument, is_command_line, is_wrapped);
        let spans = split(text, argument.inner, &mut depth);
        words.extend(spans.into_iter().map(|span| Word { separator, ..Word::new(text, span) }));
    }
    words
}

/// The words of a text, or `None` if it is only a part of a generator expression.
pub(super) fn in_text(text: &str) -> Option<Vec<&str>> {
    let mut depth = 0;
    let words = split(text, Span::new(0, text.len()), &mut depth);
    (depth == 0).then(|| words.into_iter().map(|span| &text[span]).collect())
}

fn separator(argument: &Argument, is_command_line: bool, is_wrapped: bool) -> &'static str {
    let is_quoted = argument.span != argument.inner;
    let has_blanks = is_quoted && argument.text.contains(' ') || argument.text.contains("SHELL:");
    if has_blanks || is_command_line && is_quoted {
        " "
    } else if is_command_line {
        "\\ "
    } else if is_quoted || is_wrapped {
        ";"
    } else {
        " "
    }
}

/// `depth` counts the wrappers that are open, which may be closed in a later argument.
fn split(text: &str, within: Span, depth: &mut usize) -> Vec<Span> {
    let (mut words, mut at) = (Vec::new(), within.start);
    while at < within.end {
        let rest = &text[at..within.end];
        let mut skipped =
            [" ", "\t", "\r", "\n", ";", "\\;", "\\ ", "\\\n", "\\\r", "SHELL:"].iter();
        if let Some(gap) = skipped.find(|gap| rest.starts_with(**gap)) {
            at += gap.len();
        } else if let Some(length) = opener(rest) {
            *depth += 1;
            at += length;
        } else if *depth > 0 && rest.starts_with('>') {
            *depth -= 1;
            at += 1;
        } else {
            let length = word_length(rest, *depth > 0);
            words.push(Span::new(at, at + length));
            at += length;
        }
    }
    words
}

/// The length of `$<condition:`.
fn opener(rest: &str) -> Option<usize> {
    if let Some(wrapper) = WRAPPERS.iter().find(|wrapper| rest.starts_with(**wrapper)) {
        return Some(wrapper.len());
    }
    let condition = rest.strip_prefix("$<").filter(|condition| condition.starts_with('$'))?;
    let mut depth = 0usize;
    let colon = condition.bytes().position(|byte| {
        depth = (depth + usize::from(byte == b'<')).saturating_sub(usize::from(byte == b'>'));
        byte == b':' && depth == 0
    })?;
    Some("$<".len() + colon + 1)
}

fn word_length(rest: &str, is_wrapped: bool) -> usize {
    let (mut depth, mut is_quoted) = (0usize, false);
    let end = rest.char_indices().find(|&(at, character)| {
        match character {
            '"' => is_quoted = !is_quoted,
            '<' if rest[..at].ends_with('$') => depth += 1,
            '>' if depth > 0 => depth -= 1,
            _ if depth > 0 || is_quoted || at == 0 => {}
            '>' => return is_wrapped,
            '\\' => return rest[at + 1..].starts_with([';', ' ', '\r', '\n']),
            _ => return character == ';' || character.is_ascii_whitespace(),
        }
        false
    });
    end.map_or(rest.len(), |(at, _)| at)
}
