//! Compiles a real build for AArch64, and keeps what the lab needs of it.
//!
//! [`Project::read_all`] reads what a user names, a [`Plan`] asks Clang's driver what each command
//! means, and an [`Importer`] makes the files of each [`Unit`]. The manifest is not known here.

mod command;
mod database;
mod depfile;
mod driver;
mod inputs;
mod paths;
mod plan;
mod store;
mod unit;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use self::inputs::Project;
use self::plan::Origin;
pub use self::plan::{Plan, Unit};
use crate::cache::Cache;
use crate::compile::CLANG_TARGET;
use crate::{Failure, Pass, Scratch, Tool, brief, probed, run};

/// How programs are imported.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Compile at each of these levels, or else at the build's.
    pub levels: Vec<u8>,
    /// More flags for Clang, after the build's own.
    pub clang_flags: Vec<String>,
    /// More flags for the back end.
    pub llc_flags: Vec<String>,
    /// Trace the subtarget queries of each whole compile.
    pub trace: bool,
    /// Count the instructions of each whole compile.
    pub instructions: bool,
}

/// Makes units into files of a corpus.
#[derive(Debug)]
pub struct Importer {
    corpus: PathBuf,
    options: Options,
    oracle: Option<PathBuf>,
    probe: Option<PathBuf>,
    sources: depfile::Sources,
    /// What this LLVM cannot do, and is done without.
    pub notes: Vec<String>,
}

/// What became of a unit.
#[derive(Debug)]
pub struct Imported {
    /// Its files, or why it has none.
    pub result: Result<Recorded, String>,
    /// The flags of its command that are for another machine or compiler.
    pub dropped_flags: Vec<String>,
}

/// What LLVM recorded of a unit. Paths start at the corpus.
#[derive(Debug)]
pub struct Recorded {
    /// What `llc` was given, beside the level and the pipeline.
    pub llc_flags: Vec<String>,
    /// The input of each combiner.
    pub mir: Vec<(Pass, PathBuf)>,
    /// The IR that the back end started from.
    pub bitcode: PathBuf,
    /// The subtarget queries of the whole compile.
    pub trace: Option<PathBuf>,
    /// The instructions of the whole compile, if this or an earlier import counted them.
    pub instructions: Option<u64>,
    /// The functions that fell back from GlobalISel.
    pub fallbacks: Vec<String>,
    /// The functions that are empty in the MIR.
    pub left_out: Vec<LeftOut>,
}

/// A function of which LLVM made invalid MIR.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut {
    /// Its name.
    pub function: String,
    /// What the verifier says.
    pub reason: String,
}

/// Reads the input of a pass, given `llc`'s flags. It returns the functions that are invalid, or
/// what is wrong with the whole file.
pub type Reader<'a> = &'a (dyn Fn(Pass, &str, &[String]) -> Result<Vec<LeftOut>, String> + Sync);

/// A fault of one file, which does not stop the others.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Unfit(String);

impl Importer {
    /// Finds the tools and builds the probes, before anything is written to `corpus`.
    pub fn new(corpus: &Path, options: &Options, plan: &Plan) -> Result<Self> {
        if options.instructions {
            Tool::Valgrind.path()?;
        }
        let cache = Cache::open()?;
        let has_source = plan.units.iter().any(|it| matches!(it.origin, Ok(Origin::Source(_))));
        let probe = || working_probe(&cache, if has_source { Tool::Clang } else { Tool::Llc });
        let (oracle, probe) = rayon::join(|| cache.oracle(), || options.trace.then(probe));

        let mut notes = Vec::new();
        let mut unless_failed = |built: Result<PathBuf>, lack: &str| {
            built.map_err(|error| notes.push(format!("{lack}: {}", brief(&error)))).ok()
        };
        let probe = probe.and_then(|it| unless_failed(it, "No subtarget queries were traced"));
        let oracle = unless_failed(oracle, "MIR was printed by llc, which is slow on large files");
        let (corpus, options) = (std::path::absolute(corpus)?, options.clone());
        Ok(Self { corpus, options, oracle, probe, sources: depfile::Sources::default(), notes })
    }

    /// Fails only for a cause that is not in the file, such as a full disk.
    pub fn import(&self, unit: &Unit, reader: Reader<'_>) -> Result<Imported> {
        let mut origin = match unit.origin.clone() {
            Ok(origin) => origin,
            Err(reason) => return Ok(Imported { result: Err(reason), dropped_flags: Vec::new() }),
        };
        let scratch = &Scratch::within(&self.corpus)?;
        let work = unit::Work { importer: self, unit, origin: &mut origin, scratch };
        let result = match work.run(reader) {
            Ok(recorded) => Ok(recorded),
            Err(error) => Err(reason(error)?),
        };
        let dropped_flags = match origin {
            Origin::Source(invocation) => invocation.arguments.dropped,
            Origin::Ir(_) => Vec::new(),
        };
        Ok(Imported { result, dropped_flags })
    }

    /// Deletes what earlier imports made of `units`, apart from the files that are `needed`.
    pub fn remove_superseded(&self, units: &[Unit], needed: &BTreeSet<&Path>) {
        let stems: Vec<_> = units.iter().map(|unit| unit.stem.as_path()).collect();
        store::remove_superseded(&self.corpus, &stems, needed);
        Scratch::sweep(&self.corpus);
    }
}

/// The subtarget probe, once it has traced an empty file in `compiler`.
fn working_probe(cache: &Cache, compiler: Tool) -> Result<PathBuf> {
    let (probe, scratch) = (cache.subtarget_probe()?, Scratch::new()?);
    let [empty, trace] = ["empty", "trace"].map(|name| scratch.join(name));
    fs::write(&empty, "")?;
    let mut command = compiler.command()?;
    match compiler {
        Tool::Clang => {
            command.args([CLANG_TARGET, "-S", "-xc", &format!("-fpass-plugin={}", probe.display())])
        }
        _ => command.args(["-mtriple=aarch64", "-load-pass-plugin"]).arg(&probe),
    };
    command.arg(empty).args(["-o", "-"]).env("TMPDIR", scratch.path());
    run(command.env(probed::TRACE, &trace).env(probed::DESIGN, ""))?;
    probed::ensure_whole(&trace).map(|()| probe)
}

/// What is wrong with the file, or else the error back.
fn reason(error: anyhow::Error) -> Result<String> {
    if let Some(Unfit(reason)) = error.downcast_ref() {
        return Ok(reason.clone());
    }
    let complaint = error.downcast_ref().and_then(Failure::complaint).ok_or(error)?;
    let lacks_a_module = complaint.contains("module '") || complaint.contains("header unit");
    Ok(match lacks_a_module {
        true => format!("it imports C++ modules, which import does not build: {complaint}"),
        false => complaint,
    })
}
