//! Where the carry flag lives, which PTX keeps from one `asm` statement to the next.

use super::placement::{deeper, indent_at};
use super::statement::Statement;
use super::{Obstacle, Translated};
use crate::ptx::{CARRY, Line};
use crate::syntax::Token;
use crate::text::{Edit, line_ending};

/// Declares the flag in each statement that keeps it to itself, and refuses those that pass it from one
/// function to another. Gives the braces of the functions whose statements share it.
pub(super) fn settle<'a>(
    all: &mut [(Statement<'a>, Result<Translated, Obstacle>)],
) -> Vec<Token<'a>> {
    let (mut sharing, mut last_setter, mut is_lost) = (Vec::new(), None, false);
    for (statement, translated) in all.iter() {
        let brace = brace_around(statement);
        let Ok(translated) = translated else {
            last_setter = last_setter.filter(|_| !statement.visible_code.contains(".cc"));
            continue;
        };
        let is_declared = brace.is_some_and(has_declaration);
        if translated.all().any(|it| it.reads_carry) || is_declared {
            is_lost |= brace.is_none() || brace != last_setter && !is_declared;
            sharing.extend(brace);
        }
        if translated.all().any(|it| it.sets_carry) {
            last_setter = brace;
        }
    }
    for (statement, translated) in all.iter_mut().filter(|(_, it)| it.as_ref().is_ok_and(has_carry))
    {
        if is_lost {
            *translated = Err(Obstacle::Carry);
        } else if brace_around(statement).is_none_or(|brace| !sharing.contains(&brace)) {
            for translation in translated.iter_mut().flat_map(Translated::all_mut) {
                let place =
                    translation.lines.iter().take_while(|it| it.code.starts_with("__label__"));
                let line = Line::plain(format!("unsigned {CARRY} = 0;"));
                translation.lines.insert(place.count(), line);
            }
        }
    }
    sharing
}

/// The declaration at the top of a function. All its statements make the very same edit.
pub(super) fn declaration(
    statement: &Statement,
    translated: &Translated,
    sharing: &[Token],
) -> Option<Edit> {
    let brace =
        brace_around(statement).filter(|it| sharing.contains(it) && has_carry(translated))?;
    let end = line_ending(brace.source().text(), brace.span().start);
    let first = brace.next().filter(|first| first.starts_line());
    let indent = first.map_or_else(|| deeper(indent_at(brace)), |it| indent_at(it).to_owned());
    (!has_declaration(brace))
        .then(|| Edit::replace(brace.span(), format!("{{{end}{indent}unsigned {CARRY} = 0;")))
}

fn has_carry(translated: &Translated) -> bool {
    translated.all().any(|it| it.reads_carry || it.sets_carry)
}

fn brace_around<'a>(statement: &Statement<'a>) -> Option<Token<'a>> {
    statement.keyword.function_brace().filter(|_| !statement.keyword.in_directive())
}

fn has_declaration(brace: Token) -> bool {
    brace.followed_by("unsigned").is_some_and(|word| word.next_text() == CARRY)
}
