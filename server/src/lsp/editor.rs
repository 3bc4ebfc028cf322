//! The client as the server sees it: what it can do, and the ways to ask or tell it something.

use std::sync::OnceLock;

use serde::Deserialize;
use tower_lsp::jsonrpc::{self, Error};
use tower_lsp::lsp_types::notification::{Notification, ShowMessage};
use tower_lsp::lsp_types::request::{Request, ShowMessageRequest};
use tower_lsp::lsp_types::{
    ClientCapabilities, MessageActionItem, MessageType, ShowMessageParams, ShowMessageRequestParams,
};

use super::extensions::{Extensions, Input, Pick, PickItem};
use super::position::Encoding;
use super::transport::Outbox;
use crate::markdown::without_links;

/// A message box holds only so many buttons.
const MOST_BUTTONS: usize = 40;

pub(super) struct Editor {
    client: tower_lsp::Client,
    pub(super) outbox: Outbox,
    abilities: OnceLock<Abilities>,
}

/// The client's capabilities that the server heeds.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Abilities {
    pub(super) encoding: Encoding,
    pub(super) extensions: Extensions,
    pub(super) configuration: bool,
    pub(super) registers_configuration: bool,
    pub(super) watches_files: bool,
    pub(super) progress: bool,
    pub(super) shows_documents: bool,
    pub(super) markdown_hovers: bool,
    pub(super) versioned_edits: bool,
    pub(super) resolves_edits: bool,
    pub(super) resolves_commands: bool,
    pub(super) refreshes_lenses: bool,
    pub(super) refreshes_hints: bool,
}

impl Editor {
    pub(super) fn new(client: tower_lsp::Client, outbox: Outbox) -> Editor {
        Editor { client, outbox, abilities: OnceLock::new() }
    }

    pub(super) fn introduce(&self, capabilities: &ClientCapabilities) {
        _ = self.abilities.set(Abilities::of(capabilities));
    }

    pub(super) fn abilities(&self) -> Abilities {
        self.abilities.get().copied().unwrap_or_default()
    }

    pub(super) fn notify<N: Notification>(&self, params: N::Params) {
        self.outbox.prepare(N::METHOD, params).post();
    }

    pub(super) fn show(&self, typ: MessageType, message: impl Into<String>) {
        self.notify::<ShowMessage>(ShowMessageParams {
            typ,
            message: without_links(&message.into()),
        });
    }

    /// Shows a message with buttons, and gives the index of the one pressed. `None` means dismissed.
    pub(super) async fn ask(
        &self,
        message: &str,
        buttons: &[impl AsRef<str>],
    ) -> jsonrpc::Result<Option<usize>> {
        let titles = || buttons.iter().map(AsRef::as_ref);
        let button = |title: &str| MessageActionItem {
            title: title.to_owned(),
            properties: Default::default(),
        };
        let question = ShowMessageRequestParams {
            typ: MessageType::INFO,
            message: without_links(message),
            actions: Some(titles().map(button).collect()),
        };
        let chosen = self.request::<ShowMessageRequest>(question).await?;
        Ok(chosen.and_then(|chosen| titles().position(|title| title == chosen.title)))
    }

    /// Sends a request at once. The answer may be awaited or dropped: tower-lsp's own future
    /// must not be, so a task holds that one.
    pub(super) fn request<R>(
        &self,
        params: R::Params,
    ) -> impl Future<Output = jsonrpc::Result<R::Result>> + use<R>
    where
        R: Request<Params: Send, Result: Send> + 'static,
    {
        let client = self.client.clone();
        let task = tokio::spawn(async move { client.send_request::<R>(params).await });
        async { task.await.unwrap_or_else(|_| Err(Error::internal_error())) }
    }

    /// Lets the user choose. A single item needs no question; `None` means dismissed.
    pub(super) async fn pick<T>(&self, title: &str, choices: Vec<(PickItem, T)>) -> Option<T> {
        let (items, values): (Vec<_>, Vec<_>) = choices.into_iter().unzip();
        let index = if items.len() <= 1 {
            0
        } else if self.abilities().extensions.prompts {
            self.request::<Pick>(Pick { title: title.to_owned(), items }).await.ok()??
        } else {
            self.pick_by_message(title, &items).await?
        };
        values.into_iter().nth(index)
    }

    /// Asks for a line of text, which only a plugin can do. `None` means dismissed.
    pub(super) async fn input(&self, title: String, value: String) -> Option<String> {
        self.request::<Input>(Input { title, value }).await.ok()?
    }

    async fn pick_by_message(&self, title: &str, items: &[PickItem]) -> Option<usize> {
        // The answer is a button's title, so each title has its number to make it unique.
        let mut first = 0;
        loop {
            let page = items.iter().enumerate().skip(first).take(MOST_BUTTONS);
            let mut buttons: Vec<_> =
                page.map(|(index, item)| format!("{}. {}", index + 1, item.label)).collect();
            if first + MOST_BUTTONS < items.len() {
                buttons.push("More…".to_owned());
            }
            match self.ask(title, &buttons).await.ok()?? {
                MOST_BUTTONS => first += MOST_BUTTONS,
                index => return Some(first + index),
            }
        }
    }
}

impl PickItem {
    pub(super) fn new(label: impl Into<String>, detail: impl Into<String>) -> PickItem {
        PickItem { label: label.into(), detail: detail.into() }
    }
}

impl Abilities {
    fn of(capabilities: &ClientCapabilities) -> Abilities {
        let json = serde_json::to_value(capabilities).unwrap_or_default();
        let has = |pointer: &str| json.pointer(pointer).is_some_and(|value| value == true);
        let lists = |pointer: &str, item: &str| {
            let list = json.pointer(pointer).and_then(|list| list.as_array());
            list.map(|list| list.iter().any(|value| value == item))
        };
        let operations = "/workspace/workspaceEdit/resourceOperations";
        let resolved = "/textDocument/codeAction/resolveSupport/properties";
        let creates_files = lists(operations, "create").unwrap_or(false);
        Abilities {
            encoding: Encoding::negotiate(capabilities),
            extensions: Extensions::deserialize(&json["experimental"]["cuhip"]).unwrap_or_default(),
            configuration: has("/workspace/configuration"),
            registers_configuration: has("/workspace/didChangeConfiguration/dynamicRegistration"),
            watches_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            progress: has("/window/workDoneProgress"),
            shows_documents: has("/window/showDocument/support"),
            markdown_hovers: lists("/textDocument/hover/contentFormat", "markdown").unwrap_or(true),
            // Resource operations exist only in `documentChanges`; Neovim announces just them.
            versioned_edits: has("/workspace/workspaceEdit/documentChanges") || creates_files,
            resolves_edits: lists(resolved, "edit").unwrap_or(false),
            resolves_commands: lists(resolved, "command").unwrap_or(false),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
        }
    }
}
