//! Files that are slow to make, kept until something that went into them changes.

mod limit;
mod own;

use std::env;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

pub use self::limit::close;
pub use self::own::OwnCache;
use crate::probes::build_rules;
use crate::{Probe, Scratch, Tool, run};

/// A directory of entries. Beside each lies `NAME.key`, which says what it was made from, and
/// what it held then. The time of that file is the entry's last use.
#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
    /// The identity of the LLVM that makes the entries.
    llvm: String,
}

impl Cache {
    /// Opens `$GISEL_LAB_CACHE`, or else `gisel-lab` in the user's cache directory.
    pub fn open() -> Result<Cache> {
        Ok(Cache { llvm: Tool::Llc.installed()?.identity.clone(), ..Cache::open_for_any_llvm()? })
    }

    /// The same, for entries whose keys say which LLVM made them.
    pub fn open_for_any_llvm() -> Result<Cache> {
        let variable = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let root = variable("GISEL_LAB_CACHE")
            .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("gisel-lab")))
            .or_else(|| Some(env::home_dir()?.join(".cache/gisel-lab")));
        let root = root.context("there is no cache directory; set GISEL_LAB_CACHE")?;
        let root = std::path::absolute(root)?;
        limit::hold(&root);
        Ok(Cache { root, llvm: String::new() })
    }

    /// Its directory, as an absolute path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Returns the entry `name`, which `make` first writes unless it is there, undamaged, with
    /// this `key`.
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
        let stamp =
            || Ok::<_, anyhow::Error>(format!("{}\n{key}\n{}\n", self.llvm, file_hash(&path)?));
        let unwritable = || format!("cannot write {}", path.display());
        let directory = path.parent().context("an entry needs a name")?;
        fs::create_dir_all(directory).with_context(unwritable)?;
        let mut options = File::options();
        options.read(true).write(true).create(true);
        let mut key_file =
            options.open(path.with_added_extension("key")).with_context(unwritable)?;
        key_file.lock()?;
        let mut old_stamp = Vec::new();
        key_file.read_to_end(&mut old_stamp)?;
        if stamp().is_ok_and(|stamp| stamp.as_bytes() == old_stamp) {
            _ = key_file.set_modified(SystemTime::now());
        } else {
            limit::note_growth(&self.root);
            let scratch = Scratch::within(directory)?;
            let draft = scratch.join("draft");
            make(&draft)?;
            fs::rename(draft, &path).with_context(unwritable)?;
            key_file.set_len(0)?;
            key_file.rewind()?;
            key_file.write_all(stamp()?.as_bytes()).with_context(unwritable)?;
        }
        Ok(path)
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
        let name = Path::new(topic).join(hash(format!("{}{key}", self.llvm)));
        Ok(fs::read_to_string(self.entry(name, key, |draft| Ok(fs::write(draft, ask()?)?))?)?)
    }

    /// The same for any value. An error of `ask` comes back as it is.
    pub fn remember_json<T: Serialize + DeserializeOwned, E: From<anyhow::Error>>(
        &self,
        topic: &str,
        key: &str,
        ask: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let mut failure = None;
        let text = self.remember(topic, key, || {
            let answer = ask().map_err(|error| failure = Some(error)).ok();
            Ok(serde_json::to_string(&answer.context("there is no answer")?)?)
        });
        failure.map_or_else(|| Ok(serde_json::from_str(&text?).map_err(anyhow::Error::from)?), Err)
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

    /// The library that `source` compiles to, for the oracle's `-rules` or `-screen`.
    pub fn rule_library(&self, source: &str) -> Result<PathBuf> {
        let key = hash(format!("{}{}{source}", self.llvm, Probe::CombinerOracle.version()));
        self.entry(format!("rules/{key}.so"), &key, |draft| build_rules(source, draft))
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
        // Each LLVM has its own, so that turning from one to another builds nothing again.
        let key = hash(format!("{}{}", self.llvm, probe.version()));
        self.entry(format!("probes/{}/{name}", &key[..16]), &key, |draft| probe.build(draft))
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
    let mut hasher = Xxh3::new();
    let read = File::open(path)
        .and_then(|file| io::copy(&mut io::BufReader::with_capacity(1 << 16, file), &mut hasher));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(format!("{:032x}", hasher.digest128()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_remade_only_when_it_is_not_current() {
        let directory = tempfile::tempdir().unwrap();
        let cache = |version: &str| Cache { root: directory.path().into(), llvm: version.into() };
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
        for damage in ["", "after a"] {
            fs::write(directory.path().join("a/b.mir"), damage).unwrap();
            assert_eq!(get("22.2", "-O3", "mended"), "mended");
        }
    }
}
