//! The macros that a build defines when the user sets nothing, as far as that shows without running it.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::integer_literal;

/// The last word of a variable that turns the GPU build itself on, less the words of any switch.
const GPU_WORDS: &[&str] = &["GPU", "GPUS", "CUDA", "NVCC", "NVIDIA", "HIP", "ROCM", "AMD"];
const SWITCH_WORDS: &[&str] = &["ENABLE", "ENABLED", "SUPPORT", "BACKEND", "BUILD", "FOUND", "ON"];

#[derive(Debug, Default)]
pub(crate) struct Defaults {
    pub macros: FxHashMap<String, MacroDefault>,
    /// Whether an include could not be read, or the name of a macro is computed.
    pub is_incomplete: bool,
    /// What follows `-include`.
    pub forced_includes: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum MacroDefault {
    /// Only branches that are not taken define it.
    Off(Vec<Switch>),
    /// Every compile of GPU code defines it, with this value if that is a number.
    On(Option<i64>, Vec<Switch>),
    Unknown,
}

/// A variable that a test has read, with its value there.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Switch {
    pub variable: String,
    pub value: String,
}

/// The state of a walk through the statements of a build, in either language.
#[derive(Default)]
pub(super) struct Walk {
    pub defaults: Defaults,
    /// `None` for a value that is unknown.
    variables: FxHashMap<String, Option<String>>,
    conditionals: Vec<Conditional>,
    /// Whoever ports a project turns its GPU build on, so the defaults of these do not count.
    gpu_switches: FxHashSet<String>,
    /// Variables that are set in some way that the walk does not follow.
    unfollowed: FxHashSet<String>,
}

struct Conditional {
    /// Whether the next test is reached, and whether the current branch is, from the top of the file.
    is_reached: Option<bool>,
    is_taken: Option<bool>,
    /// What its tests have read so far.
    switches: Vec<Switch>,
}

impl Walk {
    /// Walks twice if the first walk finds which variables turn the GPU build on.
    pub fn through(mut statements: impl FnMut(&mut Walk)) -> Defaults {
        let mut walk = Walk::default();
        statements(&mut walk);
        if !walk.gpu_switches.is_empty() {
            walk = Walk { gpu_switches: walk.gpu_switches, ..Walk::default() };
            statements(&mut walk);
        }
        walk.defaults
    }

    pub fn is_live(&self) -> Option<bool> {
        self.conditionals.last().map_or(Some(true), |innermost| innermost.is_taken)
    }

    pub fn open(&mut self) {
        let is_reached = self.is_live();
        self.conditionals.push(Conditional { is_reached, is_taken: None, switches: Vec::new() });
    }

    /// Starts the next branch, whose test has read these variables.
    pub fn branch<'a>(&mut self, holds: Option<bool>, tested: impl IntoIterator<Item = &'a str>) {
        let switches = Vec::from_iter(tested.into_iter().map(|name| self.switch(name)));
        let Some(innermost) = self.conditionals.last_mut() else { return };
        innermost.is_taken = all([innermost.is_reached, holds]);
        innermost.is_reached = all([innermost.is_reached, holds.map(|holds| !holds)]);
        innermost.switches.extend(switches);
    }

    pub fn close(&mut self) {
        self.conditionals.pop();
    }

    pub fn is_assigned(&self, name: &str) -> bool {
        self.variables.contains_key(name)
    }

    /// A variable with no assignment is empty.
    pub fn value(&self, name: &str) -> Option<&str> {
        if GPU_WORDS.contains(&&*last_word(name))
            || self.gpu_switches.contains(name)
            || self.unfollowed.contains(name)
        {
            return None;
        }
        self.variables.get(name).map_or(Some(""), Option::as_deref)
    }

    pub fn assign(&mut self, name: &str, value: Option<String>) {
        let value = match self.is_live() {
            Some(true) => value,
            Some(false) => return,
            // A first value that is off has the same effect as none.
            None if !self.is_assigned(name) => value.filter(|it| ["0", "OFF"].contains(&&**it)),
            None => value.filter(|new| self.value(name) == Some(new)),
        };
        self.variables.insert(name.to_owned(), value);
    }

    /// Makes a variable unknown from here on, whatever is assigned to it later.
    pub fn stop_following(&mut self, name: &str) {
        self.unfollowed.insert(name.to_owned());
    }

    /// Takes note that the current statement is one that only a GPU build has.
    pub fn note_gpu_build(&mut self) {
        let switches = self.conditionals.iter().flat_map(|conditional| &conditional.switches);
        self.gpu_switches.extend(switches.map(|switch| switch.variable.clone()));
    }

    /// What the current statement does to a macro, if it gives it this value in every compile.
    /// `read` is the variable that the value comes from.
    pub fn default_here(&self, value: Option<&str>, read: Option<&str>) -> MacroDefault {
        let mut switches = Vec::from_iter(read.map(|name| self.switch(name)));
        let mut all = self.conditionals.iter();
        match (self.is_live(), value) {
            (Some(false), _) => {
                let first = all.find(|conditional| conditional.is_taken == Some(false));
                MacroDefault::Off(first.map(|it| it.switches.clone()).unwrap_or_default())
            }
            (Some(true), Some(value)) => {
                switches.extend(all.flat_map(|conditional| conditional.switches.clone()));
                MacroDefault::On(integer_literal(value), switches)
            }
            _ => MacroDefault::Unknown,
        }
    }

    pub fn define(&mut self, name: &str, default: MacroDefault) {
        let known = self.defaults.macros.entry(name.to_owned()).or_insert(default.clone());
        *known = match (&*known, default) {
            (MacroDefault::Off(_), later @ (MacroDefault::On(..) | MacroDefault::Unknown)) => later,
            (_, MacroDefault::Off(_)) => return,
            (MacroDefault::On(one, _), MacroDefault::On(other, _)) if *one == other => return,
            _ => MacroDefault::Unknown,
        };
    }

    /// The `-D` flags in a text, each as its name and the text of its value.
    pub fn definitions_in<'a>(&mut self, text: &'a str) -> Vec<(&'a str, &'a str)> {
        let starts_word =
            |at: usize| !text[..at].ends_with(|it: char| it.is_alphanumeric() || it == '-');
        let behind = |flag: &'static str| {
            let found = text.match_indices(flag).filter(move |&(at, _)| starts_word(at));
            found.map(move |(at, _)| {
                let rest = text[at + flag.len()..].trim_start_matches([' ', '=', '"', '\'']);
                &rest[..rest.find([' ', '\t', '\r', '\n', '"', '\'', ';']).unwrap_or(rest.len())]
            })
        };
        let forced =
            ["-include", "--include ", "--include=", "--pre-include"].into_iter().flat_map(behind);
        self.defaults.forced_includes.extend(forced.map(str::to_owned));
        let mut found = Vec::new();
        for word in ["-D", "--define-macro"].into_iter().flat_map(behind) {
            // nvcc splits the value at commas. So does a call of make's, whose other parts are no names.
            let mut items = word.split(',');
            found.extend(items.next().and_then(|first| self.definition(first)));
            let names = items.filter(|item| item.starts_with(|it: char| it.is_ascii_alphabetic()));
            found.extend(names.filter_map(|item| self.definition(item)));
        }
        found
    }

    /// `NAME` or `NAME=VALUE`, with whatever closes a function call around it.
    pub fn definition<'a>(&mut self, word: &'a str) -> Option<(&'a str, &'a str)> {
        let end = word.find(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        let (name, rest) = word.split_at(end.unwrap_or(word.len()));
        if name.is_empty() || rest.starts_with('$') {
            self.defaults.is_incomplete |= self.is_live() != Some(false);
            return None;
        }
        Some((name, rest.strip_prefix('=').unwrap_or("1")))
    }

    fn switch(&self, name: &str) -> Switch {
        Switch { variable: name.to_owned(), value: self.value(name).unwrap_or_default().to_owned() }
    }
}

/// What a switch is about, in capitals: `CUDA` for `use_cuda` and for `CUDA_FOUND`.
pub(super) fn last_word(name: &str) -> String {
    let mut words = name.rsplit('_').map(str::to_ascii_uppercase);
    words.find(|word| !SWITCH_WORDS.contains(&&**word)).unwrap_or_default()
}

/// Whether all hold; `None` if that depends on one that is unknown.
pub(super) fn all(parts: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut holds = Some(true);
    for part in parts {
        holds = match part {
            Some(false) => return Some(false),
            Some(true) => holds,
            None => None,
        };
    }
    holds
}

/// The names in a build file or a script, with those of macros less their `-D`.
pub(crate) fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    words.flat_map(|word| [word, word.strip_prefix('D').unwrap_or(word)])
}
