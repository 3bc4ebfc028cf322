//! `textDocument/didOpen`: starts to follow a buffer of source, of a build file or of assembly.

use std::path::Path;
use std::sync::Arc;

use ropey::Rope;
use tower_lsp::lsp_types::DidOpenTextDocumentParams;

use crate::build_file;
use crate::lsp::assembly::{self, AssemblyText};
use crate::lsp::documents::{AssemblyDocument, Buffer, DocumentKey, SourceDocument};
use crate::lsp::scheduler::{Build, Choices};
use crate::lsp::server::Server;
use crate::lsp::workspace::findings;
use crate::project::Project;
use crate::syntax::FileKind;

pub(in crate::lsp) fn handle(server: &Arc<Server>, params: DidOpenTextDocumentParams) {
    let item = params.text_document;
    let key = DocumentKey::of(&item.uri);
    let language = item.language_id.as_str();
    let name = Path::new(item.uri.path());
    let kind = FileKind::of(name);
    let is_declared_gpu = matches!(language, "cuda" | "cuda-cpp" | "hip")
        || matches!(kind, Some(FileKind::CudaSource | FileKind::CudaHeader | FileKind::HipSource));
    let is_source = is_declared_gpu
        || matches!(language, "c" | "cpp")
        || kind.is_some()
        || key.file().and_then(build_file::Kind::of).is_some();
    let isa = assembly::isa_of(language, name);
    let buffer = Buffer { uri: item.uri, version: item.version, rope: Rope::from_str(&item.text) };

    let mut state = server.state();
    state.assemblies.remove(&key);
    if isa.is_some() || !is_source {
        let text = Arc::new(AssemblyText::new(item.text, isa));
        state.views.set_closed(&key, false);
        state.assemblies.insert(key.clone(), AssemblyDocument { buffer, text, mark: None });
        return state.touch(&key);
    }
    // Once a file is open, a change that it has had on the disk is no longer looked for.
    state.check_disk_for_all();
    let path = state.path_for(&key);
    let root = Project::root_of(&path);
    state.open_project(&root);
    let document = SourceDocument {
        buffer,
        is_declared_gpu,
        path,
        root,
        source: None,
        snapshot: None,
        typing: None,
        build: Build::new(Choices::load(key.file())),
        status_sent: None,
        diagnostics_sent: None,
    };
    state.sources.insert(key.clone(), document);
    key.file().inspect(|path| findings::set(server, &mut state, path, Vec::new()));
    state.buffer_opened(&key);
}
