//! The variables at the top of a ported Makefile. Each file defines those that it uses.

use super::SYNTAX;
use super::variables::Variables;
use crate::build_file::{Setting, switch};
use crate::text::{Edit, line_ending};
use crate::translation::{FOLDER, PRELUDE};
use crate::wording::names_licence;

/// A full path, since Makefiles test for the compiler with `$(wildcard)`.
pub(in crate::build_file) const HIPCC: &str =
    "?= $(firstword $(wildcard $(addsuffix /hipcc,$(subst :, ,$(PATH)) /opt/rocm/bin)) hipcc)";

pub(in crate::build_file) const SWITCH_COMMENT: &str =
    "# `make USE_HIP=1` builds for AMD GPUs, with HIP.";

/// `added` is all the text that the port writes into the file. What an earlier port has defined stays.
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
    // A command that only compiles must not warn of the library.
    let tracing = match added.contains("(CUHIP_FLAGS)") && setting.needs_roctx() {
        true => " --start-no-unused-arguments -lroctx64 --end-no-unused-arguments",
        false => "",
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
            format!(
                "= $(addprefix --offload-arch=,$(HIP_ARCH)){headers}{prelude}{switches}{tracing}"
            ),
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
        && !text.contains("CPPFLAGS += $(CUHIP_")
        && !variables.has_host_recipe
        && (variables.has_objects || !variables.has_compiler_recipe);
    let mut lines = Vec::from_iter(is_implicit.then_some(implicit));
    let (defined, undefined): (Vec<_>, Vec<_>) =
        definitions.iter().partition(|(name, _)| definition_of(name, text).is_some());
    for (name, definition) in undefined.into_iter().rev() {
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

    let earlier = defined.iter().filter_map(|(name, _)| definition_of(name, text)).max();
    let at = earlier.unwrap_or_else(|| behind_opening_comment(text));
    let ending = line_ending(text, at);
    let mut block = lines.join(ending);
    if earlier.is_some() {
        return Some(Edit::insert(at, format!("{ending}{block}")));
    }
    if setting.single_source {
        let test = switch::written(text, at, &block, "", &SYNTAX);
        block = format!("{SWITCH_COMMENT}{ending}{test}");
    }
    Some(Edit::insert(at, format!("{block}{ending}{ending}")))
}

/// The end of the first line that sets a variable, with those that continue it.
fn definition_of(name: &str, text: &str) -> Option<usize> {
    let sets = |line: &&str| {
        let rest = line.strip_prefix(name).map(|rest| rest.trim_start_matches([' ', '?', ':']));
        rest.is_some_and(|rest| rest.starts_with('='))
    };
    let last = text.lines().skip_while(|line| !sets(line)).find(|line| !line.ends_with('\\'))?;
    Some(last.as_ptr().addr() - text.as_ptr().addr() + last.len())
}

/// A licence stays at the top, and so does a comment that a blank line sets apart.
fn behind_opening_comment(text: &str) -> usize {
    let (mut at, mut behind_blank, mut is_licence) = (0, 0, false);
    let is_code = |line: &str| {
        !line.starts_with('#') && !line.starts_with(".POSIX:") && !line.trim().is_empty()
    };
    for line in text.split_inclusive('\n').take_while(|line| !is_code(line)) {
        at += line.len();
        is_licence = line.starts_with('#') && (is_licence || names_licence(line));
        if !line.starts_with('#') || line.starts_with("#!") || is_licence {
            behind_blank = at;
        }
    }
    behind_blank
}
