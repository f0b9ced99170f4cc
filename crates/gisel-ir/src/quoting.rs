//! The escapes of LLVM's quoted strings.

use std::borrow::Cow;
use std::fmt::{self, Write};

/// Displays a string as LLVM writes it, quotes included.
#[derive(Clone, Copy, Debug)]
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for byte in self.0.bytes() {
            match byte {
                b'\\' => f.write_str(r"\\")?,
                b' '..=b'~' if byte != b'"' => f.write_char(char::from(byte))?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    }
}

/// The string that the text between two quotes stands for, or `None` if that is not UTF-8.
///
/// As in LLVM, a backslash that starts no escape stands for itself.
pub fn unescape(text: &str) -> Option<Cow<'_, str>> {
    if !text.contains('\\') {
        return Some(Cow::Borrowed(text));
    }
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let Some(&first) = rest.first() {
        let (byte, length) = match *rest {
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => match (digit(high), digit(low)) {
                (Some(high), Some(low)) => ((high * 16 + low) as u8, 3),
                _ => (first, 1),
            },
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    String::from_utf8(bytes).ok().map(Cow::Owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_go_both_ways() {
        let (plain, written) = ("a\"b\\c\u{1}é", r#""a\22b\\c\01\C3\A9""#);
        assert_eq!(Quoted(plain).to_string(), written);
        assert_eq!(unescape(written.trim_matches('"')).unwrap(), plain);
    }

    #[test]
    fn a_stray_backslash_is_itself_and_a_stray_byte_is_refused() {
        assert_eq!(unescape(r"a\zz\").unwrap(), r"a\zz\");
        assert_eq!(unescape(r"\FF"), None);
    }
}
