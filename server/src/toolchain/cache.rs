//! A bounded store on the disk, which several processes may share.
//!
//! An entry is written whole and then renamed, and carries a checksum. Any failure to read or
//! write is a miss, so a damaged, full or read-only cache only costs time.

use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::stamp::Stamp;
use super::{environment, platform};

/// The one folder inside the cache's that cuhip writes to and deletes from.
const ENTRIES: &str = "compiled";

/// `CUHIP_CACHE_DIR`, else `cuhip` in the user's cache folder.
pub fn cache_dir() -> Option<PathBuf> {
    let named = std::env::var_os("CUHIP_CACHE_DIR").filter(|path| !path.is_empty());
    match named {
        Some(path) => std::path::absolute(path).ok(),
        None => Some(environment::user_folder("XDG_CACHE_HOME", ".cache")?.join("cuhip")),
    }
}

#[derive(Debug)]
pub struct Cache {
    folder: Option<PathBuf>,
    most_bytes: u64,
}

/// A hash of all that an entry depends on.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Key(String);

impl Key {
    pub fn of(value: impl Hash) -> Key {
        // Another build of cuhip may read the same output differently.
        static BUILD: LazyLock<Option<Stamp>> =
            LazyLock::new(|| Stamp::of(&std::env::current_exe().ok()?));
        let mut hasher = KeyHasher(blake3::Hasher::new());
        (env!("CARGO_PKG_VERSION"), *BUILD, value).hash(&mut hasher);
        Key(hasher.0.finalize().to_hex()[..32].to_owned())
    }
}

struct KeyHasher(blake3::Hasher);

impl Hasher for KeyHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|index| self.0.finalize().as_bytes()[index]))
    }
}

impl Cache {
    pub(super) fn new(folder: Option<&Path>, most_bytes: u64) -> Cache {
        Cache { folder: folder.map(|folder| folder.join(ENTRIES)), most_bytes }
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()?.parent()
    }

    pub fn most_bytes(&self) -> u64 {
        self.most_bytes
    }

    pub fn used_bytes(&self) -> u64 {
        self.files().iter().map(|file| file.bytes).sum()
    }

    /// Says why entries cannot be written, if they cannot.
    pub fn check_writable(&self) -> io::Result<()> {
        self.new_file()?.write_all(b"test")
    }

    /// Removes every entry, and gives the bytes that they took.
    pub fn clean(&self) -> io::Result<u64> {
        let mut freed = 0;
        for file in self.files() {
            match fs::remove_file(&file.path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => freed += file.bytes,
            }
        }
        Ok(freed)
    }

    pub(super) fn get<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        let path = self.folder.as_ref()?.join(&key.0);
        let bytes = fs::read(&path).ok()?;
        let (checksum, content) = bytes.split_at_checked(blake3::OUT_LEN)?;
        if blake3::hash(content) != *checksum {
            return None;
        }
        let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        serde_json::from_slice(content).ok()
    }

    pub(super) fn contains(&self, key: &Key) -> bool {
        let file = self.folder.as_ref().and_then(|folder| File::open(folder.join(&key.0)).ok());
        file.is_some_and(|file| file.set_modified(SystemTime::now()).is_ok())
    }

    pub(super) fn put(&self, key: &Key, value: &impl Serialize) {
        let write = || {
            let (content, mut file) = (serde_json::to_vec(value)?, self.new_file()?);
            file.write_all(blake3::hash(&content).as_bytes())?;
            file.write_all(&content)?;
            let path = file.path().with_file_name(&key.0);
            file.persist(path)?;
            io::Result::Ok(content.len() as u64)
        };
        match write() {
            Ok(bytes) => self.trim_now_and_then(key, bytes),
            Err(error) => tracing::debug!("cannot write to the cache: {error}"),
        }
    }

    /// Keeps a copy of a file for as long as the key's entry. Its path is new each time, so that
    /// another process never finds a different file under a path that it has checked.
    pub(super) fn attach(&self, key: &Key, original: &Path) -> Option<PathBuf> {
        let mut file = self.new_file().ok()?;
        let bytes = io::copy(&mut File::open(original).ok()?, file.as_file_mut()).ok()?;
        let unique = file.path().extension()?.display();
        let path = file.path().with_file_name(format!("{}.{unique}", key.0));
        file.persist(&path).ok()?;
        self.trim_now_and_then(&Key::of(&path), bytes);
        Some(path)
    }

    fn new_file(&self) -> io::Result<tempfile::NamedTempFile> {
        let unknown = || io::Error::other("neither CUHIP_CACHE_DIR nor HOME is set");
        let folder = self.folder.as_ref().ok_or_else(unknown)?;
        if !folder.is_dir() {
            fs::create_dir_all(folder)?;
            platform::make_private(folder)?;
        }
        tempfile::Builder::new().prefix("new.").tempfile_in(folder)
    }

    /// Listing the folder is slow, so it is done about once for each 32nd of the limit that is
    /// written. The key serves as the dice, which needs no count that processes must share.
    fn trim_now_and_then(&self, key: &Key, written: u64) {
        let dice = u64::from_str_radix(&key.0[..12], 16).unwrap_or(0);
        if dice % (self.most_bytes / 32).max(1) > written.max(4096) {
            return;
        }
        let mut files = self.files();
        let used: rustc_hash::FxHashMap<PathBuf, SystemTime> =
            files.iter().map(|file| (file.path.clone(), file.used)).collect();
        for file in &mut files {
            let entry = used.get(&file.path.with_extension(""));
            file.used = entry.map_or(file.used, |&entry| entry.max(file.used));
        }
        files.sort_by_key(|file| std::cmp::Reverse(file.used));
        let mut total = 0;
        for file in files {
            total += file.bytes;
            if total > self.most_bytes / 8 * 7 {
                let _ = fs::remove_file(file.path);
            }
        }
    }

    fn files(&self) -> Vec<CacheFile> {
        let entries = self.folder.iter().flat_map(fs::read_dir).flatten().flatten();
        let is_ours = |name: &str| {
            let stem = name.split('.').next().unwrap_or_default();
            stem == "new" || (stem.len() == 32 && stem.bytes().all(|byte| byte.is_ascii_hexdigit()))
        };
        let file = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok().filter(|metadata| metadata.is_file())?;
            let (bytes, used) = (metadata.len().max(4096), metadata.modified().ok()?);
            is_ours(entry.file_name().to_str()?).then(|| CacheFile {
                path: entry.path(),
                bytes,
                used,
            })
        };
        entries.filter_map(file).collect()
    }
}

struct CacheFile {
    path: PathBuf,
    bytes: u64,
    used: SystemTime,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_entry_is_a_miss_and_can_be_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, key) = (Cache::new(Some(folder.path()), 1 << 30), Key::of(1));
        cache.put(&key, &1234);
        assert_eq!(cache.get(&key), Some(1234));
        let path = folder.path().join(ENTRIES).join(&key.0);
        let bytes = fs::read(&path).unwrap();
        for damaged in [&bytes[..bytes.len() - 1], &bytes[..5], b""] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(cache.get::<u32>(&key), None);
        }
        cache.put(&key, &5);
        assert_eq!(cache.get(&key), Some(5));
    }

    #[test]
    fn it_stays_within_its_limit_and_cleans_only_its_own_files() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(Some(folder.path()), 100_000);
        for number in 0..50 {
            cache.put(&Key::of(number), &"x".repeat(10_000));
            assert!(cache.used_bytes() <= 100_000);
        }
        let foreign = folder.path().join(ENTRIES).join("notes.txt");
        fs::write(&foreign, "mine").unwrap();
        assert!(cache.clean().unwrap() > 50_000);
        assert!(foreign.exists() && cache.used_bytes() == 0);
    }

    #[test]
    fn a_folder_that_cannot_be_made_is_an_empty_cache() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let cache = Cache::new(Some(file.path()), 1 << 30);
        cache.put(&Key::of(1), &1);
        assert!(cache.get::<u32>(&Key::of(1)).is_none() && cache.check_writable().is_err());
    }
}
