//! `cuhip.pin`: keeps a kernel's present code, for a later compare.

use std::sync::Arc;

use serde_json::Value;
use tower_lsp::lsp_types::MessageType;

use super::focus::Focus;
use super::{Arguments, Outcome, failed};
use crate::lsp::documents::DocumentKey;
use crate::lsp::scheduler::Standing;
use crate::lsp::server::{Server, in_background};
use crate::lsp::views::Pins;

pub(in crate::lsp) async fn run(server: &Arc<Server>, arguments: Arguments) -> Outcome {
    let focus = Focus::find(server, &arguments).await?;
    let (document, results) = focus.source(server)?;
    let name = focus.selector.label();
    if results.starting || results.selected().any(|result| result.standing == Standing::Compiling) {
        return Err(failed(format!("{name} is still compiling. Pin it when that is done.")));
    }
    let current = results.targets.iter().filter_map(|result| result.current());
    let code: Vec<_> = current.filter(|it| !focus.selector.find(it).is_empty()).cloned().collect();
    if code.is_empty() {
        return Err(failed(format!("{name} has no current code to pin. Its hover says why.")));
    }
    let targets: Vec<_> = code.iter().map(|compiled| compiled.listing.target.name()).collect();
    server.editor.show(MessageType::INFO, format!("Pinned {name} for {}.", targets.join(", ")));

    let mut pins = of_document(server, document);
    pins.add(focus.selector.clone(), code);
    server.state().pins.insert(document.clone(), pins.clone());
    let key = document.clone();
    in_background(move || pins.save(&key)).await?;
    Ok(Value::Null)
}

pub(super) fn of_document(server: &Arc<Server>, key: &DocumentKey) -> Pins {
    let known = server.state().pins.get(key).cloned();
    known.unwrap_or_else(|| Pins::load(key))
}
