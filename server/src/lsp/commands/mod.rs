//! The commands of `workspace/executeCommand`, one to a file.
//!
//! Each starts from the cursor and asks the user for whatever its arguments leave open.

pub(super) mod check_workspace;
pub(super) mod compare;
pub(super) mod compile;
pub(super) mod create_header;
pub(super) mod flags;
mod focus;
pub(super) mod go_to_peak;
pub(super) mod install_nvcc;
pub(super) mod instantiate;
mod judging;
pub(super) mod open_built_file;
pub(super) mod pin;
pub(super) mod port_file;
pub(super) mod port_headers;
pub(super) mod port_workspace;
pub(super) mod select_targets;
pub(super) mod set_launch;
pub(super) mod show_assembly;
pub(super) mod show_pressure;
pub(super) mod show_rule;
mod source_port;
mod started;
pub(super) mod sweep;
pub(super) mod write_headers;

use serde::Deserialize;
use started::Started;
use tower_lsp::jsonrpc::Error;
use tower_lsp::lsp_types::{Position, Url};

use super::server::refusal;
use crate::listing::{BadTarget, Target};

pub(super) const PORT_FILE: &str = "cuhip.portFile";
pub(super) const PORT_HEADERS: &str = "cuhip.portHeaders";
pub(super) const PORT_WORKSPACE: &str = "cuhip.portWorkspace";
pub(super) const CHECK_WORKSPACE: &str = "cuhip.checkWorkspace";
pub(super) const CLEAR_FINDINGS: &str = "cuhip.clearFindings";
pub(super) const COMPILE: &str = "cuhip.compile";
pub(super) const SHOW_ASSEMBLY: &str = "cuhip.showAssembly";
pub(super) const SELECT_TARGETS: &str = "cuhip.selectTargets";
pub(super) const INSTANTIATE: &str = "cuhip.instantiate";
pub(super) const SET_LAUNCH: &str = "cuhip.setLaunch";
pub(super) const SHOW_FLAGS: &str = "cuhip.showFlags";
pub(super) const EDIT_FLAGS: &str = "cuhip.editFlags";
pub(super) const INSTALL_NVCC: &str = "cuhip.installNvcc";
pub(super) const PIN: &str = "cuhip.pin";
pub(super) const COMPARE: &str = "cuhip.compare";
pub(super) const GO_TO_PEAK: &str = "cuhip.goToPeak";
pub(super) const SHOW_PRESSURE: &str = "cuhip.showPressure";
pub(super) const SWEEP: &str = "cuhip.sweep";
pub(super) const OPEN_BUILT_FILE: &str = "cuhip.openBuiltFile";
pub(super) const SHOW_RULE: &str = "cuhip.showRule";
pub(super) const WRITE_HEADERS: &str = "cuhip.writeHeaders";
pub(super) const CREATE_HEADER: &str = "cuhip.createHeader";

/// The one argument of every command.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Arguments {
    uri: Option<Url>,
    position: Option<Position>,
    kernel: Option<String>,
    target: Option<String>,
    targets: Option<Vec<Target>>,
    arguments: Option<String>,
    with: Option<compare::With>,
    other: Option<String>,
    #[serde(default, rename = "loop")]
    of_loop: bool,
    values: Option<String>,
    text: Option<String>,
    #[serde(default)]
    single_source: bool,
    preview: Option<bool>,
    headers: Option<bool>,
    on_disk: Option<bool>,
    compile: Option<bool>,
    rule: Option<String>,
    #[serde(default)]
    pieces: Vec<String>,
    native_warps: Option<bool>,
}

/// Why a command did not run to its end.
pub(super) enum Stop {
    Dismissed,
    Failed(Error),
}

type Outcome<T = serde_json::Value> = Result<T, Stop>;

impl Arguments {
    fn uri(&self) -> Outcome<&Url> {
        self.uri.as_ref().ok_or_else(|| failed("Open a CUDA or HIP file first."))
    }

    fn target(&self) -> Outcome<Option<Target>> {
        Ok(self.target.as_deref().map(str::parse).transpose()?)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Failed(error)
    }
}

impl From<BadTarget> for Stop {
    fn from(error: BadTarget) -> Stop {
        failed(format!("{error}."))
    }
}

fn failed(message: impl Into<String>) -> Stop {
    Stop::Failed(refusal(message))
}

fn not_applied(reason: Option<String>) -> Stop {
    let reason = reason.unwrap_or_else(|| "the file may have changed".to_owned());
    failed(format!("The editor did not apply the port: {reason}."))
}

fn no_gpu_code() -> Stop {
    failed("This command needs an open CUDA or HIP file.")
}
