//! The project's headers that a file includes and that still need their port.
//!
//! A compile ports them in memory, so nothing else shows that the file on the disk does not build.

use std::any::Any;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex, Weak};

use rustc_hash::FxHashSet;

use super::documents::file_name;
use super::server::lock;
use crate::project::{self, Project};
use crate::rules::{File, Finding, Need, RUNTIME_HEADER, Related, Severity, UNPORTED_HEADER};
use crate::syntax::{Dialect, FileKind, Source};
use crate::text::Span;
use crate::unit::Vendor;

pub(super) struct OwnHeader {
    pub(super) path: PathBuf,
    /// The include of the file that leads to it.
    include: Span,
    lack: Lack,
}

#[derive(Clone)]
enum Lack {
    /// With the first thing that a port would mend.
    Port(Related),
    /// Its buffer is ported, and the file on the disk is not.
    Save,
}

impl OwnHeader {
    pub(super) fn needs_port(&self) -> bool {
        matches!(self.lack, Lack::Port(_))
    }
}

/// The headers in the order first met. Includes that only NVIDIA's compiler sees are not followed.
pub(super) fn unported(project: &Project, file: &File) -> Vec<OwnHeader> {
    let mut seen = FxHashSet::from_iter([file.path.clone()]);
    let mut found = Vec::new();
    for (include, first) in includes_for_amd(file) {
        let mut pending = vec![first];
        while let Some(path) = pending.pop() {
            if seen.insert(path.clone())
                && let Some(header) = project.file(&path)
            {
                pending.extend(includes_for_amd(&header).into_iter().rev().map(|(_, path)| path));
                found.extend(lack_of(project, header).map(|lack| OwnHeader {
                    path,
                    include,
                    lack,
                }));
            }
        }
    }
    found
}

/// A warning on each include that leads to such a header, once the file itself is ported.
pub(super) fn findings(project: &Project, file: &File, own: &[Finding]) -> Vec<Finding> {
    let is_ported = match file.source.dialect() {
        Dialect::Hip => true,
        Dialect::Mixed => own.iter().all(|finding| finding.safe_fix().is_none()),
        Dialect::Cuda | Dialect::Plain => {
            file.kind() == Some(FileKind::HipSource)
                || project.single_source_folder(&file.path).is_some()
        }
    };
    if !is_ported || project.is_excluded(&file.path) {
        return Vec::new();
    }
    let headers = unported(project, file);
    let by_include = headers.chunk_by(|left, right| left.include == right.include);
    project.reported(&file.source, by_include.map(warning).collect())
}

fn warning(headers: &[OwnHeader]) -> Finding {
    let first = headers.iter().find(|header| header.needs_port()).unwrap_or(&headers[0]);
    let name = file_name(&first.path);
    let message = match first.lack {
        Lack::Port(_) => format!("`{name}` is not ported yet, and the HIP build needs it to be"),
        Lack::Save => format!("the port of `{name}` is not saved, so the HIP build lacks it"),
    };
    let related = headers.iter().filter_map(|header| match &header.lack {
        Lack::Port(place) => Some(place.clone()),
        Lack::Save => None,
    });
    let finding = Finding::warning(first.include, message).with_related(related);
    Finding { rule: UNPORTED_HEADER.name, ..finding }
}

fn includes_for_amd(file: &File) -> Vec<(Span, PathBuf)> {
    let own =
        file.includes().filter_map(|(include, path)| Some((include.path_span, path?.clone())));
    own.filter(|(span, _)| !file.source.is_guarded_from(Vendor::Amd, span.start)).collect()
}

/// The answer is kept, so that a keystroke in a file does not check all its headers. A closed header
/// that lacks nothing is known by its text, which the project keeps until the file changes. Any other
/// is known by its `File`, which the project makes anew whenever anything changes on the disk.
fn lack_of(project: &Project, header: Arc<File>) -> Option<Lack> {
    type Identity = Arc<dyn Any + Send + Sync>;
    type Entry = (Weak<dyn Any + Send + Sync>, Option<Lack>);
    static KNOWN: LazyLock<Mutex<HashMap<usize, Entry>>> = LazyLock::new(Mutex::default);
    let address = |identity: &Identity| Arc::as_ptr(identity).addr();
    let identities: [Identity; 2] = [header.source.clone(), header.clone()];
    let recall = |identity| lock(&KNOWN).get(&address(identity)).map(|(_, lack)| lack.clone());
    if let Some(lack) = identities.iter().find_map(recall) {
        return lack;
    }
    let is_open = project.has_buffer(&header.path);
    let lack = first_to_port(project, &header, &header.source).map(Lack::Port).or_else(|| {
        is_open.then_some(())?;
        let (saved, _) = project::read(&header.path).ok()?;
        (saved != header.source.text()).then_some(())?;
        first_to_port(project, &header, &Arc::new(Source::new(saved))).map(|_| Lack::Save)
    });
    let identity: Identity = match lack.is_none() && !is_open {
        true => header.source.clone(),
        // A look at the saved text has taken the buffer's place among the project's files.
        false => project.file_with(&header.path, &header.source),
    };
    let mut known = lock(&KNOWN);
    known.retain(|_, (identity, _)| identity.strong_count() > 0);
    known.insert(address(&identity), (Arc::downgrade(&identity), lack.clone()));
    lack
}

fn first_to_port(project: &Project, header: &File, source: &Arc<Source>) -> Option<Related> {
    let is_hip = source.dialect() == Dialect::Hip;
    // The includer brings the runtime header.
    let matters = |need: &Need| !matches!(need, Need::Warp(_) | Need::Include(RUNTIME_HEADER));
    let first = project.findings(&header.path, source).into_iter().find(|finding| {
        (!is_hip || finding.severity > Severity::Hint)
            && (finding.safe_fix())
                .is_some_and(|fix| !fix.edits.is_empty() || fix.needs.iter().any(matters))
    })?;
    Some(Related { path: header.path.clone(), span: first.span, message: first.message })
}
