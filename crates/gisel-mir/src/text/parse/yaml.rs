//! As much YAML as a function's header needs: top-level keys, and lists of flat maps.
//!
//! A general YAML parser would take longer than all the rest of a run, and lose the layout.

use std::borrow::Cow;
use std::ops::Range;

use gisel_ir::InputError;

use super::Result;
use super::cursor::{MAX_NESTING, TOO_DEEP, is_name_byte};
use crate::text::scan::{find_pairs, is};

/// A top-level key, with all the lines that belong to it.
#[derive(Clone)]
pub(super) struct Key<'a> {
    pub name: &'a str,
    pub whole: Range<usize>,
    /// Where the text after the colon starts.
    pub value_start: usize,
}

/// A value as it is written, with any quotes or brackets.
#[derive(Clone, Copy)]
pub(super) struct Scalar<'a> {
    pub raw: &'a str,
    pub offset: usize,
}

/// One map of a list.
#[derive(Clone, Default)]
pub(super) struct Item<'a> {
    pub offset: usize,
    pub fields: Vec<(&'a str, Scalar<'a>)>,
}

/// The top-level keys of a document.
pub(super) fn keys(text: &str) -> impl Iterator<Item = Result<Key<'_>>> {
    let mut scanner = Scanner { text, at: 0 };
    scanner.skip_blanks();
    let indent = scanner.column();
    let bytes = text.as_bytes();
    let margin = |line: usize| bytes[line..].iter().take_while(|byte| **byte == b' ').count();
    let starts_key = move |line: &usize| match (margin(*line), &bytes[*line..]) {
        (margin, rest) if margin < indent => {
            let mut text = rest.iter().filter(|byte| !matches!(byte, b' ' | b'\t' | b'\r'));
            !matches!(text.next(), None | Some(b'\n' | b'#'))
        }
        (margin, rest) => {
            margin == indent
                && !matches!(rest.get(margin), None | Some(b'\t' | b'\r' | b'\n' | b'-' | b'#'))
        }
    };
    let mut start = scanner.at - indent;
    std::iter::from_fn(move || {
        scanner.peek()?;
        if margin(start) != indent {
            scanner.at = text.len();
            return Some(Err(InputError::new(start, "keys must line up, with blanks before them")));
        }
        let name = scanner.key();
        let value_start = scanner.at;
        // Where keys stand at the margin, no indented line can start one.
        let skipped = if indent == 0 { b' ' } else { b'\n' };
        let newlines =
            find_pairs(bytes, value_start, |end, next| is(end, b'\n') & !is(next, skipped));
        let end = newlines.map(|newline| newline + 1).find(starts_key).filter(|_| name.is_ok());
        let whole = start..end.unwrap_or(text.len());
        (start, scanner.at) = (whole.end, whole.end + margin(whole.end));
        Some(name.map(|name| Key { name, whole, value_start }))
    })
}

impl Key<'_> {
    /// All that follows the colon.
    pub fn value(&self) -> Range<usize> {
        self.value_start..self.whole.end
    }

    /// The value, if it takes one line.
    pub fn scalar<'a>(&self, text: &'a str) -> Result<Scalar<'a>> {
        let mut scanner = self.scanner(text);
        scanner.skip_blanks();
        scanner.value(false)
    }

    /// Calls `visit` with each map of the list that is the value.
    pub fn for_each_item<'a>(
        &self,
        text: &'a str,
        mut visit: impl FnMut(&Item<'a>) -> Result<()>,
    ) -> Result<()> {
        let mut scanner = self.scanner(text);
        scanner.skip_blanks();
        if matches!(scanner.peek(), Some(b'~' | b'n'))
            && matches!(self.scalar(text)?.raw, "~" | "null")
        {
            return Ok(());
        }
        let mut item = Item::default();
        let is_flow = scanner.eat(b'[');
        while if is_flow { !scanner.eat(b']') } else { scanner.eat(b'-') } {
            scanner.map(&mut item)?;
            if item.fields.is_empty() {
                return Err(scanner.expected("an item, such as `{ id: 0 }`"));
            }
            visit(&item)?;
            scanner.eat(b',');
        }
        scanner.skip_blanks();
        if scanner.peek().is_some() {
            Err(scanner.expected("a list item, after `-`"))
        } else {
            Ok(())
        }
    }

    /// The lines of the `|` block that is the value.
    pub fn block(&self, text: &str) -> Result<Range<usize>> {
        let marker = self.scalar(text)?;
        if !marker.raw.starts_with('|') && !marker.unquoted().is_empty() {
            return Err(InputError::new(
                marker.offset,
                "expected `|`, and the text on the next lines",
            ));
        }
        let value = &text[marker.offset..self.whole.end];
        let start = marker.offset + value.find('\n').unwrap_or(value.len());
        Ok(start..start + crate::text::documents::indented_length(&text[start..self.whole.end]))
    }

    fn scanner<'a>(&self, text: &'a str) -> Scanner<'a> {
        Scanner { text: &text[..self.whole.end], at: self.value_start }
    }
}

impl<'a> Scalar<'a> {
    pub fn unquoted(self) -> Cow<'a, str> {
        let inside = |quote| self.raw.strip_prefix(quote)?.strip_suffix(quote);
        match (inside('\''), inside('"')) {
            (Some(text), _) if text.contains('\'') => text.replace("''", "'").into(),
            (_, Some(text)) => unescape(text).into(),
            (text, _) => text.unwrap_or(self.raw).into(),
        }
    }

    /// A decimal or hexadecimal integer.
    pub fn parse<T: TryFrom<i128>>(self, what: &str) -> Result<T> {
        let text = self.unquoted();
        let (digits, radix) = text.strip_prefix("0x").map_or((&*text, 10), |digits| (digits, 16));
        let value =
            i128::from_str_radix(digits, radix).ok().and_then(|value| value.try_into().ok());
        value.ok_or_else(|| InputError::new(self.offset, format!("expected {what}")))
    }

    pub fn boolean(self) -> Result<bool> {
        let text = self.unquoted();
        let is_one_of = |words: [&str; 4]| words.iter().any(|it| it.eq_ignore_ascii_case(&text));
        let is_true = is_one_of(["true", "yes", "y", "on"]);
        if is_true || is_one_of(["false", "no", "n", "off"]) {
            return Ok(is_true);
        }
        Err(InputError::new(self.offset, "expected `true` or `false`"))
    }
}

/// Undoes the escapes that LLVM writes in a double-quoted name.
fn unescape(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, escape)) = text.split_once('\\') {
        plain.push_str(before);
        let mut rest = escape.chars();
        let letter = rest.next().unwrap_or('\\');
        text = rest.as_str();
        let digits = ['x', 'u', 'U'].iter().position(|l| *l == letter).map_or(0, |size| 2 << size);
        let code = text.get(..digits).and_then(|digits| u32::from_str_radix(digits, 16).ok());
        text = if code.is_some() { &text[digits..] } else { text };
        plain.push(code.and_then(char::from_u32).unwrap_or(letter));
    }
    plain + text
}

impl<'a> Item<'a> {
    pub fn get(&self, key: &str) -> Option<Scalar<'a>> {
        self.fields.iter().find(|field| field.0 == key).map(|field| field.1)
    }

    pub fn require(&self, key: &str) -> Result<Scalar<'a>> {
        self.get(key)
            .ok_or_else(|| InputError::new(self.offset, format!("this item has no `{key}`")))
    }

    /// The field `key`, or `default` if there is none.
    pub fn parse_or<T: TryFrom<i128>>(&self, key: &str, what: &str, default: T) -> Result<T> {
        self.get(key).map_or(Ok(default), |value| value.parse(what))
    }
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline(always)]
    fn skip_while(&mut self, goes_on: impl Fn(u8) -> bool) {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += rest.iter().position(|byte| !goes_on(*byte)).unwrap_or(rest.len());
    }

    /// Skips blanks, line ends and comments.
    fn skip_blanks(&mut self) {
        loop {
            self.skip_while(|byte| byte <= b' ');
            if self.peek() != Some(b'#') {
                return;
            }
            self.skip_while(|byte| byte != b'\n');
        }
    }

    fn column(&self) -> usize {
        self.text.as_bytes()[..self.at].iter().rev().take_while(|byte| **byte != b'\n').count()
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.skip_blanks();
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn key(&mut self) -> Result<&'a str> {
        let start = self.at;
        self.skip_while(is_name_byte);
        if self.at > start && self.peek() == Some(b':') {
            self.at += 1;
            return Ok(&self.text[start..self.at - 1]);
        }
        self.at = start;
        let is_quoted = matches!(self.peek(), Some(b'"' | b'\''));
        self.at += usize::from(is_quoted);
        self.skip_while(is_name_byte);
        let key = &self.text[start + usize::from(is_quoted)..self.at];
        self.at += usize::from(is_quoted && self.peek() == Some(self.text.as_bytes()[start]));
        self.skip_while(|byte| byte == b' ');
        if key.is_empty() || self.peek() != Some(b':') {
            return Err(InputError::new(start, "expected a key and a colon, such as `name:`"));
        }
        self.at += 1;
        Ok(key)
    }

    /// Reads `{ key: value, ... }`, or lines of `key: value`.
    fn map(&mut self, item: &mut Item<'a>) -> Result<()> {
        let is_flow = self.eat(b'{');
        self.skip_blanks();
        let column = if is_flow { 0 } else { self.column() };
        item.offset = self.at;
        item.fields.clear();
        loop {
            if if is_flow {
                self.eat(b'}')
            } else {
                self.peek().is_none() || self.column() != column
            } {
                return Ok(());
            }
            item.fields.push((self.key()?, self.value(is_flow)?));
            self.eat(b',');
            self.skip_blanks();
        }
    }

    fn value(&mut self, in_flow: bool) -> Result<Scalar<'a>> {
        self.skip_while(|byte| byte == b' ' || byte == b'\t' || (in_flow && byte < b' '));
        let offset = self.at;
        let is_bracketed = matches!(self.peek(), Some(b'[' | b'{'));
        self.skip_while(is_name_byte);
        let (mut end, mut depth) = (self.at, 0usize);
        while let Some(byte) = self.peek() {
            match byte {
                b'\'' | b'"' if self.at == offset || depth > 0 => self.skip_quoted(byte)?,
                b'[' | b'{' if depth == MAX_NESTING => {
                    return Err(InputError::new(self.at, TOO_DEEP));
                }
                b'[' | b'{' if is_bracketed => depth += 1,
                b']' | b'}' if depth > 0 => depth -= 1,
                b',' | b'}' | b']' if depth == 0 && in_flow => break,
                b'\n' if depth == 0 => break,
                b'#' if depth == 0 && (self.at > end || self.at == offset) => break,
                _ => {}
            }
            self.at += 1;
            end = if byte > b' ' { self.at } else { end };
        }
        if depth > 0 {
            return Err(InputError::new(offset, "this bracket is not closed"));
        }
        Ok(Scalar { raw: &self.text[offset..end], offset })
    }

    /// Moves from an opening quote to its closing one.
    fn skip_quoted(&mut self, quote: u8) -> Result<()> {
        let start = self.at;
        self.at += 1;
        loop {
            self.at += match (quote, &self.text.as_bytes()[self.at..]) {
                (_, []) => return Err(InputError::new(start, "this quote is not closed")),
                (b'\'', [b'\'', b'\'', ..]) | (b'"', [b'\\', _, ..]) => 2,
                (_, [byte, ..]) if *byte == quote => return Ok(()),
                _ => 1,
            };
        }
    }

    fn expected(&self, what: &str) -> InputError {
        InputError::new(self.at, format!("expected {what}"))
    }
}
