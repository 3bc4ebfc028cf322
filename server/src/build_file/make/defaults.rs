//! The macros that a plain `make` defines.

use makefile_lossless::{
    Conditional, ConditionalBranch, ConditionalItem, Include, Makefile, MakefileItem,
    MakefileVariant, Recipe, SyntaxKind, VariableDefinition,
};
use rowan::ast::AstNode;
use rustc_hash::{FxHashMap, FxHashSet};

use super::words;
use crate::build_file::defaults::{Defaults, MacroDefault, Walk};

type Node = rowan::SyntaxNode<makefile_lossless::Lang>;

/// How deep conditionals and includes are followed, and how many includes.
const DEEPEST: usize = 48;
const MOST_INCLUDES: usize = 64;

/// A longer value is a list of flags or files, and no switch.
const LONGEST_VALUE: usize = 256;

/// Words that only a GPU build has.
const GPU_BUILD: &[&str] = &["-lcudart", "-lamdhip64", "nvcc", "hipcc", ".cu ", ".hip "];

/// Ends of the names of variables that the environment often sets.
const FROM_ENVIRONMENT: &[&str] = &["PATH", "HOME", "ROOT", "DIR", "PREFIX"];

struct Reader<'r> {
    walk: &'r mut Walk,
    included: &'r mut dyn FnMut(&str) -> Option<String>,
    includes: usize,
    /// The macros that variables hold, which count only if those reach every compile.
    held: Vec<(String, String, MacroDefault)>,
    /// For each variable, those that its value refers to.
    references: FxHashMap<String, Vec<String>>,
    /// Variables that may have lost an earlier value.
    replaced: FxHashSet<String>,
    /// The commands that run the GPU compiler, and those that run `make` again.
    compiles: Vec<String>,
    submakes: Vec<String>,
}

/// `included` gives the text of a file that is included.
pub(crate) fn defaults(text: &str, included: &mut dyn FnMut(&str) -> Option<String>) -> Defaults {
    Walk::through(|walk| {
        let mut reader = Reader {
            walk,
            included: &mut *included,
            includes: 0,
            held: Vec::new(),
            references: FxHashMap::default(),
            replaced: FxHashSet::default(),
            compiles: Vec::new(),
            submakes: Vec::new(),
        };
        reader.file(text, 0);
        reader.finish();
    })
}

impl Reader<'_> {
    fn file(&mut self, text: &str, depth: usize) {
        self.node(
            Makefile::parse_with_variant(text, MakefileVariant::GNUMake).syntax_node(),
            depth,
        );
    }

    fn node(&mut self, node: Node, depth: usize) {
        if depth > DEEPEST {
            self.walk.defaults.is_incomplete = true;
        } else if let Some(conditional) = Conditional::cast(node.clone()) {
            self.walk.open();
            conditional.branches().for_each(|branch| self.branch(&branch, depth));
            self.walk.close();
        } else if let Some(variable) = VariableDefinition::cast(node.clone()) {
            self.assignment(&variable);
        } else if let Some(include) = Include::cast(node.clone()) {
            include.paths().for_each(|path| self.include(&path, include.is_optional(), depth));
        } else if Recipe::can_cast(node.kind()) {
            self.recipe(node.text().to_string());
        } else if node.kind() == SyntaxKind::EXPRESSION_STATEMENT {
            self.note_evaluated(&node.text().to_string());
        } else {
            node.children().for_each(|child| self.node(child, depth + 1));
        }
    }

    fn branch(&mut self, branch: &ConditionalBranch, depth: usize) {
        let (kind, test) = (branch.conditional_type(), branch.condition().unwrap_or_default());
        let is_equal = || {
            let (left, right) = branch.ifeq_args()?;
            Some(self.expanded(&left)?.trim() == self.expanded(&right)?.trim())
        };
        let is_defined = || Some(!self.value(test.trim())?.is_empty());
        let (holds, tested) = match kind.as_deref() {
            None => (Some(true), Vec::new()),
            Some("ifeq") => (is_equal(), words::variables(&test).collect()),
            Some("ifneq") => (is_equal().map(|it| !it), words::variables(&test).collect()),
            Some("ifdef") => (is_defined(), vec![test.trim()]),
            Some("ifndef") => (is_defined().map(|it| !it), vec![test.trim()]),
            Some(_) => (None, Vec::new()),
        };
        self.walk.branch(holds, tested);
        for item in branch.items() {
            let node = match &item {
                ConditionalItem::Item(item) => MakefileItem::syntax(item),
                ConditionalItem::Recipe(recipe) => recipe.syntax(),
                _ => continue,
            };
            self.node(node.clone(), depth + 1);
        }
    }

    fn assignment(&mut self, variable: &VariableDefinition) {
        let (Some(name), Some(text)) = (variable.name(), variable.raw_value()) else { return };
        let operator = variable.assignment_operator().unwrap_or_default();
        if variable.is_override() && self.walk.is_live() != Some(false) {
            self.walk.stop_following(&name);
        }
        if variable.is_define() || text.contains("eval ") {
            self.note_evaluated(&text);
        }
        if operator == "?=" && self.walk.is_assigned(&name) {
            let definitions = self.walk.definitions_in(&text);
            return definitions.iter().for_each(|it| self.walk.define(it.0, MacroDefault::Unknown));
        }
        self.note_gpu_words(&text);
        let is_plain = !variable.is_target_specific()
            && !variable.is_define()
            && words::calls(&text, crate::text::Span::new(0, text.len())).is_empty();
        for (macro_name, value) in self.walk.definitions_in(&text) {
            let expanded = self.expanded(value).filter(|_| is_plain);
            let default = self.walk.default_here(expanded.as_deref(), words::last_variable(value));
            self.held.push((name.clone(), macro_name.to_owned(), default));
        }
        let is_live = self.walk.is_live();
        if operator != "+=" && is_live != Some(false) && self.walk.is_assigned(&name) {
            self.replaced.insert(name.clone());
        }
        if is_live == Some(true) && is_plain {
            let references = self.references.entry(name.clone()).or_default();
            references.extend(words::variables(&text).map(str::to_owned));
        }
        let is_known = !variable.is_target_specific() && !matches!(&*operator, "+=" | "!=");
        let value = self.expanded(&text).filter(|_| is_known);
        self.walk.assign(&name, value.map(|value| value.trim().to_owned()));
    }

    /// `$(eval …)` may run the assignments in a text.
    fn note_evaluated(&mut self, text: &str) {
        for (name, _) in self.walk.definitions_in(text) {
            let default = self.walk.default_here(None, None);
            self.walk.define(name, default);
        }
        let is_name = |it: char| it.is_ascii_alphanumeric() || it == '_';
        for (at, _) in text.match_indices('=') {
            let before = text[..at].trim_end_matches([' ', ':', '?', '+']);
            self.walk.stop_following(&before[before.trim_end_matches(is_name).len()..]);
        }
    }

    fn include(&mut self, path: &str, is_optional: bool, depth: usize) {
        if self.walk.is_live() == Some(false) {
            return;
        }
        self.includes += 1;
        let expanded = self.expanded(path).filter(|_| self.includes <= MOST_INCLUDES);
        match expanded.as_deref().and_then(|path| (self.included)(path)) {
            Some(text) => self.file(&text, depth + 1),
            // The compiler writes the files of dependencies, which set nothing.
            None if is_optional && (expanded.is_some() || path.to_lowercase().contains(".d")) => {}
            None => self.walk.defaults.is_incomplete = true,
        }
    }

    fn recipe(&mut self, text: String) {
        let is_compiler = |name: &str| {
            let value =
                self.walk.value(name).unwrap_or_default().to_lowercase() + &name.to_lowercase();
            value.contains("nvcc") || value.contains("hipcc")
        };
        let program = text.split_whitespace().next().unwrap_or_default();
        let compiles = is_compiler(program) || words::variables(program).any(is_compiler);
        self.note_gpu_words(&text);
        for (name, _) in self.walk.definitions_in(&text) {
            let default = self.walk.default_here(None, None);
            self.walk.define(name, default);
        }
        if text.contains("MAKE") || text.contains("make ") {
            self.submakes.push(text);
        } else if compiles && self.walk.is_live() != Some(false) {
            self.compiles.push(text);
        }
    }

    fn note_gpu_words(&mut self, text: &str) {
        let text = format!("{} ", text.trim_end());
        if GPU_BUILD.iter().any(|word| text.contains(word)) {
            self.walk.note_gpu_build();
        }
    }

    fn finish(mut self) {
        let commands: FxHashSet<Vec<&str>> =
            self.compiles.iter().map(|command| words::variables(command).collect()).collect();
        let reached = commands.into_iter().map(|mut pending| {
            let mut reached = FxHashSet::default();
            while let Some(name) = pending.pop() {
                if !self.replaced.contains(name) && reached.insert(name) {
                    pending.extend(
                        self.references.get(name).into_iter().flatten().map(String::as_str),
                    );
                }
            }
            reached
        });
        let everywhere = reached.reduce(|all, other| &all & &other).unwrap_or_default();
        let given: FxHashSet<&str> = (self.submakes.iter())
            .flat_map(|command| command.split_whitespace())
            .filter_map(|word| Some(word.split_once('=')?.0))
            .collect();
        for (variable, name, default) in std::mem::take(&mut self.held) {
            let is_sure = match &default {
                MacroDefault::On(..) if !everywhere.contains(&*variable) => false,
                MacroDefault::On(_, switches) | MacroDefault::Off(switches) => {
                    switches.iter().all(|switch| !given.contains(&*switch.variable))
                }
                MacroDefault::Unknown => false,
            };
            self.walk.define(&name, if is_sure { default } else { MacroDefault::Unknown });
        }
    }

    fn value(&self, name: &str) -> Option<&str> {
        let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let is_outside = FROM_ENVIRONMENT.iter().any(|end| name.ends_with(end))
            || name.starts_with("MAKE")
            || matches!(name, "CC" | "CXX");
        self.walk.value(name).filter(|_| is_name && (self.walk.is_assigned(name) || !is_outside))
    }

    /// `None` if the text has a function other than `strip`, or a variable that is unknown.
    fn expanded(&self, text: &str) -> Option<String> {
        let (mut expanded, mut end) = (String::new(), 0);
        for inside in words::references(Some(text).filter(|it| it.len() <= LONGEST_VALUE)?) {
            expanded += &text[end..inside.start - "$(".len()];
            match text[inside].strip_prefix("strip ") {
                Some(argument) => expanded += self.expanded(argument)?.trim(),
                None => expanded += self.value(&text[inside])?,
            }
            end = inside.end + ")".len();
        }
        Some(expanded + &text[end..]).filter(|it| it.len() <= LONGEST_VALUE)
    }
}
