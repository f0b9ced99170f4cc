//! Finds how far off each price is, on programs that had no part in it.

use std::collections::BTreeMap;

use super::sample::{Sample, Samples, Section};
use crate::bill::Event;
use crate::breakdown::Breakdown;
use crate::prices::{Errors, PassPrices};
use crate::term::Group;

/// The worst of a few programs and variants is not the worst of all, and a single rule strays further
/// than a group. So each error is widened by this factor.
const MARGIN: f64 = 2.0;

/// No group or rule claims a smaller error.
const LEAST_ERROR: f64 = 0.05;

/// The prices of work that LLVM 22 lacks are of single operations, without the code around them.
const FOREIGN_ERROR: f64 = 0.5;

/// LLVM hashes addresses, which any change moves. That can make this share of the pass.
pub(super) const NOISE: f64 = 0.001;

/// One attempt or firing is taken to differ from the mean by as much as this share of it.
const SPREAD: f64 = 1.0;

/// A difference of less than this share of the pass says little about its prices.
const LEAST_SIZE: f64 = 0.02;

/// A change of this share of the dearer side, or more, is large.
pub(super) const LARGE_CHANGE: f64 = 0.2;

/// A rule has an error of its own if its C++ is this share of the pass in two programs.
const LEAST_RULE: f64 = 0.0005;

/// Writes the errors on `programs` into `prices`.
pub(super) fn find(prices: &mut PassPrices, programs: &[Samples]) {
    let mut errors = Errors { small_change: NOISE, spread: SPREAD, ..Errors::default() };
    let mut by_rule = BTreeMap::<String, Vec<f64>>::new();
    for program in programs {
        add_totals(&mut errors, prices, program);
        Section::ALL.iter().for_each(|it| add_groups(&mut errors, prices, program, *it));
        for (rule, error) in of_rules(prices, program) {
            by_rule.entry(rule).or_default().push(error);
        }
    }
    let mut of_rules = Vec::new();
    for (rule, errors) in by_rule.iter().filter(|it| it.1.len() >= programs.len().min(2)) {
        let worst = widened(errors.iter().copied().fold(0.0, f64::max));
        prices.rules.entry(rule.clone()).and_modify(|it| it.error = Some(worst));
        of_rules.push(worst);
    }
    of_rules.sort_by(f64::total_cmp);
    errors.rare_rule = of_rules.get(of_rules.len() * 9 / 10).copied();
    errors.groups.values_mut().for_each(|error| *error = widened(*error));
    errors.groups.insert(Group::Foreign, FOREIGN_ERROR);
    errors.groups.extend(errors.rare_rule.map(|error| (Group::Services, error)));
    (errors.total, errors.large_change) = (rounded_up(errors.total), widened(errors.large_change));
    prices.errors = errors;
}

/// The sum of `figure` over the files of `program`, for each variant.
fn by_variant(program: &Samples, figure: impl Fn(&Sample) -> f64) -> Vec<f64> {
    let sum = |variant: usize| program.files.iter().map(|file| figure(&file[variant])).sum();
    (0..program.variants.len()).map(sum).collect()
}

fn add_totals(errors: &mut Errors, prices: &PassPrices, program: &Samples) {
    let price = |it: &Sample| Breakdown::new(prices, &it.bill, |_| None);
    let predicted = by_variant(program, |it| price(it).map_or(0.0, |it| it.instructions()));
    let measured = by_variant(program, |it| it.profile.total as f64);
    for (prediction, total) in predicted.iter().zip(&measured) {
        errors.total = errors.total.max((prediction / total - 1.0).abs());
        let change = total - measured[0];
        if change.abs() > LARGE_CHANGE * total.max(measured[0]) {
            let error = ((prediction - predicted[0]) / change - 1.0).abs();
            errors.large_change = errors.large_change.max(error);
        }
    }
}

/// The miss of each variant's difference is put down to the group that has moved most in it.
fn add_groups(errors: &mut Errors, prices: &PassPrices, program: &Samples, section: Section) {
    let cost = |term| by_variant(program, |it| it.count(section, term) * prices.of_term(term));
    let costs = Vec::from_iter(section.terms().into_iter().map(|it| (it.group(), cost(it))));
    let measured = by_variant(program, |it| it.measured(section, prices));
    let least = LEAST_SIZE * by_variant(program, |it| it.profile.total as f64)[0];
    for variant in 0..measured.len() {
        // The first stands for its difference from nothing.
        let change = |all: &[f64]| all[variant] - if variant > 0 { all[0] } else { 0.0 };
        let mut sizes = BTreeMap::<Group, f64>::new();
        costs.iter().for_each(|(group, it)| *sizes.entry(*group).or_default() += change(it).abs());
        let miss = costs.iter().map(|it| change(&it.1)).sum::<f64>() - change(&measured);
        let size: f64 = sizes.values().sum();
        if let Some((group, _)) = sizes.iter().max_by(|a, b| a.1.total_cmp(b.1))
            && size > least
        {
            let error = errors.groups.entry(*group).or_default();
            *error = error.max(miss.abs() / size);
        }
    }
}

/// The error of the C++ of each rule that shows in LLVM's own variant.
fn of_rules(prices: &PassPrices, program: &Samples) -> Vec<(String, f64)> {
    let mut sums = BTreeMap::<&str, [f64; 2]>::new();
    for sample in program.files.iter().map(|file| &file[0]) {
        for rule in &sample.bill.rules {
            let Some(own) = prices.rules.get(&rule.name) else { continue };
            let events = Event::ALL.iter().map(|it| rule.count(*it) * prices.of_event(own, *it).0);
            let [predicted, measured] = sums.entry(&rule.name).or_default();
            *predicted += events.sum::<f64>() + rule.terms_in_cpp(prices, &Group::IN_RULES);
            *measured += sample.in_cpp(rule);
        }
    }
    let least = LEAST_RULE * by_variant(program, |it| it.profile.total as f64)[0];
    let shown = sums.into_iter().filter(|(_, [predicted, _])| *predicted > least);
    shown
        .map(|(rule, [predicted, measured])| (rule.into(), (measured / predicted - 1.0).abs()))
        .collect()
}

fn widened(error: f64) -> f64 {
    rounded_up((error * MARGIN).max(LEAST_ERROR))
}

fn rounded_up(error: f64) -> f64 {
    (error * 1000.0).ceil() / 1000.0
}
