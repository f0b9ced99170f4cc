//! `gisel-lab check`: says whether each rewrite was sound.

mod report;
mod test_file;

use std::path::PathBuf;

use gisel_check::Prover;
use gisel_combiner::{Context, Pass};
use gisel_mir::Function;
use rayon::prelude::*;

use crate::error::{Error, Result, warn};
use crate::experiment::{Config, Setup};
use crate::llc_flags::LlcFlags;
use crate::soundness::{self, Checked};
use crate::source::Source;
use crate::{FunctionEntry, MirFile, Registry, output, table};
use report::Report;

const EXAMPLES: &str = "\
Examples:
  gisel-lab check f.mir
  gisel-lab check f.mir -run-pass=aarch64-postlegalizer-combiner --reduce test.mir";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub(crate) struct Args {
    /// A .mir file, or - for standard input
    #[arg(default_value = "-", value_name = "FILE")]
    input: PathBuf,

    /// Where to write the report
    #[arg(short, default_value = "-", value_name = "FILE")]
    output: PathBuf,

    /// A strategy or a switch, as for combine
    #[arg(long, value_name = "STRATEGY")]
    strategy: Vec<String>,

    /// Write a small test, with RUN: and CHECK: lines, for the first unsound rewrite
    #[arg(long, value_name = "FILE")]
    reduce: Option<PathBuf>,

    /// Only test, even if z3 is on the PATH
    #[arg(long)]
    no_solver: bool,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,

    /// Functions are always verified.
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true)]
    verify_machineinstrs: Option<Option<String>>,

    /// No function is printed.
    #[arg(long, hide = true)]
    simplify_mir: bool,

    #[command(flatten)]
    llc: LlcFlags,
}

struct Job<'a> {
    args: &'a Args,
    passes: Vec<&'a Pass>,
    prover: Prover,
    source: &'a Source,
    file: &'a MirFile<'a>,
}

pub(crate) fn run(args: &Args, registry: &Registry) -> Result<()> {
    let selection = args.llc.selection();
    let stages = selection.stages_at(selection.level.unwrap_or(2));
    let setup = Setup::new(
        &Config::of_strategies(&args.strategy),
        &args.llc.configure(registry)?,
        &stages,
    )?;
    let source = Source::read(&args.input)?;
    let file =
        MirFile::read(source.text(), &selection.target).map_err(|error| source.error(&error))?;
    file.warnings().iter().for_each(|warning| warn(format_args!("{}: {warning}", source.name())));

    let passes = stages.iter().map(|stage| setup.pass(*stage)).collect();
    let prover = if args.no_solver { Prover::without_solver() } else { Prover::with_solver() };
    let job = Job { args, passes, prover, source: &source, file: &file };
    let results: Vec<_> = file.functions().par_iter().map(|entry| job.check_entry(entry)).collect();

    let (mut report, mut loops, mut first) =
        (Report::new(job.prover.has_solver()), Vec::new(), None);
    for (entry, result) in file.functions().iter().zip(results) {
        match result {
            Ok(all) => {
                first = first.or(all.iter().find(|it| it.is_unsound()).map(|it| (entry, it.rule)));
                all.into_iter().for_each(|checked| report.add(entry.name(), checked));
            }
            Err(Error::Loop(message)) => loops.push(message),
            Err(error) => return Err(error),
        }
    }
    if let Some((path, (entry, rule))) = args.reduce.as_ref().zip(first) {
        test_file::write(&job, entry, rule, path)?;
    }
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

impl Job<'_> {
    fn check_entry(&self, entry: &FunctionEntry) -> Result<Vec<Checked>> {
        let mut function = self.file.parse(entry).map_err(|error| self.source.error(&error))?;
        self.file.with_context(entry, |context| self.check(&mut function, context))
    }

    fn check(&self, function: &mut Function, context: Context<'_>) -> Result<Vec<Checked>> {
        let mut all = Vec::new();
        for pass in &self.passes {
            let checked = soundness::check(pass, function, context, &self.prover);
            all.extend(checked.map_err(|cycle| {
                Error::Loop(format!(
                    "{} does not settle on {}: {cycle}",
                    pass.name,
                    function.name()
                ))
            })?);
            if all.last().is_some_and(Checked::is_fatal) {
                break;
            }
        }
        Ok(all)
    }
}
