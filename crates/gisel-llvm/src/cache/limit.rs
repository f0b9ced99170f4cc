//! Keeps the cache within its size.
//!
//! A process holds a shared lock from its first use of the cache to its end. Entries are removed
//! only under the exclusive lock, and so never while any process might use them.

use std::env;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::own;

const VARIABLE: &str = "GISEL_LAB_CACHE_MIB";
const DEFAULT_MIB: u64 = 4096;

const LOCK: &str = ".gisel-lab.lock";
/// It is there if something has been written since the size was last looked at.
const GROWN: &str = ".gisel-lab.grown";

/// What LLVM has made takes minutes to make again, and what the lab has made takes seconds.
const HEAD_START_OF_LLVM: Duration = Duration::from_secs(30 * 24 * 60 * 60);

static HOLD: OnceLock<Option<Hold>> = OnceLock::new();

struct Hold {
    root: PathBuf,
    lock: File,
}

struct Entry {
    /// The earliest goes first.
    rank: SystemTime,
    bytes: u64,
    files: Vec<PathBuf>,
}

/// The most that the cache may hold.
pub(super) fn bytes() -> Result<u64> {
    let Some(text) = env::var_os(VARIABLE).filter(|it| !it.is_empty()) else {
        return Ok(DEFAULT_MIB << 20);
    };
    let mib = text.to_str().and_then(|text| text.trim().parse::<u64>().ok());
    let problem = || format!("{VARIABLE} is `{}`, which is not a number of MiB", text.display());
    Ok(mib.with_context(problem)?.saturating_mul(1 << 20))
}

/// Keeps every entry under `root` where it is, until this process ends or calls [`close`].
pub(super) fn hold(root: &Path) {
    HOLD.get_or_init(|| Hold::take(root, bytes().unwrap_or(u64::MAX)));
}

pub(super) fn note_growth(root: &Path) {
    _ = File::create(root.join(GROWN));
}

/// Ends this process's use of the cache and, if it is the last to use it, cuts it to its limit.
/// It fails only if the limit is not a number.
pub fn close() -> Result<()> {
    if let Some(Some(hold)) = HOLD.get() {
        hold.release(bytes()?);
    }
    Ok(())
}

impl Hold {
    fn take(root: &Path, limit: u64) -> Option<Self> {
        _ = fs::create_dir_all(root);
        let path = root.join(LOCK);
        let lock = File::options().read(true).append(true).create(true).open(&path);
        let hold = Self { root: root.into(), lock: lock.or_else(|_| File::open(path)).ok()? };
        // For the last process, which may have been killed, or be a user's own program.
        hold.release(limit);
        hold.lock.lock_shared().ok()?;
        Some(hold)
    }

    fn release(&self, limit: u64) {
        _ = self.lock.unlock();
        if self.lock.try_lock().is_ok() {
            if fs::remove_file(self.root.join(GROWN)).is_ok() {
                trim(&self.root, limit);
            }
            _ = self.lock.unlock();
        }
    }
}

fn trim(root: &Path, limit: u64) {
    let files = WalkDir::new(root).min_depth(2).max_depth(3).into_iter().flatten();
    let mut entries = Vec::from_iter(files.filter_map(|file| Entry::at(root, file.path())));
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.rank));
    let mut bytes = 0;
    for entry in entries {
        bytes += entry.bytes;
        if bytes > limit {
            entry.files.iter().for_each(|path| _ = fs::remove_file(path));
        }
    }
}

impl Entry {
    /// The entry whose last use is the time of `path`. The directory may also hold corpora, and a
    /// user's files, so only what is named after a hash is an entry.
    fn at(root: &Path, path: &Path) -> Option<Self> {
        let name = path.strip_prefix(root).ok()?.to_str()?;
        let is_hash = |text: &str, length| {
            text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        let is_ours = match name.split('/').collect::<Vec<_>>()[..] {
            ["probes", directory, _] => is_hash(directory, 16),
            [_, file] => is_hash(file.split_once('.')?.0, 32),
            _ => false,
        };
        let (files, head_start) = match path.extension().filter(|_| is_ours)?.to_str()? {
            "key" => (vec![path.with_extension(""), path.into()], HEAD_START_OF_LLVM),
            own::EXTENSION => (vec![path.into()], Duration::ZERO),
            _ => return None,
        };
        let sizes = files.iter().filter_map(|path| path.metadata().ok());
        let bytes = sizes.map(|it| it.len().next_multiple_of(it.blksize().clamp(1, 4096))).sum();
        let rank = path.metadata().ok()?.modified().ok()?.checked_add(head_start)?;
        Some(Self { rank, bytes, files })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: Duration = Duration::from_secs(24 * 60 * 60);
    const BLOCK: u64 = 4096;

    fn write(root: &Path, name: &str, days_old: u32) -> PathBuf {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let file = File::create(&path).unwrap();
        file.set_len(BLOCK).unwrap();
        file.set_modified(SystemTime::now() - DAY * days_old).unwrap();
        note_growth(root);
        path
    }

    #[test]
    fn the_longest_unused_entries_go_and_nothing_else() {
        let (directory, hash) = (tempfile::tempdir().unwrap(), |number| format!("{number:032x}"));
        let write = |name: &str, days_old| write(directory.path(), name, days_old);
        let kept = [
            write(&format!("parsed/{}.gisel-lab", hash(1)), 1),
            write(&format!("samples/{}.bc", hash(2)), 90),
            write(&format!("samples/{}.bc.key", hash(2)), 20),
            write("tls/server", 99),
            write("tls/server.key", 99),
            write(&format!("other/{}.png", hash(3)), 99),
        ];
        let gone = [
            write(&format!("parsed/{}.gisel-lab", hash(4)), 2),
            write("probes/0123456789abcdef/oracle", 40),
            write("probes/0123456789abcdef/oracle.key", 40),
        ];
        trim(directory.path(), 3 * BLOCK);
        assert_eq!(kept.map(|path| path.exists()), [true; 6]);
        assert_eq!(gone.map(|path| path.exists()), [false; 3]);
    }

    #[test]
    fn nothing_goes_until_the_last_user_has_finished() {
        let directory = tempfile::tempdir().unwrap();
        let first = Hold::take(directory.path(), 0).unwrap();
        let entry = write(directory.path(), &format!("parsed/{:032x}.gisel-lab", 1), 1);
        let second = Hold::take(directory.path(), 0).unwrap();
        second.release(0);
        assert!(entry.exists());
        first.release(0);
        assert!(!entry.exists());
    }
}
