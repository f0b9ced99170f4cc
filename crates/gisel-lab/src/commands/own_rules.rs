//! What a command says of rules from TableGen, where its output has no place for that.

use std::path::PathBuf;

use gisel_combiner::Stage;
use gisel_experiment::{Config, Setup};
use gisel_files::{note, warn};

/// For a `command` that follows each rewrite, and so cannot hand a function to LLVM.
pub(super) fn keep_to_the_lab(setup: &mut Setup, stages: &[Stage], command: &str) {
    for mut placement in setup.placements(stages) {
        placement.is_run_by_llvm = false;
        note(placement);
    }
    for rule in setup.leave_out_llvms_rules() {
        warn(format_args!("{command} leaves out {rule}, whose C++ only LLVM can run"));
    }
}

/// The files of TableGen that repeats of `--strategy` name. A slip among them is reported later.
pub(super) fn files(strategies: &[String]) -> Vec<PathBuf> {
    Config::of_strategies(strategies).iter().flat_map(Config::files).map(PathBuf::from).collect()
}
