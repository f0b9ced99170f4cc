//! The meaning of generic machine IR, which shares no logic with any rule.
//!
//! A [`Program`] runs a whole function. A [`Checker`] follows a function's edits, and gives a
//! [`Verdict`] on each. `docs/checking.md` states the semantics and its limits.

mod bits;
mod checker;
mod edit;
mod instruction;
mod interpreter;
mod meaning;
mod program;
mod prover;
pub mod reduce;
mod sample;
mod search;
mod slice;
mod solver;
mod trial;
mod value;
mod verdict;

pub use checker::Checker;
pub use interpreter::{Choices, Ending, Event, Inputs, Trace};
pub use program::Program;
pub use prover::Prover;
pub use value::Value;
pub use verdict::{Evidence, Reason, Verdict};
