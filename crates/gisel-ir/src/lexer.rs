//! Tokens of IR text, and fast ways past the parts that are not read.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use memchr::{memchr, memchr2, memchr3, memrchr2};

use crate::{InputError, unescape};

pub(crate) type Result<T> = std::result::Result<T, InputError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    /// A keyword, a number or a primitive type.
    Word(&'a str),
    /// The text between two quotes, still escaped.
    String(&'a str),
    /// One of `@ % $ ! # ^`, and the name after it with any quotes.
    Sigil(u8, &'a str),
    Punct(u8),
    End,
}

/// What follows `@` or `%`. `@0` and `@"0"` are different symbols.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Symbol<'a> {
    Named(Cow<'a, str>),
    Numbered(u32),
}

impl fmt::Display for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => name.fmt(f),
            Self::Numbered(number) => number.fmt(f),
        }
    }
}

/// A cursor with one token of lookahead.
#[derive(Clone, Copy)]
pub(crate) struct Lexer<'a> {
    text: &'a str,
    token: Token<'a>,
    start: usize,
    end: usize,
    previous_end: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        let mut lexer = Self { text, token: Token::End, start: 0, end: 0, previous_end: 0 };
        lexer.seek(text.len() - text.trim_start_matches('\u{feff}').len())?;
        Ok(lexer)
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn peek(&self) -> Token<'a> {
        self.token
    }

    /// Where the upcoming token starts.
    pub fn offset(&self) -> usize {
        self.start
    }

    /// Where the last consumed token ends.
    pub fn previous_end(&self) -> usize {
        self.previous_end
    }

    pub fn next(&mut self) -> Result<Token<'a>> {
        let token = self.token;
        self.seek(self.end)?;
        Ok(token)
    }

    /// Consumes everything before byte `offset`.
    pub fn seek(&mut self, offset: usize) -> Result<()> {
        self.previous_end = offset;
        let start = self.skip_blanks(offset)?;
        let text = self.text;
        self.start = start;
        (self.token, self.end) = match text.as_bytes().get(start) {
            None => (Token::End, start),
            Some(b'"') => {
                let end = self.string_end(start)?;
                (Token::String(&text[start + 1..end - 1]), end)
            }
            Some(&sigil @ (b'@' | b'%' | b'$' | b'!' | b'#' | b'^')) => {
                let end = match text.as_bytes().get(start + 1) {
                    Some(b'"') => self.string_end(start + 1)?,
                    _ => self.word_end(start + 1),
                };
                (Token::Sigil(sigil, &text[start + 1..end]), end)
            }
            Some(&byte) if is_word_byte(byte) => {
                let end = self.word_end(start);
                (Token::Word(&text[start..end]), end)
            }
            Some(&byte) if byte.is_ascii_punctuation() => (Token::Punct(byte), start + 1),
            Some(_) => {
                let found = text[start..].chars().next().unwrap_or_default();
                return Err(self.error(format!("unexpected character {found:?}")));
            }
        };
        Ok(())
    }

    pub fn eat(&mut self, token: Token<'_>) -> Result<bool> {
        let found = self.token == token;
        if found {
            self.next()?;
        }
        Ok(found)
    }

    pub fn eat_punct(&mut self, punct: u8) -> Result<bool> {
        self.eat(Token::Punct(punct))
    }

    pub fn expect_punct(&mut self, punct: u8) -> Result<()> {
        if self.eat_punct(punct)? {
            return Ok(());
        }
        Err(self.expected(&format!("`{}`", char::from(punct))))
    }

    /// Consumes a word that `meaning` knows, and fails on anything else.
    pub fn word<T>(&mut self, what: &str, meaning: impl Fn(&str) -> Option<T>) -> Result<T> {
        if let Token::Word(word) = self.token
            && let Some(value) = meaning(word)
        {
            self.next()?;
            return Ok(value);
        }
        Err(self.expected(what))
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T> {
        let what = if size_of::<T>() == 4 { "a 32-bit number" } else { "a 64-bit number" };
        self.word(what, |word| word.parse().ok())
    }

    pub fn string(&mut self) -> Result<Cow<'a, str>> {
        let Token::String(escaped) = self.token else { return Err(self.expected("a string")) };
        let string = unescape(escaped).ok_or_else(|| self.error("this string is not UTF-8"))?;
        self.next()?;
        Ok(string)
    }

    pub fn symbol(&mut self) -> Result<Symbol<'a>> {
        let symbol = match self.token {
            Token::Sigil(_, name) if name.starts_with('"') => Symbol::Named(
                unescape(&name[1..name.len() - 1])
                    .ok_or_else(|| self.error("this name is not UTF-8"))?,
            ),
            Token::Sigil(_, name) if name.starts_with(|c: char| c.is_ascii_digit()) => {
                Symbol::Numbered(name.parse().map_err(|_| self.expected("a name or a number"))?)
            }
            Token::Sigil(_, name) if !name.is_empty() => Symbol::Named(name.into()),
            _ => return Err(self.expected("a name")),
        };
        self.next()?;
        Ok(symbol)
    }

    /// Consumes a token such as `#3` or `!3`.
    pub fn numbered(&mut self, sigil: u8) -> Result<u32> {
        if let Token::Sigil(found, digits) = self.token
            && found == sigil
            && let Ok(number) = digits.parse()
        {
            self.next()?;
            return Ok(number);
        }
        Err(self.expected(&format!("`{}` and a number", char::from(sigil))))
    }

    /// Consumes one token or, if it opens a bracket, everything up to its match.
    pub fn skip_tree(&mut self) -> Result<()> {
        let start = self.start;
        let mut depth = 0_usize;
        loop {
            match self.token {
                Token::Punct(b'(' | b'[' | b'{' | b'<') => depth += 1,
                Token::Punct(b')' | b']' | b'}' | b'>') => {
                    depth = depth.checked_sub(1).ok_or_else(|| self.error("unmatched bracket"))?;
                }
                Token::End if depth > 0 => return Err(never_closed(start, "bracket")),
                _ => {}
            }
            self.next()?;
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Consumes a function body, from its `{` to the matching `}`, without splitting it into tokens.
    pub fn skip_body(&mut self) -> Result<()> {
        let bytes = self.text.as_bytes();
        let mut depth = 1_usize;
        let mut at = self.end;
        let mut landmark = 0;
        while depth > 0 {
            if landmark < at {
                let distance = memchr3(b'{', b'}', b'"', &bytes[at..]);
                landmark =
                    at + distance.ok_or_else(|| never_closed(self.start, "function body"))?;
            }
            let stop = memchr(b'/', &bytes[at..landmark]).map_or(landmark, |slash| at + slash);
            // No string starts before `stop`, so any `;` earlier on its line starts a comment.
            let line = memrchr2(b'\n', b'\r', &bytes[at..stop]).map_or(at, |newline| at + newline);
            at = match bytes[stop] {
                _ if memchr(b';', &bytes[line..stop]).is_some() => self.line_end(stop),
                b'"' => self.string_end(stop)?,
                b'/' => self.skip_blanks(stop)?.max(stop + 1),
                brace => {
                    depth = if brace == b'{' { depth + 1 } else { depth - 1 };
                    stop + 1
                }
            };
        }
        self.seek(at)
    }

    pub fn error(&self, message: impl Into<String>) -> InputError {
        InputError::new(self.start, message)
    }

    pub fn expected(&self, what: &str) -> InputError {
        self.error(match self.token {
            Token::End => format!("expected {what}, found the end of the text"),
            _ => format!("expected {what}, found `{:.40}`", &self.text[self.start..self.end]),
        })
    }

    fn skip_blanks(&self, mut at: usize) -> Result<usize> {
        loop {
            at = match self.text.as_bytes()[at..] {
                [b' ' | b'\t' | b'\r' | b'\n', ..] => at + 1,
                [b';', ..] => self.line_end(at),
                [b'/', b'*', ..] => {
                    let length = self.text[at + 2..].find("*/");
                    at + 4 + length.ok_or_else(|| never_closed(at, "comment"))?
                }
                _ => return Ok(at),
            };
        }
    }

    fn line_end(&self, from: usize) -> usize {
        let length = memchr2(b'\n', b'\r', &self.text.as_bytes()[from..]);
        length.map_or(self.text.len(), |length| from + length)
    }

    fn string_end(&self, quote: usize) -> Result<usize> {
        let length = memchr(b'"', &self.text.as_bytes()[quote + 1..]);
        Ok(quote + 2 + length.ok_or_else(|| never_closed(quote, "string"))?)
    }

    fn word_end(&self, from: usize) -> usize {
        from + self.text.as_bytes()[from..].iter().take_while(|&&byte| is_word_byte(byte)).count()
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b'$' | b'\\')
}

fn never_closed(offset: usize, what: &str) -> InputError {
    InputError::new(offset, format!("this {what} is never closed"))
}
