//! Directories for a child program's files, which no ending of ours leaves behind.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};
use tempfile::TempDir;

const PREFIX: &str = ".gisel-lab-";

/// Waits for a line. The pipe closes without one if we are killed, and a child of ours may then
/// still be writing.
const JANITOR: &str = r#"read -r _ || command -p rm -rf -- "$0" || command -p rm -rf -- "$0""#;

/// A directory that goes when this is dropped, or when the process is interrupted or killed.
#[derive(Debug)]
pub struct Scratch {
    directory: TempDir,
    _janitor: Janitor,
}

#[derive(Debug)]
struct Janitor(Child);

impl Scratch {
    /// One in `$TMPDIR`.
    pub fn new() -> Result<Self> {
        Self::within(&std::env::temp_dir())
    }

    /// One from which files can be renamed into `parent`.
    pub fn within(parent: &Path) -> Result<Self> {
        let directory = tempfile::Builder::new()
            .prefix(PREFIX)
            .tempdir_in(std::path::absolute(parent)?)
            .with_context(|| format!("cannot write in {}", parent.display()))?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", JANITOR]).arg(directory.path());
        // In a group of its own, it does not get the terminal's interrupt.
        shell.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { _janitor: Janitor(shell.spawn().context("cannot start /bin/sh")?), directory })
    }

    /// Removes what a crash of the machine has left in `parent`, which nobody may be using.
    pub(crate) fn sweep(parent: &Path) {
        let entries = parent.read_dir().into_iter().flatten().flatten();
        let ours = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX));
        ours.for_each(|entry| _ = std::fs::remove_dir_all(entry.path()));
    }

    /// The directory, as an absolute path.
    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// The path of a file in it.
    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path().join(name)
    }

    /// Does `work` on a thread that, with its children, can write nowhere else.
    ///
    /// A kernel without Landlock, before Linux 5.13, enforces nothing.
    pub(crate) fn confine<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let confined = || {
            let writes = AccessFs::from_write(ABI::V3);
            let allowed = path_beneath_rules([self.path(), Path::new("/dev/null")], writes);
            Ruleset::default()
                .handle_access(writes)?
                .create()?
                .add_rules(allowed)?
                .restrict_self()?;
            work()
        };
        let result = std::thread::scope(|scope| scope.spawn(confined).join());
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        _ = self.0.stdin.take().map(|mut pipe| pipe.write_all(b"\n"));
        _ = self.0.wait();
    }
}
