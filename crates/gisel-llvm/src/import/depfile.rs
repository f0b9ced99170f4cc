//! The files that went into a compile, as Clang lists them for `make`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::Result;

use super::Unfit;
use super::inputs::Entry;
use crate::Scratch;
use crate::cache::{file_hash, hash};

const NAME: &str = "depfile";

/// The hashes of sources. Most headers go into many compiles, and are read once.
#[derive(Debug, Default)]
pub(super) struct Sources(Mutex<HashMap<PathBuf, String>>);

/// Has the compiler proper list its inputs in `scratch`.
pub(super) fn ask(compiler: &mut Command, scratch: &Scratch) {
    compiler.args(["-sys-header-deps", "-MT", "x", "-dependency-file"]).arg(scratch.join(NAME));
}

impl Sources {
    /// Stands for the file of `entry`, and for all that a compile has listed in `scratch`.
    pub fn digest(&self, entry: &Entry, scratch: &Scratch) -> Result<String> {
        let listed = paths(&std::fs::read(scratch.join(NAME)).unwrap_or_default());
        let mut digest = String::new();
        for path in listed.iter().chain([&entry.file]) {
            digest += &format!("{} {}\n", path.display(), self.hash(&entry.directory.join(path))?);
        }
        Ok(hash(digest))
    }

    fn hash(&self, path: &Path) -> Result<String> {
        let known = || self.0.lock().expect("no thread panics with it");
        if let Some(hash) = known().get(path) {
            return Ok(hash.clone());
        }
        let hash = file_hash(path).map_err(|error| Unfit(format!("{error:#}")))?;
        known().insert(path.into(), hash.clone());
        Ok(hash)
    }
}

/// The prerequisites of the one rule in `depfile`.
fn paths(depfile: &[u8]) -> Vec<PathBuf> {
    let (mut words, mut rest) = (vec![Vec::new()], depfile);
    while let Some(word) = words.last_mut() {
        match rest {
            [] => break,
            [b'\\', byte @ (b' ' | b'#'), after @ ..] | [b'$', byte @ b'$', after @ ..] => {
                word.push(*byte);
                rest = after;
            }
            [b'\\', b'\n', after @ ..] | [b' ' | b'\n', after @ ..] => {
                words.push(Vec::new());
                rest = after;
            }
            [byte, after @ ..] => {
                word.push(*byte);
                rest = after;
            }
        }
    }
    let words = words.into_iter().skip(1).filter(|word| !word.is_empty());
    words.map(|word| OsString::from_vec(word).into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_undone() {
        let listed = paths(b"x: a.c my\\ dir/b.h \\\n  \\#c$$.h\n");
        assert_eq!(listed, ["a.c", "my dir/b.h", "#c$.h"].map(PathBuf::from));
    }
}
