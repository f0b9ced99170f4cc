//! Differences in percent, and their geometric mean.

use gisel_cost::Difference;
use serde::Serialize;

use crate::cache::CacheResult;
use crate::later;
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
    /// Both, and what later passes do with the code that is left, in percent of the whole compile.
    pub whole_compile: Option<Estimate>,
    /// The same where the whole compile is only estimated. Its error leaves that estimate's out.
    pub estimated_whole_compile: Option<Estimate>,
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

impl Change {
    pub(crate) fn between(old: &ProgramResult, new: &ProgramResult, same_switches: bool) -> Self {
        let (old_counts, new_counts) = (old.counts(), new.counts());
        let mut passes = old.passes.iter().zip(&new.passes);
        let combiners = passes.try_fold(Difference::NONE, |sum, (old, new)| {
            Some(sum.plus(of_pass(old, new, same_switches)?))
        });
        let cache = of_cache(&old.cache, &new.cache);
        // Made-up queries are no share of a real compile.
        let traced_cache = Some(cache).filter(|it| !new.cache.modelled || it.instructions == 0.0);
        let both = combiners.zip(traced_cache).map(|(combiners, cache)| combiners.plus(cache));
        let both = both.map(|it| it.plus(later::difference(old, new)));
        Self {
            visits: percent(old_counts.visits, new_counts.visits),
            rule_attempts: percent(old_counts.rule_attempts, new_counts.rule_attempts),
            combines: percent(old_counts.combines, new_counts.combines),
            instrs_out: percent(old_counts.instrs_out, new_counts.instrs_out),
            live_instrs_out: percent(old.live_instrs_out(), new.live_instrs_out()),
            text_bytes: old.text_bytes.zip(new.text_bytes).and_then(|(old, new)| percent(old, new)),
            predicted_instructions: combiners
                .and_then(|it| Estimate::of(it, old.prediction()?.instructions)),
            cache_instructions: Estimate::of(cache, old.cache.predicted_instructions),
            whole_compile: both.and_then(|it| Estimate::of(it, new.compile_instructions?)),
            estimated_whole_compile: both
                .and_then(|it| Estimate::of(it, new.estimated_compile_instructions?)),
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
            estimated_whole_compile: predicted(|it| it.estimated_whole_compile),
        }
    }
}

fn of_cache(old: &CacheResult, new: &CacheResult) -> Difference {
    let instructions = new.predicted_instructions as f64 - old.predicted_instructions as f64;
    let error = old.change_error.zip(new.change_error).map(|(old, new)| old.max(new));
    let difference = Difference { instructions, error: error.map(|it| it * instructions.abs()) };
    if instructions == 0.0 { Difference::NONE } else { difference }
}

fn of_pass(old: &PassResult, new: &PassResult, same_switches: bool) -> Option<Difference> {
    if let Some((old, new)) = old.breakdown.as_ref().zip(new.breakdown.as_ref()) {
        return Some(old.change_to(new));
    }
    // Results of version 1 have only their totals.
    if let Some((old, new)) = old.prediction.zip(new.prediction) {
        let instructions = new.instructions as f64 - old.instructions as f64;
        return Some(Difference { instructions, error: (instructions == 0.0).then_some(0.0) });
    }
    // The same work costs the same, whatever that is.
    (old.repeats(new) && same_switches).then_some(Difference::NONE)
}

impl Estimate {
    fn of(difference: Difference, total: u64) -> Option<Self> {
        let share = |part: f64| 100.0 * part / total as f64;
        let (percent, error) = (share(difference.instructions), difference.error.map(share));
        (total > 0).then_some(Self { percent, error })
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
            let prediction = predicted.map(|it| json!({"instructions": it, "error": 0.02}));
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
        assert_eq!(change.predicted_instructions, Some(Estimate { percent: -25.0, error: None }));
        assert_eq!(change.cache_instructions, estimate(-50.0, 25.0));
        assert_eq!(change.whole_compile, Some(Estimate { percent: -1.5, error: None }));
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
