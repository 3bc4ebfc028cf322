//! Finds the names of libraries that get their `-l` from a variable's use or from a function.

use super::words::{self, Call};
use crate::text::Span;

/// The variables in a text whose words become `-l` flags.
pub(super) fn variables(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for (at, _) in text.match_indices("-l") {
        let (before, behind) = (&text[..at], &text[at + "-l".len()..]);
        if behind.starts_with('$')
            && !before.ends_with(|it: char| it.is_alphanumeric() || it == '-')
        {
            names.extend(words::variables(behind).next());
        } else if let Some(reference) = before.strip_suffix(":%=") {
            names.extend(reference.rsplit(['(', '{']).next());
        }
    }
    let mut pending = Vec::from_iter(text.contains("-l").then_some((Span::new(0, text.len()), 0)));
    while let Some((within, depth)) = pending.pop() {
        for call in words::calls(text, within).into_iter().filter(|_| depth < words::DEEPEST) {
            names.extend(
                list_of(text, &call).into_iter().flat_map(|it| words::variables(&text[it])),
            );
            pending.extend(call.arguments.iter().map(|&argument| (argument, depth + 1)));
        }
    }
    names
}

/// The argument whose words a call gives a `-l`.
pub(super) fn list_of(text: &str, call: &Call) -> Option<Span> {
    let arguments = Vec::from_iter(call.arguments.iter().map(|&it| text[it].trim()));
    let index = match (call.name, &arguments[..]) {
        ("addprefix", ["-l", _]) => 1,
        ("patsubst", ["%", "-l%", _]) => 2,
        ("foreach", [name, _, body])
            if body.strip_prefix("-l").and_then(words::last_variable) == Some(name) =>
        {
            1
        }
        _ => return None,
    };
    Some(call.arguments[index])
}
