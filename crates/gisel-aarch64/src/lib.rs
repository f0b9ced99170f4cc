//! AArch64's four combiner passes: which rules they run, the rules that are AArch64's own, and the
//! target's answers to the generic ones. It knows no experiment.

mod legality;
mod passes;
mod rules;
mod store_runs;
mod target;
mod types;

pub use passes::{PASSES, PassName, is_own_rule};
pub use target::{AArch64, CodeModel, CodegenOptions, RelocationModel};
