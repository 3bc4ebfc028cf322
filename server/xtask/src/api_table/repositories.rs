//! Reads the public headers of past releases out of clones of ROCm's repositories.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Version;
use super::hip::{self, Release};
use crate::shell::probe;

const VERSIONS: [Version; 6] = [(5, 2), (5, 7), (6, 0), (6, 1), (6, 2), (6, 3)];

/// A repository, where it keeps its headers, the folder that they are installed in, and the
/// libraries that they make up.
const REPOSITORIES: [(&str, &str, &str, &[&str]); 10] = [
    ("HIP", "include", "hip", &["runtime", "rtc"]),
    ("clr", "hipamd/include", "hip", &["device", "groups"]),
    ("hipBLAS", "library/include", "hipblas", &["blas"]),
    ("hipBLAS-common", "library/include", "hipblas-common", &[]),
    ("hipBLASLt", "library/include", "hipblaslt", &["blaslt"]),
    ("hipFFT", "library/include", "hipfft", &["fft"]),
    ("hipRAND", "library/include", "hiprand", &["rand"]),
    ("hipSPARSE", "library/include", "hipsparse", &["sparse"]),
    ("hipSOLVER", "library/include", "hipsolver", &["solver"]),
    ("hipCUB", "hipcub/include", "hipcub", &["cub"]),
];

pub(super) fn read(clones: &Path) -> Result<Vec<Release>> {
    VERSIONS.iter().map(|&version| read_release(clones, version)).collect()
}

/// The words in AMD's own back ends for NVIDIA, which call CUDA names that newer toolkits dropped.
pub(super) fn cuda_names_mentioned(clones: &Path) -> Result<BTreeSet<String>> {
    let mut words = BTreeSet::new();
    for (name, ..) in REPOSITORIES {
        let clone = clones.join(name);
        for revision in VERSIONS.iter().filter_map(|&version| revision(&clone, version)) {
            let mut grep = git(&clone);
            grep.args(["grep", "-ohwE", "(cu|CU)[A-Za-z0-9_]+", &revision, "--"]);
            let found =
                probe(grep.args(["*/nvidia_detail/*", "*/nvcc_detail/*"])).unwrap_or_default();
            words.extend(found.lines().map(str::to_owned));
        }
    }
    Ok(words)
}

fn read_release(clones: &Path, version: Version) -> Result<Release> {
    let scratch = tempfile::tempdir()?;
    let (include, stand_ins) = (scratch.path().join("include"), scratch.path().join("empty/a/b"));
    let standard = scratch.path().join("standard");
    let mut libraries = BTreeSet::new();
    for (name, source, installed, keys) in REPOSITORIES {
        let clone = clones.join(name);
        ensure!(clone.is_dir(), "there is no clone of ROCm/{name} in {}", clones.display());
        // Debian's compilers speak for the runtime of 5.x, which came from yet another repository.
        if installed == "hip" && version < (6, 0) {
            continue;
        }
        libraries.extend(keys);
        let Some(revision) = revision(&clone, version) else { continue };
        for (path, text) in export(&clone, &revision, source)? {
            let path = path.strip_prefix(installed).unwrap_or(&path);
            write_file(&include.join(installed).join(path), text.as_bytes())?;
            // Declarations can be read without the system's headers and the generated ones.
            for included in text.lines().filter_map(included_path) {
                // `<iterator>` is a file, and `iterator/` is a folder of hipCUB's.
                let folder = if included.contains('.') { &stand_ins } else { &standard };
                write_file(&folder.join(included), b"")?;
            }
        }
    }
    // A stand-in must not pass for a header that the probe looks for.
    let present = super::libraries::HIP_HEADERS.iter().map(|header| header.0);
    let present = present.filter(|header| include.join(header).exists());
    let mut command = Command::new("cc");
    command
        .args(["-E", "-dD", "-w", "-nostdinc", "-x", "c++", "-std=c++17", "-undef"])
        .args(hip::PORT_MACROS);
    command.args([
        "-D__HIP_PLATFORM_AMD__",
        "-D__HIP__",
        "-D__HIPCC__",
        "-D__clang__",
        "-D__GNUC__=12",
        "-D__linux__",
    ]);
    command.args([
        "-D__HIP_DEVICE_COMPILE__",
        "-D__AMDGCN_WAVEFRONT_SIZE=64",
        "-D__has_feature(x)=0",
        "-D__has_builtin(x)=1",
    ]);
    command.arg("-D__CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__");
    command
        .arg(format!("-DHIP_VERSION_MAJOR={}", version.0))
        .arg(format!("-DHIP_VERSION_MINOR={}", version.1));
    command.arg("-I").arg(&include).arg("-I").arg(&stand_ins).arg("-I").arg(&standard);
    let text = super::preprocess(&mut command, "probe.cpp", &super::declarations::probe(present))?;
    let mut names = hip::sightings(&text);
    names.retain(|_, sighting| libraries.contains(sighting.library));
    Ok(Release { version, libraries, has_compiler: false, names })
}

/// A release's tag. For the newest version, a clone made before the release will do.
fn revision(clone: &Path, (major, minor): Version) -> Option<String> {
    let mut choices = vec![format!("rocm-{major}.{minor}.0")];
    if VERSIONS.last() == Some(&(major, minor)) {
        choices.extend([format!("release-staging/rocm-rel-{major}.{minor}"), "HEAD".to_owned()]);
    }
    choices
        .into_iter()
        .find(|name| probe(git(clone).args(["rev-parse", "--verify", name])).is_some())
}

/// Each file under `folder`, by its path from there.
fn export(clone: &Path, revision: &str, folder: &str) -> Result<Vec<(PathBuf, String)>> {
    let tree = format!("{revision}:{folder}");
    let listing =
        probe(git(clone).args(["ls-tree", "-r", "--name-only", &tree])).unwrap_or_default();
    let read = |path: &str| {
        let text = probe(git(clone).args(["show", &format!("{tree}/{path}")]));
        Ok((path.into(), text.with_context(|| format!("{} lacks {tree}/{path}", clone.display()))?))
    };
    listing.lines().filter(|path| path.contains(".h")).map(read).collect()
}

fn included_path(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    let path = rest.split(['<', '>', '"']).nth(1)?;
    // The stand-ins sit two folders deep, so that these stay inside the scratch folder.
    (!path.starts_with('/') && path.matches("..").count() <= 2).then_some(path)
}

fn git(clone: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(clone);
    command
}

pub(super) fn write_file(path: &Path, content: &[u8]) -> Result<()> {
    let created = std::fs::create_dir_all(path.parent().unwrap_or(path));
    created
        .and_then(|()| std::fs::write(path, content))
        .with_context(|| format!("cannot write {}", path.display()))
}
