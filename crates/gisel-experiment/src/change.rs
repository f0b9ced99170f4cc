//! Differences in percent, and their geometric mean.

use serde::Serialize;

use crate::measurement::{PassResult, ProgramResult};

/// How the new figures differ from the old, in percent of the old.
///
/// A change is `None` where a figure is unknown, or the old one is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Counted visits.
    pub visits: Option<f64>,
    /// Counted attempts.
    pub rule_attempts: Option<f64>,
    /// Counted firings.
    pub combines: Option<f64>,
    /// The instructions that the passes leave.
    pub instrs_out: Option<f64>,
    /// The same, without dead and debug ones.
    pub live_instrs_out: Option<f64>,
    /// Measured executable bytes.
    pub text_bytes: Option<f64>,
    /// What LLVM would execute in the combiners.
    pub predicted_instructions: Option<Estimate>,
    /// What it would execute in the subtarget cache.
    pub cache_instructions: Option<Estimate>,
    /// Both, in percent of the whole compile. What is left for later passes is not priced.
    pub whole_compile: Option<Estimate>,
}

/// A predicted change.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The change.
    pub percent: f64,
    /// How far off it may be, in percentage points, if that is known.
    pub error: Option<f64>,
}

/// A predicted difference, in instructions.
#[derive(Clone, Copy)]
struct Difference {
    instructions: f64,
    error: Option<f64>,
}

impl Change {
    pub(crate) fn between(old: &ProgramResult, new: &ProgramResult, same_switches: bool) -> Self {
        let (old_counts, new_counts) = (old.counts(), new.counts());
        let mut passes = old.passes.iter().zip(&new.passes);
        let combiners = passes.try_fold(Difference::NONE, |sum, (old, new)| {
            Some(sum.plus(Difference::of_pass(old, new, same_switches)?))
        });
        let cache = Difference::new(
            [old.cache.predicted_instructions, new.cache.predicted_instructions],
            old.cache.change_error.zip(new.cache.change_error).map(|(old, new)| old.max(new)),
        );
        // Made-up queries are no share of a real compile.
        let traced_cache = Some(cache).filter(|it| !new.cache.modelled || it.instructions == 0.0);
        let both = combiners.zip(traced_cache).map(|(combiners, cache)| combiners.plus(cache));
        Self {
            visits: percent(old_counts.visits, new_counts.visits),
            rule_attempts: percent(old_counts.rule_attempts, new_counts.rule_attempts),
            combines: percent(old_counts.combines, new_counts.combines),
            instrs_out: percent(old_counts.instrs_out, new_counts.instrs_out),
            live_instrs_out: percent(old.live_instrs_out(), new.live_instrs_out()),
            text_bytes: old.text_bytes.zip(new.text_bytes).and_then(|(old, new)| percent(old, new)),
            predicted_instructions: combiners
                .and_then(|it| it.share_of(old.prediction()?.instructions)),
            cache_instructions: cache.share_of(old.cache.predicted_instructions),
            whole_compile: both.and_then(|it| it.share_of(new.compile_instructions?)),
        }
    }

    /// The geometric mean of each figure, over those of `changes` that have it.
    ///
    /// A prediction or a size has none if a program on which passes ran lacks it. Those that have a
    /// price may be just those that a new rule never touches.
    pub fn geometric_mean(changes: &[Self]) -> Self {
        let counted =
            |figure: fn(&Self) -> Option<f64>| geometric_mean(changes.iter().filter_map(figure));
        let all_have =
            |has: &dyn Fn(&Self) -> bool| changes.iter().all(|it| it.visits.is_none() || has(it));
        let predicted = |figure: fn(&Self) -> Option<Estimate>| {
            let estimates: Vec<_> = changes.iter().filter_map(figure).collect();
            // The rows share one model, so their errors do not cancel.
            let errors: Option<f64> = estimates.iter().map(|it| it.error).sum();
            let percent = geometric_mean(estimates.iter().map(|it| it.percent))
                .filter(|_| all_have(&|it| figure(it).is_some()))?;
            Some(Estimate { percent, error: errors.map(|sum| sum / estimates.len() as f64) })
        };
        Self {
            visits: counted(|it| it.visits),
            rule_attempts: counted(|it| it.rule_attempts),
            combines: counted(|it| it.combines),
            instrs_out: counted(|it| it.instrs_out),
            live_instrs_out: counted(|it| it.live_instrs_out),
            text_bytes: counted(|it| it.text_bytes)
                .filter(|_| all_have(&|it| it.text_bytes.is_some())),
            predicted_instructions: predicted(|it| it.predicted_instructions),
            cache_instructions: predicted(|it| it.cache_instructions),
            whole_compile: predicted(|it| it.whole_compile),
        }
    }
}

impl Difference {
    const NONE: Self = Self { instructions: 0.0, error: Some(0.0) };

    fn new([old, new]: [u64; 2], relative_error: Option<f64>) -> Self {
        let instructions = new as f64 - old as f64;
        let error = relative_error.map(|error| error * instructions.abs());
        if old == new { Self::NONE } else { Self { instructions, error } }
    }

    fn of_pass(old: &PassResult, new: &PassResult, same_switches: bool) -> Option<Self> {
        if let Some((old, new)) = old.prediction.zip(new.prediction) {
            let instructions = new.instructions as f64 - old.instructions as f64;
            let difference = Self { instructions, error: old.error_of_change(new) };
            return Some(if instructions == 0.0 { Self::NONE } else { difference });
        }
        // The same work costs the same, whatever that is.
        (old.repeats(new) && same_switches).then_some(Self::NONE)
    }

    fn plus(self, other: Self) -> Self {
        Self {
            instructions: self.instructions + other.instructions,
            error: self.error.zip(other.error).map(|(first, second)| first + second),
        }
    }

    fn share_of(self, total: u64) -> Option<Estimate> {
        let share = |part: f64| 100.0 * part / total as f64;
        (total > 0)
            .then(|| Estimate { percent: share(self.instructions), error: self.error.map(share) })
    }
}

/// The change from `old` to `new` in percent, unless `old` is 0.
pub fn percent(old: u64, new: u64) -> Option<f64> {
    (old > 0).then(|| 100.0 * (new as f64 - old as f64) / old as f64)
}

/// The geometric mean of changes in percent, if there are any.
pub fn geometric_mean(percents: impl Iterator<Item = f64>) -> Option<f64> {
    let logs: Vec<_> = percents.map(|percent| (percent / 100.0).ln_1p()).collect();
    (!logs.is_empty()).then(|| 100.0 * (logs.iter().sum::<f64>() / logs.len() as f64).exp_m1())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// A program of 100,000 instructions, in which each pass has these visits and this prediction.
    fn program(passes: &[(u64, Option<u64>)], cache: u64, modelled: bool) -> ProgramResult {
        let pass = |&(visits, predicted): &(u64, Option<u64>)| {
            let prediction = predicted.map(|it| {
                json!({"instructions": it, "error": 0.02, "change_error": 0.1, "least_change_error": 0})
            });
            json!({
                "pass": "pre", "strategy": "1:single:1", "instrs_in": 1, "instrs_out": 1, "rounds": 1,
                "visits": visits, "rule_attempts": 0, "combines": 0, "combines_by_round": [],
                "combines_by_rule": {}, "screened_out": 0, "screen_tests": 0, "prediction": prediction,
            })
        };
        serde_json::from_value(json!({
            "name": "p", "level": 2, "compile_instructions": 100_000, "failed_files": 0, "fallbacks": 0,
            "passes": passes.iter().map(pass).collect::<Value>(), "loops": [], "files": [],
            "cache": {
                "policy": "keyed", "modelled": modelled, "queries": 1, "last_hits": 0, "key_builds": 1,
                "constructions": 1, "predicted_instructions": cache, "change_error": 0.5,
            },
        }))
        .unwrap()
    }

    fn estimate(percent: f64, error: f64) -> Option<Estimate> {
        Some(Estimate { percent, error: Some(error) })
    }

    #[test]
    fn a_saving_is_a_share_of_the_passes_and_of_the_compile() {
        let old = program(&[(30, Some(3000)), (10, Some(1000))], 1000, false);
        let new = program(&[(20, Some(2000)), (10, Some(1000))], 500, false);
        let change = Change::between(&old, &new, true);
        assert_eq!(change.visits, Some(-25.0));
        assert_eq!(change.rule_attempts, None);
        assert_eq!(change.predicted_instructions, estimate(-25.0, 2.5));
        assert_eq!(change.cache_instructions, estimate(-50.0, 25.0));
        assert_eq!(change.whole_compile, estimate(-1.5, 0.35));
    }

    #[test]
    fn what_is_not_priced_or_not_traced_is_no_share_of_the_compile() {
        let share = |visits, modelled, same_switches| {
            let [old, new] =
                [(30, 1000), (visits, 500)].map(|it| program(&[(it.0, None)], it.1, modelled));
            Change::between(&old, &new, same_switches).whole_compile
        };
        assert_eq!(share(30, false, true), estimate(-0.5, 0.25));
        assert_eq!(share(20, false, true), None);
        assert_eq!(share(30, true, true), None);
        assert_eq!(share(30, false, false), None);
    }

    #[test]
    fn a_prediction_that_a_program_lacks_has_no_mean() {
        let priced = program(&[(30, Some(3000))], 1000, false);
        let unpriced = program(&[(60, None)], 1000, false);
        let changes = [&priced, &unpriced].map(|new| Change::between(&priced, new, false));
        assert_eq!(changes[0].predicted_instructions, estimate(0.0, 0.0));
        let mean = Change::geometric_mean(&changes);
        assert!(mean.visits.is_some());
        assert_eq!((mean.predicted_instructions, mean.whole_compile), (None, None));
    }

    #[test]
    fn doubling_and_halving_cancel() {
        assert!(geometric_mean([100.0, -50.0].into_iter()).unwrap().abs() < 1e-12);
        assert_eq!(geometric_mean([].into_iter()), None);
    }
}
