//! Expands a Makefile's variables and its functions of text. Nothing is run, and no file is read.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::words::{self, Call, DEEPEST};
use crate::build_file::compiles::{LONGEST_VALUE, MOST_STEPS, UNKNOWN};
use crate::text::Span;

/// It stands for a variable that no file sets. A test takes that for empty, but the environment may
/// give it, so a flag with it is not known.
pub(super) const UNSET: &str = "\u{1}";

#[derive(Default)]
pub(super) struct Values {
    /// Each is expanded when it is used. One that `:=` has set has nothing left to expand.
    pub texts: FxHashMap<String, String>,
    steps: Cell<usize>,
}

/// The variables of the loops around a text, which hide others.
pub(super) type Bound<'a> = &'a dyn Fn(&str) -> Option<&'a str>;

impl Values {
    pub fn expand(&self, text: &str) -> String {
        self.expand_with(text, &|_| None, 0)
    }

    pub fn expand_with(&self, text: &str, bound: Bound, depth: usize) -> String {
        let (mut expanded, mut end) = (String::new(), 0);
        for inside in words::references(text) {
            self.steps.set(self.steps.get() + 1);
            let whole = Span::new(inside.start - "$(".len(), inside.end + ")".len());
            expanded += &text[end..whole.start];
            end = whole.end;
            let is_spent =
                depth == DEEPEST || self.steps.get() > MOST_STEPS || expanded.len() > LONGEST_VALUE;
            let value = match words::calls(text, whole).first() {
                _ if is_spent => None,
                Some(call) => self.call(text, call, bound, depth + 1),
                None => self.variable(
                    &self.expand_with(&text[inside], bound, depth + 1),
                    bound,
                    depth + 1,
                ),
            };
            expanded += value.as_deref().unwrap_or(UNKNOWN);
        }
        expanded + &text[end..]
    }

    /// A name, or a reference such as `SOURCES:.cu=.o`.
    fn variable(&self, reference: &str, bound: Bound, depth: usize) -> Option<String> {
        let (name, change) =
            reference.split_once(':').map_or((reference, None), |it| (it.0, Some(it.1)));
        let value = match bound(name) {
            Some(value) => value.to_owned(),
            // What a port has added is for the HIP build alone.
            None if name.contains(UNKNOWN) || name.starts_with("CUHIP_") => return None,
            None => {
                self.expand_with(self.texts.get(name).map_or(UNSET, String::as_str), bound, depth)
            }
        };
        let Some(change) = change else { return Some(value) };
        let (from, to) = change.split_once('=')?;
        let stem = if from.contains('%') { "" } else { "%" };
        substituted(&format!("{stem}{from}"), &format!("{stem}{to}"), &value)
    }

    fn call(&self, text: &str, call: &Call, bound: Bound, depth: usize) -> Option<String> {
        let argument = |index: usize| {
            Some(self.expand_with(text[*call.arguments.get(index)?].trim_start(), bound, depth))
        };
        let first = argument(0)?;
        let filtered = |is_kept: bool| {
            let matches =
                |word: &str| first.split_whitespace().any(|pattern| stem(pattern, word).is_some());
            let list = argument(1).filter(|_| !first.contains(UNKNOWN))?;
            let kept = list
                .split_whitespace()
                .filter(|word| word.contains(UNKNOWN) || matches(word) == is_kept);
            Some(Vec::from_iter(kept).join(" "))
        };
        match call.name {
            "strip" | "sort" | "abspath" | "realpath" => Some(first.trim().to_owned()),
            "wildcard" => first.contains('*').then_some(first),
            "shell" if first.trim() == "pwd" => self.texts.get("CURDIR").cloned(),
            "addprefix" => each(&argument(1)?, |word| format!("{first}{word}")),
            "addsuffix" => each(&argument(1)?, |word| format!("{word}{first}")),
            "patsubst" => substituted(first.trim(), &argument(1)?, &argument(2)?),
            "filter" => filtered(true),
            "filter-out" => filtered(false),
            "foreach" => {
                let body = &text[*call.arguments.get(2)?];
                each(&argument(1)?, |word| {
                    self.expand_with(
                        body,
                        &|name| if name == first.trim() { Some(word) } else { bound(name) },
                        depth,
                    )
                })
            }
            "if" if first.contains(UNKNOWN) || first.contains('*') => None,
            "if" if first.replace(UNSET, "").trim().is_empty() => {
                argument(2).or(Some(String::new()))
            }
            "if" => argument(1),
            _ => None,
        }
    }
}

/// `None` if the result is too long.
fn each(list: &str, change: impl Fn(&str) -> String) -> Option<String> {
    let mut changed = String::new();
    for word in list.split_whitespace() {
        changed += &(change(word) + " ");
        (changed.len() <= LONGEST_VALUE).then_some(())?;
    }
    Some(changed.trim_end().to_owned())
}

fn substituted(pattern: &str, replacement: &str, list: &str) -> Option<String> {
    each(list, |word| {
        stem(pattern, word).map_or(word.to_owned(), |stem| replacement.replacen('%', stem, 1))
    })
}

/// What the `%` of a pattern stands for in a word.
fn stem<'a>(pattern: &str, word: &'a str) -> Option<&'a str> {
    match pattern.split_once('%') {
        Some((start, end)) => word.strip_prefix(start)?.strip_suffix(end),
        None => (pattern == word).then_some(""),
    }
}
