//! `cuhip.compile`: compiles now, whatever the `compile` setting says.

use std::sync::Arc;

use serde_json::Value;

use super::{Arguments, Outcome, failed, no_gpu_code};
use crate::lsp::documents::DocumentKey;
use crate::lsp::scheduler::Trigger;
use crate::lsp::server::Server;

pub(in crate::lsp) fn run(server: &Arc<Server>, arguments: Arguments) -> Outcome {
    let key = DocumentKey::of(arguments.uri()?);
    let mut state = server.state();
    let key = state.views.source_of(&key).unwrap_or(key);
    if !state.sources.contains_key(&key) {
        return Err(no_gpu_code());
    }
    if let Some(reason) = state.reason_not_to_compile(&key) {
        return Err(failed(reason));
    }
    // The user may have just installed the compiler, or written the header, that a hover asked for.
    if state.sources[&key].build.results.targets.iter().any(|result| result.error().is_some()) {
        state.look_for_compilers_again();
    }
    state.check_disk(&key);
    state.outdate(&key, Trigger::Command);
    Ok(Value::Null)
}
