//! Times two things in turns, with the first against itself as a control.

use std::time::{Duration, Instant};

use serde::Serialize;

use super::difference::{Conclusion, Difference};
use super::estimate::Samples;

/// One of the two things that are timed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The baseline.
    Old,
    /// What is compared with it.
    New,
}

/// What each round runs: the baseline, the baseline again, and the other.
pub const LANES: [Side; 3] = [Side::Old, Side::Old, Side::New];

/// The order of the lanes in `round`. Six rounds go through all orders, so that neither a place in
/// the round nor the predecessor favours a lane.
pub fn lanes_in_turn(round: usize) -> [usize; 3] {
    [[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 2, 1], [2, 1, 0], [1, 0, 2]][round % 6]
}

/// The outcome of timing two things.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Race {
    /// The baseline's median, measured.
    pub old_ns: u64,
    /// The other's.
    pub new_ns: u64,
    /// The other against the baseline.
    pub change: Difference,
    /// The baseline against itself, which should show nothing.
    pub control: Difference,
    /// A difference is claimed only if it is beyond any that the control shows.
    pub verdict: Conclusion,
}

/// How long `work` takes.
pub fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    std::hint::black_box(work());
    start.elapsed()
}

impl Race {
    /// Enough rounds for a machine that is doing other work too.
    pub const ROUNDS: usize = 30;

    /// Calls `run` for both sides in turns, after one warm-up each. It says how long it took.
    pub fn run(rounds: usize, mut run: impl FnMut(Side) -> Duration) -> Self {
        _ = [Side::Old, Side::New].map(&mut run);
        let mut times = vec![[Duration::ZERO; 3]; rounds.max(1)];
        for (round, times) in times.iter_mut().enumerate() {
            lanes_in_turn(round).into_iter().for_each(|lane| times[lane] = run(LANES[lane]));
        }
        Self::of(&[&times])
    }

    /// The geometric mean of several programs, each with the times of the [`LANES`] in each round.
    pub fn of(programs: &[&[[Duration; 3]]]) -> Self {
        let lane = |rounds: &[[Duration; 3]], lane: usize| -> Vec<f64> {
            rounds.iter().map(|times| times[lane].as_nanos().max(1) as f64).collect()
        };
        let against_baseline = |other| {
            let samples = programs
                .iter()
                .map(|rounds| Samples { old: lane(rounds, 0), new: lane(rounds, other) });
            Difference::of(&samples.collect::<Vec<_>>())
        };
        let median = |mut times: Vec<f64>| {
            times.sort_by(f64::total_cmp);
            times[times.len() / 2] as u64
        };
        let [old_ns, new_ns] =
            [0, 2].map(|which| programs.iter().map(|rounds| median(lane(rounds, which))).sum());
        let (control, change) = (against_baseline(1), against_baseline(2));
        let floor = match (control.verdict(), control.interval) {
            (Conclusion::Faster | Conclusion::Slower, Some([low, high])) => {
                low.abs().max(high.abs())
            }
            _ => 0.0,
        };
        Self { old_ns, new_ns, change, control, verdict: change.verdict_beyond(floor) }
    }

    /// The titles of [`Self::cells`].
    pub const COLUMNS: [&str; 5] =
        ["Old", "New", "Change (99% interval)", "Old against itself", "Verdict"];

    /// Its row of a table.
    pub fn cells(&self) -> [String; 5] {
        let time = |ns| format!("{:.2?}", Duration::from_nanos(ns));
        [
            time(self.old_ns),
            time(self.new_ns),
            self.change.to_string(),
            self.control.to_string(),
            self.verdict.to_string(),
        ]
    }
}
