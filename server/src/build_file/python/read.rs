//! Reads the lists of a Python file, as far as its tokens tell.

use crate::text::Span;

/// How a port asks for the vendor, between the two lists that it writes.
pub(super) const TEST: &str = " if torch.version.hip else ";

/// A list, or the argument of an `append`.
pub(super) struct List {
    /// What leads up to it and to the calls around it, such as a key or a variable, in lower case.
    pub context: String,
    /// The name `append`.
    pub append: Option<Span>,
    pub items: Vec<Item>,
}

#[derive(Clone, Copy)]
pub(super) struct Item {
    pub span: Span,
    /// What stands between the quotes, if it starts with a string; otherwise all of it.
    pub word: Span,
    /// Whether it is one string with nothing computed in it.
    pub is_literal: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub span: Span,
    /// What stands between the quotes of a string.
    content: Option<Span>,
}

/// A bracket that is open, or the file itself.
#[derive(Default)]
struct Frame {
    list: Option<List>,
    context: String,
    /// The first and the last token of the item or the statement so far.
    item: Option<(Token, Span)>,
}

/// Without comments, and without the pairs of lists that an earlier port wrote.
pub(super) fn tokens(text: &str) -> Vec<Token> {
    let (mut tokens, mut at) = (Vec::<Token>::new(), 0);
    let mut opens = Vec::new();
    let mut skipped_depth = None;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let name = rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len());
        let string = string_at(text, at + name).filter(|_| name <= 2);
        let length = match (first, string) {
            (_, Some((_, end))) => end - at,
            ('#', _) => rest.find(['\r', '\n']).unwrap_or(rest.len()),
            _ => name.max(first.len_utf8()),
        };
        let span = Span::new(at, at + length);
        at = span.end;
        if first != '#' && (first == '\n' || !first.is_whitespace()) {
            tokens.push(Token { span, content: string.map(|it| it.0) });
        }
        if first == '[' {
            opens.push(tokens.len() - 1);
        } else if let Some(open) = opens.pop_if(|_| first == ']') {
            if text[at..].starts_with(TEST) {
                at += TEST.len();
                skipped_depth = Some(opens.len());
                tokens.truncate(open);
            } else if skipped_depth.take_if(|depth| *depth == opens.len()).is_some() {
                tokens.truncate(open);
            }
        }
    }
    tokens
}

/// The content and the end of the string whose quote is at this offset.
fn string_at(text: &str, at: usize) -> Option<(Span, usize)> {
    let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|it| text[at..].starts_with(it))?;
    let start = at + quote.len();
    let mut characters = text[start..].char_indices();
    while let Some((index, character)) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            '\n' if quote.len() == 1 => break,
            _ if text[start + index..].starts_with(quote) => {
                return Some((Span::new(start, start + index), start + index + quote.len()));
            }
            _ => {}
        }
    }
    None
}

pub(super) fn lists(text: &str, tokens: &[Token]) -> Vec<List> {
    let (mut lists, mut frame, mut outer) = (Vec::new(), Frame::default(), Vec::new());
    for (index, &token) in tokens.iter().enumerate() {
        let before = index.checked_sub(1).map(|it| tokens[it].span);
        let previous = before.map_or("", |span| &text[span]);
        match &text[token.span] {
            "\n" if outer.is_empty() => frame.item = None,
            "\n" => {}
            "," => frame.end_item(text),
            open @ ("(" | "[" | "{") => {
                let start = frame.item.map_or(token.span.start, |(first, _)| first.span.start);
                let own = &text[start..token.span.start];
                let inherited = if own.contains([':', '=']) { "" } else { &frame.context };
                let mut context = format!("{inherited} {own}").to_lowercase();
                context.truncate(context.floor_char_boundary(LONGEST_CONTEXT));
                let is_subscript = previous
                    .ends_with(|it: char| it.is_alphanumeric() || "_)]".contains(it))
                    && !["return", "else"].contains(&previous);
                let append = before.filter(|_| open == "(" && previous == "append");
                let is_list =
                    (open == "[" && !is_subscript || append.is_some()) && previous != "in";
                let list =
                    is_list.then(|| List { context: context.clone(), append, items: Vec::new() });
                frame.extend(token);
                outer.push(std::mem::replace(&mut frame, Frame { list, context, item: None }));
            }
            ")" | "]" | "}" => {
                frame.end_item(text);
                lists.extend(frame.list.take());
                frame = outer.pop().unwrap_or_default();
                frame.extend(token);
            }
            // A comprehension has no items that could be written twice.
            "for" => frame.list = None,
            _ => frame.extend(token),
        }
    }
    lists
}

const LONGEST_CONTEXT: usize = 256;

impl Frame {
    fn extend(&mut self, token: Token) {
        self.item = Some((self.item.map_or(token, |(first, _)| first), token.span));
    }

    fn end_item(&mut self, text: &str) {
        let (Some((first, last)), Some(list)) = (self.item.take(), &mut self.list) else { return };
        let span = first.span.to(last);
        let is_literal = span == first.span && text[span].starts_with(['"', '\'']);
        list.items.push(Item { span, word: first.content.unwrap_or(span), is_literal });
    }
}
