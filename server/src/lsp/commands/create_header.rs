//! `cuhip.createHeader`: writes a new generated header, for a client whose workspace edits
//! cannot create a file. It writes no other file, and never replaces one.

use std::io::Write;
use std::sync::Arc;

use serde_json::Value;

use super::{Arguments, Outcome, failed};
use crate::compat::FILE_NAME;
use crate::lsp::documents::DocumentKey;
use crate::lsp::server::Server;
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
        failed(format!("This command only creates {FILE_NAME} and the headers in {FOLDER}."))
    })?;
    let written = std::fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| std::fs::File::create_new(path))
        .and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|cause| failed(format!("{} cannot be created: {cause}", path.display())))?;
    server.state().disk_changed(path);
    Ok(Value::Null)
}
