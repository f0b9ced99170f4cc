//! The loop that picks an instruction, tries its rules, and decides what to look at next.

mod clean_up;
mod fill;
mod policies;
mod screening;

use gisel_mir::{Fact, Inst, Opcode};

use crate::budget::Budget;
use crate::rule_set::{Candidate, Filters};
use crate::screen::Screen;
use crate::{
    Cause, Counters, Firing, Level, Pass, Requeue, Rewriter, RuleId, Screening, Unsettled,
};

/// Where counts go. With `()`, all code for counting, screening and policies is compiled out, and
/// [sieves](crate::sieve) take its place.
pub(crate) trait Tally {
    const IS_PLAIN: bool;

    fn counters(&mut self) -> Option<&mut Counters>;
}

impl Tally for () {
    const IS_PLAIN: bool = true;

    #[inline(always)]
    fn counters(&mut self) -> Option<&mut Counters> {
        None
    }
}

impl Tally for Option<&mut Counters> {
    const IS_PLAIN: bool = false;

    #[inline(always)]
    fn counters(&mut self) -> Option<&mut Counters> {
        self.as_deref_mut()
    }
}

pub(crate) struct Driver<'a, 'f, T> {
    pass: &'f Pass,
    rewriter: &'a mut Rewriter<'f>,
    policies: Vec<&'a mut dyn Requeue>,
    tally: T,
    /// By opcode, under [`Screening::Needs`]; otherwise empty.
    screens: &'f [Screen],
    filters: &'f Filters,
    /// By instruction: whether a screen has left its place on the worklist blank.
    is_blank: Vec<bool>,
    round: u32,
    budget: Budget,
    /// A buffer for what the policies are told.
    changes: Vec<Fact>,
    is_stopped: bool,
}

impl<'a, 'f, T: Tally> Driver<'a, 'f, T> {
    pub fn new(
        pass: &'f Pass,
        rewriter: &'a mut Rewriter<'f>,
        policies: Vec<&'a mut dyn Requeue>,
        tally: T,
    ) -> Self {
        let (filters, has_screens) = (pass.rules.filters(), pass.screening == Screening::Needs);
        let screens = if has_screens { pass.rules.screens() } else { &[] };
        rewriter.observer.admissions = (T::IS_PLAIN || has_screens).then_some(&filters.admissions);
        let budget = Budget::new(rewriter.function.inst_count());
        Self {
            pass,
            rewriter,
            policies,
            tally,
            screens,
            filters,
            is_blank: Vec::new(),
            round: 0,
            budget,
            changes: Vec::new(),
            is_stopped: false,
        }
    }

    #[inline(never)]
    pub fn run(mut self) -> Result<(), Unsettled> {
        let rules = self.pass.rules.rules().len();
        self.count(|counters| counters.attempts.resize(rules, 0));
        self.start_policies();
        let outcome = self.run_rounds();
        self.stop_policies();
        self.count_opcode_tests(self.rewriter.observer.opcode_tests);
        outcome
    }

    fn run_rounds(&mut self) -> Result<(), Unsettled> {
        // No rule changes the edges between blocks.
        let blocks = self.rewriter.function.post_order();
        loop {
            self.round += 1;
            self.count(|counters| counters.rounds += 1);
            self.policies.iter_mut().for_each(|policy| policy.start_round(self.round));
            self.fill_worklist(&blocks);
            self.tell_edit(Cause::Sweep);
            if !self.drain_worklist()? {
                return Ok(());
            }
            if self.round == 2 {
                self.count(|counters| counters.late_functions += 1);
            }
            if self.round == self.pass.strategy.max_rounds || self.is_stopped {
                return Ok(());
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, inst: Inst) {
        let belongs = if T::IS_PLAIN {
            self.filters.admits(self.rewriter.function, inst)
        } else {
            self.pass.screening < Screening::SkipWorklist || self.takes_a_place(inst)
        };
        if belongs {
            self.rewriter.observer.worklist.push(inst);
        }
    }

    /// Returns whether any rule applied.
    fn drain_worklist(&mut self) -> Result<bool, Unsettled> {
        let mut has_changed = false;
        while let Some(inst) = self.next_root() {
            self.start_visit(inst);
            let Some(firing) = self.visit(inst) else {
                self.tell_unmatched(inst);
                continue;
            };
            has_changed = true;
            self.budget.spend(firing, &self.pass.rules)?;
            if self.pass.strategy.level != Level::Basic {
                self.clean_up();
            }
            self.tell_edit(Cause::Combine(firing, inst));
        }
        Ok(has_changed)
    }

    #[inline]
    fn visit(&mut self, inst: Inst) -> Option<Firing> {
        let root = self.rewriter.opcode(inst);
        let rule = if T::IS_PLAIN
            && let Some(sieve) = &self.filters.sieves[root.index()]
        {
            self.try_rules(inst, root, sieve.candidates(self.rewriter.function, inst))
        } else if self.pass.screening == Screening::None {
            self.try_rules(inst, root, self.pass.rules.candidates(root).iter())
        } else {
            self.try_screened_rules(inst, root)?
        };
        let firing = rule.map(|rule| Firing { rule, root });
        if let Some(counters) = self.tally.counters() {
            counters.visits_without_rules += u64::from(self.pass.rules.candidates(root).is_empty());
            let name = firing.map_or(self.rewriter.opcode_name(inst), |_| root.name());
            counters.record_visit(self.round, name, firing);
        }
        firing
    }

    #[inline(always)]
    fn try_rules(
        &mut self,
        inst: Inst,
        root: Opcode,
        candidates: impl Iterator<Item = &'f Candidate>,
    ) -> Option<RuleId> {
        for candidate in candidates {
            if candidate.gate.is_some_and(|gate| !gate.admits(self.rewriter, inst)) {
                continue;
            }
            if let RuleId::Table(id) = candidate.id {
                self.count(|counters| counters.attempts[usize::from(id)] += 1);
            }
            if candidate.is_enabled
                && let Some(rewrite) = (candidate.matcher)(self.rewriter, inst)
                && (T::IS_PLAIN
                    || self.policies.is_empty()
                    || self.ask_policies(&rewrite, Firing { rule: candidate.id, root }, inst))
                && self.rewriter.apply(inst, rewrite)
            {
                return Some(candidate.id);
            }
        }
        None
    }

    #[inline(always)]
    fn count(&mut self, update: impl FnOnce(&mut Counters)) {
        if let Some(counters) = self.tally.counters() {
            update(counters);
        }
    }
}
