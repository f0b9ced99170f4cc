//! A unit's files in the corpus.
//!
//! They are called `STEM-VERSION.EXTENSION`, where the version stands for all that went into them.
//! So an import never changes a file that the manifest names. `STEM.json` records the latest.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::LeftOut;
use crate::Scratch;
use crate::cache::file_hash;

/// How the names of the files that any release has made of a unit end, apart from `.key`.
const EXTENSIONS: [&str; 8] =
    ["bc", "trace", "o0.mir", "pre.mir", "post.mir", "lowering.mir", "fallbacks", "instructions"];

/// What was made of a unit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// A hash of the compiler, the flags, the source and its headers.
    pub key: String,
    /// The hash of each file, by its extension.
    pub files: BTreeMap<String, String>,
    pub fallbacks: Vec<String>,
    pub left_out: Vec<LeftOut>,
    pub instructions: Option<u64>,
}

impl Record {
    /// The record of the unit at `stem`, unless there is none that can be read.
    pub fn read(stem: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(stem.with_added_extension("json")).ok()?).ok()
    }

    /// Where one of its files is.
    pub fn path(&self, stem: &Path, extension: &str) -> PathBuf {
        format!("{}-{:.8}.{extension}", stem.to_string_lossy(), self.key).into()
    }

    /// Whether its files are as they were made.
    pub fn is_whole(&self, corpus: &Path, stem: &Path) -> bool {
        self.files.iter().all(|(extension, hash)| {
            file_hash(&corpus.join(self.path(stem, extension))).is_ok_and(|it| it == *hash)
        })
    }

    /// Moves the files that `scratch` has under their extensions into the corpus, and then itself.
    pub fn write(&mut self, corpus: &Path, stem: &Path, scratch: &Scratch) -> Result<()> {
        let mut write = || -> Result<()> {
            fs::create_dir_all(corpus.join(stem).with_file_name(""))?;
            for extension in EXTENSIONS.into_iter().filter(|it| scratch.join(it).exists()) {
                self.files.insert(extension.into(), file_hash(&scratch.join(extension))?);
                fs::rename(scratch.join(extension), corpus.join(self.path(stem, extension)))?;
            }
            fs::write(scratch.join("json"), serde_json::to_vec(self)?)?;
            Ok(fs::rename(scratch.join("json"), corpus.join(stem).with_added_extension("json"))?)
        };
        write().with_context(|| format!("cannot write {}", corpus.join(stem).display()))
    }
}

/// Deletes the files of the units at `stems` that neither their records nor `needed` name.
pub(super) fn remove_superseded(corpus: &Path, stems: &[&Path], needed: &BTreeSet<&Path>) {
    let mut latest = BTreeSet::new();
    for stem in stems {
        let record = Record::read(&corpus.join(stem)).unwrap_or_default();
        latest.extend(record.files.keys().map(|extension| record.path(stem, extension)));
    }
    let stems = BTreeSet::from_iter(stems.iter().copied());
    for directory in BTreeSet::from_iter(stems.iter().filter_map(|stem| stem.parent())) {
        for entry in corpus.join(directory).read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let Some((start, extension)) = name.split_once('.') else { continue };
            let unversioned = start.rsplit_once('-').map_or(start, |(stem, _)| stem);
            let is_ours = EXTENSIONS.contains(&extension.trim_end_matches(".key"))
                && [start, unversioned].iter().any(|it| stems.contains(&*directory.join(it)));
            let path = directory.join(&name);
            if is_ours && !latest.contains(&path) && !needed.contains(&*path) {
                // What stays only takes room.
                _ = fs::remove_file(entry.path());
            }
        }
    }
}
