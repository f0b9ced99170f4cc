//! The syntax that traces and cost tables share: a record a line, and fields split by blanks.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use gisel_ir::{InputError, unescape};

pub(crate) type Result<T> = std::result::Result<T, InputError>;

/// The fields of one line that are not yet read.
pub(crate) struct Record<'a> {
    /// Neither starts nor ends with a blank.
    rest: &'a str,
    /// Where `rest` ends in the file.
    end: usize,
}

/// The version in the header `FORMAT VERSION`, and the records after it. Blank lines and `#`
/// comments are not records.
pub(crate) fn records<'a>(
    text: &'a str,
    format: &str,
    versions: RangeInclusive<u32>,
) -> Result<(u32, impl Iterator<Item = Record<'a>> + use<'a>)> {
    let body = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut start = text.len() - body.len();
    let mut records = body.split_inclusive(['\n', '\r']).filter_map(move |line| {
        let record = Record { rest: line.trim_ascii(), end: start + line.trim_ascii_end().len() };
        start += line.len();
        (!record.rest.is_empty() && !record.rest.starts_with('#')).then_some(record)
    });
    let mut header = records.next().unwrap_or(Record { rest: "", end: 0 });
    let latest = versions.end();
    header.field(&format!("`{format} {latest}`"), |word| (word == format).then_some(()))?;
    let version = header.field(&format!("version {latest} of `{format}`"), |word| {
        word.parse().ok().filter(|version| versions.contains(version))
    })?;
    header.finish()?;
    Ok((version, records))
}

impl<'a> Record<'a> {
    /// Where the next field starts.
    pub fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    /// Consumes a field that `meaning` knows, and fails on anything else.
    pub fn field<T>(&mut self, what: &str, meaning: impl Fn(&'a str) -> Option<T>) -> Result<T> {
        let (word, rest) = self.rest.split_once([' ', '\t']).unwrap_or((self.rest, ""));
        let value = Some(word).filter(|word| !word.is_empty()).and_then(meaning);
        let value = value.ok_or_else(|| self.expected(what))?;
        self.rest = rest.trim_ascii_start();
        Ok(value)
    }

    pub fn number(&mut self) -> Result<u32> {
        self.field("a whole number below 2^32", |word| word.parse().ok())
    }

    pub fn string(&mut self) -> Result<Cow<'a, str>> {
        let quoted = self.rest.strip_prefix('"').and_then(|rest| rest.split_once('"'));
        let (escaped, rest) = quoted.ok_or_else(|| self.expected("a string in quotes"))?;
        let string = unescape(escaped).ok_or_else(|| self.expected("a string in UTF-8"))?;
        self.rest = rest.trim_ascii_start();
        Ok(string)
    }

    /// Consumes the rest of the line.
    pub fn tail(&mut self) -> &'a str {
        std::mem::take(&mut self.rest)
    }

    /// Fails if a field is left.
    pub fn finish(&self) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    fn expected(&self, what: &str) -> InputError {
        let message = match self.rest.split_ascii_whitespace().next() {
            Some(word) => format!("expected {what}, found `{word:.40}`"),
            None => format!("expected {what}, found the end of the line"),
        };
        InputError::new(self.offset(), message)
    }
}
