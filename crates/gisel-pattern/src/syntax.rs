//! Reads a declaration. `docs/writing-rules.md` describes the text.

mod tokens;

use std::str::FromStr;

use gisel_ir::InputError;
use gisel_mir::{Flags, Opcode};

use self::tokens::{Parsed, Tokens, Variant};
use crate::declaration::{
    Apply, Built, Clause, Condition, Declaration, Edge, Guard, Hook, Input, Language, Name,
    Pattern, Shape,
};

/// Braces within braces double the patterns each time.
const MAX_PATTERNS: usize = 64;

impl FromStr for Declaration {
    type Err = InputError;

    fn from_str(text: &str) -> Parsed<Self> {
        let mut parser = Parser { tokens: Tokens::new(text), names: Vec::new(), bound: Vec::new() };
        let language = parser.language();
        let clauses = parser.separated(";", Parser::clause)?;
        parser.tokens.expect("")?;
        Ok(Self { language, clauses })
    }
}

struct Parser<'t> {
    tokens: Tokens<'t>,
    /// Those of the current clause.
    names: Vec<String>,
    /// Those of them that all its patterns bind.
    bound: Vec<Name>,
}

impl Parser<'_> {
    fn language(&mut self) -> Language {
        if self.tokens.eat("cpp") { Language::Cpp } else { Language::TableGen }
    }

    fn clause(&mut self) -> Parsed<Clause> {
        self.names = vec!["root".to_owned()];
        let start = self.tokens.offset();
        let patterns = self.separated("|", Self::patterns)?.concat();
        let inputs: Vec<_> = patterns.iter().map(Pattern::all_inputs).collect();
        if inputs.iter().any(|inputs| self.names.len() + inputs.len() > Name::LIMIT) {
            let message = format!("a pattern has at most {} names and inputs", Name::LIMIT);
            return Err(InputError::new(start, message));
        }
        let binds =
            |name: &Name| inputs.iter().all(|all| all.iter().any(|it| it.name == Some(*name)));
        let names = (1..self.names.len() as u8).map(Name);
        self.bound = names.filter(binds).chain([Name::ROOT]).collect();
        let guards =
            if self.tokens.eat("if") { self.separated("&&", Self::guard)? } else { Vec::new() };
        self.tokens.expect("=>")?;
        let apply = self.apply()?;
        Ok(Clause { patterns, guards, apply, names: std::mem::take(&mut self.names) })
    }

    /// One pattern as it is written, which braces make into several.
    fn patterns(&mut self) -> Parsed<Vec<Pattern>> {
        let start = self.tokens.offset();
        let opcodes = match self.tokens.eat("(") {
            true => self.enclosed("|", ")", Self::opcode)?,
            false => vec![self.opcode()?],
        };
        let mut flags = Flags::empty();
        while self.tokens.eat(".") {
            flags |= self.tokens.word("a flag", |word| Flags::from_name(&word.to_uppercase()))?;
        }
        let commutes = self.tokens.eat("{");
        let mut lists = vec![Vec::new()];
        let mut is_open = true;
        if commutes || self.tokens.eat("(") {
            (lists, is_open) = self.inputs(if commutes { "}" } else { ")" })?;
        }
        let count = lists[0].len();
        let is_wrong = |opcode: &&Opcode| {
            let takes = opcode.input_count();
            !opcode.is_variadic() && (count > takes || (count < takes && !is_open))
        };
        if let Some(opcode) = opcodes.iter().find(is_wrong) {
            let message = format!("{opcode} takes {} inputs, not {count}", opcode.input_count());
            return Err(InputError::new(start, message));
        }
        if commutes {
            if count < 2 {
                return Err(InputError::new(start, "braces need two inputs to swap"));
            }
            let mut swapped = lists.clone();
            swapped.iter_mut().for_each(|inputs| inputs.swap(count - 2, count - 1));
            lists.extend(swapped);
        }
        let pattern = |inputs| Pattern {
            opcodes: opcodes.clone(),
            flags,
            has_one_use: false,
            inputs,
            is_open,
        };
        Ok(lists.into_iter().map(pattern).collect())
    }

    /// Each list that the inputs up to `end` stand for, and whether more may follow.
    fn inputs(&mut self, end: &str) -> Parsed<(Vec<Vec<Input>>, bool)> {
        self.tokens.deepen()?;
        let mut lists = vec![Vec::new()];
        let is_open = loop {
            if self.tokens.eat("..") {
                break true;
            }
            let choices = self.input()?;
            if lists.len() * choices.len() > MAX_PATTERNS {
                return Err(self.tokens.error(format!("this is over {MAX_PATTERNS} patterns")));
            }
            let extend = |list: &Vec<Input>, input: &Input| {
                [&list[..], std::slice::from_ref(input)].concat()
            };
            lists =
                lists.iter().flat_map(|list| choices.iter().map(|it| extend(list, it))).collect();
            if !self.tokens.eat(",") {
                break false;
            }
        };
        self.tokens.expect(end)?;
        self.tokens.rise();
        Ok((lists, is_open))
    }

    fn input(&mut self) -> Parsed<Vec<Input>> {
        let word = self.tokens.peek();
        let is_name = word.starts_with(|c: char| c.is_ascii_lowercase())
            && !["def", "source", "one_use"].contains(&word);
        let name = is_name.then(|| self.new_name()).transpose()?;
        let is_any = if is_name { !self.tokens.eat("@") } else { self.tokens.eat("_") };
        let shapes = if is_any { vec![Shape::Any] } else { self.shapes()? };
        Ok(shapes.into_iter().map(|shape| Input { name, shape }).collect())
    }

    fn shapes(&mut self) -> Parsed<Vec<Shape>> {
        if let Some(literal) = self.tokens.number()? {
            return Ok(vec![Shape::Literal(literal)]);
        }
        let leaf = |variant| match variant {
            Variant::Value(value) => Some(Shape::Constant(value)),
            Variant::Predicate(predicate) => Some(Shape::Predicate(predicate)),
            _ => None,
        };
        if let Some(shape) = self.tokens.variant(leaf) {
            return Ok(vec![shape]);
        }
        let edge = match () {
            () if self.tokens.eat("def") => Edge::Def,
            () if self.tokens.eat("source") => Edge::Source,
            () => Edge::Nested,
        };
        let has_one_use = self.tokens.eat("one_use");
        let shape = |pattern| Shape::Inst(edge, Pattern { has_one_use, ..pattern });
        Ok(self.patterns()?.into_iter().map(shape).collect())
    }

    fn guard(&mut self) -> Parsed<Guard> {
        let holds = !self.tokens.eat("!");
        let start = self.tokens.offset();
        let question = self.tokens.word("a guard", Some)?;
        self.tokens.expect("(")?;
        let condition = match question {
            "one_use" => Condition::OneUse(self.name()?),
            "can_replace" => Condition::CanReplace(self.name()?, self.next_name()?),
            "same_type" => Condition::SameType(self.name()?, self.next_name()?),
            "scalar" => Condition::Scalar(self.name()?),
            "vector" => Condition::Vector(self.name()?),
            "pointer" => Condition::Pointer(self.name()?),
            "may_build" => {
                let opcode = self.opcode()?;
                self.tokens.expect(",")?;
                Condition::MayBuild(opcode, self.separated(",", Self::name)?)
            }
            "target" => Condition::Target(self.hook()?, self.next_name()?),
            "used_by" => Condition::UsedBy(self.separated("|", Self::opcode)?),
            "follows" => Condition::Follows(self.separated("|", Self::opcode)?),
            "jumps" => Condition::Jumps,
            _ => return Err(InputError::new(start, format!("`{question}` is not a guard"))),
        };
        self.tokens.expect(")")?;
        Ok(Guard { condition, holds })
    }

    fn apply(&mut self) -> Parsed<Apply> {
        if !self.tokens.eat("fn") {
            return Ok(Apply::Replace(self.language(), self.built()?));
        }
        // Which function it names is the macro's business.
        if self.tokens.peek().starts_with(|c: char| c.is_ascii_alphabetic()) {
            self.tokens.word("a function", Some)?;
        }
        Ok(Apply::Call(match self.tokens.eat("(") {
            true => self.enclosed(",", ")", Self::name)?,
            false => vec![Name::ROOT],
        }))
    }

    fn built(&mut self) -> Parsed<Built> {
        if let Some(value) = self.tokens.number()? {
            return Ok(Built::Int(value, self.type_source()?));
        }
        if self.tokens.peek().starts_with(|c: char| c.is_ascii_lowercase()) {
            return Ok(Built::Name(self.name()?));
        }
        let (start, opcode) = (self.tokens.offset(), self.opcode()?);
        let mut inputs = Vec::new();
        if self.tokens.eat("(") {
            self.tokens.deepen()?;
            while inputs.is_empty() || self.tokens.eat(",") {
                let is_register = opcode.takes_register(inputs.len()) != Some(false);
                inputs.push(if is_register { self.built()? } else { self.built_immediate()? });
            }
            self.tokens.expect(")")?;
            self.tokens.rise();
        }
        let takes = opcode.input_count();
        if opcode.result_count() != 1 || (inputs.len() != takes && !opcode.is_variadic()) {
            let message = format!("{opcode} does not make one value from {} inputs", inputs.len());
            return Err(InputError::new(start, message));
        }
        Ok(Built::Inst(opcode, inputs, self.type_source()?))
    }

    fn built_immediate(&mut self) -> Parsed<Built> {
        let predicate = self.tokens.variant(|variant| match variant {
            Variant::Predicate(predicate) => Some(Built::Predicate(predicate)),
            _ => None,
        });
        let immediate = predicate.or(self.tokens.number()?.map(Built::Imm));
        immediate.ok_or_else(|| self.tokens.error("expected a number or a predicate"))
    }

    /// `: x`, as TableGen's `GITypeOf`.
    fn type_source(&mut self) -> Parsed<Name> {
        if self.tokens.eat(":") { self.name() } else { Ok(Name::ROOT) }
    }

    fn opcode(&mut self) -> Parsed<Opcode> {
        self.tokens.word("an opcode, such as `Add`", |word| match Variant::named(word)? {
            Variant::Opcode(opcode) => Some(opcode),
            _ => None,
        })
    }

    fn hook(&mut self) -> Parsed<Hook> {
        self.tokens.word("a hook, such as `FastFma`", |word| match Variant::named(word)? {
            Variant::Hook(hook) => Some(hook),
            _ => None,
        })
    }

    fn new_name(&mut self) -> Parsed<Name> {
        if self.names.len() >= Name::LIMIT {
            return Err(self.tokens.error(format!("a clause has at most {} names", Name::LIMIT)));
        }
        let word =
            self.tokens.word("a name other than `root`", |it| (it != "root").then_some(it))?;
        let known = self.names.iter().position(|name| name == word);
        self.names.extend(known.is_none().then(|| word.to_owned()));
        Ok(Name(known.unwrap_or(self.names.len() - 1) as u8))
    }

    fn name(&mut self) -> Parsed<Name> {
        let find =
            |word| self.bound.iter().find(|name| self.names[usize::from(name.0)] == word).copied();
        self.tokens.word("a name that every pattern binds", find)
    }

    fn next_name(&mut self) -> Parsed<Name> {
        self.tokens.expect(",")?;
        self.name()
    }

    fn separated<T>(
        &mut self,
        separator: &str,
        item: fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.tokens.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn enclosed<T>(
        &mut self,
        separator: &str,
        end: &str,
        item: fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let items = self.separated(separator, item)?;
        self.tokens.expect(end).map(|()| items)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_stand_for_both_orders_and_the_written_one_is_first() {
        let patterns = |text: &str| text.parse::<Declaration>().unwrap().clauses.remove(0).patterns;
        assert_eq!(
            patterns("And{Or{x, 1}, 2} => x"),
            patterns(
                "And(Or(x, 1), 2) | And(Or(1, x), 2) | And(2, Or(x, 1)) | And(2, Or(1, x)) => x"
            )
        );
    }

    #[test]
    fn a_faulty_declaration_is_refused_with_its_place_and_cause() {
        let (deep, wide) = ("Fneg(".repeat(100_000), "Add{x, ".repeat(8) + "x" + &"}".repeat(8));
        for (text, offset, cause) in [
            ("Ad(x, 0) => x", 0, "expected an opcode"),
            ("Add(x) => x", 0, "G_ADD takes 2 inputs, not 1"),
            ("Add.nws(x, 0) => x", 4, "expected a flag"),
            ("Add(x, 0) | Sub(y, 0) => x", 25, "every pattern binds"),
            ("Add(x, 0) if small(x) => x", 13, "`small` is not a guard"),
            ("Add(x, y) => Icmp(x, y)", 18, "a number or a predicate"),
            ("Add(x, y) => Uaddo(x, y)", 13, "does not make one value"),
            ("Add(x, 0) => x y", 15, "expected the end"),
            (&deep, 85, "deeper than 16"),
            (&wide, 64, "over 64 patterns"),
        ] {
            let error = text.parse::<Declaration>().unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
            assert_eq!(error.offset(), offset, "{error}");
        }
    }
}
