//! Evaluates the plain tests of an `if`.

use crate::build_file::defaults::all;

const FALSE: &[&str] = &["", "0", "OFF", "NO", "N", "FALSE", "IGNORE", "NOTFOUND"];

/// Gives `None` for a name that nothing has set, and `Some(None)` for a value that is unknown.
type Values<'a> = &'a dyn Fn(&str) -> Option<Option<String>>;

/// The words must have no brackets among them.
pub(super) fn holds(words: &[&str], values: Values) -> Option<bool> {
    let not = |holds: Option<bool>| holds.map(|holds| !holds);
    // CMake's `AND` and `OR` bind alike, which few of its users expect.
    match (words.contains(&"OR"), words.contains(&"AND")) {
        (true, true) => return None,
        (true, false) => {
            return not(all(words
                .split(|word| *word == "OR")
                .map(|part| not(holds(part, values)))));
        }
        (false, true) => {
            return all(words.split(|word| *word == "AND").map(|it| holds(it, values)));
        }
        (false, false) => {}
    }
    let value = |word: &str| values(variable(word).unwrap_or(word)).flatten();
    let negations = words.iter().take_while(|word| **word == "NOT").count();
    let holds = match words[negations..] {
        [word] => is_true(&value(word)?),
        [word, "STREQUAL" | "EQUAL", other] if values(other).is_none() => match variable(other) {
            Some(_) => value(word)? == value(other)?,
            None => value(word)? == *Some(other).filter(|other| !other.contains('$'))?,
        },
        _ => return None,
    };
    Some(holds == (negations % 2 == 0))
}

pub(super) fn is_true(value: &str) -> bool {
    !FALSE.contains(&&*value.to_ascii_uppercase())
}

/// The name in `${NAME}`.
pub(super) fn variable(word: &str) -> Option<&str> {
    word.strip_prefix("${")?.strip_suffix('}')
}
