//! The order in which TableGen puts the patterns of one opcode.

use std::cmp::Reverse;

use gisel_mir::Opcode;

use crate::declaration::{Apply, Built, Edge, Language, Name, Pattern, Shape};

/// The lesser of two is tried first, and of equal ones the rule with the lower id.
///
/// Roots with fewer operands come first, so rules in C++, which have none, lead. Then operands
/// decide from left to right: the one with more tests wins, or else the one with the better test.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Priority {
    operand_count: usize,
    lacks_result_test: bool,
    inputs: Vec<Tests>,
}

/// What the table tests of one operand.
type Tests = (Reverse<usize>, Vec<Test>);

/// From the best to the worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Test {
    RepeatedName,
    /// More operands win, and then the opcode that is first in the alphabet.
    Inst(Reverse<usize>, &'static str, Vec<Tests>),
    Literal,
    Constant(Vec<Tests>),
    /// The table notes its type for the result, and that counts as a test.
    Type,
}

impl Priority {
    pub(crate) fn new(language: Language, root: Opcode, pattern: &Pattern, apply: &Apply) -> Self {
        if language == Language::Cpp {
            return Self { operand_count: 0, lacks_result_test: true, inputs: Vec::new() };
        }
        let mut names = Names::default();
        match apply {
            Apply::Replace(Language::TableGen, Built::Inst(_, inputs, _)) => {
                names.note_types(inputs)
            }
            Apply::Entry(_, typed) => names.typed.clone_from(typed),
            _ => {}
        }
        Self {
            operand_count: operand_count(root, pattern),
            lacks_result_test: !names.typed.contains(&Name::ROOT),
            inputs: tests_of(root, pattern, &mut names),
        }
    }

    /// Whether the table tests none of the operands.
    pub(crate) fn is_bare(&self) -> bool {
        self.inputs.iter().all(|(_, tests)| tests.is_empty())
    }
}

#[derive(Default)]
struct Names {
    seen: Vec<Name>,
    /// Those whose type the result takes.
    typed: Vec<Name>,
}

impl Names {
    fn note_types(&mut self, values: &[Built]) {
        for value in values {
            if let Built::Int(_, name) | Built::Inst(_, _, name) = value {
                self.typed.push(*name);
            }
            if let Built::Inst(_, inputs, _) = value {
                self.note_types(inputs);
            }
        }
    }
}

/// `GIVariadic` counts as one.
fn operand_count(opcode: Opcode, pattern: &Pattern) -> usize {
    opcode.result_count()
        + match opcode.is_variadic() {
            true if pattern.is_open => pattern.inputs.len().max(1),
            true => pattern.inputs.len(),
            false => opcode.input_count(),
        }
}

fn tests_of(opcode: Opcode, pattern: &Pattern, names: &mut Names) -> Vec<Tests> {
    let mut all = Vec::new();
    for input in &pattern.inputs {
        let mut tests = Vec::new();
        let is_among = |list: &[Name]| input.name.is_some_and(|name| list.contains(&name));
        let (is_repeated, is_typed) = (is_among(&names.seen), is_among(&names.typed));
        tests.extend(is_repeated.then_some(Test::RepeatedName));
        names.seen.extend(input.name);
        tests.extend(match &input.shape {
            Shape::Literal(_) | Shape::Predicate(_) => Some(Test::Literal),
            Shape::Inst(Edge::Nested, nested) => Some(nested_test(nested, names)),
            Shape::Any | Shape::Constant(_) | Shape::Inst(..) => None,
        });
        tests.extend((is_typed && !is_repeated).then_some(Test::Type));
        all.push((Reverse(tests.len()), tests));
    }
    all.resize(operand_count(opcode, pattern) - opcode.result_count(), (Reverse(0), Vec::new()));
    all
}

fn nested_test(pattern: &Pattern, names: &mut Names) -> Test {
    let opcode = pattern.opcodes[0];
    let inputs = tests_of(opcode, pattern, names);
    match opcode {
        Opcode::Constant => Test::Constant(inputs),
        _ => Test::Inst(Reverse(operand_count(opcode, pattern)), opcode.name(), inputs),
    }
}
