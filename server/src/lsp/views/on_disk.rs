//! Code that follows a file on the disk: a kernel of a built file, or a source that is not open.
//!
//! Nothing polls. The files are looked at whenever a view that shows the code is.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::MessageType;

use super::side::SideState;
use crate::artifact::{Artifact, Entry, Options};
use crate::listing::{Listing, Target};
use crate::lsp::documents::file_name;
use crate::lsp::remedies::{UNTRUSTED, in_editor};
use crate::lsp::scheduler::{self, Compiled, Inputs, Once};
use crate::lsp::server::{Server, in_background, refusal};
use crate::lsp::workspace::Workspace;
use crate::toolchain::{Cancel, Dependencies, StampedPath};

/// One function of a built file.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(in crate::lsp) struct Built {
    pub(in crate::lsp) file: PathBuf,
    member: String,
    symbol: String,
    /// Among the entries that have all of that in common.
    ordinal: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Source(PathBuf),
    Built(Built),
}

#[derive(Default)]
pub(super) struct OnDisk(HashMap<(Subject, Target), Followed>);

#[derive(Default)]
struct Followed {
    /// The last that was made. It is stale unless `outcome` is a success.
    code: Option<Arc<Compiled>>,
    /// `None` while work is under way, and before it has begun.
    outcome: Option<std::result::Result<(), String>>,
    stamps: Vec<StampedPath>,
    read: Arc<Dependencies>,
    work: Option<Cancel>,
}

impl OnDisk {
    /// Keeps a closed source's code in view until that of the file has been made.
    pub(super) fn start_from(&mut self, path: &Path, code: Arc<Compiled>) {
        let mut followed = Followed::default();
        let key = (Subject::Source(path.to_owned()), code.listing.target.clone());
        followed.code = Some(code);
        self.0.insert(key, followed);
    }

    /// After a change of the settings, the compilers or the trust, all must be made again.
    pub(super) fn outdate(&mut self) {
        for followed in self.0.values_mut() {
            followed.outcome = None;
            followed.work.take().inspect(Cancel::cancel);
        }
    }

    pub(super) fn retain(&mut self, is_shown: impl Fn(&(Subject, Target)) -> bool) {
        self.0.retain(|key, _| is_shown(key));
    }

    pub(super) fn code(&self, subject: Subject, target: &Target) -> Option<Arc<Compiled>> {
        self.0.get(&(subject, target.clone()))?.code.clone()
    }

    pub(super) fn state(&self, subject: Subject, target: &Target) -> SideState {
        let (name, work) = match &subject {
            Subject::Source(path) => (format!("{} as saved", file_name(path)), "compiling…"),
            Subject::Built(built) => (built.to_string(), "disassembling…"),
        };
        let followed = self.0.get(&(subject, target.clone()));
        let compiled = followed.and_then(|followed| followed.code.clone());
        let stale = if compiled.is_some() { "stale, " } else { "" };
        let outcome = followed.and_then(|followed| followed.outcome.as_ref());
        let remark = compiled.as_ref().and_then(|code| code.remark).unwrap_or_default();
        let words = match outcome {
            Some(Ok(())) => format!("{name}{remark}"),
            Some(Err(cause)) => format!("{name}, {stale}failed: {cause}"),
            None => format!("{name}, {stale}{work}"),
        };
        SideState { compiled, words, is_current: outcome == Some(&Ok(())) }
    }
}

/// Makes the code, unless that is under way, or done and none of its files has changed.
pub(super) fn renew(server: &Arc<Server>, subject: Subject, target: &Target) {
    let (key, cancel) = ((subject, target.clone()), Cancel::default());
    {
        let mut state = server.state();
        let followed = state.views.on_disk.0.entry(key.clone()).or_default();
        let holds =
            || followed.stamps.iter().all(StampedPath::holds) && followed.read.change().is_none();
        if followed.work.is_some() || followed.outcome.is_some() && holds() {
            return;
        }
        (followed.outcome, followed.work) = (None, Some(cancel.clone()));
    }
    let server = server.clone();
    server.runtime.clone().spawn(async move {
        let (started, (subject, target)) = (SystemTime::now(), key.clone());
        let (file, once) = match subject {
            Subject::Source(path) => (path.clone(), compile(&server, path, &target, &cancel).await),
            Subject::Built(built) => {
                (built.file.clone(), disassemble(&server, built, target, &cancel).await)
            }
        };
        let Once { code, mut stamps, read } =
            once.unwrap_or_else(|error| Once::of(Err(error.message.into())));
        stamps.push(StampedPath::of_file_read_since(file, started));
        let mut state = server.state();
        if let Some(followed) =
            state.views.on_disk.0.get_mut(&key).filter(|_| !cancel.is_cancelled())
        {
            (followed.stamps, followed.read, followed.work) = (stamps, read, None);
            followed.outcome = Some(code.map(|code| followed.code = Some(code)));
            server.publisher.notify_one();
        }
    });
}

async fn compile(
    server: &Arc<Server>,
    path: PathBuf,
    target: &Target,
    cancel: &Cancel,
) -> Result<Once> {
    server.settled(scheduler::PATIENCE).await;
    let (workspace, toolchains) = {
        let mut state = server.state();
        state.is_trusted.then_some(()).ok_or_else(|| refusal(UNTRUSTED))?;
        (Workspace::now(&mut state, path.clone()), state.toolchains())
    };
    let inputs = in_background(move || {
        let inputs = Inputs::of_file(workspace.whole_project()?, toolchains, &path);
        inputs.ok_or_else(|| refusal("the file cannot be read"))
    });
    scheduler::compile_once(server, inputs.await??, target, cancel).await
}

async fn disassemble(
    server: &Arc<Server>,
    built: Built,
    target: Target,
    cancel: &Cancel,
) -> Result<Once> {
    let (toolchains, is_trusted) = {
        let mut state = server.state();
        (state.toolchains(), state.is_trusted)
    };
    let (server, cancel) = (server.clone(), cancel.clone());
    let read = move || {
        let options = Options { targets: std::slice::from_ref(&target), ..Options::default() };
        let artifact = Artifact::open_with(&built.file, options).map_err(|it| it.to_string())?;
        let entry = built.namesakes(&artifact, &target).nth(built.ordinal);
        let entry = entry.ok_or("the file no longer has this kernel")?;
        let code = match is_trusted {
            true => artifact.disassemble(entry, &toolchains, &cancel).map_err(|it| it.to_string()),
            false => Err("no disassembler runs until you trust this workspace".to_owned()),
        };
        // The resources need no tool, so they are shown even so.
        let kernel = code.unwrap_or_else(|cause| {
            if !cancel.is_cancelled() {
                let message = format!("There are no instructions: {}", in_editor(&cause));
                server.editor.show(MessageType::WARNING, message);
            }
            entry.kernel.clone()
        });
        let listing = Listing { kernels: vec![kernel], ..Listing::new(target) };
        let remark = artifact.damage().map(|_| ", recovered from a damaged file");
        Ok(Arc::new(Compiled { remark, ..Compiled::without_source(listing) }))
    };
    in_background(read).await.map(Once::of)
}

impl Built {
    pub(in crate::lsp) fn new(file: &Path, artifact: &Artifact, entry: &Entry) -> Built {
        let (member, symbol) = (entry.member.to_string(), entry.kernel.symbol.clone());
        let built = Built { file: file.to_owned(), member, symbol, ordinal: 0 };
        let ordinal =
            built.namesakes(artifact, &entry.kernel.target).position(|it| std::ptr::eq(it, entry));
        Built { ordinal: ordinal.unwrap_or(0), ..built }
    }

    fn namesakes<'a>(
        &self,
        artifact: &'a Artifact,
        target: &Target,
    ) -> impl Iterator<Item = &'a Entry> {
        artifact.entries().iter().filter(move |Entry { member, kernel, .. }| {
            (&**member, &kernel.symbol, &kernel.target) == (&*self.member, &self.symbol, target)
        })
    }
}

impl std::fmt::Display for Built {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&file_name(&self.file))?;
        if self.member.is_empty() { Ok(()) } else { write!(formatter, "({})", self.member) }
    }
}

impl Drop for Followed {
    fn drop(&mut self) {
        self.work.as_ref().inspect(|work| work.cancel());
    }
}
