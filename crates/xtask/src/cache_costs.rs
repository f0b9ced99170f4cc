//! `cargo xtask cache-costs`: profiles four cache designs on the queries of one real compile.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use gisel_llvm::compile::CLANG_TARGET;
use gisel_llvm::{Tool, valgrind};
use gisel_subtarget::{Costs, KeyFormat, Policies, Trace, Work, replay};
use rayon::prelude::*;

use crate::cache::Cache;
use crate::corpus;
use crate::table;

/// Each policy, and the probe's function for it.
const DESIGNS: [(&str, &str); 4] =
    [("keyed", "keyed"), ("two-level", "lastHit"), ("three-level", "threeLevel"), ("best", "best")];

/// The steps of `three-level` and of `best`, each of which calls only its later ones.
const STEPS: [&str; 6] = [
    "ThreeLevel::byAttributes",
    "ThreeLevel::byKey",
    "Best::bySet",
    "Best::bySpelling",
    "Best::byMeaning",
    "Best::build",
];

#[derive(clap::Args)]
pub struct Args {
    /// Files of the corpus, such as lua/lfunc.c, or paths. A small one takes a minute.
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Clang's -O level
    #[arg(short = 'O', default_value = "3")]
    level: String,
}

struct Measurement {
    compile: u64,
    /// For each design, the lab's counts and the instructions measured.
    designs: Vec<(Work, u64)>,
    steps: Vec<valgrind::Calls>,
}

pub fn run(args: Args) -> Result<()> {
    let probe = Cache::open()?.subtarget_probe()?;
    let measure = |file: &PathBuf| measure(clang(file, &args.level)?, &probe);
    let measurements = args.files.par_iter().map(measure).collect::<Result<Vec<_>>>()?;
    let (mut designs, mut steps) = (Vec::new(), Vec::new());
    for (file, measurement) in args.files.iter().zip(&measurements) {
        let (file, compile) = (file.display(), measurement.compile);
        for ((name, _), (work, measured)) in DESIGNS.iter().zip(&measurement.designs) {
            let predicted = Costs::default().predict_lookups(work);
            designs.push(table::row![file, name, work.queries, measured, predicted, compile]);
        }
        for (name, calls) in STEPS.iter().zip(&measurement.steps) {
            steps.push(table::row![file, name, calls.count, calls.instructions]);
        }
    }
    table::print(&["file", "policy", "queries", "measured", "predicted", "whole run"], 2, designs);
    println!("Instructions in lookups, measured by callgrind and predicted by the lab.\n");
    table::print(&["file", "step", "calls", "instructions, with callees"], 2, steps);
    println!("`build` is LLVM's own key, which only the probe needs. The first table omits it.");
    println!("`byKey` fetches the attributes a second time, which the prediction leaves out.");
    Ok(())
}

fn clang(file: &Path, level: &str) -> Result<Command> {
    let mut clang = Command::new(Tool::Clang.path()?);
    clang.args([CLANG_TARGET, "--rtlib=compiler-rt", "-c", "-w", &format!("-O{level}")]);
    if file.is_file() {
        clang.arg(file);
        return Ok(clang);
    }
    let mut programs = corpus::select(&[], &[]).into_iter().map(|(_, program)| program);
    let found = programs.find_map(|program| Some((program, file.strip_prefix(program.name).ok()?)));
    let (program, source) = found.with_context(|| format!("there is no {}", file.display()))?;
    clang.current_dir(program.sources()?.directory).args(program.flags).arg(source);
    Ok(clang)
}

fn measure(mut clang: Command, probe: &Path) -> Result<Measurement> {
    let scratch = tempfile::tempdir()?;
    let trace = scratch.path().join("trace");
    clang.arg("-o").arg(scratch.path().join("object")).env("LD_PRELOAD", probe);
    clang.env("SUBTARGET_PROBE_CACHE", "compare").env("SUBTARGET_PROBE_TRACE", &trace);
    let profile = valgrind::profile(&clang)?;
    let calls = |function: &str| profile.calls(&format!("(anonymous namespace)::{function}("));
    let trace: Trace = fs::read_to_string(trace)?.parse()?;
    let policies = Policies::builtin();
    let design = |(name, function)| {
        let policy = policies.get(name).expect("the policy is built in");
        let (work, total) = (replay(trace.units(), policy, KeyFormat::Llvm), calls(function)?);
        ensure!(total.count == work.queries, "the profile lacks calls of `{function}`");
        let detour = if name == "best" { calls("Best::build")?.instructions } else { 0 };
        Ok((work, total.instructions - detour))
    };
    Ok(Measurement {
        compile: profile.instructions()?,
        designs: DESIGNS.into_iter().map(design).collect::<Result<_>>()?,
        steps: STEPS.into_iter().map(calls).collect::<Result<_>>()?,
    })
}
