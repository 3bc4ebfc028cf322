//! Statements, and the `if`s and loops that govern them. They are read from tokens.

use std::iter::successors;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Routine, Semantics, until};
use crate::syntax::{Run, Source, Token};
use crate::text::Span;

/// Bounds the work on generated code: the heads that one statement may have.
const MOST_HEADS: usize = 1000;

const KEYWORDS_WITH_HEAD: &[&str] = &["if", "for", "while", "switch"];

/// An `if`, a loop or a `switch`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Control<'a> {
    pub keyword: Token<'a>,
    /// What stands in its round brackets.
    pub head: Run<'a>,
    /// The statement that it governs, with its braces.
    pub body: Run<'a>,
    /// The statement behind its `else`.
    pub otherwise: Option<Run<'a>>,
    /// The index of the one around it, among those of its routine.
    outer: Option<usize>,
}

impl<'a> Control<'a> {
    pub fn is_if(&self) -> bool {
        self.keyword.is("if")
    }

    pub fn is_loop(&self) -> bool {
        self.keyword.is_any(&["for", "while", "do"])
    }

    pub fn has_in_head(&self, token: Token) -> bool {
        self.head.span().covers(token.span())
    }

    pub fn has_in_body(&self, token: Token) -> bool {
        self.body.span().covers(token.span())
    }

    fn read(keyword: Token<'a>) -> Option<Control<'a>> {
        let (head, body) = if keyword.is("do") {
            let body = statement_from(keyword.next()?)?;
            (head_of(body.last()?.followed_by("while")?)?, body)
        } else {
            let head = head_of(keyword)?;
            (head, statement_from(head.next_outside()?)?)
        };
        let word = body.last()?.followed_by("else").filter(|_| keyword.is("if"));
        let otherwise = word.and_then(|word| statement_from(word.next()?));
        Some(Control { keyword, head: head.inside()?, body, otherwise, outer: None })
    }

    pub fn span(&self) -> Span {
        let end = self.otherwise.unwrap_or(self.body).span().end.max(self.head.span().end);
        Span::new(self.keyword.span().start, end)
    }
}

impl<'a> Semantics<'a> {
    /// Those of a routine, in order.
    pub fn controls(&self, routine: Routine<'a>) -> Rc<[Control<'a>]> {
        self.memos.controls.get(routine.name, || {
            let mut all: Vec<Control> = Vec::new();
            let mut ends_of_do = FxHashSet::default();
            let keywords = routine.body.iter().filter(|word| {
                (word.is_any(KEYWORDS_WITH_HEAD) || word.is("do"))
                    && word.in_directive() == routine.name.in_directive()
            });
            for control in keywords.filter_map(Control::read) {
                if control.keyword.is("do") {
                    ends_of_do.extend(control.body.last().and_then(Token::next));
                }
                if !ends_of_do.contains(&control.keyword) {
                    all.push(Control { outer: innermost(&all, control.keyword), ..control });
                }
            }
            all.into()
        })
    }

    /// Those that hold a token, in their heads or their branches, innermost first.
    pub fn controls_around(&self, token: Token<'a>) -> impl Iterator<Item = Control<'a>> + use<'a> {
        let all = Routine::around(token).map(|routine| self.controls(routine)).unwrap_or_default();
        let first = innermost(&all, token).map(|index| all[index]);
        successors(first, move |control| Some(all[control.outer?]))
    }

    /// Whether `later` is in the `else` of an `if`, or a later branch of an `#if`, that has
    /// `earlier` in another branch.
    pub fn are_in_different_branches(&self, earlier: Token<'a>, later: Token<'a>) -> bool {
        let offset = later.span().start;
        self.controls_around(earlier).any(|control| {
            control.has_in_body(earlier)
                && control.otherwise.is_some_and(|branch| branch.span().contains(offset))
        }) || earlier.source().branches_at(earlier.span().start).any(|(conditional, branch)| {
            conditional.span.contains(offset) && !conditional.branches[branch].body.contains(offset)
        })
    }
}

impl<'a> Routine<'a> {
    /// The function's own `return`s, and not those of a macro or a lambda in it.
    pub fn returns(self) -> impl Iterator<Item = Token<'a>> {
        let is_block = |open: Token| match open.previous() {
            Some(close) if close.is(")") => close.partner().is_some_and(is_head),
            before => before.is_some_and(|word| word.is_any(&["else", "do", ";", "{", "}", ":"])),
        };
        let body = self.body.span();
        self.body.occurrences("return").filter(move |keyword| {
            let mut brackets =
                keyword.brackets_around().take_while(|open| body.covers(open.span()));
            !keyword.in_directive() && brackets.all(is_block)
        })
    }
}

/// The loops of a file outside its macros, in order.
pub(crate) fn loops_in(source: &Source) -> Vec<Control<'_>> {
    let keywords = ["for", "while", "do"].into_iter().flat_map(|word| source.occurrences(word));
    let mut all =
        Vec::from_iter(keywords.filter(|it| !it.in_directive()).filter_map(Control::read));
    let ends_of_do = all.iter().filter(|control| control.keyword.is("do"));
    let ends_of_do = FxHashSet::from_iter(ends_of_do.filter_map(|it| it.body.last()?.next()));
    all.retain(|control| !ends_of_do.contains(&control.keyword));
    all.sort_by_key(|control| control.keyword.span().start);
    all
}

/// The statement under a cursor, as [`statement_around`] gives it.
pub(crate) fn statement_at(source: &Source, offset: usize) -> Option<Span> {
    let cursor = source.token_at(offset)?;
    let is_between = cursor.in_directive() || cursor.is_any(&["{", "}", "else", "do"]);
    (!is_between).then(|| statement_around(cursor).span())
}

/// The simple statement that holds a token, or the head of an `if`, a loop or a `switch`.
pub(crate) fn statement_around(token: Token<'_>) -> Run<'_> {
    let token = token.partner().filter(|_| token.is_any(&[")", "]"])).unwrap_or(token);
    let outermost =
        token.brackets_around().take_while(|open| !open.is("{")).last().unwrap_or(token);
    let earlier = successors(Some(outermost), |token| {
        let before = token.previous()?;
        let open = before.partner().filter(|_| before.is_any(&[")", "]"]));
        let ends_another =
            before.is_any(&[";", "{", "}", "else", "do"]) || open.is_some_and(is_head);
        (!ends_another).then(|| open.unwrap_or(before))
    });
    let later = successors(Some(outermost), |&token| {
        let is_last = token.is(";") || is_head(token) || token.parameters_before().is_some();
        token.next_outside().filter(|next| !is_last && !next.is("}"))
    });
    let last = later.last().unwrap_or(outermost);
    earlier.last().unwrap_or(outermost).through(last.partner().unwrap_or(last))
}

/// The whole statement that starts at this token, with all its branches.
fn statement_from(first: Token<'_>) -> Option<Run<'_>> {
    let mut token = first;
    let mut open_ifs = 0;
    for _ in 0..MOST_HEADS {
        if token.is_any(KEYWORDS_WITH_HEAD) {
            open_ifs += usize::from(token.is("if"));
            token = head_of(token)?.next_outside()?;
            continue;
        }
        let last = match token.text() {
            "{" => token.partner()?,
            ";" => token,
            // A macro leaves its last semicolon to its user.
            _ => until(token, &[";"]).last().map(|last| last.followed_by(";").unwrap_or(last))?,
        };
        match last.followed_by("else").filter(|_| open_ifs > 0) {
            Some(word) => (token, open_ifs) = (word.next()?, open_ifs - 1),
            None => return Some(first.through(last)),
        }
    }
    None
}

fn head_of(keyword: Token<'_>) -> Option<Token<'_>> {
    keyword.followed_by("constexpr").unwrap_or(keyword).followed_by("(")
}

/// Whether this bracket opens the head of a statement that governs another.
pub(super) fn is_head(open: Token) -> bool {
    open.is("(")
        && open
            .previous()
            .is_some_and(|word| word.is_any(KEYWORDS_WITH_HEAD) || word.is("constexpr"))
}

/// Of controls in order, the index of the innermost that holds a token.
fn innermost(all: &[Control], token: Token) -> Option<usize> {
    let started = all.partition_point(|control| control.keyword.span() <= token.span());
    let mut chain = successors(started.checked_sub(1), |&index| all[index].outer);
    chain.find(|&index| all[index].span().covers(token.span()))
}

#[cfg(test)]
mod tests {
    use super::super::testing::ask;
    use super::*;

    #[test]
    fn a_statement_ends_with_its_last_branch() {
        for text in
            [";", "f(a; b);", "{ a; }", "if (a) b; else if (c) { d; } else e;", "for (;;) ;"]
        {
            let source = Source::new(format!("x; {text} else z;"));
            let first = source.tokens().skip(2).first().unwrap();
            assert_eq!(statement_from(first).unwrap().text(), text);
        }
    }

    #[test]
    fn a_statement_spans_its_lines_and_stops_at_a_head() {
        let check = |body: &str, expected| {
            let text = format!("void f() {{ a = 1; {body} z = 2; }}");
            let source = Source::new(text.replace('|', ""));
            let statement = statement_at(&source, text.find('|').unwrap());
            assert_eq!(statement.map(|span| &source.text()[span]), expected);
        };
        check("x[i] =\n g(|b)\n + c;", Some("x[i] =\n g(b)\n + c;"));
        check("if (a) |x = 1; else y();", Some("x = 1;"));
        check("for (i = 0; |i < n; ++i) x = 1;", Some("for (i = 0; i < n; ++i)"));
        check("|if (a) { x = 1; }", Some("if (a)"));
        check("if (a) |{ x = 1; }", None);
        check("// |remark\n", None);
    }

    #[test]
    fn controls_nest_with_and_without_braces() {
        let check = |text: &str, expected: &[&str]| {
            let heads = ask(text, |semantics, probe| {
                let around = semantics.controls_around(probe.first().unwrap());
                Vec::from_iter(around.map(|control| control.head.text().to_owned()))
            });
            assert_eq!(heads, expected, "{text}");
        };
        check("void f() { if (z) g(); while (a) if (b) g(); else probe(x); }", &["b", "a"]);
        check("void f() { do { if (z) g(); } while (probe(x)); }", &["probe(x)"]);
        check("void f() { do { g(); } while (z); probe(x); }", &[]);
        check("#define M for (;a;) probe(x)", &[";a;"]);
    }
}
