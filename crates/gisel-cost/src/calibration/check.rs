//! Holds predictions, and their intervals, against what LLVM executed.

use serde::Serialize;

use super::errors::{LARGE_CHANGE, NOISE};
use super::sample::Samples;
use crate::breakdown::Breakdown;
use crate::model::CostModel;
use crate::term::{Group, Term};

/// A predicted change meets the aim if it is within this share of the measured one,
const AIM: f64 = 0.15;
/// or within this many percent of the pass.
const LEAST_AIM: f64 = 0.15;

/// One variant of one pass on one program.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    /// The pass's key.
    pub pass: String,
    /// The program's name.
    pub program: String,
    /// The variant's configuration.
    pub config: String,
    /// What LLVM executed.
    pub measured_instructions: u64,
    /// What the prices make of the same work.
    pub predicted_instructions: u64,
    /// How far the prediction is above the measurement, as a fraction of that.
    pub error: f64,
    /// The change from the program's first variant.
    pub change: Option<CheckedChange>,
    /// The error of that change, as a fraction of it, if it is large.
    pub change_error: Option<f64>,
    /// The nodes of known bits and of sign bits that LLVM visited.
    pub measured_nodes: [u64; 2],
    /// Those that the lab counted.
    pub counted_nodes: [u64; 2],
}

/// A change, in percent of the pass.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct CheckedChange {
    /// In LLVM.
    pub measured: f64,
    /// By the model.
    pub predicted: f64,
    /// The error that `compare` would print, in percentage points.
    pub error: Option<f64>,
    /// Whether the two differ by at most 15% of the measured change, or 0.15 points.
    pub meets_aim: bool,
    /// Whether they differ by at most the error.
    pub is_inside: Option<bool>,
}

impl Check {
    /// One for each variant of `samples` that `model` has a price for, unless it changes nothing.
    pub fn all(model: &CostModel, samples: &Samples) -> Vec<Self> {
        let of_variant = |variant: usize| {
            let runs = || samples.files.iter().map(|file| &file[variant]);
            let mut bill = runs().next()?.bill.clone();
            runs().skip(1).for_each(|it| bill.add(&it.bill));
            let breakdown = model.price(&bill)?;
            let measured: u64 = runs().map(|it| it.profile.total).sum();
            let is_node =
                |it: &Term| !matches!(it, Term::Query | Term::ShiftAmount | Term::SignNode);
            let nodes = Term::of(Group::KnownBits).filter(is_node).map(|it| bill.count(it));
            let check = Self {
                pass: bill.pass.clone(),
                program: samples.program.clone(),
                config: samples.variants[variant].clone(),
                measured_instructions: measured,
                predicted_instructions: breakdown.instructions().round() as u64,
                error: breakdown.instructions() / measured.max(1) as f64 - 1.0,
                change: None,
                change_error: None,
                measured_nodes: [
                    runs().map(|it| it.profile.known_bits_nodes).sum(),
                    runs().map(|it| it.profile.sign_bits_nodes).sum(),
                ],
                counted_nodes: [nodes.sum::<f64>() as u64, bill.count(Term::SignNode) as u64],
            };
            Some((check, breakdown))
        };
        let Some(first) = of_variant(0) else { return Vec::new() };
        let others = (1..samples.variants.len()).filter_map(of_variant);
        let others = others.map(|(check, breakdown)| check.changed_from(&first, &breakdown));
        // A rule that the program never tries would pass for a right prediction.
        let is_idle =
            |it: CheckedChange| it.error == Some(0.0) && it.measured.abs() < 100.0 * NOISE;
        let others = others.filter(|it| !it.change.is_some_and(is_idle));
        std::iter::once(first.0.clone()).chain(others).collect()
    }

    fn changed_from(self, (old, of_old): &(Self, Breakdown), of_new: &Breakdown) -> Self {
        let [old_total, new_total] = [old, &self].map(|it| it.measured_instructions.max(1) as f64);
        let difference = of_old.change_to(of_new);
        let share = |instructions: f64| 100.0 * instructions / of_old.instructions().max(1.0);
        let measured = 100.0 * (new_total / old_total - 1.0);
        let (predicted, error) = (share(difference.instructions), difference.error.map(share));
        let miss = (predicted - measured).abs();
        let meets_aim = miss <= (AIM * measured.abs()).max(LEAST_AIM);
        let is_inside = error.map(|error| miss <= error);
        let is_large = (new_total - old_total).abs() > LARGE_CHANGE * old_total.max(new_total);
        Self {
            change: Some(CheckedChange { measured, predicted, error, meets_aim, is_inside }),
            change_error: is_large.then(|| predicted / measured - 1.0),
            ..self
        }
    }
}
