//! What one file shows of a HIP layer. Every file that sees it asks, so it is kept in the source.

use super::{Source, Token};
use crate::api;
use crate::unit::Vendor;

/// How many places of a name are looked at for its definition.
const MOST_PLACES: usize = 4;

#[derive(Debug, Default)]
pub(crate) struct HipSigns {
    /// Where one vendor's name is defined as the other's, in order, each with the vendor that needs it.
    pub aliases: Vec<(usize, Vendor)>,
    pub has_hip_include: bool,
    /// Whether an include or an alias stands under a conditional.
    pub may_choose: bool,
    /// Whether it is the compatibility header, or a filter's output with that text inside.
    pub has_compat_text: bool,
}

impl HipSigns {
    pub fn is_empty(&self) -> bool {
        self.aliases.is_empty() && !self.has_hip_include
    }
}

impl Source {
    pub(crate) fn hip_signs(&self) -> &HipSigns {
        self.hip_signs.get_or_init(|| {
            let mut signs = HipSigns::default();
            for name in self.names() {
                signs.has_compat_text |= name.starts_with("CUHIP_HAS_");
                let is_hips = name.starts_with("hip") || name.starts_with("HIP");
                let Some(entry) = is_hips.then(|| api::by_hip(name)).flatten() else { continue };
                if entry.kind != api::Kind::Namespace && self.mentions(entry.cuda) {
                    signs.aliases.extend(alias(self, entry.cuda, name).map(|it| (it, Vendor::Amd)));
                    signs
                        .aliases
                        .extend(alias(self, name, entry.cuda).map(|it| (it, Vendor::Nvidia)));
                }
            }
            signs.aliases.sort_by_key(|&(offset, _)| offset);
            let includes = self.includes();
            signs.has_hip_include = includes.iter().any(|include| {
                ["hip", "roc", "rccl"].iter().any(|start| include.path.starts_with(start))
                    && api::hip_header(&include.path).is_some()
            });
            let mut places =
                includes.iter().map(|it| it.span.start).chain(signs.aliases.iter().map(|it| it.0));
            signs.may_choose = places.any(|offset| !self.is_unconditional(offset));
            signs
        })
    }
}

/// Where a macro, a `typedef`, a `using` or a constant makes `name` stand for `meaning`.
fn alias(source: &Source, name: &str, meaning: &str) -> Option<usize> {
    let is_alias = |name: &Token| match name.previous() {
        Some(word) if word.is("define") => {
            source.macro_at(name.span().start).is_some_and(|found| found.body.contains(meaning))
        }
        Some(word) if word.is(meaning) => word.previous_text() == "typedef",
        _ => name.followed_by("=").is_some_and(|sign| sign.next_text() == meaning),
    };
    source.occurrences(name).take(MOST_PLACES).find(is_alias).map(|name| name.span().start)
}
