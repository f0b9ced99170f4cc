//! Presents the cached programs as a corpus, such as `gisel-lab import` makes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gisel_lab::corpus::{Extras, Manifest, SourceFile};
use rayon::prelude::*;

use super::program::Program;
use super::suite::Suite;
use crate::cache::Cache;

/// Writes `programs` to `directory`, with the `instructions` of each compile if asked for.
pub fn export(
    cache: &Cache,
    programs: &[(&Suite, &Program)],
    directory: &Path,
    instructions: bool,
) -> Result<()> {
    let extras = Extras::new(Some(cache.subtarget_probe()?), instructions);
    let mut manifest = Manifest::default();
    for (suite, program) in programs {
        eprintln!("{}/{}", suite.name, program.name);
        let sources = program.sources()?;
        let record = |file: &PathBuf| {
            let compile = super::compile(cache, suite, program, &sources, file);
            let file = SourceFile::record(&file.to_string_lossy(), &compile, &extras)?;
            let others = [&file.bitcode, &file.trace].into_iter().filter_map(Option::as_deref);
            for path in file.mir().map(|(_, path)| path).chain(others) {
                share(&cache.root().join(path), &directory.join(path))?;
            }
            Ok(file)
        };
        let files: Vec<_> = sources.files.par_iter().map(record).collect::<Result<_>>()?;
        manifest.program_mut(&format!("{}{}", program.name, suite.variant())).files.extend(files);
    }
    Ok(manifest.write(directory)?)
}

/// A link is safe, since the cache replaces an entry and never edits it.
fn share(entry: &Path, copy: &Path) -> Result<()> {
    fs::create_dir_all(copy.parent().context("a file has a directory")?)?;
    if copy.canonicalize().ok() != Some(entry.canonicalize()?) {
        let _ = fs::remove_file(copy);
        fs::hard_link(entry, copy).or_else(|_| fs::copy(entry, copy).map(drop))?;
    }
    Ok(())
}
