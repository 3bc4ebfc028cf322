//! The buffers that the client has open.

use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ropey::Rope;
use tower_lsp::lsp_types::Url;

use super::assembly::AssemblyText;
use super::extensions::Status;
use super::kernels::{LaunchSite, launch_sites};
use super::misreading::Misreading;
use super::own_headers;
use super::position::{Encoding, Positions};
use super::scheduler::Build;
use super::typing::Typing;
use super::views::Mark;
use super::workspace::remarks::{self, Remark};
use crate::build_file;
use crate::project::{Project, Sight, is_generated};
use crate::rules::Finding;
use crate::syntax::{Dialect, FileKind, Source};

/// Identifies a document however the client spells its URI: `c%3A` and `C:` are the same drive.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum DocumentKey {
    File(PathBuf),
    /// A `git:` URI has a real file's path and another text, so only `file:` URIs go by path.
    Other(Url),
}

/// The client's copy of a text.
pub(super) struct Buffer {
    /// As the client wrote it.
    pub(super) uri: Url,
    pub(super) version: i32,
    pub(super) rope: Rope,
}

/// A buffer of CUDA, HIP or C++, or of a build file.
pub(super) struct SourceDocument {
    pub(super) buffer: Buffer,
    /// Whether its language id or extension says CUDA or HIP, whatever it holds.
    pub(super) is_declared_gpu: bool,
    /// Where the project sees it. A buffer that is no file gets a path where no file is.
    pub(super) path: PathBuf,
    pub(super) root: PathBuf,
    /// That of the buffer, for all but the handler of keystrokes: see [`super::typing`]. `None` only
    /// after reading that text has panicked.
    pub(super) source: Option<Arc<Source>>,
    pub(super) snapshot: Option<Arc<Snapshot>>,
    pub(super) typing: Option<Typing>,
    pub(super) build: Build,
    pub(super) status_sent: Option<Status>,
    /// The version that was last checked whole, and a hash of the diagnostics that it gave.
    pub(super) diagnostics_sent: Option<(i32, u64)>,
}

/// A buffer of SASS, PTX or GCN, or a listing of cuhip's own.
pub(super) struct AssemblyDocument {
    pub(super) buffer: Buffer,
    pub(super) text: Arc<AssemblyText>,
    /// What the client has been told of a listing that is not current.
    pub(super) mark: Option<Mark>,
}

/// One version of a document in one state of its project. Requests work on this, with no lock.
pub(super) struct Snapshot {
    pub(super) uri: Url,
    pub(super) version: i32,
    pub(super) path: PathBuf,
    pub(super) source: Arc<Source>,
    pub(super) project: Arc<Project>,
    pub(super) is_gpu: bool,
    pub(super) build_file: Option<build_file::Kind>,
    encoding: Encoding,
    remarks: Vec<Remark>,
    findings: OnceLock<Vec<Finding>>,
    /// The files that the rules could see. It is set once the findings are made.
    sight: OnceLock<Sight>,
    launches: OnceLock<Vec<LaunchSite>>,
}

impl DocumentKey {
    pub(super) fn of(uri: &Url) -> DocumentKey {
        match (uri.scheme(), uri.to_file_path()) {
            ("file", Ok(path)) => DocumentKey::File(normalised(&path)),
            _ => DocumentKey::Other(uri.clone()),
        }
    }

    pub(super) fn file(&self) -> Option<&Path> {
        match self {
            DocumentKey::File(path) => Some(path),
            DocumentKey::Other(_) => None,
        }
    }

    /// Whether the project reads this buffer in place of the disk. A generated file is cuhip's to
    /// write, and an editor may be slow to load it again.
    pub(super) fn stands_for_file(&self) -> bool {
        self.is_editable() && !self.file().is_some_and(is_generated)
    }

    /// Whether its text is one that the user is working on, and not a file's other revision.
    pub(super) fn is_editable(&self) -> bool {
        match self {
            DocumentKey::File(_) => true,
            DocumentKey::Other(uri) => uri.scheme() == "untitled",
        }
    }
}

impl SourceDocument {
    /// Whether it is code for a GPU.
    pub(super) fn is_gpu(&self) -> bool {
        let is_gpu =
            |source: &Arc<Source>| self.is_declared_gpu || source.dialect() != Dialect::Plain;
        self.build_file().is_none() && self.source.as_ref().is_some_and(is_gpu)
    }

    /// Whether its findings depend on the project's settings and on the installed HIP.
    pub(super) fn needs_project(&self) -> bool {
        let mentions_cuda = |source: &Arc<Source>| build_file::mentions_cuda(source.text());
        self.is_gpu()
            || self.build_file().is_some() && self.source.as_ref().is_some_and(mentions_cuda)
    }

    pub(super) fn has_published(&self, snapshot: &Snapshot) -> bool {
        self.diagnostics_sent.is_some_and(|(version, _)| version == snapshot.version)
    }

    fn build_file(&self) -> Option<build_file::Kind> {
        build_file::Kind::of(&self.path)
    }

    pub(super) fn name(&self) -> String {
        file_name(&self.path)
    }

    pub(super) fn snapshot(
        &mut self,
        project: &Arc<Project>,
        encoding: Encoding,
        remarks: &[Remark],
    ) -> Option<Arc<Snapshot>> {
        if self.snapshot.is_none() {
            self.snapshot = Some(Arc::new(Snapshot {
                uri: self.buffer.uri.clone(),
                version: self.buffer.version,
                path: self.path.clone(),
                source: self.source.clone()?,
                project: project.clone(),
                is_gpu: self.is_gpu(),
                build_file: self.build_file(),
                encoding,
                remarks: remarks.to_vec(),
                findings: OnceLock::new(),
                sight: OnceLock::new(),
                launches: OnceLock::new(),
            }));
        }
        self.snapshot.clone()
    }
}

impl Snapshot {
    /// For a file that need not be open.
    pub(super) fn of_file(
        project: &Arc<Project>,
        path: &Path,
        encoding: Encoding,
        remarks: Vec<Remark>,
    ) -> Option<Snapshot> {
        let build_file = build_file::Kind::of(path);
        Some(Snapshot {
            uri: Url::from_file_path(path).ok()?,
            version: 0,
            path: path.to_owned(),
            source: project.source_to_check(path)?,
            project: project.clone(),
            is_gpu: build_file.is_none(),
            build_file,
            encoding,
            remarks,
            findings: OnceLock::new(),
            sight: OnceLock::new(),
            launches: OnceLock::new(),
        })
    }

    pub(super) fn positions(&self) -> Positions<'_> {
        self.positions_in(&self.source)
    }

    pub(super) fn positions_in<'a>(&self, source: &'a Source) -> Positions<'a> {
        Positions { text: source.text(), lines: source.lines(), encoding: self.encoding }
    }

    pub(super) fn launches(&self) -> &[LaunchSite] {
        self.launches.get_or_init(|| launch_sites(&self.project, &self.path, &self.source))
    }

    /// What the rules find. The first call does the work, so make it off the message loop.
    pub(super) fn findings(&self) -> &[Finding] {
        self.findings.get_or_init(|| {
            let Snapshot { project, path, source, .. } = self;
            let mut findings = Vec::new();
            if self.is_gpu {
                let file = project.file_with(path, source);
                findings = project.findings(path, source);
                findings.extend(own_headers::findings(project, &file, &findings));
                self.sight.get_or_init(|| project.sight(&file));
            } else if self.build_file.is_some() {
                findings = project.findings(path, source);
            }
            findings.extend(remarks::findings(project, path, source, &self.remarks));
            findings
        })
    }

    /// The files that its findings came from, once those are made.
    pub(super) fn sight(&self) -> Option<&Sight> {
        self.findings.get().and(self.sight.get())
    }

    /// How saving this buffer would damage its file, if it would. It reads the disk.
    pub(super) fn misreading(&self) -> Option<Misreading> {
        Misreading::of(&self.path, self.source.text())
    }

    /// Whether an edit to another file may change what has been worked out for this one.
    pub(super) fn may_see(&self, other: &Path) -> bool {
        let is_in_sight = || self.sight.get().is_none_or(|all| all.paths().any(|it| it == other));
        // A single source never includes the headers that translate it.
        self.is_gpu && (is_generated(other) || is_in_sight())
    }
}

/// Whether a file is one that is compiled, and so hardly ever included.
pub(super) fn is_main_file(path: &Path) -> bool {
    FileKind::of(path).is_some_and(|kind| !kind.is_header())
}

pub(super) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The first few of these names, for a message.
pub(super) fn some_names(names: impl ExactSizeIterator<Item = String>) -> String {
    const MOST: usize = 3;
    let rest = names.len().saturating_sub(MOST);
    let names = Vec::from_iter(names.take(MOST)).join(", ").replace(char::is_control, " ");
    if rest > 0 { format!("{names} and {rest} more") } else { names }
}

/// URIs have lost their `..` already; doubled slashes and the case of a drive letter are left.
fn normalised(path: &Path) -> PathBuf {
    let spelling = |component: Component| match component {
        Component::Prefix(prefix) => prefix.as_os_str().to_ascii_uppercase(),
        _ => component.as_os_str().to_owned(),
    };
    path.components().map(spelling).collect()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_file_share_a_key_and_other_schemes_do_not() {
        let key = |uri: &str| DocumentKey::of(&uri.parse().unwrap());
        assert_eq!(key("file:///c%3A/a%20b/%5Bx%5D.cu"), key("file:///c:/a b//y/../[x].cu"));
        assert_ne!(key("git:/a/x.cu?HEAD"), key("file:///a/x.cu"));
    }
}
