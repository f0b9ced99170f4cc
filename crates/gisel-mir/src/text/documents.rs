//! Splits a `.mir` file into its YAML documents, without reading them.

use std::ops::Range;

use gisel_ir::InputError;

use super::scan::{find_pairs, is};

/// Where the parts of a `.mir` file lie, as byte ranges.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Documents {
    /// The indented text of the IR module, if the file starts with one.
    pub ir: Option<Range<usize>>,
    /// Each machine function's keys and body.
    pub functions: Vec<Range<usize>>,
}

impl Documents {
    /// Finds the documents of `text`.
    pub fn split(text: &str) -> Result<Self, InputError> {
        let mut documents = Self::default();
        let mut start = 0;
        let mut is_ir = false;
        for marker in marker_lines(text.as_bytes()).chain([text.len()]) {
            if is_ir {
                documents.ir = Some(start..start + indented_length(&text[start..marker]));
            } else if !text[start..marker].lines().all(is_blank_or_comment) {
                documents.functions.push(start..marker);
            }
            let line = text[marker..].split_inclusive('\n').next().unwrap_or("");
            let rest = line.get(3..).unwrap_or("").trim();
            is_ir = rest.starts_with('|');
            if is_ir && (documents.ir.is_some() || !documents.functions.is_empty()) {
                return Err(InputError::new(marker, "the IR module must be the first document"));
            }
            if !is_ir && !is_blank_or_comment(rest) {
                return Err(InputError::new(marker + 3, "expected `|` or the end of the line"));
            }
            start = marker + line.len();
        }
        Ok(documents)
    }
}

/// The starts of the lines `---` and `...`, in order.
fn marker_lines(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let newlines =
        find_pairs(bytes, 0, |end, next| is(end, b'\n') & (is(next, b'-') | is(next, b'.')));
    [0].into_iter().chain(newlines.map(|newline| newline + 1)).filter(|start| {
        matches!(bytes.get(*start..start + 3), Some(b"---" | b"..."))
            && bytes.get(start + 3).is_none_or(u8::is_ascii_whitespace)
    })
}

/// The length of a block of text without the YAML comments that follow it.
pub(super) fn indented_length(block: &str) -> usize {
    let mut length = block.len();
    let mut end = block.len();
    for line in block.split_inclusive('\n').rev() {
        end -= line.len();
        if line.trim_start().starts_with('#') {
            length = end;
        } else if !line.trim().is_empty() {
            break;
        }
    }
    length
}

fn is_blank_or_comment(line: &str) -> bool {
    matches!(line.trim_start().bytes().next(), None | Some(b'#')) || line.starts_with("%YAML")
}
