//! The loop that picks an instruction, tries its rules, and decides what to look at next.

use std::collections::BTreeSet;
use std::fmt;

use gisel_mir::{Block, Inst};

use crate::salvage::salvage_debug_values;
use crate::{Counters, Firing, Level, Pass, Rewriter, RuleId};

/// A run stops after this many combines, plus [`COMBINES_PER_INST`] for each input instruction.
/// Real code needs about one for every eight. Both figures are the oracle's.
const BASE_COMBINES: usize = 10_000;
const COMBINES_PER_INST: usize = 20;
/// The last combines of such a run are taken to be its cycle.
const CYCLE_WINDOW: usize = 100;

/// Rules kept undoing each other, so the pass was stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unsettled {
    /// The rules that were still firing, with their names.
    pub cycle: Vec<(Firing, &'static str)>,
}

impl fmt::Display for Unsettled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rules = self.cycle.iter().map(|(firing, name)| format!("{name} ({firing})"));
        write!(f, "these rules undo each other: {}", rules.collect::<Vec<_>>().join(", "))
    }
}

impl std::error::Error for Unsettled {}

/// Where counts go. With `()`, the code that counts is compiled out.
pub(crate) trait Tally {
    fn counters(&mut self) -> Option<&mut Counters>;
}

impl Tally for () {
    #[inline(always)]
    fn counters(&mut self) -> Option<&mut Counters> {
        None
    }
}

impl Tally for &mut Counters {
    #[inline(always)]
    fn counters(&mut self) -> Option<&mut Counters> {
        Some(self)
    }
}

pub(crate) struct Driver<'a, 'f, T> {
    pass: &'a Pass,
    rewriter: &'a mut Rewriter<'f>,
    tally: T,
    round: u32,
    combines_left: usize,
    cycle: BTreeSet<Firing>,
}

impl<'a, 'f, T: Tally> Driver<'a, 'f, T> {
    pub fn new(pass: &'a Pass, rewriter: &'a mut Rewriter<'f>, tally: T) -> Self {
        let combines_left = BASE_COMBINES + COMBINES_PER_INST * rewriter.function.inst_count();
        Self { pass, rewriter, tally, round: 0, combines_left, cycle: BTreeSet::new() }
    }

    pub fn run(mut self) -> Result<(), Unsettled> {
        let rules = self.pass.rules.rules().len();
        self.count(|counters| counters.attempts.resize(rules, 0));
        // No rule changes the edges between blocks.
        let blocks = self.rewriter.function.post_order();
        loop {
            self.round += 1;
            self.count(|counters| counters.rounds += 1);
            self.fill_worklist(&blocks);
            if !self.drain_worklist()? {
                return Ok(());
            }
            if self.round == 2 {
                self.count(|counters| counters.late_functions += 1);
            }
            if self.round == self.pass.strategy.max_rounds {
                return Ok(());
            }
        }
    }

    /// Pushes the instructions bottom up, so that they are popped top down, and sweeps dead ones.
    fn fill_worklist(&mut self, post_order: &[Block]) {
        let strategy = self.pass.strategy;
        let sweeps = strategy.sweeps && (self.round == 1 || strategy.level == Level::Basic);
        self.rewriter.observer.deferred.clear();
        self.rewriter.observer.lost_uses.clear();
        for block in post_order {
            let mut next = self.rewriter.function.last_inst(*block);
            while let Some(inst) = next {
                next = self.rewriter.function.previous_inst(inst);
                if sweeps && self.rewriter.function.is_trivially_dead(inst) {
                    self.sweep(inst);
                } else {
                    self.push(inst);
                }
            }
        }
    }

    fn sweep(&mut self, dead: Inst) {
        let Rewriter { view, observer, .. } = self.rewriter;
        salvage_debug_values(view.function, view.context.module, dead);
        if let Some(cse) = &mut observer.cse {
            cse.remove(dead);
        }
        view.function.erase(dead);
        self.count(|counters| counters.swept += 1);
    }

    #[inline]
    fn push(&mut self, inst: Inst) {
        self.rewriter.observer.worklist.push(inst);
    }

    /// Returns whether any rule applied.
    fn drain_worklist(&mut self) -> Result<bool, Unsettled> {
        let mut has_changed = false;
        while let Some(inst) = self.rewriter.observer.worklist.pop() {
            let root = self.rewriter.function.opcode(inst);
            let firing = self.try_rules(inst).map(|rule| Firing { rule, root });
            if let Some(counters) = self.tally.counters() {
                let name = firing.map_or(self.rewriter.function.opcode_name(inst), |_| root.name());
                counters.record_visit(self.round, name, firing);
            }
            if let Some(firing) = firing {
                has_changed = true;
                self.spend(firing)?;
                if self.pass.strategy.level != Level::Basic {
                    self.revisit_changed();
                    self.revisit_lost_uses();
                }
            }
        }
        Ok(has_changed)
    }

    #[inline]
    fn try_rules(&mut self, root: Inst) -> Option<RuleId> {
        for candidate in self.pass.rules.candidates(self.rewriter.function.opcode(root)) {
            if candidate.gate.is_some_and(|gate| !gate.admits(self.rewriter, root)) {
                continue;
            }
            if let RuleId::Table(id) = candidate.id {
                self.count(|counters| counters.attempts[usize::from(id)] += 1);
            }
            if candidate.is_enabled
                && let Some(rewrite) = (candidate.matcher)(self.rewriter, root)
                && self.rewriter.apply(root, rewrite)
            {
                return Some(candidate.id);
            }
        }
        None
    }

    fn revisit_changed(&mut self) {
        while let Some(inst) = self.rewriter.observer.deferred.pop() {
            if self.erase_if_dead(inst) {
                continue;
            }
            if self.pass.strategy.level == Level::SinglePass {
                let Rewriter { view, observer, .. } = self.rewriter;
                let users = view.results(inst).flat_map(|result| view.users(result));
                users.for_each(|user| observer.worklist.push(user));
            }
            self.push(inst);
        }
    }

    fn revisit_lost_uses(&mut self) {
        while let Some(reg) = self.rewriter.observer.lost_uses.pop() {
            let Some(def) = self.rewriter.function.def(reg) else { continue };
            if !self.erase_if_dead(def) && self.pass.strategy.level == Level::SinglePass {
                // Many rules want a value with a single user.
                if let Some(user) = self.rewriter.only_user(reg) {
                    self.push(user);
                }
                self.push(def);
            }
        }
    }

    #[inline]
    fn erase_if_dead(&mut self, inst: Inst) -> bool {
        let view = &mut self.rewriter.view;
        let is_dead = view.function.is_trivially_dead(inst);
        if is_dead {
            salvage_debug_values(view.function, view.context.module, inst);
            self.rewriter.erase(inst);
            self.count(|counters| counters.erased_after_combine += 1);
        }
        is_dead
    }

    #[inline]
    fn spend(&mut self, firing: Firing) -> Result<(), Unsettled> {
        self.combines_left -= 1;
        if self.combines_left < CYCLE_WINDOW {
            self.cycle.insert(firing);
        }
        if self.combines_left > 0 {
            return Ok(());
        }
        let named = |firing: &Firing| (*firing, self.pass.rules.rule(firing.rule).name());
        Err(Unsettled { cycle: self.cycle.iter().map(named).collect() })
    }

    #[inline(always)]
    fn count(&mut self, update: impl FnOnce(&mut Counters)) {
        if let Some(counters) = self.tally.counters() {
            update(counters);
        }
    }
}
