//! The loop that picks an instruction, tries its rules, and decides what to look at next.
//!
//! It goes straight to the rules that can match, and counts what LLVM would have tried on the way.

mod clean_up;
mod fill;
mod policies;
mod screening;
mod tally;

use std::fmt::{self, Write};

use gisel_mir::{Fact, Heads, Inst, Opcode};
use gisel_pattern::{Candidates, Dispatcher};

use self::tally::Tally;
use crate::budget::Budget;
use crate::match_table::MatchTable;
use crate::matcher::{Bindings, Reached};
use crate::screen::{Bits, Screens};
use crate::snapshot::Snapshot;
use crate::worklist::Worklist;
use crate::{
    Cause, Counters, Firing, Level, Progress, Requeue, Rewriter, RuleSet, Screening, Strategy,
    Unsettled,
};

/// What a pass asks of the driver.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'f> {
    pub rules: &'f RuleSet,
    pub table: &'f MatchTable,
    pub strategy: Strategy,
    pub screening: Screening,
    /// Under [`Screening::Needs`].
    pub screens: Option<&'f Screens>,
}

pub(crate) struct Driver<'a, 'f> {
    setting: Setting<'f>,
    rewriter: &'a mut Rewriter<'f>,
    policies: Vec<&'a mut dyn Requeue>,
    counters: &'a mut Counters,
    tally: Tally,
    bindings: Bindings,
    /// Whether a policy, screening or a trace must hear even of visits at which nothing can match.
    is_watched: bool,
    /// Whether screening or a switch may keep any candidate from being tried.
    has_exceptions: bool,
    /// The lists of needs that screening has left possible at this visit.
    admitted: Bits,
    round: u32,
    budget: Budget,
    /// A buffer for what the policies are told.
    changes: Vec<Fact>,
    is_stopped: bool,
}

impl<'a, 'f> Driver<'a, 'f> {
    pub fn new(
        setting: Setting<'f>,
        rewriter: &'a mut Rewriter<'f>,
        policies: Vec<&'a mut dyn Requeue>,
        counters: &'a mut Counters,
    ) -> Self {
        rewriter.observer.screens = setting.screens;
        counters.attempts.resize(setting.rules.rules().len(), 0);
        counters.progress.resize(setting.rules.rules().len(), Progress::default());
        counters.visits_by_opcode.resize(Opcode::ALL.len(), 0);
        let is_screened = setting.screening != Screening::None;
        Self {
            setting,
            tally: Tally::new(setting.table, &mut rewriter.view.meter),
            bindings: Bindings::default(),
            is_watched: is_screened || !policies.is_empty() || counters.trace.is_some(),
            has_exceptions: setting.screens.is_some() || !setting.rules.are_all_enabled(),
            admitted: 0,
            round: 0,
            budget: Budget::new(rewriter.function.inst_count()),
            changes: Vec::new(),
            is_stopped: false,
            rewriter,
            policies,
            counters,
        }
    }

    #[inline(never)]
    pub fn run(mut self) -> Result<(), Unsettled> {
        self.start_policies();
        let outcome = self.run_rounds();
        self.stop_policies();
        self.count_opcode_tests(self.rewriter.observer.opcode_tests);
        self.tally.recycle(&mut self.rewriter.view.meter);
        outcome
    }

    fn run_rounds(&mut self) -> Result<(), Unsettled> {
        let dominators = self.rewriter.function.dominators().clone();
        loop {
            self.round += 1;
            self.counters.rounds += 1;
            self.policies.iter_mut().for_each(|policy| policy.start_round(self.round));
            self.fill_worklist(dominators.post_order());
            self.tell_edit(Cause::Sweep);
            let has_changed = self.drain_worklist();
            self.tally.flush(self.setting.table, &self.rewriter.meter, self.round, self.counters);
            if !has_changed? {
                return Ok(());
            }
            self.counters.late_functions += u64::from(self.round == 2);
            if self.round == self.setting.strategy.max_rounds || self.is_stopped {
                return Ok(());
            }
        }
    }

    /// Returns whether any rule applied.
    fn drain_worklist(&mut self) -> Result<bool, Unsettled> {
        let mut has_changed = false;
        while let Some((root, candidates)) = self.next_root() {
            let Some(firing) = self.visit(root, candidates) else {
                self.tell_unmatched(root);
                continue;
            };
            has_changed = true;
            if self.setting.strategy.level != Level::Basic {
                self.clean_up();
            }
            self.spend(firing)?;
            self.tell_edit(Cause::Combine(firing, root));
            // No rule can be trusted with the function now.
            if let question @ Some(_) = self.rewriter.unanswered.get() {
                return Err(Unsettled { cycle: Vec::new(), question: question.cloned() });
            }
        }
        Ok(has_changed)
    }

    /// The next instruction whose visit takes more than counting it.
    #[inline(always)]
    fn next_root(&mut self) -> Option<(Inst, Candidates)> {
        if self.is_watched {
            return self.next_watched_root();
        }
        let Rewriter { view, observer, .. } = self.rewriter;
        let dispatcher = &self.setting.table.dispatcher;
        count_until_candidates(
            &mut observer.worklist,
            view.function.heads(),
            dispatcher,
            &mut self.tally.visits,
        )
    }

    #[inline(never)]
    fn next_watched_root(&mut self) -> Option<(Inst, Candidates)> {
        let (root, screened) = loop {
            let root = self.pop_or_refill()?;
            self.start_reads(root);
            match self.screen(root) {
                Some(screened) => break (root, screened),
                None => self.tell_unmatched(root),
            }
        };
        self.admitted = screened;
        let (function, dispatcher) = (&*self.rewriter.function, &self.setting.table.dispatcher);
        let head = function.head(root);
        self.tally.visits[head.opcode.index()] += 1;
        // What the dispatcher reads is not logged, and screening has a say about each candidate.
        Some(match self.rewriter.logs_reads || self.setting.screens.is_some() {
            true => (root, dispatcher.all_candidates(head.opcode)),
            false => (root, dispatcher.candidates(function.heads(), head)),
        })
    }

    #[inline(never)]
    fn visit(&mut self, root: Inst, mut candidates: Candidates) -> Option<Firing> {
        let (table, head) = (self.setting.table, self.rewriter.function.head(root));
        self.bindings.start(root, head);
        let mut firing = None;
        while let Some(index) = table.dispatcher.next(&mut candidates) {
            let candidate = &table.candidates[index];
            if (self.has_exceptions || candidate.gate.is_some()) && !self.is_tried(index, root) {
                continue;
            }
            let outcomes = &mut self.tally.outcomes[index];
            let found =
                match candidate.matcher.attempt(self.rewriter, root, &mut self.bindings, index) {
                    Ok(found) => found,
                    Err(reached) => {
                        outcomes.stopped[reached as usize] += 1;
                        continue;
                    }
                };
            let fired = Firing { rule: candidate.id, root: head.opcode };
            if (self.policies.is_empty() || self.ask_policies(&found, fired, root))
                && found.apply(self.rewriter, root, &self.bindings, index)
            {
                self.tally.outcomes[index].fired += 1;
                firing = Some(fired);
                break;
            }
            // It may have edited the root before it gave up.
            self.tally.outcomes[index].stopped[Reached::Apply as usize] += 1;
            self.bindings.start(root, self.rewriter.function.head(root));
            table.dispatcher.widen(&mut candidates, head.opcode);
        }
        if self.counters.trace.is_some() {
            self.trace(root, head.opcode, firing);
        }
        firing
    }

    /// Whether the candidate at `index` gets past its gate and screening, and is switched on.
    #[inline(never)]
    fn is_tried(&mut self, index: usize, root: Inst) -> bool {
        let candidate = &self.setting.table.candidates[index];
        let is_passed_over =
            candidate.gate.as_ref().is_some_and(|gate| !gate.admits(self.rewriter, root, index))
                || self.is_screened_out(index);
        self.tally.outcomes[index].passed_over += u32::from(is_passed_over);
        !is_passed_over && self.setting.rules.is_enabled(candidate.id)
    }

    #[cold]
    fn trace(&mut self, root: Inst, opcode: Opcode, firing: Option<Firing>) {
        let Some(trace) = &mut self.counters.trace else { return };
        let name = firing.map_or(self.rewriter.opcode_name(root), |_| opcode.name());
        let rule: &dyn fmt::Display = firing.as_ref().map_or(&"-", |firing| &firing.rule);
        writeln!(trace, "{} {name} {rule}", self.round).expect("writing to a string cannot fail");
    }

    #[inline(always)]
    fn spend(&mut self, firing: Firing) -> Result<(), Unsettled> {
        if self.budget.spend_freely() { Ok(()) } else { self.look_for_a_loop(firing) }
    }

    #[cold]
    #[inline(never)]
    fn look_for_a_loop(&mut self, firing: Firing) -> Result<(), Unsettled> {
        let Rewriter { view, observer, .. } = &*self.rewriter;
        // Without a limit on rounds, all after the first are alike.
        let round =
            if self.setting.strategy.max_rounds == 0 { self.round.min(2) } else { self.round };
        // A policy has state of its own.
        let snapshot =
            || self.policies.is_empty().then(|| Snapshot::new(view.function, observer, round));
        self.budget.spend(firing, view.function.inst_count(), snapshot).map_err(|cycle| {
            let named = |firing: Firing| (firing, self.setting.rules.rule(firing.rule).name());
            Unsettled { cycle: cycle.into_iter().map(named).collect(), question: None }
        })
    }
}

/// Counts visits until one has a candidate. Most of a function goes no further than this loop.
#[inline(always)]
fn count_until_candidates(
    worklist: &mut Worklist<Inst>,
    heads: Heads<'_>,
    dispatcher: &Dispatcher,
    visits: &mut [u32; Opcode::ALL.len()],
) -> Option<(Inst, Candidates)> {
    worklist.pop_until(|inst| {
        let head = heads.of(inst);
        visits[head.opcode.index()] += 1;
        let candidates = dispatcher.candidates(heads, head);
        (!candidates.is_empty()).then_some((inst, candidates))
    })
}
