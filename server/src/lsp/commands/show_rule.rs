//! `cuhip.showRule`: shows the page of a rule.

use std::io;
use std::sync::Arc;

use serde_json::Value;
use tower_lsp::lsp_types::request::ShowDocument;
use tower_lsp::lsp_types::{MessageType, ShowDocumentParams, Url};

use super::{Arguments, Outcome, failed};
use crate::lsp::extensions::ShowRule;
use crate::lsp::server::Server;
use crate::manual;
use crate::rules::Rule;
use crate::toolchain::cache_dir;

pub(in crate::lsp) fn run(server: &Arc<Server>, arguments: Arguments) -> Outcome {
    let name = arguments.rule.ok_or_else(|| failed("Name a rule, with the key `rule`."))?;
    let rule = Rule::named(&name).map_err(|unknown| failed(format!("{unknown}.")))?;
    let abilities = server.editor.abilities();
    let write = if abilities.extensions.rule_pages { manual::rule_page } else { manual::html_page };
    let cache = cache_dir().ok_or_else(|| io::Error::other("there is no cache folder"));
    let path = (cache.and_then(|cache| write(&cache, rule)))
        .map_err(|cause| failed(format!("The page of `{name}` cannot be written: {cause}.")))?;
    match Url::from_file_path(&path) {
        Ok(uri) if abilities.extensions.rule_pages => {
            server.editor.notify::<ShowRule>(ShowRule { uri });
        }
        Ok(uri) if abilities.shows_documents => {
            let params =
                ShowDocumentParams { uri, external: Some(true), take_focus: None, selection: None };
            drop(server.editor.request::<ShowDocument>(params));
        }
        _ => server.editor.show(MessageType::INFO, format!("The page is in {}", path.display())),
    }
    Ok(Value::Null)
}
