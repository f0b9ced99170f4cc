//! Words, numbers and punctuation of a function's body.

use std::ops::Range;
use std::str::FromStr;

use gisel_ir::InputError;

use super::Result;

pub(super) const MAX_NESTING: usize = 256;
pub(super) const TOO_DEEP: &str = "nesting is deeper than the limit of 256";

/// A position in text. After each token it skips blanks and comments, but not line ends.
pub(super) struct Cursor<'a> {
    /// The document, cut off where reading must stop.
    text: &'a str,
    at: usize,
    /// Where the last token ended.
    token_end: usize,
}

/// Which bytes may be in a word. A register's name ends at a dot, and other words do not.
static WORD_BYTES: [bool; 256] = word_bytes(true);
static NAME_BYTES: [bool; 256] = word_bytes(false);

static STARTS_GAP: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = matches!(byte, b' ' | b'\t' | b'\r' | b';' | b'/');
        byte += 1;
    }
    table
};

#[inline(always)]
pub(super) fn is_name_byte(byte: u8) -> bool {
    NAME_BYTES[byte as usize]
}

const fn word_bytes(with_dot: bool) -> [bool; 256] {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'$');
        byte += 1;
    }
    table[b'.' as usize] = with_dot;
    table
}

/// The length of the `/* comment */` that starts `text`, if it is closed.
pub(super) fn comment_length(text: &[u8]) -> Option<usize> {
    Some("/*".len() + memchr::memmem::find(text.strip_prefix(b"/*")?, b"*/")? + "*/".len())
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, range: Range<usize>) -> Self {
        let mut cursor = Self { text: &text[..range.end], at: range.start, token_end: range.start };
        cursor.finish_token();
        cursor
    }

    #[inline]
    pub fn offset(&self) -> usize {
        self.at
    }

    /// The text from `start` to the end of the last token.
    #[inline]
    pub fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.token_end.max(start)]
    }

    /// A part of the document.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> &'a str {
        &self.text[range]
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The next byte. The text seems to end with a line end.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline(always)]
    pub fn peek_at(&self, distance: usize) -> u8 {
        self.text.as_bytes().get(self.at + distance).copied().unwrap_or(b'\n')
    }

    #[inline(always)]
    pub fn looks_at(&self, prefix: &str) -> bool {
        self.rest().starts_with(prefix.as_bytes())
    }

    /// Whether no blank stands between the last token and the next.
    #[inline]
    pub fn is_adjacent(&self) -> bool {
        self.at == self.token_end
    }

    /// Steps over a token of `length` bytes.
    #[inline(always)]
    pub fn advance(&mut self, length: usize) {
        self.at += length;
        self.finish_token();
    }

    /// Steps over the first `length` bytes of a token.
    #[inline(always)]
    pub fn enter(&mut self, length: usize) {
        self.at += length;
    }

    #[inline(always)]
    fn finish_token(&mut self) {
        self.token_end = self.at;
        // As LLVM prints, one blank at most follows a token.
        self.at += usize::from(self.peek() == b' ');
        if STARTS_GAP[self.peek() as usize] {
            self.skip_comments();
        }
    }

    #[inline(never)]
    fn skip_comments(&mut self) {
        loop {
            self.at += self.rest().iter().take_while(|byte| **byte == b' ').count();
            self.at += match self.rest() {
                [b'\t' | b'\r', ..] => 1,
                rest @ [b';', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                comment @ [b'/', b'*', ..] => match comment_length(comment) {
                    Some(length) => length,
                    None => return,
                },
                _ => return,
            };
        }
    }

    /// The text from `start` to the next token, so with any `/* comment */`.
    pub fn with_comment_since(&self, start: usize) -> &'a str {
        let gap = &self.text[self.token_end..self.at];
        let comment = if gap.trim_start().starts_with("/*") { gap.rfind("*/") } else { None };
        &self.text[start..self.token_end + comment.map_or(0, |end| end + 2)]
    }

    /// Moves to the next token, over line ends too, and says whether there is one.
    #[inline(always)]
    pub fn skip_blank_lines(&mut self) -> bool {
        // As LLVM prints, the next instruction is four blanks into the next line.
        if let [b'\n', b' ', b' ', b' ', b' ', b'$' | b'%' | b'A'.., ..] = self.rest() {
            self.token_end = self.at + 1;
            self.at += 5;
            return true;
        }
        while self.rest().first() == Some(&b'\n') {
            self.advance(1);
        }
        self.at < self.text.len()
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_byte(byte)) }
    }

    #[inline]
    pub fn expect_line_end(&self, alternatives: &str) -> Result<()> {
        if self.peek() == b'\n' {
            return Ok(());
        }
        Err(self.expected(&format!("{alternatives} or the end of the line")))
    }

    /// The next word, which is empty if something else is next.
    #[inline]
    pub fn peek_word(&self) -> &'a str {
        self.run_of(&WORD_BYTES)
    }

    #[inline]
    pub fn word(&mut self) -> &'a str {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    /// A word without dots.
    #[inline]
    pub fn name(&mut self) -> &'a str {
        let name = self.run_of(&NAME_BYTES);
        self.advance(name.len());
        name
    }

    #[inline]
    fn run_of(&self, allowed: &[bool; 256]) -> &'a str {
        let rest = self.rest();
        let length = rest.iter().position(|byte| !allowed[*byte as usize]).unwrap_or(rest.len());
        &self.text[self.at..self.at + length]
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.looks_at(word) && !WORD_BYTES[self.peek_at(word.len()) as usize];
        if found {
            self.advance(word.len());
        }
        found
    }

    /// A word, or a quoted string with its quotes.
    #[inline]
    pub fn word_or_string(&mut self) -> Result<&'a str> {
        let start = self.at;
        if self.peek() == b'"' {
            self.skip_item()?;
        } else if self.word().is_empty() {
            return Err(self.expected("a name"));
        }
        Ok(self.since(start))
    }

    /// Decimal digits, which a word may follow directly.
    #[inline(always)]
    pub fn number(&mut self) -> Result<u32> {
        let text = self.rest();
        let Some((value, rest)) = short_number(text) else { return self.long_number() };
        self.advance(text.len() - rest.len());
        Ok(value)
    }

    #[cold]
    fn long_number(&mut self) -> Result<u32> {
        let (mut length, mut value) = (0, 0u64);
        while let digit @ b'0'..=b'9' = self.peek_at(length) {
            value = (value * 10 + u64::from(digit - b'0')).min(1 << 32);
            length += 1;
        }
        let Some(value) = u32::try_from(value).ok().filter(|_| length > 0) else {
            return Err(self.expected("a number below 2^32"));
        };
        self.advance(length);
        Ok(value)
    }

    /// A word that `meaning` understands.
    #[inline]
    pub fn word_as<T>(&mut self, what: &str, meaning: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let word = self.peek_word();
        let value = meaning(word).ok_or_else(|| self.expected(what))?;
        self.advance(word.len());
        Ok(value)
    }

    #[inline]
    pub fn integer<T: FromStr>(&mut self) -> Result<T> {
        self.word_as("an integer of at most 64 bits", |word| word.parse().ok())
    }

    /// A literal such as `-1.5e+00` or `+snan(0x1)`.
    pub fn float_literal(&mut self) -> Result<&'a str> {
        let start = self.at;
        self.eat(b'+');
        let word = self.word();
        if word.ends_with(['e', 'E']) && self.is_adjacent() && self.eat(b'+') {
            self.word();
        } else if word.ends_with("nan") && self.peek() == b'(' {
            self.skip_item()?;
        }
        Ok(self.since(start))
    }

    /// Steps over a word, a character, a quoted string, or a bracket with all that it holds.
    pub fn skip_item(&mut self) -> Result<()> {
        let start = self.at;
        let mut depth = 0;
        loop {
            match self.peek() {
                b'\n' => return Err(InputError::new(start, "this is not closed on its line")),
                quote @ (b'"' | b'`') => {
                    let inside = &self.rest()[1..];
                    let end = memchr::memchr2(quote, b'\n', inside).filter(|e| inside[*e] == quote);
                    self.advance(2 + end.ok_or_else(|| self.error("this quote is not closed"))?);
                }
                b'(' | b'<' | b'[' | b'{' if depth == MAX_NESTING => {
                    return Err(self.error(TOO_DEEP));
                }
                b'(' | b'<' | b'[' | b'{' => (depth, _) = (depth + 1, self.advance(1)),
                b')' | b'>' | b']' | b'}' if depth == 0 => return Err(self.expected("an operand")),
                b')' | b'>' | b']' | b'}' => (depth, _) = (depth - 1, self.advance(1)),
                128.. => return Err(self.expected("an operand")),
                _ => self.advance(self.peek_word().len().max(1)),
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Steps over items up to a comma, a closing parenthesis, `::` or the line's end.
    pub fn skip_to_separator(&mut self) -> Result<()> {
        // Most often only words stand before it, as in `!tbaa !7`.
        let is_plain = |byte: &&u8| WORD_BYTES[**byte as usize] || matches!(byte, b'!' | b' ');
        let plain = &self.rest()[..self.rest().iter().take_while(is_plain).count()];
        if !plain.is_empty() {
            self.advance(plain.trim_ascii_end().len());
        }
        while !matches!(self.peek(), b',' | b')' | b'\n') && !self.looks_at("::") {
            self.skip_item()?;
        }
        Ok(())
    }

    #[cold]
    fn expected_byte(&self, byte: u8) -> InputError {
        self.expected(&format!("`{}`", byte as char))
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> InputError {
        InputError::new(self.at, message)
    }

    #[cold]
    pub fn expected(&self, what: &str) -> InputError {
        // Such a character is often invisible, as a no-break space from a web page is.
        match self.text[self.at..].chars().next().filter(|found| !found.is_ascii()) {
            Some(found) => self.error(format!(
                "expected {what}, but found U+{:04X}: outside quotes, a body must be ASCII",
                u32::from(found)
            )),
            None => self.error(format!("expected {what}")),
        }
    }
}

/// Up to nine digits.
#[inline(always)]
pub(super) fn short_number(text: &[u8]) -> Option<(u32, &[u8])> {
    let (mut value, mut rest) = (0u32, text);
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        (value, rest) = (value.wrapping_mul(10).wrapping_add(u32::from(digit - b'0')), after);
    }
    matches!(text.len() - rest.len(), 1..=9).then_some((value, rest))
}
