//! Files that are slow to make, kept until something that went into them changes.

use std::env;
use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use gisel_llvm::{Probe, Tool, run};
use xxhash_rust::xxh3::xxh3_128;

use crate::workspace;

/// A directory of entries. Beside each lies `NAME.key`, which says what it was made from.
pub struct Cache {
    root: PathBuf,
    llvm_version: String,
}

impl Cache {
    /// Opens `$GISEL_LAB_CACHE`, or `target/llvm-cache`.
    pub fn open() -> Result<Cache> {
        let root = env::var_os("GISEL_LAB_CACHE")
            .map_or_else(|| workspace::root().join("target/llvm-cache"), PathBuf::from);
        let llvm_version = format!("{}\n{}", Tool::Llc.version()?, Tool::Clang.version()?);
        Ok(Cache { root: std::path::absolute(root)?, llvm_version })
    }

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
        let key = format!("{}\n{key}\n", self.llvm_version);
        fs::create_dir_all(path.parent().context("an entry needs a name")?)?;
        let mut options = File::options();
        options.read(true).write(true).create(true);
        let mut key_file = options.open(path.with_added_extension("key"))?;
        key_file.lock()?;
        let mut old_key = String::new();
        key_file.read_to_string(&mut old_key)?;
        if old_key != key || !path.exists() {
            // The key is written last, so that an interrupted run leaves no valid entry.
            key_file.set_len(0)?;
            let draft = path.with_added_extension("draft");
            make(&draft).with_context(|| format!("cannot make {}", path.display()))?;
            fs::rename(draft, &path)?;
            key_file.rewind()?;
            key_file.write_all(key.as_bytes())?;
        }
        Ok(path)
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
        let probe = Probe::CombinerOracle;
        self.entry("combiner-oracle", &hash(probe.source()), |draft| probe.build(draft))
    }

    /// The legality probe, built if need be.
    pub fn legality_probe(&self) -> Result<PathBuf> {
        let probe = Probe::Legality;
        self.entry("legality-probe", &hash(probe.source()), |draft| probe.build(draft))
    }
}

/// Runs `COMMAND INPUT -o OUTPUT`.
pub fn convert(command: &mut Command, input: &Path, output: &Path) -> Result<()> {
    run(command.arg(input).arg("-o").arg(output)).map(drop)
}

pub fn hash(bytes: impl AsRef<[u8]>) -> String {
    format!("{:032x}", xxh3_128(bytes.as_ref()))
}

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
