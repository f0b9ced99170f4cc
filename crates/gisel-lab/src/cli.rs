//! Reads the command line and runs the command.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use gisel_cost::CostModel;
use gisel_files::{Error, Files, Result, warn};

use crate::registry::Registry;
use crate::{commands, llc_flags};

const EXAMPLES: &str = "\
Examples:
  gisel-lab demo
  gisel-lab import build/compile_commands.json -o corpus
  gisel-lab try my.td corpus -o pull-request
  gisel-lab compare corpus --old fixed-point --new single-round

Each command has examples of its own, under `gisel-lab COMMAND --help`.";

/// Try an LLVM back-end compile-time idea in seconds.
#[derive(Parser)]
#[command(name = "gisel-lab", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Threads to use [default: one per core]
    #[arg(long, short, global = true, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Price the combiners' work with this table from `calibrate`
    #[arg(long, global = true, value_name = "FILE")]
    cost_model: Option<PathBuf>,

    /// The build or installation of LLVM 22 to use [default: $GISEL_LAB_LLVM, or one on the PATH]
    #[arg(long, global = true, value_name = "DIR")]
    llvm: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Answer a reviewer's questions about rules in TableGen, and write their pull request
    Try(Box<commands::try_rules::Args>),
    /// Run combiner passes on MIR, and print MIR
    Combine(Box<commands::combine::Args>),
    /// Run two configurations, and print the table of their differences
    Compare(Box<commands::compare::Args>),
    /// Weigh each rule's cost against what is lost without it
    Rules(Box<commands::rules::Args>),
    /// Name each combine that a strategy missed, and say why
    Explain(Box<commands::explain::Args>),
    /// Prove or test that a rule, or each rewrite of some code, is sound
    Check(Box<commands::check::Args>),
    /// Turn a real build into a corpus, with LLVM 22
    Import(commands::import::Args),
    /// Say whether two sets of timings really differ
    Noise(commands::noise::Args),
    /// Fit a cost model to the installed LLVM, with Callgrind
    Calibrate(Box<commands::calibrate::Args>),
    /// Print a seeded stream of synthetic functions as MIR
    Synth(commands::synth::Args),
    /// Run the headline experiments on built-in data
    Demo(commands::demo::Args),
    /// Replay subtarget queries under cache policies
    Subtarget(Box<commands::subtarget::Args>),
    /// Compare designs that scan with designs that remember
    Study(commands::study::Args),
    /// Print a shell's completion script
    Completions(commands::completions::Args),
}

/// Runs the command that the process's arguments name, and returns its exit status.
pub fn main() -> ExitCode {
    Registry::builtin().main()
}

impl Registry {
    /// Does as [`main`] does, with all that was added here.
    pub fn main(&self) -> ExitCode {
        let outcome = run(Cli::parse_from(llc_flags::respell(std::env::args_os())), self);
        gisel_llvm::cache::close().unwrap_or_else(|error| warn(format_args!("{error}")));
        match outcome {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => error.report(),
        }
    }
}

impl Command {
    /// All that it reads and writes.
    fn files(&self) -> Result<Files> {
        Ok(match self {
            Self::Try(args) => commands::try_rules::files(args)?,
            Self::Combine(args) => commands::combine::files(args),
            Self::Compare(args) => commands::compare::files(args)?,
            Self::Rules(args) => commands::rules::files(args)?,
            Self::Explain(args) => commands::explain::files(args)?,
            Self::Check(args) => commands::check::files(args),
            Self::Noise(args) => commands::noise::files(args)?,
            Self::Calibrate(args) => commands::calibrate::files(args)?,
            Self::Study(args) => commands::study::files(args)?,
            Self::Synth(args) => commands::synth::files(args),
            Self::Subtarget(args) => commands::subtarget::files(args),
            // `import` looks after the directory that it fills.
            Self::Import(_) | Self::Demo(_) | Self::Completions(_) => Files::default().prints(),
        })
    }
}

fn run(cli: Cli, registry: &Registry) -> Result<()> {
    cli.command.files()?.reads(&cli.cost_model).check()?;
    let own_costs = cli.cost_model.as_deref().map(CostModel::load).transpose()?;
    let repriced = own_costs.map(|model| registry.clone().with_cost_model(model));
    let registry = repriced.as_ref().unwrap_or(registry);
    cli.llvm.as_deref().into_iter().for_each(gisel_llvm::choose_llvm);
    let threads = cli.jobs.map_or(0, NonZeroUsize::get);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build();
    let pool = pool.map_err(|error| Error::Usage(format!("cannot start threads: {error}")))?;
    pool.install(|| match cli.command {
        Command::Try(args) => commands::try_rules::run(&args, registry),
        Command::Combine(args) => commands::combine::run(&args, registry),
        Command::Compare(args) => commands::compare::run(&args, registry),
        Command::Rules(args) => commands::rules::run(&args, registry),
        Command::Explain(args) => commands::explain::run(&args, registry),
        Command::Check(args) => commands::check::run(&args, registry),
        Command::Import(args) => commands::import::run(&args),
        Command::Noise(args) => commands::noise::run(&args),
        Command::Calibrate(args) => commands::calibrate::run(&args, registry),
        Command::Study(args) => commands::study::run(&args, registry),
        Command::Synth(args) => commands::synth::run(args),
        Command::Demo(args) => commands::demo::run(&args, registry),
        Command::Subtarget(args) => commands::subtarget::run(&args, &registry.policies),
        Command::Completions(args) => commands::completions::run(&args, Cli::command()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads a line as a shell would, up to a redirection.
    fn parse(line: &str) -> std::result::Result<Cli, clap::Error> {
        let words = shlex::split(line).unwrap().into_iter().take_while(|word| word != ">");
        Cli::try_parse_from(llc_flags::respell(words.map(Into::into)))
    }

    #[test]
    fn every_command_has_examples_that_parse() {
        let lab = Cli::command();
        for command in lab.get_subcommands().chain([&lab]) {
            let name = command.get_name();
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples = help.lines().filter(|line| line.starts_with("  gisel-lab "));
            let examples: Vec<_> = examples.flat_map(|line| line.split(" | ")).collect();
            assert!(examples.iter().any(|line| line.contains(name)), "{name} has no example");
            for example in examples {
                parse(example).unwrap_or_else(|error| panic!("{example}\n{error}"));
            }
        }
    }

    #[test]
    fn options_may_precede_a_command_that_takes_the_flags_of_llc() {
        for options in ["-j 2", "--jobs=2", "--cost-model costs.json", "--llvm demo"] {
            let cli = parse(&format!("gisel-lab {options} compare -run-pass=none -mcpu apple-m1"));
            assert!(matches!(cli.unwrap().command, Command::Compare(_)), "{options}");
        }
    }
}
