//! The flags of `combine`, which are spelled as `llc`'s are.

use std::path::PathBuf;

use clap::ArgAction;
use clap::builder::BoolishValueParser;
use gisel_combiner::Pass;
use gisel_experiment::{Catalog, Config, Setup};
use gisel_files::{Result, note};

use super::WorkFlags;
use crate::llc_flags::LlcFlags;

const AFTER_HELP: &str = "\
Flags take one dash or two, as llc's do. Each pass also has two lists of rule names, ids or ranges:
  -aarch64prelegalizercombiner-disable-rule=61-63
  -aarch64o0prelegalizercombiner-only-enable-rule=copy_prop,mul_to_shl

Examples:
  gisel-lab combine in.mir --strategy my.td
  gisel-lab combine -run-pass=aarch64-prelegalizer-combiner in.mir -o out.mir
  gisel-lab combine -O0 -run-pass=aarch64-O0-prelegalizer-combiner --count --report work.json in.mir";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, args_override_self = true)]
pub(crate) struct Args {
    /// A .mir file, or - for standard input
    #[arg(default_value = "-", value_name = "FILE")]
    pub input: PathBuf,

    /// Where to write the MIR
    #[arg(short, default_value = "-", value_name = "FILE")]
    pub output: PathBuf,

    /// llvm, fixed-point, single-round, single-pass, lean, tracked or ROUNDS:LEVEL:SWEEP; for one
    /// pass only, put o0:, pre:, post: or lowering: in front. A configuration of compare, such as my.td, works too
    #[arg(long, value_name = "STRATEGY")]
    pub strategy: Vec<String>,

    #[command(flatten)]
    pub work: WorkFlags,

    /// Exit with 3 if a further round would apply a rule
    #[arg(long, conflicts_with = "max_combines")]
    pub verify_fixpoint: bool,

    /// Stop after N rewrites in the whole file, for bisection
    #[arg(long, value_name = "N")]
    pub max_combines: Option<u64>,

    /// Show each rewrite as a diff, on standard error
    #[arg(long)]
    pub print_changes: bool,

    /// Write a small file that shows the first loop or miss; implies --verify-fixpoint
    #[arg(long, value_name = "FILE", conflicts_with = "max_combines")]
    pub reduce: Option<PathBuf>,

    /// Verify each function after each pass; input is always verified
    #[arg(
        long,
        alias = "verify-each",
        value_name = "BOOL",
        default_value = "false",
        hide_default_value = true
    )]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    pub verify_machineinstrs: bool,

    /// Run each pass with a DBG_VALUE after every instruction, as LLVM's tests do
    #[arg(long = "debugify-and-strip-all-safe", value_name = "BOOL")]
    #[arg(default_value = "false", hide_default_value = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    #[arg(conflicts_with_all = ["verify_fixpoint", "reduce"])]
    pub debugifies: bool,

    /// Leave out successors and probabilities that can be inferred
    #[arg(long)]
    pub simplify_mir: bool,

    #[command(flatten)]
    pub llc: LlcFlags,
}

impl Args {
    pub fn verifies(&self) -> bool {
        self.verify_fixpoint || self.reduce.is_some()
    }

    /// The passes to run, with their strategies and rule switches.
    pub fn passes(&self, catalog: &Catalog) -> Result<Vec<Pass>> {
        let selection = self.llc.selection();
        let stages = selection.stages_at(selection.level.unwrap_or(2));
        let config = Config::of_strategies(&self.strategy)?;
        let setup = Setup::new(&config, &self.llc.configure(catalog)?, &stages)?;
        setup.placement_notes(&stages).iter().for_each(note);
        Ok(stages.iter().map(|stage| setup.pass(*stage).clone()).collect())
    }
}
