//! Studies of changes that replace a scan with a remembered fact, and the harness that runs them.
//!
//! A [`Study`] is a question and some [`Design`]s that answer it. The harness checks that they
//! agree, counts their [`Work`] over a sweep of sizes, and fits how it grows. It reads no clock and
//! no file, so its results are the same on every run.
//!
//! ```
//! use gisel_studies::proptest::prelude::*;
//! use gisel_studies::{AnyStudy, Design, Study, Work};
//!
//! /// How many names were seen before?
//! struct Repeats;
//!
//! impl Study for Repeats {
//!     type Workload = Vec<u16>;
//!     type Answer = usize;
//!     const NAME: &str = "repeats";
//!     const SIZE: &str = "names";
//!     const STEPS: &str = "names compared";
//!
//!     fn designs(&self) -> Vec<Design<Self>> {
//!         let scan = |names: &Vec<u16>, work: &Work| {
//!             let seen = |at| names[..at].iter().inspect(|_| work.step(1)).any(|it| *it == names[at]);
//!             (0..names.len()).filter(|at| seen(*at)).count()
//!         };
//!         let set = |names: &Vec<u16>, work: &Work| {
//!             let mut seen = std::collections::HashSet::new();
//!             names.iter().inspect(|_| work.look_up(1)).filter(|it| !seen.insert(**it)).count()
//!         };
//!         vec![Design::new("scan", "Searches the earlier names", scan), Design::new("set", "Keeps a set", set)]
//!     }
//!
//!     fn sizes(&self) -> Vec<usize> {
//!         vec![100, 200, 400]
//!     }
//!
//!     fn workload(&self, size: usize) -> Vec<u16> {
//!         (0..size as u16).collect()
//!     }
//!
//!     fn arbitrary(&self) -> BoxedStrategy<Vec<u16>> {
//!         prop::collection::vec(0..8_u16, 0..20).boxed()
//!     }
//! }
//!
//! Repeats.check("set")?;
//! let curves = Repeats.sweep(&Repeats.sizes());
//! assert_eq!(curves[0].exponent.map(f64::round), Some(2.0));
//! assert_eq!(curves[1].exponent.map(f64::round), Some(1.0));
//! # Ok::<(), gisel_studies::CheckError>(())
//! ```

mod harness;

// The insides of the built-in studies are open to the project's tools and tests alone.
#[doc(hidden)]
pub mod block_decoration;
#[doc(hidden)]
pub mod shuffle_mask;
#[doc(hidden)]
pub mod spill_cost;

use std::sync::Arc;

pub use harness::{
    AnyStudy, CheckError, Counterexample, Curve, Description, Design, DesignDescription, Routine,
    Sample, Study, Work, samples,
};
pub use proptest;

/// The studies that come with the lab.
pub fn builtin() -> Vec<Arc<dyn AnyStudy>> {
    vec![
        Arc::new(block_decoration::BlockDecoration),
        Arc::new(shuffle_mask::ShuffleMasks::default()),
        Arc::new(spill_cost::SpillCost),
    ]
}
