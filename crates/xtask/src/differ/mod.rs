//! `cargo xtask differ`: looks for inputs on which the lab and LLVM disagree, and shrinks them.

mod judge;
mod shrink;
mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use gisel_llvm::{Pass, PassReport, functions, stub};
use rayon::prelude::*;

use self::judge::{Finding, Judge};
use self::source::{Sample, Source, SourceArgs};
use crate::cache::Cache;
use crate::screen::{Cause, screen};
use crate::workspace::{self, LabArgs};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: SourceArgs,

    /// Also require the same rounds, visits, attempts and firings
    #[arg(long)]
    counts: bool,

    /// Run only LLVM, to see whether the input is valid and which rules it reaches
    #[arg(long, conflicts_with_all = ["counts", "lab"])]
    llvm_only: bool,

    /// Disagreements to shrink, the smallest first
    #[arg(long, default_value_t = 10, value_name = "N")]
    shrink: usize,

    /// Where the shrunk files go [default: target/differ]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,

    #[command(flatten)]
    lab: LabArgs,
}

/// The outcome for one file.
#[derive(Default)]
struct Trial {
    /// The work of LLVM's pass.
    report: Option<(Pass, PassReport)>,
    /// The functions on which LLVM fails.
    casualties: Vec<(Cause, String)>,
    /// A name and a text for each crash of LLVM of which the lab says nothing.
    unforeseen: Vec<(String, String)>,
    /// The file, if there are findings.
    sample: Option<Sample>,
    findings: Vec<Finding>,
    /// Functions left out because the lab failed on another of the file.
    unjudged: u64,
}

pub fn run(args: Args) -> Result<()> {
    let sources = args.source.sources()?;
    let lab = if args.llvm_only { None } else { Some(args.lab.program()?) };
    let oracle = Cache::open()?.oracle()?;
    let judge = lab.as_deref().map(|lab| Judge { lab, oracle: &oracle, counts: args.counts });
    let trial = |source| try_source(source, &oracle, judge.as_ref());
    let trials: Vec<_> = sources.par_iter().map(trial).collect::<Result<_>>()?;

    let mut findings = Vec::new();
    for trial in &trials {
        findings
            .extend(trial.sample.iter().flat_map(|s| trial.findings.iter().map(move |f| (s, f))));
    }
    if let Some(judge) = &judge {
        findings.sort_by_cached_key(|(sample, finding)| {
            functions(&sample.mir).iter().find(|f| f.name == finding.function).map(|f| f.body.len())
        });
        let directory = args.output.unwrap_or_else(|| workspace::root().join("target/differ"));
        for (name, text) in trials.iter().flat_map(|trial| &trial.unforeseen) {
            fs::create_dir_all(&directory)?;
            fs::write(directory.join(name), text)?;
            println!(
                "LLVM crashes on {}, and the lab does not say so",
                directory.join(name).display()
            );
        }
        let smallest = &findings[..findings.len().min(args.shrink)];
        smallest.par_iter().try_for_each(|(sample, finding)| {
            let (mir, evidence) = shrink::shrink(judge, sample, finding)?;
            let path = directory.join(sample.file_name(&finding.function));
            fs::create_dir_all(&directory)?;
            fs::write(&path, sample.standalone(&mir))?;
            println!("== {}\n{}\n", path.display(), evidence.trim_end());
            anyhow::Ok(())
        })?;
    }

    let invalid = summarize(&trials);
    let compared: u64 = trials.iter().flat_map(|t| &t.report).map(|(_, r)| r.functions).sum();
    let unjudged: u64 = trials.iter().map(|trial| trial.unjudged).sum();
    ensure!(compared > 0, "LLVM combined no function");
    ensure!(invalid == 0 || !args.source.is_synthetic(), "the generator made invalid input");
    if judge.is_some() {
        let agreeing = compared - unjudged - (findings.len() as u64).min(compared - unjudged);
        println!(
            "{agreeing} agree, {} disagree, and {unjudged} were not compared.",
            findings.len()
        );
    }
    ensure!(findings.is_empty(), "the lab and LLVM disagree");
    Ok(())
}

fn try_source(source: &Source, oracle: &Path, judge: Option<&Judge>) -> Result<Trial> {
    let mut sample = source.sample(oracle)?;
    let screened = match screen(oracle, &sample.job, &sample.mir) {
        Ok(screened) => screened,
        // A given file may be meant for another version of LLVM.
        Err(error) if matches!(source, Source::File(..)) => {
            let complaint = format!("{error}").lines().nth(1).unwrap_or_default().trim().to_owned();
            return Ok(Trial {
                casualties: vec![(Cause::Invalid(complaint), sample.name)],
                ..Trial::default()
            });
        }
        Err(error) => return Err(error.context(sample.name)),
    };
    let mut unforeseen = Vec::new();
    for casualty in screened.casualties.iter().filter(|it| it.cause == Cause::Crash) {
        let alone = stub(&sample.mir, |name| name != casualty.function);
        if let Some(judge) = judge
            && sample.job.foreseen_crashes(judge.lab, &alone)?.is_empty()
        {
            unforeseen.push((sample.file_name(&casualty.function), sample.standalone(&alone)));
        }
    }
    sample.mir = screened.mir;
    let report = screened.oracle.report.pass(sample.job.pass);
    let casualties = screened.casualties.into_iter();
    let mut trial = Trial {
        casualties: casualties
            .map(|c| (c.cause, format!("{} of {}", c.function, sample.name)))
            .collect(),
        unforeseen,
        ..Trial::default()
    };
    if let Some(judge) = judge {
        for finding in judge.file(&sample.job, &sample.mir, &screened.oracle)? {
            match judge.excuse(&sample.job, &sample.mir, &finding.function)? {
                Some(cause) if !finding.ends_the_run() => {
                    trial
                        .casualties
                        .push((cause, format!("{} of {}", finding.function, sample.name)));
                    trial.unjudged += 1;
                }
                _ => trial.findings.push(finding),
            }
        }
        if trial.findings.iter().any(Finding::ends_the_run) {
            trial.unjudged = report.functions.saturating_sub(1);
        }
    }
    trial.report = Some((sample.job.pass, report));
    trial.sample = (!trial.findings.is_empty()).then_some(sample);
    Ok(trial)
}

/// Prints what LLVM did, and returns how many inputs it refused.
fn summarize(trials: &[Trial]) -> usize {
    let mut casualties = BTreeMap::<_, Vec<_>>::new();
    for (cause, place) in trials.iter().flat_map(|trial| &trial.casualties) {
        casualties.entry(cause).or_default().push(place.as_str());
    }
    let mut invalid = 0;
    for (cause, places) in casualties {
        let (count, examples) = (places.len(), places[..places.len().min(3)].join(", "));
        match cause {
            Cause::Invalid(complaint) => {
                invalid += count;
                println!("LLVM refuses {examples}: {complaint}");
            }
            Cause::Loop(rules) => println!("LLVM loops on {count} ({examples}): {rules}"),
            Cause::Crash => println!("LLVM crashes on {count} ({examples})"),
            Cause::InvalidOutput => println!("LLVM makes invalid MIR of {count} ({examples})"),
            Cause::Unrepeatable => println!("LLVM varies from run to run on {count} ({examples})"),
        }
    }
    for pass in Pass::ALL {
        let mut total = PassReport::default();
        let reports = trials.iter().flat_map(|trial| &trial.report);
        reports.filter(|(of, _)| *of == pass).for_each(|(_, report)| total += report);
        if total.functions > 0 {
            let ids =
                total.counts.rules.keys().filter_map(|key| key.split(' ').next()?.parse().ok());
            let fired: BTreeSet<u32> = ids.collect();
            let idle = (0..pass.rule_count()).filter(|id| !fired.contains(id));
            let (functions, rules) = (total.functions, pass.rule_count());
            println!(
                "LLVM's {pass} pass combined {functions} functions with {} of its {rules} rules.",
                fired.len()
            );
            println!("Rules that never fired: {:?}", Vec::from_iter(idle));
        }
    }
    invalid
}
