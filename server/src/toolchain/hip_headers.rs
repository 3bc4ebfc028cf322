//! Finds out what an installed HIP declares, so that its headers have the last word on a port.
//!
//! hipcc may be a wrapper whose headers cannot be read from outside, so it is asked to preprocess a
//! file that includes them all. That takes seconds, and the answer is kept on disk.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::cache::{Cache, Key};
use super::job::{Job, Output};
use super::stamp::Stamp;
use super::{Cancel, CompileError, Options, environment, messages};
use crate::api::declarations::{self, Declared};
use crate::api::{HipTarget, HipVersion, InstalledHeaders};

/// The HIP to write for: the requested version, else the installed one, else the newest tested.
///
/// The installed headers count only if they are of that version. A hipcc that does not work counts
/// as none.
pub fn hip_target(hipcc: Option<&Path>, requested: Option<HipVersion>) -> HipTarget {
    hip_target_and_failure(hipcc, requested).0
}

/// As [`hip_target`], with the reason why a hipcc that exists did not count.
pub(crate) fn hip_target_and_failure(
    hipcc: Option<&Path>,
    requested: Option<HipVersion>,
) -> (HipTarget, Option<CompileError>) {
    let hipcc = hipcc.and_then(|hipcc| std::path::absolute(which::which(hipcc).ok()?).ok());
    match hipcc.as_deref().map(installed) {
        Some(Ok(found)) if requested.is_none_or(|version| version == found.version) => {
            (HipTarget::new(found.version).with_installed(found.names.split(' ').collect()), None)
        }
        other => {
            (HipTarget::new(requested.unwrap_or(HipVersion::TESTED)), other.and_then(Result::err))
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Installed {
    version: HipVersion,
    /// The folders that the headers came from. Installing a library there changes their stamps.
    folders: Vec<(PathBuf, Option<Stamp>)>,
    /// Names and header paths, with spaces between them.
    names: String,
}

fn installed(hipcc: &Path) -> Result<Installed, CompileError> {
    let options = Options::default();
    let cache = Cache::new(options.cache_dir.as_deref(), options.cache_bytes);
    // A change behind a wrapper shows in no stamp, so an answer is trusted for a day at most.
    let day = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() / (24 * 60 * 60);
    let key = Key::of(("hip headers", hipcc, Stamp::of(hipcc), environment::for_compilers(), day));
    let is_current =
        |known: &Installed| known.folders.iter().all(|(folder, then)| Stamp::of(folder) == *then);
    if let Some(known) = cache.get(&key).filter(is_current) {
        return Ok(known);
    }
    let output = preprocess(hipcc, options.timeout)?;
    let found =
        read(&output.stdout).ok_or_else(|| messages::driver_failure("hipcc", &output.stderr))?;
    cache.put(&key, &found);
    Ok(found)
}

fn preprocess(hipcc: &Path, timeout: Duration) -> Result<Output, CompileError> {
    #[rustfmt::skip]
    const ARGUMENTS: [&str; 12] = [
        "-E", "-dD", "-std=c++17", "--offload-arch=gfx90a", "--cuda-device-only",
        // The macros that a port defines before it includes hipBLAS.
        "-DHIPBLAS_V2", "-DROCM_MATHLIBS_API_USE_HIP_COMPLEX",
        "-o", "-", "-x", "hip", "probe.hip",
    ];
    let cancel = Cancel::default();
    let job = Job::new(&cancel, timeout)?;
    job.write("probe.hip", declarations::probe(InstalledHeaders::known_headers()))?;
    job.run(hipcc, &ARGUMENTS, &[])
}

/// Reads the probe's output. A library whose headers are broken ends it early, and then counts as
/// not installed, like those after it.
fn read(preprocessed: &str) -> Option<Installed> {
    let found = declarations::scan(preprocessed, is_rocms);
    let number = |name| found.iter().find(|known| known.name == name)?.stands_for.parse().ok();
    let version = HipVersion::new(number("HIP_VERSION_MAJOR")?, number("HIP_VERSION_MINOR")?);

    let is_inside = |name: &str| name.contains("detail::") || name.starts_with("rocprim::");
    let mut names: Vec<_> = found.iter().map(|known| known.name.as_str()).collect();
    names.retain(|name| !is_inside(name));
    names.sort_unstable();
    names.dedup();

    let files = found.iter().filter(|known| known.kind != Declared::Header);
    let files = files.filter_map(|known| known.file.rsplit_once("/hip/"));
    let mut folders: Vec<_> = files.map(|(folder, _)| folder).collect();
    folders.sort_unstable();
    folders.dedup();
    let folders = folders.iter().flat_map(|folder| [folder.into(), Path::new(folder).join("hip")]);
    let folders = folders.map(|folder: PathBuf| (folder.clone(), Stamp::of(&folder))).collect();
    Some(Installed { version, folders, names: names.join(" ") })
}

/// Whether a file is ROCm's or one of clang's headers for it, and not the C or C++ library's.
fn is_rocms(file: &str) -> bool {
    let path = file.rsplit_once("/include/").map_or(file, |(_, path)| path);
    ["hip", "roc", "rccl", "thrust", "__clang_", "cuda_wrappers"]
        .iter()
        .any(|start| path.starts_with(start))
}
