//! Imports one file at one level.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Result, anyhow};
use gisel_experiment::corpus::{Extras, Failure, SourceFile};
use gisel_files::Source;
use gisel_llvm::cache::Cache;
use gisel_llvm::compile::{Compile, Origin};

use super::driver::{self, Invocation};
use super::inputs::Command;
use super::retarget::{Flags, is_aarch64};

pub(super) struct Unit {
    pub program: String,
    /// What reports call it.
    pub name: String,
    /// What the names of its files in the corpus start with.
    pub stem: String,
    pub level: u8,
    pub command: Command,
}

pub(super) struct Imported<'a> {
    pub unit: &'a Unit,
    pub result: std::result::Result<SourceFile, Failure>,
    pub dropped_flags: Vec<String>,
}

/// A fault of one file, which does not stop the others.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Unfit(String);

pub(super) fn is_ir(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "ll")
}

impl Unit {
    /// Fails only for a cause that is not in the file, such as a full disk.
    pub fn import(&self, corpus: &Cache, extras: &Extras) -> Result<Imported<'_>> {
        let mut flags = self.command.flags.clone();
        let recorded = (flags.as_mut().map_err(|reason| anyhow!(Unfit(reason.clone()))))
            .and_then(|flags| self.compile(corpus, flags))
            .and_then(|compile| Ok(SourceFile::record(&self.name, &compile, extras)?));
        let result = match recorded {
            Ok(file) => Ok(file),
            Err(error) => Err(Failure::new(&self.name, self.level, &reason(error)?)),
        };
        Ok(Imported { unit: self, result, dropped_flags: flags.unwrap_or_default().foreign })
    }

    fn compile<'c>(&self, cache: &'c Cache, flags: &mut Flags) -> Result<Compile<'c>> {
        let Command { directory, file, .. } = self.command.clone();
        let path = directory.join(&file);
        let (origin, relocation_model, extra_llc_flags);
        if is_ir(&file) {
            let text =
                Source::read(&path).map_err(|error| Unfit(error.to_string()))?.text().to_owned();
            (relocation_model, extra_llc_flags) = ("pic".into(), target_of_ir(&text)?);
            origin = Origin::Ir(text);
        } else {
            // With its directory gone, Clang would not even start.
            if let Err(error) = directory.metadata().and_then(|_| path.metadata()) {
                let hint = if error.kind() == ErrorKind::NotFound {
                    "; if the build generates it, build first"
                } else {
                    ""
                };
                return Err(Unfit(format!(
                    "cannot read {} from {}: {error}{hint}",
                    file.display(),
                    directory.display()
                ))
                .into());
            }
            let invocation = Invocation::settle(&directory, &file, flags)?;
            (relocation_model, extra_llc_flags) =
                (invocation.relocation_model(), invocation.llc_flags());
            let content = driver::content(&directory, &file, flags)?;
            origin = Origin::Source { directory, file, flags: flags.kept.clone(), content };
        }
        Ok(Compile {
            cache,
            stem: self.stem.clone(),
            origin,
            level: self.level,
            relocation_model,
            extra_llc_flags,
        })
    }
}

/// The flags that make `llc` compile this IR for AArch64.
fn target_of_ir(text: &str) -> Result<Vec<String>> {
    let line = text.lines().map(str::trim_start).find(|line| line.starts_with("target triple"));
    match line.and_then(|line| line.split('"').nth(1)) {
        None | Some("") => Ok(vec!["-mtriple=aarch64-linux-gnu".into()]),
        Some(triple) if is_aarch64(triple) => Ok(Vec::new()),
        Some(triple) => Err(Unfit(format!(
            "it is IR for {triple}, whose ABI is built into it; import its source instead"
        ))
        .into()),
    }
}

/// What is wrong with the file, or else the error back.
fn reason(error: anyhow::Error) -> Result<String> {
    let cause = match error.downcast_ref() {
        Some(gisel_files::Error::Tool(cause)) => cause,
        _ => &error,
    };
    if let Some(Unfit(reason)) = cause.downcast_ref() {
        return Ok(reason.clone());
    }
    cause.downcast_ref().and_then(gisel_llvm::Failure::complaint).ok_or(error)
}
