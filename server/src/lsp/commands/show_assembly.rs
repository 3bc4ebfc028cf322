//! `cuhip.showAssembly`: opens a kernel's whole listing.

use std::sync::Arc;

use serde_json::json;

use super::focus::{Focus, pick_target};
use super::sweep::Chosen;
use super::{Arguments, Outcome, failed};
use crate::listing::Isa;
use crate::lsp::server::Server;
use crate::lsp::views::{self, Origin};

pub(in crate::lsp) async fn run(server: &Arc<Server>, arguments: Arguments) -> Outcome {
    if let Some(row) = Chosen::find(server, &arguments).await? {
        return row.show_listings(server, &arguments).await;
    }
    let focus = Focus::find(server, &arguments).await?;
    let shows_side_by_side = server.editor.abilities().extensions.assembly_documents;
    let targets = match arguments.target.as_deref() {
        Some("all") => focus.targets(server).await?,
        None if shows_side_by_side => focus.targets(server).await?,
        None => {
            let mut targets = focus.targets(server).await?;
            let ptx = targets.first().map(|target| target.with_isa(Isa::Ptx));
            let is_followed = matches!(focus.origin, Origin::Followed(_));
            targets.extend(ptx.filter(|ptx| is_followed && !targets.contains(ptx)));
            vec![pick_target(server, "Which listing?", targets).await?]
        }
        Some(name) => {
            let target = name.parse()?;
            match &focus.origin {
                Origin::Followed(_) => drop(focus.source(server)?),
                _ if focus.target.as_ref() == Some(&target) => {}
                _ => return Err(failed(format!("This listing has no code for {target}."))),
            }
            vec![target]
        }
    };
    let subjects = targets.iter().map(|target| vec![focus.side(target)]).collect();
    Ok(json!(views::show(server, subjects, focus.place).await?))
}
