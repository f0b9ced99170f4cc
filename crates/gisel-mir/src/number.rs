//! Constants.

mod arithmetic;
mod float;
mod int;

pub use float::{Float, FloatFormat};
pub use int::{ApInt, IntKinds};
