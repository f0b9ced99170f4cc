//! The engine of LLVM's GlobalISel combiner. It knows no rule and no target.
//!
//! A [`Rule`] declares a pattern and a result. Where those are not enough, a function looks at the
//! code through a [`View`], and returns a [`Rewrite`] that edits it through a [`Rewriter`]. A
//! [`Pass`] runs a [`RuleSet`] under a [`Strategy`], and counts the work that LLVM would do.
//!
//! ```
//! use gisel_combiner::prelude::*;
//!
//! /// `x * 2^k` → `x << k`
//! fn mul_to_shl(view: &View, product: Reg, x: Reg, factor: Reg) -> Option<Rewrite> {
//!     let k = view.int_through(factor)?.exact_log2()?;
//!     replace_root(move |r| {
//!         let k = r.build_int(r.ty(product), k.into());
//!         r.build(Opcode::Shl, product, [x, k])
//!     })
//! }
//!
//! let rules = [
//!     rule!(not_of_not: Xor(Xor(x, -1), -1) => x),
//!     rule!(mul_to_shl: Mul(x, factor @ PowerOfTwo) => fn(root, x, factor)),
//! ];
//! assert!(rules[1].roots().eq([Opcode::Mul]));
//! ```

mod budget;
mod context;
mod counters;
mod cse;
mod driver;
mod effort;
mod executor;
mod fix;
mod fold;
mod known_bits;
mod likeness;
mod locations;
mod match_table;
mod matcher;
mod observer;
mod pass;
mod requeue;
mod rewrite;
mod rewriter;
mod rule;
mod rule_set;
mod salvage;
pub mod screen;
mod snapshot;
mod strategy;
mod target;
mod view;
mod worklist;

pub use budget::Unsettled;
pub use context::{Context, Stage};
pub use counters::{Counters, Firing, Progress};
pub use effort::{Effort, Task};
pub use executor::Executor;
pub use fix::Fix;
pub use gisel_pattern::{Declaration, Hook, Need, Value};
pub use known_bits::KnownBits;
pub use likeness::Reach;
pub use matcher::{Argument, Arguments, Body};
pub use pass::Pass;
pub use requeue::{Cause, DryRun, MakeRequeue, Requeue, Step};
pub use rewrite::{Rewrite, erase_root, replace_root, replace_with, require, rewrite};
pub use rewriter::{Dst, Editor, Rewriter};
pub use rule::{Rule, RuleId};
pub use rule_set::{RuleSet, UnknownRule};
pub use screen::Screening;
pub use strategy::{Level, Strategy, StrategyError};
pub use target::{Action, Address, BlockMove, Query, Target, Unanswerable};
pub use view::{BitsCache, Tracking, View};

/// All that a file of rules needs.
pub mod prelude {
    pub use gisel_mir::{
        ApInt, Flags, Float, Inst, MaskPredicates, Opcode, Operand, Predicate, Reg, ShuffleMask, Ty,
    };

    pub use crate::{
        Fix, KnownBits, Rewrite, Rewriter, Rule, View, erase_root, replace_root, replace_with,
        require, rewrite, rule,
    };
}
