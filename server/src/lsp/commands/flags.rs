//! `cuhip.showFlags` and `cuhip.editFlags`: what the compilers get for a file, and where to add more.

use std::sync::Arc;

use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use super::{Arguments, Outcome, no_gpu_code};
use crate::lsp::documents::DocumentKey;
use crate::lsp::server::{Server, failure};
use crate::lsp::{disk, scheduler, views};
use crate::port::FileChange;
use crate::project::Config;

const NEW_FILE: &str = "\
# Flags for both compilers, such as \"-Iinclude\" or \"-DN=4\". Paths count from this folder.
# `nvcc_flags` and `hipcc_flags` hold those for one of them.
flags = []
";

pub(in crate::lsp) async fn show(server: &Arc<Server>, arguments: Arguments) -> Outcome {
    let key = source(server, &arguments)?;
    let text = scheduler::describe_flags(server, &key).await?.ok_or_else(no_gpu_code)?;
    views::show_text(server, "flags.txt", &text)?;
    Ok(json!(text))
}

/// Opens the project's `cuhip.toml`, and makes one if there is none.
pub(in crate::lsp) fn edit(server: &Arc<Server>, arguments: Arguments) -> Outcome {
    let key = source(server, &arguments)?;
    let root = server.state().sources.get(&key).map(|document| document.root.clone());
    let path = root.ok_or_else(no_gpu_code)?.join(Config::FILE_NAME);
    if !path.exists() {
        disk::write(server, &[FileChange::new(&path, None, NEW_FILE).map_err(failure)?])?;
    }
    Url::from_file_path(path).into_iter().for_each(|uri| views::show_file(server, uri, 0));
    Ok(Value::Null)
}

fn source(server: &Arc<Server>, arguments: &Arguments) -> Outcome<DocumentKey> {
    let key = DocumentKey::of(arguments.uri()?);
    Ok(server.state().views.source_of(&key).unwrap_or(key))
}
