//! `gisel-lab calibrate`: makes a cost model from the installed LLVM.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use gisel_cost::calibration::Check;
use gisel_experiment::{Calibration, Program, Selection, calibrate, files_of};
use gisel_files::{Error, Files, Result};
use gisel_report::Document;
use gisel_report::table::{change, grouped};
use serde_json::json;

use crate::format_flags::FormatFlags;

const EXAMPLES: &str = "\
Examples:
  gisel-lab calibrate corpus --leave-out zlib,zstd -o costs.json
  gisel-lab compare corpus --new single-round --cost-model costs.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Corpora that `import` made
    #[arg(value_name = "CORPUS", required = true)]
    inputs: Vec<PathBuf>,

    /// The programs to keep out of the fit, and to find its errors on
    #[arg(long, value_name = "PROGRAM,...", value_delimiter = ',', required = true)]
    leave_out: Vec<String>,

    /// Where to write the table
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// The most MIR to take from one program for one pass
    #[arg(long, value_name = "N", default_value = "8")]
    megabytes: NonZeroU32,

    #[command(flatten)]
    format: FormatFlags,
}

pub(crate) fn files(args: &Args) -> Result<Files> {
    Ok(args.format.files()?.reads(files_of(&args.inputs)).writes("-o", [&args.output]))
}

pub(crate) fn run(args: &Args) -> Result<()> {
    if args.output == Path::new("-") {
        return Err(Error::Usage("-o needs a file, since the errors go to standard output".into()));
    }
    let programs = Selection::default().programs(&args.inputs)?;
    let (fitted, left_out) = split(programs, &args.leave_out)?;
    let calibration = calibrate(&fitted, &left_out, u64::from(args.megabytes.get()) * 1_000_000)?;
    calibration.model.save(&args.output)?;
    args.format.emit(&document(&calibration), &json!({"version": 1, "rows": calibration.checks}))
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

fn document(Calibration { model, checks }: &Calibration) -> Document {
    let mut document = Document::new("The cost model on programs left out of the fit".into());
    let row = |check: &Check| {
        vec![
            check.pass.into(),
            check.program.clone(),
            check.config.into(),
            grouped(check.measured_instructions),
            grouped(check.predicted_instructions),
            change(Some(100.0 * check.error)),
            change(check.change_error.map(|error| 100.0 * error)),
        ]
    };
    let header = ["pass", "program", "config", "measured", "predicted", "error", "of the change"];
    document.table(&header, 3, checks.iter().map(row));
    document.paragraph(format!(
        "Instructions in combineMachineInstrs of {}. The prices were fitted on {}. The last column \
         is the error of the predicted change from fixed-point, where that change is large.",
        model.llvm,
        model.fitted_on.join(", ")
    ));
    document
}
