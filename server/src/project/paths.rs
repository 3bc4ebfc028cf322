//! Paths by their spelling alone, and the root of the project that one belongs to.

use std::path::{Component, Path, PathBuf};

use super::Config;

const BUILD_FILES: &[&str] =
    &["CMakeLists.txt", "Makefile", "makefile", "meson.build", "setup.py", "pyproject.toml"];

/// The nearest folder with a `cuhip.toml` or a `.git`. With neither, as in an unpacked archive, the
/// outermost of the folders with build files around the path.
pub(super) fn root_of(path: &Path) -> PathBuf {
    let path = absolute(path);
    let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
    let holds = |folder: &Path, names: &[&str]| names.iter().any(|name| folder.join(name).exists());
    if let Some(marked) =
        folder.ancestors().find(|above| holds(above, &[Config::FILE_NAME, ".git"]))
    {
        return marked.to_owned();
    }
    // A folder of sources often lies a step or two below its build file.
    const LONGEST_GAP: usize = 2;
    let (mut root, mut gap) = (folder, 0);
    for above in folder
        .ancestors()
        .skip(1)
        .take_while(|above| above.parent().is_some_and(|up| up.parent().is_some()))
    {
        (root, gap) = if holds(above, BUILD_FILES) { (above, 0) } else { (root, gap + 1) };
        if gap >= LONGEST_GAP {
            break;
        }
    }
    root.to_owned()
}

/// The path from the working directory, with `.` and `..` worked out. Links are not followed.
pub fn absolute(path: &Path) -> PathBuf {
    crate::toolchain::tidy(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
}

/// The way from a folder to a path, both absolute.
pub fn relative(folder: &Path, path: &Path) -> PathBuf {
    let shared = shared_depth(folder, path);
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}

pub(crate) fn shared_depth(left: &Path, right: &Path) -> usize {
    left.components().zip(right.components()).take_while(|(left, right)| left == right).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_worked_out_by_spelling() {
        assert_eq!(absolute(Path::new("/a/b/../c/./d")), Path::new("/a/c/d"));
        assert_eq!(relative(Path::new("/a/b/c"), Path::new("/a/d.h")), Path::new("../../d.h"));
    }

    #[test]
    fn an_unpacked_archive_has_its_root_at_the_outermost_build_file() {
        let top = tempfile::tempdir().unwrap();
        let root = top.path().join("project");
        std::fs::create_dir_all(root.join("samples/one")).unwrap();
        for folder in ["", "samples/one"] {
            std::fs::write(root.join(folder).join("CMakeLists.txt"), "").unwrap();
        }
        assert_eq!(root_of(&root.join("samples/one/a.cu")), root);
        std::fs::write(root.join("samples/cuhip.toml"), "").unwrap();
        assert_eq!(root_of(&root.join("samples/one/a.cu")), root.join("samples"));
    }
}
