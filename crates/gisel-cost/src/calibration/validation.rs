//! Finds how far off the prices are, on programs that had no part in them.

use serde::Serialize;

use super::sample::{Sample, Samples, Variant};
use crate::bill::{Bill, RuleWork};
use crate::prices::{Errors, PassPrices};

/// A change of this fraction of the dearer side, or more, has its error told as a fraction of
/// itself. Below it that would say little, since the change can be as near 0 as one likes.
const LARGE_CHANGE: f64 = 0.2;

/// One variant on one program.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    /// The pass's key.
    pub pass: &'static str,
    /// The program's name.
    pub program: String,
    /// The variant's name.
    pub config: &'static str,
    /// What LLVM executed.
    pub measured_instructions: u64,
    /// What the prices make of the same work.
    pub predicted_instructions: u64,
    /// How far the prediction is above the measurement, as a fraction of that.
    pub error: f64,
    /// The same for the change from the program's first variant, if it is large.
    pub change_error: Option<f64>,
}

/// Writes the worst errors on `programs` into `prices`.
pub(super) fn validate(
    prices: &mut PassPrices,
    variants: &[Variant],
    programs: &[Samples<'_>],
) -> Vec<Check> {
    let mut all = Vec::new();
    let mut errors = Errors::default();
    for program in programs {
        let mut checks: Vec<_> =
            variants.iter().map(|it| Check::new(prices, it, program)).collect();
        for (position, old) in checks.iter().enumerate() {
            errors.total = errors.total.max(old.error.abs());
            for new in &checks[..position] {
                let dearer = old.measured_instructions.max(new.measured_instructions).max(1) as f64;
                match old.large_change_error(new) {
                    Some(error) => errors.large_change = errors.large_change.max(error.abs()),
                    None => {
                        errors.small_change = errors.small_change.max(old.miss(new).abs() / dearer)
                    }
                }
            }
        }
        let first = checks[0].clone();
        checks.iter_mut().for_each(|check| check.change_error = first.large_change_error(check));
        all.extend(checks);
        validate_rules(prices, program);
    }
    prices.errors = Errors {
        total: rounded_up(errors.total),
        large_change: rounded_up(errors.large_change),
        small_change: rounded_up(errors.small_change),
    };
    all
}

/// Only a rule's C++ is measured apart, so the error leaves out that of the match table's share.
fn validate_rules(prices: &mut PassPrices, program: &Samples<'_>) {
    let samples: Vec<_> = program.samples.iter().filter(|it| it.variant.name == "llvm").collect();
    let pass = &samples[0].variant.pass;
    for (id, rule) in pass.rules.iter() {
        let own = prices.rules[rule.name()];
        let (mut attempts, mut predicted, mut miss) = (0.0, 0.0, 0.0);
        for sample in &samples {
            let work = RuleWork::of(pass, id, &sample.work);
            let in_rule = prices.in_rule(&own, &work).instructions;
            attempts += work.attempts;
            predicted += in_rule + prices.in_table(&work);
            miss += in_rule - sample.in_rule(id);
        }
        // A rule with no C++ has nothing to be held against.
        if attempts > 0.0 && predicted > 0.0 && samples.iter().any(|it| it.in_rule(id) > 0.0) {
            let error = rounded_up(miss.abs() / predicted).max(own.error.unwrap_or(0.0));
            prices.rules.entry(rule.name().into()).or_default().error = Some(error);
        }
    }
}

impl Check {
    fn new(prices: &PassPrices, variant: &Variant, program: &Samples<'_>) -> Self {
        let samples = || program.samples.iter().filter(|it| it.variant.name == variant.name);
        let price =
            |sample: &Sample<'_>| prices.price(&Bill::of(&variant.pass, &sample.work)).instructions;
        let measured: u64 = samples().map(|sample| sample.profile.total).sum();
        let predicted: f64 = samples().map(price).sum();
        Self {
            pass: variant.pass.stage.key(),
            program: program.program.clone(),
            config: variant.name,
            measured_instructions: measured,
            predicted_instructions: predicted.round() as u64,
            error: predicted / measured.max(1) as f64 - 1.0,
            change_error: None,
        }
    }

    /// The predicted change to `new`, less the measured one.
    fn miss(&self, new: &Self) -> f64 {
        let excess = |it: &Self| it.predicted_instructions as f64 - it.measured_instructions as f64;
        excess(new) - excess(self)
    }

    fn large_change_error(&self, new: &Self) -> Option<f64> {
        let (old_total, new_total) =
            (self.measured_instructions as f64, new.measured_instructions as f64);
        let change = new_total - old_total;
        (change.abs() > LARGE_CHANGE * old_total.max(new_total)).then(|| self.miss(new) / change)
    }
}

fn rounded_up(error: f64) -> f64 {
    (error * 1000.0).ceil() / 1000.0
}
