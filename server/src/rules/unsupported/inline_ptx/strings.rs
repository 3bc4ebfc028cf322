//! The text that string literals and macros add up to.

use std::cell::Cell;

use crate::rules::Context;
use crate::syntax::{Macro, Run, Token, TokenKind};

/// How many macros one statement may expand. It also ends a macro that uses itself.
const MOST_EXPANSIONS: usize = 256;

/// What the parameters of a macro stand for, by their names.
pub(super) type Bindings<'a, 'b> = [(&'a str, Binding<'a, 'b>)];

pub(super) enum Binding<'a, 'b> {
    /// An argument, and the bindings of the place where it is written.
    Argument(Run<'a>, &'b Bindings<'a, 'b>),
    /// The text that `#` is to give for it.
    Text(String),
}

pub(super) struct Strings<'c, 'a> {
    context: &'c Context<'a>,
    keyword: Token<'a>,
    expansions: Cell<usize>,
    /// Which definition to take of a macro that has several.
    choice: usize,
    /// That macro, once it is met, and the number of its definitions. There can be only one.
    varying: Cell<Option<(&'a str, usize)>>,
}

impl<'c, 'a> Strings<'c, 'a> {
    /// For the statement that starts with this keyword.
    pub fn new(context: &'c Context<'a>, keyword: Token<'a>) -> Strings<'c, 'a> {
        Strings { context, keyword, expansions: Cell::new(0), choice: 0, varying: Cell::new(None) }
    }

    /// The same for the next definition of the macro that has several, if there is one more.
    pub fn next_build(&self) -> Option<Strings<'c, 'a>> {
        let (choice, (_, count)) = (self.choice + 1, self.varying.get()?);
        (choice < count).then(|| Strings { choice, ..Strings::new(self.context, self.keyword) })
    }

    /// PTX, without its comments.
    pub fn code(&self, tokens: Run, bindings: &Bindings) -> Option<String> {
        self.text(tokens, bindings).map(|text| without_comments(&text))
    }

    /// `None` unless the tokens are a string that can be worked out.
    pub fn text(&self, tokens: Run, bindings: &Bindings) -> Option<String> {
        let (mut text, mut rest) = (String::new(), tokens);
        while let Some(token) = rest.first() {
            let mut last = token;
            if token.kind() == TokenKind::String {
                text += &contents(token.text())?;
            } else if token.is("#") {
                last = token.next()?;
                text += &self.stringified(bound(bindings, last)?, false)?;
            } else if let Some(binding) = bound(bindings, token) {
                let Binding::Argument(argument, outer) = binding else { return None };
                text += &self.text(*argument, outer)?;
            } else {
                let found = self.definition(token.text())?;
                let mut inner = Vec::new();
                if found.parameters.is_some() {
                    let call = token.call()?;
                    (inner, last) = (bind(found, &call.arguments, bindings)?, call.close);
                }
                text += &self.text(found.body, &inner)?;
            }
            rest = rest.skip(token.through(last).len());
        }
        Some(text)
    }

    /// Every string among the tokens and in any macro that they use. A parameter gives its name.
    pub fn all_visible(&self, tokens: Run) -> String {
        let part = |token: Token| match token.kind() {
            TokenKind::String => contents(token.text()).unwrap_or_default(),
            TokenKind::Identifier if token.is_macro_parameter() => token.text().to_owned(),
            TokenKind::Identifier => {
                let all = self.definitions(token.text());
                all.iter().map(|found| self.all_visible(found.body)).collect()
            }
            _ => String::new(),
        };
        without_comments(&String::from_iter(tokens.iter().map(part)))
    }

    /// What `#` gives. An argument that has come through another macro was expanded on the way.
    fn stringified(&self, binding: &Binding, is_expanded: bool) -> Option<String> {
        match binding {
            Binding::Text(text) => Some(text.clone()),
            Binding::Argument(tokens, outer) => self.expanded(*tokens, outer, is_expanded),
        }
    }

    fn expanded(&self, tokens: Run, bindings: &Bindings, expands: bool) -> Option<String> {
        let words = tokens.iter().map(|token| {
            let word = match bound(bindings, token) {
                Some(binding) => self.stringified(binding, true)?,
                None if token.is_macro_parameter() || token.is_any(&["#", "##"]) => return None,
                None if expands && !self.definitions(token.text()).is_empty() => {
                    let found = self.definition(token.text())?;
                    self.expanded(found.parameters.is_none().then_some(found.body)?, &[], true)?
                }
                None => token.text().to_owned(),
            };
            Some(format!("{}{word}", gap_before(token, tokens)))
        });
        words.collect()
    }

    /// A lone definition under a test counts only for a statement under the same test, since a flag
    /// may give the macro another.
    fn definition(&self, name: &str) -> Option<Macro<'a>> {
        let all = self.definitions(name);
        let found = *all.first()?;
        if all.len() > 1 {
            let earlier = self.varying.replace(Some((found.name.text(), all.len())));
            return all.get(self.choice).copied().filter(|_| earlier.is_none_or(|it| it.0 == name));
        }
        let source = found.name.source();
        let mut branches = source.branches_at(found.name.span().start);
        let holds_statement = branches.all(|(conditional, index)| {
            std::ptr::eq(source, self.keyword.source())
                && conditional.branches[index].body.covers(self.keyword.span())
        });
        holds_statement.then_some(found)
    }

    fn definitions(&self, name: &str) -> Vec<Macro<'a>> {
        let files = self.context.files_declaring(name);
        let all = Vec::from_iter(files.flat_map(|file| file.source.macros_named(name)));
        self.expansions.set(self.expansions.get() + all.len());
        if self.expansions.get() > MOST_EXPANSIONS { Vec::new() } else { all }
    }
}

/// Pairs a macro's parameters with the arguments of one of its uses.
pub(super) fn bind<'a, 'b>(
    found: Macro<'a>,
    arguments: &[Run<'a>],
    outer: &'b Bindings<'a, 'b>,
) -> Option<Vec<(&'a str, Binding<'a, 'b>)>> {
    let mut parameters = found.parameters?.split_at_commas();
    let is_variadic = parameters.pop_if(|last| last.contains("...")).is_some();
    let pairs = parameters.iter().zip(arguments).map(|(parameter, argument)| {
        Some((parameter.only()?.text(), Binding::Argument(*argument, outer)))
    });
    let fits =
        parameters.len() == arguments.len() || is_variadic && parameters.len() < arguments.len();
    pairs.collect::<Option<_>>().filter(|_| fits)
}

fn bound<'s, 'a, 'b>(bindings: &'s Bindings<'a, 'b>, name: Token) -> Option<&'s Binding<'a, 'b>> {
    bindings.iter().find(|(other, _)| name.is(other)).map(|(_, binding)| binding)
}

/// The tokens on one line, and with no comment.
pub(super) fn spelling(tokens: Run) -> String {
    tokens.iter().flat_map(|token| [gap_before(token, tokens), token.text()]).collect()
}

fn gap_before(token: Token, among: Run) -> &'static str {
    let before = token.previous().filter(|_| among.first() != Some(token));
    if before.is_some_and(|before| before.span().end < token.span().start) { " " } else { "" }
}

/// What a string literal stands for.
fn contents(literal: &str) -> Option<String> {
    if let Some(raw) = literal.strip_prefix("R\"") {
        return Some(raw.get(raw.find('(')? + 1..raw.rfind(')')?)?.to_owned());
    }
    let mut letters =
        literal.strip_prefix('"')?.strip_suffix('"')?.chars().filter(|it| *it != '\r');
    let mut text = String::new();
    while let Some(letter) = letters.next() {
        match if letter == '\\' { Err(letters.next()?) } else { Ok(letter) } {
            Ok(letter) => text.push(letter),
            Err('n') => text.push('\n'),
            Err('t' | 'r') => text.push(' '),
            Err('\n') => {}
            Err(other) => text.extend(['\\', other]),
        }
    }
    Some(text)
}

fn without_comments(code: &str) -> String {
    let (mut text, mut rest) = (String::new(), code);
    while let Some(start) = [rest.find("//"), rest.find("/*")].into_iter().flatten().min() {
        let end = if rest[start..].starts_with("//") { "\n" } else { "*/" };
        text.extend([&rest[..start], " "]);
        rest = rest[start + 2..].split_once(end).map_or("", |(_, after)| after);
    }
    text + rest
}
