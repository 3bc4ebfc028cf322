//! The tests by which a project selects its HIP layer, learnt from the branches that they guard.

use std::collections::BTreeMap;

use crate::syntax::{Branch, DirectiveKind, Logic, Run, Source, Token, is_nvidia_macro};
use crate::unit::Vendor;

/// Brackets deeper than this in a test are not looked into.
const DEEPEST: usize = 16;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Switches {
    /// For each term, whether it holds in the build for AMD, and in that for NVIDIA. A term is a
    /// macro's name, or the text of a comparison.
    terms: BTreeMap<String, [Option<bool>; 2]>,
    /// The macros that the sources define from other tests.
    derived: Vec<String>,
}

impl Switches {
    /// The project's own macros that its HIP build must define.
    pub fn of_hip_build(&self) -> impl Iterator<Item = &str> {
        let on = self.terms.iter().filter(|(_, holds)| holds[side(Vendor::Amd)] == Some(true));
        let names = on.map(|(term, _)| term).filter(|term| !term.contains(' '));
        names.filter(|name| !self.derived.contains(name)).map(String::as_str)
    }

    pub(super) fn note_derived(&mut self, is_defined: impl Fn(&str) -> bool) {
        self.derived = self.terms.keys().filter(|term| is_defined(term)).cloned().collect();
    }

    pub fn has(&self, name: &str) -> bool {
        self.terms.contains_key(name)
    }

    pub(super) fn holds(&self, vendor: Vendor, term: Run) -> Option<bool> {
        self.terms.get(&key(term))?[side(vendor)]
    }

    pub(super) fn is_off(&self, vendor: Vendor, name: &str) -> bool {
        self.terms.get(name).is_some_and(|holds| holds[side(vendor)] == Some(false))
    }

    /// Takes note that a vendor's build takes one of these branches, and so none before it.
    pub(super) fn note_taken(&mut self, source: &Source, branches: &[Branch], vendor: Vendor) {
        let Some((taken, earlier)) = branches.split_last() else { return };
        earlier.iter().for_each(|branch| self.note_test(source, branch, vendor, false));
        self.note_test(source, taken, vendor, true);
    }

    pub(super) fn note_test(
        &mut self,
        source: &Source,
        branch: &Branch,
        vendor: Vendor,
        holds: bool,
    ) {
        let test = branch.directive.operands(source);
        match branch.directive.kind {
            DirectiveKind::Else => {}
            DirectiveKind::Ifndef => self.note(test, vendor, !holds, 0),
            _ => self.note(test, vendor, holds, 0),
        }
    }

    fn note(&mut self, test: Run, vendor: Vendor, holds: bool, depth: usize) {
        match Logic::of(test) {
            _ if depth > DEEPEST => {}
            Logic::Not(part) => self.note(part, vendor, !holds, depth + 1),
            Logic::Any(parts) if !holds => {
                parts.into_iter().for_each(|part| self.note(part, vendor, false, depth + 1));
            }
            // Some of the parts may be about a feature, and only their names can tell.
            Logic::Any(_) | Logic::All(_) => {
                for name in test.iter().filter(|&name| is_named_after_amd(name)) {
                    self.note(name.through(name), vendor, vendor == Vendor::Amd, depth + 1);
                }
            }
            // What the compilers define is known, and differs between the passes of one build.
            Logic::Term(term) if term.iter().any(is_compilers) => {}
            Logic::Term(term) if !term.iter().any(|word| word.is_identifier()) => {}
            Logic::Term(term) => {
                self.terms.entry(key(term)).or_default()[side(vendor)].get_or_insert(holds);
            }
        }
    }
}

fn side(vendor: Vendor) -> usize {
    usize::from(vendor == Vendor::Nvidia)
}

/// `defined(X)` and `X` are one term.
fn key(term: Run) -> String {
    let words = term.iter().filter(|word| !word.is_any(&["defined", "(", ")"]));
    words.map(Token::text).collect::<Vec<_>>().join(" ")
}

fn is_compilers(name: Token) -> bool {
    let text = name.text();
    name.is_any(&["__HIPCC__", "__HIP__", "__has_include"])
        || text.starts_with("__HIP_")
        || text.starts_with("HIP_VERSION")
        || is_nvidia_macro(text) && text != "__CUDA"
}

fn is_named_after_amd(name: Token) -> bool {
    let is_word = |word: &str| ["HIP", "ROCM", "AMD", "AMDGPU"].contains(&word);
    let is_denial = |word: &str| ["NO", "NOT", "DISABLE", "WITHOUT"].contains(&word);
    let words = || name.text().split('_');
    name.is_identifier() && words().any(is_word) && !words().any(is_denial)
}
