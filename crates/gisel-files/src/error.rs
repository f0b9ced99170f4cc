//! How a command fails, and the exit status of each way.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

/// The result of the lab's own operations.
pub type Result<T> = std::result::Result<T, Error>;

/// Why the lab could not do as it was asked. It displays as a message for the user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read, or holds something wrong.
    #[error("{0}")]
    Input(String),
    /// The flags ask for something that cannot be done.
    #[error("{0}")]
    Usage(String),
    /// A child program is missing or has failed.
    #[error("{0:#}")]
    Tool(anyhow::Error),
    /// A rule set does not settle.
    #[error("{0}")]
    Loop(String),
    /// A rewrite changes what a function means.
    #[error("{0}")]
    Unsound(String),
    /// A strategy has missed a combine.
    #[error("{0}")]
    Miss(String),
    /// A result cannot be written.
    #[error("cannot write {name}: {source}")]
    Output {
        /// Where it was to go.
        name: String,
        /// What went wrong.
        source: io::Error,
    },
}

// Not `#[from]`, which would make it the source too, and so show its message twice.
impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        Self::Tool(error)
    }
}

impl Error {
    /// Whether it only means that nobody reads the output any more.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Output { source, .. } if source.kind() == io::ErrorKind::BrokenPipe)
    }

    /// Tells the user, and gives the exit status.
    pub fn report(&self) -> ExitCode {
        let status = match self {
            _ if self.is_closed_pipe() => return ExitCode::SUCCESS,
            Self::Input(_) | Self::Tool(_) | Self::Output { .. } => 1,
            Self::Usage(_) => 2,
            Self::Loop(_) | Self::Miss(_) | Self::Unsound(_) => 3,
        };
        tell("error", self);
        ExitCode::from(status)
    }
}

/// Prints a warning on standard error.
pub fn warn(message: impl Display) {
    tell("warning", message);
}

/// Prints a note on standard error.
pub fn note(message: impl Display) {
    tell("note", message);
}

fn tell(level: &str, message: impl Display) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{level}: {message}");
}

/// The one of `names` that `typed` may be a slip for.
pub fn nearest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let distances = names.map(|name| (strsim::damerau_levenshtein(typed, name), name));
    distances.min().filter(|(distance, _)| *distance <= typed.len() / 3).map(|(_, name)| name)
}
