//! What must hold for the lexer, the mask and a port, whatever the bytes.

use std::path::Path;
use std::sync::Arc;

use cuhip::api::{HipTarget, HipVersion};
use cuhip::port::{self, Options};
use cuhip::project::{Config, Project};
use cuhip::syntax::Source;
use cuhip::text::{self, Span};
use cuhip::unit::Vendor;

/// Tokens and comments are in order, and leave out nothing but blanks and line splices.
pub fn lex(bytes: &[u8]) {
    let Ok((text, encoding)) = text::decode(bytes) else { return };
    assert_eq!(encoding.encode(&text), bytes);
    let source = Source::new(text);
    let mut spans: Vec<Span> = source.tokens().iter().map(|token| token.span()).collect();
    assert!(spans.is_sorted());
    if spans.is_empty() {
        return;
    }
    spans.extend(source.comments());
    spans.sort();
    let text = source.text();
    let mut end = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
    for span in spans.into_iter().chain([Span::at(text.len())]) {
        let gap = &text[end..span.start];
        assert!(gap.bytes().all(|byte| b" \t\x0b\x0c\r\n\\".contains(&byte)), "{gap:?}");
        end = span.end;
    }
    for token in source.tokens().iter() {
        assert!(!token.text().is_empty());
        assert!(token.partner().is_none_or(|partner| partner.partner() == Some(token)));
        assert!(token.enclosing().is_none_or(|open| open.span() < token.span()));
        assert_eq!(token.in_directive(), source.directive_at(token.span().start).is_some());
    }
}

/// A mask only blanks, and the facts of an edited text are those of a fresh one.
pub fn mask(bytes: &[u8]) {
    let source = Source::new(String::from_utf8_lossy(bytes).into_owned());
    let text = source.text();
    let mut end = 0;
    for (span, mask) in source.masks() {
        assert!(std::mem::replace(&mut end, span.end) <= span.start);
        assert_eq!(mask.len(), span.len());
        let mut pairs = mask.iter().zip(text[span].bytes());
        assert!(pairs.all(|(masked, byte)| [byte, b' ', b'"'].contains(masked)));
    }
    // Twice, since only an item that has been edited keeps its tree.
    let middle = text.floor_char_boundary(text.len() / 2);
    let without = |count| {
        let rest = &text[text.ceil_char_boundary(middle + count)..];
        [&text[..middle], rest].concat()
    };
    let mut edited = Source::new(without(4));
    for version in [without(1), text.to_owned()] {
        edited.functions();
        edited = edited.edited(version);
    }
    assert_eq!(edited.functions(), source.functions());
    for function in source.functions() {
        assert_eq!(text[function.name_span], function.name);
        assert!(function.span.covers(function.name_span), "{function:?}");
    }
}

/// A port changes no byte outside its edits, and loses no comment. The length chooses its kind.
pub fn port(bytes: &[u8]) {
    let Ok((text, encoding)) = text::decode(bytes) else { return };
    let options = match bytes.len() % 5 {
        0 => Options { to: Vendor::Nvidia, ..Options::default() },
        1 => Options { ggl: true, ..Options::default() },
        2 => Options { single_source: true, ..Options::default() },
        _ => Options::default(),
    };
    let version = [HipVersion::new(5, 7), HipVersion::NEWEST][bytes.len() % 2];
    let (root, source) = (Path::new("/no/such/project"), Arc::new(Source::new(text)));
    let project = Project::new(root.to_owned(), Config::default(), HipTarget::new(version));
    let ported = port::file(&project, &root.join("a.cu"), &source, &options);
    let (text, edits) = (source.text(), ported.changes.edits);
    assert!(edits.windows(2).all(|pair| pair[0].span.end <= pair[1].span.start), "{edits:?}");
    assert!(ported.left.iter().all(|left| text.get(left.span.start..left.span.end).is_some()));

    let (mut expected, mut copied) = (Vec::<u8>::new(), 0);
    let in_bytes = |offset| encoding.encode(&text[..offset]).len();
    for edit in &edits {
        expected.extend(&bytes[copied..in_bytes(edit.span.start)]);
        expected.extend(&encoding.encode(&edit.text)[in_bytes(0)..]);
        copied = in_bytes(edit.span.end);
    }
    expected.extend(&bytes[copied..]);
    let new = text::apply(text, &edits);
    assert_eq!(encoding.encode(&new), expected);
    for &comment in source.comments() {
        assert!(new.contains(&text[comment]), "{text}\nbecame\n{new}");
    }
}
