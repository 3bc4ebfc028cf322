//! What the user chose in the editor, kept in cuhip's cache folder for the next server. Nothing of
//! it goes into a repository. What cannot be read is simply not there.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::kernels::{Selector, Shape, shape_of_launches};
use super::scheduler::Compiled;
use super::views::write_file;
use crate::listing::{Kernel, Listing, StoredListing};
use crate::syntax::Source;
use crate::toolchain::cache_dir;

/// How long a choice outlasts its last use.
const LIFETIME: Duration = Duration::from_secs(90 * 24 * 3600);

/// What a choice is of, and for which file, folder or view.
#[derive(Debug, Clone, Copy)]
pub(super) enum Topic<'a> {
    Targets(&'a Path),
    Choices(&'a Path),
    Pins(&'a Path),
    View(&'a str),
}

/// Some kernels' code, with the text and the launches that it had.
#[derive(Serialize, Deserialize)]
pub(super) struct Code {
    listing: StoredListing,
    text: String,
    path: PathBuf,
    launches: Vec<(Selector, Shape)>,
}

impl Topic<'_> {
    pub(super) fn load<T: DeserializeOwned>(self) -> Option<T> {
        let path = self.path()?;
        _ = File::open(&path).ok()?.set_modified(SystemTime::now());
        serde_json::from_slice(&fs::read(path).ok()?).ok()
    }

    pub(super) fn save(self, value: &impl Serialize) {
        if let (Some(path), Ok(text)) = (self.path(), serde_json::to_string(value)) {
            write_file(&path, &text);
        }
    }

    fn path(self) -> Option<PathBuf> {
        let (kind, subject) = match self {
            Topic::Targets(folder) => ("targets", folder.as_os_str()),
            Topic::Choices(file) => ("choices", file.as_os_str()),
            Topic::Pins(file) => ("pins", file.as_os_str()),
            Topic::View(uri) => ("view", uri.as_ref()),
        };
        let hash = blake3::hash(subject.as_encoded_bytes()).to_hex();
        Some(folder()?.join(format!("{hash:.32}.{kind}.json")))
    }
}

pub(super) fn forget_old() {
    for entry in folder().into_iter().flat_map(fs::read_dir).flatten().flatten() {
        let age = entry.metadata().ok().and_then(|it| it.modified().ok()?.elapsed().ok());
        if age > Some(LIFETIME) {
            _ = fs::remove_file(entry.path());
        }
    }
}

fn folder() -> Option<PathBuf> {
    Some(cache_dir()?.join("kept"))
}

impl Code {
    pub(super) fn of(compiled: &Compiled, selector: &Selector) -> Code {
        let kernels = Vec::from_iter(selector.find(compiled).into_iter().cloned());
        let launch = |kernel: &Kernel| {
            let shape = shape_of_launches(&compiled.launches, kernel, compiled);
            (Selector::Name(kernel.symbol.clone()), shape)
        };
        let launches = kernels.iter().map(launch).collect();
        let listing = Listing { kernels, ..Listing::new(compiled.listing.target.clone()) };
        let (text, path) = (compiled.source.text().to_owned(), compiled.path.clone());
        Code { listing: StoredListing::new(&listing), text, path, launches }
    }

    pub(super) fn restore(self) -> Option<Arc<Compiled>> {
        Some(Arc::new(Compiled {
            source: Arc::new(Source::new(self.text)),
            path: self.path,
            given_launches: self.launches,
            ..Compiled::without_source(self.listing.into_listing()?)
        }))
    }
}
