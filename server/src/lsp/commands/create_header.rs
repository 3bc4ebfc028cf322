//! `cuhip.createHeader`: writes a new generated header with the text given. It writes no other
//! file, and never replaces one.

use std::sync::Arc;

use serde_json::Value;

use super::{Arguments, Outcome, failed};
use crate::compat::FILE_NAME;
use crate::lsp::disk;
use crate::lsp::documents::DocumentKey;
use crate::lsp::server::Server;
use crate::port::FileChange;
use crate::project::is_generated;
use crate::translation::FOLDER;

/// Takes one argument for each header.
pub(in crate::lsp) fn run(server: &Arc<Server>, all: impl Iterator<Item = Arguments>) -> Outcome {
    for arguments in all {
        create(server, arguments)?;
    }
    Ok(Value::Null)
}

fn create(server: &Arc<Server>, arguments: Arguments) -> Outcome {
    let key = DocumentKey::of(arguments.uri()?);
    let header = key.file().filter(|path| is_generated(path)).zip(arguments.text);
    let (path, text) = header.ok_or_else(|| {
        failed(format!(
            "This command only creates {FILE_NAME}, its parts, and the headers in {FOLDER}."
        ))
    })?;
    if path.symlink_metadata().is_ok() {
        return Err(failed(format!("{} cannot be created: it exists.", path.display())));
    }
    disk::write(server, &[FileChange { path: path.to_owned(), old: None, new: text.into() }])?;
    Ok(Value::Null)
}
