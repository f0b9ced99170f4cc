//! Files that are slow to make, kept until something that went into them changes.

use std::env;
use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use xxhash_rust::xxh3::xxh3_128;

use crate::{Probe, Tool, run};

/// A directory of entries. Beside each lies `NAME.key`, which says what it was made from.
#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
    llvm_version: String,
}

impl Cache {
    /// Opens `$GISEL_LAB_CACHE`, or else `gisel-lab` in the user's cache directory.
    pub fn open() -> Result<Cache> {
        let variable = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let root = variable("GISEL_LAB_CACHE")
            .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("gisel-lab")))
            .or_else(|| Some(env::home_dir()?.join(".cache/gisel-lab")));
        Cache::at(&root.context("there is no cache directory; set GISEL_LAB_CACHE")?)
    }

    /// Opens the directory `root`, which is made along with its first entry.
    pub fn at(root: &Path) -> Result<Cache> {
        let llvm_version = format!("{}\n{}", Tool::Llc.version()?, Tool::Clang.version()?);
        Ok(Cache { root: std::path::absolute(root)?, llvm_version })
    }

    /// Its directory, as an absolute path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Returns the entry `name`, which `make` first writes unless it is there with this `key`.
    ///
    /// `name` is relative to the root, or an absolute path below it. Several processes may ask at
    /// once: one makes the entry while the others wait.
    pub fn entry(
        &self,
        name: impl AsRef<Path>,
        key: &str,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let path = self.root.join(name);
        let key = self.full_key(key);
        let unwritable = || format!("cannot write {}", path.display());
        fs::create_dir_all(path.parent().context("an entry needs a name")?)
            .with_context(unwritable)?;
        let mut options = File::options();
        options.read(true).write(true).create(true);
        let mut key_file =
            options.open(path.with_added_extension("key")).with_context(unwritable)?;
        key_file.lock()?;
        let mut old_key = Vec::new();
        key_file.read_to_end(&mut old_key)?;
        if old_key != key.as_bytes() || !path.exists() {
            // The key is written last, so that an interrupted run leaves no valid entry.
            key_file.set_len(0)?;
            let draft = path.with_added_extension("draft");
            // A draft that filled the disk must not keep it full.
            make(&draft)
                .inspect_err(|_| _ = fs::remove_file(&draft))
                .with_context(|| format!("cannot make {}", path.display()))?;
            fs::rename(draft, &path).with_context(unwritable)?;
            key_file.rewind()?;
            key_file.write_all(key.as_bytes()).with_context(unwritable)?;
        }
        Ok(path)
    }

    /// The entry `name`, if it is there with this `key`.
    pub fn find(&self, name: impl AsRef<Path>, key: &str) -> Option<PathBuf> {
        let path = self.root.join(name);
        let old_key = fs::read_to_string(path.with_added_extension("key")).ok()?;
        (old_key == self.full_key(key) && path.exists()).then_some(path)
    }

    fn full_key(&self, key: &str) -> String {
        format!("{}\n{key}\n", self.llvm_version)
    }

    /// A file that holds `text`, and whose name ends in `extension`.
    pub fn keep(&self, extension: &str, text: &str) -> Result<PathBuf> {
        let name = format!("inputs/{}.{extension}", hash(text));
        self.entry(name, "", |draft| Ok(fs::write(draft, text)?))
    }

    /// What `ask` says, or said when it was last asked with this `key`. It is kept under `topic`.
    pub fn remember(
        &self,
        topic: &str,
        key: &str,
        ask: impl FnOnce() -> Result<String>,
    ) -> Result<String> {
        let name = Path::new(topic).join(hash(key));
        Ok(fs::read_to_string(self.entry(name, key, |draft| Ok(fs::write(draft, ask()?)?))?)?)
    }

    /// The entry that `tool FLAGS INPUT -o ENTRY` writes.
    pub fn derive(
        &self,
        name: impl AsRef<Path>,
        tool: Tool,
        flags: &[String],
        input: &Path,
    ) -> Result<PathBuf> {
        let key = format!("{tool:?} {}\n{}", flags.join(" "), file_hash(input)?);
        self.entry(name, &key, |draft| convert(tool.command()?.args(flags), input, draft))
    }

    /// The combiner oracle, built if need be.
    pub fn oracle(&self) -> Result<PathBuf> {
        self.built("combiner-oracle", Probe::CombinerOracle)
    }

    /// The subtarget probe, built if need be.
    pub fn subtarget_probe(&self) -> Result<PathBuf> {
        self.built("subtarget-probe.so", Probe::Subtarget)
    }

    /// The shuffle probe, built if need be.
    pub fn shuffle_probe(&self) -> Result<PathBuf> {
        self.built("shuffle-probe", Probe::Shuffle)
    }

    /// The legality probe, built if need be.
    pub fn legality_probe(&self) -> Result<PathBuf> {
        self.built("legality-probe", Probe::Legality)
    }

    pub(crate) fn built(&self, name: &str, probe: Probe) -> Result<PathBuf> {
        self.entry(name, &hash(probe.source()), |draft| probe.build(draft))
    }
}

/// Runs `COMMAND INPUT -o OUTPUT`.
pub fn convert(command: &mut Command, input: &Path, output: &Path) -> Result<()> {
    run(command.arg(input).arg("-o").arg(output)).map(drop)
}

/// Stands for `bytes` in a key.
pub fn hash(bytes: impl AsRef<[u8]>) -> String {
    format!("{:032x}", xxh3_128(bytes.as_ref()))
}

/// Stands for the content of a file in a key.
pub fn file_hash(path: &Path) -> Result<String> {
    Ok(hash(fs::read(path).with_context(|| format!("cannot read {}", path.display()))?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_remade_only_when_it_is_not_current() {
        let directory = tempfile::tempdir().unwrap();
        let cache =
            |version: &str| Cache { root: directory.path().into(), llvm_version: version.into() };
        let get = |version, key, text: &str| {
            let entry = cache(version).entry("a/b.mir", key, |draft| Ok(fs::write(draft, text)?));
            fs::read_to_string(entry.unwrap()).unwrap()
        };
        assert_eq!(get("22.1", "-O0", "first"), "first");
        assert_eq!(get("22.1", "-O0", "unused"), "first");
        assert_eq!(get("22.1", "-O2", "new flag"), "new flag");
        assert_eq!(get("22.2", "-O2", "new LLVM"), "new LLVM");
        assert!(cache("22.2").entry("a/b.mir", "-O3", |_| anyhow::bail!("crash")).is_err());
        assert_eq!(get("22.2", "-O3", "after a failure"), "after a failure");
    }
}
