//! Reads a CMake file into its commands, and finds the blocks that they stand in.

use super::scan::Scanner;
use crate::build_file::{provenance, toolkit};
use crate::text::Span;

/// Blocks that lie deeper than this are taken for a mistake.
const DEEPEST: usize = 128;

/// Each of these is closed by a command with `end` before its name.
const OPENERS: [&str; 6] = ["if", "foreach", "while", "function", "macro", "block"];

#[derive(Debug)]
pub(super) struct Command<'a> {
    /// In lower case, as CMake does not mind.
    pub name: String,
    pub name_span: Span,
    pub span: Span,
    pub arguments: Vec<Argument<'a>>,
    pub place: Place,
}

/// What holds where a command stands.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Place {
    /// The branch or body; the whole file at the top.
    pub block: Span,
    pub is_conditional: bool,
    pub is_in_definition: bool,
    /// Whether an `if` around it chooses between the vendors.
    pub is_guarded: bool,
    /// The same in a ported file, where most branches have words of HIP.
    pub is_for_one_vendor: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Argument<'a> {
    pub span: Span,
    /// Without its quotes. That of a bracket argument is empty, as nothing in it is translated.
    pub inner: Span,
    pub text: &'a str,
}

/// Fails with the offset of the first syntax error.
pub(super) fn commands(text: &str) -> Result<Vec<Command<'_>>, usize> {
    let place = Place { block: Span::new(0, text.len()), ..Place::default() };
    let (mut scanner, mut commands) = (Scanner::new(text), Vec::<Command>::new());
    // For each open block, the indices of its first command and of each `elseif` and `else`.
    let mut open: Vec<Vec<usize>> = Vec::new();
    while let Some(command) = scanner.command()? {
        let (index, start) = (commands.len(), command.span.start);
        let opener = open.last().map(|parts| &*commands[parts[0]].name);
        let closes = command.name.strip_prefix("end").filter(|name| OPENERS.contains(name));
        let divides = ["elseif", "else"].contains(&&*command.name).then_some("if");
        if closes.or(divides).is_some_and(|name| Some(name) != opener) || open.len() > DEEPEST {
            return Err(start);
        }
        let is_last = closes.is_some();
        match open.last_mut() {
            Some(parts) if is_last || divides.is_some() => parts.push(index),
            _ => open.extend(OPENERS.contains(&&*command.name).then(|| vec![index])),
        }
        commands.push(Command { place, ..command });
        if let Some(parts) = open.pop_if(|_| is_last) {
            note_block(text, &mut commands, &parts);
        }
    }
    open.last().map_or(Ok(()), |parts| Err(commands[parts[0]].span.start))?;
    Ok(commands)
}

/// Tells the commands of a block what holds in it. `parts` are those that open, divide and close it.
/// Inner blocks come first.
fn note_block(text: &str, commands: &mut [Command], parts: &[usize]) {
    let spans = Vec::from_iter(parts.iter().map(|&index| commands[index].span));
    let bodies = Vec::from_iter(spans.windows(2).map(|it| Span::new(it[0].end, it[1].start)));
    let (first, last) = (parts[0], parts[bodies.len()]);
    let is_if = commands[first].name == "if";
    let is_definition = ["function", "macro"].contains(&&*commands[first].name);
    let whole = commands[first].span.to(commands[last].span);
    let is_guarded = is_if
        && (spans.iter().any(|&test| toolkit::mentions_cuda(&text[test]))
            || toolkit::mentions_hip(&text[whole]));
    let branches =
        spans.iter().zip(&bodies).flat_map(|(&test, &body)| [(test, true), (body, false)]);
    let branches = branches.chain([(commands[last].span, false)]).filter(|_| is_if);
    let for_one_vendor = provenance::branches_for_one_vendor(text, branches);
    for Command { span, place, .. } in &mut commands[first..=last] {
        let body = bodies.get(bodies.partition_point(|body| body.end <= span.start));
        let is_innermost = |body: &&Span| body.covers(*span) && place.block.covers(**body);
        place.block = body.filter(is_innermost).copied().unwrap_or(place.block);
        place.is_conditional |= is_if;
        place.is_in_definition |= is_definition;
        place.is_guarded |= is_guarded;
        place.is_for_one_vendor |= for_one_vendor.iter().any(|branch| branch.covers(*span));
    }
}

impl<'a> Command<'a> {
    /// The text of an argument, or nothing.
    pub fn argument(&self, index: usize) -> &'a str {
        self.arguments.get(index).map_or("", |argument| argument.text)
    }

    pub fn has(&self, text: &str) -> bool {
        self.arguments.iter().any(|argument| argument.text == text)
    }

    pub fn is_condition(&self) -> bool {
        ["if", "elseif", "while"].contains(&&*self.name)
    }

    /// The variable that it sets or changes.
    pub fn assigned(&self) -> Option<&'a str> {
        match (&*self.name, self.argument(0)) {
            ("set" | "unset" | "option" | "find_library" | "find_path", name) => Some(name),
            ("list" | "string", "APPEND" | "PREPEND" | "INSERT" | "CONCAT") => {
                Some(self.argument(1))
            }
            ("list", "REMOVE_ITEM" | "REMOVE_DUPLICATES" | "SORT" | "FILTER") => {
                Some(self.argument(1))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_knows_its_innermost_block() {
        let text = "a()\nMacro(m)\nif(A)\nb()\nelse()\nc()\nendif()\nendmacro()\n";
        let all = commands(text).unwrap();
        let place = |name: &str| all.iter().find(|it| it.name == name).unwrap().place;
        assert_eq!(["a", "b", "c"].map(|it| &text[place(it).block]), [text, "\nb()\n", "\nc()\n"]);
        assert!(place("c").is_conditional && place("c").is_in_definition);
        assert!(!place("macro").is_conditional && !place("a").is_in_definition);
    }

    #[test]
    fn blocks_that_do_not_pair_are_a_mistake_at_the_odd_command() {
        assert_eq!(commands("a()\nif(A)\n").unwrap_err(), 4);
        assert_eq!(commands("if(A)\nendforeach()\n").unwrap_err(), 6);
        assert_eq!(commands("a()\nelse()\n").unwrap_err(), 4);
    }
}
