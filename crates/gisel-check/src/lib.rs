//! The meaning of generic machine IR.

mod bits;
mod instruction;
mod interpreter;
mod meaning;
mod program;
mod sample;
mod value;

pub use interpreter::{Choices, Ending, Event, Inputs, Trace};
pub use program::Program;
pub use value::Value;
