//! Runs an attempt of a rule that was written in TableGen, as LLVM's executor does.

mod actions;
mod cpp;

use std::ops::Range;
use std::sync::Arc;

use gisel_mir::{Inst, Operand, Reg, Traits};
use gisel_pattern::{Action, Entry, Place, Test};
use smallvec::{SmallVec, smallvec};

use self::cpp::Predicate;
use crate::{Rewrite, Task, Unanswerable, View, rewrite};

/// A load is not moved across more instructions than this, itself included.
const MAX_LOAD_DISTANCE: usize = 20;

/// One attempt of a rule that was written in TableGen, ready to be made.
pub struct Executor {
    rule: &'static str,
    entry: Arc<Entry>,
    /// For each test, its C++ if the lab can run that.
    predicates: Vec<Option<Predicate>>,
}

/// The instructions that have been matched, the root first.
struct Matched(SmallVec<[Inst; 4]>);

impl Matched {
    fn operand(&self, view: &View<'_>, place: Place) -> Option<Operand> {
        view.operands(*self.0.get(place.inst)?).get(place.operand).copied()
    }

    fn reg(&self, view: &View<'_>, place: Place) -> Option<Reg> {
        self.operand(view, place)?.reg()
    }
}

impl Executor {
    /// For `entry` of the rule that is called `rule`.
    pub fn new(rule: &'static str, entry: Arc<Entry>) -> Self {
        let predicate = |test: &Test| match test {
            Test::Cpp(code) => Predicate::read(code),
            _ => None,
        };
        Self { rule, predicates: entry.all_tests().map(predicate).collect(), entry }
    }

    /// Whether it has C++ that only LLVM can run.
    pub fn needs_llvm(&self) -> bool {
        let mut tests = self.entry.all_tests().zip(&self.predicates);
        tests.any(|(test, predicate)| matches!(test, Test::Cpp(_)) && predicate.is_none())
            || matches!(self.entry.actions[..], [Action::Cpp(_)])
    }

    /// Whether LLVM counts an attempt on `root`.
    pub(crate) fn admits(&self, view: &View<'_>, root: Inst) -> bool {
        self.matches(view, root, 0..self.entry.shared.len()).is_some()
    }

    /// Whether all its tests hold at `root`.
    pub fn fits(&self, view: &View<'_>, root: Inst) -> bool {
        view.opcode(root) == self.entry.root
            && self.matches(view, root, 0..self.predicates.len()).is_some()
    }

    pub(crate) fn attempt(&self, view: &View<'_>, root: Inst) -> Option<Rewrite> {
        let matched = self.matches(view, root, self.entry.shared.len()..self.predicates.len())?;
        if let [Action::Cpp(_)] = self.entry.actions[..] {
            return self.leave_to_llvm(view);
        }
        let (rule, entry) = (self.rule, self.entry.clone());
        rewrite(move |r| {
            if let Err(fault) = actions::run(r, &entry.actions, &matched) {
                r.unanswered.get_or_init(|| Unanswerable::InvalidResult { rule, fault });
            }
        })
    }

    fn leave_to_llvm<T>(&self, view: &View<'_>) -> Option<T> {
        view.unanswered.get_or_init(|| Unanswerable::OnlyLlvm(self.rule));
        None
    }

    /// Makes the tests up to the end of `counted`.
    fn matches(&self, view: &View<'_>, root: Inst, counted: Range<usize>) -> Option<Matched> {
        let mut matched = Matched(smallvec![root]);
        let tests = self.entry.all_tests().zip(&self.predicates).take(counted.end);
        for (index, (test, predicate)) in tests.enumerate() {
            task_of(test).filter(|_| counted.contains(&index)).inspect(|it| view.meter.count(*it));
            let holds = match test {
                Test::Cpp(_) => {
                    let answer = predicate.as_ref().and_then(|it| it.holds(view, &matched.0));
                    answer.or_else(|| self.leave_to_llvm(view))?
                }
                _ => holds(test, view, &mut matched)?,
            };
            holds.then_some(())?;
        }
        Some(matched)
    }
}

/// The test of an opcode is counted with the fetch before it.
fn task_of(test: &Test) -> Option<Task> {
    Some(match test {
        Test::Opcode(..) => return None,
        Test::Source(_) => Task::SourceTest,
        Test::Constant(..) => Task::ConstantTest,
        Test::Same(..) => Task::SameTest,
        Test::Cpp(_) | Test::CanReplace(..) | Test::SafeToFold => Task::CppTest,
        _ => Task::PlainTest,
    })
}

/// `None` if an operand is missing or of another kind, which fails too.
fn holds(test: &Test, view: &View<'_>, matched: &mut Matched) -> Option<bool> {
    let inst = |index: &usize| matched.0.get(*index).copied();
    let operand = |place: &Place| matched.operand(view, *place);
    let reg = |place: &Place| matched.reg(view, *place);
    Some(match test {
        Test::Source(place) => {
            let source = view.source(reg(place)?)?;
            matched.0.push(source);
            true
        }
        Test::Opcode(of, opcode) => view.opcode(inst(of)?) == *opcode,
        Test::OperandCount(of, counts) => counts.contains(&view.operands(inst(of)?).len()),
        Test::Flags(of, flags) => view.flags(inst(of)?).contains(*flags),
        Test::NoFlags(of, flags) => !view.flags(inst(of)?).intersects(*flags),
        Test::Type(place, ty) => view.ty(reg(place)?) == *ty,
        Test::Constant(place, value) => view.is_literal(reg(place)?, *value),
        Test::Literal(place, value) => match operand(place)? {
            Operand::Int(_) => view.int(view.dst(inst(&place.inst)?))?.to_u64()? == *value as u64,
            operand => operand == Operand::Imm(*value),
        },
        Test::Intrinsic(place, name) => {
            matches!(operand(place)?, Operand::Intrinsic(symbol) if view.text(symbol) == name)
        }
        Test::Same(first, second) => match (reg(first), reg(second)) {
            (Some(first), Some(second)) => view.is_same_source(first, second),
            _ => operand(first)? == operand(second)?,
        },
        Test::CanReplace(old, new) => view.can_replace(reg(old)?, reg(new)?),
        Test::SafeToFold => {
            matched.0[1..].iter().all(|it| is_safe_to_fold(view, *it, matched.0[0]))
        }
        Test::Cpp(_) => unreachable!("the executor runs C++ itself"),
    })
}

/// `isObviouslySafeToFold`
fn is_safe_to_fold(view: &View<'_>, inst: Inst, root: Inst) -> bool {
    let (traits, is_local) = (view.traits(inst), view.block_of(inst) == view.block_of(root));
    let is_near_simple_load = || {
        let path = std::iter::successors(Some(inst), |inst| view.next_inst(*inst));
        let mut path = path.filter(|inst| !view.is_debug(*inst)).take(MAX_LOAD_DISTANCE + 1);
        view.mem_operands(inst).first().is_some_and(|access| access.is_simple())
            && path.find(|it| *it == root || view.is_load_barrier(*it)) == Some(root)
    };
    let can_move = !view.is_load_barrier(inst)
        && (is_local || !traits.intersects(Traits::CONVERGENT | Traits::LOADS))
        && (!traits.contains(Traits::LOADS) || is_near_simple_load());
    can_move || view.next_inst(inst) == Some(root)
}
