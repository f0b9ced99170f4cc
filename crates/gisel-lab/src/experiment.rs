//! Runs configurations over programs, and adds up the work.
//!
//! A [`Config`] is what a user types, and a [`Setup`] is what it means in a
//! [`Registry`](crate::Registry). A [`Selection`] turns paths and stream names into [`Program`]s.

mod config;
mod input;
mod program;
mod setup;
mod walk;
mod work;

pub use config::Config;
pub use input::Selection;
pub use program::Program;
pub use setup::Setup;
pub use work::PassWork;
