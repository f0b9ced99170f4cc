//! Plots of where the combiners' instructions go.

use std::collections::BTreeMap;

use gisel_experiment::PassResult;
use gisel_report::{Bar, Document, Plot};

/// How many opcodes and rules are drawn.
const MOST_BARS: usize = 12;

/// By pass, by opcode and by rule, as shares of all of `passes`. Nothing is drawn unless each has a
/// prediction.
pub(super) fn add(document: &mut Document, passes: &[&PassResult]) {
    let priced = passes.iter().map(|it| Some((*it, it.breakdown.as_ref()?)));
    let Some(priced) = priced.collect::<Option<Vec<_>>>() else { return };
    let total: f64 = priced.iter().map(|it| it.1.instructions()).sum();
    let [mut by_pass, mut by_opcode, mut by_rule] = <[BTreeMap<String, [f64; 2]>; 3]>::default();
    let add = |sums: &mut BTreeMap<_, [f64; 2]>, name: &str, instructions: f64, error: f64| {
        let sum = sums.entry(name.to_owned()).or_default();
        *sum = [sum[0] + instructions, sum[1] + error];
    };
    for (pass, breakdown) in priced {
        let error = pass.prediction.and_then(|it| it.error).unwrap_or(0.0);
        add(&mut by_pass, &pass.pass, breakdown.instructions(), error * breakdown.instructions());
        pass.by_opcode.iter().for_each(|(root, it)| add(&mut by_opcode, root.name(), *it, 0.0));
        for rule in breakdown.rules() {
            add(&mut by_rule, &rule.name, rule.instructions, rule.error);
        }
    }
    for (what, sums) in [("pass", by_pass), ("opcode", by_opcode), ("rule", by_rule)] {
        let mut sums = Vec::from_iter(sums.into_iter().filter(|it| it.1[0] > 0.0));
        sums.sort_by(|a, b| b.1[0].total_cmp(&a.1[0]));
        let bar = |(label, sums): (String, [f64; 2])| {
            let [value, error] = sums.map(|it| 100.0 * it / total);
            Bar { label, value, error, text: format!("{value:.1}%"), stands_out: false }
        };
        if sums.len() > 1 {
            let bars = sums.into_iter().take(MOST_BARS).map(bar).collect();
            document.plot(Plot::Bars(
                format!("The combiners' instructions by {what}, predicted"),
                bars,
            ));
        }
    }
}
