//! Kernels' code as it was when the user pinned it.

use std::sync::Arc;

use crate::lsp::documents::DocumentKey;
use crate::lsp::kept::{Code, Topic};
use crate::lsp::kernels::Selector;
use crate::lsp::scheduler::Compiled;

/// For each file.
const MOST_PINS: usize = 16;

/// The pins of one document, the newest first.
#[derive(Clone, Default)]
pub(in crate::lsp) struct Pins(Vec<(Selector, Vec<Arc<Compiled>>)>);

impl Pins {
    /// Those that were kept for a file.
    pub(in crate::lsp) fn load(key: &DocumentKey) -> Pins {
        let kept: Option<Vec<(Selector, Vec<Code>)>> =
            key.file().and_then(|it| Topic::Pins(it).load());
        let restore = |code: Vec<Code>| code.into_iter().filter_map(Code::restore).collect();
        Pins(kept.into_iter().flatten().map(|(selector, code)| (selector, restore(code))).collect())
    }

    pub(in crate::lsp) fn save(&self, key: &DocumentKey) {
        let kept = self.0.iter().map(|(selector, code)| {
            (selector, Vec::from_iter(code.iter().map(|compiled| Code::of(compiled, selector))))
        });
        key.file().inspect(|file| Topic::Pins(file).save(&Vec::from_iter(kept)));
    }

    pub(in crate::lsp) fn add(&mut self, selector: Selector, code: Vec<Arc<Compiled>>) {
        self.0.retain(|(other, _)| *other != selector);
        self.0.insert(0, (selector, code));
        self.0.truncate(MOST_PINS);
    }

    /// The code of this kernel for each target. It may have been selected in another way then.
    pub(in crate::lsp) fn of(&self, selector: &Selector) -> Option<&[Arc<Compiled>]> {
        let is_of_it = |(own, code): &&(Selector, Vec<Arc<Compiled>>)| {
            code.iter().any(|compiled| {
                let pinned = own.find(compiled);
                selector.find(compiled).iter().any(|kernel| pinned.contains(kernel))
            })
        };
        self.0.iter().find(is_of_it).map(|(_, code)| &code[..])
    }
}
