//! `gisel-lab calibrate`: makes a cost model from the installed LLVM.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use gisel_cost::calibration::Check;
use gisel_experiment::{Catalog, Config, Program, Selection, calibrate, check_prices, files_of};
use gisel_files::{Error, Files, Result};
use gisel_report::Document;
use gisel_report::table::{change, grouped, with_error};
use serde_json::json;

use crate::format_flags::FormatFlags;

const EXAMPLES: &str = "\
Examples:
  gisel-lab calibrate corpus --leave-out zlib,zstd -o costs.json
  gisel-lab compare corpus --new single-round --cost-model costs.json
  gisel-lab calibrate corpus --check    # how right is the shipped table on these programs?";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Corpora that `import` made
    #[arg(value_name = "CORPUS", required = true)]
    inputs: Vec<PathBuf>,

    /// The programs to keep out of the fit, and to find its errors on
    #[arg(long, value_name = "PROGRAM,...", value_delimiter = ',')]
    #[arg(required_unless_present = "check")]
    leave_out: Vec<String>,

    /// Where to write the table
    #[arg(short, long, value_name = "FILE", required_unless_present = "check")]
    output: Option<PathBuf>,

    /// Fit nothing, and hold the cost model against LLVM with each of the 15 dearest rules deleted
    #[arg(long, conflicts_with_all = ["leave_out", "output"])]
    check: bool,

    /// Check this configuration instead; repeat for several
    #[arg(long, value_name = "CONFIG", requires = "check")]
    new: Vec<Config>,

    /// The most MIR to take from one program for one pass
    #[arg(long, value_name = "N", default_value = "8")]
    megabytes: NonZeroU32,

    #[command(flatten)]
    format: FormatFlags,
}

pub(crate) fn files(args: &Args) -> Result<Files> {
    let files = args.format.files()?.reads(files_of(&args.inputs));
    Ok(files.reads(args.new.iter().flat_map(Config::files)).writes("-o", &args.output))
}

pub(crate) fn run(args: &Args, catalog: &Catalog) -> Result<()> {
    if args.output.as_deref() == Some(Path::new("-")) {
        return Err(Error::Usage("-o needs a file, since the errors go to standard output".into()));
    }
    let programs = Selection::default().programs(&args.inputs)?;
    let bytes = u64::from(args.megabytes.get()) * 1_000_000;
    let (title, checks) = match &args.output {
        None => {
            ("The cost model against LLVM", check_prices(&programs, catalog, &args.new, bytes)?)
        }
        Some(output) => {
            let (fitted, left_out) = split(programs, &args.leave_out)?;
            let calibration = calibrate(&fitted, &left_out, bytes)?;
            calibration.model.save(output)?;
            ("The cost model on programs left out of the fit", calibration.checks)
        }
    };
    args.format.emit(&document(title, &checks), &json!({"version": 1, "rows": checks}))
}

/// The programs to fit on, and those that `names` leaves out.
fn split(programs: Vec<Program>, names: &[String]) -> Result<(Vec<Program>, Vec<Program>)> {
    if let Some(name) = names.iter().find(|name| programs.iter().all(|it| it.name() != *name)) {
        let mut known: Vec<_> = programs.iter().map(Program::name).collect();
        known.dedup();
        let known = known.join(", ");
        return Err(Error::Usage(format!("there is no program `{name}`: choose from {known}")));
    }
    Ok(programs.into_iter().partition(|program| names.iter().all(|name| name != program.name())))
}

fn document(title: &str, checks: &[Check]) -> Document {
    let mut document = Document::new(title.into());
    let changes = Vec::from_iter(checks.iter().filter_map(|it| it.change));
    let intervals = Vec::from_iter(changes.iter().filter_map(|it| it.is_inside));
    let with_nodes = Vec::from_iter(checks.iter().filter(|it| it.measured_nodes != [0, 0]));
    document.paragraph(format!(
        "{} of {} predicted changes are within the aim: 15% of the measured change, or 0.15% of \
         the pass. {} of {} measurements lie inside the printed interval. The lab counts LLVM's \
         nodes of known bits and sign bits exactly in {} of {} runs that have any.",
        changes.iter().filter(|it| it.meets_aim).count(),
        changes.len(),
        intervals.iter().filter(|it| **it).count(),
        intervals.len(),
        with_nodes.iter().filter(|it| it.measured_nodes == it.counted_nodes).count(),
        with_nodes.len(),
    ));
    let row = |check: &Check| {
        let miss = |holds: bool, what: &str| if holds { String::new() } else { what.into() };
        let of_change = check.change.map(|it| {
            let misses = [miss(it.meets_aim, "aim"), miss(it.is_inside != Some(false), "interval")];
            let misses = Vec::from_iter(misses.into_iter().filter(|it| !it.is_empty()));
            [change(Some(it.measured)), with_error(it.predicted, it.error), misses.join(", ")]
        });
        let labels = [&check.pass, &check.program, &check.config].map(String::clone);
        let totals = [check.measured_instructions, check.predicted_instructions].map(grouped);
        let cells = labels.into_iter().chain(totals).chain([change(Some(100.0 * check.error))]);
        cells.chain(of_change.unwrap_or_default()).collect()
    };
    let header = [
        "pass",
        "program",
        "config",
        "measured",
        "predicted",
        "error",
        "measured change",
        "predicted change",
        "misses",
    ];
    document.table(&header, 3, checks.iter().map(row));
    document.paragraph("These are instructions in combineMachineInstrs. A change is from llvm.");
    document
}
