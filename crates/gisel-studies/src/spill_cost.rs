//! Spill cost in the SLP vectorizer (llvm-project pull request 129258).
//!
//! A tree pays for each of its edges that crosses a call. A design is a way to find [`Calls`]:
//! [`Skipping`], [`FullScan`], LLVM 22's [`Remembered`], or our [`Indexed`].
//!
//! ```
//! use gisel_studies::Work;
//! use gisel_studies::spill_cost::{Block, Bundle, Function, Indexed, Inst, Kind, spill_cost};
//!
//! let bundles = vec![Bundle::new(Kind::Store, [1]), Bundle::new(Kind::Load, [])];
//! let blocks = vec![
//!     Block::new([Inst::Lane(1), Inst::Lane(1)], [1]),
//!     Block::new([Inst::Call], [2]),
//!     Block::new([Inst::Lane(0), Inst::Lane(0)], []),
//! ];
//! let (function, work) = (Function::new(blocks, bundles), Work::default());
//! assert_eq!(spill_cost(&function, Indexed::new(&function, &work)), 2);
//! ```

mod arbitrary;
mod cost;
mod function;
mod indexed;
mod ir;
mod pipeline;
mod remembered;
mod scans;
mod shrink;

pub use cost::{Calls, spill_cost};
pub use function::{Block, Bundle, Function, Inst, Kind};
pub use indexed::Indexed;
use proptest::strategy::BoxedStrategy;
pub use remembered::{Remembered, Settings};
pub use scans::{FullScan, Skipping};

use crate::{Design, Study, Work};

/// The study. Its sweep is a pipeline whose stages all use vectors that were loaded at its start.
#[derive(Clone, Copy, Debug)]
pub struct SpillCost;

impl Study for SpillCost {
    type Workload = Function;
    type Answer = u64;
    const NAME: &str = "spill-cost";
    const SIZE: &str = "stages";
    const STEPS: &str = "instructions and blocks visited";
    const MAX_SIZE: usize = 16_384;

    fn designs(&self) -> Vec<Design<Self>> {
        let remembered = |name, summary, settings| {
            Design::new(name, summary, move |it: &Function, work: &Work| {
                spill_cost(it, Remembered::new(it, settings, work))
            })
        };
        let range_fix = Settings { fixes_ranges: true, ..Settings::LLVM_22 };
        let fixed = Settings { fixes_paths: true, ..range_fix };
        vec![
            Design::new("full-scan", "Scans all between the ends of each edge", |it, work| {
                spill_cost(it, FullScan::new(it, work))
            }),
            Design::new("skipping", "The old walk: skips the blocks in between", |it, work| {
                spill_cost(it, Skipping::new(it, work))
            }),
            remembered("llvm-22", "Remembers scans, within a budget", Settings::LLVM_22),
            remembered("range-fix", "llvm-22, with remembered ranges fixed", range_fix),
            remembered("fixed", "range-fix, with remembered paths fixed", fixed),
            remembered("unbudgeted", "fixed, with no budget", Settings { budget: None, ..fixed }),
            Design::new("indexed", "Ours: one pass, then no scan per edge", |it, work| {
                spill_cost(it, Indexed::new(it, work))
            }),
        ]
    }

    fn sizes(&self) -> Vec<usize> {
        vec![16, 32, 64, 128, 256, 512, 1024]
    }

    fn workload(&self, size: usize) -> Function {
        pipeline::pipeline(size)
    }

    fn arbitrary(&self) -> BoxedStrategy<Function> {
        arbitrary::function(1)
    }

    fn smaller(&self, function: &Function) -> Vec<Function> {
        shrink::smaller(function)
    }

    fn to_ir(&self, function: &Function) -> Option<String> {
        Some(function.to_string())
    }
}

/// Arbitrary functions with runs of up to `longest_run` other instructions, to use up a budget.
pub fn arbitrary_function(longest_run: usize) -> BoxedStrategy<Function> {
    arbitrary::function(longest_run)
}
