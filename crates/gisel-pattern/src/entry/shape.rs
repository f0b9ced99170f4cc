//! The pattern that an entry's tests amount to, from which its needs and inputs follow.

use std::collections::BTreeMap;
use std::sync::Arc;

use gisel_mir::{Flags, Opcode};

use super::{Action, Entry, Place, Test, TypeOf};
use crate::{Apply, Clause, Declaration, Edge, Input, Language, Line, Name, Pattern, Shape};

impl Declaration {
    /// The rule whose attempts are `entries`.
    pub fn of_entries(entries: Vec<Entry>) -> Self {
        // `wip_match_opcode` has no operands.
        let has_operands = |entry: &Entry| {
            !entry.listing.names.is_empty()
                || entry.all_tests().any(|it| !matches!(it, Test::Cpp(_)))
        };
        let language =
            if entries.iter().any(has_operands) { Language::TableGen } else { Language::Cpp };
        Self { language, clauses: entries.into_iter().map(clause).collect() }
    }
}

fn clause(entry: Entry) -> Clause {
    let root = BTreeMap::from([(Place { inst: 0, operand: 0 }, Name::ROOT)]);
    let bound = if entry.result_count(0) > 0 { root } else { BTreeMap::new() };
    let mut shaper = Shaper { entry: &entry, names: vec!["root".into()], bound };
    let patterns = vec![shaper.pattern(0)];
    let typed =
        entry.typed_places().filter_map(|place| shaper.bound.get(&place).copied()).collect();
    let names = shaper.names;
    Clause { patterns, guards: Vec::new(), apply: Apply::Entry(Arc::new(entry), typed), names }
}

impl Entry {
    /// The opcode of the matched instruction `inst`.
    pub fn opcode(&self, inst: usize) -> Opcode {
        let own = |test: &Test| match *test {
            Test::Opcode(of, opcode) if of == inst => Some(opcode),
            _ => None,
        };
        self.all_tests().find_map(own).unwrap_or(self.root)
    }

    /// The matched instruction that defines the register at `place`.
    pub fn source_of(&self, place: Place) -> Option<usize> {
        let mut sources = self.all_tests().filter(|test| matches!(test, Test::Source(_)));
        Some(sources.position(|test| *test == Test::Source(place))? + 1)
    }

    /// How many operands `inst` has at least, and at most.
    pub fn operand_counts(&self, inst: usize) -> [usize; 2] {
        let opcode = self.opcode(inst);
        let least = opcode.result_count() + opcode.input_count();
        let all = [least, if opcode.is_variadic() { usize::MAX } else { least }];
        self.all_tests().fold(all, |[least, most], test| match test {
            Test::OperandCount(of, counts) if *of == inst => {
                [least.max(*counts.start()), most.min(*counts.end())]
            }
            _ => [least, most],
        })
    }

    /// How many of them are results.
    pub fn result_count(&self, inst: usize) -> usize {
        let before_name = self.all_tests().find_map(|test| match test {
            Test::Intrinsic(place, _) if place.inst == inst => Some(place.operand),
            _ => None,
        });
        before_name.unwrap_or_else(|| match self.opcode(inst) {
            Opcode::UnmergeValues => self.operand_counts(inst)[0] - 1,
            opcode => opcode.result_count(),
        })
    }

    /// The operands whose type the table tests or notes.
    fn typed_places(&self) -> impl Iterator<Item = Place> {
        let noted = self.actions.iter().filter_map(|action| match action {
            Action::NewReg(_, TypeOf::Matched(place)) => Some(*place),
            _ => None,
        });
        noted.chain(self.all_tests().filter_map(|test| match test {
            Test::Type(place, _) => Some(*place),
            _ => None,
        }))
    }

    /// What the rule's author called the operand at `place`, as far as TableGen's comments tell.
    pub fn spelling(&self, place: Place) -> Option<&str> {
        let [inst, operand] = [place.inst, place.operand].map(|it| it.to_string());
        let copies = |line: &&Line| match (&*line.step, &line.arguments[..]) {
            ("GIR_RootToRootCopy", [at]) => (place.inst, at) == (0, &operand),
            ("GIR_Copy", [_, of, at]) => (of, at) == (&inst, &operand),
            _ => false,
        };
        let copied = self.listing.own.iter().find(copies).map(|line| &line.comment);
        let name = copied.or_else(|| self.listed_name(place))?.rsplit('.').next()?;
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_').then_some(name)
    }

    fn listed_name(&self, place: Place) -> Option<&String> {
        // There is none for an operand whose test has been moved up or dropped.
        let is_silent = |operand| {
            let place = Place { operand, ..place };
            let is_typed = |test: &Test| matches!(test, Test::Type(at, _) if *at == place);
            let is_shared = |test: &Test| matches!(test, Test::Constant(at, _) | Test::Same(at, _) if *at == place);
            (place.inst > 0 && operand == 0)
                || self.all_tests().any(is_typed)
                || self.shared.iter().any(is_shared)
        };
        let rank =
            (0..=place.operand).filter(|it| !is_silent(*it)).position(|it| it == place.operand)?;
        let mut own = self.listing.names.iter().filter(|(inst, _)| *inst == place.inst);
        own.nth(rank).map(|it| &it.1)
    }
}

struct Shaper<'e> {
    entry: &'e Entry,
    names: Vec<String>,
    bound: BTreeMap<Place, Name>,
}

impl Shaper<'_> {
    fn pattern(&mut self, inst: usize) -> Pattern {
        let entry = self.entry;
        let flags = entry.all_tests().map(|test| match *test {
            Test::Flags(of, flags) if of == inst => flags,
            _ => Flags::empty(),
        });
        let [least, most] = entry.operand_counts(inst);
        let inputs =
            (entry.result_count(inst)..least).map(|operand| self.input(Place { inst, operand }));
        Pattern {
            opcodes: vec![entry.opcode(inst)],
            flags: flags.collect(),
            has_one_use: false,
            inputs: inputs.collect(),
            is_open: most > least,
        }
    }

    fn input(&mut self, place: Place) -> Input {
        let name = self.name(place);
        let literal = self.entry.all_tests().find_map(|test| match *test {
            Test::Constant(at, value) | Test::Literal(at, value) if at == place => Some(value),
            _ => None,
        });
        let shape = match self.entry.source_of(place) {
            Some(source) => Shape::Inst(Edge::Nested, self.pattern(source)),
            None => literal.map_or(Shape::Any, Shape::Literal),
        };
        Input { name, shape }
    }

    fn name(&mut self, place: Place) -> Option<Name> {
        let Place { inst, operand } = place;
        let input = operand - self.entry.result_count(inst);
        if self.entry.opcode(inst).takes_register(input) == Some(false) {
            return None;
        }
        let repeated = self.entry.all_tests().find_map(|test| match test {
            Test::Same(at, first) if *at == place => self.bound.get(first).copied(),
            _ => None,
        });
        let name = repeated.or_else(|| {
            let name = Name(self.names.len().try_into().ok()?);
            let own =
                self.entry.spelling(place).filter(|it| !self.names.iter().any(|name| name == it));
            self.names.push(own.map_or_else(|| format!("v{}", name.0), String::from));
            Some(name)
        })?;
        self.bound.insert(place, name);
        Some(name)
    }
}
