//! `compile_commands.json`: which of its entries gives a file its flags.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::paths::absolute;
use crate::toolchain::Stamp;
use crate::unit::Vendor;

pub(super) struct Database {
    entries: Vec<Entry>,
    /// Of all entries, of nvcc's, and of hipcc's.
    indexes: [OnceLock<Index>; 3],
}

#[derive(Deserialize)]
pub(super) struct Entry {
    #[serde(default)]
    pub directory: PathBuf,
    file: PathBuf,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    command: String,
}

#[derive(Default)]
struct Index {
    /// The first entry of each file.
    by_file: FxHashMap<PathBuf, usize>,
    /// For each folder, the first of the neighbours in it or below it. Those are the entries that
    /// compile GPU code, or all if none does.
    first_neighbour: FxHashMap<PathBuf, usize>,
    neighbours_by_stem: FxHashMap<OsString, Vec<usize>>,
}

type Loaded = Result<Arc<Database>, String>;

/// A database can be a hundred megabytes, and is asked for each version of each file.
pub(super) fn load(path: &Path) -> Loaded {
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
        let mut entries: Vec<Entry> = entries.map_err(|error| error.to_string())?;
        for entry in &mut entries {
            entry.directory = absolute(&path.with_file_name("").join(&entry.directory));
            entry.file = absolute(&entry.directory.join(&entry.file));
        }
        Ok(Database { entries, indexes: Default::default() })
    }

    /// The file's own entry, among those of one vendor's compiler or among all.
    pub fn own_entry(&self, file: &Path, vendor: Option<Vendor>) -> Option<&Entry> {
        let by_file = &self.index(vendor).by_file;
        let index = by_file.get(file).or_else(|| by_file.get(&file.canonicalize().ok()?))?;
        Some(&self.entries[*index])
    }

    /// A header or a new file takes the flags of its nearest neighbour with GPU code.
    pub fn neighbour(&self, file: &Path, vendor: Option<Vendor>) -> Option<&Entry> {
        let Index { first_neighbour, neighbours_by_stem, .. } = self.index(vendor);
        let real = file.canonicalize().unwrap_or_else(|_| file.to_owned());
        let namesakes = neighbours_by_stem.get(file.file_stem()?).map_or(&[][..], Vec::as_slice);
        let nearest = |path: &Path| {
            let mut folders = path.ancestors().skip(1);
            let (folder, &first) = folders.find_map(|it| first_neighbour.get_key_value(it))?;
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

    fn index(&self, vendor: Option<Vendor>) -> &Index {
        self.indexes[vendor.map_or(0, |vendor| vendor as usize + 1)].get_or_init(|| {
            let mut index = Index::default();
            let has_gpu_code = self.entries.iter().any(Entry::is_gpu_code);
            let all = self.entries.iter().enumerate();
            for (at, entry) in all.filter(|(_, it)| vendor.is_none() || it.vendor() == vendor) {
                index.by_file.entry(entry.file.clone()).or_insert(at);
                if has_gpu_code && !entry.is_gpu_code() {
                    continue;
                }
                let stem = entry.file.file_stem().unwrap_or_default().to_owned();
                index.neighbours_by_stem.entry(stem).or_default().push(at);
                for folder in entry.file.ancestors().skip(1) {
                    if index.first_neighbour.contains_key(folder) {
                        break;
                    }
                    index.first_neighbour.insert(folder.to_owned(), at);
                }
            }
            index
        })
    }
}

impl Entry {
    /// `None` if a quote is not closed.
    pub fn words(&self) -> Option<Vec<String>> {
        let listed = Some(self.arguments.clone()).filter(|words| !words.is_empty());
        listed.or_else(|| shlex::split(&self.command))
    }

    fn vendor(&self) -> Option<Vendor> {
        let has = |signs: &[&str]| {
            let mut texts = self.arguments.iter().chain([&self.command]);
            texts.any(|text| signs.iter().any(|sign| text.contains(sign)))
        };
        match () {
            () if has(&["--offload-arch=gfx", "-x hip", "-xhip"]) => Some(Vendor::Amd),
            () if has(&["nvcc", "--offload-arch=sm", "--cuda-gpu-arch=sm"]) => Some(Vendor::Nvidia),
            () => has(&["hipcc", "--offload-arch", "--cuda-gpu-arch"]).then_some(Vendor::Amd),
        }
    }

    fn is_gpu_code(&self) -> bool {
        self.file.extension().is_some_and(|it| it.eq_ignore_ascii_case("cu") || it == "hip")
            || self.vendor().is_some()
    }
}
