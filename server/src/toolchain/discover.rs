//! Looks for nvcc, hipcc and their tools. No program is run, and no folder of a project is tried.

use std::path::{Path, PathBuf};

use super::{Missing, install};
use crate::unit::Vendor;

/// A compiler's path, and how it was found.
pub(super) fn find(vendor: Vendor, given: Option<&Path>) -> Result<(PathBuf, String), Missing> {
    let name = vendor.compiler_name();
    let variable = format!("CUHIP_{}", name.to_uppercase());
    let from_variable =
        std::env::var_os(&variable).map(|path| (PathBuf::from(path), variable.clone()));
    let from_settings = given.map(|path| (path.to_owned(), "the editor's settings".to_owned()));
    let mut named = from_settings.into_iter().chain(from_variable);
    if let Some((path, origin)) = named.find(|(path, _)| !path.as_os_str().is_empty()) {
        return match resolve(&path) {
            Some(found) => Ok((found, origin)),
            None => Err(Missing {
                vendor,
                problem: format!("{name} was not found at {}, named by {origin}", path.display()),
                remedy: format!("correct the path, or {}", remedy(vendor)),
            }),
        };
    }
    // AMD's newer installs have no hipcc.
    let clang = || (vendor == Vendor::Amd).then(|| search(vendor, "amdclang++"))?;
    let found = search(vendor, name).or_else(clang).map(|(path, origin)| (path, origin.to_owned()));
    found.ok_or_else(|| Missing {
        vendor,
        problem: format!("{name} was not found"),
        remedy: format!("{}, or set {variable} to its path", remedy(vendor)),
    })
}

/// What to say of a compiler that was found, and has been removed since.
pub(super) fn vanished(vendor: Vendor, path: &Path) -> Missing {
    Missing {
        vendor,
        problem: format!("{} is no longer at {}", vendor.compiler_name(), path.display()),
        remedy: format!("put it back, or {}", remedy(vendor)),
    }
}

/// Finds one of a toolkit's programs, such as `nvdisasm`, wherever a compiler would be found.
pub(super) fn search(vendor: Vendor, name: &str) -> Option<(PathBuf, &'static str)> {
    let in_prefix = |prefix: &Path| {
        let folders = ["bin", "lib/llvm/bin", "llvm/bin"];
        folders.iter().find_map(|folder| program(&prefix.join(folder).join(name)))
    };
    let from = |variable| std::env::var_os(variable).map(PathBuf::from).filter(|p| p.is_absolute());
    let (variables, usual, in_site_packages): (&[&str], &[&str], _) = match vendor {
        Vendor::Nvidia => (
            &["CUDA_HOME", "CUDA_PATH"],
            &[
                "/usr/local/cuda",
                "/usr/local/cuda-*",
                "/opt/cuda",
                "/opt/nvidia/hpc_sdk/Linux_*/2*/compilers",
                "/usr",
            ],
            "nvidia/cu1*",
        ),
        Vendor::Amd => {
            (&["ROCM_PATH", "HIP_PATH"], &["/opt/rocm", "/opt/rocm-*", "/usr"], "_rocm_sdk_*")
        }
    };
    let in_environment = |prefix: PathBuf| {
        let wheels = || expand(&prefix, &format!("lib/python3*/*-packages/{in_site_packages}"));
        in_prefix(&prefix).or_else(|| wheels().iter().find_map(|prefix| in_prefix(prefix)))
    };
    let in_environments = || {
        let home = std::env::home_dir().filter(|home| home.is_absolute());
        let active = ["CONDA_PREFIX", "VIRTUAL_ENV"].into_iter().filter_map(from);
        let on_path = path_folders().filter_map(|folder| Some(folder.parent()?.to_owned()));
        let own = [".local", "*conda*", "*conda*/envs/*", "miniforge*", "miniforge*/envs/*"];
        let own = own.into_iter().chain(["micromamba", "micromamba/envs/*"]);
        let own = own.flat_map(|pattern| home.iter().flat_map(|home| expand(home, pattern)));
        active.chain(on_path).chain(own).find_map(in_environment)
    };
    let in_usual_places = || {
        let mut prefixes = usual.iter().flat_map(|pattern| expand(Path::new("/"), &pattern[1..]));
        prefixes.find_map(|prefix| in_prefix(&prefix))
    };
    let installed =
        || expand(&install::folder()?, in_site_packages).iter().find_map(|p| in_prefix(p));
    (on_path(name).map(|path| (path, "PATH")))
        .or_else(|| variables.iter().find_map(|&each| Some((in_prefix(&from(each)?)?, each))))
        .or_else(|| Some((in_usual_places()?, "its usual place")))
        .or_else(|| Some((installed()?, "`cuhip toolchain install`")))
        .or_else(|| Some((in_environments()?, "a conda or pip environment")))
}

pub(super) fn on_path(name: &str) -> Option<PathBuf> {
    path_folders().find_map(|folder| program(&folder.join(name)))
}

/// The path, if it is a file that can be run.
pub(super) fn program(path: &Path) -> Option<PathBuf> {
    which::which(path).ok()
}

fn remedy(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Nvidia => "install it with `cuhip toolchain install cuda`",
        Vendor::Amd if Path::new("/etc/debian_version").exists() => {
            "install it with `sudo apt install hipcc`"
        }
        Vendor::Amd => "install your distribution's hipcc package or AMD's ROCm",
    }
}

pub(super) fn resolve(named: &Path) -> Option<PathBuf> {
    if let Ok(rest) = named.strip_prefix("~") {
        return program(&std::env::home_dir()?.join(rest));
    }
    match named.to_str().filter(|name| !name.contains('/')) {
        Some(name) => on_path(name),
        None => program(&std::path::absolute(named).ok()?),
    }
}

/// A relative entry would find a program in whatever repository is open.
fn path_folders() -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().filter(|folder| folder.is_absolute())
}

/// The folders below `base` that match a pattern with `*`, the highest version first.
fn expand(base: &Path, pattern: &str) -> Vec<PathBuf> {
    pattern.split('/').fold(vec![base.to_owned()], |folders, part| {
        let glob = part.contains('*').then(|| globset::Glob::new(part).ok()).flatten();
        let Some(glob) = glob else { return folders.iter().map(|f| f.join(part)).collect() };
        let matcher = std::cell::LazyCell::new(|| glob.compile_matcher());
        let entries = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let matching = entries.filter(|entry| matcher.is_match(entry.file_name()));
        let mut found: Vec<PathBuf> = matching.map(|entry| entry.path()).collect();
        found.sort_by_cached_key(|path| std::cmp::Reverse((numbers_in(path), path.clone())));
        found
    })
}

fn numbers_in(path: &Path) -> Vec<u32> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

impl Vendor {
    pub fn compiler_name(self) -> &'static str {
        match self {
            Vendor::Nvidia => "nvcc",
            Vendor::Amd => "hipcc",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_version_comes_first() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["cuda-9.2", "cuda-12.10", "cuda-12.9", "other"] {
            std::fs::create_dir(folder.path().join(name)).unwrap();
        }
        let expected = ["cuda-12.10", "cuda-12.9", "cuda-9.2"].map(|name| folder.path().join(name));
        assert_eq!(expand(folder.path(), "cuda-*"), expected);
    }
}
