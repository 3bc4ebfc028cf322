//! Assembly documents: which documents they are, and how a request gets at one.

mod registers;
mod text;

use std::path::Path;
use std::sync::Arc;

pub(super) use text::{AssemblyText, Section};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Url;

use super::documents::DocumentKey;
use super::position::Positions;
use super::server::{Server, in_background};
use super::views::Page;
use crate::listing::Isa;

/// An assembly document as a request sees it.
pub(super) struct Opened<'a> {
    pub(super) text: &'a AssemblyText,
    pub(super) isa: Isa,
    pub(super) positions: Positions<'a>,
    /// The view's page, if this is a view and the client has its present text.
    pub(super) page: Option<&'a Page>,
}

/// Answers a request about an assembly document; `None` for any other document.
pub(super) async fn with_document<T: Send + 'static>(
    server: &Arc<Server>,
    uri: &Url,
    answer: impl FnOnce(Opened) -> Option<T> + Send + 'static,
) -> Result<Option<T>> {
    let key = DocumentKey::of(uri);
    let (buffer, view, encoding) = {
        let state = server.state();
        let buffer = state.assemblies.get(&key).map(|document| document.text.clone());
        (buffer, state.views.get(&key).cloned(), state.encoding)
    };
    if buffer.is_none() && view.is_none() {
        return Ok(None);
    }
    let server = server.clone();
    in_background(move || {
        let page = view.map(|view| view.page(&server));
        let page = page.filter(|page| buffer.as_ref().is_none_or(|it| it.has_lines_of(&page.text)));
        let text = page.as_ref().map(|page| &page.text).or(buffer.as_deref())?;
        answer(Opened {
            text,
            isa: text.isa()?,
            positions: Positions { text: text.text(), lines: text.lines(), encoding },
            page: page.as_deref(),
        })
    })
    .await
}

/// The language id of a kind of assembly, which is also its extension and the tag of its fences.
pub(super) fn language(isa: Isa) -> &'static str {
    match isa {
        Isa::Sass => "nvsass",
        Isa::Ptx => "ptx",
        Isa::Gcn => "amdgcn",
    }
}

pub(super) fn isa_of(language_id: &str, path: &Path) -> Option<Isa> {
    let is_it = |isa: &Isa| {
        language_id == language(*isa)
            || path.extension().is_some_and(|it| it.eq_ignore_ascii_case(language(*isa)))
    };
    [Isa::Sass, Isa::Ptx, Isa::Gcn].into_iter().find(is_it)
}
