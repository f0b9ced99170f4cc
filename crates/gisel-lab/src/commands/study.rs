//! `gisel-lab study`: designs for one question, checked against each other and swept over sizes.

mod report;
mod timing;

use std::path::PathBuf;

use gisel_files::{Error, Files, Result, output};
use gisel_report::table::grouped;
use gisel_studies::{AnyStudy, Description};

use self::report::Report;
use crate::format_flags::FormatFlags;
use crate::registry::Registry;

const EXAMPLES: &str = "\
Examples:
  gisel-lab study block-decoration --svg growth.svg
  gisel-lab study shuffle-mask --json
  gisel-lab study spill-cost --sizes 64 --ll pipeline.ll";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// block-decoration, shuffle-mask or spill-cost
    name: String,

    /// The sizes to sweep [default: the study's own]
    #[arg(long, visible_alias = "size", value_name = "N,...", value_delimiter = ',')]
    sizes: Vec<usize>,

    /// Also time each design against the first, at each size
    #[arg(long, conflicts_with = "ll")]
    time: bool,

    /// Also write the plot of work against size
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,

    /// Only write the workload as LLVM IR, at the one size given or else the first; - prints it
    #[arg(long, value_name = "FILE", conflicts_with_all = ["svg", "json", "markdown", "html"])]
    ll: Option<PathBuf>,

    #[command(flatten)]
    format: FormatFlags,
}

pub(crate) fn files(args: &Args) -> Result<Files> {
    Ok(args.format.files()?.writes("--svg", &args.svg).writes("--ll", &args.ll))
}

pub(crate) fn run(args: &Args, registry: &Registry) -> Result<()> {
    if args.svg.as_ref().is_some_and(|path| path.as_os_str() == "-") {
        return Err(Error::Usage("--svg needs a file, since the report is printed".into()));
    }
    let study = find(&args.name, registry)?;
    let mut description = study.describe();
    choose_sizes(&mut description, &args.sizes)?;
    if let Some(path) = &args.ll {
        if args.sizes.len() > 1 {
            return Err(Error::Usage("--ll writes one workload: give one size".into()));
        }
        let ir = description.sizes.first().and_then(|size| study.ir(*size));
        let ir =
            ir.ok_or_else(|| Error::Usage(format!("{} has no workload in LLVM IR", args.name)))?;
        return output::write_to(path, |out| out.write_all(ir.as_bytes()));
    }
    let report = Report::new(study, description, args.time)?;
    if let Some(path) = &args.svg {
        output::write_to(path, |out| out.write_all(report.plot().svg().as_bytes()))?;
    }
    args.format.emit(&report.document(), &report)
}

fn find<'r>(name: &str, registry: &'r Registry) -> Result<&'r dyn AnyStudy> {
    let studies = registry.studies.iter();
    let found = studies.clone().rfind(|study| study.describe().name == name);
    found.map(AsRef::as_ref).ok_or_else(|| {
        let names: Vec<_> = studies.map(|study| study.describe().name).collect();
        Error::Usage(format!("there is no study `{name}`; choose from {}", names.join(", ")))
    })
}

fn choose_sizes(description: &mut Description, chosen: &[usize]) -> Result<()> {
    let Description { name, size: unit, max_size, .. } = *description;
    if let Some(size) = chosen.iter().find(|size| !(1..=max_size).contains(size)) {
        let most = grouped(max_size as u64);
        return Err(Error::Usage(format!("{name} takes from 1 to {most} {unit}, not {size}")));
    }
    if !chosen.is_empty() {
        description.sizes = chosen.to_vec();
        description.sizes.sort_unstable();
        description.sizes.dedup();
    }
    Ok(())
}
