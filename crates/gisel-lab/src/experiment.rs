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

pub use gisel_cost::PassWork;
pub use gisel_experiment::{
    CacheResult, Catalog, Change, Comparison, Config, Counts, Estimate, Figures, LiveInstrs, Loop,
    Measurement, OneSidedLoops, PassResult, Program, ProgramResult, Row, Selection, Setup,
    SizeGaps, measure, measure_size, stream_for,
};
