//! The messages that cuhip adds to LSP. `docs/protocol.md` describes them.

use serde::{Deserialize, Serialize};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::request::Request;
use tower_lsp::lsp_types::{ApplyWorkspaceEditParams, ApplyWorkspaceEditResponse, Url};

/// What a plugin announces in `capabilities.experimental.cuhip`.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Extensions {
    pub(super) status: bool,
    pub(super) assembly_documents: bool,
    pub(super) prompts: bool,
    pub(super) command_links: bool,
    pub(super) workspace_port: bool,
    pub(super) ports_on_disk: bool,
    pub(super) reloads_files: bool,
    pub(super) rule_pages: bool,
    pub(super) source_actions: bool,
    pub(super) pictures: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Status {
    pub(super) uri: Url,
    pub(super) state: StatusState,
    pub(super) text: String,
    pub(super) detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum StatusState {
    Compiling,
    Ready,
    Stale,
    Failed,
    Off,
}

impl Notification for Status {
    type Params = Status;
    const METHOD: &str = "cuhip/status";
}

#[derive(Serialize, Deserialize)]
pub(super) struct ShowAssembly {
    pub(super) documents: Vec<DocumentLine>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct DocumentLine {
    pub(super) uri: Url,
    pub(super) line: u32,
    /// The document whose place it takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) replaces: Option<Url>,
}

impl Notification for ShowAssembly {
    type Params = ShowAssembly;
    const METHOD: &str = "cuhip/showAssembly";
}

#[derive(Serialize, Deserialize)]
pub(super) struct AssemblyChanged {
    pub(super) uri: Url,
}

impl Notification for AssemblyChanged {
    type Params = AssemblyChanged;
    const METHOD: &str = "cuhip/assemblyChanged";
}

/// The result of `cuhip/assembly`.
#[derive(Serialize)]
pub(super) struct AssemblyContent {
    pub(super) text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) html: Option<String>,
}

/// One item of the result of `cuhip/linkedLines`.
#[derive(Serialize)]
pub(super) struct LinkedLines {
    pub(super) uri: Url,
    pub(super) lines: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Pick {
    pub(super) title: String,
    pub(super) items: Vec<PickItem>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PickItem {
    pub(super) label: String,
    pub(super) detail: String,
}

impl Request for Pick {
    type Params = Pick;
    type Result = Option<usize>;
    const METHOD: &str = "cuhip/pick";
}

#[derive(Serialize, Deserialize)]
pub(super) struct Input {
    pub(super) title: String,
    pub(super) value: String,
}

impl Request for Input {
    type Params = Input;
    type Result = Option<String>;
    const METHOD: &str = "cuhip/input";
}

#[derive(Serialize, Deserialize)]
pub(super) struct Buffers {
    pub(super) uris: Vec<Url>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct BufferText {
    pub(super) uri: Url,
    pub(super) text: String,
}

impl Request for Buffers {
    type Params = Buffers;
    type Result = Vec<BufferText>;
    const METHOD: &str = "cuhip/buffers";
}

#[derive(Serialize, Deserialize)]
pub(super) struct PreviewPort {
    pub(super) summary: Vec<String>,
    pub(super) diff: String,
}

impl Request for PreviewPort {
    type Params = PreviewPort;
    type Result = bool;
    const METHOD: &str = "cuhip/previewPort";
}

#[derive(Serialize, Deserialize)]
pub(super) struct FilesWritten {
    pub(super) uris: Vec<Url>,
}

impl Notification for FilesWritten {
    type Params = FilesWritten;
    const METHOD: &str = "cuhip/filesWritten";
}

#[derive(Serialize, Deserialize)]
pub(super) struct ShowRule {
    pub(super) uri: Url,
}

impl Notification for ShowRule {
    type Params = ShowRule;
    const METHOD: &str = "cuhip/showRule";
}

pub(super) enum ApplyPort {}

impl Request for ApplyPort {
    type Params = ApplyWorkspaceEditParams;
    type Result = ApplyWorkspaceEditResponse;
    const METHOD: &str = "cuhip/applyPort";
}
