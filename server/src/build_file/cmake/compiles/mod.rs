//! The compiles of a CMake project that is configured with no options.
//!
//! This file follows the flow of the commands, and `targets` gathers what they say of the sources.
//! A branch that may or may not be taken counts for the targets that it makes, and for no others.

mod targets;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use targets::{Item, Target};

use super::{condition, read};
use crate::build_file::compiles::{Compile, LONGEST_VALUE, MOST_STEPS, Outside, UNKNOWN};

type Variables = FxHashMap<String, Rc<str>>;

/// How deep blocks, calls and files are followed, and how many files are read.
const DEEPEST: usize = 48;
const MOST_FILES: usize = 1024;

const LISTS: &str = "CMakeLists.txt";

/// What CMake sets on Linux, of what tests ask for.
const PLATFORM: [(&str, &str); 6] = [
    ("UNIX", "1"),
    ("LINUX", "1"),
    ("CMAKE_SYSTEM_NAME", "Linux"),
    ("WIN32", ""),
    ("MSVC", ""),
    ("APPLE", ""),
];

#[derive(Clone)]
struct Command {
    name: String,
    /// Each with whether it is in quotes.
    arguments: Vec<(String, bool)>,
    has_brackets: bool,
}

/// What a folder inherits, and does not give back.
#[derive(Clone, Default)]
struct Scope {
    variables: Variables,
    items: Vec<Item>,
    folder: PathBuf,
}

struct Reader<'a> {
    outside: &'a Outside<'a>,
    scope: Scope,
    targets: Vec<Target>,
    /// The targets before this one were made outside the innermost branch that is in doubt.
    first_open_target: usize,
    /// The body of each function and macro, behind the command that opens it.
    definitions: FxHashMap<String, Rc<[Command]>>,
    steps: usize,
    files: usize,
    depth: usize,
}

pub(crate) fn compiles(folder: &Path, outside: &Outside) -> Vec<Compile> {
    let (scope, targets, first_open_target, definitions, steps, files, depth) = Default::default();
    let mut reader =
        Reader { outside, scope, targets, first_open_target, definitions, steps, files, depth };
    PLATFORM.iter().for_each(|(name, value)| reader.set(name, value));
    reader.set("CMAKE_SOURCE_DIR", &folder.to_string_lossy());
    reader.folder(folder);
    targets::compiles(&reader.targets)
}

impl Reader<'_> {
    fn folder(&mut self, folder: &Path) {
        let (outer, first) = (self.scope.clone(), self.targets.len());
        self.scope.folder = folder.to_owned();
        self.set("CMAKE_CURRENT_SOURCE_DIR", &folder.to_string_lossy());
        self.file(&folder.join(LISTS));
        // This one has no sources, and stands for the files that no target is known to have.
        self.targets.push(Target::new("", &self.scope));
        self.close(first, outer);
    }

    /// Ends a scope, whose targets then have all that it has set.
    fn close(&mut self, first_target: usize, outer: Scope) -> Scope {
        self.targets[first_target..].iter_mut().for_each(|target| target.seal(&self.scope));
        std::mem::replace(&mut self.scope, outer)
    }

    fn file(&mut self, path: &Path) {
        let Some(text) = (self.files < MOST_FILES).then(|| (self.outside.read)(path)).flatten()
        else {
            return;
        };
        self.files += 1;
        let commands =
            read::commands(&text).unwrap_or_default().into_iter().map(|command| Command {
                arguments: command
                    .arguments
                    .iter()
                    .map(|it| (it.text.to_owned(), it.span != it.inner))
                    .collect(),
                has_brackets: text.as_str()[command.span].matches('(').count() > 1,
                name: command.name,
            });
        let outer = self.get("CMAKE_CURRENT_LIST_DIR").to_owned();
        self.set("CMAKE_CURRENT_LIST_DIR", &path.parent().unwrap_or(path).to_string_lossy());
        self.run(&Vec::from_iter(commands));
        self.set("CMAKE_CURRENT_LIST_DIR", &outer);
    }

    fn run(&mut self, mut commands: &[Command]) {
        self.depth += 1;
        while let Some(command) =
            commands.first().filter(|_| self.depth < DEEPEST && self.steps < MOST_STEPS)
        {
            let parts = parts_of_block(commands);
            let length = parts.iter().map(|part| part.len()).sum::<usize>();
            self.steps += 1 + length / 16;
            let words = self.words(command);
            match (&*command.name, &words[..]) {
                ("if", _) => self.branches(&parts),
                ("function" | "macro", [name, ..]) => {
                    _ = self.definitions.insert(name.to_lowercase(), parts[0].into())
                }
                ("foreach", [name, items @ ..]) => self.each(name, items, &parts[0][1..]),
                _ => self.command(&command.name, &words),
            }
            commands =
                commands.get(length + usize::from(opens_block(command))..).unwrap_or_default();
        }
        self.depth -= 1;
    }

    fn branches(&mut self, branches: &[&[Command]]) {
        let mut outcomes = Vec::new();
        for (test, body) in branches.iter().filter_map(|branch| branch.split_first()) {
            let words = Vec::from_iter(test.arguments.iter().map(|(text, _)| &**text));
            let value = |name: &str| {
                let value = self.outside.gpu_switch(name).or(self
                    .scope
                    .variables
                    .get(name)
                    .map(|it| &**it))?;
                Some((!value.contains(UNKNOWN)).then(|| value.to_owned()))
            };
            let holds =
                if test.name == "else" { Some(true) } else { condition::holds(&words, &value) };
            let holds = holds.filter(|_| !test.has_brackets);
            match holds {
                Some(false) => continue,
                Some(true) if outcomes.is_empty() => return self.run(body),
                _ => outcomes.push(self.outcome(body)),
            }
            if holds == Some(true) {
                return self.keep_agreed(&outcomes);
            }
        }
        if !outcomes.is_empty() {
            outcomes.push(self.scope.variables.clone());
            self.keep_agreed(&outcomes);
        }
    }

    fn in_doubt(&mut self, body: &[Command]) {
        let outcomes = [self.outcome(body), self.scope.variables.clone()];
        self.keep_agreed(&outcomes);
    }

    /// The variables as they would be after commands that may or may not run.
    fn outcome(&mut self, body: &[Command]) -> Variables {
        let (outer, first) = (self.scope.clone(), self.targets.len());
        let first_open = std::mem::replace(&mut self.first_open_target, first);
        self.run(body);
        self.first_open_target = first_open;
        self.close(first, outer).variables
    }

    /// Each variable keeps the words that it begins with in all the outcomes.
    fn keep_agreed(&mut self, outcomes: &[Variables]) {
        let changed = outcomes.iter().flatten();
        let changed = changed.filter(|&(name, new)| self.scope.variables.get(name) != Some(new));
        for (name, new) in Vec::from_iter(changed) {
            let values = outcomes.iter().map(|outcome| outcome.get(name).map(|it| &**it));
            let value = values.collect::<Option<Vec<_>>>().and_then(|all| agreed(new, &all));
            self.set(name, value.as_deref().unwrap_or(UNKNOWN));
        }
    }

    fn each(&mut self, name: &str, items: &[String], body: &[Command]) {
        let items = match Vec::from_iter(items.iter().map(String::as_str))[..] {
            ["IN", "LISTS", ref lists @ ..] => {
                Vec::from_iter(lists.iter().map(|it| self.get(it))).join(";")
            }
            ["IN", "ITEMS", ref items @ ..] => items.join(";"),
            ["IN" | "RANGE", ..] => UNKNOWN.to_owned(),
            ref items => items.join(";"),
        };
        for item in items.split(';').filter(|item| !item.is_empty()) {
            self.set(name, item);
            if item.contains(UNKNOWN) { self.in_doubt(body) } else { self.run(body) }
        }
    }

    fn command(&mut self, name: &str, words: &[String]) {
        let words = Vec::from_iter(words.iter().map(String::as_str));
        let is_set = |name: &str| self.scope.variables.contains_key(name);
        let folder = self.scope.folder.clone();
        match (name, &words[..]) {
            _ if let Some(definition) = self.definitions.get(name) => {
                self.call(&definition.clone(), &words)
            }
            ("option", [name, ..]) | ("set", [name, .., "CACHE", _, _]) if is_set(name) => {}
            ("option", [name, _, value]) => self.set(name, value),
            ("option", [name, ..]) => self.set(name, "OFF"),
            ("set" | "unset", [name, values @ ..]) => {
                let values = values.split(|it| ["CACHE", "PARENT_SCOPE"].contains(it)).next();
                self.set(name, &values.unwrap_or_default().join(";"));
            }
            ("list", ["APPEND", name, items @ ..]) => {
                self.set(name, &format!("{};{}", self.get(name), items.join(";")))
            }
            ("string", ["APPEND", name, items @ ..]) => {
                self.set(name, &(self.get(name).to_owned() + &items.concat()))
            }
            ("string", ["TOUPPER", text, name]) => self.set(name, &text.to_ascii_uppercase()),
            ("string", ["TOLOWER", text, name]) => self.set(name, &text.to_ascii_lowercase()),
            ("file", ["GLOB" | "GLOB_RECURSE", name, patterns @ ..]) => {
                let patterns =
                    patterns.iter().map(|it| folder.join(it).to_string_lossy().into_owned());
                self.set(name, &Vec::from_iter(patterns).join(";"));
            }
            ("project", [name, ..]) => {
                self.set("PROJECT_NAME", name);
                for variable in ["PROJECT", name] {
                    self.set(&format!("{variable}_SOURCE_DIR"), &folder.to_string_lossy());
                }
            }
            ("add_subdirectory", [below, ..]) => self.folder(&folder.join(below)),
            ("include", [file, ..]) if file.ends_with(".cmake") => self.file(&folder.join(file)),
            ("include", [module, ..]) => {
                let folders = self.get("CMAKE_MODULE_PATH").to_owned();
                folders
                    .split(';')
                    .for_each(|it| self.file(&folder.join(it).join(format!("{module}.cmake"))));
            }
            ("message" | "mark_as_advanced", _) => {}
            _ if self.describe_targets(name, &words) => {}
            // Any other command may set a variable that it is given by name.
            _ => Vec::from_iter(
                words.iter().filter(|word| self.scope.variables.contains_key(**word)),
            )
            .into_iter()
            .for_each(|word| self.set(word, UNKNOWN)),
        }
    }

    /// A macro's variables stay set, and a function's only if it gives them back.
    fn call(&mut self, definition: &[Command], words: &[&str]) {
        let [head, body @ ..] = definition else { return };
        let outer = self.scope.variables.clone();
        let parameters = head.arguments.get(1..).unwrap_or_default();
        parameters.iter().zip(words).for_each(|((name, _), word)| self.set(name, word));
        self.set("ARGV", &words.join(";"));
        self.set("ARGN", &words.get(parameters.len()..).unwrap_or_default().join(";"));
        self.run(body);
        if head.name == "function" {
            let inner = std::mem::replace(&mut self.scope.variables, outer);
            let given = body
                .iter()
                .filter(|it| it.arguments.last().is_some_and(|last| last.0 == "PARENT_SCOPE"));
            for name in given.map(|command| expanded(&command.arguments[0].0, &inner)) {
                self.set(&name, inner.get(&name).map_or(UNKNOWN, |it| it));
            }
        }
    }

    fn words(&self, command: &Command) -> Vec<String> {
        let mut words = Vec::new();
        for (text, is_quoted) in &command.arguments {
            let text = expanded(text, &self.scope.variables);
            match is_quoted {
                true => words.push(text),
                false => {
                    words.extend(text.split(';').filter(|it| !it.is_empty()).map(String::from))
                }
            }
        }
        words
    }

    fn get(&self, name: &str) -> &str {
        self.scope.get(name)
    }

    fn set(&mut self, name: &str, value: &str) {
        let value = if value.len() > LONGEST_VALUE { UNKNOWN } else { value };
        self.scope.variables.insert(name.to_owned(), value.into());
    }
}

impl Scope {
    fn get(&self, name: &str) -> &str {
        self.variables.get(name).map_or("", |value| value)
    }
}

/// A variable that these files do not set may come from a package or the environment.
fn expanded(text: &str, variables: &Variables) -> String {
    let mut text = text.replace("$ENV{", "${ENV:").replace("\\\"", "\"");
    // Going backwards, a name's own variables come first, and no value is read again.
    let mut end = text.len();
    while let Some(start) = text[..end].rfind("${") {
        let Some(length) = text[start..].find('}').filter(|_| text.len() <= LONGEST_VALUE) else {
            return UNKNOWN.to_owned();
        };
        let value =
            variables.get(&text[start + "${".len()..start + length]).map_or(UNKNOWN, |it| it);
        text.replace_range(start..=start + length, value);
        end = start;
    }
    text
}

fn agreed(one: &str, all: &[&str]) -> Option<String> {
    const SEPARATORS: [char; 2] = [' ', ';'];
    if all.iter().all(|&other| other == one) {
        return Some(one.to_owned());
    }
    let shared = |other: &&str| {
        let words = one.split(SEPARATORS).zip(other.split(SEPARATORS));
        words.take_while(|(a, b)| a == b).map(|(word, _)| word.len() + 1).sum::<usize>()
    };
    let start = &one[..all.iter().map(shared).min()?.checked_sub(1)?];
    start.matches('"').count().is_multiple_of(2).then(|| format!("{start};{UNKNOWN}"))
}

fn opens_block(command: &Command) -> bool {
    ["if", "foreach", "while", "function", "macro"].contains(&&*command.name)
}

/// The first command with its block, less the command that ends that, cut before each other branch.
fn parts_of_block(commands: &[Command]) -> Vec<&[Command]> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (index, command) in commands.iter().enumerate().take_while(|_| opens_block(&commands[0])) {
        let ends = ["endif", "endforeach", "endwhile", "endfunction", "endmacro"]
            .contains(&&*command.name);
        if depth == 1 && (ends || command.name.starts_with("else")) {
            parts.push(&commands[start..index]);
            start = index;
        }
        depth += i32::from(opens_block(command)) - i32::from(ends);
        if depth == 0 {
            break;
        }
    }
    if parts.is_empty() { vec![&commands[..1]] } else { parts }
}
