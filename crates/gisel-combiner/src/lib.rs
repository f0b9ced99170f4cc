//! The engine of LLVM's GlobalISel combiner. It knows no rule and no target.
//!
//! A [`Rule`] looks at a function through a [`View`], and returns a [`Rewrite`] that edits it
//! through a [`Rewriter`]. A [`Pass`] runs a [`RuleSet`] under a [`Strategy`], and can count the
//! work that LLVM would do.
//!
//! ```
//! use gisel_combiner::prelude::*;
//!
//! /// `x + x` becomes `x << 1`.
//! fn double_to_shl(view: &View, add: Inst) -> Option<Rewrite> {
//!     let [sum, x, y] = view.regs(add);
//!     require(x == y)?;
//!     replace_root(move |r| {
//!         let one = r.build_int(r.ty(sum), 1);
//!         r.build(Opcode::Shl, sum, [x, one]);
//!     })
//! }
//!
//! assert_eq!(rule!(double_to_shl: Add).name(), "double_to_shl");
//! ```

mod budget;
mod context;
mod counters;
mod cse;
mod driver;
mod fold;
mod known_bits;
mod locations;
mod observer;
mod pass;
mod requeue;
mod rewriter;
mod rule;
mod rule_set;
mod salvage;
mod screen;
mod sieve;
mod strategy;
mod target;
mod view;
mod worklist;

pub use budget::Unsettled;
pub use context::Context;
pub use counters::{Counters, Firing};
pub use known_bits::KnownBits;
pub use pass::{Pass, Stage};
pub use requeue::{Cause, MakeRequeue, Probe, Requeue, Step};
pub use rewriter::{Dst, Editor, Rewriter};
pub use rule::{Rewrite, Rule, erase_root, replace_root, replace_with, require, rewrite};
pub use rule_set::{RuleId, RuleSet, UnknownRule};
pub use screen::{Need, Screening, Value};
pub use strategy::{Level, Strategy, StrategyError};
pub use target::{Action, Address, BlockMove, Query, Target, Unanswerable};
pub use view::View;

/// All that a file of rules needs.
pub mod prelude {
    pub use gisel_mir::{
        ApInt, Flags, Float, Inst, MaskPredicates, Opcode, Operand, Predicate, Reg, ShuffleMask, Ty,
    };

    pub use crate::{
        KnownBits, Rewrite, Rewriter, Rule, View, erase_root, replace_root, replace_with, require,
        rewrite, rule,
    };
}
