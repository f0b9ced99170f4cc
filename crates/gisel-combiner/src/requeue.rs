//! The hook through which a policy decides what else to revisit, or just watches a run.

use std::sync::Arc;

use gisel_mir::{Fact, Function, Inst, Reg};

use crate::effort::Meter;
use crate::matcher::Bindings;
use crate::observer::Observer;
use crate::{Firing, RuleId, RuleSet, View};

/// Hears of each visit and edit in one function, and may put instructions back on the worklist.
///
/// It adds to what the strategy's [`Level`](crate::Level) does.
pub trait Requeue {
    /// Whether [`Self::unmatched`] is to be told what was read. That makes matching slower.
    fn wants_reads(&self) -> bool {
        false
    }

    /// The pass is about to start.
    fn start(&mut self, _function: &Function) {}

    /// A round is about to start. The first is 1.
    fn start_round(&mut self, _round: u32) {}

    /// No rule applied to `root`. Only a change to one of `reads` can make one apply.
    fn unmatched(&mut self, _root: Inst, _reads: &[Fact]) {}

    /// A rule has matched `root`, and has yet to edit. If the answer is no, it never does, and the
    /// driver's work on this function ends.
    fn allows(&mut self, _function: &Function, _firing: Firing, _root: Inst) -> bool {
        true
    }

    /// The function has been edited.
    fn edited(&mut self, step: &mut Step<'_, '_>);

    /// The worklist is empty. The round goes on if this pushes anything.
    fn drained(&mut self, _step: &mut Step<'_, '_>) {}

    /// The policy's own work so far, for [`Counters`](crate::Counters).
    ///
    /// The cost model prices each unit as an insertion into a hash map. For a policy that reports
    /// no work, it predicts nothing.
    fn work(&self) -> u64 {
        0
    }
}

/// Makes a [`Requeue`] for each function.
pub type MakeRequeue = Arc<dyn Fn() -> Box<dyn Requeue> + Send + Sync>;

/// Why a function was edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// A rule applied to this root, and the level's clean-up followed.
    Combine(Firing, Inst),
    /// A matcher built something and then failed.
    Abandoned,
    /// Dead instructions were erased, as a round began or at a policy's wish.
    Sweep,
    /// Use lists were sorted, at a policy's wish.
    Sort,
    /// It was not: the worklist is empty.
    Drained,
}

/// What a visit would find.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DryRun {
    /// The first rule that matches.
    pub rule: Option<RuleId>,
    /// All that was read, in order.
    pub reads: Vec<Fact>,
    /// Where the reads of the last rule that was tried begin.
    pub last_rule_start: usize,
}

/// One edit of the function, as a [`Requeue`] is told of it.
pub struct Step<'s, 'f> {
    pub(crate) view: &'s View<'f>,
    pub(crate) observer: &'s mut Observer<'f>,
    pub(crate) changes: &'s [Fact],
    pub(crate) cause: Cause,
    pub(crate) round: u32,
    pub(crate) is_stopped: &'s mut bool,
    pub(crate) rules: &'s RuleSet,
    pub(crate) wants_sweep: bool,
    pub(crate) to_sort: &'s mut Vec<Reg>,
}

impl<'s, 'f> Step<'s, 'f> {
    /// The function as rules see it.
    pub fn view(&self) -> &'s View<'f> {
        self.view
    }

    /// The function, after the edit.
    pub fn function(&self) -> &'s Function {
        self.view.function
    }

    /// What happened.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// The round, from 1.
    pub fn round(&self) -> u32 {
        self.round
    }

    /// All that may have changed, whether or not the rule reported it. A fact may be repeated.
    pub fn changes(&self) -> &'s [Fact] {
        self.changes
    }

    /// Puts `inst` on top of the worklist, unless it is there or has been erased.
    pub fn push(&mut self, inst: Inst) {
        if !self.function().is_erased(inst) {
            self.observer.worklist.push(inst);
        }
    }

    /// Erases `inst` after this step if it is dead, and above level `basic` also what that orphans.
    pub fn sweep(&mut self, inst: Inst) {
        if !self.function().is_erased(inst) && self.function().is_trivially_dead(inst) {
            self.observer.deferred.push(inst);
            self.wants_sweep = true;
        }
    }

    /// Has [`Function::sort_uses`] called on `reg` after this step.
    pub fn sort_uses(&mut self, reg: Reg) {
        self.to_sort.push(reg);
    }

    /// Tries the rules on `root`, and applies none. This is in no counter, so it is for watchers.
    ///
    /// The reads are known only to a policy that [wants them](Requeue::wants_reads).
    pub fn probe(&self, root: Inst) -> DryRun {
        let view = self.view;
        view.reads.replace(vec![Fact::Inst(root)]);
        let (mut last_rule_start, mut bindings) = (1, Bindings::default());
        bindings.start(root, view.function.head(root));
        let found = self.rules.match_table().of(view.opcode(root)).iter().find(|candidate| {
            last_rule_start = view.reads.borrow().len();
            let mut attempt =
                || candidate.matcher.attempt(view, root, &mut bindings, Meter::NOBODY);
            self.rules.is_enabled(candidate.id)
                && candidate.gate.as_ref().is_none_or(|gate| gate.admits(view, root, Meter::NOBODY))
                && attempt().is_ok_and(|found| found.is_combine())
        });
        DryRun { rule: found.map(|found| found.id), reads: view.reads.take(), last_rule_start }
    }

    /// Ends the driver's work on this function.
    pub fn stop(&mut self) {
        *self.is_stopped = true;
    }
}
