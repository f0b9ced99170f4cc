//! Runs configurations over programs, and adds up the work.
//!
//! A [`Config`] is what a user types, and a [`Setup`] is what it means in a [`Catalog`]. A
//! [`Selection`] turns paths and the names of streams into [`Program`]s. [`measure`] runs setups
//! over them, and a [`Comparison`] sets two results side by side.

mod back_tests;
mod basis;
mod bridge;
mod builds;
mod builtin;
mod by_file;
mod cache;
mod calibration;
mod catalog;
mod change;
mod comparison;
mod complaint;
mod config;
mod confirm;
pub mod corpus;
mod crash;
pub mod fixed_point;
mod growth;
mod handover;
mod input;
mod input_files;
mod kept;
mod later;
mod ledger;
pub mod llc;
mod measure;
mod measurement;
mod mir_file;
mod misses;
mod near_misses;
mod oracle_table;
mod outcome;
mod pipeline;
mod placement;
mod program;
mod recorded;
mod resolve;
mod saved;
mod setup;
mod sides;
mod size;
mod streams;
mod tablegen;
mod timing;
mod walk;
mod whole_compile;
mod work;

pub use builds::{Builds, BuiltSize};
pub use cache::CacheResult;
pub use calibration::{Calibration, calibrate, check_prices};
pub use catalog::Catalog;
pub use change::{Change, Estimate, geometric_mean, percent};
pub use comparison::{Comparison, Figures, LiveInstrs, OneSidedLoops, Row};
pub use config::{Config, is_rule_file};
pub use confirm::{
    Budget, Combiners, Confirmation, ConfirmedCache, ConfirmedCompile, ConfirmedPass, Interval,
};
pub use crash::crash_message;
pub use growth::Growth;
pub use handover::{LlvmRun, compile_ir, rule_that_needs_llvm};
pub use input::Selection;
pub use input_files::files_of;
pub use ledger::{BitsWork, Ledger, LedgerRow, Loss, Worth};
pub use measure::measure;
pub use measurement::{Counts, Loop, Measurement, PassResult, ProgramResult, SizeGaps};
pub use mir_file::{FunctionEntry, MirFile, TargetOptions};
pub use misses::{Misses, PlacedMiss};
pub use near_misses::{NearMiss, Sightings};
pub use placement::Placement;
pub use program::{MirInput, Program, Text, Unit};
pub use resolve::policy;
pub use setup::Setup;
pub use size::{measure_size, write_objects};
pub use streams::stream_for;
pub use timing::{Timing, TimingRow};
pub use walk::unsettled_error;
