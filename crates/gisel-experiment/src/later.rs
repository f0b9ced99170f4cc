//! What the rest of the back end makes of the code that the combiners leave.

use std::collections::{BTreeMap, BTreeSet};

use gisel_cost::{Difference, Leftovers};

use crate::measurement::{PassResult, ProgramResult};

/// The predicted difference in all later passes. Its error is unknown if some of it has no price.
pub(crate) fn difference(old: &ProgramResult, new: &ProgramResult) -> Difference {
    // By the last pass that ran on a file: the live instructions gained, and whether any differ.
    let mut live = BTreeMap::<&str, (f64, bool)>::new();
    for (old, new) in old.files.iter().zip(&new.files) {
        let last = new.passes.rsplit(',').next().unwrap_or_default();
        let (gained, differs) = live.entry(last).or_default();
        for ((_, old), (_, new)) in old.functions.iter().zip(&new.functions) {
            *gained += f64::from(new.live.instrs) - f64::from(old.live.instrs);
            *differs |= old.live != new.live;
        }
    }
    let of_pass = |(old, new): (&PassResult, &PassResult)| {
        let Some(&(live, differs)) = live.get(&new.pass[..]) else { return Difference::NONE };
        let dead = new.counts.instrs_out as f64 - old.counts.instrs_out as f64 - live;
        if dead == 0.0 && !differs {
            return Difference::NONE;
        }
        let firings = if differs { firings_apart(old, new) as f64 } else { 0.0 };
        let priced =
            new.breakdown.as_ref().and_then(|it| it.later(Leftovers { live, dead, firings }));
        priced.unwrap_or(Difference { instructions: 0.0, error: None })
    };
    old.passes.iter().zip(&new.passes).map(of_pass).fold(Difference::NONE, Difference::plus)
}

fn firings_apart(old: &PassResult, new: &PassResult) -> u64 {
    let rules = BTreeSet::from_iter(old.combines_by_rule.keys().chain(new.combines_by_rule.keys()));
    let of = |pass: &PassResult, rule| pass.combines_by_rule.get(rule).copied().unwrap_or(0);
    rules.into_iter().map(|rule| of(old, rule).abs_diff(of(new, rule))).sum()
}
