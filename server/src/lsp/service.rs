//! Routes each LSP method to its file in `methods`.

use std::sync::Arc;

use serde_json::Value;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;
use tower_lsp::{ClientSocket, LanguageServer, LspService};

use super::editor::Editor;
use super::extensions::{AssemblyContent, LinkedLines};
use super::methods;
use super::server::Server;
use super::transport::Outbox;

pub(super) struct Routes {
    pub(super) server: Arc<Server>,
}

pub(super) fn build(outbox: Outbox) -> (LspService<Routes>, ClientSocket) {
    LspService::build(|client| Routes {
        server: Arc::new(Server::new(Editor::new(client, outbox))),
    })
    .custom_method("cuhip/assembly", Routes::assembly)
    .custom_method("cuhip/linkedLines", Routes::linked_lines)
    .custom_method("cuhip/didGrantTrust", Routes::did_grant_trust)
    .custom_method("window/workDoneProgress/cancel", Routes::cancel_progress)
    .finish()
}

#[tower_lsp::async_trait]
impl LanguageServer for Routes {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        Ok(methods::initialize::handle(&self.server, params))
    }

    async fn initialized(&self, _: InitializedParams) {
        methods::initialized::handle(&self.server);
    }

    async fn shutdown(&self) -> Result<()> {
        methods::shutdown::handle(&self.server);
        Ok(())
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        methods::did_change_configuration::handle(&self.server, params);
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        methods::did_change_watched_files::handle(&self.server, params);
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        methods::did_open::handle(&self.server, params);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        methods::did_change::handle(&self.server, params);
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        methods::did_save::handle(&self.server, params);
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        methods::did_close::handle(&self.server, params);
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        methods::code_action::handle(&self.server, params).await
    }

    async fn code_action_resolve(&self, action: CodeAction) -> Result<CodeAction> {
        methods::code_action_resolve::handle(&self.server, action).await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        methods::hover::handle(&self.server, params).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        methods::code_lens::handle(&self.server, params).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        methods::inlay_hint::handle(&self.server, params).await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        methods::folding_range::handle(&self.server, params).await
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        methods::definition::handle(&self.server, params).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        methods::references::handle(&self.server, params).await
    }

    async fn symbol(
        &self,
        params: WorkspaceSymbolParams,
    ) -> Result<Option<Vec<SymbolInformation>>> {
        methods::workspace_symbol::handle(&self.server, params).await
    }

    async fn document_highlight(
        &self,
        params: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        methods::document_highlight::handle(&self.server, params).await
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        methods::document_symbol::handle(&self.server, params).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        methods::execute_command::handle(&self.server, params).await
    }
}

impl Routes {
    async fn assembly(&self, params: TextDocumentIdentifier) -> Result<AssemblyContent> {
        methods::assembly::handle(&self.server, params).await
    }

    async fn linked_lines(
        &self,
        params: methods::linked_lines::Params,
    ) -> Result<Vec<LinkedLines>> {
        methods::linked_lines::handle(&self.server, params).await
    }

    async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        methods::cancel_progress::handle(&self.server, params);
    }

    async fn did_grant_trust(&self, _: Value) {
        methods::did_grant_trust::handle(&self.server);
    }
}
