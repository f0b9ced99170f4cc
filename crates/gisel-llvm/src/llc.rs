//! Measures the `llc` of any build of LLVM 22 or later, from outside.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::cache::{Cache, file_hash};
use crate::installed::{Installed, MAJOR, candidates, program_directories};
use crate::{Code, Gauge, Limits, Scratch, Tool, run, valgrind};

/// One build's `llc`. Its answers are kept in a [`Cache`], under its identity.
#[derive(Clone, Debug)]
pub struct Llc {
    installed: Installed,
    cache: Cache,
}

impl Llc {
    /// That of the build in `directory`, or else [`Tool::Llc`].
    pub fn new(directory: Option<&Path>, cache: Cache) -> Result<Self> {
        let Some(directory) = directory else {
            return Ok(Self { installed: Tool::Llc.installed()?.clone(), cache });
        };
        let path = candidates("llc", &program_directories(directory)).into_iter().next();
        let installed =
            Installed::at(&path.with_context(|| format!("{} has no `llc`", directory.display()))?)?;
        let Installed { path, version, .. } = &installed;
        ensure!(
            installed.major() >= MAJOR,
            "{} is of LLVM {version}, before {MAJOR}",
            path.display()
        );
        Ok(Self { installed, cache })
    }

    /// The line of `--version` that holds its version.
    pub fn version_line(&self) -> &str {
        &self.installed.version_line
    }

    /// The quickest gauge that this machine has for a whole program.
    pub fn gauge() -> Result<Gauge> {
        match by_processor(&Command::new("true"), &Scratch::new()?) {
            Ok(1..) => Ok(Gauge::Processor),
            _ => Tool::Valgrind.path().map(|_| Gauge::Valgrind),
        }
    }

    /// The code that it makes of `bitcode`.
    pub fn code(&self, flags: &[String], bitcode: &Path) -> Result<Code> {
        self.cache.remember_json("code", &self.key(flags, bitcode)?, || {
            let scratch = Scratch::new()?;
            run(&mut Limits::default().apply(&self.command(flags, bitcode, &scratch)?)?)?;
            Code::of(&scratch.join("object"))
        })
    }

    /// The instructions that it executes for that, start-up included.
    pub fn instructions(&self, flags: &[String], bitcode: &Path, gauge: Gauge) -> Result<u64> {
        // Under Valgrind nothing would stop a loop for hours.
        self.code(flags, bitcode)?;
        self.cache.remember_json(
            "instructions",
            &format!("{gauge:?} {}", self.key(flags, bitcode)?),
            || {
                let scratch = Scratch::new()?;
                let llc = self.command(flags, bitcode, &scratch)?;
                match gauge {
                    Gauge::Processor => by_processor(&llc, &scratch),
                    Gauge::Valgrind => valgrind::instructions(&llc, &scratch),
                }
            },
        )
    }

    /// How long it takes.
    pub fn time(&self, flags: &[String], bitcode: &Path) -> Result<Duration> {
        let scratch = Scratch::new()?;
        let mut llc = Limits::default().apply(&self.command(flags, bitcode, &scratch)?)?;
        let start = Instant::now();
        run(&mut llc).map(|_| start.elapsed())
    }

    fn command(&self, flags: &[String], bitcode: &Path, scratch: &Scratch) -> Result<Command> {
        let mut llc = Command::new(&self.installed.path);
        // Clang does not verify in a release build either.
        llc.args(flags)
            .args(["-disable-verify", "-filetype=obj"])
            .arg(std::path::absolute(bitcode)?);
        llc.arg("-o").arg(scratch.join("object"));
        Ok(llc)
    }

    fn key(&self, flags: &[String], bitcode: &Path) -> Result<String> {
        Ok(format!("{} {flags:?} {}", self.installed.identity, file_hash(bitcode)?))
    }
}

/// Counts with `perf stat`, as upstream's tracker of compile time does.
fn by_processor(command: &Command, scratch: &Scratch) -> Result<u64> {
    let mut perf = Limits::default().command("perf")?;
    perf.args(["stat", "-x,", "-e", "instructions:u", "-o"]).arg(scratch.join("counts"));
    run(perf.arg("--").arg(command.get_program()).args(command.get_args()))?;
    // A processor with two kinds of core has a line for each.
    let lines = fs::read_to_string(scratch.join("counts"))?;
    Ok(lines.lines().filter_map(|line| line.split(',').next()?.parse::<u64>().ok()).sum())
}
