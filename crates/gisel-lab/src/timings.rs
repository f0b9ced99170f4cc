//! Timings that users bring: from a spreadsheet, or from the LLVM test suite.

pub mod lit;
pub mod sheet;

use std::collections::{BTreeMap, BTreeSet};

use gisel_report::noise::{Estimate, Samples};

/// With this many different times, a divisor that all share is the clock's tick, and no accident.
const TIMES_TO_SEE_A_TICK: usize = 8;

/// The old and new times of some programs, by one metric.
#[derive(Default)]
pub struct Timings {
    /// By name.
    pub programs: BTreeMap<String, Repeats>,
    /// Whether each old time was taken together with the new one at its place.
    pub is_paired: bool,
    /// What was left out.
    pub notes: Vec<String>,
}

/// The times of one program.
#[derive(Default)]
pub struct Repeats {
    /// The times.
    pub samples: Samples,
    /// The finest place to which any is written, as a power of ten.
    place: Option<i32>,
}

impl Repeats {
    /// Adds a time above zero, which was `written` so.
    fn push(&mut self, is_new: bool, time: f64, written: &str) {
        if is_new { &mut self.samples.new } else { &mut self.samples.old }.push(time);
        let (digits, exponent) = written.split_once(['e', 'E']).unwrap_or((written, "0"));
        let decimals = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let place = exponent.parse().unwrap_or(0i32).saturating_sub(decimals as i32);
        self.place = Some(self.place.map_or(place, |finest| finest.min(place)));
    }

    fn times(&self) -> impl Iterator<Item = f64> {
        self.samples.old.iter().chain(&self.samples.new).copied()
    }

    fn step(&self) -> f64 {
        self.place.map_or(0.0, |place| 10f64.powi(place))
    }
}

impl Timings {
    /// The change of each group of programs that are built from the same code.
    pub fn estimates(&self, groups: &[Vec<&str>]) -> Vec<Estimate> {
        let tick = self.tick();
        let estimate = |names: &Vec<&str>| {
            let twins = names.iter().map(|name| &self.programs[*name]);
            let rounded = |it: &Repeats| it.samples.rounding(it.step().max(tick));
            let rounding = twins.clone().map(rounded).sum::<f64>() / names.len() as f64;
            let estimate = if self.is_paired {
                let old = twins.clone().flat_map(|it| &it.samples.old).copied().collect();
                let new = twins.flat_map(|it| &it.samples.new).copied().collect();
                Estimate::paired(&Samples { old, new })
            } else {
                Estimate::mean(&Vec::from_iter(twins.map(|it| Estimate::unpaired(&it.samples))))
            };
            estimate.with_rounding(rounding)
        };
        groups.iter().map(estimate).collect()
    }

    /// The step of the clock, such as 0.004, or 0 if the times do not show it.
    fn tick(&self) -> f64 {
        let unit = self.programs.values().map(Repeats::step).fold(f64::INFINITY, f64::min);
        let counts = self.programs.values().flat_map(Repeats::times).map(|it| (it / unit).round());
        let counts: Option<BTreeSet<u64>> =
            counts.map(|count| (count < 1e15).then_some(count as u64)).collect();
        let counts = counts.filter(|counts| counts.len() >= TIMES_TO_SEE_A_TICK);
        counts.map_or(0.0, |counts| unit * counts.into_iter().fold(0, common_divisor) as f64)
    }
}

fn common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}
