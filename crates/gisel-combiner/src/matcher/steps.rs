//! A pattern as a flat list of tests, with those of the root's own inputs first.

use gisel_mir::{Flags, Inst, Opcode, Operand, Predicate};
use gisel_pattern::{Edge, Language, Name, Pattern, Shape, Value};

use super::bindings::Bindings;
use crate::View;

/// The tests of one pattern.
pub(super) struct Steps {
    root: Traits,
    /// Those of the root's inputs, and the rest.
    steps: [Vec<Step>; 2],
    /// The places of each name that is repeated.
    repeats: Vec<[Name; 2]>,
    language: Language,
}

/// Reads input `index` of the instruction at `user`, and binds it at `name`.
struct Step {
    user: Name,
    index: u8,
    name: Name,
    test: Test,
}

enum Test {
    Register,
    Literal(i64),
    Constant(Value),
    Predicate(Predicate),
    Inst(Edge, Vec<Opcode>, Traits),
}

/// What a pattern wants of an instruction, apart from its opcode and inputs. Most want nothing.
struct Traits {
    is_free: bool,
    flags: Flags,
    has_one_use: bool,
    input_count: Option<usize>,
}

impl Traits {
    fn of(pattern: &Pattern) -> Self {
        let Pattern { flags, has_one_use, .. } = *pattern;
        let is_counted = !pattern.is_open && pattern.opcodes.iter().any(|it| it.is_variadic());
        let is_free = flags.is_empty() && !has_one_use && !is_counted;
        Self {
            is_free,
            flags,
            has_one_use,
            input_count: is_counted.then_some(pattern.inputs.len()),
        }
    }

    #[inline(always)]
    fn hold(&self, view: &View<'_>, inst: Inst) -> bool {
        self.is_free
            || (view.flags(inst).contains(self.flags)
                && self.input_count.is_none_or(|count| view.input_count(inst) == count)
                && (!self.has_one_use || view.has_one_use(view.dst(inst))))
    }
}

impl Steps {
    /// Inputs without a name of their own take the places from `name_count` on.
    pub fn new(pattern: &Pattern, language: Language, name_count: usize) -> Self {
        let (root, steps) = (Traits::of(pattern), [Vec::new(), Vec::new()]);
        let mut all = Self { root, steps, repeats: Vec::new(), language };
        all.add(Name::ROOT, pattern, &mut (name_count as u8..).map(Name));
        all
    }

    fn add(&mut self, user: Name, pattern: &Pattern, spare: &mut impl Iterator<Item = Name>) {
        for (input, index) in pattern.inputs.iter().zip(0..) {
            let test = match &input.shape {
                Shape::Any if input.name.is_none() => continue,
                Shape::Any => Test::Register,
                Shape::Literal(literal) => Test::Literal(*literal),
                Shape::Constant(value) => Test::Constant(*value),
                Shape::Predicate(predicate) => Test::Predicate(*predicate),
                Shape::Inst(edge, nested) => {
                    Test::Inst(*edge, nested.opcodes.clone(), Traits::of(nested))
                }
            };
            let is_new = |name: &Name| self.steps.iter().flatten().all(|step| step.name != *name);
            let name = input.name.filter(is_new).or_else(|| spare.next()).expect("it is endless");
            self.repeats
                .extend(input.name.filter(|first| *first != name).map(|first| [first, name]));
            self.steps[usize::from(user != Name::ROOT)].push(Step { user, index, name, test });
            if let Shape::Inst(_, nested) = &input.shape {
                self.add(name, nested, spare);
            }
        }
    }

    /// Whether the root, which is bound, and its own inputs fit.
    #[inline(always)]
    pub fn fit_inputs(&self, view: &View<'_>, root: Inst, bindings: &mut Bindings) -> bool {
        let inputs = &view.operands(root)[view.result_count(root)..];
        self.root.hold(view, root)
            && self.steps[0].iter().all(|step| step.take(view, inputs, bindings))
    }

    /// Whether all that lies behind them does too.
    #[inline(always)]
    pub fn fit_the_rest(&self, view: &View<'_>, bindings: &mut Bindings) -> bool {
        (self.steps[1].is_empty() && self.repeats.is_empty()) || self.fit_deeper(view, bindings)
    }

    fn fit_deeper(&self, view: &View<'_>, bindings: &mut Bindings) -> bool {
        let fits = self.steps[1].iter().all(|step| {
            let user = bindings.inst(step.user);
            step.take(view, &view.operands(user)[view.result_count(user)..], bindings)
        });
        let is_same = |names: &[Name; 2]| {
            let [first, second] = names.map(|name| bindings.reg(name));
            first == second
                || (self.language == Language::TableGen && view.is_same_source(first, second))
        };
        fits && self.repeats.iter().all(is_same)
    }
}

impl Step {
    #[inline(always)]
    fn take(&self, view: &View<'_>, inputs: &[Operand], bindings: &mut Bindings) -> bool {
        let reg = match (inputs.get(usize::from(self.index)), &self.test) {
            (Some(Operand::Reg(input)), _) => input.reg,
            (Some(operand), Test::Literal(literal)) => {
                return view.number(*operand) == Some(*literal);
            }
            (Some(operand), Test::Predicate(predicate)) => return *operand == (*predicate).into(),
            _ => return false,
        };
        let slot = bindings.slot(self.name);
        *slot = (Some(reg), None);
        match &self.test {
            Test::Register => true,
            Test::Literal(literal) => view.is_literal(reg, *literal),
            Test::Constant(value) => view.may_be_constant(reg, *value),
            Test::Predicate(_) => false,
            Test::Inst(edge, opcodes, traits) => {
                slot.1 = if *edge == Edge::Def { view.def(reg) } else { view.source(reg) };
                slot.1.is_some_and(|def| {
                    opcodes.contains(&view.opcode(def)) && traits.hold(view, def)
                })
            }
        }
    }
}
