//! The questions that settle [`Need`]s, and how many tests each counts as.
//!
//! A test reads one thing: a type, a register's kind, a definition, a constant's value or a use.
//! The oracle's `questions.h` must give the same answers.

use gisel_mir::{Inst, Opcode, Reg};
use gisel_pattern::{Need, Value};

use super::known::{may_be_decisive, may_know};
use crate::View;

/// A question about the root, from the cheapest to the dearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Question {
    /// Whether its first register is a scalar or a vector.
    Type,
    /// As [`Need::Virtual`].
    AreVirtual,
    /// As [`Need::Jumps`].
    Jumps,
    /// The opcode before it.
    Previous,
    /// What defines this input, and the constant that it may be.
    Input(u8),
    /// As [`Need::OneUse`].
    HasOneUse(u8),
    /// The opcodes that read its first result.
    Users,
    /// As [`Need::Decisive`].
    MayBeDecisive(u8),
    /// As [`Need::Known`].
    MayKnow(u8),
}

/// What a question finds. Several answers may hold at once.
#[derive(Clone, Copy)]
pub enum Answer {
    /// An instruction with this opcode.
    Opcode(Opcode),
    /// Such a constant.
    Value(Value),
    /// A constant whose value would take work to find.
    AnyValue,
    /// `sN`.
    Scalar,
    /// A vector type.
    Vector,
    /// It is so.
    Yes,
    /// It is not.
    No,
    /// The question gave up, so every need counts as met.
    Unsure,
}

/// Past this many uses, walking them would cost more than it saves.
const MAX_USES: usize = 8;

impl Answer {
    pub(super) const COUNT: usize = Self::FIRST_OPCODE + Opcode::ALL.len();
    const FIRST_VALUE: usize = 6;
    /// The answers below this index are not opcodes.
    pub const FIRST_OPCODE: usize = Self::FIRST_VALUE + Value::Float as usize + 1;

    /// Its place in a table.
    #[inline]
    pub fn index(self) -> usize {
        match self {
            Self::AnyValue => 0,
            Self::Scalar => 1,
            Self::Vector => 2,
            Self::Yes => 3,
            Self::No => 4,
            Self::Unsure => 5,
            Self::Value(value) => Self::FIRST_VALUE + value as usize,
            Self::Opcode(opcode) => Self::FIRST_OPCODE + opcode.index(),
        }
    }
}

impl Question {
    /// The question for `need`, and the answers of which one must hold. [`Need::Root`] has none.
    pub(super) fn of(need: Need<'_>) -> Option<(Self, Vec<Answer>)> {
        let opcodes = |list: &[Opcode]| list.iter().copied().map(Answer::Opcode).collect();
        Some(match need {
            Need::Root(_) => return None,
            Need::Scalar => (Self::Type, vec![Answer::Scalar]),
            Need::Vector => (Self::Type, vec![Answer::Vector]),
            Need::Virtual => (Self::AreVirtual, vec![Answer::Yes]),
            Need::Jumps => (Self::Jumps, vec![Answer::Yes]),
            Need::Def(input, list) => (Self::Input(input), opcodes(list)),
            Need::Const(input, value) => {
                (Self::Input(input), vec![Answer::Value(value), Answer::AnyValue])
            }
            Need::OneUse(input) => (Self::HasOneUse(input), vec![Answer::Yes]),
            Need::SharedUse(input) => (Self::HasOneUse(input), vec![Answer::No]),
            Need::Previous(list) => (Self::Previous, opcodes(list)),
            Need::User(list) => (Self::Users, opcodes(list)),
            Need::Known(input) => (Self::MayKnow(input), vec![Answer::Yes]),
            Need::Decisive(input) => (Self::MayBeDecisive(input), vec![Answer::Yes]),
        })
    }

    /// Whether only an edit of the root itself can change the answer.
    pub(super) fn is_local(self) -> bool {
        matches!(self, Self::Type | Self::AreVirtual | Self::Jumps)
    }

    /// Gives each answer that holds to `answer`, and returns how many tests that took.
    #[inline]
    pub(super) fn ask(self, view: &View<'_>, root: Inst, mut answer: impl FnMut(Answer)) -> u64 {
        let mut regs = view.operands(root).iter().filter_map(|operand| operand.reg());
        let input = |index: u8| view.inputs(root).nth(index.into());
        let truth = |holds| if holds { Answer::Yes } else { Answer::No };
        match self {
            Self::Type => match regs.next().map(|reg| view.ty(reg)) {
                Some(ty) if ty.is_scalar() => answer(Answer::Scalar),
                Some(ty) if ty.is_vector() => answer(Answer::Vector),
                _ => {}
            },
            Self::AreVirtual => answer(truth(regs.take(2).all(|reg| view.is_virtual(reg)))),
            Self::Jumps => answer(truth(view.jumps(root))),
            Self::Previous => {
                if let Some(previous) = view.previous_inst(root) {
                    answer(Answer::Opcode(view.opcode(previous)));
                }
            }
            Self::Input(index) => return input(index).map_or(1, |reg| origin(view, reg, answer)),
            Self::HasOneUse(index) => {
                input(index).into_iter().for_each(|reg| answer(truth(view.has_one_use(reg))));
            }
            Self::Users => {
                return view.results(root).next().map_or(1, |reg| users(view, reg, answer));
            }
            Self::MayBeDecisive(index) => {
                answer(truth(input(index).is_some_and(|reg| may_be_decisive(view, root, reg))));
            }
            Self::MayKnow(index) => {
                let mut tests = 0;
                answer(truth(input(index).is_some_and(|reg| may_know(view, reg, &mut tests))));
                return tests;
            }
        }
        1
    }
}

/// Answers with the opcodes that define `input` through copies, and the constant that it may be.
fn origin(view: &View<'_>, input: Reg, mut answer: impl FnMut(Answer)) -> u64 {
    use Opcode::*;
    let (mut reg, mut tests, mut is_behind_cast) = (input, 1, false);
    while let Some(def) = view.def(reg) {
        let opcode = view.opcode(def);
        if !is_behind_cast {
            answer(Answer::Opcode(opcode));
        }
        match opcode {
            Copy | AssertZext | AssertSext | AssertAlign => {}
            _ if Value::CASTS.contains(&opcode) => is_behind_cast = true,
            Constant | Fconstant if !is_behind_cast && view.ty(reg) == view.ty(input) => {
                values(view, reg).for_each(|value| answer(Answer::Value(value)));
                return tests + 1;
            }
            _ if matches!(opcode, Constant | Fconstant) || Value::VECTORS.contains(&opcode) => {
                answer(Answer::AnyValue);
                break;
            }
            _ => break,
        }
        (reg, tests) = (view.src(def, 0), tests + 1);
    }
    tests
}

/// The kinds to which `constant` belongs.
fn values(view: &View<'_>, constant: Reg) -> impl Iterator<Item = Value> {
    let kinds = view.int(constant).map(|int| int.kinds());
    let holds = move |value: &Value| kinds.map_or(*value == Value::Float, |it| value.includes(it));
    Value::ALL.into_iter().filter(holds)
}

/// Answers with the opcodes that read `result`. LLVM's list holds debug uses too, so they count.
fn users(view: &View<'_>, result: Reg, mut answer: impl FnMut(Answer)) -> u64 {
    let mut uses = view.all_uses(result);
    let walked = uses.by_ref().take(MAX_USES);
    let tests = walked.map(|used| answer(Answer::Opcode(view.opcode(used.inst)))).count();
    if tests == MAX_USES && uses.next().is_some() {
        answer(Answer::Unsure);
    }
    tests.max(1) as u64
}
