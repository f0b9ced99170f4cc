//! Turns idioms into instructions.
//!
//! Types flow both ways. Each expression is told which type its user would like, and gives that
//! type unless it has one of its own. An idiom whose random choices do not fit together stops with
//! a [`Misfit`]; what it has emitted by then is valid, merely unused.

mod builtin;
mod control;
mod instruction;
mod near_miss;
mod signature;

use std::mem;

use rand::Rng;
use rand::seq::IndexedRandom;

pub(super) use self::signature::has_own_signature;
use super::builder::{Builder, Reg};
use super::syntax::{Definition, Expr, Family, Idiom};
use super::ty::Ty;

/// Why an expansion stopped.
pub(super) type Misfit = String;
type Expanded<T = Value> = Result<T, Misfit>;

#[derive(Clone, Debug)]
enum Value {
    Nothing,
    Reg(Reg),
    Int(i128),
    Float(f64),
    Type(Ty),
    /// Without `G_`, and with flags.
    Opcode(String, Vec<String>),
    Verbatim(String),
    /// Among operands, a list stands for its items.
    List(Vec<Value>),
}

/// What a function is made of.
pub(super) struct Vocabulary<'a> {
    /// Definitions that every idiom sees. The first file that has a name wins.
    pub shared: Vec<&'a Family>,
    pub idioms: Vec<(&'a Family, &'a Idiom)>,
    /// The percentage of statements that are idioms, rather than the profile's `statement`.
    pub idiom_percent: u32,
    /// Whether a jump to the next block is left out, as it is above `-O0`.
    pub falls_through: bool,
}

pub(super) struct Expander<'a> {
    pub builder: Builder,
    vocabulary: &'a Vocabulary<'a>,
    /// No statement starts once the function has this many instructions.
    size: usize,
    frame: Frame<'a>,
    /// Expressions that are being evaluated.
    depth: usize,
}

/// The state of one statement.
#[derive(Default)]
struct Frame<'a> {
    /// The file of the idiom, if this is one.
    family: Option<&'a Family>,
    variables: Vec<(&'a str, Value)>,
    /// Upper-case definitions, which are chosen once.
    types: Vec<(&'a str, Value)>,
    is_near_miss: bool,
    steps: usize,
}

const MAX_DEPTH: usize = 100;
const MAX_STEPS: usize = 20_000;
const NEAR_MISS_PERCENT: u32 = 35;

impl<'a> Expander<'a> {
    pub fn new(builder: Builder, vocabulary: &'a Vocabulary<'a>, size: usize) -> Self {
        Expander { builder, vocabulary, size, frame: Frame::default(), depth: 0 }
    }

    /// Writes the whole body.
    pub fn function(&mut self) {
        self.run_definition("prologue");
        // Bounded, in case every statement is a misfit.
        for _ in 0..self.size.saturating_mul(10) {
            if self.builder.instructions >= self.size {
                break;
            }
            self.statement();
        }
        self.builder.terminate(self.builder.current_block(), "RET_ReallyLR");
    }

    fn statement(&mut self) {
        let vocabulary = self.vocabulary;
        let wants_idiom = self.builder.chance(vocabulary.idiom_percent);
        match vocabulary.idioms.choose(&mut self.builder.rng).filter(|_| wants_idiom) {
            Some((family, idiom)) => {
                let is_near_miss = self.builder.chance(NEAR_MISS_PERCENT);
                // A misfit only wastes a turn.
                let _ = self.idiom(family, idiom, is_near_miss);
            }
            None => self.run_definition("statement"),
        }
    }

    pub fn idiom(&mut self, family: &'a Family, idiom: &'a Idiom, miss: bool) -> Expanded<()> {
        self.run(
            Frame { family: Some(family), is_near_miss: miss, ..Frame::default() },
            &idiom.body,
        )
    }

    fn run_definition(&mut self, name: &str) {
        let definition = self.vocabulary.shared.iter().find_map(|f| f.definitions.get(name));
        let _ = self.run(Frame::default(), &definition.expect("a profile defines this").body);
    }

    fn run(&mut self, frame: Frame<'a>, body: &'a Expr) -> Expanded<()> {
        let outer = mem::replace(&mut self.frame, frame);
        let result = self.eval(body, None).map(|value| self.keep(value));
        self.frame = outer;
        result
    }

    /// Makes the result of a statement live, as a rule, and offers it to later statements.
    fn keep(&mut self, value: Value) {
        match value {
            Value::Reg(reg) => {
                if self.builder.chance(96) {
                    self.builder.keep(reg);
                }
                if self.builder.chance(40) {
                    self.builder.share(reg);
                }
            }
            Value::List(values) => values.into_iter().for_each(|value| self.keep(value)),
            _ => {}
        }
    }

    fn eval(&mut self, expr: &'a Expr, want: Option<Ty>) -> Expanded {
        self.frame.steps += 1;
        if self.depth >= MAX_DEPTH || self.frame.steps > MAX_STEPS {
            return Err("it does not end".to_owned());
        }
        self.depth += 1;
        let value = self.eval_within_limits(expr, want);
        self.depth -= 1;
        value
    }

    fn eval_within_limits(&mut self, expr: &'a Expr, want: Option<Ty>) -> Expanded {
        match expr {
            Expr::Int(value) => Ok(Value::Int(*value)),
            Expr::Float(value) => Ok(Value::Float(*value)),
            Expr::Type(ty) => Ok(Value::Type(*ty)),
            Expr::Verbatim(text) => Ok(Value::Verbatim(text.clone())),
            Expr::Name(name) => self.name(name, want),
            Expr::Choice(choices) => {
                let chosen = choices.choose_weighted(&mut self.builder.rng, |choice| choice.1);
                self.eval(&chosen.map_err(|error| error.to_string())?.0, want)
            }
            Expr::Binary(operator, left, right) => {
                let (left, right) = (self.eval(left, want)?, self.eval(right, want)?);
                self.arithmetic(operator, left, right)
            }
            Expr::Flagged(opcode, flag) => {
                let (opcode, mut flags) = self.opcode(opcode)?;
                flags.push(flag.clone());
                Ok(Value::Opcode(opcode, flags))
            }
            Expr::Call(callee, arguments) => self.call(callee, arguments, want),
            Expr::Typed(value, ty) => {
                let ty = self.ty(ty, want)?;
                self.reg_of_type(value, ty).map(Value::Reg)
            }
            Expr::Bind(names, value) => {
                let values = match self.eval(value, None)? {
                    value if names.len() == 1 => vec![value],
                    Value::List(values) if values.len() == names.len() => values,
                    _ => return Err(format!("expected {} values", names.len())),
                };
                self.frame.variables.extend(names.iter().map(String::as_str).zip(values));
                Ok(Value::Nothing)
            }
            Expr::Sequence(statements) => {
                let (last, others) = statements.split_last().expect("a sequence is not empty");
                for statement in others {
                    let value = self.eval(statement, None)?;
                    self.keep(value);
                }
                self.eval(last, want)
            }
        }
    }

    fn name(&mut self, name: &'a str, want: Option<Ty>) -> Expanded {
        let mut bound = self.frame.variables.iter().rev().chain(&self.frame.types);
        if let Some((_, value)) = bound.find(|(bound, _)| *bound == name) {
            return Ok(value.clone());
        }
        let is_upper_case = name.starts_with(char::is_uppercase);
        if let Some(definition) = self.definition(name) {
            let value = self.apply(name, definition, &[], want)?;
            if is_upper_case {
                self.frame.types.push((name, value.clone()));
            }
            return Ok(value);
        }
        if is_upper_case {
            return Ok(Value::Opcode(name.trim_start_matches("G_").to_owned(), Vec::new()));
        }
        // Otherwise a misspelt definition would pass for an input.
        if name.trim_end_matches(|c: char| c.is_ascii_digit()).len() > 1 {
            return Err(format!("`{name}` is not defined; an input is one letter, such as `x`"));
        }
        let ty = self.or_default(want, "T")?;
        let is_unknown = self.builder.chance(70);
        let input = if is_unknown { self.builder.unknown(ty) } else { self.builder.any(ty) };
        self.frame.variables.push((name, Value::Reg(input)));
        Ok(Value::Reg(input))
    }

    fn definition(&self, name: &str) -> Option<&'a Definition> {
        let mut families = self.frame.family.iter().chain(&self.vocabulary.shared);
        families.find_map(|family| family.definitions.get(name))
    }

    fn call(&mut self, callee: &'a Expr, arguments: &'a [Expr], want: Option<Ty>) -> Expanded {
        if let Expr::Name(name) = callee {
            if let Some(definition) = self.definition(name).filter(|d| !d.parameters.is_empty()) {
                return self.apply(name, definition, arguments, want);
            }
            if let Some(value) = self.builtin(name, arguments, want)? {
                return Ok(value);
            }
        }
        let (opcode, flags) = self.opcode(callee)?;
        self.instruction(&opcode, flags, arguments, want).map_err(|misfit| {
            if misfit.starts_with("G_") { misfit } else { format!("G_{opcode}: {misfit}") }
        })
    }

    fn apply(
        &mut self,
        name: &str,
        definition: &'a Definition,
        arguments: &'a [Expr],
        want: Option<Ty>,
    ) -> Expanded {
        if arguments.len() != definition.parameters.len() {
            return Err(format!("expected `{name}({})`", definition.parameters.join(", ")));
        }
        let values = arguments.iter().map(|argument| self.eval(argument, want));
        let values: Vec<_> = values.collect::<Expanded<_>>()?;
        let outer = self.frame.variables.len();
        self.frame.variables.extend(definition.parameters.iter().map(String::as_str).zip(values));
        let value = self.eval(&definition.body, want);
        self.frame.variables.truncate(outer);
        value
    }

    fn arithmetic(&mut self, operator: &str, left: Value, right: Value) -> Expanded {
        Ok(Value::Int(match (left, operator, right) {
            (Value::Int(0), "-", Value::Float(value)) => return Ok(Value::Float(-value)),
            (Value::Int(a), "+", Value::Int(b)) => a.wrapping_add(b),
            (Value::Int(a), "-", Value::Int(b)) => a.wrapping_sub(b),
            (Value::Int(a), "*", Value::Int(b)) => a.wrapping_mul(b),
            (Value::Int(a), "/", Value::Int(b)) if b != 0 => a.wrapping_div(b),
            (Value::Int(a), "<<", Value::Int(b)) => a.unbounded_shl(b.try_into().unwrap_or(128)),
            (Value::Int(a), "..", Value::Int(b)) if a < b => self.builder.rng.random_range(a..b),
            (left, _, right) => {
                return Err(format!("cannot compute {left:?} {operator} {right:?}"));
            }
        }))
    }

    /// The type `want`, or else the one called `name`.
    fn or_default(&mut self, want: Option<Ty>, name: &'static str) -> Expanded<Ty> {
        match want.map_or_else(|| self.name(name, None), |ty| Ok(Value::Type(ty)))? {
            Value::Type(ty) => Ok(ty),
            _ => Err(format!("`{name}` is not a type")),
        }
    }

    fn ty(&mut self, expr: &'a Expr, want: Option<Ty>) -> Expanded<Ty> {
        match self.eval(expr, want)? {
            Value::Type(ty) | Value::Reg(Reg { ty, .. }) => Ok(ty),
            other => Err(format!("expected a type, not {other:?}")),
        }
    }

    fn int(&mut self, expr: &'a Expr, want: Option<Ty>) -> Expanded<i128> {
        match self.eval(expr, want)? {
            Value::Int(value) => Ok(value),
            other => Err(format!("expected an integer, not {other:?}")),
        }
    }

    fn opcode(&mut self, expr: &'a Expr) -> Expanded<(String, Vec<String>)> {
        match self.eval(expr, None)? {
            Value::Opcode(opcode, flags) => Ok((opcode, flags)),
            other => Err(format!("expected an opcode, not {other:?}")),
        }
    }

    fn reg(&mut self, expr: &'a Expr, want: Option<Ty>) -> Expanded<Reg> {
        let value = self.eval(expr, want)?;
        self.materialize(value, want)
    }

    fn reg_of_type(&mut self, expr: &'a Expr, ty: Ty) -> Expanded<Reg> {
        let reg = self.reg(expr, Some(ty))?;
        if reg.ty == ty { Ok(reg) } else { Err(format!("expected {ty}, not {}", reg.ty)) }
    }

    /// Makes a number a constant.
    fn materialize(&mut self, value: Value, want: Option<Ty>) -> Expanded<Reg> {
        match value {
            Value::Reg(reg) => Ok(reg),
            Value::Int(value) => {
                let ty = self.or_default(want, "T")?;
                Ok(self.builder.int(ty, value))
            }
            Value::Float(value) => match self.or_default(want, "F")? {
                ty if ty.can_be_float() => Ok(self.builder.float(ty, value)),
                ty => Err(format!("{ty} cannot hold {value:?}")),
            },
            other => Err(format!("expected a register or a number, not {other:?}")),
        }
    }
}
