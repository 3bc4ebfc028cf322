//! `cuhip.installNvcc`: what `cuhip toolchain install cuda` does, for a user who has no such command.

use std::sync::Arc;

use serde_json::json;
use tower_lsp::lsp_types::MessageType;

use super::{Outcome, Stop, failed};
use crate::lsp::progress::Progress;
use crate::lsp::server::{Server, failure, in_background};
use crate::toolchain::install;

pub(in crate::lsp) async fn run(server: &Arc<Server>) -> Outcome {
    let folder =
        install::folder().ok_or_else(|| failed("Neither XDG_DATA_HOME nor HOME is set."))?;
    let nvcc = match install::installed_nvcc(&folder) {
        Some(nvcc) => nvcc,
        None => {
            let answer = server
                .editor
                .ask(&install::terms(&folder), &["Accept and install", "Cancel"])
                .await?;
            answer.filter(|&button| button == 0).ok_or(Stop::Dismissed)?;
            let _progress = Progress::titled(server, "Installing", "nvcc".to_owned());
            in_background(move || install::install(&folder)).await?.map_err(failure)?
        }
    };
    let sentences = [format!("nvcc is installed at {}.", nvcc.display())].into_iter();
    let toolchains = {
        let mut state = server.state();
        state.look_for_compilers_again();
        state.toolchains()
    };
    let notes = install::notes(&nvcc, &toolchains, "the setting `cuhip.nvcc`");
    let sentences = sentences.chain(notes.iter().map(|note| format!("Note: {note}.")));
    server.editor.show(MessageType::INFO, Vec::from_iter(sentences).join(" "));
    Ok(json!(nvcc))
}
