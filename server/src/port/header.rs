//! Creates the compatibility header, or extends the one that is there.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::compat::{self, Piece, WarpStrategy};
use crate::project::Project;
use crate::syntax::Source;
use crate::text::line_ending;
use crate::translation::Translation;

/// What fixes need of the generated headers.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct HeaderNeeds {
    pub pieces: BTreeSet<Piece>,
    pub strategy: Option<WarpStrategy>,
    /// For a single source: the folder of its generated headers, and what they must translate.
    pub single_source_folder: Option<PathBuf>,
    pub translations: BTreeSet<Translation>,
}

impl HeaderNeeds {
    pub fn extend(&mut self, other: HeaderNeeds) {
        self.pieces.extend(other.pieces);
        self.strategy = self.strategy.or(other.strategy);
        self.translations.extend(other.translations);
    }
}

/// A new text for a generated header.
#[derive(Debug, Clone)]
pub struct HeaderChange {
    pub path: PathBuf,
    /// `None` if the file is new.
    pub old: Option<Arc<Source>>,
    pub text: String,
}

/// The compatibility header at `path` and the large pieces beside it, as far as they must change.
pub(crate) fn changes(project: &Project, path: PathBuf, needs: &HeaderNeeds) -> Vec<HeaderChange> {
    let old = project.source(&path);
    let old_text = old.as_deref().map_or("", Source::text);
    let (mut pieces, old_strategy) = (compat::pieces_in(old_text), compat::strategy_in(old_text));
    let switches = needs.strategy.zip(old_strategy).is_some_and(|(new, old)| new != old);
    let is_whole = needs.pieces.is_subset(&pieces) && !switches;
    if is_whole && !old_text.contains("#include \"cuhip_") {
        return Vec::new();
    }
    pieces.extend(&needs.pieces);
    let strategy = needs.strategy.or(old_strategy).or(project.config().warp.strategy());
    let (text, beside) = compat::render_files(&pieces, strategy.unwrap_or(WarpStrategy::Lanes32));
    let beside = beside.into_iter().map(|(name, text)| (path.with_file_name(name), text));
    let change = |(path, text): (PathBuf, String)| {
        let old = project.source(&path);
        let old_text = old.as_deref().map_or("", Source::text);
        let text = text.replace('\n', line_ending(old_text, 0));
        // While the header has all that is needed, only a file that is gone is written.
        let is_kept = is_whole && !old_text.trim().is_empty() || text == old_text;
        (!is_kept).then_some(HeaderChange { path, old, text })
    };
    [(path.clone(), text)].into_iter().chain(beside).filter_map(change).collect()
}

/// The compatibility header with its large pieces in the places of their includes.
pub(super) fn as_one_text(change: HeaderChange) -> HeaderChange {
    let strategy = compat::strategy_in(&change.text).unwrap_or(WarpStrategy::Lanes32);
    let text = compat::render(&compat::pieces_in(&change.text), strategy);
    HeaderChange { text: text.replace('\n', line_ending(&change.text, 0)), ..change }
}

/// A copy's new header with the pieces of its last one too, which a hand fix or a file from another
/// run may use. `None` if it has them all, or is not as cuhip writes it.
pub(super) fn with_pieces_of(new: &[u8], earlier: &[u8]) -> Option<Vec<u8>> {
    let (new, earlier) = (str::from_utf8(new).ok()?, str::from_utf8(earlier).ok()?);
    let strategy = compat::strategy_in(new).or(compat::strategy_in(earlier));
    let render = |pieces| compat::render_files(pieces, strategy.unwrap_or(WarpStrategy::Lanes32)).0;
    let own = compat::pieces_in(new);
    let all = &own | &compat::pieces_in(earlier);
    (all != own && render(&own) == new).then(|| render(&all).into_bytes())
}
