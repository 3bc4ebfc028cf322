//! PTX that a macro builds from its own parameters.
//!
//! A parameter that is always a number becomes an operand. Any other chooses the instructions. Where
//! the arguments are words, each set of them gets a macro of its own, whose name the old macro pastes
//! together. Where they are strings, each set gets a branch. Either way, a use that cuhip did not see
//! fails to compile, and cannot get the wrong code.

use std::sync::Arc;

use super::placement::without_semicolon;
use super::statement::Statement;
use super::strings::{Binding, Bindings, Strings, bind, spelling};
use super::{Obstacle, Translated};
use crate::ptx::{Line, Operand, Translation};
use crate::rules::{Context, File};
use crate::syntax::{Call, Macro, Run, Token};
use crate::text::{Edit, line_ending};

/// The parameters of the macro around a statement on which its PTX or its constraints depend.
pub(super) fn choosing_parameters<'a>(statement: &Statement<'a>) -> Vec<&'a str> {
    let constraints = statement.operands.iter().flatten().map(|(constraint, _)| *constraint);
    parameters_in(constraints.chain([statement.template]))
}

fn parameters_in<'a>(runs: impl Iterator<Item = Run<'a>>) -> Vec<&'a str> {
    let tokens = runs.flat_map(Run::iter).filter(|token| token.is_identifier());
    let mut names = Vec::from_iter(tokens.filter(|it| it.is_macro_parameter()).map(Token::text));
    names.sort_unstable();
    names.dedup();
    names
}

pub(super) fn translate<'a>(
    context: &Context<'a>,
    statement: &Statement<'a>,
    choosing: &[&'a str],
) -> Result<Translated, Obstacle> {
    let found = context.source.macro_at(statement.keyword.span().start).ok_or(Obstacle::Hidden)?;
    let related = context.configuration.related(context.file);
    let uses = uses_of(found, context.file, &related);
    let all = uses.iter().map(|call| bind(found, &call.arguments, &[]));
    let all = all.collect::<Option<Vec<_>>>().ok_or(Obstacle::Hidden)?;
    let words = all.iter().map(|bindings| words_for(choosing, bindings));
    let words = words.collect::<Option<Vec<_>>>();
    let is_number = |word: &&str| word.starts_with(char::is_numeric);
    if words.as_ref().is_some_and(|all| all.iter().flatten().all(is_number))
        && let Some(translation) = with_immediates(context, statement, choosing)
    {
        return Ok(Translated::InPlace(translation));
    }
    let strings = Vec::from_iter(choosing.iter().map(|name| as_string(statement, name)));
    let mut variants: Vec<(String, Translation)> = Vec::new();
    for (index, bindings) in all.iter().enumerate() {
        let key = match &words {
            Some(words) => words[index].join("_"),
            None => {
                let text =
                    |run: &Run| Strings::new(context, statement.keyword).text(*run, bindings);
                strings.iter().map(text).collect::<Option<_>>().ok_or(Obstacle::Hidden)?
            }
        };
        let translation = statement.translate(context, bindings, &[])?;
        match variants.iter().find(|(other, _)| *other == key) {
            Some((_, earlier)) if *earlier != translation => return Err(Obstacle::Hidden),
            Some(_) => {}
            None => variants.push((key, translation)),
        }
    }
    // Every branch must compile for every use, and so all must have the same kinds of operands.
    let constraints = statement.operands.iter().flatten().map(|(constraint, _)| *constraint);
    match words {
        _ if variants.is_empty() => Err(Obstacle::Unused),
        Some(_) => Ok(Translated::Variants(variants)),
        None if parameters_in(constraints).is_empty() => {
            Ok(Translated::InPlace(as_branches(&strings, variants)))
        }
        None => Err(Obstacle::Hidden),
    }
}

/// The PTX of a statement in a macro, for each use of that whose arguments give any.
pub(super) fn codes_of_uses<'a>(
    context: &Context<'a>,
    keyword: Token<'a>,
    template: Run,
) -> String {
    let found = keyword.source().macro_at(keyword.span().start);
    let Some(found) = found.filter(|_| template.iter().any(Token::is_macro_parameter)) else {
        return String::new();
    };
    let related = context.configuration.related(context.file);
    let code = |call: &Call| {
        Strings::new(context, keyword).code(template, &bind(found, &call.arguments, &[])?)
    };
    uses_of(found, context.file, &related).iter().filter_map(code).collect()
}

/// A header's macro may be used by the files that include it.
fn uses_of<'a>(found: Macro, own: &'a File, related: &'a [Arc<File>]) -> Vec<Call<'a>> {
    let others = related.iter().filter(|file| file.path != own.path);
    let sources = others.map(|file| &*file.source).chain([&*own.source]);
    let names = sources.flat_map(|source| source.occurrences(found.name.text()));
    names.filter(|name| name.previous_text() != "define").filter_map(Token::call).collect()
}

/// The arguments for these parameters, if each can be a part of a name.
fn words_for<'a>(choosing: &[&str], bindings: &Bindings<'a, '_>) -> Option<Vec<&'a str>> {
    let word = |name: &&str| match bindings.iter().find(|(other, _)| other == name)? {
        (_, Binding::Argument(argument, _)) => {
            let word = argument.only().filter(|word| !word.is_macro_parameter())?.text();
            word.chars().all(|it| it.is_ascii_alphanumeric() || it == '_').then_some(word)
        }
        _ => None,
    };
    choosing.iter().map(word).collect()
}

/// A parameter as the statement makes a string of it: with its `#`, or as it is.
fn as_string<'a>(statement: &Statement<'a>, name: &str) -> Run<'a> {
    let first = statement.template.occurrences(name).next();
    first.map_or(statement.template, |name| name.preceded_by("#").unwrap_or(name).through(name))
}

fn as_branches(strings: &[Run], variants: Vec<(String, Translation)>) -> Translation {
    let given = Vec::from_iter(strings.iter().map(|run| spelling(*run))).join(" ");
    let known = String::from_iter(variants.iter().map(|(key, _)| format!(", {key:?}")));
    let mut whole = Translation::default();
    let choice = format!("constexpr int ptx_form = cuhip_index_of({given}{known});");
    let check = "static_assert(ptx_form >= 0, \"this form of the PTX has not been translated\");";
    whole.lines.extend([Line::plain(choice), Line::plain(check.to_owned())]);
    for (index, (_, one)) in variants.into_iter().enumerate() {
        whole.lines.push(Line::plain(format!("if (ptx_form == {index}) {{")));
        let indented = |line: Line| Line { code: format!("  {}", line.code), ..line };
        whole.lines.extend(one.lines.into_iter().map(indented));
        whole.lines.push(Line::plain("}".to_owned()));
        whole.reads_carry |= one.reads_carry;
        whole.sets_carry |= one.sets_carry;
        whole.needs_32_lanes |= one.needs_32_lanes;
    }
    whole
}

fn with_immediates<'a>(
    context: &Context<'a>,
    statement: &Statement<'a>,
    choosing: &[&'a str],
) -> Option<Translation> {
    let first = statement.operands.as_ref()?.len();
    let marks =
        choosing.iter().zip(first..).map(|(name, at)| (*name, Binding::Text(format!("%{at}"))));
    let immediates = choosing.iter().map(|name| Operand {
        constraint: "n".to_owned(),
        expression: name.to_string(),
        ..Operand::default()
    });
    statement.translate(context, &Vec::from_iter(marks), &Vec::from_iter(immediates)).ok()
}

/// The new macros above the old one, and the use of one of them in the statement's place.
pub(super) fn edits(
    statement: &Statement,
    found: Macro,
    variants: &[(String, Translation)],
) -> Option<[Edit; 2]> {
    let (keyword, source) = (statement.keyword, statement.keyword.source());
    // A macro may have several statements, so each is named by its line in the macro.
    let line_of = |token: Token| source.lines().line_of(token.span().start);
    let is_asm = |token: &Token| token.is(keyword.text());
    let place = match found.body.iter().filter(is_asm).count() {
        1 => String::new(),
        _ => {
            let earlier = found.body.iter().filter(is_asm).take_while(|it| *it != keyword);
            let beside = earlier.filter(|it| line_of(*it) == line_of(keyword)).count();
            format!("{}{}", line_of(keyword) - line_of(found.name), "x".repeat(beside))
        }
    };
    let stem = format!("{}_PTX{place}_", found.name.text());
    let expressions = statement.operands.iter().flatten().map(|(_, expression)| *expression);
    let passed = parameters_in(expressions).join(", ");
    let start = source.directive_at(keyword.span().start)?.span.start;
    let end = line_ending(source.text(), start);
    let definitions = variants.iter().map(|(key, translation)| {
        let body = without_semicolon(&translation.lines, "  ", keyword);
        format!("#define {stem}{key}({passed}) \\{end}  {body}{end}")
    });
    let pasted = choosing_parameters(statement).join("##_##");
    Some([
        Edit::insert(start, String::from_iter(definitions)),
        Edit::replace(
            keyword.span().to(statement.close.span()),
            format!("{stem}##{pasted}({passed})"),
        ),
    ])
}
