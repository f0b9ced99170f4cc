//! Development tasks that hold the lab against real LLVM. See `docs/conformance.md`.

mod cache;
mod corpus;
mod record;
mod reference;
mod strategy;
mod table;
mod workspace;

use anyhow::Result;
use clap::{Parser, Subcommand};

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
    /// Compile real programs to the MIR that each pass reads
    Corpus(corpus::Args),
    /// Record LLVM's output beside each test input
    Record(record::Args),
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    rayon::ThreadPoolBuilder::new().num_threads(cli.jobs).build_global()?;
    match cli.task {
        Task::Corpus(args) => corpus::run(args),
        Task::Record(args) => record::run(args),
    }
}
