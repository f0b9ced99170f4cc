//! What the name of an output stands for.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

pub(crate) enum Destination {
    StandardOutput,
    StandardError,
    /// A device, a pipe or a descriptor that is already open. It is written to, never replaced.
    Stream(PathBuf),
    /// A file that may not exist yet, by a path without links.
    File(PathBuf),
}

impl Destination {
    /// Follows links one at a time, since the last may dangle, or be a descriptor of this process.
    pub fn of(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::StandardOutput);
        }
        let mut path = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            let names_a_file = !path.as_os_str().as_encoded_bytes().ends_with(b"/");
            let parts = path.parent().zip(path.file_name()).filter(|_| names_a_file);
            let (directory, name) = parts.ok_or(io::ErrorKind::IsADirectory)?;
            let directory = directory.canonicalize()?;
            if directory.starts_with("/proc") && directory.ends_with("fd") {
                let is_ours = directory == Path::new("/proc/self/fd").canonicalize()?;
                return Ok(match name.to_str() {
                    Some("1") if is_ours => Self::StandardOutput,
                    Some("2") if is_ours => Self::StandardError,
                    _ => Self::Stream(path),
                });
            }
            path = directory.join(name);
            match fs::symlink_metadata(&path) {
                Ok(found) if found.is_symlink() => path = directory.join(fs::read_link(&path)?),
                Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
                Ok(found) if !found.is_file() => return Ok(Self::Stream(path)),
                _ => return Ok(Self::File(path)),
            }
        }
        Err(io::Error::other("it is behind too many symbolic links"))
    }

    /// What is there now.
    pub fn metadata(&self) -> io::Result<Metadata> {
        match self {
            Self::StandardOutput => duplicate(io::stdout())?.metadata(),
            Self::StandardError => duplicate(io::stderr())?.metadata(),
            Self::Stream(path) | Self::File(path) => path.metadata(),
        }
    }
}

/// A standard stream as a file, whose size and identity can be asked for.
pub(crate) fn duplicate(stream: impl AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

/// The file at `path`, if there is one, open for writing and still whole.
///
/// A rename would replace a file that may not be written, so this asks first.
pub(crate) fn open_existing(path: &Path) -> io::Result<Option<File>> {
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        // The superuser could open it all the same.
        Ok(found) if found.permissions().readonly() => {
            Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"))
        }
        _ => File::options().write(true).open(path).map(Some),
    }
}
