//! The words, numbers and signs of a declaration.

use std::collections::HashMap;
use std::sync::LazyLock;

use gisel_ir::InputError;
use gisel_mir::{Opcode, Predicate};

use crate::declaration::{Hook, Value};

pub(super) type Parsed<T> = Result<T, InputError>;

const MAX_DEPTH: usize = 16;

/// A word that starts with a capital, and is spelled as in Rust.
#[derive(Clone, Copy)]
pub(super) enum Variant {
    Opcode(Opcode),
    Value(Value),
    Predicate(Predicate),
    Hook(Hook),
}

impl Variant {
    pub fn named(word: &str) -> Option<Self> {
        static ALL: LazyLock<HashMap<String, Variant>> = LazyLock::new(|| {
            let opcodes = Opcode::ALL.iter().map(|it| (format!("{it:?}"), Variant::Opcode(*it)));
            opcodes
                .chain(Value::ALL.map(|it| (format!("{it:?}"), Variant::Value(it))))
                .chain(Predicate::ALL.iter().map(|it| (format!("{it:?}"), Variant::Predicate(*it))))
                .chain(Hook::ALL.map(|it| (format!("{it:?}"), Variant::Hook(it))))
                .collect()
        });
        ALL.get(word).copied()
    }
}

pub(super) struct Tokens<'t> {
    text: &'t str,
    /// The next token, which is empty at the end, and all that follows it.
    next: &'t str,
    rest: &'t str,
    depth: usize,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Self {
        let mut tokens = Self { text, next: "", rest: text, depth: 0 };
        tokens.advance();
        tokens
    }

    fn advance(&mut self) {
        let rest = self.rest.trim_start();
        let word =
            rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
        let length = match rest.as_bytes() {
            _ if word > 0 => word,
            [b'=', b'>', ..] | [b'&', b'&', ..] | [b'.', b'.', ..] => 2,
            _ => rest.chars().next().map_or(0, char::len_utf8),
        };
        (self.next, self.rest) = rest.split_at(length);
    }

    pub fn peek(&self) -> &'t str {
        self.next
    }

    pub fn offset(&self) -> usize {
        self.text.len() - self.rest.len() - self.next.len()
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.next == token;
        if is_next {
            self.advance();
        }
        is_next
    }

    /// The empty token is the end.
    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        match self.eat(token) {
            true => Ok(()),
            false if token.is_empty() => Err(self.error("expected the end")),
            false => Err(self.error(format!("expected `{token}`"))),
        }
    }

    /// What `meaning` makes of the next token.
    pub fn word<T>(&mut self, what: &str, meaning: impl FnOnce(&'t str) -> Option<T>) -> Parsed<T> {
        let found = meaning(self.next);
        let found =
            found.ok_or_else(|| self.error(format!("expected {what}, not `{}`", self.next)))?;
        self.advance();
        Ok(found)
    }

    /// Takes the next token if it is a variant of which `meaning` makes something.
    pub fn variant<T>(&mut self, meaning: impl FnOnce(Variant) -> Option<T>) -> Option<T> {
        Variant::named(self.next).and_then(meaning).inspect(|_| self.advance())
    }

    pub fn number(&mut self) -> Parsed<Option<i64>> {
        let sign = if self.eat("-") { "-" } else { "" };
        let is_number = sign == "-" || self.next.starts_with(|c: char| c.is_ascii_digit());
        let parse = |digits| format!("{sign}{digits}").parse().ok();
        is_number.then(|| self.word("a number of 64 bits", parse)).transpose()
    }

    /// Enters a list of inputs.
    pub fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.error(format!("nesting is deeper than {MAX_DEPTH}")));
        }
        Ok(())
    }

    pub fn rise(&mut self) {
        self.depth -= 1;
    }

    pub fn error(&self, message: impl Into<String>) -> InputError {
        InputError::new(self.offset(), message)
    }
}
