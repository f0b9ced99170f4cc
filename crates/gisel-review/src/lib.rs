//! What a reviewer asks of one rule: whether it is sound, whether it loops, and its tests.
//!
//! A rule's pattern is a *sketch* of code. Types, flags and operands make *instances* of it, on which
//! the rule is run, and each rewrite is judged. `docs/checking.md` says what that covers.

pub mod file_check;
mod instance;
mod ir;
mod judge;
mod operands;
mod sketch;
pub mod soundness;
mod tests_for_llvm;

pub use judge::{Effort, Hidden, Judgement, RuleLoop, Standing, Typing, judge};
pub use tests_for_llvm::{RuleTests, Test};
