//! The words of a value or a recipe, and the function calls inside them.

use crate::build_file::note::Word;
use crate::text::Span;

/// How deep calls and variables are followed.
pub(super) const DEEPEST: usize = 24;

/// A call such as `$(patsubst a,b,c)`.
pub(super) struct Call<'a> {
    pub name: &'a str,
    pub arguments: Vec<Span>,
}

/// The commands of a shell line, or the one row of a value. `;`, `&&`, `|` and line ends part them.
pub(super) fn rows(text: &str, within: Span) -> Vec<Vec<Word<'_>>> {
    let (mut rows, mut row, mut at) = (Vec::new(), Vec::new(), within.start);
    while at < within.end {
        let rest = &text[at..within.end];
        if let Some(gap) =
            [" ", "\t", "\r", "\\\n", "\\\r\n"].iter().find(|it| rest.starts_with(**it))
        {
            at += gap.len();
        } else if rest.starts_with([';', '&', '|', '\n']) {
            rows.push(std::mem::take(&mut row));
            at += 1;
        } else if rest.starts_with('#') || rest.starts_with("@#") {
            at += rest.find('\n').unwrap_or(rest.len());
        } else {
            let length = word_length(rest);
            row.push(Word::new(text, Span::new(at, at + length)));
            at += length;
        }
    }
    rows.push(row);
    rows.retain(|row| !row.is_empty());
    rows
}

/// The words of a whole text.
pub(super) fn in_text(text: &str) -> Vec<Word<'_>> {
    rows(text, Span::new(0, text.len())).concat()
}

/// The outermost calls in a part of the text.
pub(super) fn calls(text: &str, within: Span) -> Vec<Call<'_>> {
    let references = references(&text[within]).into_iter();
    let calls = references.filter_map(|inside| {
        let inside = Span::new(within.start + inside.start, within.start + inside.end);
        let (name, _) = text[inside].split_once([' ', '\t', '\\'])?;
        let count = match name {
            "shell" | "eval" | "strip" | "sort" | "wildcard" | "error" | "info" | "warning" => 1,
            "addprefix" | "addsuffix" | "filter" | "filter-out" | "findstring" => 2,
            "if" | "foreach" | "subst" | "patsubst" => 3,
            _ if name.bytes().all(|byte| byte.is_ascii_lowercase()) => usize::MAX,
            _ => return None,
        };
        Some(Call {
            name,
            arguments: arguments(text, Span::new(inside.start + name.len(), inside.end), count),
        })
    });
    calls.collect()
}

/// The names of the variables that a text refers to, at any depth.
pub(super) fn variables(text: &str) -> impl Iterator<Item = &str> {
    let behind = text.split('$').skip(1).filter_map(|rest| rest.strip_prefix(['(', '{']));
    behind.filter_map(|rest| {
        let rest = rest.strip_prefix("call ").unwrap_or(rest);
        let end = rest.find([')', '}', ':', ' ', ','])?;
        (!rest[end..].starts_with(' ')).then_some(&rest[..end])
    })
}

/// The variable that a word ends with, as in `@$(QUIET)$(NVCC)`.
pub(super) fn last_variable(word: &str) -> Option<&str> {
    let inside = references(word).pop().filter(|inside| inside.end + 1 == word.len())?;
    Some(&word[inside]).filter(|name| !name.contains([' ', ':', '$']))
}

/// What stands inside each outermost `$(…)` or `${…}`.
pub(super) fn references(text: &str) -> Vec<Span> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(dollar) = text[at..].find('$') {
        at += dollar;
        let length = reference_length(&text[at..]);
        found.extend(length.map(|length| Span::new(at + 2, at + length - 1)));
        at += length.unwrap_or(1);
    }
    found
}

fn reference_length(rest: &str) -> Option<usize> {
    let (open, close) = match rest.as_bytes() {
        [b'$', b'(', ..] => (b'(', b')'),
        [b'$', b'{', ..] => (b'{', b'}'),
        _ => return None,
    };
    let mut depth = 0;
    let end = rest.bytes().position(|byte| {
        depth += i32::from(byte == open) - i32::from(byte == close);
        byte == close && depth == 0
    });
    end.map(|end| end + 1)
}

fn word_length(rest: &str) -> usize {
    let (bytes, mut at, mut quote) = (rest.as_bytes(), 0, None);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'$' => at += reference_length(&rest[at..]).map_or(0, |length| length - 1),
            b'\\'
                if matches!(bytes.get(at + 1), Some(b'\n' | b'\r'))
                    && quote.is_none()
                    && at > 0 =>
            {
                break;
            }
            b'\\' => at += 1,
            b'"' | b'\'' if quote == Some(byte) => quote = None,
            // An apostrophe with no partner is only a letter.
            b'"' | b'\'' if quote.is_none() && bytes[at + 1..].contains(&byte) => {
                quote = Some(byte)
            }
            b'&' if at > 0 && bytes[at - 1] == b'>' => {}
            b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' if quote.is_none() => break,
            _ => {}
        }
        at += 1;
    }
    at.min(rest.len())
}

/// The last of `count` arguments keeps its commas.
fn arguments(text: &str, within: Span, count: usize) -> Vec<Span> {
    let (mut arguments, mut start, mut depth) = (Vec::new(), within.start, 0);
    for (at, byte) in text[within].bytes().enumerate() {
        depth += i32::from(b"({".contains(&byte)) - i32::from(b")}".contains(&byte));
        if byte == b',' && depth == 0 && arguments.len() + 1 < count {
            arguments.push(Span::new(start, within.start + at));
            start = within.start + at + 1;
        }
    }
    arguments.push(Span::new(start, within.end));
    arguments
}
