//! `gisel-lab rules`: each rule's cost and benefit.

mod report;

use std::cmp::Ordering;
use std::path::PathBuf;

use clap::ValueEnum;
use gisel_experiment::{Catalog, Config, Ledger, LedgerRow, Program, Setup, files_of};
use gisel_files::{Files, Result};

use self::report::Report;
use super::compare::CONFIG_HELP;
use crate::format_flags::FormatFlags;
use crate::llc_flags::LlcFlags;

const EXAMPLES: &str = "\
Examples:
  gisel-lab rules synth:o2 --top 20
  gisel-lab rules corpus -run-pass=aarch64-prelegalizer-combiner --sort benefit --html rules.html";

#[derive(clap::Args)]
#[command(after_help = format!("{CONFIG_HELP}\n\n{EXAMPLES}"), args_override_self = true)]
pub(crate) struct Args {
    /// What to run on
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,

    /// The configuration in which each rule is weighed
    #[arg(long, visible_alias = "strategy", value_name = "CONFIG", default_value = "llvm")]
    config: Vec<Config>,

    /// The order of each pass's rules
    #[arg(long, value_enum, value_name = "KEY", default_value_t = Order::Cost)]
    sort: Order,

    /// Show only the first N rules of each pass's table
    #[arg(long, value_name = "N")]
    top: Option<std::num::NonZeroUsize>,

    #[command(flatten)]
    format: FormatFlags,

    #[command(flatten)]
    llc: LlcFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    /// Dearest first
    Cost,
    /// Most attempts first
    Attempts,
    /// Most firings first
    Firings,
    /// By the functions that change without the rule
    Benefit,
    /// By the live instructions that are gained without it
    Size,
    /// By name
    Name,
    /// By id
    Id,
}

pub(crate) fn files(args: &Args) -> Result<Files> {
    Ok(args
        .format
        .files()?
        .reads(files_of(&args.inputs))
        .reads(args.config.iter().flat_map(Config::files)))
}

pub(crate) fn run(args: &Args, catalog: &Catalog) -> Result<()> {
    let catalog = args.llc.configure(catalog)?;
    let programs = args.llc.selection().programs(&args.inputs)?;
    let stages = Program::stages(&programs);
    let mut setup = Setup::new(&args.config.iter().cloned().collect(), &catalog, &stages)?;
    if setup.runs_at_basic(&stages) {
        setup.avoid_loops();
    }
    let mut ledger = Ledger::measure(&programs, &setup, catalog.cost_model())?;
    for rows in ledger.rows.chunk_by_mut(|first, second| first.pass == second.pass) {
        rows.sort_by(|first, second| args.sort.compare(first, second));
    }
    let mut report = Report::new(&setup, &ledger);
    report.notes.extend(setup.placement_notes(&stages));
    args.format.emit(&report.document(args.top.map_or(usize::MAX, Into::into)), &report)
}

impl Order {
    fn compare(self, first: &LedgerRow, second: &LedgerRow) -> Ordering {
        let (first_loss, second_loss) =
            (first.without.unwrap_or_default(), second.without.unwrap_or_default());
        match self {
            Self::Cost => first.cmp_by_cost(second),
            Self::Attempts => second.attempts.cmp(&first.attempts),
            Self::Firings => second.firings.cmp(&first.firings),
            Self::Benefit => second_loss.functions_changed.cmp(&first_loss.functions_changed),
            Self::Size => second_loss.live_instrs.cmp(&first_loss.live_instrs),
            Self::Name => first.rule.cmp(second.rule),
            Self::Id => Ordering::Equal,
        }
    }
}
