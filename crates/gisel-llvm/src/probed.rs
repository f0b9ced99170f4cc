//! Runs LLVM with the subtarget probe inside it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::cache::{Cache, file_hash, hash};
use crate::{Limits, Probe, Scratch, Tool, run, valgrind};

/// The variable that names the file of the probe's trace.
pub(crate) const TRACE: &str = "SUBTARGET_PROBE_TRACE";
/// The variable that names its [`CacheDesign`].
pub(crate) const DESIGN: &str = "SUBTARGET_PROBE_CACHE";
/// The variable that names the file in which it keeps the back end's input.
pub(crate) const BITCODE: &str = "SUBTARGET_PROBE_BITCODE";

/// A cache design that the subtarget probe puts in front of LLVM's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CacheDesign {
    /// None: LLVM 22.
    Stock,
    /// The last query's attribute set is compared first.
    LastHit,
    /// The same with its module, and then the attributes that decide a subtarget.
    ThreeLevel,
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
            run(Limits::default().apply(&self.llc(&probe)?)?.env(TRACE, draft))?;
            ensure_whole(draft)
        })
    }

    /// All the instructions that it executes under `design`.
    pub fn instructions(self, design: CacheDesign) -> Result<u64> {
        let probe = self.cache.subtarget_probe()?;
        let count =
            self.cache.remember("instructions", &format!("{design:?} {}", self.key()?), || {
                let mut llc = self.llc(&probe)?;
                llc.env(DESIGN, design.name());
                Ok(valgrind::instructions(&llc, &Scratch::new()?)?.to_string())
            })?;
        count.parse().context("a cached count of instructions is damaged")
    }

    fn llc(self, probe: &Path) -> Result<Command> {
        let mut llc = Command::new(Tool::Llc.path()?);
        llc.args(self.flags).args(["-filetype=null", "-o=-"]).arg(std::path::absolute(self.input)?);
        llc.arg("-load-pass-plugin").arg(probe).env(DESIGN, "");
        Ok(llc)
    }

    fn key(self) -> Result<String> {
        let version = Probe::Subtarget.version();
        Ok(format!("Probe {version} {}\n{}", self.flags.join(" "), file_hash(self.input)?))
    }
}

/// The probe's last write comes too late to change the exit status.
pub(crate) fn ensure_whole(trace: &Path) -> Result<()> {
    let text = std::fs::read(trace).context("the subtarget probe did not load into this LLVM")?;
    ensure!(text.ends_with(b"\nend\n"), "the trace is cut short; is the disk full?");
    Ok(())
}

impl CacheDesign {
    fn name(self) -> &'static str {
        match self {
            CacheDesign::Stock => "",
            CacheDesign::LastHit => "last-hit",
            CacheDesign::ThreeLevel => "three-level",
            CacheDesign::AttrMap => "attr-map",
            CacheDesign::Best => "best",
        }
    }
}
