//! The work of a pass as the quantities that have a price, whatever the prices are.

use std::collections::{BTreeMap, BTreeSet};

use gisel_combiner::{BitsCache, Effort, Level, Pass, RuleId, Task};
use serde::{Deserialize, Serialize};

use crate::shape::{is_applied_by_table, table_steps};
use crate::term::Term;
use crate::work::PassWork;

/// LLVM's set of the rules that are off has a word for each run of this many ids.
const IDS_PER_WORD: u16 = 128;

/// All that a [`CostModel`](crate::CostModel) needs to price some work. A saved result keeps it,
/// so that another model can.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bill {
    /// By [`Stage::key`](gisel_combiner::Stage::key).
    pub(crate) pass: String,
    /// The work that is no rule's.
    pub(crate) terms: Terms,
    /// The rules that were tried, or have fired.
    pub(crate) rules: Vec<RuleWork>,
    /// Whether the oracle can run the pass in this way, so that such prices have been tested.
    pub(crate) is_measurable: bool,
    /// Whether there was work that nothing counts: that of a requeue policy that reports none, or
    /// of C++ that only LLVM can run.
    pub(crate) hides_work: bool,
}

/// How much there is of each term, unless that is nothing.
pub(crate) type Terms = BTreeMap<Term, f64>;

/// The counts of one rule.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RuleWork {
    pub name: String,
    /// A hand-written combine has none.
    pub id: Option<u16>,
    pub code: Code,
    pub terms: Terms,
    /// By [`Event`]. There are none for a rule that is off.
    pub events: [f64; Event::ALL.len()],
}

/// Where LLVM has the code of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Code {
    /// The match table calls it.
    Cpp,
    /// The table's steps apply it, after any C++ of its match.
    Table,
    /// It was read from TableGen, and its terms are all of its work.
    Entries,
    /// It comes after the table.
    HandWritten,
}

/// What each rule has a price of its own for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Event {
    Attempt,
    PastInputs,
    PastPattern,
    Step,
    Firing,
    /// A firing above level `basic`.
    Noting,
}

impl Event {
    pub const ALL: [Self; 6] = {
        use Event::*;
        [Attempt, PastInputs, PastPattern, Step, Firing, Noting]
    };
}

impl Bill {
    /// For `work`, done as `pass` is set up.
    pub fn of(pass: &Pass, work: &PassWork) -> Self {
        let of_rules = Self::of_rules(pass, pass.rules.iter().map(|it| it.0), work);
        let is_silent = pass.requeue.is_some() && work.counters.requeue_work == 0;
        Self {
            terms: summed(driver_terms(work).into_iter().chain(switch_terms(pass, work))),
            hides_work: of_rules.hides_work || (is_silent && work.functions > 0),
            ..of_rules
        }
    }

    /// For what `rules` did of it.
    pub(crate) fn of_rules(
        pass: &Pass,
        rules: impl IntoIterator<Item = RuleId>,
        work: &PassWork,
    ) -> Self {
        let rules = Vec::from_iter(rules.into_iter().filter_map(|id| RuleWork::of(pass, id, work)));
        let needs_llvm = |it: &RuleWork| {
            let is_tried = it.code == Code::Entries && it.count(Event::Attempt) > 0.0;
            is_tried && it.id.is_some_and(|id| pass.rules.rule(RuleId::Table(id)).needs_llvm())
        };
        Self {
            pass: pass.stage.key().into(),
            terms: Terms::new(),
            is_measurable: pass.requeue.is_none() && pass.tracking.cache == BitsCache::None,
            hides_work: rules.iter().any(needs_llvm),
            rules,
        }
    }

    /// Adds the work of the same pass on further functions.
    pub(crate) fn add(&mut self, other: &Self) {
        let add = |sums: &mut Terms, counts: &Terms| {
            counts.iter().for_each(|(term, count)| *sums.entry(*term).or_default() += count);
        };
        add(&mut self.terms, &other.terms);
        self.hides_work |= other.hides_work;
        for rule in &other.rules {
            let Some(sum) = self.rules.iter_mut().find(|it| it.name == rule.name) else {
                self.rules.push(rule.clone());
                continue;
            };
            add(&mut sum.terms, &rule.terms);
            sum.events.iter_mut().zip(rule.events).for_each(|(sum, count)| *sum += count);
        }
    }

    /// How much of `term` there is, in the rules and outside them.
    pub(crate) fn count(&self, term: Term) -> f64 {
        let all = self.rules.iter().map(|rule| &rule.terms).chain([&self.terms]);
        all.filter_map(|terms| terms.get(&term)).sum()
    }
}

fn summed(counts: impl Iterator<Item = (Term, f64)>) -> Terms {
    let mut terms = Terms::new();
    counts.filter(|it| it.1 > 0.0).for_each(|(term, it)| *terms.entry(term).or_default() += it);
    terms
}

/// What LLVM does for locations is taken to be spread evenly over the instructions.
fn located_share(work: &PassWork) -> f64 {
    work.located as f64 / work.instrs_in.max(1) as f64
}

fn driver_terms(work: &PassWork) -> Vec<(Term, f64)> {
    let counters = &work.counters;
    let counted = [
        (Term::Round, counters.rounds),
        (Term::Block, counters.walked_blocks),
        (Term::Walk, counters.walked),
        (Term::SweepTest, counters.sweep_tests),
        (Term::Sweep, counters.swept),
        (Term::Queue, counters.visits + counters.screened_out),
        (Term::CrowdedQueue, work.table.crowded),
        (Term::Rehash, work.table.rehashed),
        (Term::VisitWithoutRules, counters.visits_without_rules),
        (Term::VisitWithRules, counters.visits - counters.visits_without_rules),
        (Term::CleanUpTest, counters.clean_up_tests),
        (Term::CleanUpErasure, counters.erased_after_combine),
        (Term::CleanUpPush, counters.clean_up_pushes),
        (Term::OpcodeTest, counters.opcode_tests),
        (Term::OperandTest, counters.screen_tests - counters.opcode_tests),
        (Term::RequeueWork, counters.requeue_work),
    ];
    let located = [
        (Term::LocatedVisit, counters.visits),
        (Term::LocatedErasure, counters.swept + counters.erased_after_combine),
    ];
    let located = located.map(|(term, count)| (term, count as f64 * located_share(work)));
    counted.into_iter().map(|(term, count)| (term, count as f64)).chain(located).collect()
}

fn switch_terms(pass: &Pass, work: &PassWork) -> Vec<(Term, f64)> {
    let is_off = |id: &u16| {
        let id = RuleId::Table(*id);
        !pass.rules.is_enabled(id) && !pass.rules.rule(id).is_deleted()
    };
    let ids = 0..pass.rules.rules().len() as u16;
    let words = BTreeSet::from_iter(ids.filter(is_off).map(|id| id / IDS_PER_WORD));
    let Some(last) = words.last() else { return Vec::new() };
    let of_rule = |(id, attempts): (u16, &u64)| {
        let (word, attempts) = (id / IDS_PER_WORD, *attempts as f64);
        [
            (Term::SwitchLookup, attempts),
            (Term::SwitchHit, if words.contains(&word) { attempts } else { 0.0 }),
            (Term::SwitchOverrun, if word > *last { attempts } else { 0.0 }),
        ]
    };
    (0..).zip(&work.counters.attempts).flat_map(of_rule).collect()
}

impl RuleWork {
    /// `None` if the rule has done nothing.
    pub fn of(pass: &Pass, rule_id: RuleId, work: &PassWork) -> Option<Self> {
        let (rule, counters) = (pass.rules.rule(rule_id), &work.counters);
        let id = if let RuleId::Table(id) = rule_id { Some(id) } else { None };
        let attempts = id.and_then(|id| counters.attempts.get(usize::from(id)).copied());
        let firings = counters.firings.iter().filter(|it| it.0.rule == rule_id).map(|it| it.1);
        let (attempts, firings) = (attempts.unwrap_or(0) as f64, firings.sum::<u64>() as f64);
        let effort = counters.efforts.get(&rule_id);
        if attempts + firings == 0.0 && effort.is_none() {
            return None;
        }
        let code = match id {
            None => Code::HandWritten,
            _ if rule.entries().next().is_some() => Code::Entries,
            _ if is_applied_by_table(rule) => Code::Table,
            _ => Code::Cpp,
        };
        let mut work_of_rule =
            Self { name: rule.name().into(), id, code, terms: Terms::new(), events: [0.0; _] };
        if !pass.rules.is_enabled(rule_id) {
            work_of_rule.terms.insert(Term::AttemptOfRuleOff, attempts);
            return Some(work_of_rule);
        }

        let none = Effort::default();
        let task = |task| effort.unwrap_or(&none)[task] as f64;
        let progress = id.and_then(|id| counters.progress.get(usize::from(id)));
        let [past_inputs, past_pattern] =
            progress.map_or([0.0; 2], |it| [it.past_inputs as f64, it.past_pattern as f64]);
        let noted = f64::from(pass.strategy.level != Level::Basic);
        let mut terms = match code {
            Code::Cpp | Code::Table => table_steps(rule, attempts, past_inputs),
            Code::Entries | Code::HandWritten => Vec::new(),
        };
        let calls: f64 = terms.iter().filter(|it| it.0 == Term::Call).map(|it| it.1).sum();
        terms.extend(Term::OF_TASKS.map(|(term, counted)| (term, task(counted))));
        terms.extend([
            (Term::Attempt, attempts),
            (if id.is_some() { Term::Combine } else { Term::HandWrittenCombine }, firings),
            (
                Term::DeclaredCombine,
                firings * f64::from(matches!(code, Code::Table | Code::Entries)),
            ),
            (Term::NotedEdit, noted * (task(Task::Edit) + task(Task::Erase))),
            (Term::LocatedCall, located_share(work) * calls * f64::from(code == Code::Cpp)),
            (Term::LocatedBuild, located_share(work) * task(Task::Build)),
        ]);
        work_of_rule.terms = summed(terms.into_iter());
        work_of_rule.events =
            [attempts, past_inputs, past_pattern, task(Task::Step), firings, noted * firings];
        Some(work_of_rule)
    }

    pub fn count(&self, event: Event) -> f64 {
        self.events[event as usize]
    }

    /// Whether some of its work is in C++ of its own, which has prices of its own.
    pub fn has_own_prices(&self) -> bool {
        matches!(self.code, Code::Cpp | Code::Table)
    }
}
