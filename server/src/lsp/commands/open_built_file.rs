//! `cuhip.openBuiltFile`: lists the kernels of an object, library or code object, and opens one.

use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use tower_lsp::lsp_types::request::RegisterCapability;
use tower_lsp::lsp_types::{MessageType, Registration, RegistrationParams, Url};

use super::focus::pick_target;
use super::{Arguments, Outcome, Stop, failed};
use crate::artifact::{Artifact, Entry, Options};
use crate::listing::Target;
use crate::lsp::documents::{DocumentKey, file_name};
use crate::lsp::extensions::PickItem;
use crate::lsp::kernels::Selector;
use crate::lsp::server::{Server, in_background};
use crate::lsp::views::{self, Built, Origin, Side};
use crate::wording::shorten;

/// With more entries than this, the user chooses a target first.
const SHORT_LIST: usize = 40;

pub(in crate::lsp) async fn run(server: &Arc<Server>, arguments: Arguments) -> Outcome {
    let key = arguments.uri.as_ref().map(DocumentKey::of);
    let path = key.as_ref().and_then(DocumentKey::file);
    let path = path.ok_or_else(|| failed("Name a built file on this machine."))?;
    let side = choose(server, path, arguments.kernel.as_deref(), arguments.target()?).await?;
    Ok(json!(views::show(server, vec![vec![side]], None).await?))
}

/// One kernel of a built file. It is disassembled in the background, and its view fills in.
pub(super) async fn choose(
    server: &Arc<Server>,
    path: &Path,
    name: Option<&str>,
    target: Option<Target>,
) -> Outcome<Side> {
    let owned = path.to_owned();
    let targets = Vec::from_iter(target);
    let open =
        move || Artifact::open_with(&owned, Options { targets: &targets, ..Options::default() });
    let artifact = in_background(open).await?.map_err(|error| failed(error.to_string()))?;
    let entry = pick_entry(server, &artifact, path, name).await?;
    watch(server, path);
    Ok(Side {
        origin: Origin::Built(Built::new(path, &artifact, entry)),
        selector: Selector::Name(entry.kernel.symbol.clone()),
        instance: Some(entry.kernel.name.clone()),
        target: entry.kernel.target.clone(),
    })
}

/// Asks to be told when the file is built again. A second request for one file replaces the first.
fn watch(server: &Server, path: &Path) -> Option<()> {
    server.editor.abilities().watches_files.then_some(())?;
    let base = Url::from_file_path(path.parent()?).ok()?;
    let name = file_name(path).replace(['*', '[', ']', '{', '}'], "?");
    let registrations = vec![Registration {
        id: path.display().to_string(),
        method: "workspace/didChangeWatchedFiles".to_owned(),
        register_options: Some(
            json!({"watchers": [{"globPattern": {"baseUri": base, "pattern": name}}]}),
        ),
    }];
    drop(server.editor.request::<RegisterCapability>(RegistrationParams { registrations }));
    Some(())
}

async fn pick_entry<'a>(
    server: &Server,
    artifact: &'a Artifact,
    path: &Path,
    name: Option<&str>,
) -> Outcome<&'a Entry> {
    let mut entries: Vec<&Entry> = artifact.entries().iter().collect();
    if let Some(name) = name {
        let is_exact = entries.iter().any(|entry| entry.kernel.is_named(name));
        entries.retain(|it| {
            if is_exact { it.kernel.is_named(name) } else { it.kernel.name.contains(name) }
        });
    }
    let notes = artifact.notes().join("; ");
    if entries.is_empty() {
        let named = name.map_or(" to show".to_owned(), |name| format!(" named {name}"));
        let targets = artifact.targets().iter().map(Target::name).collect::<Vec<_>>().join(", ");
        let targets =
            if targets.is_empty() { targets } else { format!("It has code for {targets}. ") };
        let message = format!("{} has no kernel{named}. {targets}{notes}", file_name(path));
        return Err(failed(message.trim_end()));
    }
    if !notes.is_empty() {
        server.editor.show(MessageType::INFO, format!("{}: {notes}", file_name(path)));
    }
    if entries.len() > SHORT_LIST {
        let mut targets: Vec<_> = entries.iter().map(|entry| entry.kernel.target.clone()).collect();
        targets.sort();
        targets.dedup();
        let target = pick_target(server, "For which target?", targets).await?;
        entries.retain(|entry| entry.kernel.target == target);
    }
    let item = |entry: &'a Entry| {
        let label = format!("{} [{}]", shorten(&entry.kernel.name, 200), entry.kernel.target);
        (
            PickItem::new(label, format!("{}  {}", entry.kernel.resources, entry.member).trim()),
            entry,
        )
    };
    let choices = entries.into_iter().map(item).collect();
    server.editor.pick("Which kernel?", choices).await.ok_or(Stop::Dismissed)
}
