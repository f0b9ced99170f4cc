//! Try an LLVM back-end compile-time idea in seconds.
//!
//! This crate is the command line, and the one dependency that a user's program needs: it
//! re-exports the parts of the lab.

mod cli;
mod commands;
pub mod experiment;
mod format_flags;
mod llc_flags;
pub mod properties;
pub mod reduce;
mod registry;
pub mod soundness;
#[doc(hidden)]
pub mod timings;

pub use cli::main;
pub use gisel_aarch64 as aarch64;
pub use gisel_check as check;
pub use gisel_combiner as combiner;
pub use gisel_cost as cost_model;
pub use gisel_experiment::{FunctionEntry, MirFile, TargetOptions, corpus, fixed_point};
pub use gisel_files::{Error, Result};
pub use gisel_ir as ir;
pub use gisel_mir as mir;
pub use gisel_report::noise;
pub use gisel_studies as studies;
pub use gisel_subtarget as subtarget;
pub use gisel_synth as synth;
pub use registry::Registry;
