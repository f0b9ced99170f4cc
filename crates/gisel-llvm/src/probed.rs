//! Runs LLVM with the subtarget probe inside it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::cache::{Cache, file_hash, hash};
use crate::{Limits, Probe, Tool, run, valgrind};

/// A cache design that the subtarget probe puts in front of LLVM's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CacheDesign {
    /// None: LLVM 22.
    Stock,
    /// The last query's attribute set is compared first.
    LastHit,
    /// Each attribute set has a subtarget of its own.
    AttrMap,
    /// The lab's policy `best`.
    Best,
}

/// `llc` on one file, with its output thrown away.
#[derive(Clone, Copy, Debug)]
pub struct ProbedRun<'a> {
    /// Where the probe and the answers are kept.
    pub cache: &'a Cache,
    /// `llc`'s flags.
    pub flags: &'a [String],
    /// Bitcode or MIR.
    pub input: &'a Path,
}

impl ProbedRun<'_> {
    /// The trace of its queries.
    pub fn trace(self) -> Result<PathBuf> {
        let (probe, key) = (self.cache.subtarget_probe()?, self.key()?);
        self.cache.entry(format!("traces/{}", hash(&key)), &key, |draft| {
            trace(&self.llc()?, &probe, draft)
        })
    }

    /// All the instructions that it executes under `design`.
    pub fn instructions(self, design: CacheDesign) -> Result<u64> {
        let probe = self.cache.subtarget_probe()?;
        let count =
            self.cache.remember("instructions", &format!("{design:?} {}", self.key()?), || {
                Ok(valgrind::instructions(preload(&mut self.llc()?, &probe, design)?)?.to_string())
            })?;
        count.parse().context("a cached count of instructions is damaged")
    }

    fn llc(self) -> Result<Command> {
        let mut llc = Command::new(Tool::Llc.path()?);
        llc.args(self.flags).args(["-filetype=null", "-o=-"]).arg(std::path::absolute(self.input)?);
        Ok(llc)
    }

    fn key(self) -> Result<String> {
        let version = hash(Probe::Subtarget.source());
        Ok(format!("Probe {version} {}\n{}", self.flags.join(" "), file_hash(self.input)?))
    }
}

/// Runs `compile` under limits, and writes its queries to `output`.
pub(crate) fn trace(compile: &Command, probe: &Path, output: &Path) -> Result<()> {
    let mut compile = Limits::default().apply(compile)?;
    run(preload(&mut compile, probe, CacheDesign::Stock)?.env("SUBTARGET_PROBE_TRACE", output))?;
    ensure!(output.exists(), "the subtarget probe did not load into this LLVM");
    // The probe's last write comes too late to change the exit status.
    ensure!(
        std::fs::read(output)?.ends_with(b"\nend\n"),
        "the trace is cut short; is the disk full?"
    );
    Ok(())
}

fn preload<'a>(
    command: &'a mut Command,
    probe: &Path,
    design: CacheDesign,
) -> Result<&'a mut Command> {
    // By name, since the loader would split a path at its spaces.
    let (directory, name) =
        probe.parent().zip(probe.file_name()).context("the probe has no name")?;
    let others = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let others = env::split_paths(&others).filter(|path| !path.as_os_str().is_empty());
    let directories = env::join_paths(others.chain([directory.to_owned()]))?;
    let design = match design {
        CacheDesign::Stock => "",
        CacheDesign::LastHit => "last-hit",
        CacheDesign::AttrMap => "attr-map",
        CacheDesign::Best => "best",
    };
    Ok(command
        .env("LD_LIBRARY_PATH", directories)
        .env("LD_PRELOAD", name)
        .env("SUBTARGET_PROBE_CACHE", design))
}
