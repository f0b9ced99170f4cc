//! How a command fails, and the exit status of each way.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// A file cannot be read, or holds something wrong.
    #[error("{0}")]
    Input(String),
    /// The flags ask for something that cannot be done.
    #[error("{0}")]
    Usage(String),
    /// A rule set does not settle.
    #[error("{0}")]
    Loop(String),
    #[error("cannot write {name}: {source}")]
    Output { name: String, source: io::Error },
}

impl Error {
    /// Tells the user, and gives the exit status.
    pub(crate) fn report(&self) -> ExitCode {
        let status = match self {
            Self::Output { source, .. } if source.kind() == io::ErrorKind::BrokenPipe => {
                return ExitCode::SUCCESS;
            }
            Self::Input(_) | Self::Output { .. } => 1,
            Self::Usage(_) => 2,
            Self::Loop(_) => 3,
        };
        tell("error", self);
        ExitCode::from(status)
    }
}

/// Prints a warning on standard error.
pub(crate) fn warn(message: impl Display) {
    tell("warning", message);
}

fn tell(level: &str, message: impl Display) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{level}: {message}");
}
