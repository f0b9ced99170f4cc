//! Entries that the lab makes without LLVM. They only save time, so no failure here is an error.

use std::env;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Cache, hash, limit};

pub(super) const EXTENSION: &str = "gisel-lab";

/// The entries of the running program. Each ends in a checksum that only this build of it arrives at.
pub struct OwnCache {
    root: PathBuf,
    /// A later build at the same path takes the same names, and so replaces what it cannot read.
    program: PathBuf,
    build: u64,
    limit: u64,
    offered: AtomicU64,
}

impl OwnCache {
    /// The one in the directory of [`Cache::open`], if there is such a directory.
    pub fn get() -> Option<&'static Self> {
        static SHARED: LazyLock<Option<OwnCache>> = LazyLock::new(OwnCache::open);
        SHARED.as_ref()
    }

    fn open() -> Option<Self> {
        let program = env::current_exe().ok()?;
        let it = program.metadata().ok()?;
        let build = (it.ino(), it.len(), it.mtime(), it.mtime_nsec(), it.ctime());
        let build = xxh3_64(format!("{build:?}").as_bytes());
        let (root, limit) = (Cache::open_for_any_llvm().ok()?.root, limit::bytes().ok()?);
        Some(Self { root, program, build, limit, offered: AtomicU64::new(0) })
    }

    /// What this build has stored under `topic` and `key`, if it is there and undamaged.
    pub fn load(&self, topic: &str, key: &str) -> Option<Vec<u8>> {
        let (mut file, mut bytes) = (File::open(self.path(topic, key)).ok()?, Vec::new());
        file.read_to_end(&mut bytes).ok()?;
        let (content, checksum) = bytes.split_last_chunk()?;
        if *checksum != self.checksum(key, content) {
            return None;
        }
        _ = file.set_modified(SystemTime::now());
        bytes.truncate(content.len());
        Some(bytes)
    }

    /// Keeps `bytes`, unless this process has stored as much as the cache may hold.
    pub fn store(&self, topic: &str, key: &str, mut bytes: Vec<u8>) {
        let length = bytes.len() as u64;
        if self.offered.fetch_add(length, Ordering::Relaxed) + length > self.limit {
            return;
        }
        limit::note_growth(&self.root);
        bytes.extend(self.checksum(key, &bytes));
        // To whoever reads it meanwhile, it is damaged.
        let path = self.path(topic, key);
        if fs::create_dir_all(self.root.join(topic)).and_then(|()| fs::write(&path, bytes)).is_err()
        {
            _ = fs::remove_file(path);
        }
    }

    fn path(&self, topic: &str, key: &str) -> PathBuf {
        let name = hash(format!("{}\n{key}", self.program.display()));
        self.root.join(topic).join(name).with_extension(EXTENSION)
    }

    fn checksum(&self, key: &str, content: &[u8]) -> [u8; 8] {
        xxh3_64_with_seed(content, xxh3_64_with_seed(key.as_bytes(), self.build)).to_le_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_loads_only_what_it_stored_itself() {
        let directory = tempfile::tempdir().unwrap();
        let [old, new] = [1, 2].map(|build| OwnCache {
            root: directory.path().into(),
            program: "lab".into(),
            build,
            limit: 4,
            offered: AtomicU64::new(0),
        });
        old.store("topic", "key", b"old".into());
        assert_eq!(old.load("topic", "key").unwrap(), b"old");
        assert_eq!(new.load("topic", "key"), None);
        new.store("topic", "key", b"new".into());
        new.store("topic", "over the limit", b"more".into());
        assert_eq!(new.load("topic", "key").unwrap(), b"new");
        assert_eq!(directory.path().join("topic").read_dir().unwrap().count(), 1);
    }
}
