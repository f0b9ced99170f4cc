//! Where results go: standard output, or a file that appears whole or not at all.

use std::fs::{File, Permissions};
use std::io::{self, BufWriter, Seek, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use crate::destination::{Destination, open_existing};
use crate::error::{Error, Result};

const PRIVATE: u32 = 0o600;
const UP_TO_THE_UMASK: u32 = 0o666;

/// Lets `write` fill the file at `path`, or standard output for `-`.
///
/// An older file keeps its mode, its owner and its links.
pub fn write_to(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let written = Destination::of(path).and_then(|destination| match destination {
        Destination::StandardOutput => buffered(io::stdout().lock(), write),
        Destination::StandardError => buffered(io::stderr().lock(), write),
        Destination::Stream(path) => buffered(File::options().append(true).open(path)?, write),
        Destination::File(path) => replace_file(&path, write),
    });
    written.map_err(|source| cannot_write(path, source))
}

pub(crate) fn cannot_write(path: &Path, source: io::Error) -> Error {
    let is_standard = path == Path::new("-");
    let name = if is_standard { "standard output".into() } else { path.display().to_string() };
    Error::Output { name, source }
}

/// Prints `text` on standard output.
pub fn print(text: &str) -> Result<()> {
    write_to(Path::new("-"), |out| out.write_all(text.as_bytes()))
}

/// Writes `value` as JSON to the file at `path`, or to standard output for `-`.
pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    write_to(path, |out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        writeln!(out)
    })
}

fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let existing = open_existing(path)?;
    let mode = if existing.is_some() { PRIVATE } else { UP_TO_THE_UMASK };
    let mut draft = tempfile::Builder::new()
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(path.parent().unwrap_or(path))?;
    buffered(draft.as_file_mut(), write)?;
    if let Some(mut existing) = existing {
        let old = existing.metadata()?;
        // A rename would part the file from its other names, or from its owner.
        if old.nlink() > 1 || fchown(&draft, Some(old.uid()), Some(old.gid())).is_err() {
            draft.rewind()?;
            let length = io::copy(&mut draft, &mut existing)?;
            return existing.set_len(length);
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.persist(path)?;
    Ok(())
}

fn buffered(
    sink: impl Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, sink);
    write(&mut out)?;
    out.flush()
}
