//! Finds a file's compiler flags: in `compile_commands.json` or `compile_flags.txt`, then those of
//! `cuhip.toml`. `toolchain::Flags` decides which of them are safe.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::paths::absolute;
use crate::toolchain::{Flags, Stamp};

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

/// The flags of the nearest of those files from `path` up to `root`, and then `configured`.
pub fn for_file(root: &Path, path: &Path, configured: &[String]) -> Flags {
    let mut flags = Flags::default();
    for folder in path.ancestors().skip(1).take_while(|folder| folder.starts_with(root)) {
        if add_from_database(&mut flags, folder, path) || add_from_list(&mut flags, folder) {
            break;
        }
    }
    flags.add(&split_pairs(configured.iter().map(String::as_str)), root);
    flags
}

/// Those of the settings alone.
pub(super) fn configured(root: &Path, items: &[String]) -> Flags {
    let mut flags = Flags::default();
    flags.add(&split_pairs(items.iter().map(String::as_str)), root);
    flags
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    directory: PathBuf,
    file: PathBuf,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    command: String,
}

#[derive(Default)]
struct Database {
    entries: Vec<Entry>,
    /// The first entry of each file.
    by_file: FxHashMap<PathBuf, usize>,
    /// For each folder, the first of the neighbours in it or below it. Those are the entries that
    /// compile GPU code, or all if none does.
    first_neighbour: FxHashMap<PathBuf, usize>,
    neighbours_by_stem: FxHashMap<OsString, Vec<usize>>,
}

fn add_from_database(flags: &mut Flags, folder: &Path, file: &Path) -> bool {
    let candidates = BUILD_FOLDERS.iter().map(|build| folder.join(build).join(DATABASE));
    for path in candidates.filter(|path| path.is_file()) {
        let database = load(&path);
        flags.note_source(&path, database.as_ref().err().cloned());
        if let Some(entry) = database.as_ref().ok().and_then(|database| database.entry_for(file)) {
            let listed = Some(entry.arguments.clone()).filter(|words| !words.is_empty());
            match listed.or_else(|| shlex::split(&entry.command)) {
                Some(words) => flags.add_command(&words, &entry.directory),
                None => flags.note_source(&path, Some("a command's quote is not closed".into())),
            }
            return true;
        }
    }
    false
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

type Loaded = Result<Arc<Database>, String>;

/// A database can be a hundred megabytes, and is asked for each version of each file.
fn load(path: &Path) -> Loaded {
    type Known = FxHashMap<PathBuf, (Option<Stamp>, bool, Loaded)>;
    static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let stamp = Stamp::of(path);
    let is_settled = stamp.is_some_and(Stamp::is_settled);
    // One that was read just after it was written is read once more, as it may have gone on.
    match known.get(path) {
        Some((old, was_settled, loaded)) if *old == stamp && *was_settled == is_settled => {
            loaded.clone()
        }
        _ => {
            let loaded = Database::read(path).map(Arc::new);
            known.insert(path.to_owned(), (stamp, is_settled, loaded.clone()));
            loaded
        }
    }
}

impl Database {
    fn read(path: &Path) -> Result<Database, String> {
        let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
        let text = String::from_utf8_lossy(&bytes);
        let entries = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        let mut database = Database {
            entries: entries.map_err(|error| error.to_string())?,
            ..Database::default()
        };
        for (index, entry) in database.entries.iter_mut().enumerate() {
            entry.directory = absolute(&path.with_file_name("").join(&entry.directory));
            entry.file = absolute(&entry.directory.join(&entry.file));
            database.by_file.entry(entry.file.clone()).or_insert(index);
        }
        let has_gpu_code = database.entries.iter().any(Entry::is_gpu_code);
        let all = database.entries.iter().enumerate();
        for (index, entry) in all.filter(|(_, entry)| !has_gpu_code || entry.is_gpu_code()) {
            let stem = entry.file.file_stem().unwrap_or_default().to_owned();
            database.neighbours_by_stem.entry(stem).or_default().push(index);
            for folder in entry.file.ancestors().skip(1) {
                if database.first_neighbour.contains_key(folder) {
                    break;
                }
                database.first_neighbour.insert(folder.to_owned(), index);
            }
        }
        Ok(database)
    }

    /// A header or a new file takes the flags of its nearest neighbour with GPU code.
    fn entry_for(&self, file: &Path) -> Option<&Entry> {
        let real = file.canonicalize().unwrap_or_else(|_| file.to_owned());
        if let Some(&index) = self.by_file.get(file).or_else(|| self.by_file.get(&real)) {
            return Some(&self.entries[index]);
        }
        let namesakes =
            self.neighbours_by_stem.get(file.file_stem()?).map_or(&[][..], Vec::as_slice);
        let nearest = |path: &Path| {
            let mut folders = path.ancestors().skip(1);
            let (folder, &first) = folders.find_map(|it| self.first_neighbour.get_key_value(it))?;
            let namesake =
                namesakes.iter().find(|&&index| self.entries[index].file.starts_with(folder));
            Some((
                folder.components().count(),
                namesake.is_some(),
                Reverse(*namesake.unwrap_or(&first)),
            ))
        };
        let (.., Reverse(index)) = nearest(file).max(nearest(&real))?;
        Some(&self.entries[index])
    }
}

impl Entry {
    fn is_gpu_code(&self) -> bool {
        let signs = ["nvcc", "hipcc", "--offload-arch", "--cuda-gpu-arch"];
        let mut texts = self.arguments.iter().chain([&self.command]);
        self.file.extension().is_some_and(|it| it.eq_ignore_ascii_case("cu") || it == "hip")
            || texts.any(|text| signs.iter().any(|sign| text.contains(sign)))
    }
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
