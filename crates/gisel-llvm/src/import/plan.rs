//! Decides what is compiled at which level, and what its files are called.

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Result, bail};
use gisel_files::Source;
use rayon::prelude::*;

use super::command::is_aarch64;
use super::driver::{self, Invocation};
use super::inputs::{Entry, is_ir, is_source};
use super::{Options, Project, Unfit, reason};
use crate::Scratch;

/// Starting the compiler and reading common headers cost about as much as this much source.
const BYTES_OF_START_UP: u64 = 20_000;

/// What an import is to do.
#[derive(Debug, Default)]
pub struct Plan {
    /// The compiles, in the order of the programs and their commands.
    pub units: Vec<Unit>,
    /// The files of a build that are neither C nor C++.
    pub skipped: Vec<String>,
}

/// One file at one level.
#[derive(Debug)]
pub struct Unit {
    /// The name of its program.
    pub program: String,
    /// What reports call it.
    pub name: String,
    /// The level of the back end, from 0 to 3.
    pub level: u8,
    /// What the paths of its files in the corpus start with.
    pub(super) stem: PathBuf,
    pub(super) entry: Entry,
    /// Or why it cannot be compiled.
    pub(super) origin: Result<Origin, String>,
}

#[derive(Clone, Debug)]
pub(super) enum Origin {
    Source(Invocation),
    /// IR goes to the back end as it is, with these flags of `llc`.
    Ir(Vec<String>),
}

impl Plan {
    /// Asks Clang's driver about each command of `programs`.
    pub fn new(programs: &[Project], options: &Options) -> Result<Self> {
        let scratch = Scratch::new()?;
        let levels = options.levels.iter().copied().map(Some);
        let levels: Vec<_> = levels.chain(options.levels.is_empty().then_some(None)).collect();
        let mut wanted = Vec::new();
        for program in programs {
            for entry in &program.entries {
                wanted.extend(levels.iter().map(|level| (program, entry, *level)));
            }
        }
        let resolve = |&(_, entry, level): &(&Project, &Entry, Option<u8>)| {
            let mut added = options.clang_flags.clone();
            // The user's `-Oz` or `-Os` is a way to compile at level 2.
            let is_met = |level: &u8| *level > 0 && driver::level(&added) == *level;
            added.extend(level.filter(|level| !is_met(level)).map(|level| format!("-O{level}")));
            let words = [entry.words.as_deref().unwrap_or_default(), &added].concat();
            let guessed_level = driver::level(&words);
            Ok(match origin(entry, added, &scratch) {
                Ok(Some(Origin::Source(it))) => Some((it.job.level(), Ok(Origin::Source(it)))),
                Ok(origin) => origin.map(|origin| (guessed_level, Ok(origin))),
                Err(error) => {
                    let reason = reason(error)?;
                    let is_ours = is_source(&entry.file) || is_ir(&entry.file);
                    is_ours.then_some((guessed_level, Err(reason)))
                }
            })
        };
        let resolved: Vec<_> = wanted.par_iter().map(resolve).collect::<Result<_>>()?;

        let (mut plan, mut seen, mut repeats) = (Self::default(), HashSet::new(), HashMap::new());
        for ((program, entry, _), resolved) in wanted.into_iter().zip(resolved) {
            let Some((level, origin)) = resolved else {
                plan.skipped.push(entry.file.display().to_string());
                continue;
            };
            let place = (&program.name, level, &entry.path);
            let job =
                if let Ok(Origin::Source(it)) = &origin { Some(it.job.clone()) } else { None };
            if !seen.insert((place, job)) {
                continue;
            }
            let repeat = repeats.entry(place).and_modify(|count| *count += 1).or_insert(1);
            let stem = file_name(&entry.path.file_stem().unwrap_or_default().to_string_lossy());
            let identity = entry.identity(&program.name, *repeat);
            plan.units.push(Unit {
                program: program.name.clone(),
                name: entry.path.strip_prefix(&program.root)?.display().to_string(),
                level,
                stem: format!("{}/O{level}/{stem}-{identity}", file_name(&program.name)).into(),
                entry: entry.clone(),
                origin,
            });
        }
        plan.skipped.dedup();
        Ok(plan)
    }
}

impl Unit {
    /// Roughly in proportion to the time that it takes.
    pub fn weight(&self) -> u64 {
        let bytes = BYTES_OF_START_UP + self.entry.path.metadata().map_or(0, |it| it.len());
        if self.level == 0 { bytes } else { 4 * bytes }
    }
}

fn origin(entry: &Entry, added: Vec<String>, scratch: &Scratch) -> Result<Option<Origin>> {
    let words = entry.words.as_ref().map_err(|reason| Unfit(reason.clone()))?;
    // With its directory gone, Clang would not even start.
    if let Err(error) = entry.directory.metadata().and_then(|_| entry.path.metadata()) {
        let is_missing = error.kind() == ErrorKind::NotFound;
        let hint = if is_missing { "; if the build generates it, build first" } else { "" };
        let (file, directory) = (entry.file.display(), entry.directory.display());
        bail!(Unfit(format!("cannot read {file} from {directory}: {error}{hint}")));
    }
    if is_ir(&entry.file) {
        let source = Source::read(&entry.path).map_err(|error| Unfit(error.to_string()))?;
        return Ok(Some(Origin::Ir(llc_flags_of_ir(source.text())?)));
    }
    Ok(Invocation::new(entry, words, added, scratch)?.map(Origin::Source))
}

/// The flags that make `llc` compile this IR for AArch64.
fn llc_flags_of_ir(text: &str) -> Result<Vec<String>> {
    let mut flags = vec!["-relocation-model=pic".into()];
    let line = text.lines().map(str::trim_start).find(|line| line.starts_with("target triple"));
    match line.and_then(|line| line.split('"').nth(1)) {
        None | Some("") => flags.push("-mtriple=aarch64-linux-gnu".into()),
        Some(triple) if is_aarch64(triple) => {}
        Some(triple) => bail!(Unfit(format!(
            "it is IR for {triple}, whose ABI is built into it; import its source instead"
        ))),
    }
    Ok(flags)
}

/// The start of `name`, in characters that are safe in any file's name.
fn file_name(name: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    name.chars().take(64).map(safe).collect()
}
