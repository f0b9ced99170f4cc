//! The tables of `compare`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gisel_experiment::{
    CacheResult, Change, ConfirmedCompile, Estimate, Figures, OneSidedLoops, PassResult, Row,
    geometric_mean, percent,
};
use gisel_report::Document;
use gisel_report::table::{change, grouped, signed, with_error};

use super::report::Report;

/// How many rules are named as the source of a difference.
const MAX_RULES: usize = 8;

pub(super) fn estimate(estimate: Option<Estimate>) -> String {
    estimate.map(|it| with_error(it.percent, it.error)).unwrap_or_default()
}

/// The changes, per program and on average.
pub(super) fn summary(report: &Report<'_>, document: &mut Document) {
    let shows_cache = report.caches_differ();
    let line = |label, loops, it: &Change, functions, rows: &[&Row]| {
        let predicted = |figure, is_refuted: fn(&ConfirmedCompile) -> bool| {
            let is_refuted = rows.iter().filter_map(|row| report.compile_of(row)).any(is_refuted);
            let shown = estimate(figure);
            if is_refuted && figure.is_some() { format!("{shown} (refuted)") } else { shown }
        };
        vec![
            label,
            loops,
            change(it.visits),
            change(it.rule_attempts),
            predicted(it.predicted_instructions, |it| it.refutes_combiners),
            estimate(it.cache_instructions.filter(|_| shows_cache)),
            predicted(it.whole_compile.filter(|_| report.confirmed.is_some()), |it| {
                it.refutes_prediction
            }),
            functions,
            live_code(rows),
        ]
    };
    let of_row = |row: &Row| {
        if row.one_sided_loops.any() {
            let OneSidedLoops { old, new, .. } = row.one_sided_loops;
            let sides = [("new", new), ("old", old)].into_iter().filter(|side| side.1 > 0);
            let loops: Vec<_> =
                sides.map(|(side, count)| format!("{side}: {}", grouped(count as u64))).collect();
            return line(report.label(row), loops.join(", "), &row.change, String::new(), &[]);
        }
        let [changed, all] =
            [row.live_functions_changed, row.functions].map(|it| grouped(it as u64));
        let functions =
            if row.functions > 0 { format!("{changed} of {all}") } else { String::new() };
        line(report.label(row), String::new(), &row.change, functions, &[row])
    };
    let lines = report.levels().flat_map(|(rows, label, mean)| {
        let has_mean = rows.len() > 1 && !rows.iter().any(|row| row.one_sided_loops.any());
        let mean = has_mean.then(|| line(label, String::new(), mean, String::new(), &rows));
        rows.into_iter().map(of_row).chain(mean)
    });
    let header = [
        "program",
        "loops on one side",
        "visits",
        "attempts",
        "combiner instrs",
        "cache instrs",
        "whole compile",
        "functions changed",
        "live code",
    ];
    document.table(&header, 1, lines);
}

/// The mean change in live code. Passes that did not feed each other are shown apart.
fn live_code(rows: &[&Row]) -> String {
    let mut by_passes = Vec::<(&str, Vec<f64>)>::new();
    for it in rows.iter().flat_map(|row| &row.live_code) {
        let change = percent(it.instrs[0], it.instrs[1]);
        match by_passes.iter_mut().find(|known| known.0 == it.passes) {
            Some(known) => known.1.extend(change),
            None => by_passes.push((&it.passes, Vec::from_iter(change))),
        }
    }
    let is_alone = by_passes.len() == 1;
    if by_passes.iter().flat_map(|it| &it.1).all(|change| *change == 0.0) {
        return change(by_passes.iter().flat_map(|it| &it.1).next().copied());
    }
    let cell = |(passes, changes): (&str, Vec<f64>)| {
        let mean = change(geometric_mean(changes.into_iter()));
        if is_alone { mean } else { format!("{passes} {mean}") }
    };
    by_passes.into_iter().map(cell).collect::<Vec<_>>().join(", ")
}

/// The old and the new cell of one figure.
fn pair<T>(sides: [&T; 2], figure: fn(&T) -> Option<u64>) -> [String; 2] {
    sides.map(|side| figure(side).map(grouped).unwrap_or_default())
}

pub(super) fn work(report: &Report<'_>, document: &mut Document) {
    let mut lines = Vec::new();
    for row in &report.rows {
        for (old, new) in row.old.passes.iter().zip(&row.new.passes) {
            let figures: [fn(&PassResult) -> Option<u64>; 4] = [
                |it| Some(it.counts.visits),
                |it| Some(it.counts.rule_attempts),
                |it| Some(it.counts.combines),
                |it| Some(it.prediction?.instructions),
            ];
            let cells = figures.into_iter().flat_map(|figure| pair([old, new], figure));
            let error = old
                .prediction
                .zip(new.prediction)
                .and_then(|(old, new)| Some(old.error?.max(new.error?)));
            let error = error.map(|it| format!("±{:.1}%", 100.0 * it)).unwrap_or_default();
            lines.push(
                [report.label(row), new.pass.clone()]
                    .into_iter()
                    .chain(cells)
                    .chain([error])
                    .collect(),
            );
        }
    }
    if !lines.is_empty() {
        let header = [
            "program",
            "pass",
            "old visits",
            "new visits",
            "old attempts",
            "new attempts",
            "old combines",
            "new combines",
            "old predicted",
            "new predicted",
            "error",
        ];
        document.heading("Work");
        document.table(&header, 2, lines);
    }
}

pub(super) fn cache(report: &Report<'_>, document: &mut Document) {
    if !report.caches_differ() {
        return;
    }
    let lines = report.rows.iter().map(|row| {
        let figures: [fn(&CacheResult) -> Option<u64>; 3] = [
            |it| Some(it.key_builds),
            |it| Some(it.constructions),
            |it| Some(it.predicted_instructions),
        ];
        let cells = figures.into_iter().flat_map(|it| pair([&row.old.cache, &row.new.cache], it));
        let origin = if row.new.cache.modelled { "modelled" } else { "traced" };
        [report.label(row), origin.into(), grouped(row.new.cache.queries)]
            .into_iter()
            .chain(cells)
            .collect()
    });
    let header = [
        "program",
        "origin",
        "queries",
        "old keys",
        "new keys",
        "old builds",
        "new builds",
        "old predicted",
        "new predicted",
    ];
    document.heading("Subtarget cache");
    document.table(&header, 2, lines);
    let mut note = "Keys and subtargets built are counted, and instructions predicted.".to_owned();
    if report
        .rows
        .iter()
        .any(|row| row.change.cache_instructions.is_some_and(|it| it.error.is_none()))
    {
        note += " ±? marks a prediction whose error has not been measured.";
    }
    if report.rows.iter().any(|row| row.new.cache.modelled) {
        note += " Modelled queries are made up, for want of a trace.";
    }
    document.paragraph(note);
}

pub(super) fn code(report: &Report<'_>, document: &mut Document) {
    if report.rows.iter().all(|row| row.functions_changed == 0 && row.new.text_bytes.is_none()) {
        return;
    }
    let lines = report.rows.iter().map(|row| {
        let changed =
            [row.functions_changed, row.live_functions_changed].map(|it| grouped(it as u64));
        let live = [0, 1].map(|side| {
            let parts = row.live_code.iter().map(|it| match row.live_code.len() {
                1 => grouped(it.instrs[side]),
                _ => format!("{} {}", it.passes, grouped(it.instrs[side])),
            });
            parts.collect::<Vec<_>>().join(", ")
        });
        let bytes = pair([&row.old, &row.new], |it: &Figures| it.text_bytes);
        [report.label(row)].into_iter().chain(changed).chain(live).chain(bytes).collect()
    });
    let header = [
        "program",
        "bodies differ",
        "in live code",
        "old live",
        "new live",
        "old bytes",
        "new bytes",
    ];
    document.heading("Code after the passes");
    document.table(&header, 1, lines);
}

/// The work of known bits, where the sides differ in it.
pub(super) fn known_bits(report: &Report<'_>, document: &mut Document) {
    let passes = report.rows.iter().flat_map(|row| {
        row.old.passes.iter().zip(&row.new.passes).map(move |(old, new)| (row, old, new))
    });
    let line = |(row, old, new): (&Row, &PassResult, &PassResult)| {
        let nodes = [old, new].map(|it| it.known_bits_nodes);
        let combines = signed(new.counts.combines as i64 - old.counts.combines as i64);
        let cells = [report.label(row), new.pass.clone()].into_iter().chain(nodes.map(grouped));
        let has_both = old.breakdown.is_some() == new.breakdown.is_some();
        (nodes[0] != nodes[1] && has_both)
            .then(|| cells.chain([change(percent(nodes[0], nodes[1])), combines]).collect())
    };
    let lines = Vec::from_iter(passes.filter_map(line));
    if !lines.is_empty() {
        document.heading("Known bits and sign bits");
        let header = ["program", "pass", "old nodes", "new nodes", "change", "combines gained"];
        document.table(&header, 2, lines);
    }
}

/// Where the difference comes from.
pub(super) fn rules(report: &Report<'_>, document: &mut Document) {
    let mut firings = BTreeMap::<_, [u64; 2]>::new();
    for (side, pass) in report.passes() {
        for (rule, count) in &pass.combines_by_rule {
            firings.entry((&pass.pass, rule)).or_default()[side] += count;
        }
    }
    let mut firings: Vec<_> = firings.into_iter().filter(|(_, [old, new])| old != new).collect();
    if firings.is_empty() {
        return;
    }
    firings.sort_by_key(|(_, [old, new])| Reverse(old.abs_diff(*new)));
    let lines = firings.into_iter().take(MAX_RULES).map(|((pass, rule), [old, new])| {
        vec![
            pass.clone(),
            rule.clone(),
            grouped(old),
            grouped(new),
            signed(new as i64 - old as i64),
        ]
    });
    document.heading("Rules whose firings differ most");
    document.table(&["pass", "rule", "old", "new", "difference"], 2, lines);
}

pub(super) fn growth(report: &Report<'_>, document: &mut Document) {
    if report.grew_most.is_empty() {
        return;
    }
    let lines = report.grew_most.iter().map(|it| {
        let (old, new) = (u64::from(it.old_instrs), u64::from(it.new_instrs));
        let source = if it.source == it.input { String::new() } else { it.source.clone() };
        let labels =
            [report.at_level(&it.input, it.level), source, it.passes.clone(), it.function.clone()];
        labels.into_iter().chain([grouped(old), grouped(new), change(percent(old, new))]).collect()
    });
    document.heading("Functions that grew most");
    document.table(
        &["program", "file", "pass", "function", "old live", "new live", "change"],
        4,
        lines,
    );
    for growth in &report.grew_most {
        growth.diff.iter().for_each(|diff| document.diff(&growth.function, diff));
    }
    if report.grew_most.iter().all(|growth| growth.diff.is_none()) {
        document
            .paragraph("--diffs N shows how the first N differ, unless a side is a saved result.");
    }
}
