//! `gisel-lab try`: all that a reviewer asks about some rules, and what their pull request needs.

mod figures;
mod pull_request;
mod screen;
mod written;

use std::path::{Path, PathBuf};

use gisel_combiner::Stage;
use gisel_experiment::{Budget, Catalog, Config, Placement, Program, Setup, Sightings, files_of};
use gisel_files::{Error, Files, Result, Source, output};
use gisel_llvm::cache::Cache;
use gisel_review::{Effort, Judgement, judge};
use serde::Serialize;

use self::figures::Figures;
use self::written::Written;
use super::check::{ensure_solver_works, prover, rules::faults};
use crate::llc_flags::LlcFlags;

const EXAMPLES: &str = "\
Examples:
  gisel-lab try my.td
  gisel-lab try my.td corpus -o pull-request
  gisel-lab try post=my.td corpus --seconds 60 --json";

/// Without an input.
const STREAM: &str = "synth:o2,functions=100";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub(crate) struct Args {
    /// GICombineRules, as in Combine.td; post=FILE.td names another pass than pre
    #[arg(value_name = "FILE.td")]
    rules: String,

    /// Corpora, .mir files or streams, as for compare [default: a synthetic stream]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Write the pull request's text, its tests and the pairs for Alive2 into DIR
    #[arg(short, value_name = "DIR")]
    output: Option<PathBuf>,

    /// About how long LLVM may take to count the instructions of each side; `all` counts everything
    #[arg(long, value_name = "N|all", default_value = "20", value_parser = super::compare::budget)]
    seconds: Budget,

    /// Only test, even if z3 is on the PATH
    #[arg(long)]
    no_solver: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    llc: LlcFlags,
}

#[derive(Serialize)]
struct Report {
    version: u32,
    llvm: String,
    rules: Vec<RuleReport>,
    /// Of all rules together.
    programs: Vec<Figures>,
    /// Whether those are of a stream that nobody asked for.
    is_synthetic: bool,
    written: Vec<Written>,
    /// What could not be done, and why.
    notes: Vec<String>,
}

#[derive(Serialize)]
struct RuleReport {
    #[serde(flatten)]
    judgement: Judgement,
    placements: Vec<Placement>,
    #[serde(flatten)]
    sightings: Option<Sightings>,
}

impl Args {
    fn config(&self) -> Result<(Config, PathBuf)> {
        let config = Config::of_rule_file(&self.rules).ok_or_else(|| {
            Error::Usage(format!(
                "the name of the file of rules must end in .td, unlike {}",
                self.rules
            ))
        })?;
        let path = config.files().next().expect("it has one").to_owned();
        Ok((config, path))
    }

    /// Those in which some pass of `stages` runs.
    fn programs(&self, stages: &[Stage]) -> Result<Vec<Program>> {
        let mut selection = self.llc.selection();
        let is_corpus = |input: &PathBuf| input.is_dir() || input.ends_with("corpus.json");
        if !self.inputs.iter().any(is_corpus) {
            selection.stages.get_or_insert_with(|| stages[..1].to_vec());
        }
        let stream =
            STREAM.replace("o2", if stages[0] == Stage::Unoptimized { "o0" } else { "o2" });
        let mut programs = match self.inputs.is_empty() {
            true => selection.programs(&[stream])?,
            false => selection.programs(&self.inputs)?,
        };
        programs.retain(|it| {
            Program::stages(std::slice::from_ref(it)).iter().any(|stage| stages.contains(stage))
        });
        if programs.is_empty() {
            return Err(Error::Usage(format!(
                "the input has nothing for the pass {}",
                stages[0].key()
            )));
        }
        Ok(programs)
    }
}

pub(crate) fn files(args: &Args) -> Result<Files> {
    let (_, path) = args.config()?;
    let outputs = args
        .output
        .iter()
        .flat_map(|directory| written::all_names(&path).into_iter().map(|it| directory.join(it)));
    Ok(Files::default().prints().writes("-o", outputs).reads(files_of(&args.inputs)).reads([path]))
}

pub(crate) fn run(args: &Args, catalog: &Catalog) -> Result<()> {
    let (catalog, (config, path)) = (args.llc.configure(catalog)?, args.config()?);
    let (old, new) =
        (Setup::new(&Config::default(), &catalog, &[])?, Setup::new(&config, &catalog, &[])?);
    let mut stages = Vec::from_iter(new.placed.iter().map(|it| it.0));
    stages.dedup();
    // Of the passes in which a port replaces a rule, the optimizing ones tell most.
    stages.sort_by_key(|stage| *stage == Stage::Unoptimized);
    let (programs, prover, cache) =
        (args.programs(&stages)?, &prover(args.no_solver)?, Cache::open()?);
    let judgements = std::thread::scope(|scope| {
        // The first time, this takes as long as all the rest.
        scope.spawn(|| cache.oracle());
        let judged = new
            .placed
            .iter()
            .map(|(stage, rule)| judge(new.pass(*stage), rule, Effort::Full, prover));
        judged.collect::<Result<Vec<_>>>()
    })?;
    ensure_solver_works(prover)?;

    let mut notes = Vec::new();
    let mut attempt =
        Attempt { is_faulty: judgements.iter().any(Judgement::is_faulty), notes: &mut notes };
    let sightings = attempt.of("Where it fires", Sightings::find(&programs, &new))?;
    let mut measured = Vec::new();
    if judgements.iter().all(|it| it.rule_loop.is_none()) {
        let figures = Figures::measure(&programs, [&old, &new], &catalog, args.seconds);
        let (figures, unmeasured) =
            attempt.of("Size and instructions", figures)?.unwrap_or_default();
        measured = figures;
        attempt.notes.extend(unmeasured);
    }
    let mut files = Vec::new();
    for stage in stages.iter().filter(|_| args.output.is_some()) {
        let tests = written::tests(&path, [&old, &new], *stage, stages.len() > 1);
        let (own, gaps) = attempt.of("The tests", tests)?.unwrap_or_default();
        files.extend(own);
        attempt.notes.extend(gaps);
    }

    let (placements, mut sightings) = (new.placements(&stages), sightings.into_iter().flatten());
    let rule = |judgement: &Judgement| RuleReport {
        placements: placements
            .iter()
            .filter(|it| (it.pass, it.rule) == (judgement.pass, judgement.rule))
            .cloned()
            .collect(),
        judgement: judgement.clone(),
        sightings: sightings.next(),
    };
    let mut report = Report {
        version: 1,
        llvm: gisel_llvm::Tool::Llc.version()?,
        rules: judgements.iter().map(rule).collect(),
        programs: measured,
        is_synthetic: args.inputs.is_empty(),
        written: files,
        notes,
    };
    if let Some(directory) = &args.output {
        let text = pull_request::document(&report, Source::read(&path)?.text()).to_markdown();
        report.written.insert(0, Written::plain(written::PULL_REQUEST, text));
        written::save(directory, &report.written)?;
    }
    match args.json {
        true => output::write_json(Path::new("-"), &report)?,
        false => output::print(&screen::document(&report, args.output.as_deref()).to_text())?,
    }
    faults(&judgements)
}

/// A faulty rule may well stop a later step. That must not hide the fault.
struct Attempt<'a> {
    is_faulty: bool,
    notes: &'a mut Vec<String>,
}

impl Attempt<'_> {
    fn of<T>(&mut self, step: &str, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if self.is_faulty => {
                self.notes.push(format!("{step}: left out, since {error}"));
                Ok(None)
            }
            result => result.map(Some),
        }
    }
}
