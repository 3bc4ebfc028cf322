//! The variables at the top of a ported Makefile. Each file defines those that it uses.

use super::SYNTAX;
use super::variables::Variables;
use crate::build_file::{Setting, switch};
use crate::text::{Edit, line_ending};
use crate::translation::{FOLDER, PRELUDE};

/// A full path, since Makefiles test for the compiler with `$(wildcard)`.
pub(super) const HIPCC: &str =
    "?= $(firstword $(wildcard $(addsuffix /hipcc,$(subst :, ,$(PATH)) /opt/rocm/bin)) hipcc)";

/// `added` is all the text that the port writes into the file.
pub(super) fn edit(
    text: &str,
    added: &str,
    variables: &Variables,
    setting: &Setting,
) -> Option<Edit> {
    let switches: String = setting.hip_switches.iter().map(|name| format!(" -D{name}")).collect();
    let (headers, prelude) = match setting.single_source {
        true => (" -I\"$(CUHIP_HEADERS)\"", format!(" -include \"$(CUHIP_HEADERS)/{PRELUDE}\"")),
        false => ("", String::new()),
    };
    let choice =
        "# The AMD GPUs to build for, such as gfx90a. With none, hipcc takes this machine's.";
    let definitions = [
        ("HIPCC", HIPCC.to_owned()),
        ("ROCM_PATH", "?= $(firstword $(wildcard /opt/rocm) /usr)".to_owned()),
        ("HIP_ARCH", format!("?= {}", setting.gpus.join(" "))),
        (
            "CUHIP_HEADERS",
            format!(":= $(abspath $(dir $(lastword $(MAKEFILE_LIST))){}{FOLDER})", setting.home),
        ),
        (
            "CUHIP_FLAGS",
            format!("= $(addprefix --offload-arch=,$(HIP_ARCH)){headers}{prelude}{switches}"),
        ),
        (
            "CUHIP_HOST_FLAGS",
            format!("={headers} -I$(ROCM_PATH)/include -D__HIP_PLATFORM_AMD__{switches}"),
        ),
        ("CUHIP_LINK_FLAGS", "= -fgpu-rdc".to_owned()),
        (
            "CUHIP_INPUTS",
            "= $(foreach file,$1,$(if $(filter %.o %.a %.so,$(file)),-x none) $(file))".to_owned(),
        ),
    ];

    // make's own rules have no recipe to put the flags into.
    let is_nvcc = variables.is_nvcc("CXX") && !variables.is_either_compiler("CXX");
    let flags = if is_nvcc { "CUHIP_FLAGS" } else { "CUHIP_HOST_FLAGS" };
    let implicit =
        format!("%{}: CPPFLAGS += $({flags})", if variables.has_objects { ".o" } else { "" });
    let is_implicit = setting.has_host_sources
        && !variables.has_host_recipe
        && (variables.has_objects || !variables.has_compiler_recipe);
    let mut lines = Vec::from_iter(is_implicit.then_some(implicit));
    for (name, definition) in definitions.iter().rev() {
        let is_used =
            |code: &str| code.contains(&format!("({name})")) || code.contains(&format!(" {name},"));
        if is_used(added) || lines.iter().any(|line| is_used(line)) {
            lines.insert(0, format!("{name} {definition}").trim_end().to_owned());
            lines.splice(0..0, (*name == "HIP_ARCH").then(|| choice.to_owned()));
        }
    }
    if lines.is_empty() {
        return None;
    }

    let at = behind_opening_comment(text);
    let ending = line_ending(text, at);
    let mut block = lines.join(ending);
    if setting.single_source {
        let test = switch::written(text, at, &block, "", &SYNTAX);
        block = format!("# `make USE_HIP=1` builds for AMD GPUs, with HIP.{ending}{test}");
    }
    Some(Edit::insert(at, format!("{block}{ending}{ending}")))
}

/// A comment that a blank line sets apart is a licence or a title, and stays at the top.
fn behind_opening_comment(text: &str) -> usize {
    let (mut at, mut behind_blank) = (0, 0);
    let is_code = |line: &str| {
        !line.starts_with('#') && !line.starts_with(".POSIX:") && !line.trim().is_empty()
    };
    for line in text.split_inclusive('\n').take_while(|line| !is_code(line)) {
        at += line.len();
        if !line.starts_with('#') || line.starts_with("#!") {
            behind_blank = at;
        }
    }
    behind_blank
}
