//! What the variables of a Makefile and its relatives hold, as far as that shows without running it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::library_names;
use super::read::{Role, Statement};
use super::words::{self, DEEPEST};
use crate::build_file::note::Word;
use crate::build_file::{flags, toolkit};
use crate::flags::unquoted;
use crate::text::Span;

const HOST_COMPILERS: &[&str] = &[
    "cc", "c++", "gcc", "g++", "clang", "clang++", "icc", "icpc", "icpx", "mpicc", "mpicxx",
    "mpic++",
];

/// Programs whose arguments are no command.
const MENTIONERS: &[&str] =
    &["echo", "printf", "which", "command", "type", "test", "[", "rm", "cp"];

/// What a variable may be called that has no value here.
const NVCC_NAMES: &[&str] = &["NVCC", "CUDACC", "CUDACXX"];

const ROOT_NAMES: &[&str] = &[
    "CUDAPATH",
    "CUDAHOME",
    "CUDAROOT",
    "CUDADIR",
    "CUDAINSTALLPATH",
    "CUDATOOLKITPATH",
    "CUDATOOLKITROOTDIR",
    "CUDATOOLKITHOME",
];

#[derive(Default)]
pub(super) struct Variables<'a> {
    /// Every value that a variable is given, in whichever branch, and whether by `+=`.
    values: BTreeMap<&'a str, Vec<(&'a str, bool)>>,
    nvccs: BTreeSet<&'a str>,
    host_compilers: BTreeSet<&'a str>,
    for_nvcc: BTreeSet<&'a str>,
    library_names: BTreeSet<&'a str>,
    /// A variable can have thousands of values, and stand in hundreds of recipes.
    known_toolkits: RefCell<BTreeMap<String, bool>>,
    known_inputs: RefCell<BTreeMap<&'a str, Inputs>>,
    pub compiles_separately: bool,
    /// Whether some recipe compiles C or C++ files, so that make's own rules are not needed.
    pub has_host_recipe: bool,
    pub has_objects: bool,
    pub has_compiler_recipe: bool,
}

/// The kinds of file that a word may stand for.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Inputs {
    pub gpu_sources: bool,
    pub host_sources: bool,
    pub objects: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Compiler {
    Nvcc,
    Host,
}

impl<'a> Variables<'a> {
    pub fn of(files: &[(&'a str, &[Statement<'a>])]) -> Variables<'a> {
        let all = || files.iter().flat_map(|&(text, all)| all.iter().map(move |it| (text, it)));
        let mut this = Variables::default();
        for (text, statement) in all() {
            let (name, appends) = match statement.role {
                Role::Assignment { name, appends } => (name, appends),
                Role::Definition { name } => (name, true),
                _ => continue,
            };
            this.values.entry(name).or_default().push((&text[statement.body], appends));
        }
        // Where an earlier port has put hipcc, a new line of upstream's means nvcc.
        let is_ported =
            |(text, _): &(&str, _)| text.contains("$(CUHIP_FLAGS)") || text.contains(super::HIPCC);
        this.nvccs.extend(files.iter().any(is_ported).then_some("HIPCC"));
        this.find_compilers();

        let mut reached: Vec<&str> = Vec::new();
        for (text, statement) in all() {
            for row in words::rows(text, statement.body) {
                this.compiles_separately |= flags::asks_for_separate_compilation(&row);
                let Some((_, compiler)) = this.compiler_in(&row) else { continue };
                if let Role::Recipe { head } = statement.role {
                    this.has_compiler_recipe = true;
                    for word in &row {
                        let inputs = this.inputs(word.text, head);
                        this.has_host_recipe |= inputs.host_sources;
                        this.has_objects |= inputs.objects;
                    }
                }
                if compiler == Compiler::Nvcc {
                    reached.extend(row.iter().flat_map(|word| words::variables(word.text)));
                }
            }
        }
        this.for_nvcc = this.reached_from(reached);
        let named = all().flat_map(|(text, it)| library_names::variables(&text[it.body]));
        this.library_names = this.reached_from(named.collect());
        this
    }

    /// These variables, and those that their values refer to at any depth.
    fn reached_from(&self, mut pending: Vec<&'a str>) -> BTreeSet<&'a str> {
        let mut reached = BTreeSet::new();
        while let Some(name) = pending.pop() {
            if reached.insert(name) {
                pending.extend(self.values(name).flat_map(words::variables));
            }
        }
        reached
    }

    /// Whether the words of the variable get a `-l` where it is used.
    pub fn holds_library_names(&self, name: &str) -> bool {
        self.library_names.contains(name)
    }

    /// The first word that passes a test, of those that the variables in a text may hold.
    pub fn find_in(&self, text: &'a str, test: impl Fn(&str) -> bool) -> Option<&'a str> {
        let reached = self.reached_from(words::variables(text).collect());
        let values = reached.into_iter().flat_map(|name| self.values(name));
        values.flat_map(str::split_whitespace).find(|word| test(word))
    }

    /// The variables that recipes give to other programs, such as a linter, and never to a compiler.
    pub fn of_other_programs(&self, files: &[(&'a str, &[Statement<'a>])]) -> BTreeSet<&'a str> {
        let reached_by = |is_compiler: bool| {
            let recipes = files.iter().flat_map(|&(text, all)| {
                let recipes = all.iter().filter(|it| matches!(it.role, Role::Recipe { .. }));
                recipes.flat_map(move |recipe| words::rows(text, recipe.body))
            });
            let rows = recipes.filter(|row| self.compiler_in(row).is_some() == is_compiler);
            self.reached_from(rows.flatten().flat_map(|it| words::variables(it.text)).collect())
        };
        // With no compiler in sight, any program may be one.
        if self.has_compiler_recipe {
            &reached_by(false) - &reached_by(true)
        } else {
            BTreeSet::new()
        }
    }

    /// The compiler that a command runs, with the place of its word.
    pub fn compiler_in(&self, row: &[Word]) -> Option<(usize, Compiler)> {
        let words = row.iter().map(|word| unquoted(program(word.text)));
        let mut start = words.take_while(|word| !MENTIONERS.contains(word)).take(6);
        // A launcher, a keyword of the shell or a setting may come first.
        let mut found = None;
        let index = start.position(|word| {
            found = self.compiler(word);
            found.is_some() || word.starts_with('-') || word.ends_with(':')
        })?;
        let is_text =
            row[..index].iter().any(|word| word.text.to_ascii_uppercase().contains("ECHO"));
        Some((index, found.filter(|_| !is_text)?))
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    pub fn is_compiler(&self, name: &str) -> bool {
        self.nvccs.contains(name) || self.host_compilers.contains(name)
    }

    /// Whether the variable is nvcc in one branch and a host compiler in another.
    pub fn is_either_compiler(&self, name: &str) -> bool {
        self.nvccs.contains(name) && self.host_compilers.contains(name)
    }

    pub fn is_nvcc(&self, name: &str) -> bool {
        self.nvccs.contains(name) || !self.is_defined(name) && NVCC_NAMES.contains(&name)
    }

    /// Whether nvcc gets what the variable holds.
    pub fn is_for_nvcc(&self, name: &str) -> bool {
        let upper = name.to_ascii_uppercase();
        self.for_nvcc.contains(name)
            || upper.contains("NVCC")
            || (upper.starts_with("CU") || upper.starts_with("NV")) && upper.contains("FLAGS")
    }

    /// Whether the variable is the root of the toolkit. A project's own `CUDA_DIR` is not.
    pub fn is_toolkit(&self, name: &str) -> bool {
        let mut known = self.known_toolkits.borrow_mut();
        *known.entry(name.to_owned()).or_insert_with(|| self.leads_to_toolkit(name))
    }

    fn leads_to_toolkit(&self, name: &str) -> bool {
        let is_root = |value: &str| {
            let value = unquoted(value.trim());
            let root = toolkit::literal_root(value);
            value.trim_end_matches('/') == "$(ROCM_PATH)"
                || root.is_some_and(|root| {
                    root.start == 0 && value[root.end..].trim_matches('/').is_empty()
                })
        };
        let is_elsewhere =
            |value: &str| unquoted(value.trim()).starts_with('/') || value.contains("nvcc");
        let is_root_name =
            |name: &str| ROOT_NAMES.contains(&&*name.replace('_', "").to_ascii_uppercase());
        let is_alias = |value: &str| {
            let other = words::last_variable(value.trim())
                .filter(|it| it.len() + "$()".len() == value.trim().len());
            other.is_some_and(|other| {
                self.values(other).any(is_root) || !self.is_defined(other) && is_root_name(other)
            })
        };
        self.values(name).any(|value| is_root(value) || is_alias(value))
            || is_root_name(name) && (!self.is_defined(name) || self.values(name).any(is_elsewhere))
    }

    /// `head` is that of the rule, for `$^` and `$<`.
    pub fn inputs(&self, word: &'a str, head: &'a str) -> Inputs {
        if let Some(&known) = self.known_inputs.borrow().get(word) {
            return known;
        }
        let mut inputs = Inputs::default();
        let (mut pending, mut seen) = (vec![word], BTreeSet::new());
        while let Some(word) = pending.pop().map(unquoted) {
            if !seen.insert(word) || word.starts_with('-') {
                continue;
            }
            let listed = |text: &'a str| words::in_text(text).into_iter().map(|word| word.text);
            let (targets, prerequisites) = head.rsplit_once(':').unwrap_or_default();
            let call = words::calls(word, Span::new(0, word.len())).pop();
            match (word, call, words::last_variable(word)) {
                // A suffix rule names its source first.
                ("$<", ..) if prerequisites.trim().is_empty() => {
                    pending.extend(targets.rsplit_once('.').map(|it| it.0))
                }
                ("$<", ..) => pending.extend(listed(prerequisites).next()),
                ("$^" | "$+" | "$?", ..) => pending.extend(listed(prerequisites)),
                (_, Some(call), _) if word.ends_with([')', '}']) => {
                    let result = match call.name {
                        "patsubst" | "subst" => call.arguments.get(1),
                        "addsuffix" | "filter" => call.arguments.first(),
                        _ => call.arguments.last(),
                    };
                    pending.extend(result.into_iter().flat_map(|&result| listed(&word[result])));
                }
                (.., Some(name)) => pending.extend(self.values(name).flat_map(listed)),
                _ => match word.trim_end_matches([')', '}']).rsplit_once('.').map(|it| it.1) {
                    Some("cu" | "hip") => inputs.gpu_sources = true,
                    Some("c" | "cc" | "cpp" | "cxx" | "C") => inputs.host_sources = true,
                    Some("o" | "obj" | "a" | "so") => inputs.objects = true,
                    _ => {}
                },
            }
        }
        if ["$<", "$^", "$+", "$?"].iter().all(|of_rule| !seen.contains(of_rule)) {
            self.known_inputs.borrow_mut().insert(word, inputs);
        }
        inputs
    }

    /// A path with each variable's first value in its place; `None` if one has none.
    pub fn expanded(&self, word: &str) -> Option<String> {
        let mut word = word.to_owned();
        for _ in 0..DEEPEST {
            let Some(inside) = words::references(&word).pop() else { return Some(word) };
            let value = self.values(&word[inside.start..inside.end]).next()?.trim().to_owned();
            word.replace_range(inside.start - 2..inside.end + 1, &value);
        }
        None
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &'a str> + use<'a, '_> {
        self.values.get(name).into_iter().flatten().map(|&(value, _)| value)
    }

    fn compiler(&self, word: &str) -> Option<Compiler> {
        let name = word.rsplit(['/', ')', '}']).next().unwrap_or(word);
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-' || c == '.');
        match words::last_variable(word) {
            Some(name) if self.is_either_compiler(name) => Some(Compiler::Host),
            Some(name) if self.is_nvcc(name) => Some(Compiler::Nvcc),
            Some(name) if self.host_compilers.contains(name) || ["CC", "CXX"].contains(&name) => {
                Some(Compiler::Host)
            }
            Some(_) => None,
            None if name == "nvcc" => Some(Compiler::Nvcc),
            None => HOST_COMPILERS.contains(&name).then_some(Compiler::Host),
        }
    }

    fn find_compilers(&mut self) {
        let values =
            self.values.iter().flat_map(|(&name, all)| all.iter().map(move |it| (name, *it)));
        let values: Vec<_> = values.filter(|(_, (_, appends))| !appends).collect();
        for _ in 0..DEEPEST {
            let known = self.nvccs.len() + self.host_compilers.len();
            for &(name, (value, _)) in &values {
                let row = words::in_text(value);
                // A variable with a whole command is no compiler that others give arguments to.
                let is_command = row.iter().any(|word| ["$<", "$^", "$@"].contains(&word.text));
                let is_lookup = ["which nvcc", "-v nvcc", "bin/nvcc", " $(HIPCC)"]
                    .iter()
                    .any(|it| value.contains(it))
                    && row.len() == 1
                    && !["dir", "subst", "--version", "=%"].iter().any(|it| value.contains(it));
                match self.compiler_in(&row).filter(|&(index, _)| index < 2 && !is_command) {
                    Some((_, Compiler::Host)) => _ = self.host_compilers.insert(name),
                    Some((_, Compiler::Nvcc)) => _ = self.nvccs.insert(name),
                    None if is_lookup => _ = self.nvccs.insert(name),
                    None => {}
                }
            }
            if known == self.nvccs.len() + self.host_compilers.len() {
                break;
            }
        }
    }
}

/// A command's first word, less make's prefixes and the shell's bracket.
pub(super) fn program(word: &str) -> &str {
    let word = word.trim_start_matches(['@', '+', '(', '`']);
    word.strip_prefix('-').filter(|rest| rest.starts_with('$') || *rest == "nvcc").unwrap_or(word)
}
