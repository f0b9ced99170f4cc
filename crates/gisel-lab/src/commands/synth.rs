//! `gisel-lab synth`: prints a seeded stream of functions as MIR.

use std::path::{Path, PathBuf};

use clap::value_parser;
use gisel_files::{Error, Files, Result, Source, output};
use gisel_synth::functions::{FunctionStream, Idioms, Profile};

const EXAMPLES: &str = "\
Examples:
  gisel-lab synth --profile o2 --functions 50 --seed 7 -o f.mir
  gisel-lab synth --profile o2 --idioms shifts --idiom-percent 50 | gisel-lab check";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The code to imitate: o0 or o2
    #[arg(long, default_value_t)]
    profile: Profile,

    /// How many functions to print
    #[arg(long, default_value_t = 100, value_name = "N")]
    functions: u32,

    /// The same seed gives the same functions
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,

    /// The number of the first function
    #[arg(long, default_value_t = 0, value_name = "N")]
    first: u32,

    /// About this many instructions in each function [default: as in real code]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=15_000_000))]
    size: Option<u32>,

    /// Make each function a single block
    #[arg(long)]
    single_block: bool,

    /// Make input for the post-legalizer combiner
    #[arg(long)]
    legalized: bool,

    /// Make input for the lowering pass: legalized, and with its idioms
    #[arg(long)]
    lowering: bool,

    /// Use a Darwin triple
    #[arg(long)]
    darwin: bool,

    /// Mix in only these idioms: families, idioms or .idioms files
    #[arg(long, value_delimiter = ',', value_name = "NAME|FILE")]
    idioms: Vec<String>,

    /// The share of statements that are idioms [default: 2 at o0, 4 at o2]
    #[arg(long, value_name = "PERCENT", value_parser = value_parser!(u32).range(..=100))]
    idiom_percent: Option<u32>,

    /// The share of functions with debug values [default: 10]
    #[arg(long, value_name = "PERCENT", value_parser = value_parser!(u32).range(..=100))]
    debug_percent: Option<u32>,

    /// Write to FILE instead of standard output
    #[arg(short, long, default_value = "-", hide_default_value = true, value_name = "FILE")]
    output: PathBuf,
}

pub(crate) fn files(args: &Args) -> Files {
    let idioms = args.idioms.iter().filter(|name| name.ends_with(".idioms"));
    Files::default().reads(idioms).writes("-o", [&args.output])
}

pub(crate) fn run(args: Args) -> Result<()> {
    let mut stream = FunctionStream::new(args.profile, args.seed);
    stream.size = args.size.map(|size| size as usize);
    stream.single_block = args.single_block;
    stream.legalized = args.legalized;
    if args.lowering {
        stream.aim_at_lowering();
    }
    stream.darwin = args.darwin;
    stream.idiom_percent = args.idiom_percent.unwrap_or(stream.idiom_percent);
    stream.debug_percent = args.debug_percent.unwrap_or(stream.debug_percent);
    if !args.idioms.is_empty() {
        stream.idioms = args.idioms.iter().map(|name| idioms(name)).collect::<Result<_>>()?;
    }
    let first = u64::from(args.first);
    let numbers = first..first + u64::from(args.functions);
    output::write_to(&args.output, |out| stream.write_module(numbers, out))
}

fn idioms(name: &str) -> Result<Idioms> {
    if name.ends_with(".idioms") {
        let source = Source::read(Path::new(name))?;
        return Idioms::parse(source.text()).map_err(|error| source.error(&error));
    }
    Idioms::named(name).ok_or_else(|| {
        let families = Idioms::families().collect::<Vec<_>>().join(", ");
        Error::Usage(format!("no idiom or family is named `{name}`; the families are {families}"))
    })
}
