//! Try an LLVM back-end compile-time idea in seconds.
//!
//! This crate is the command line, and the one dependency that a user's program needs: it
//! re-exports the parts of the lab.

mod back_tests;
mod calibration;
mod cli;
mod commands;
pub mod corpus;
pub mod cost_model;
mod document;
mod error;
pub mod experiment;
pub mod fixed_point;
mod fixes;
mod llc_flags;
mod mir_file;
pub mod noise;
mod output;
mod progress;
pub mod properties;
pub mod reduce;
mod registry;
pub mod soundness;
mod source;
mod stored;
mod strategies;
mod table;

pub use cli::main;
pub use error::{Error, Result};
pub use gisel_aarch64 as aarch64;
pub use gisel_check as check;
pub use gisel_combiner as combiner;
pub use gisel_ir as ir;
pub use gisel_mir as mir;
pub use gisel_studies as studies;
pub use gisel_subtarget as subtarget;
pub use gisel_synth as synth;
pub use mir_file::{FunctionEntry, MirFile, TargetOptions};
pub use registry::Registry;
