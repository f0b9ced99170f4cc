//! Input files, and errors that point into them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use gisel_ir::InputError;

use crate::destination::duplicate;
use crate::error::{Error, Result};

const MAX_FILE_BYTES: u64 = 4 << 30;

/// How bitcode starts, bare and in Darwin's wrapper.
const BITCODE_MAGICS: [&[u8]; 2] = [b"BC\xC0\xDE", b"\xDE\xC0\x17\x0B"];

/// The advice for a file of IR, as text or as bitcode.
pub const HOW_TO_MAKE_MIR: &str = "make MIR of it with \
    `llc-22 -O2 -global-isel -stop-before=aarch64-prelegalizer-combiner FILE -o out.mir`";

/// The text of one input file.
pub struct Source {
    name: String,
    text: String,
}

impl Source {
    /// Text that is not from a file.
    pub fn new(name: &str, text: String) -> Self {
        Self { name: name.into(), text }
    }

    /// Reads the file at `path`, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let from_stdin = path == Path::new("-");
        let name = if from_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
        let file = if from_stdin { duplicate(io::stdin()) } else { File::open(path) };
        let text = file.and_then(read_text);
        let text = text.map_err(|error| Error::Input(format!("cannot read {name}: {error}")))?;
        Ok(Self { name, text })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text, without a byte-order mark.
    pub fn text(&self) -> &str {
        self.text.strip_prefix('\u{feff}').unwrap_or(&self.text)
    }

    /// Shows a fault in [`Self::text`] with the file's name, the line and the column.
    pub fn error(&self, error: &InputError) -> Error {
        let text = self.text();
        let offset = text.floor_char_boundary(error.offset());
        let start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
        let line = text[start..].lines().next().unwrap_or("");
        let number = 1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..start]).count();
        let column = (offset - start).min(line.len());
        let snippet = Snippet::source(line)
            .path(self.name.as_str())
            .line_start(number)
            .annotation(AnnotationKind::Primary.span(column..column));
        let title = Level::ERROR.no_name().primary_title(error.to_string());
        Error::Input(Renderer::plain().render(&[title.element(snippet)]))
    }
}

fn read_text(file: File) -> io::Result<String> {
    let expected_size = file.metadata()?.len();
    let too_large = || io::Error::other("it is over the limit of 4 GiB");
    if expected_size > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(expected_size as usize)?;
    if file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    if BITCODE_MAGICS.iter().any(|magic| bytes.starts_with(magic)) {
        return Err(io::Error::other(format!("it is LLVM bitcode; {HOW_TO_MAKE_MIR}")));
    }
    // Such a file would pass for one long comment.
    if memchr::memchr(b'\n', &bytes).is_none() && bytes.trim_ascii_end().contains(&b'\r') {
        return Err(io::Error::other("its lines end with CR alone; save it with LF or CRLF"));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + memchr::memchr_iter(b'\n', valid).count();
        io::Error::other(format!("line {line} is not UTF-8 text"))
    })
}
