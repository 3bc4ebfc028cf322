//! `cuhip.showPressure`: opens the picture of a kernel's register pressure on all its targets.

use std::sync::Arc;

use serde_json::json;

use super::focus::Focus;
use super::{Arguments, Outcome, failed};
use crate::listing::Isa;
use crate::lsp::server::Server;
use crate::lsp::views::{self, Form};

pub(in crate::lsp) async fn run(server: &Arc<Server>, arguments: Arguments) -> Outcome {
    let focus = Focus::find(server, &arguments).await?;
    let targets = focus.targets(server).await?;
    let sides =
        Vec::from_iter(targets.iter().filter(|it| it.isa() != Isa::Ptx).map(|it| focus.side(it)));
    if sides.is_empty() {
        return Err(failed("PTX has no real registers. Select a target such as sm_90 or gfx90a."));
    }
    Ok(json!(views::show_as(server, vec![sides], Form::Picture, |_| None).await?[0]))
}
