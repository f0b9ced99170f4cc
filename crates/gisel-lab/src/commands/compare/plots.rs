//! The plots of `compare`.

use gisel_experiment::{Change, Estimate};
use gisel_report::table::{change, grouped};
use gisel_report::{Bar, Document, Plot};

use super::figures::estimate;
use super::report::Report;

/// Later rounds are drawn as one with the last of these.
const MAX_ROUNDS: usize = 8;

/// A value, its error, and how it is written.
type Figure = fn(&Change) -> Option<(f64, f64, String)>;

pub(super) fn differences(report: &Report<'_>, document: &mut Document) {
    fn counted(percent: Option<f64>) -> Option<(f64, f64, String)> {
        Some((percent?, 0.0, change(percent)))
    }
    fn predicted(it: Option<Estimate>) -> Option<(f64, f64, String)> {
        Some((it?.percent, it?.error.unwrap_or(0.0), estimate(it)))
    }
    let cache: Figure =
        if report.caches_differ() { |it| predicted(it.cache_instructions) } else { |_| None };
    // A sum over passes that did not feed each other is no code that anyone gets.
    let is_one_code = report.rows.iter().all(|row| row.live_code.len() <= 1);
    let live: Figure = if is_one_code { |it| counted(it.live_instrs_out) } else { |_| None };
    let figures: [(&str, Figure); 7] = [
        ("Whole compile, predicted", |it| predicted(it.whole_compile)),
        ("Estimated whole compile, predicted", |it| predicted(it.estimated_whole_compile)),
        ("Combiner instructions, predicted", |it| predicted(it.predicted_instructions)),
        ("Cache instructions, predicted", cache),
        ("Visits, counted", |it| counted(it.visits)),
        ("Live code, counted", live),
        ("Size, measured", |it| counted(it.text_bytes)),
    ];
    for (caption, figure) in figures {
        let changes = report.levels().flat_map(|(rows, label, mean)| {
            let mean = (rows.len() > 1).then_some((label, mean));
            rows.into_iter().map(|row| (report.label(row), &row.change)).chain(mean)
        });
        let bars = changes.filter_map(|(label, change)| {
            figure(change).map(|(value, error, text)| Bar {
                label,
                value,
                error,
                text,
                stands_out: value > 0.0,
            })
        });
        let bars: Vec<_> = bars.collect();
        if bars.len() > 1 && bars.iter().any(|bar| bar.value != 0.0) {
            document.plot(Plot::Bars(caption.into(), bars));
        }
    }
}

pub(super) fn rounds(report: &Report<'_>, document: &mut Document) {
    let mut passes: Vec<(&str, Vec<[u64; 2]>)> = Vec::new();
    for (side, pass) in report.passes() {
        let position = passes.iter().position(|known| known.0 == pass.pass).unwrap_or_else(|| {
            passes.push((&pass.pass, vec![[0; 2]]));
            passes.len() - 1
        });
        let rounds = &mut passes[position].1;
        for (round, combines) in pass.combines_by_round.iter().enumerate() {
            let round = round.min(MAX_ROUNDS - 1);
            rounds.resize(rounds.len().max(round + 1), [0; 2]);
            rounds[round][side] += combines;
        }
    }
    for (pass, rounds) in passes.into_iter().filter(|it| it.1.len() > 1) {
        let bars = rounds.into_iter().zip(1..).flat_map(|(combines, round)| {
            let later = if round == MAX_ROUNDS { " and later" } else { "" };
            [0, 1].map(|side| Bar {
                label: format!("round {round}{later}, {}", ["old", "new"][side]),
                value: combines[side] as f64,
                error: 0.0,
                text: grouped(combines[side]),
                stands_out: side == 1,
            })
        });
        document.plot(Plot::Bars(format!("Combines per round in {pass}, counted"), bars.collect()));
    }
}
