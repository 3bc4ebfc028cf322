//! `cuhip.selectTargets`: switches the GPUs that are compiled for, in this and later sessions.

use std::sync::Arc;

use serde_json::json;

use super::{Arguments, Outcome, Stop};
use crate::listing::{Target, offered_targets};
use crate::lsp::documents::DocumentKey;
use crate::lsp::extensions::PickItem;
use crate::lsp::server::Server;

enum Choice {
    Typed,
    Configured,
    /// In place of the present targets of its vendor.
    One(Target),
}

pub(in crate::lsp) async fn run(server: &Arc<Server>, arguments: Arguments) -> Outcome {
    let targets = match arguments.targets {
        Some(targets) => Some(targets),
        None => ask(server, present(server, arguments.uri.as_ref().map(DocumentKey::of))).await?,
    };
    server.state().choose_targets(targets.clone());
    Ok(json!(targets))
}

/// These targets, then the common ones.
pub(super) fn offered(mut targets: Vec<Target>) -> Vec<(PickItem, Target)> {
    let common = offered_targets().map(|(target, _)| target);
    targets.extend(common.filter(|target| !targets.contains(target)).collect::<Vec<_>>());
    let item = |target: Target| {
        let known = offered_targets().find(|(offered, _)| *offered == target);
        (PickItem::new(target.name(), known.map_or("", |(_, gpus)| gpus)), target)
    };
    targets.into_iter().map(item).collect()
}

async fn ask(server: &Arc<Server>, mut targets: Vec<Target>) -> Outcome<Option<Vec<Target>>> {
    let names = targets.iter().map(Target::name).collect::<Vec<_>>().join(" ");
    let mut choices = Vec::new();
    if server.editor.abilities().extensions.prompts {
        choices.push((PickItem::new("Type a list…", &names), Choice::Typed));
    }
    if server.state().chosen_targets.is_some() {
        choices.push((PickItem::new("Back to the configured targets", ""), Choice::Configured));
    }
    let others = offered(Vec::new()).into_iter();
    choices.extend(others.map(|(item, target)| (item, Choice::One(target))));
    let title = format!(
        "Switch a vendor's target (now: {})",
        if names.is_empty() { "none" } else { &names }
    );
    match server.editor.pick(&title, choices).await.ok_or(Stop::Dismissed)? {
        Choice::Configured => return Ok(None),
        Choice::One(chosen) => {
            targets.retain(|target| target.vendor() != chosen.vendor());
            targets.push(chosen);
            targets.sort_by_key(Target::vendor);
        }
        Choice::Typed => {
            let title = "Targets, such as sm_90 compute_90 gfx90a".to_owned();
            let typed = server.editor.input(title, names).await.ok_or(Stop::Dismissed)?;
            let names = typed.split([' ', ',']).filter(|name| !name.is_empty());
            targets = names.map(str::parse).collect::<Result<_, _>>()?;
        }
    }
    Ok(Some(targets))
}

/// The targets of the document at the cursor, or else of any.
fn present(server: &Arc<Server>, key: Option<DocumentKey>) -> Vec<Target> {
    let state = server.state();
    let own = key.and_then(|key| state.sources.get(&key));
    let mut results = own.into_iter().chain(state.sources.values()).map(|it| &it.build.results);
    let selected = results.find(|results| !results.targets.is_empty()).into_iter();
    selected.flat_map(|results| results.selected()).map(|result| result.target.clone()).collect()
}
