//! `gisel-lab explain`: each combine that a strategy missed, and why.

mod report;

use std::path::PathBuf;

use gisel_experiment::{Catalog, Config, Misses, Program, Setup, files_of};
use gisel_files::{Files, Result};

use self::report::Report;
use super::compare::CONFIG_HELP;
use crate::format_flags::FormatFlags;
use crate::llc_flags::LlcFlags;

const EXAMPLES: &str = "\
Examples:
  gisel-lab explain f.mir
  gisel-lab explain corpus -O2 --strategy single-round --top 3";

#[derive(clap::Args)]
#[command(after_help = format!("{CONFIG_HELP}\n\n{EXAMPLES}"), args_override_self = true)]
pub(crate) struct Args {
    /// What to run on
    #[arg(value_name = "INPUT", default_value = "-")]
    inputs: Vec<PathBuf>,

    /// The configuration whose misses are wanted
    #[arg(long, visible_alias = "config", value_name = "CONFIG", default_value = "llvm")]
    strategy: Vec<Config>,

    /// Show only the first N misses of each cause
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    #[command(flatten)]
    format: FormatFlags,

    #[command(flatten)]
    llc: LlcFlags,
}

pub(crate) fn files(args: &Args) -> Result<Files> {
    Ok(args
        .format
        .files()?
        .reads(files_of(&args.inputs))
        .reads(args.strategy.iter().flat_map(Config::files)))
}

pub(crate) fn run(args: &Args, catalog: &Catalog) -> Result<()> {
    let catalog = args.llc.configure(catalog)?;
    let programs = args.llc.selection().programs(&args.inputs)?;
    let stages = Program::stages(&programs);
    let mut setup = Setup::new(&args.strategy.iter().cloned().collect(), &catalog, &stages)?;
    if setup.runs_at_basic(&stages) && setup.has_looping_rules() {
        setup.avoid_loops();
    }
    super::own_rules::keep_to_the_lab(&mut setup, &stages, "explain");
    let results = Misses::find(&programs, &setup)?;
    let report = Report::new(&setup, &programs, &results);
    args.format.emit(&report.document(args.top.unwrap_or(usize::MAX)), &report)
}
