//! Removes the `/* comments */` that span lines.
//!
//! Labels are found, and verbatim text is kept, on the understanding that a line stands alone.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr2, memchr3, memmem};

use super::cursor::comment_length;
use super::yaml;

/// The document with blanks in the place of such comments, so that all else keeps its offset.
pub(super) fn blank_multi_line(document: &str) -> Cow<'_, str> {
    let mut blanked = Cow::Borrowed(document);
    if memmem::find(document.as_bytes(), b"/*").is_some()
        && let Some(mut body) = body(document)
    {
        while let Some(comment) = next_comment(&document.as_bytes()[..body.end], body.start) {
            body.start = comment.end;
            if document[comment.clone()].contains('\n') {
                blanked.to_mut().replace_range(comment.clone(), &" ".repeat(comment.len()));
            }
        }
    }
    blanked
}

/// Faults in the keys are left for the parser to report.
fn body(document: &str) -> Option<Range<usize>> {
    yaml::keys(document).map_while(Result::ok).find(|key| key.name == "body")?.block(document).ok()
}

/// The first `/* comment */` from `at` on that is neither quoted nor behind a `;`.
fn next_comment(text: &[u8], mut at: usize) -> Option<Range<usize>> {
    loop {
        at += memchr3(b'"', b';', b'/', &text[at..])?;
        at += match &text[at..] {
            [b'"', rest @ ..] => 2 + memchr2(b'"', b'\n', rest)?,
            [b';', rest @ ..] => 2 + memchr(b'\n', rest)?,
            comment @ [b'/', b'*', ..] => return Some(at..at + comment_length(comment)?),
            _ => 1,
        };
    }
}
