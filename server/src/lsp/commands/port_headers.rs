//! `cuhip.portHeaders`: ports the project's headers that a file includes, directly or not.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use tower_lsp::lsp_types::MessageType;

use super::source_port::SourcePort;
use super::{Arguments, Outcome, judging, no_gpu_code};
use crate::compiled::JudgedPort;
use crate::lsp::documents::{DocumentKey, Snapshot, file_name, some_names};
use crate::lsp::misreading::is_same_text;
use crate::lsp::own_headers::{self, OwnHeader};
use crate::lsp::server::{Server, in_background};
use crate::project::{self, Project};
use crate::repair::Repair;
use crate::wording::count;

/// A file's headers that need a port.
pub(super) struct Headers {
    inside: Vec<PathBuf>,
    /// Those that lie outside the project, or that a link leads out of it. They are never written.
    outside: Vec<PathBuf>,
}

pub(super) struct Ported {
    pub(super) sentences: Vec<String>,
    /// The number of warnings that are left in the headers.
    pub(super) left: usize,
}

pub(in crate::lsp) async fn run(server: &Arc<Server>, arguments: Arguments) -> Outcome {
    let (snapshot, _) = server.settled_source(arguments.uri()?).await?.ok_or_else(no_gpu_code)?;
    let judged = judging::of_file(server, &snapshot, &arguments, None).await?;
    let judged = Arc::new(judged.unwrap_or_default());
    let (own, known) = (snapshot.clone(), judged.clone());
    let headers = in_background(move || Headers::of(&own, &known)).await?;
    let Ported { mut sentences, left } = port(server, &snapshot.project, &headers, &judged).await?;
    sentences.extend(headers.remark_on_outsiders());
    sentences.extend((left > 0).then(|| format!("Left for you: {}.", count(left, "warning"))));
    if sentences.is_empty() {
        sentences
            .push(format!("The headers of {} have nothing to port.", file_name(&snapshot.path)));
    }
    server.editor.show(MessageType::INFO, sentences.join(" "));
    Ok(json!(!headers.inside.is_empty()))
}

/// Each buffer gets an edit of its own, since an editor undoes the files of one edit only together.
pub(super) async fn port(
    server: &Arc<Server>,
    project: &Arc<Project>,
    headers: &Headers,
    judged: &Arc<JudgedPort>,
) -> Outcome<Ported> {
    let (shared, project, paths) = (server.clone(), project.clone(), headers.inside.clone());
    let judged = judged.clone();
    let plan = move || paths.iter().map(|path| port_of(&shared, &project, path, &judged)).collect();
    let ports: Outcome<Vec<SourcePort>> = in_background(plan).await?;
    let (mut on_disk, mut in_buffers, mut left) = (Vec::new(), Vec::new(), 0);
    for port in ports? {
        left += port.left;
        if port.is_in_buffer() { &mut in_buffers } else { &mut on_disk }.push(port.path.clone());
        port.carry_out(server).await?;
    }
    let sentence = |paths: &[PathBuf], place: &str| {
        (!paths.is_empty()).then(|| format!("Ported {} {place}.", names(paths)))
    };
    let sentences =
        [sentence(&on_disk, "on the disk"), sentence(&in_buffers, "in the editor, unsaved")];
    Ok(Ported { sentences: sentences.into_iter().flatten().collect(), left })
}

/// A header is ported on the disk, so that saving its includer is enough. The exception is a buffer
/// that would not follow. It blocks.
fn port_of(
    server: &Arc<Server>,
    project: &Arc<Project>,
    path: &Path,
    judged: &JudgedPort,
) -> Outcome<SourcePort> {
    let Some(open) = server.state().snapshot(&DocumentKey::File(path.to_owned())) else {
        return SourcePort::of_file(project, path, judged);
    };
    let is_saved =
        project::read(path).is_ok_and(|(text, _)| is_same_text(&text, open.source.text()));
    match open.misreading() {
        Some(misreading) => SourcePort::of_misread(&open, misreading, judged),
        None if is_saved && server.editor.abilities().extensions.reloads_files => {
            SourcePort::of_file(project, path, judged)
        }
        None => SourcePort::of_buffer(server, &open, judged),
    }
}

impl Headers {
    /// It blocks.
    pub(super) fn of(snapshot: &Snapshot, judged: &JudgedPort) -> Headers {
        let Snapshot { project, path, source, .. } = snapshot;
        let headers = own_headers::unported(project, &project.file_with(path, source));
        let unported = headers.into_iter().filter(OwnHeader::needs_port).map(|header| header.path);
        let mut paths = Vec::from_iter(unported);
        let own = project.headers(&project.file_with(path, source));
        for Repair { path, .. } in judged.repairs.iter() {
            if !paths.contains(path) && own.iter().any(|header| header.path == *path) {
                paths.push(path.clone());
            }
        }
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let root = real(project.root());
        let (inside, outside) = paths.into_iter().partition(|path| real(path).starts_with(&root));
        Headers { inside, outside }
    }

    /// `None` if there is nothing to take along.
    pub(super) fn question(&self) -> Option<String> {
        let names = names(&self.inside);
        (!self.inside.is_empty()).then(|| {
            format!("Its HIP build also needs a port of {names}, which cuhip can make on the disk.")
        })
    }

    pub(super) fn buttons(&self) -> [String; 2] {
        [format!("Port {} too", count(self.inside.len(), "header")), "Not now".to_owned()]
    }

    pub(super) fn remark_on_outsiders(&self) -> Option<String> {
        let names = names(&self.outside);
        (!self.outside.is_empty())
            .then(|| format!("Outside the project, and so not ported: {names}."))
    }
}

fn names(paths: &[PathBuf]) -> String {
    some_names(paths.iter().map(|path| file_name(path)))
}
