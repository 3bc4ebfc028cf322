//! The parts of an `asm` statement.

use super::strings::{Bindings, Strings, spelling};
use super::{Obstacle, variants};
use crate::ptx::{self, Operand, Translation, Type};
use crate::rules::Context;
use crate::semantic::Scalar;
use crate::syntax::{Run, Source, Token, TokenKind};

/// Parts of PTX's dotted instructions that the assembly of no host and no AMD GPU has.
const PTX_WORDS: &[&str] = &[
    "b8",
    "b16",
    "b32",
    "b64",
    "u8",
    "u16",
    "u32",
    "u64",
    "s8",
    "s16",
    "s32",
    "s64",
    "f16",
    "f16x2",
    "bf16",
    "bf16x2",
    "f32",
    "f64",
    "pred",
    "sync",
    "async",
    "arrive",
    "global",
    "shared",
    "cta",
    "gl",
    "gpu",
    "sys",
    "aligned",
    "proxy",
    "launch_dependents",
    "wait",
    "reg",
    "L1",
    "L2",
];

pub(super) struct Statement<'a> {
    pub keyword: Token<'a>,
    pub close: Token<'a>,
    /// The strings and macros that make up the PTX.
    pub template: Run<'a>,
    /// The outputs, then the inputs: each one's constraint and expression. `None` if a directive or
    /// a macro chooses them.
    pub operands: Option<Vec<(Run<'a>, Run<'a>)>>,
    /// All the text that the template is seen to have, whichever way it is built.
    pub visible_code: String,
}

/// The statements of a source that hold PTX, in order.
pub(super) fn all_in<'a>(context: &Context<'a>, source: &'a Source) -> Vec<Statement<'a>> {
    let keywords = ["asm", "__asm__", "__asm"].iter().flat_map(|name| source.occurrences(name));
    let statements = keywords.filter_map(|keyword| Statement::read(context, keyword));
    let mut all = Vec::from_iter(statements.filter(|statement| is_ptx(&statement.visible_code)));
    all.sort_by_key(|statement| statement.keyword.span());
    all
}

impl<'a> Statement<'a> {
    fn read(context: &Context<'a>, keyword: Token<'a>) -> Option<Statement<'a>> {
        let after = std::iter::successors(keyword.next(), |token| token.next());
        let open = after.take(3).find(|token| token.is("("))?;
        let close = open.partner()?;
        let (mut sections, mut start) = (Vec::new(), open);
        for colon in open.inside()?.outermost().filter(|token| token.is_any(&[":", "::"])) {
            sections.push(start.between(colon));
            sections.extend(colon.is("::").then(|| colon.between(colon)));
            start = colon;
        }
        sections.push(start.between(close));
        let has_directive =
            keyword.through(close).iter().any(|token| token.in_directive() != open.in_directive());
        let lists = sections.iter().skip(1).take(2).map(|list| operands_in(*list));
        let operands = lists.collect::<Option<Vec<_>>>().filter(|_| !has_directive);
        Some(Statement {
            keyword,
            close,
            template: sections[0],
            operands: operands.map(|lists| lists.concat()),
            visible_code: Strings::new(context, keyword).all_visible(sections[0])
                + &variants::codes_of_uses(context, keyword, sections[0]),
        })
    }

    /// The C++, with these arguments for the macro that the statement is in, and more operands behind
    /// its own. Where builds give it different PTX, all must come to the same C++.
    pub fn translate(
        &self,
        context: &Context<'a>,
        bindings: &Bindings,
        more: &[Operand],
    ) -> Result<Translation, Obstacle> {
        let in_build = |strings: &Strings| {
            let own = self.operands.as_ref()?.iter().map(|&(constraint, expression)| {
                Some(operand(context, strings.text(constraint, bindings)?, expression))
            });
            let operands = own.chain(more.iter().cloned().map(Some)).collect::<Option<Vec<_>>>()?;
            Some(ptx::translate(&strings.code(self.template, bindings)?, &operands))
        };
        let mut strings = Strings::new(context, self.keyword);
        let first = in_build(&strings).ok_or(Obstacle::Hidden)?.map_err(Obstacle::Refused)?;
        while let Some(next) = strings.next_build() {
            let other = in_build(&next).and_then(Result::ok).ok_or(Obstacle::Hidden)?;
            if !other.lines.iter().map(|it| &it.code).eq(first.lines.iter().map(|it| &it.code)) {
                return Err(Obstacle::Hidden);
            }
            strings = next;
        }
        Ok(first)
    }
}

/// An operand ends with its expression's brackets, since nvcc does not insist on the commas between.
fn operands_in(list: Run<'_>) -> Option<Vec<(Run<'_>, Run<'_>)>> {
    let (mut all, mut start) = (Vec::new(), None);
    for token in list.outermost().filter(|token| !token.is(",")) {
        let first = *start.get_or_insert(token);
        if token.is("(") && token.next_outside().is_some_and(|next| !next.is("(")) {
            all.push((first.through(token.previous()?), token.inside()?));
            start = None;
        }
    }
    start.is_none().then_some(all)
}

fn is_ptx(code: &str) -> bool {
    let mut words = code.split(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c));
    // ARM's vector instructions, such as `vadd.f32`, have the same endings and no semicolon.
    code.contains(';')
        && words.any(|word| {
            matches!(word, "trap" | "exit" | "brkpt")
                || word.split('.').skip(1).any(|part| PTX_WORDS.contains(&part))
        })
}

fn operand<'a>(context: &Context<'a>, constraint: String, expression: Run<'a>) -> Operand {
    let is_macro = |name: Token| {
        let defines = |file: &crate::rules::File| file.source.macros_named(name.text()).count() > 0;
        name.is_macro_parameter()
            || name.is_identifier() && context.files_declaring(name.text()).any(defines)
    };
    let has_parameter = expression.iter().any(Token::is_macro_parameter);
    let is_postfix = |token: Token| {
        !is_macro(token)
            && (token.kind() != TokenKind::Punctuation
                || token.is_any(&[".", "->", "::", "[", "("]))
    };
    let starts_with_cast = expression.first().is_some_and(|first| first.is("("))
        && expression.outermost().nth(1).is_some_and(|next| !next.is_any(&[".", "->", "["]));
    let has_comma = expression.split_at_commas().len() > 1;
    let text = spelling(expression);
    Operand {
        constraint,
        expression: if has_comma { format!("({text})") } else { text },
        // In a macro, a name may mean another variable at each use.
        known_type: known_type(context, expression)
            .filter(|_| expression.first().is_some_and(|first| !first.in_directive())),
        is_tight: has_comma || !starts_with_cast && expression.outermost().all(is_postfix),
        is_pure: !has_parameter && !expression.iter().any(may_have_effect),
    }
}

fn known_type<'a>(context: &Context<'a>, expression: Run<'a>) -> Option<Type> {
    let number = context.semantics().number_of(expression)?;
    let bits = number.integer_bits().filter(|bits| *bits >= 32)? as u32;
    let is_signed = matches!(number.scalar, Scalar::Int | Scalar::Long);
    Some(if is_signed { Type::Signed(bits) } else { Type::Unsigned(bits) })
}

fn may_have_effect(token: Token) -> bool {
    let is_call = |before: Token| match before.text() {
        ">" => before.opening_angle().is_some_and(|open| !open.previous_text().ends_with("_cast")),
        name => before.is_identifier() && name != "sizeof" && !name.contains("_as_"),
    };
    match token.text() {
        "(" => token.previous().is_some_and(is_call),
        "++" | "--" => true,
        "==" | "!=" | "<=" | ">=" => false,
        text => token.kind() == TokenKind::Punctuation && text.ends_with('='),
    }
}
