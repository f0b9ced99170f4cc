//! Finds the prices of one pass.
//!
//! What the profile shows apart is priced apart: each rule, the match table, a visit without rules
//! and the basic operations. The driver's terms then explain what is left.

use gisel_combiner::RuleId;

use super::least_squares::{Row, solve};
use super::sample::Sample;
use crate::bill::RuleWork;
use crate::prices::{PassPrices, RulePrices};
use crate::term::Term;

/// With fewer attempts or firings than this, over all samples, a rule gets the average price.
const FEWEST_EVENTS: f64 = 30.0;

const OPERATIONS: [(Term, &str); 4] = [
    (Term::Queue, "queue"),
    (Term::OpcodeTest, "opcodeTest"),
    (Term::OperandTest, "operandTest"),
    (Term::RequeueWork, "mapInsertion"),
];

const TABLE_TERMS: [Term; 6] = [
    Term::VisitWithRules,
    Term::Attempt,
    Term::AttemptOfRuleOff,
    Term::SwitchLookup,
    Term::Combine,
    Term::HandWrittenCombine,
];

const DRIVER_TERMS: [Term; 12] = [
    Term::Round,
    Term::Block,
    Term::Walk,
    Term::SweepTest,
    Term::Sweep,
    Term::Queue,
    Term::CrowdedQueue,
    Term::Rehash,
    Term::Combine,
    Term::CleanUpTest,
    Term::CleanUpErasure,
    Term::CleanUpPush,
];

pub(super) fn fit(samples: &[&Sample<'_>]) -> PassPrices {
    let mut prices = PassPrices::default();
    for (term, name) in OPERATIONS {
        let calls = || samples.iter().filter_map(|it| it.profile.operations.get(name));
        let price =
            ratio(calls().map(|it| it.instructions as f64), calls().map(|it| it.count as f64));
        prices.terms.insert(term, rounded(price));
    }
    fit_rules(&mut prices, samples);
    add_terms(&mut prices, samples, &[Term::VisitWithoutRules], |_, it| {
        it.profile.visits_without_rules as f64
    });
    add_terms(&mut prices, samples, &TABLE_TERMS, |_, it| it.profile.match_table as f64);
    add_terms(&mut prices, samples, &DRIVER_TERMS, |prices, it| {
        let profile = &it.profile;
        let in_visits = profile.visits_without_rules
            + profile.match_table
            + profile.rules.values().sum::<u64>();
        let queue = prices.terms[&Term::Queue] * it.count(Term::Queue);
        profile.total as f64 - in_visits as f64 - queue
    });
    prices
}

/// Adds to the prices of `terms` what best explains the `part` of each sample.
fn add_terms(
    prices: &mut PassPrices,
    samples: &[&Sample<'_>],
    terms: &[Term],
    part: impl Fn(&PassPrices, &Sample<'_>) -> f64,
) {
    let row = |sample: &&Sample<'_>| Row {
        counts: terms.iter().map(|term| sample.count(*term)).collect(),
        instructions: part(prices, sample),
        weight: sample.weight(),
    };
    let rows: Vec<_> = samples.iter().map(row).collect();
    for (term, price) in terms.iter().zip(solve(&rows, terms.len())) {
        let sum = prices.terms.entry(*term).or_default();
        *sum = rounded(*sum + price);
    }
}

fn fit_rules(prices: &mut PassPrices, samples: &[&Sample<'_>]) {
    let rules = &samples[0].variant.pass.rules;
    let (mut attempts, mut firings) = (Vec::new(), Vec::new());
    for (id, rule) in rules.iter() {
        let rows = rule_rows(id, samples);
        let total = |column: usize| rows.iter().map(|row| row.counts[column]).sum::<f64>();
        let fitted = solve(&rows, 3);
        let known =
            |column: usize| (total(column) >= FEWEST_EVENTS).then(|| rounded(fitted[column]));
        let own = RulePrices { attempt: known(0), firing: known(1), noting: known(2), error: None };
        attempts.extend(own.attempt);
        firings.extend(own.firing);
        prices.rules.insert(rule.name().into(), own);
    }
    let mean = |prices: &[f64]| rounded(ratio(prices.iter().copied(), prices.iter().map(|_| 1.0)));
    (prices.average_attempt, prices.average_firing) = (mean(&attempts), mean(&firings));
}

/// The attempts and firings of a rule of the table, wherever it was tried.
fn rule_rows(id: RuleId, samples: &[&Sample<'_>]) -> Vec<Row> {
    let row = |sample: &&Sample<'_>| {
        let work = RuleWork::of(&sample.variant.pass, id, &sample.work);
        (work.is_enabled && work.attempts > 0.0).then(|| Row {
            counts: vec![work.attempts, work.firings, work.noted_firings],
            instructions: sample.in_rule(id),
            weight: 1.0 / work.attempts,
        })
    };
    samples.iter().filter_map(row).collect()
}

fn ratio(numerators: impl Iterator<Item = f64>, denominators: impl Iterator<Item = f64>) -> f64 {
    numerators.sum::<f64>() / denominators.sum::<f64>().max(1.0)
}

fn rounded(price: f64) -> f64 {
    (price * 10.0).round() / 10.0
}

impl Sample<'_> {
    fn count(&self, term: Term) -> f64 {
        term.count(&self.variant.pass, &self.work) as f64
    }

    /// The errors of a file's instructions add up, so their variance grows with its size.
    fn weight(&self) -> f64 {
        1.0 / self.work.instrs_in.max(1) as f64
    }

    /// What LLVM executed in a rule's C++.
    pub(super) fn in_rule(&self, id: RuleId) -> f64 {
        match id {
            RuleId::Table(id) => self.profile.rules.get(&id).map_or(0.0, |it| *it as f64),
            RuleId::HandWritten(_) => 0.0,
        }
    }
}
