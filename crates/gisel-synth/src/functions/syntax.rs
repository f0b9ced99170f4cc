//! Reads idiom files. `docs/synthetic-streams.md` describes the language.

use std::collections::BTreeMap;

use gisel_ir::InputError;

use super::ty::Ty;

#[derive(Clone, Debug)]
pub(super) enum Expr {
    Int(i128),
    Float(f64),
    Type(Ty),
    /// `"text"`, an operand that is printed as it stands.
    Verbatim(String),
    Name(String),
    /// `a@3 | b`, with the weights.
    Choice(Vec<(Expr, u32)>),
    /// Prefix operators have a left side too: `-x` is `0 - x`, and `~x` is `-1 - x`.
    Binary(&'static str, Box<Expr>, Box<Expr>),
    /// `ADD.nuw`
    Flagged(Box<Expr>, String),
    Call(Box<Expr>, Vec<Expr>),
    /// `x:T`
    Typed(Box<Expr>, Box<Expr>),
    /// `a, b = value`
    Bind(Vec<String>, Box<Expr>),
    /// `a; b`
    Sequence(Vec<Expr>),
}

/// `name(parameters) = body`
#[derive(Clone, Debug)]
pub(super) struct Definition {
    pub parameters: Vec<String>,
    pub body: Expr,
}

/// `name: body`
#[derive(Clone, Debug)]
pub(super) struct Idiom {
    pub name: String,
    /// Where it starts in its file.
    pub offset: usize,
    pub body: Expr,
}

/// One file.
#[derive(Clone, Debug, Default)]
pub(super) struct Family {
    pub definitions: BTreeMap<String, Definition>,
    pub idioms: Vec<Idiom>,
}

type Parsed<T> = Result<T, InputError>;

const MAX_NESTING: usize = 64;
/// From the loosest to the tightest.
const OPERATORS: &[&[&str]] = &[&[".."], &["<<"], &["+", "-"], &["*", "/"]];

pub(super) fn parse(text: &str) -> Parsed<Family> {
    let mut family = Family::default();
    let mut parser = Parser { text, at: 0, nesting: 0 };
    loop {
        parser.skip_blanks();
        if parser.rest().is_empty() {
            return Ok(family);
        }
        if !parser.eat("\n") {
            parser.item(&mut family)?;
        }
    }
}

#[derive(Clone, Copy)]
struct Parser<'t> {
    text: &'t str,
    at: usize,
    /// A bound on the depth of the expression being read.
    nesting: usize,
}

impl<'t> Parser<'t> {
    fn item(&mut self, family: &mut Family) -> Parsed<()> {
        let (offset, name) = (self.at, self.name()?);
        if self.eat(":") {
            family.idioms.push(Idiom { name, offset, body: self.sequence()? });
        } else {
            let parameters = if self.eat("(") { self.arguments(Self::name)? } else { Vec::new() };
            if !self.eat("=") {
                return self.expected("`:` for an idiom, or `=` for a definition");
            }
            family.definitions.insert(name, Definition { parameters, body: self.sequence()? });
        }
        if self.eat("\n") || self.rest().is_empty() { Ok(()) } else { self.expected("`;`") }
    }

    fn sequence(&mut self) -> Parsed<Expr> {
        let mut statements = self.separated(";", Self::statement)?;
        Ok(if statements.len() == 1 { statements.remove(0) } else { Expr::Sequence(statements) })
    }

    fn statement(&mut self) -> Parsed<Expr> {
        let mut ahead = *self;
        match ahead.separated(",", Self::name) {
            Ok(names) if ahead.eat("=") => {
                *self = ahead;
                Ok(Expr::Bind(names, self.choice()?.into()))
            }
            _ => self.choice(),
        }
    }

    fn choice(&mut self) -> Parsed<Expr> {
        let mut choices = self.separated("|", |parser| {
            let expr = parser.binary(0)?;
            if !parser.eat("@") {
                return Ok((expr, 1));
            }
            match parser.word().parse::<u16>() {
                Ok(weight @ 1..) => Ok((expr, weight.into())),
                _ => parser.expected("a weight from 1 to 65535"),
            }
        })?;
        Ok(if choices.len() == 1 { choices.remove(0).0 } else { Expr::Choice(choices) })
    }

    fn binary(&mut self, level: usize) -> Parsed<Expr> {
        let outer = self.nesting;
        let mut expr;
        if let Some(operators) = OPERATORS.get(level) {
            expr = self.binary(level + 1)?;
            while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
                self.deepen()?;
                expr = Expr::Binary(operator, expr.into(), self.binary(level + 1)?.into());
            }
        } else {
            expr = self.prefixed()?;
            while self.eat(":") {
                self.deepen()?;
                expr = Expr::Typed(expr.into(), self.prefixed()?.into());
            }
        }
        self.nesting = outer;
        Ok(expr)
    }

    fn prefixed(&mut self) -> Parsed<Expr> {
        self.deepen()?;
        for (prefix, minuend) in [("-", 0), ("~", -1)] {
            if self.eat(prefix) {
                return Ok(Expr::Binary("-", Expr::Int(minuend).into(), self.prefixed()?.into()));
            }
        }
        let mut expr = self.primary()?;
        while !self.rest().starts_with("..") && self.rest().starts_with('.') {
            self.at += 1;
            self.deepen()?;
            expr = Expr::Flagged(expr.into(), self.name()?);
        }
        Ok(if self.eat("(") {
            Expr::Call(expr.into(), self.arguments(Self::choice)?)
        } else {
            expr
        })
    }

    fn primary(&mut self) -> Parsed<Expr> {
        if self.eat("(") {
            let expr = self.sequence()?;
            return if self.eat(")") { Ok(expr) } else { self.expected("`)`") };
        }
        if self.eat("\"") {
            let line = self.rest().lines().next().unwrap_or_default();
            let Some((text, _)) = line.split_once('"') else { return self.expected("`\"`") };
            self.at += text.len() + 1;
            return Ok(Expr::Verbatim(text.to_owned()));
        }
        if self.rest().starts_with(|c: char| c.is_ascii_digit()) {
            return self.number();
        }
        let name = self.name().or_else(|_| self.expected("a value"))?;
        Ok(Ty::named(&name).map_or(Expr::Name(name), Expr::Type))
    }

    fn number(&mut self) -> Parsed<Expr> {
        let start = *self;
        let whole = self.word();
        let number = if !self.rest().starts_with("..") && self.rest().starts_with('.') {
            self.at += 1;
            format!("{whole}.{}", self.word()).parse().ok().map(Expr::Float)
        } else if let Some(digits) = whole.strip_prefix("0x") {
            i128::from_str_radix(digits, 16).ok().map(Expr::Int)
        } else {
            whole.parse().ok().map(Expr::Int)
        };
        number.map_or_else(|| start.expected("a number"), Ok)
    }

    /// The items up to and including a closing parenthesis.
    fn arguments<T>(&mut self, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.eat(")") {
            return Ok(Vec::new());
        }
        let items = self.separated(",", item)?;
        if self.eat(")") { Ok(items) } else { self.expected("`,` or `)`") }
    }

    fn separated<T>(
        &mut self,
        separator: &str,
        item: fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn name(&mut self) -> Parsed<String> {
        self.skip_blanks();
        if !self.rest().starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            return self.expected("a name");
        }
        Ok(self.word().to_owned())
    }

    fn word(&mut self) -> &'t str {
        let rest = self.rest();
        let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
        self.at += end;
        &rest[..end]
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip_blanks();
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    /// Skips spaces, comments, and the line break before an indented line.
    fn skip_blanks(&mut self) {
        loop {
            let rest = self.rest();
            self.at += match rest.as_bytes() {
                [b' ' | b'\t' | b'\r', ..] | [b'\n', b' ' | b'\t', ..] => 1,
                [b'#', ..] => rest.find('\n').unwrap_or(rest.len()),
                _ => return,
            };
        }
    }

    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    fn deepen(&mut self) -> Parsed<()> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(InputError::new(self.at, format!("nesting is deeper than {MAX_NESTING}")));
        }
        Ok(())
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        Err(InputError::new(self.at, format!("expected {what}")))
    }
}

/// Reads a file that comes with the lab, and so cannot be at fault.
pub(super) fn built_in(name: &str, text: &str) -> Family {
    parse(text).unwrap_or_else(|error| panic!("{}", located(name, text, &error)))
}

pub(super) fn located(name: &str, text: &str, error: &InputError) -> String {
    format!("{name}.idioms:{}: {error}", text[..error.offset()].split('\n').count())
}
