//! Finds a file's compiler flags: in `compile_commands.json` or `compile_flags.txt`, then those of
//! `cuhip.toml`. `toolchain::Flags` decides which of them are safe.

use std::path::{Path, PathBuf};

use super::database::{self, Entry};
use crate::toolchain::Flags;
use crate::unit::Vendor;

const DATABASE: &str = "compile_commands.json";
const FLAGS_FILE: &str = "compile_flags.txt";
/// Where build tools put their database, from the folder of the sources.
const BUILD_FOLDERS: [&str; 8] = [
    "",
    "build",
    "build/release",
    "build/Release",
    "build/debug",
    "build/Debug",
    "cmake-build-release",
    "cmake-build-debug",
];

/// Where a project that builds for both vendors has one database for each.
const VENDORS_FOLDERS: [&str; 6] =
    ["build-cuda", "build-hip", "build-rocm", "build/cuda", "build/hip", "build/rocm"];

/// The flags of the nearest of those files from `path` up to `root`, and then `configured`.
pub fn for_file(root: &Path, path: &Path, configured: &[String]) -> Flags {
    for_file_among(root, path, configured, &|_| true)
}

/// The same, with a test that spares the disk a look for a file that is known to be missing.
pub(super) fn for_file_among(
    root: &Path,
    path: &Path,
    configured: &[String],
    may_exist: &dyn Fn(&Path) -> bool,
) -> Flags {
    let mut flags = listed_among(root, path, None, may_exist);
    flags.extend(&self::configured(root, configured));
    flags
}

/// Those of the nearest database or list. A vendor takes its own compiler's entry if there is one.
pub(super) fn listed(root: &Path, path: &Path, vendor: Option<Vendor>) -> Flags {
    listed_among(root, path, vendor, &|_| true)
}

fn listed_among(
    root: &Path,
    path: &Path,
    vendor: Option<Vendor>,
    may_exist: &dyn Fn(&Path) -> bool,
) -> Flags {
    let mut flags = Flags::default();
    for folder in folders_above(root, path) {
        let databases = databases_in(folder, vendor.is_some()).filter(|it| may_exist(it));
        if add_from_database(&mut flags, databases, path, vendor)
            || may_exist(&folder.join(FLAGS_FILE)) && add_from_list(&mut flags, folder)
        {
            break;
        }
    }
    flags
}

/// Those of the settings alone.
pub(super) fn configured(root: &Path, items: &[String]) -> Flags {
    let mut flags = Flags::default();
    flags.add(&split_pairs(items.iter().map(String::as_str)), root);
    flags
}

/// Those of a setting that only the user can make.
pub(crate) fn of_user(root: &Path, items: &[String]) -> Flags {
    let mut flags = Flags::default();
    flags.add_trusted(&split_pairs(items.iter().map(String::as_str)), root);
    flags
}

/// Each place where a database or a list for this file could appear.
pub(super) fn possible_sources(root: &Path, path: &Path) -> Vec<PathBuf> {
    let in_folder = |folder: &Path| {
        let databases = databases_in(folder, true).chain([folder.join(FLAGS_FILE)]);
        databases.collect::<Vec<_>>()
    };
    folders_above(root, path).flat_map(in_folder).collect()
}

pub(super) fn folders_above<'a>(root: &Path, path: &'a Path) -> impl Iterator<Item = &'a Path> {
    path.ancestors().skip(1).take_while(move |folder| folder.starts_with(root))
}

fn databases_in(folder: &Path, is_for_vendor: bool) -> impl Iterator<Item = PathBuf> {
    let more = VENDORS_FOLDERS.iter().filter(move |_| is_for_vendor);
    BUILD_FOLDERS.iter().chain(more).map(|build| folder.join(build).join(DATABASE))
}

fn add_from_database(
    flags: &mut Flags,
    paths: impl Iterator<Item = PathBuf>,
    file: &Path,
    vendor: Option<Vendor>,
) -> bool {
    let mut databases = Vec::new();
    for path in paths.filter(|path| path.is_file()) {
        match database::load(&path) {
            Ok(database) => databases.push((path, database)),
            Err(problem) => flags.note_source(&path, Some(problem)),
        }
    }
    // The other vendor's entry for the file itself says more than this one's for a neighbour.
    let searches = [(true, vendor), (true, None), (false, vendor), (false, None)];
    let found = searches.iter().find_map(|&(is_own, vendor)| {
        databases.iter().find_map(|(path, it)| {
            let entry =
                if is_own { it.own_entry(file, vendor) } else { it.neighbour(file, vendor) };
            Some((path, entry?))
        })
    });
    found.inspect(|(path, entry)| add_entry(flags, path, entry)).is_some()
}

fn add_entry(flags: &mut Flags, database: &Path, entry: &Entry) {
    let words = entry.words();
    flags.note_source(database, words.is_none().then(|| "a command's quote is not closed".into()));
    flags.add_command(&words.unwrap_or_default(), &entry.directory);
}

fn add_from_list(flags: &mut Flags, folder: &Path) -> bool {
    let path = folder.join(FLAGS_FILE);
    if !path.is_file() {
        return false;
    }
    let text = super::read(&path).map(|(text, _)| text);
    flags.note_source(&path, text.as_ref().err().map(ToString::to_string));
    flags.add(&split_pairs(text.unwrap_or_default().lines()), folder);
    true
}

/// Each item should be one argument, but people also write `-I include`.
fn split_pairs<'a>(items: impl Iterator<Item = &'a str>) -> Vec<String> {
    let split = |item: &'a str| match item.split_once(' ') {
        Some((flag, value)) if flag.starts_with('-') && !flag.contains(['=', '/']) => {
            let is_joined = flag.len() > 2 && (flag.starts_with("-I") || flag.starts_with("-D"));
            if is_joined { vec![item] } else { vec![flag, value.trim_start()] }
        }
        _ => vec![item],
    };
    items.map(str::trim).filter(|item| !item.is_empty()).flat_map(split).map(Into::into).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The include folders that a file gets in a project of these files, from its root.
    fn folders(files: &[(&str, &str)], file: &str, configured: &[&str]) -> (Vec<String>, Flags) {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let configured: Vec<String> = configured.iter().map(|&flag| flag.into()).collect();
        let flags = for_file(root.path(), &root.path().join(file), &configured);
        let shown = |path: &PathBuf| path.strip_prefix(root.path()).unwrap().display().to_string();
        (flags.include_dirs().iter().map(shown).collect(), flags)
    }

    const CMAKE: [(&str, &str); 2] = [
        (
            "build/compile_commands.json",
            r#"[{"directory": "a", "file": "../../a/host.cpp", "command": "c++ -I../../host -c x"},
                {"directory": "a", "file": "../../a/k.cu", "command": "nvcc --options-file k.rsp"},
                {"directory": ".", "file": "../b/k.cu", "arguments": ["nvcc", "-I", "../of b"]}]"#,
        ),
        ("build/a/k.rsp", "-I\"../../of a\""),
    ];

    #[test]
    fn a_file_has_its_own_entry_and_a_header_that_of_its_neighbour() {
        assert_eq!(folders(&CMAKE, "a/k.cu", &["-Imore"]).0, ["of a", "more"]);
        assert_eq!(folders(&CMAKE, "a/host.cpp", &[]).0, ["host"]);
        assert_eq!(folders(&CMAKE, "a/host.cuh", &[]).0, ["of a"]);
        assert_eq!(folders(&CMAKE, "b/deep/new.cu", &[]).0, ["of b"]);
    }

    #[test]
    fn the_nearest_list_of_flags_wins() {
        let files = [CMAKE[0], ("a/compile_flags.txt", "-I\none\r\n\n-I two\n-Ithree four\n")];
        assert_eq!(folders(&files, "a/k.cu", &[]).0, ["a/one", "a/two", "a/three four"]);
    }

    #[test]
    fn a_broken_database_is_reported_and_the_rest_still_counts() {
        let files = [("compile_commands.json", "[{"), ("compile_flags.txt", "-Ione")];
        let (folders, flags) = folders(&files, "k.cu", &[]);
        assert_eq!(folders, ["one"]);
        assert!(flags.problems()[0].contains("compile_commands.json: EOF while parsing"));
    }
}
