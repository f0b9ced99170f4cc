//! Reads declarations, `if (…) return …;` and a last `return` as one expression.

use super::value::{IntType, Value};
use super::{Expression, functions};

/// A variable is put in wherever it is named, so its tokens count each time.
const MAX_TOKENS: usize = 2_000;
const MAX_DEPTH: usize = 64;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 6] =
    [&["||"], &["&&"], &["==", "!="], &["<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"]];

/// Types that hold their value as it is.
const PLAIN_TYPES: [&str; 6] =
    ["auto", "Register", "LLT", "APInt", "CmpInst::Predicate", "std::optional"];

pub(super) fn read(code: &str) -> Option<Expression> {
    let tokens = tokens(code)?;
    let mut parser = Parser { rest: &tokens, variables: Vec::new(), spent: 0, depth: 0 };
    parser.statements().filter(|_| parser.rest.is_empty())
}

fn tokens(mut code: &str) -> Option<Vec<&str>> {
    let mut tokens = Vec::new();
    while let Some(first) = code.chars().next() {
        let word = |is_part: fn(char) -> bool| code.find(|c| !is_part(c)).unwrap_or(code.len());
        let length = match first {
            '/' if code.starts_with("//") => code.find('\n').unwrap_or(code.len()),
            '/' if code.starts_with("/*") => code.find("*/")? + 2,
            '0'..='9' => word(|c| c.is_ascii_alphanumeric() || c == '.'),
            'a'..='z' | 'A'..='Z' | '_' => word(|c| c.is_ascii_alphanumeric() || "_:".contains(c)),
            _ => {
                let pairs = ["&&", "||", "==", "!=", "<=", ">=", "->", "++", "--", "<<", ">>"];
                pairs
                    .iter()
                    .find(|it| code.starts_with(**it))
                    .map_or(first.len_utf8(), |it| it.len())
            }
        };
        let token;
        (token, code) = code.split_at(length);
        let is_blank = first.is_whitespace() || (first == '/' && length > 1);
        tokens.extend((!is_blank).then(|| token.trim_start_matches("llvm::")));
    }
    Some(tokens)
}

struct Parser<'t> {
    rest: &'t [&'t str],
    /// Each with its value, and the tokens of that.
    variables: Vec<(&'t str, Expression, usize)>,
    spent: usize,
    depth: usize,
}

impl<'t> Parser<'t> {
    fn next(&mut self) -> Option<&'t str> {
        self.spent += 1;
        self.rest.split_off_first().copied().filter(|_| self.spent < MAX_TOKENS)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.first() == Some(&token) && self.next().is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn until(&mut self, end: &str) -> Option<Expression> {
        self.expression().filter(|_| self.eat(end))
    }

    fn statements(&mut self) -> Option<Expression> {
        while !matches!(*self.rest.first()?, "return" | "if") {
            self.declaration()?;
        }
        if self.eat("return") {
            return self.until(";");
        }
        self.expect("if").and(self.expect("("))?;
        let (condition, has_braces) = (self.until(")")?, self.eat("{"));
        let early = self.expect("return").and_then(|()| self.until(";"))?;
        (!has_braces || self.eat("}")).then_some(())?;
        Some(choice(condition, early, self.statements()?))
    }

    fn declaration(&mut self) -> Option<()> {
        self.eat("const");
        let ty = self.next()?;
        if ty == "std::optional" {
            self.expect("<")?;
            self.next().filter(|it| ["APInt", "ValueAndVReg"].contains(it))?;
            self.expect(">")?;
        }
        self.eat("&");
        let (name, start) = (self.next()?, self.spent);
        let mut value = self.expect("=").and_then(|()| self.until(";"))?;
        if !PLAIN_TYPES.contains(&ty) {
            value = call(&format!("({ty})"), vec![value])?;
        }
        self.variables.push((name, value, self.spent - start));
        Some(())
    }

    fn expression(&mut self) -> Option<Expression> {
        self.binary(0)
    }

    fn binary(&mut self, level: usize) -> Option<Expression> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|it| self.eat(it)) {
            let right = self.binary(level + 1)?;
            let truth = |right| call("(bool)", vec![right]);
            left = match *operator {
                "||" => choice(left, Expression::Value(true.into()), truth(right)?),
                "&&" => choice(left, truth(right)?, Expression::Value(false.into())),
                _ => call(operator, vec![left, right])?,
            };
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Expression> {
        self.depth = Some(self.depth + 1).filter(|depth| *depth < MAX_DEPTH)?;
        let value = match ["!", "-", "*"].into_iter().find(|it| self.eat(it)) {
            Some(operator) => call(operator, vec![self.unary()?]),
            None => self.postfix(),
        };
        self.depth -= 1;
        value
    }

    fn postfix(&mut self) -> Option<Expression> {
        let mut value = self.primary()?;
        while let Some(access) = [".", "->"].into_iter().find(|it| self.eat(it)) {
            let mut arguments = vec![if access == "->" { call("*", vec![value])? } else { value }];
            let member = self.next()?;
            if self.eat("(") {
                arguments.extend(self.list(")")?);
            }
            value = call(&format!(".{member}"), arguments)?;
        }
        Some(value)
    }

    fn primary(&mut self) -> Option<Expression> {
        match self.next()? {
            "(" => self.until(")"),
            "{" => call("{}", self.list("}")?),
            "State" => {
                [".", "MIs", "["].into_iter().try_for_each(|token| self.expect(token))?;
                self.next()?.parse().ok().filter(|_| self.eat("]")).map(Expression::Matched)
            }
            word if word.starts_with(|c: char| c.is_ascii_digit()) => {
                number(word).map(Expression::Value)
            }
            word if self.eat("(") => call(word, self.list(")")?),
            word => match self.variables.iter().rfind(|variable| variable.0 == word) {
                Some((_, value, tokens)) => {
                    self.spent += tokens;
                    Some(value.clone())
                }
                None => functions::constant(word).map(Expression::Value),
            },
        }
    }

    fn list(&mut self, end: &str) -> Option<Vec<Expression>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            (items.is_empty() || self.eat(",")).then_some(())?;
            items.push(self.expression()?);
        }
        Some(items)
    }
}

fn call(name: &str, arguments: Vec<Expression>) -> Option<Expression> {
    Some(Expression::Call(functions::named(name)?, arguments))
}

fn choice(condition: Expression, yes: Expression, no: Expression) -> Expression {
    Expression::Choice(Box::new([condition, yes, no]))
}

/// A decimal `int` or a `double`. Other spellings have types of their own.
fn number(word: &str) -> Option<Value> {
    if word.contains('.') {
        return word.parse().ok().map(Value::Double);
    }
    word.parse::<i32>()
        .ok()
        .filter(|_| word == "0" || !word.starts_with('0'))
        .map(|it| IntType::Int.of(it))
}
