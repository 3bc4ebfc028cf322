//! The macros that a CMake project defines when it is configured with no options.

use super::condition::{self, variable};
use super::read::{self, Command};
use crate::build_file::defaults::{Defaults, Walk};

/// Commands that read the variables which they name, and set none.
const READERS: &[&str] = &["message", "mark_as_advanced", "add_feature_info"];

/// The texts are those of the `CMakeLists.txt` files from the top down to one folder.
pub(crate) fn defaults(texts: &[&str]) -> Defaults {
    let files: Result<Vec<_>, _> = texts.iter().map(|text| read::commands(text)).collect();
    let Ok(files) = files else { return Defaults { is_incomplete: true, ..Defaults::default() } };
    let is_target =
        |it: &&Command| it.name.ends_with("add_executable") || it.name.ends_with("add_library");
    let has_one_target = files.iter().flatten().filter(is_target).count() == 1;
    Walk::through(|walk| {
        for (text, commands) in texts.iter().zip(&files) {
            commands.iter().for_each(|command| run(walk, text, command, has_one_target));
        }
    })
}

fn run(walk: &mut Walk, text: &str, command: &Command, has_one_target: bool) {
    let words = Vec::from_iter(command.arguments.iter().map(|argument| argument.text));
    match &*command.name {
        name @ ("if" | "elseif") => {
            if name == "if" {
                walk.open();
            }
            // The reader drops the brackets that group a test.
            let is_flat = text[command.span].matches('(').count() == 1;
            let tested = words.iter().map(|word| variable(word).unwrap_or(word));
            let tested = Vec::from_iter(tested.filter(|name| walk.is_assigned(name)));
            walk.branch(holds(walk, &words).filter(|_| is_flat), tested);
        }
        "else" => walk.branch(Some(true), []),
        "function" | "macro" | "foreach" | "while" => {
            // A loop over the names of variables may set each.
            let looped =
                words.iter().filter(|word| command.name == "foreach" && walk.is_assigned(word));
            Vec::from_iter(looped).into_iter().for_each(|name| walk.stop_following(name));
            walk.open();
            walk.branch(None, []);
        }
        "endif" | "endfunction" | "endmacro" | "endforeach" | "endwhile" => walk.close(),
        _ => {
            definitions(walk, command, &words, has_one_target);
            assignments(walk, command, &words);
        }
    }
}

fn definitions(walk: &mut Walk, command: &Command, words: &[&str], has_one_target: bool) {
    let name = &*command.name;
    let enables_gpu = matches!(name, "enable_language" | "find_package" | "project")
        && words.iter().any(|word| ["CUDA", "CUDAToolkit", "HIP", "hip"].contains(word));
    if enables_gpu || words.iter().any(|word| word.ends_with(".cu") || word.ends_with(".hip")) {
        walk.note_gpu_build();
    }
    if name == "target_precompile_headers" {
        let headers = words.iter().skip(1).filter(|word| word.contains('.'));
        walk.defaults.forced_includes.extend(headers.map(|it| it.trim_end_matches('>').to_owned()));
    }
    let is_everywhere = match name {
        "add_definitions" | "add_compile_definitions" => true,
        "target_compile_definitions" => has_one_target,
        _ => false,
    };
    let mut found = Vec::new();
    let line = words.join(" ");
    found.extend(walk.definitions_in(&line));
    if name.ends_with("compile_definitions") {
        let bare = words.iter().skip(usize::from(name.starts_with("target")));
        // A generator expression has its macros behind colons.
        let bare =
            bare.flat_map(|word| word.split(':')).filter(|word| !word.starts_with(['-', '$']));
        found.extend(bare.filter_map(|word| walk.definition(word)));
    } else if matches!(name, "set" | "list") {
        // A list may be one of macros.
        let items = words.iter().skip(if name == "set" { 1 } else { 2 });
        let names = items.filter(|word| word.starts_with(|it: char| it.is_ascii_uppercase()));
        found.extend(names.map(|word| word.split_once('=').unwrap_or((word, "1"))));
    }
    for (name, value) in found {
        let read = variable(value);
        let value = expanded(walk, value).filter(|_| is_everywhere && !line.contains("$<"));
        let default = walk.default_here(value, read);
        walk.define(name, default);
    }
}

fn assignments(walk: &mut Walk, command: &Command, words: &[&str]) {
    match (&*command.name, words) {
        ("option", [name, ..]) | ("set", [name, _, "CACHE", _, _]) if walk.is_assigned(name) => {}
        ("option", [name] | [name, _]) => walk.assign(name, Some("OFF".to_owned())),
        ("option", [name, _, value]) | ("set", [name, value] | [name, value, "CACHE", ..]) => {
            let value = expanded(walk, value).map(str::to_owned);
            walk.assign(name, value);
        }
        (name, _) if READERS.contains(&name) || name.ends_with("definitions") => {}
        ("set", [name, ..]) => walk.assign(name, None),
        // Any other command may set a variable that it is given by name.
        _ => {
            let named = Vec::from_iter(words.iter().filter(|word| walk.is_assigned(word)));
            named.into_iter().for_each(|name| walk.assign(name, None));
        }
    }
}

fn holds(walk: &Walk, words: &[&str]) -> Option<bool> {
    // A variable that these files do not set may come from a package or a module.
    let value = |name: &str| walk.is_assigned(name).then(|| walk.value(name).map(str::to_owned));
    condition::holds(words, &value)
}

fn expanded<'a>(walk: &'a Walk, word: &'a str) -> Option<&'a str> {
    match variable(word) {
        Some(name) => walk.value(name).filter(|_| walk.is_assigned(name)),
        None => Some(word).filter(|word| !word.contains('$')),
    }
}
