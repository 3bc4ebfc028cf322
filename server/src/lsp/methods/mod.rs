//! One file for each message that the server handles.
//!
//! A handler changes the state, or takes its snapshot, before its first await: up to there,
//! handlers run in the order of the client's messages.

pub(super) mod assembly;
pub(super) mod cancel_progress;
pub(super) mod code_action;
pub(super) mod code_action_resolve;
pub(super) mod code_lens;
pub(super) mod definition;
pub(super) mod did_change;
pub(super) mod did_change_configuration;
pub(super) mod did_change_watched_files;
pub(super) mod did_close;
pub(super) mod did_grant_trust;
pub(super) mod did_open;
pub(super) mod did_save;
pub(super) mod document_highlight;
pub(super) mod document_symbol;
pub(super) mod execute_command;
pub(super) mod folding_range;
pub(super) mod hover;
pub(super) mod initialize;
pub(super) mod initialized;
pub(super) mod inlay_hint;
pub(super) mod linked_lines;
mod loop_lens;
pub(super) mod references;
pub(super) mod shutdown;
pub(super) mod workspace_symbol;
