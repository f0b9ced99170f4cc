//! Runs configurations over programs, and adds up the work.
//!
//! A [`Config`] is what a user types, and a [`Setup`] is what it means in a
//! [`Registry`](crate::Registry). A [`Selection`] turns paths and the names of streams into
//! [`Program`]s. [`measure`] runs setups over them, and a [`Comparison`] sets two results side by
//! side.
//!
//! ```
//! use gisel_lab::Registry;
//! use gisel_lab::experiment::{Comparison, Program, Selection, Setup, measure};
//!
//! let registry = Registry::builtin();
//! let programs = Selection::default().programs(&["synth:o0,functions=5"])?;
//! let setup = |config: &str| Setup::new(&config.parse()?, &registry, &Program::stages(&programs));
//! let setups = [&setup("fixed-point")?, &setup("single-round")?];
//! let mut sides = measure(&programs, &setups, registry.cost_model())?;
//!
//! let rows = Comparison::new(sides.remove(0), sides.remove(0))?.rows();
//! assert!(rows[0].new.counts.visits < rows[0].old.counts.visits);
//! # Ok::<(), gisel_lab::Error>(())
//! ```

mod by_file;
mod cache;
mod change;
mod comparison;
mod config;
mod confirm;
mod growth;
mod input;
mod ledger;
mod measure;
mod measurement;
mod misses;
mod outcome;
mod pipeline;
mod program;
mod recorded;
mod setup;
mod size;
mod timing;
mod walk;
mod work;

pub(crate) use by_file::work_by_file;
pub use cache::CacheResult;
pub use change::{Change, Estimate};
pub(crate) use change::{geometric_mean, percent};
pub use comparison::{Comparison, Figures, Row};
pub use config::Config;
pub(crate) use confirm::{Confirmation, ConfirmedCache, ConfirmedPass};
pub(crate) use growth::Growth;
pub use input::Selection;
pub(crate) use ledger::{Ledger, LedgerRow, Verdict};
pub use measure::measure;
pub use measurement::{Counts, Loop, Measurement, PassResult, ProgramResult};
pub(crate) use misses::{Misses, PlacedMiss};
pub(crate) use program::MirInput;
pub use program::Program;
pub use setup::Setup;
pub(crate) use setup::policy;
pub use size::{SizeGaps, measure_size};
pub(crate) use timing::Timing;
pub use work::PassWork;
