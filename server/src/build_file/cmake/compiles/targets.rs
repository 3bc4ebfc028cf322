//! The targets of a CMake project, and the flags that their sources get.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Reader, Scope};
use crate::build_file::cmake::condition::is_true;
use crate::build_file::compiles::{Compile, Language, UNKNOWN};

/// With CMake's names for each, before and after a port.
const LANGUAGES: [(Language, &[&str]); 3] =
    [(Language::Gpu, &["CUDA", "HIP"]), (Language::Cxx, &["CXX"]), (Language::C, &["C"])];

const SEPARABLE: [&str; 2] = ["CUDA_SEPARABLE_COMPILATION", "CUHIP_SEPARABLE_COMPILATION"];

/// FindCUDA's flags, before and after a port.
const OLD_FLAGS: [&str; 2] = ["CUDA_NVCC_FLAGS", "CUHIP_HIPCC_FLAGS"];

/// The words of one command, which may hold generator expressions.
#[derive(Clone)]
pub(super) struct Item {
    role: Role,
    list: String,
    folder: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Folders,
    Macros,
    Options,
    Features,
    Libraries,
    Sources,
}

#[derive(Default)]
pub(super) struct Target {
    name: String,
    folder: PathBuf,
    own: Vec<Item>,
    /// What those get that link it.
    passed_on: Vec<Item>,
    properties: FxHashMap<String, String>,
    /// Each language's `CMAKE_…_FLAGS`, once the target's folder has been read.
    flags: Option<[String; 3]>,
}

impl Target {
    pub fn new(name: &str, scope: &Scope) -> Target {
        let standards = LANGUAGES.iter().flat_map(|row| row.1).map(|it| format!("{it}_STANDARD"));
        let properties = standards.chain(SEPARABLE.map(String::from)).filter_map(|property| {
            let default = [format!("CMAKE_{property}"), property.clone()]
                .into_iter()
                .find_map(|it| scope.variables.get(&it))?;
            Some((property, default.to_string()))
        });
        Target {
            name: name.to_owned(),
            folder: scope.folder.clone(),
            properties: properties.collect(),
            ..Target::default()
        }
    }

    pub fn seal(&mut self, scope: &Scope) {
        if self.flags.is_none() {
            self.own.splice(0..0, scope.items.iter().cloned());
            self.flags = Some(LANGUAGES.map(|(language, names)| {
                let old =
                    OLD_FLAGS.iter().filter(|_| language == Language::Gpu).map(|it| scope.get(it));
                let all = names.iter().map(|name| scope.get(&format!("CMAKE_{name}_FLAGS")));
                Vec::from_iter(all.chain(old)).join(" ").replace(';', " ")
            }));
        }
    }
}

impl Reader<'_> {
    /// Says whether the command is one that describes targets.
    pub(super) fn describe_targets(&mut self, name: &str, words: &[&str]) -> bool {
        let item = |role, words: &[&str]| Item {
            role,
            list: words.join(";"),
            folder: self.scope.folder.clone(),
        };
        let role = match name.rsplit('_').next().unwrap_or_default() {
            "directories" if name.contains("include") => Some(Role::Folders),
            "definitions" if name.contains("compile") => Some(Role::Macros),
            "definitions" | "options" if !name.contains("link") && !name.starts_with("remove") => {
                Some(Role::Options)
            }
            "features" => Some(Role::Features),
            "libraries" => Some(Role::Libraries),
            "sources" => Some(Role::Sources),
            _ => None,
        };
        let open = &mut self.targets[self.first_open_target..];
        match (name, role, words) {
            ("add_library", _, [alias, "ALIAS", other]) => {
                let passed_on = vec![item(Role::Libraries, &[other])];
                self.targets.push(Target { passed_on, ..Target::new(alias, &self.scope) });
            }
            // A project's own function for this may be defined in a file that was not read.
            (_, _, [target, sources @ ..])
                if name.contains("add_")
                    && (name.ends_with("_executable") || name.ends_with("_library")) =>
            {
                let own = vec![item(Role::Sources, sources)];
                self.targets.push(Target { own, ..Target::new(target, &self.scope) });
            }
            (_, Some(role), [target, rest @ ..]) if name.starts_with("target_") => {
                let Some(target) = open.iter_mut().rfind(|it| it.name == *target) else {
                    return true;
                };
                let is_scope = |word: &str| ["PRIVATE", "PUBLIC", "INTERFACE"].contains(&word);
                for group in rest.chunk_by(|_, next| !is_scope(next)) {
                    let item = item(role, &group[usize::from(is_scope(group[0]))..]);
                    target.own.extend((group[0] != "INTERFACE").then(|| item.clone()));
                    target.passed_on.extend((group[0] != "PRIVATE").then_some(item));
                }
            }
            (_, Some(role), _) if role != Role::Sources => self.scope.items.push(item(role, words)),
            ("set_target_properties" | "set_property", ..) => {
                let Some(at) = words.iter().position(|word| word.starts_with("PROPERT")) else {
                    return true;
                };
                for target in open.iter_mut().filter(|target| words[..at].contains(&&*target.name))
                {
                    let pairs = words[at + 1..].chunks_exact(2);
                    target
                        .properties
                        .extend(pairs.map(|pair| (pair[0].to_owned(), pair[1].to_owned())));
                }
            }
            _ => return false,
        }
        true
    }
}

pub(super) fn compiles(targets: &[Target]) -> Vec<Compile> {
    let by_name: FxHashMap<&str, &Target> = targets.iter().map(|it| (&*it.name, it)).collect();
    let mut compiles = Vec::new();
    for target in targets {
        for (index, (language, names)) in LANGUAGES.into_iter().enumerate() {
            let flags = target.flags.as_ref().and_then(|all| shlex::split(&all[index]));
            let (mut words, mut sources) = (flags.unwrap_or_default(), Vec::new());
            let standard =
                names.iter().find_map(|name| target.properties.get(&format!("{name}_STANDARD")));
            words.extend(
                standard.filter(|_| language != Language::C).map(|year| format!("-std=c++{year}")),
            );
            let is_on = |name: &&str| {
                target.properties.get(*name).is_some_and(|it| !it.contains(UNKNOWN) && is_true(it))
            };
            words.extend(
                (language == Language::Gpu && SEPARABLE.iter().any(is_on))
                    .then(|| "-rdc=true".to_owned()),
            );

            let (mut items, mut linked, mut next) =
                (Vec::from_iter(&target.own), FxHashSet::default(), 0);
            while let Some(&item) = items.get(next) {
                next += 1;
                let list = evaluated(&item.list, names);
                for word in
                    list.split(';').filter(|it| !["", "SYSTEM", "BEFORE", "AFTER"].contains(it))
                {
                    match item.role {
                        Role::Folders => {
                            words.push(format!("-I{}", item.folder.join(word).display()))
                        }
                        Role::Macros => words.push(format!("-D{}", word.trim_start_matches("-D"))),
                        Role::Options if word.contains(' ') => {
                            words.extend(
                                shlex::split(word.trim_start_matches("SHELL:")).unwrap_or_default(),
                            );
                        }
                        Role::Options => words.push(word.to_owned()),
                        // A feature is a least standard, and the compilers' own is C++17.
                        Role::Features => {
                            let feature =
                                word.split_once("_std_").filter(|it| it.1.starts_with('2'));
                            let feature =
                                feature.filter(|it| names.contains(&&*it.0.to_uppercase()));
                            words.extend(feature.map(|(_, year)| format!("-std=c++{year}")));
                        }
                        Role::Libraries => {
                            let other = by_name.get(word).filter(|it| linked.insert(&it.name));
                            items.extend(other.iter().flat_map(|other| &other.passed_on));
                        }
                        Role::Sources => sources.push(item.folder.join(word)),
                    }
                }
            }
            sources.retain(|source| Language::of_source(source) == Some(language));
            if !sources.is_empty() || target.name.is_empty() {
                // CMake escapes what nvcc would split at commas, so the flags read as clang's do.
                let program = if language == Language::Gpu { "hipcc" } else { "cc" };
                compiles.push(Compile {
                    sources,
                    ..Compile::new(&target.folder, language, program, words)
                });
            }
        }
    }
    compiles
}

/// A list with its generator expressions worked out for a language, the innermost first.
fn evaluated(list: &str, language: &[&str]) -> String {
    let (mut list, mut end) = (list.to_owned(), list.len());
    while let Some(start) = list[..end].rfind("$<") {
        let Some(length) = list[start..].find('>') else { return String::new() };
        let (name, rest) =
            list[start + "$<".len()..start + length].split_once(':').unwrap_or_default();
        let value = match name {
            "1" | "BUILD_INTERFACE" => rest,
            "0" | "INSTALL_INTERFACE" => "",
            "COMPILE_LANGUAGE" | "COMPILE_LANG_AND_ID" => {
                if rest.split(',').any(|it| language.contains(&it)) { "1" } else { "0" }
            }
            "BOOL" if !rest.contains(UNKNOWN) => {
                if is_true(rest) {
                    "1"
                } else {
                    "0"
                }
            }
            _ => UNKNOWN,
        };
        let value = value.to_owned();
        list.replace_range(start..=start + length, &value);
        end = start;
    }
    list
}
