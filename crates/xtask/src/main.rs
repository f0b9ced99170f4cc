//! Development tasks that hold the lab against real LLVM. See `docs/conformance.md`.

mod cache_costs;
mod compare_speed;
mod conformance;
mod corpus;
mod differ;
mod end_to_end;
mod growth;
mod import_speed;
mod job;
mod record;
mod reference;
mod screen;
mod speed;
mod strategy;
mod studies;
mod synthetic;
mod table;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use gisel_llvm::cache;

/// Holds gisel-lab against LLVM 22.
#[derive(Parser)]
#[command(name = "cargo xtask")]
struct Cli {
    #[command(subcommand)]
    task: Task,

    /// Programs to run at once; 0 is one per core
    #[arg(long, short, global = true, default_value_t = 0, value_name = "N")]
    jobs: usize,
}

#[derive(Subcommand)]
enum Task {
    /// Compare the lab with LLVM on the corpus and on synthetic functions
    Conformance(conformance::Args),
    /// Search for disagreements with LLVM, and shrink them
    Differ(differ::Args),
    /// Check the sizes that `compare` gives against those of direct compiles
    EndToEnd(end_to_end::Args),
    /// Time the lab beside LLVM
    Speed(speed::Args),
    /// Measure time and memory on inputs of two sizes
    Growth(growth::Args),
    /// Measure subtarget cache designs inside clang, beside the lab's prediction
    CacheCosts(cache_costs::Args),
    /// Compile real programs to the MIR that each pass reads
    Corpus(corpus::Args),
    /// Record LLVM's output beside each test input
    Record(record::Args),
    /// Compare the studies with LLVM
    Studies(studies::Args),
}

fn main() -> ExitCode {
    let Err(error) = run(Cli::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(cli: Cli) -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(cli.jobs).build_global()?;
    match cli.task {
        Task::Conformance(args) => conformance::run(args),
        Task::Differ(args) => differ::run(args),
        Task::EndToEnd(args) => end_to_end::run(args),
        Task::Speed(args) => speed::run(args),
        Task::Growth(args) => growth::run(args),
        Task::CacheCosts(args) => cache_costs::run(args),
        Task::Corpus(args) => corpus::run(args),
        Task::Record(args) => record::run(args),
        Task::Studies(args) => studies::run(args),
    }
}
