//! `gisel-lab check`: says whether each rewrite was sound.

mod report;
pub(super) mod rules;
mod test_file;

use std::path::PathBuf;

use gisel_check::Prover;
use gisel_combiner::{Context, Pass};
use gisel_experiment::{
    Catalog, Config, MirFile, MirInput, Program, Setup, files_of, is_rule_file, unsettled_error,
};
use gisel_files::{Error, Files, Result, output, warn};
use gisel_mir::Function;
use gisel_report::{progress, table};
use rayon::prelude::*;
use report::Report;

use super::combine::{Tally, WorkFlags};
use super::own_rules;
use crate::llc_flags::LlcFlags;
use crate::soundness::{self, Checked};

const EXAMPLES: &str = "\
Examples:
  gisel-lab check my.td
  gisel-lab check --rule select_not --strategy fix-all
  gisel-lab check f.mir
  gisel-lab check corpus --strategy fix-all
  gisel-lab check f.mir -run-pass=aarch64-postlegalizer-combiner --reduce test.mir
  gisel-lab synth --profile o2 --size 40 --idiom-percent 80 | gisel-lab check --strategy fix-all";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub(crate) struct Args {
    /// Files of TableGen, whose rules are judged themselves; or .mir files, corpora or streams, as
    /// for compare; - is standard input
    #[arg(default_value = "-", value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Judge these rules themselves, with no input: a name, a group, or * for all
    #[arg(long, value_name = "RULE", conflicts_with = "inputs")]
    rule: Vec<String>,

    /// Where to write the verdicts
    #[arg(short, default_value = "-", value_name = "FILE")]
    output: PathBuf,

    /// A strategy, a switch or a configuration, as for combine
    #[arg(long, value_name = "STRATEGY")]
    strategy: Vec<String>,

    /// Write a small test, with RUN: and CHECK: lines, for the first unsound rewrite
    #[arg(long, value_name = "FILE")]
    reduce: Option<PathBuf>,

    /// Only test, even if z3 is on the PATH
    #[arg(long)]
    no_solver: bool,

    /// Print the verdicts as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    work: WorkFlags,

    /// Functions are always verified.
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true)]
    verify_machineinstrs: Option<Option<String>>,

    /// No function is printed.
    #[arg(long, hide = true)]
    simplify_mir: bool,

    #[command(flatten)]
    llc: LlcFlags,
}

/// The check of one file.
struct Job<'a> {
    args: &'a Args,
    input: &'a MirInput,
    passes: Vec<&'a Pass>,
    prover: &'a Prover,
    /// What the report puts before a function's name.
    prefix: String,
}

/// What became of one function.
#[derive(Default)]
struct Outcome {
    rewrites: Vec<Checked>,
    /// One for each pass, if a report or a trace is wanted.
    tallies: Vec<Tally>,
}

/// What became of all so far.
struct Totals {
    report: Report,
    tallies: Vec<Tally>,
    /// A message for each function on which the rules do not settle.
    loops: Vec<String>,
}

pub(crate) fn files(args: &Args) -> Files {
    args.work
        .files()
        .reads(files_of(&args.inputs))
        .reads(own_rules::files(&rules::settings(args)))
        .reads(own_rules::files(&args.strategy))
        .writes("-o", [&args.output])
        .writes("--reduce", &args.reduce)
}

pub(crate) fn run(args: &Args, catalog: &Catalog) -> Result<()> {
    if !args.rule.is_empty() || args.inputs.iter().any(is_rule_file) {
        return rules::run(args, catalog);
    }
    let programs = args.llc.selection().programs(&args.inputs)?;
    let config = Config::of_strategies(&args.strategy)?;
    let stages = Program::stages(&programs);
    let mut setup = Setup::new(&config, &args.llc.configure(catalog)?, &stages)?;
    own_rules::keep_to_the_lab(&mut setup, &stages, "check");
    let prover = &prover(args.no_solver)?;
    let units = programs.iter().flat_map(|program| &program.units);
    let inputs: Vec<_> = units.flat_map(|it| it.mir.iter().map(|mir| (&it.name, mir))).collect();

    let report = Report::new(prover.has_solver());
    let mut totals = Totals { report, tallies: Vec::new(), loops: Vec::new() };
    for &(name, input) in progress::files(inputs.len()).wrap_iter(inputs.iter()) {
        let passes = input.stages.iter().map(|stage| setup.pass(*stage)).collect();
        let prefix = if inputs.len() > 1 { format!("{name}:") } else { String::new() };
        Job { args, input, passes, prover, prefix }.check_file(&mut totals)?;
        ensure_solver_works(prover)?;
    }
    let Totals { report, tallies, loops } = totals;
    let added = setup.switches.iter().filter(|name| catalog.added_rules(name).next().is_some());
    for rule in added.map(String::as_str).chain(setup.placed.iter().map(|it| it.1)) {
        if !report.has_rule(rule) {
            warn(format_args!("{rule} never fired on this input, so nothing is known of it"));
        }
    }

    args.work.write(&setup.passes, tallies.iter())?;
    let written = match args.json {
        true => output::write_json(&args.output, &report),
        false => output::write_to(&args.output, |out| write!(out, "{report}")),
    };
    written.or_else(|error| if error.is_closed_pipe() { Ok(()) } else { Err(error) })?;
    match report.unsound() {
        0 if loops.is_empty() => Ok(()),
        0 => Err(Error::Loop(loops.join("\n"))),
        count => {
            loops.iter().for_each(warn);
            Err(Error::Unsound(table::counted(count, "unsound rewrite")))
        }
    }
}

pub(super) fn prover(is_without_solver: bool) -> Result<Prover> {
    let prover = if is_without_solver { Prover::without_solver() } else { Prover::with_solver() };
    ensure_solver_works(&prover).map(|()| prover)
}

pub(super) fn ensure_solver_works(prover: &Prover) -> Result<()> {
    prover.solver_failure().map_or(Ok(()), |error| {
        Err(anyhow::anyhow!("z3 has failed: {error}; with --no-solver, check only tests").into())
    })
}

impl Job<'_> {
    fn check_file(&self, totals: &mut Totals) -> Result<()> {
        let source = self.input.text.read()?;
        let file = MirFile::read(source.text(), &self.input.target)
            .map_err(|error| source.error(&error))?;
        file.warnings().iter().for_each(|it| warn(format_args!("{}: {it}", source.name())));
        let parse = |entry| self.input.parse(&source, &file, entry);
        let check = |entry| {
            let mut function = parse(entry)?;
            file.with_context(entry, |context| self.check(&mut function, context))
        };
        let outcomes: Vec<_> = file.functions().par_iter().map(check).collect();

        for (entry, outcome) in file.functions().iter().zip(outcomes) {
            let Outcome { rewrites, tallies } = match outcome {
                Err(Error::Loop(message)) => {
                    totals.loops.push(message);
                    continue;
                }
                outcome => outcome?,
            };
            if let Some(path) = self.args.reduce.as_ref().filter(|_| totals.report.unsound() == 0)
                && let Some(first) = rewrites.iter().find(|it| it.verdict.fault().is_some())
            {
                test_file::write(self, &file, entry, &parse(entry)?, first.rule, path)?;
            }
            totals.report.add(&format!("{}{}", self.prefix, entry.name()), rewrites);
            totals.tallies.extend(tallies);
        }
        Ok(())
    }

    fn check(&self, function: &mut Function, context: Context<'_>) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        for pass in &self.passes {
            let mut tally = self.args.work.tally(pass, function);
            let (rewrites, time) =
                soundness::check_counted(pass, function, context, self.prover, tally.counters())
                    .map_err(|why| unsettled_error(pass.name, function.name(), &why))?;
            outcome
                .tallies
                .extend(self.args.work.is_wanted().then(|| tally.finish(function, time)));
            outcome.rewrites.extend(rewrites);
            if soundness::ends_invalid(&outcome.rewrites) {
                break;
            }
        }
        Ok(outcome)
    }
}
