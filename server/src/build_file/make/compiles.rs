//! The compiles of a plain `make`.

use std::path::{Path, PathBuf};

use makefile_lossless::{
    Conditional, ConditionalBranch, ConditionalItem, Include, Makefile, MakefileVariant, Recipe,
    Rule, VariableDefinition,
};
use rowan::ast::AstNode;

use super::expansion::{UNSET, Values};
use super::variables::{Compiler, Variables};
use super::{read, words};
use crate::build_file::compiles::{Compile, LONGEST_VALUE, Language, Outside, UNKNOWN};
use crate::text::Span;

type Node = rowan::SyntaxNode<makefile_lossless::Lang>;

/// How deep conditionals and includes are followed, and how many files are read.
const DEEPEST: usize = 48;
const MOST_FILES: usize = 64;

struct Reader<'a> {
    outside: &'a Outside<'a>,
    folder: &'a Path,
    values: Values,
    texts: Vec<String>,
    /// The first line of the last rule.
    head: String,
    /// Each with the first line of its rule.
    recipes: Vec<(String, String)>,
}

pub(crate) fn compiles(makefile: &Path, outside: &Outside) -> Vec<Compile> {
    let folder = makefile.parent().unwrap_or(makefile);
    let (values, texts, head, recipes) = Default::default();
    let mut reader = Reader { outside, folder, values, texts, head, recipes };
    for name in ["CURDIR", "PWD"] {
        reader.values.texts.insert(name.to_owned(), ".".to_owned());
    }
    reader.file(makefile, 0);
    reader.finish()
}

impl Reader<'_> {
    fn file(&mut self, path: &Path, depth: usize) {
        let Some(text) =
            (self.texts.len() < MOST_FILES).then(|| (self.outside.read)(path)).flatten()
        else {
            return;
        };
        let root = Makefile::parse_with_variant(&text, MakefileVariant::GNUMake).syntax_node();
        self.texts.push(text);
        self.node(root, depth);
    }

    fn node(&mut self, node: Node, depth: usize) {
        if depth > DEEPEST {
        } else if let Some(conditional) = Conditional::cast(node.clone()) {
            self.conditional(&conditional, depth);
        } else if let Some(variable) = VariableDefinition::cast(node.clone()) {
            self.assignment(&variable);
        } else if let Some(include) = Include::cast(node.clone()) {
            for path in include.paths() {
                self.file(&self.folder.join(self.values.expand(&path).trim()), depth + 1);
            }
        } else if Recipe::can_cast(node.kind()) {
            self.recipes.push((self.head.clone(), node.text().to_string()));
        } else {
            if Rule::can_cast(node.kind()) {
                let text = joined(&node.text().to_string());
                self.head = text.split(['\n', ';', '#']).next().unwrap_or_default().to_owned();
            }
            node.children().for_each(|child| self.node(child, depth + 1));
        }
    }

    /// Where a test cannot be decided, each variable keeps what all the outcomes agree on.
    fn conditional(&mut self, conditional: &Conditional, depth: usize) {
        let mut outcomes = Vec::new();
        for branch in conditional.branches() {
            match self.holds(&branch) {
                Some(false) => {}
                Some(true) => {
                    self.branch(&branch, depth);
                    break;
                }
                None => {
                    let before = self.values.texts.clone();
                    self.branch(&branch, depth);
                    outcomes.push(std::mem::replace(&mut self.values.texts, before));
                }
            }
        }
        for outcome in outcomes {
            for (name, value) in &mut self.values.texts {
                if outcome.get(name) != Some(value) {
                    *value = agreed(value, outcome.get(name).map_or("", String::as_str));
                }
            }
            for name in outcome.into_keys() {
                self.values.texts.entry(name).or_insert_with(|| UNKNOWN.to_owned());
            }
        }
    }

    fn holds(&self, branch: &ConditionalBranch) -> Option<bool> {
        let tested = |text: &str| {
            let value = self.values.expand_with(text, &|name| self.outside.gpu_switch(name), 0);
            (!value.contains(UNKNOWN) && !value.contains('*'))
                .then(|| value.replace(UNSET, "").trim().to_owned())
        };
        let is_equal =
            || branch.ifeq_args().and_then(|(left, right)| Some(tested(&left)? == tested(&right)?));
        let is_defined =
            || Some(!tested(&format!("$({})", branch.condition()?.trim()))?.is_empty());
        match branch.conditional_type().as_deref() {
            None => Some(true),
            Some("ifeq") => is_equal(),
            Some("ifneq") => is_equal().map(|it| !it),
            Some("ifdef") => is_defined(),
            Some("ifndef") => is_defined().map(|it| !it),
            Some(_) => None,
        }
    }

    fn branch(&mut self, branch: &ConditionalBranch, depth: usize) {
        for item in branch.items() {
            match item {
                ConditionalItem::Item(item) => self.node(item.syntax().clone(), depth + 1),
                ConditionalItem::Recipe(recipe) => self.node(recipe.syntax().clone(), depth + 1),
                _ => {}
            }
        }
    }

    fn assignment(&mut self, variable: &VariableDefinition) {
        let Some(name) = variable.name().filter(|_| !variable.is_target_specific()) else { return };
        let text = joined(&variable.raw_value().unwrap_or_default());
        let old = self.values.texts.get(&name);
        let value = match (&*variable.assignment_operator().unwrap_or_default(), old) {
            ("?=", Some(_)) => return,
            ("+=", Some(old)) if old.len() > LONGEST_VALUE => return,
            ("!=", _) => UNKNOWN.to_owned(),
            ("+=", Some(old)) => format!("{old} {text}"),
            (":=" | "::=", _) => self.values.expand(&text),
            _ => text,
        };
        self.values.texts.insert(name, value.trim().to_owned());
    }

    fn finish(&self) -> Vec<Compile> {
        let statements = Vec::from_iter(self.texts.iter().map(|text| read::statements(text)));
        let files = self.texts.iter().zip(&statements).map(|(text, all)| (&**text, &all[..]));
        let variables = Variables::of(&Vec::from_iter(files));
        let mut compiles = Vec::new();
        // A generated Makefile has hundreds of rules in a row with one recipe.
        for rules in self.recipes.chunk_by(|one, other| one.1 == other.1) {
            let (recipe, heads) = (&rules[0].1, rules.iter().map(|(head, _)| &**head));
            for row in words::rows(recipe, Span::new(0, recipe.len())) {
                let program = |index: usize| {
                    format!("{} {}", row[index].text, self.values.expand(row[index].text))
                        .to_lowercase()
                };
                let (index, name) = match variables.compiler_in(&row) {
                    _ if program(0).contains("hipcc") => (0, "hipcc"),
                    Some((index, _)) if program(index).contains("nvcc") => (index, "nvcc"),
                    Some((index, Compiler::Nvcc)) => (index, "nvcc"),
                    Some((index, Compiler::Host)) => (index, "cc"),
                    None => continue,
                };
                let line = Vec::from_iter(row[index..].iter().map(|word| word.text)).join(" ");
                compiles.extend(self.compiles_of(name, heads.clone(), &line));
            }
        }
        // make's own rules.
        for (language, line) in
            [(Language::Cxx, "$(CPPFLAGS) $(CXXFLAGS)"), (Language::C, "$(CPPFLAGS) $(CFLAGS)")]
        {
            let compile = Compile::new(self.folder, language, "cc", self.words(line));
            compiles.extend((compile.command.len() > 1).then_some(compile));
        }
        compiles
    }

    /// What a command compiles as a part of each of these rules. One that names no source links.
    fn compiles_of<'h>(
        &self,
        program: &str,
        heads: impl Iterator<Item = &'h str>,
        line: &str,
    ) -> Vec<Compile> {
        let words = self.words(line);
        let in_command = sources_among(words.iter().map(String::as_str));
        let only_compiles = words.iter().any(|it| it == "-c");
        let mut compiles: Vec<Compile> = Vec::new();
        for head in heads.map(|head| self.values.expand(head)) {
            let (targets, prerequisites) = head.rsplit_once(':').unwrap_or_default();
            // A suffix rule names its source first.
            let by_suffix = targets.trim().strip_prefix('.').and_then(|it| it.split('.').next());
            let by_suffix =
                by_suffix.filter(|_| prerequisites.trim().is_empty()).map(|it| format!("*.{it}"));
            let mut sources = sources_among(prerequisites.split_whitespace());
            sources.extend(in_command.iter().cloned().chain(sources_among(by_suffix.as_deref())));
            let language = match program {
                "cc" => sources
                    .first()
                    .and_then(|it| Language::of_source(it))
                    .filter(|&it| it != Language::Gpu),
                _ if sources.is_empty() && !only_compiles && !prerequisites.contains(UNKNOWN) => {
                    None
                }
                _ => Some(Language::Gpu),
            };
            let Some(language) = language else { continue };
            match compiles.iter_mut().find(|it| it.language == language) {
                Some(same) => same.sources.append(&mut sources),
                None => {
                    let flags = words.iter().skip(1).cloned();
                    compiles.push(Compile {
                        sources,
                        ..Compile::new(self.folder, language, program, flags)
                    })
                }
            }
        }
        compiles
    }

    fn words(&self, line: &str) -> Vec<String> {
        let expanded = self.values.expand(line).replace(UNSET, UNKNOWN);
        let words = shlex::split(&expanded).unwrap_or_default().into_iter();
        // The shell would put something else there.
        words
            .map(|word| if word.contains(['$', '`']) { UNKNOWN.to_owned() } else { word })
            .collect()
    }
}

/// What is unknown in a name becomes a `*`.
fn sources_among<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<PathBuf> {
    let names = words.into_iter().filter(|word| !word.starts_with('-'));
    let names = names.map(|word| word.replace(UNSET, "").replace(UNKNOWN, "*").replace('%', "*"));
    names.map(PathBuf::from).filter(|path| Language::of_source(path).is_some()).collect()
}

/// The words that two values begin and end with, around an unknown middle.
fn agreed(one: &str, other: &str) -> String {
    let (one, other) = (whole_words(one), whole_words(other));
    let start = one.iter().zip(&other).take_while(|(a, b)| a == b).count();
    let ends = one[start..].iter().rev().zip(other[start..].iter().rev());
    let end = one.len() - ends.take_while(|(a, b)| a == b).count();
    [&one[..start], &[UNKNOWN], &one[end..]].concat().join(" ")
}

/// The words of a value, with the blanks in brackets and quotes kept inside them.
fn whole_words(text: &str) -> Vec<&str> {
    let (mut depth, mut quote) = (0usize, None);
    let words = text.split(|c: char| {
        match c {
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            '"' | '\'' if quote.is_none() => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
        c.is_whitespace() && depth == 0 && quote.is_none()
    });
    words.filter(|word| !word.is_empty()).collect()
}

fn joined(text: &str) -> String {
    text.replace("\\\r\n", " ").replace("\\\n", " ")
}
