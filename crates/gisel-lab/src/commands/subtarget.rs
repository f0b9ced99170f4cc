//! `gisel-lab subtarget`: replays subtarget queries under cache policies.

mod cheaper;
mod input;
mod report;
mod stream;

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use gisel_experiment::files_of;
use gisel_files::{Error, Files, Result, Source, output, warn};
use gisel_subtarget::{Costs, KeyFormat, NamedPolicy, Policies, replay};
use rayon::prelude::*;

use self::cheaper::Cheaper;
use self::input::{Input, ModuleFlags};
use self::report::{Report, Row};
use self::stream::StreamFlags;

const EXAMPLES: &str = "\
Examples:
  gisel-lab subtarget --synth o3 --policy keyed,two-level,best
  gisel-lab subtarget module.ll --mcpu neoverse-n1 --queries-per-function 25
  gisel-lab subtarget a.trace b.trace --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Corpora, traces, .ll files or .mir files; - is standard input
    #[arg(value_name = "INPUT", required_unless_present_any = ["synth", "print_costs"])]
    inputs: Vec<PathBuf>,

    /// Policies to run, such as uncached, keyed, two-level, three-level, attr-map and best [default: all]
    #[arg(long, value_name = "A,B,...", value_delimiter = ',')]
    policy: Vec<String>,

    /// The key of the policies that build one
    #[arg(long, value_enum, default_value_t = KeyChoice::Llvm)]
    key: KeyChoice,

    /// The cost table: llvm-22-measured, upstream-fitted, or a file
    #[arg(long, value_name = "TABLE", default_value = Costs::MEASURED)]
    costs: String,

    /// Also predict the saving if a cheaper or lazier construction avoided this much of a part:
    /// construction (all of it), lowering, legalizer or features
    #[arg(long, value_name = "PART=PERCENT,...")]
    cheaper: Option<Cheaper>,

    /// Print the cost table, as a start for your own
    #[arg(long, conflicts_with_all = ["inputs", "synth", "json", "cheaper"])]
    print_costs: bool,

    /// Queries about each function of a .ll file, a .mir file or a stream [default: 9, as at -O0]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    queries_per_function: Option<u32>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    module: ModuleFlags,

    #[command(flatten)]
    stream: StreamFlags,
}

#[derive(Clone, Copy, ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
enum KeyChoice {
    /// LLVM 22's, which can collide
    Llvm,
    /// One that cannot collide
    Exact,
}

pub(crate) fn files(args: &Args) -> Files {
    Files::default().reads(files_of(&args.inputs)).reads([&args.costs]).prints()
}

pub(crate) fn run(args: &Args, policies: &Policies) -> Result<()> {
    let policies = choose(&args.policy, policies)?;
    let costs = read_costs(&args.costs)?;
    if args.print_costs {
        return output::print(&costs.to_string());
    }
    let key_format = match args.key {
        KeyChoice::Llvm => KeyFormat::Llvm,
        KeyChoice::Exact => KeyFormat::Exact,
    };
    let inputs = read_inputs(args, key_format)?;
    let rows = inputs.par_iter().flat_map(|input| {
        policies.par_iter().map(|policy| {
            let work = replay(&input.units, policy, key_format);
            Row::new(input, policy.name(), work, &costs, args.cheaper.as_ref())
        })
    });
    let report = Report::new(&args.costs, args.key, args.cheaper.as_ref(), rows.collect());
    if args.json {
        output::write_json(Path::new("-"), &report)
    } else {
        output::print(&report.render(policies.len()))
    }
}

fn choose(names: &[String], policies: &Policies) -> Result<Vec<NamedPolicy>> {
    if names.is_empty() {
        return Ok(policies.iter().cloned().collect());
    }
    names.iter().map(|name| gisel_experiment::policy(policies, name.trim())).collect()
}

fn read_costs(name: &str) -> Result<Costs> {
    if let Some(costs) = Costs::shipped(name) {
        return Ok(costs);
    }
    let source = Source::read(Path::new(name)).map_err(|error| {
        let (measured, fitted) = (Costs::MEASURED, Costs::FITTED);
        Error::Input(format!("{error}; --costs takes a file, {measured} or {fitted}"))
    })?;
    source.text().parse().map_err(|error| source.error(&error))
}

/// Reads in parallel, but warns and fails in the order of the command line.
fn read_inputs(args: &Args, key_format: KeyFormat) -> Result<Vec<Input>> {
    let read = |path: &Path| Input::read(path, &args.module, args.queries_per_function, key_format);
    let read_all = |path: &PathBuf| match path.is_dir() {
        true => Input::of_corpus(path, read),
        false => Ok(vec![read(path)?]),
    };
    let files: Vec<_> = args.inputs.par_iter().map(read_all).collect();
    let mut inputs = Vec::new();
    for file in files {
        inputs.extend(file?);
    }
    inputs.iter().flat_map(|input| &input.warnings).for_each(warn);
    if args.module.is_given() && !inputs.iter().any(|input| input.is_modelled) {
        warn("--mtriple, --mcpu and --mattr apply only to .ll and .mir files");
    }
    inputs.extend(args.stream.generate(args.queries_per_function)?);
    if args.queries_per_function.is_some() && !inputs.iter().any(|input| input.is_modelled) {
        warn("--queries-per-function does not apply to a trace, which records its queries");
    }
    Ok(inputs)
}
