//! The lab's edge: reading what a user names, writing results whole, and saying why either failed.

mod destination;
mod error;
mod files;
pub mod output;
mod source;
pub mod stored;

pub use error::{Error, Result, nearest, note, warn};
pub use files::Files;
pub use source::{HOW_TO_MAKE_MIR, Source};
