//! Where results go: standard output, or a file that appears whole or not at all.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::error::{Error, Result};

/// Lets `write` fill the file at `path`, or standard output for `-`.
pub fn write_to(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let (name, written) = if path == Path::new("-") {
        ("standard output".to_owned(), buffered(io::stdout().lock(), write))
    } else {
        (path.display().to_string(), replace_file(path, write))
    };
    written.map_err(|source| Error::Output { name, source })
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
    // A device or a pipe, such as /dev/null, must be written to and not replaced.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return buffered(fs::File::create(path)?, write);
    }
    // Through a symbolic link, replace the file and keep the link.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mut draft = tempfile::Builder::new()
        .make_in(path.parent().unwrap_or(Path::new(".")), |name| fs::File::create_new(name))?;
    buffered(draft.as_file_mut(), write)?;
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
