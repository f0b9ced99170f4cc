//! JSON files that carry a version.

use std::ops::RangeInclusive;
use std::path::Path;

use gisel_ir::InputError;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::output;
use crate::source::Source;

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    content: &'a T,
}

#[derive(Deserialize)]
struct Header {
    version: u32,
}

/// Writes `content` and its `version` to `path`, whole or not at all.
pub fn write(path: &Path, version: u32, content: &impl Serialize) -> Result<()> {
    output::write_json(path, &Versioned { version, content })
}

/// Reads the file at `path`, which has one of `versions`. Messages call its kind `what`.
pub fn read<T: DeserializeOwned>(
    path: &Path,
    what: &str,
    versions: RangeInclusive<u32>,
) -> Result<T> {
    let source = Source::read(path)?;
    let found = parse::<Header>(&source, what)?.version;
    if !versions.contains(&found) {
        let (name, version) = (source.name(), versions.end());
        return Err(Error::Input(format!(
            "{name} is of version {found}, and this gisel-lab reads {what} of version {version}"
        )));
    }
    parse(&source, what)
}

/// Reads JSON that has no version. Messages call its kind `what`.
pub fn parse<T: DeserializeOwned>(source: &Source, what: &str) -> Result<T> {
    parse_text(source.text(), what).map_err(|error| source.error(&error))
}

/// The same, for text that is not from a file.
pub fn parse_text<T: DeserializeOwned>(
    text: &str,
    what: &str,
) -> std::result::Result<T, InputError> {
    serde_json::from_str(text).map_err(|error| {
        let above = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = above.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        InputError::new(text.floor_char_boundary(offset), format!("this is not {what}: {error}"))
    })
}
