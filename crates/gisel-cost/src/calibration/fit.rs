//! Finds the prices of one pass.
//!
//! What the profile shows apart is priced apart: known bits, each rule's C++, the match table, a
//! visit without rules, and the driver.

use std::collections::BTreeMap;

use super::least_squares::{Row, solve};
use super::sample::{FileSamples, Sample, Section};
use crate::bill::{Code, Event, RuleWork};
use crate::prices::{PassPrices, RulePrices};
use crate::term::{Group, Term};

/// With fewer attempts than this, or steps, over all samples, a rule has no price for them.
const FEWEST_EVENTS: f64 = 30.0;

/// The same for firings, which are dearer, and so stand out.
const FEWEST_FIRINGS: f64 = 8.0;

/// A price that was found elsewhere weighs as much as this many events that were measured alone.
const WEIGHT_OF_A_PRIOR: f64 = 100.0;

/// The difference between two variants on a file is taken to have the noise of at least this share
/// of either.
const LEAST_DIFFERENCE: f64 = 0.02;

/// The prices of the services and of the rules are fitted in turn, this often.
const TURNS: usize = 12;

const OPERATIONS: [(Term, &str); 5] = [
    (Term::Queue, "queue"),
    (Term::OpcodeTest, "opcodeTest"),
    (Term::OperandTest, "operandTest"),
    (Term::RequeueWork, "mapInsertion"),
    (Term::CacheAccess, "cacheAccess"),
];

type RuleSamples<'a> = BTreeMap<&'a str, Vec<(&'a Sample, &'a RuleWork)>>;

/// The prices that best explain `files`. Where those say little, they stay near `priors`.
pub(super) fn fit(files: &[&FileSamples], priors: &PassPrices) -> PassPrices {
    let mut prices = PassPrices { terms: priors.terms.clone(), ..PassPrices::default() };
    for (term, name) in OPERATIONS {
        let calls = || files.iter().filter_map(|it| it[0].profile.operations.get(name));
        let price = calls().map(|it| it.instructions as f64).sum::<f64>()
            / calls().map(|it| it.count as f64).sum::<f64>().max(1.0);
        prices.terms.insert(term, rounded(price));
    }
    fit_section(&mut prices, priors, files, Section::KnownBits);

    let mut rules = RuleSamples::new();
    for sample in files.iter().copied().flatten() {
        let tried = |it: &&RuleWork| it.has_own_prices() && it.count(Event::Attempt) > 0.0;
        for rule in sample.bill.rules.iter().filter(tried) {
            rules.entry(&rule.name).or_default().push((sample, rule));
        }
    }
    for _ in 0..TURNS {
        fit_rules(&mut prices, &rules);
        fit_services(&mut prices, priors, &rules);
    }
    fit_rules(&mut prices, &rules);
    set_averages(&mut prices, &rules);

    for section in [Section::VisitsWithoutRules, Section::MatchTable, Section::Driver] {
        fit_section(&mut prices, priors, files, section);
    }
    prices
}

/// Predictions are used for differences, so each variant's difference from the first is a row.
fn fit_section(
    prices: &mut PassPrices,
    priors: &PassPrices,
    files: &[&FileSamples],
    section: Section,
) {
    // The worklist was measured by itself, which tells it from the terms that move with it.
    let queue = prices.of_term(Term::Queue);
    let mut terms = section.terms();
    let row = |sample: &Sample, terms: &[Term]| {
        let known =
            if let Section::Driver = section { sample.bill.count(Term::Queue) } else { 0.0 };
        let counts = terms.iter().map(|term| sample.count(section, *term)).collect();
        Row::new(counts, sample.measured(section, prices) - known * queue)
    };
    terms.retain(|term| *term != Term::Queue);
    let mut rows = Vec::new();
    for file in files {
        let first = row(&file[0], &terms);
        rows.extend(file[1..].iter().map(|it| row(it, &terms).less(&first, LEAST_DIFFERENCE)));
        rows.push(first);
    }
    set_terms(prices, priors, &terms, rows);
}

fn set_terms(prices: &mut PassPrices, priors: &PassPrices, terms: &[Term], mut rows: Vec<Row>) {
    for (column, term) in terms.iter().enumerate() {
        let prior = |price: &f64| Row::of_one(column, terms.len(), WEIGHT_OF_A_PRIOR, *price);
        rows.extend(priors.terms.get(term).map(prior));
    }
    prices
        .terms
        .extend(terms.iter().copied().zip(solve(&rows, terms.len()).into_iter().map(rounded)));
}

fn fit_rules(prices: &mut PassPrices, rules: &RuleSamples<'_>) {
    for (name, samples) in rules {
        let total = |event| samples.iter().map(|it| it.1.count(event)).sum::<f64>();
        // Where the table makes the first test, no C++ runs before that has passed.
        let calls = samples.iter().filter_map(|it| it.1.terms.get(&Term::Call)).sum::<f64>();
        let is_tested = calls < 0.99 * total(Event::Attempt);
        let is_priced = |event| match event {
            Event::Attempt if is_tested => false,
            Event::PastInputs if is_tested => total(event) >= FEWEST_FIRINGS,
            Event::Firing | Event::Noting => total(event) >= FEWEST_FIRINGS,
            // A count that always equals the one before it tells nothing.
            Event::PastInputs if total(event) == total(Event::Attempt) => false,
            Event::PastPattern if total(event) == total(Event::PastInputs) => false,
            _ => total(event) >= FEWEST_EVENTS,
        };
        let priced = Event::ALL.map(is_priced);
        let row = |(sample, rule): &(&Sample, &RuleWork)| {
            let counts = rule.events.iter().zip(priced).map(|(it, priced)| it * f64::from(priced));
            let of_terms = rule.terms_in_cpp(prices, &Group::IN_RULES);
            let whole = Row::new(counts.collect(), sample.in_cpp(rule));
            Row { instructions: whole.instructions - of_terms, ..whole }
        };
        // Firings that get no price would be taken for dear attempts.
        let is_clean = |it: &&(_, &RuleWork)| {
            priced[Event::Firing as usize] || it.1.count(Event::Firing) == 0.0
        };
        let rows = Vec::from_iter(samples.iter().filter(is_clean).map(row));
        let fitted = solve(&rows, Event::ALL.len());
        let own = Event::ALL.map(|event| {
            let price = rounded(fitted[event as usize]);
            let is_needed = price > 0.0 || matches!(event, Event::Attempt | Event::Firing);
            (priced[event as usize] && is_needed && !rows.is_empty()).then_some(price)
        });
        let own = RulePrices::of(own);
        let attempt = if is_tested { Some(0.0) } else { own.attempt };
        prices.rules.insert(name.to_string(), RulePrices { attempt, ..own });
    }
}

fn fit_services(prices: &mut PassPrices, priors: &PassPrices, rules: &RuleSamples<'_>) {
    let terms = Vec::from_iter(Term::of(Group::Services));
    let in_cpp = rules.values().flatten().filter(|it| it.1.code == Code::Cpp);
    let row = |(sample, rule): &(&Sample, &RuleWork)| {
        let own = prices.rules[&rule.name].all();
        // At first the services explain all that they can, so that a new rule has a price for its edits.
        let kept = [Event::Attempt, Event::PastInputs, Event::PastPattern, Event::Step];
        let events = if priors.terms.is_empty() { &kept[..] } else { &Event::ALL[..] };
        let of_events: f64 =
            events.iter().map(|it| rule.count(*it) * own[*it as usize].unwrap_or(0.0)).sum();
        let counts = terms.iter().map(|term| rule.terms.get(term).copied().unwrap_or(0.0));
        let whole = Row::new(counts.collect(), sample.in_cpp(rule));
        let known = of_events + rule.terms_in_cpp(prices, &[Group::KnownBits]);
        Row { instructions: whole.instructions - known, ..whole }
    };
    let rows = in_cpp.map(row).collect();
    set_terms(prices, priors, &terms, rows);
}

/// The mean over the rules that are C++ from their first test on, as a rule of the user's is.
fn set_averages(prices: &mut PassPrices, rules: &RuleSamples<'_>) {
    let in_cpp = rules.iter().filter(|it| it.1[0].1.code == Code::Cpp);
    let own = Vec::from_iter(in_cpp.map(|(name, _)| prices.rules[*name]));
    let mean = |price: fn(&RulePrices) -> Option<f64>| {
        let all = Vec::from_iter(own.iter().filter_map(price).filter(|it| *it > 0.0));
        rounded(all.iter().sum::<f64>() / all.len().max(1) as f64)
    };
    prices.average_attempt = mean(|it| it.attempt);
    prices.average_firing = mean(|it| it.firing);
    prices.average_step = mean(|it| it.step);
    // The table applies these, and no C++.
    for (name, _) in rules.iter().filter(|it| it.1[0].1.code == Code::Table) {
        let own = prices.rules.get_mut(*name).expect("it has been fitted");
        (own.attempt, own.firing) = (own.attempt.or(Some(0.0)), own.firing.or(Some(0.0)));
    }
}

fn rounded(price: f64) -> f64 {
    (price * 10.0).round().abs() / 10.0
}
