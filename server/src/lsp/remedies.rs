//! The commands that mend a compile that has failed or cannot run, for links and code actions.

use super::commands::{COMPILE, EDIT_FLAGS, INSTALL_NVCC, SELECT_TARGETS, SHOW_FLAGS};
use super::scheduler::{Results, Standing};
use crate::toolchain::CompileError;

/// The core's advice names this command, which the user of an editor's plugin may not have.
const INSTALL_COMMAND: &str = "`cuhip toolchain install cuda`";

pub(super) const UNTRUSTED: &str = "Compiling is off until you trust this workspace.";

/// Each is a title and a command.
pub(super) fn of_server(results: &Results) -> Vec<(&'static str, &'static str)> {
    let errors = || results.selected().filter_map(|result| result.error());
    let advice = |error: &CompileError| match error {
        CompileError::Rejected(rejection) => rejection.advice.clone().unwrap_or_default(),
        other => other.to_string(),
    };
    let is_advised = |words| errors().any(|error| advice(error).contains(words));
    let is_rejected = errors().any(|error| matches!(error, CompileError::Rejected(_)));
    let lacks_parts =
        results.selected().filter_map(|it| it.current()).any(|it| it.omissions.is_some());
    let has_odd_flags = !results.dropped_flags.is_empty() || !results.flag_problems.is_empty();
    let is_idle = results.off.is_none()
        && !results.starting
        && results.selected().all(|result| result.standing != Standing::Compiling);
    let is_unfinished = results.targets.is_empty()
        || results.selected().any(|result| result.standing != Standing::Current);
    let offers = [
        (is_advised(INSTALL_COMMAND), "Install nvcc", INSTALL_NVCC),
        (is_rejected || lacks_parts || has_odd_flags, "Show flags", SHOW_FLAGS),
        (is_rejected || lacks_parts, "Add flags in cuhip.toml", EDIT_FLAGS),
        (is_advised("target"), "Switch targets", SELECT_TARGETS),
        (is_idle && is_unfinished, "Compile now", COMPILE),
    ];
    offers.into_iter().filter(|offer| offer.0).map(|(_, title, command)| (title, command)).collect()
}

/// Those that a plugin with links in its hovers runs by itself.
pub(super) fn of_plugin(results: &Results) -> Option<(&'static str, &'static str)> {
    let mut errors = results.selected().filter_map(|result| result.error());
    match results.off {
        Some(UNTRUSTED) => Some(("Trust this folder", "cuhip.trust")),
        _ => errors
            .any(|error| matches!(error, CompileError::Missing(_)))
            .then_some(("Set a compiler's path", "cuhip.openSettings")),
    }
}

/// The core's words, with the editor's action in place of the command line's.
pub(super) fn in_editor(advice: &str) -> String {
    advice.replace(INSTALL_COMMAND, "the action “Install nvcc”")
}
