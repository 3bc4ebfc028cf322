//! Reuses a listing after an edit to comments or spacing, with its source lines moved.
//!
//! The tokens decide the code, but for two things: a macro can read the line that it is used on,
//! and it can turn its arguments into a string, spaces included.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cache::Key;
use crate::listing::{Listing, Place};
use crate::syntax::{DirectiveKind, Source, Token, TokenKind};

/// The same for two texts that differ only in comments and spacing.
pub(super) fn token_key(source: &Source) -> Key {
    if source.excess().is_some() {
        return Key::of(source.text());
    }
    let mut spelling = Vec::with_capacity(source.text().len());
    let mut previous: Option<Token> = None;
    for token in source.tokens().iter() {
        let gap = previous.map_or("", |previous| gap(previous, token));
        // Where a lexer could join two tokens, whether they touch is part of the text.
        let may_join = previous.is_some_and(|previous| match previous.kind() {
            TokenKind::String | TokenKind::Character => token.is_identifier(),
            _ => previous.text().ends_with('<') && token.text().starts_with('<'),
        });
        let matters = (token.in_directive() && !token.starts_line()) || may_join;
        let flags = [
            token.in_directive(),
            token.in_directive() && token.starts_line(),
            matters && gap.is_empty(),
            gap.trim_end_matches(['\r', '\n']) == "\\",
        ];
        spelling.extend([0xff, flags.into_iter().fold(0, |all, flag| all << 1 | u8::from(flag))]);
        spelling.extend(token.text().bytes());
        previous = Some(token);
    }
    let last_comment = source.comments().last().map_or("", |&span| &source.text()[span]);
    let is_open = last_comment.strip_prefix("/*").is_some_and(|rest| !rest.ends_with("*/"));
    Key::of((spelling, is_open))
}

/// The names of the macros whose result depends on more than their tokens.
pub(super) struct SensitiveMacros {
    to_lines: FxHashSet<String>,
    to_spacing: FxHashSet<String>,
}

impl SensitiveMacros {
    /// Reads the `#define`s of all the texts that a compile read.
    pub fn find<'a>(texts: impl IntoIterator<Item = &'a str>) -> SensitiveMacros {
        let mut users: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        for definition in texts.into_iter().flat_map(definitions) {
            let mut words = definition.split(|c: char| !c.is_alphanumeric() && c != '_');
            let Some(name) = words.find(|word| !word.is_empty()) else { continue };
            let makes_string = definition.split("##").any(|part| part.contains('#'));
            for word in words.filter(|word| !word.is_empty()).chain(makes_string.then_some("#")) {
                users.entry(word).or_default().push(name);
            }
        }
        let closure = |seeds: [&'a str; 2]| {
            let (mut found, mut pending) = (FxHashSet::default(), seeds.to_vec());
            while let Some(name) = pending.pop() {
                if found.insert(name.to_owned()) {
                    pending.extend(users.get(name).into_iter().flatten());
                }
            }
            found
        };
        SensitiveMacros {
            to_lines: closure(["__LINE__", "assert"]),
            to_spacing: closure(["#", "assert"]),
        }
    }
}

/// What follows each `define`, to the end of its directive. Finding too much costs only a compile.
fn definitions(text: &str) -> impl Iterator<Item = &str> {
    memchr::memmem::find_iter(text.as_bytes(), "define").filter_map(|at| {
        text[..at].trim_end_matches([' ', '\t']).strip_suffix('#')?;
        let rest = &text[at + "define".len()..];
        let mut ends = rest.match_indices('\n').map(|(end, _)| &rest[..end]);
        let is_whole = |so_far: &&str| {
            !so_far.trim_end_matches([' ', '\t', '\r']).ends_with('\\')
                && so_far.rfind("/*") <= so_far.rfind("*/")
        };
        Some(ends.by_ref().take(1000).find(is_whole).unwrap_or(rest))
    })
}

/// Moves the listing's lines of one file from an old text to a new one with the same
/// [`token_key`]. `None` if only a compile can tell what the new text gives.
pub(super) fn move_lines(
    listing: &mut Listing,
    file: &Path,
    [old, new]: [&Source; 2],
    macros: &SensitiveMacros,
) -> Option<()> {
    let line = |token: Token| token.source().lines().line_of(token.span().start) as u32 + 1;
    let instructions = listing.all().flat_map(|function| &function.instructions);
    let places = instructions.flat_map(|instruction| instruction.places.iter());
    let with_code: FxHashSet<u32> =
        places.filter(|at| &*at.file == file).map(|at| at.line).collect();

    let mut moves: FxHashMap<u32, u32> = FxHashMap::default();
    let mut previous: Option<(Token, Token)> = None;
    // The ends of the macro calls that the token is in, as offsets in the old text.
    let (mut pinned_until, mut spelled_until) = (0, 0);
    for (before, after) in old.tokens().iter().zip(new.tokens().iter()) {
        let (start, has_moved) = (before.span().start, line(before) != line(after));
        if let Some((last_before, last_after)) = previous.replace((before, after)) {
            let is_respaced =
                gap(last_before, before).is_empty() != gap(last_after, after).is_empty();
            let is_split = line(last_before) == line(before) && line(last_after) != line(after);
            // A listing has no columns, so it cannot say which statement an instruction goes with.
            let parts_statements = last_before.is_any(&[";", "{", "}"]) && !before.is("}");
            let renumbers =
                last_before.is("#") && (before.is("line") || before.kind() == TokenKind::Number);
            if (is_respaced && start < spelled_until)
                || (is_split && parts_statements && with_code.contains(&line(before)))
                || renumbers
            {
                return None;
            }
        }
        let is_use = || old.directive_at(start).is_none_or(|it| it.kind != DirectiveKind::Define);
        let call_end =
            || before.followed_by("(").and_then(Token::partner).unwrap_or(before).span().end;
        if before.is_identifier() && macros.to_lines.contains(before.text()) && is_use() {
            pinned_until = pinned_until.max(call_end());
        }
        if before.is_identifier() && macros.to_spacing.contains(before.text()) && is_use() {
            spelled_until = spelled_until.max(call_end());
        }
        if has_moved && start < pinned_until {
            return None;
        }
        moves.entry(line(before)).or_insert(line(after));
    }
    listing.map_places(|place| match moves.get(&place.line).filter(|_| &*place.file == file) {
        Some(&line) => Some(Place { file: place.file.clone(), line }),
        None => Some(place.clone()),
    });
    Some(())
}

/// Whether a default argument may record the position of any call.
pub(super) fn reads_callers_position(text: &str) -> bool {
    ["__builtin_LINE", "__builtin_COLUMN", "source_location"].iter().any(|name| text.contains(name))
}

fn gap<'a>(previous: Token<'a>, token: Token) -> &'a str {
    &previous.source().text()[previous.span().end..token.span().start]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::listing::{Instruction, Kernel};

    /// The line that an instruction on line 1 of `old` has in `new`, if no compile is needed.
    fn moved(old: &str, new: &str) -> Option<u32> {
        let header = "#define HERE() __LINE__\n#define CHECK(x) \\\n  fail(x, HERE())\n\
            # define TEXT(x) #x\n#define GLUE(a, b) a##b\n";
        let [old, new] = [old, new].map(|text| Source::new(text.to_owned()));
        (token_key(&old) == token_key(&new)).then_some(())?;
        let (file, mut kernel) = (Path::new("a.cu"), Kernel::new("k", "sm_90".parse().unwrap()));
        let places = [Place { file: file.into(), line: 1 }].into();
        kernel.instructions.push(Instruction { text: "EXIT".into(), places });
        let mut listing =
            Listing { kernels: vec![kernel], ..Listing::new("sm_90".parse().unwrap()) };
        move_lines(&mut listing, file, [&old, &new], &SensitiveMacros::find([header, old.text()]))?;
        Some(listing.kernels[0].instructions[0].places[0].line)
    }

    #[test]
    fn comments_and_spacing_only_move_lines() {
        assert_eq!(moved("a=-b*c;", "// note\n\na = -b /* x */ *\n c;"), Some(3));
        assert_eq!(moved("GLUE(a,b);", "\nGLUE(a, b);"), Some(2));
        assert_eq!(moved("TEXT(a+b);", "\nTEXT(a+b) ;"), Some(2));
        assert_eq!(moved("assert(x);\nf();", "assert(x); // why\n\nf();"), Some(1));
        assert_eq!(moved("f();\n#define L __LINE__", "\nf();\n#define L __LINE__"), Some(2));
    }

    #[test]
    fn what_may_change_the_code_or_its_lines_is_compiled() {
        for (old, new) in [
            ("a + +b;", "a ++b;"),
            ("f(\"a b\");", "f(\"a  b\");"),
            ("#define F(x) x", "#define F (x) x"),
            ("#define A 1\n+ 2", "#define A 1 + 2"),
            ("f();", "f(); /* open"),
            ("f(__LINE__);", "\nf(__LINE__);"),
            ("CHECK(x);", "\nCHECK(x);"),
            ("CHECK(x);", "CHECK(x\n);"),
            ("assert(a<b);", "assert(a < b);"),
            ("TEXT(a+b);", "TEXT(a + b);"),
            ("f(); g();", "f();\ng();"),
            ("#line 7\nf();", "\n#line 7\nf();"),
        ] {
            assert_eq!(moved(old, new), None, "{new}");
        }
    }
}
