//! What cuhip reads from its environment, and the little of it that a compiler gets.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

/// The variables that say where a toolkit, its host compiler or its container engine is.
const KEPT_VARIABLES: &str = "HOME USER CUDA_HOME CUDA_PATH NVCC_CCBIN NVCC_PREPEND_FLAGS \
    NVCC_APPEND_FLAGS ROCM_PATH HIP_PATH HIP_CLANG_PATH HIP_DEVICE_LIB_PATH DEVICE_LIB_PATH \
    HIPCC_COMPILE_FLAGS_APPEND CONDA_PREFIX XDG_RUNTIME_DIR DOCKER_HOST DOCKER_CONTEXT";
/// An empty or relative entry in these would mean the working folder.
const KEPT_PATH_LISTS: [&str; 4] = ["PATH", "LD_LIBRARY_PATH", "CPATH", "CPLUS_INCLUDE_PATH"];

/// What a compiler gets of cuhip's environment.
pub(super) fn for_compilers() -> Vec<(&'static str, OsString)> {
    // With nvcc on the path, hipcc would otherwise choose NVIDIA.
    let mut variables = vec![("LC_ALL", "C".into()), ("HIP_PLATFORM", "amd".into())];
    let kept = KEPT_VARIABLES.split(' ').filter_map(|name| Some((name, std::env::var_os(name)?)));
    variables.extend(kept);
    for name in KEPT_PATH_LISTS {
        let list = absolute_entries(&std::env::var_os(name).unwrap_or_default());
        variables.extend((!list.is_empty()).then_some((name, list)));
    }
    variables
}

pub(super) fn absolute_entries(list: &OsStr) -> OsString {
    let entries = std::env::split_paths(list).filter(|entry: &PathBuf| entry.is_absolute());
    std::env::join_paths(entries).unwrap_or_default()
}

/// One of the variables that set a limit.
pub(super) fn number(variable: &str) -> Option<u64> {
    std::env::var(variable).ok()?.parse::<u32>().ok().map(u64::from)
}

/// One of the XDG base folders.
pub(super) fn user_folder(variable: &str, below_home: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    named.or_else(|| Some(std::env::home_dir().filter(|home| home.is_absolute())?.join(below_home)))
}
