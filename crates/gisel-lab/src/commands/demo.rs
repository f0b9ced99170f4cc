//! `gisel-lab demo`: the headline experiments, on built-in data.

mod cache;
mod combiner;
mod upstream;

use std::path::Path;

use gisel_experiment::Catalog;
use gisel_files::{Result, output};
use serde::Serialize;

const EXAMPLES: &str = "\
Examples:
  gisel-lab demo
  gisel-lab demo --json > demo.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Demo {
    version: u32,
    cache: cache::Experiment,
    combiner: combiner::Experiment,
    upstream: upstream::Experiment,
}

pub(crate) fn run(args: &Args, catalog: &Catalog) -> Result<()> {
    let demo = Demo {
        version: 1,
        cache: cache::Experiment::run(),
        combiner: combiner::Experiment::run(catalog)?,
        upstream: upstream::Experiment::run(catalog)?,
    };
    if args.json {
        output::write_json(Path::new("-"), &demo)
    } else {
        output::print(
            &[demo.cache.render(), demo.combiner.render(), demo.upstream.render()].join("\n"),
        )
    }
}
