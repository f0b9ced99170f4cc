//! `cargo xtask speed --compare`: times `compare` beside LLVM's bare combiner on the same two sides.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use gisel_experiment::corpus::Manifest;
use gisel_llvm::{Pass, Report, Scratch};
use wait4::Wait4;

use crate::cache::Cache;
use crate::reference::silent_flags;
use crate::table;

pub fn run(lab: &Path, corpus: &Path, passes: &[Pass], repeats: u32) -> Result<()> {
    let (oracle, manifest, mut rows) = (Cache::open()?.oracle()?, Manifest::read(corpus)?, vec![]);
    for &pass in passes {
        let files = manifest.programs.iter().flat_map(|program| &program.files);
        let files = Vec::from_iter(files.filter_map(|it| Some(corpus.join(it.input_of(pass)?))));
        ensure!(!files.is_empty(), "the corpus has no input of {pass}");
        let llvm = 2.0 * combiner_seconds(&oracle, pass, &files)?;
        let loose = Scratch::new()?;
        for (number, file) in files.iter().enumerate() {
            fs::copy(file, loose.join(format!("{number}.mir")))?;
        }
        for (form, input) in [("corpus", corpus), ("loose", loose.path())] {
            eprintln!("{pass}: {form}");
            let scratch = Scratch::new()?;
            let compare = |cache: &Path, rule: u32| {
                let mut compare = Command::new(lab);
                compare.args(["compare", "--jobs=1"]).arg(input).env("GISEL_LAB_CACHE", cache);
                compare.arg(format!("-run-pass={}", pass.llc_name()));
                compare.args((pass == Pass::O0).then_some("-O0"));
                seconds(compare.arg(format!("--new={pass}.disable=0-{rule}")))
            };
            let cache = &scratch.join("cache");
            let fastest = |rule: fn(u32) -> u32| {
                (1..=repeats).try_fold(f64::MAX, |best, run| {
                    Ok::<_, anyhow::Error>(best.min(compare(cache, rule(run))?))
                })
            };
            let (uncached, first) = (compare(Path::new("/dev/null"), 0)?, compare(cache, 0)?);
            let times = [uncached, first, fastest(|run| run)?, fastest(|_| 0)?];
            let cells = times.map(|time| format!("{time:.3} ({:.2}x)", time / llvm));
            rows.push([table::row![pass, form, format!("{llvm:.3}")], cells.into()].concat());
        }
    }
    let header = ["pass", "input", "LLVM", "no cache", "first run", "new change", "repeated"];
    table::print(&header, 2, rows);
    println!(
        "Measured: seconds of processor time on one thread, and their ratio to LLVM's. The lab runs \
         from start to exit. LLVM's time is that inside its combiner, twice."
    );
    Ok(())
}

/// The time of LLVM's combiner as it is.
fn combiner_seconds(oracle: &Path, pass: Pass, files: &[PathBuf]) -> Result<f64> {
    let (scratch, mut total) = (Scratch::new()?, 0.0);
    for file in files {
        let (mut command, report) = (Command::new(oracle), scratch.join("report"));
        command.args(silent_flags(pass)).arg("--report").arg(&report).arg(file);
        let start = Instant::now();
        // The oracle's clock also runs while it waits for a processor.
        let busy = seconds(command.args(["-o", "/dev/null"]))? / start.elapsed().as_secs_f64();
        total += busy * Report::parse(&fs::read_to_string(report)?)?.pass(pass).ns as f64 / 1e9;
    }
    Ok(total)
}

fn seconds(command: &mut Command) -> Result<f64> {
    let ended = command.stdout(Stdio::null()).spawn()?.wait4()?;
    ensure!(ended.status.success(), "{command:?} failed");
    Ok((ended.rusage.utime + ended.rusage.stime).as_secs_f64())
}
