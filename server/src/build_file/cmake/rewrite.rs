//! Turns the edits of a command's words into edits that leave a tidy, valid command.

use super::read::Command;
use super::words;
use crate::build_file::removal::{self, Chain};
use crate::text::{Edit, Span};

/// `None` if nothing is left of the command.
pub(super) fn edits(text: &str, command: &Command, mut edits: Vec<Edit>) -> Option<Vec<Edit>> {
    if edits.iter().any(|edit| edit.span == command.span && edit.text.is_empty()) {
        return None;
    }
    let is_gap = |gap: &str| gap.chars().all(|c| c.is_ascii_whitespace() || c == ';');
    // In other commands an argument has a meaning by its position.
    let is_list = !["string", "set_target_properties", "set_source_files_properties"]
        .contains(&&*command.name);
    let (mut left, mut has_removal) = (Vec::new(), false);
    for argument in &command.arguments {
        let is_inside = |edit: &mut Edit| {
            argument.span.covers(edit.span)
                && !(edit.span.is_empty() && edit.span.start == argument.span.end)
        };
        let own: Vec<Edit> = edits.extract_if(.., is_inside).collect();
        has_removal |= own.iter().any(|edit| edit.text.is_empty());
        if let [whole] = &own[..]
            && whole.span == argument.span
            && (is_list || command.has("PROPERTIES") && !argument.text.starts_with('-'))
        {
            left.extend((!whole.text.is_empty()).then(|| whole.text.clone()));
            edits.extend(own);
            continue;
        }
        if own.iter().any(|edit| !argument.inner.covers(edit.span)) {
            left.push(argument.text.to_owned());
            edits.extend(own);
            continue;
        }
        let own = removal::tidied(text, argument.inner, own, is_gap);
        let new = removal::edited(text, argument.inner, &own);
        let words = words::in_text(&new);
        if !own.is_empty() && words.as_ref().is_some_and(Vec::is_empty) {
            edits.push(Edit::replace(argument.span, if is_list { "" } else { "\"\"" }));
        } else {
            // These are tidy already, and an empty text would be widened again below.
            edits.extend((!own.is_empty()).then(|| Edit::replace(argument.inner, &new)));
            left.extend(words.unwrap_or(vec![&new]).into_iter().map(str::to_owned));
        }
    }
    let is_blank = |gap: &str| gap.trim().is_empty();
    (!has_removal || !does_nothing(command, &left))
        .then(|| removal::tidied(text, command.span, edits, is_blank))
}

/// Whether a command with only these words left has no effect.
fn does_nothing(command: &Command, words: &[String]) -> bool {
    let is_keyword =
        |word: &String| ["PRIVATE", "PUBLIC", "INTERFACE", "BEFORE"].contains(&&**word);
    match (&*command.name, words) {
        ("set", [name, value]) => *value == format!("${{{name}}}"),
        ("list" | "string", [action, _]) => action == "APPEND" || action == "PREPEND",
        ("add_compile_options" | "add_link_options" | "add_definitions", []) => true,
        (
            "target_compile_options" | "target_link_options" | "target_link_libraries",
            [_, rest @ ..],
        ) => rest.iter().all(is_keyword),
        ("set_target_properties", [.., last]) => last == "PROPERTIES",
        _ => false,
    }
}

/// Each `if` of a file, the inner ones first.
pub(super) fn chains(commands: &[Command]) -> Vec<Chain> {
    let (mut open, mut chains) = (Vec::<Vec<&Command>>::new(), Vec::new());
    for command in commands {
        match (&*command.name, open.last_mut()) {
            ("if", _) => open.push(vec![command]),
            ("elseif" | "else", Some(tests)) => tests.push(command),
            ("endif", Some(tests)) => {
                let has_else = tests.last().is_some_and(|last| last.name == "else");
                tests.push(command);
                let bodies =
                    tests.windows(2).map(|pair| Span::new(pair[0].span.end, pair[1].span.start));
                chains.push(Chain {
                    whole: tests[0].span.to(command.span),
                    bodies: bodies.collect(),
                    has_else,
                });
                open.pop();
            }
            _ => {}
        }
    }
    chains
}

/// Whether the HIP build passes over all that the command says.
pub(super) fn is_only_read_by_nvcc(text: &str, command: &Command) -> bool {
    let is_nvccs = |name: &str| name.starts_with("CMAKE_CUDA_") || name.starts_with("CUDA_NVCC_");
    let mut options = command.arguments.iter().filter(|argument| argument.text.contains('-'));
    command.assigned().is_some_and(is_nvccs)
        || text[command.span].contains("$<$<COMPILE_LANGUAGE:CUDA>:")
            && options.all(|option| option.text.starts_with("$<$<COMPILE_LANGUAGE:CUDA>:"))
}

/// A condition cannot stand under a test, so it becomes one that holds the test.
pub(super) fn for_both_vendors(text: &str, command: &Command, edits: &[Edit]) -> Option<Edit> {
    let open = command.name_span.end + text[command.name_span.end..].find('(')?;
    let span = Span::new(open + 1, command.span.end - 1);
    let (hip, cuda) = (removal::edited(text, span, edits), &text[span]);
    Some(Edit::replace(span, format!("(USE_HIP AND ({hip})) OR (NOT USE_HIP AND ({cuda}))")))
}
