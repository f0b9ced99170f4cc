//! The lab's edge: reading what a user names, writing results whole, and saying why either failed.

mod error;
pub mod output;
mod source;
pub mod stored;

pub use error::{Error, Result, nearest, warn};
pub use source::{HOW_TO_MAKE_MIR, Source};
