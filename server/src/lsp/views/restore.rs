//! What a view shows, kept under its URI, so that an editor's tab outlives the server.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tower_lsp::lsp_types::Url;

use super::{Built, Fixed, Origin, Side};
use crate::listing::Target;
use crate::lsp::documents::DocumentKey;
use crate::lsp::kept::{Code, Topic};
use crate::lsp::kernels::Selector;

#[derive(Serialize, Deserialize)]
struct KeptSide {
    origin: KeptOrigin,
    selector: Selector,
    instance: Option<String>,
    target: Target,
}

#[derive(Serialize, Deserialize)]
enum KeptOrigin {
    Source(PathBuf),
    Built(Built),
    Fixed { label: String, code: Code },
}

/// `None` while some code is still awaited, and for a buffer that is no file.
pub(super) fn save(uri: &Url, sides: &[Side]) -> Option<()> {
    let keep = |Side { origin, selector, instance, target }: Side| {
        let origin = match origin {
            Origin::Followed(key) => KeptOrigin::Source(key.file()?.to_owned()),
            Origin::Built(built) => KeptOrigin::Built(built),
            Origin::Fixed(fixed) => KeptOrigin::Fixed {
                label: fixed.label.clone(),
                code: Code::of(fixed.code()?, &selector),
            },
        };
        Some(KeptSide { origin, selector, instance, target })
    };
    Topic::View(uri.as_str()).save(&sides.iter().cloned().map(keep).collect::<Option<Vec<_>>>()?);
    Some(())
}

pub(super) fn load(uri: &Url) -> Option<Vec<Side>> {
    let restore = |KeptSide { origin, selector, instance, target }| {
        let origin = match origin {
            KeptOrigin::Source(path) => Origin::Followed(DocumentKey::File(path)),
            KeptOrigin::Built(built) => Origin::Built(built),
            KeptOrigin::Fixed { label, code } => Origin::Fixed(Fixed::of(label, code.restore()?)),
        };
        Some(Side { origin, selector, instance, target })
    };
    let sides: Vec<KeptSide> = Topic::View(uri.as_str()).load()?;
    sides.into_iter().map(restore).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
}
