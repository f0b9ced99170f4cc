//! The tables of `--confirm`.

use std::collections::BTreeSet;

use gisel_experiment::{
    Combiners, Confirmation, ConfirmedCache, ConfirmedCompile, ConfirmedPass, Interval, percent,
};
use gisel_report::Document;
use gisel_report::table::{change, grouped, signed, with_error};

/// A program's name at its level.
pub(super) type Label<'a> = &'a dyn Fn(&str, u8) -> String;

/// The table that leads a report.
pub(super) fn compiles(compiles: &[ConfirmedCompile], label: Label<'_>, document: &mut Document) {
    if compiles.is_empty() {
        return;
    }
    let shown =
        |it: Option<Interval>| it.map(|it| with_error(it.percent, it.error)).unwrap_or_default();
    let line = |it: &ConfirmedCompile| {
        let parts = [(it.functions, "functions"), (it.files, "files")];
        let part = parts.into_iter().find_map(|(counts, noun)| {
            let [some, all] = counts?.map(|count| grouped(count as u64));
            Some(format!("{some} of {all} {noun}"))
        });
        let basis = match it.combiners {
            Combiners::Measured => "",
            Combiners::Predicted => "combiners predicted",
            Combiners::LeftOut => "without the combiners",
        };
        let verdict = if it.refutes_prediction { "refuted" } else { "" };
        vec![
            label(&it.input, it.level),
            shown(it.whole_compile),
            shown(Some(it.code_generation)),
            basis.into(),
            shown(it.predicted),
            verdict.into(),
            grouped(it.instructions[0]),
            grouped(it.instructions[1]),
            part.unwrap_or_default(),
        ]
    };
    let of_level = |level: u8| {
        let rows = compiles.iter().filter(move |it| it.level == level);
        let mean = |figure: fn(&ConfirmedCompile) -> Option<Interval>| {
            shown(Interval::geometric_mean(rows.clone().map(figure)))
        };
        let (whole, own) = (mean(|it| it.whole_compile), mean(|it| Some(it.code_generation)));
        let mut mean = vec![
            label("geometric mean", level),
            whole,
            own,
            String::new(),
            mean(|it| it.predicted),
        ];
        mean.resize(9, String::new());
        rows.clone().map(line).chain((rows.count() > 1).then_some(mean))
    };
    let header = [
        "program",
        "whole compile",
        "code generation",
        "basis",
        "predicted",
        "prediction",
        "old instrs",
        "new instrs",
        "measured on",
    ];
    document.heading("Measured in LLVM");
    let levels = BTreeSet::from_iter(compiles.iter().map(|it| it.level));
    document.table(&header, 1, levels.into_iter().flat_map(of_level));
    document.paragraph(explanation(compiles));
}

fn explanation(compiles: &[ConfirmedCompile]) -> String {
    let any = |holds: fn(&ConfirmedCompile) -> bool| compiles.iter().any(holds);
    let sentences = [
        (
            any(|it| it.functions.is_some()),
            "Code generation is the instructions of all passes over functions, from IR to machine code.",
        ),
        (
            any(|it| it.files.is_some()),
            "Code generation is the instructions of llc, from start to exit.",
        ),
        (
            any(|it| it.whole_compile.is_some()),
            "The whole compile is the same difference over Clang's count.",
        ),
        (
            any(|it| it.whole_compile.is_none()),
            "For a share of Clang's whole compile, import with --instructions.",
        ),
        (
            any(|it| it.functions.or(it.files).is_some_and(|[some, all]| some < all)),
            "A sample's figures are estimates for the whole program, with an interval in percentage points; \
             --seconds all measures everything.",
        ),
        (any(|it| it.predicted.is_some()), "The prediction is a share of code generation too."),
        (
            any(|it| it.combiners != Combiners::Measured),
            "LLVM cannot run a side's combiners, so only its other passes are measured, on the lab's code.",
        ),
    ];
    sentences.iter().filter(|it| it.0).map(|it| it.1).collect::<Vec<_>>().join(" ")
}

/// The combiners and the cache, and what was not measured.
pub(super) fn details(confirmation: &Confirmation, label: Label<'_>, document: &mut Document) {
    if !confirmation.passes.is_empty() {
        let header = [
            "program",
            "pass",
            "LLVM's counts",
            "old measured",
            "new measured",
            "measured",
            "predicted",
        ];
        document.table(&header, 3, confirmation.passes.iter().map(|it| pass(label, it)));
        let is_sampled = confirmation.passes.iter().any(|it| it.sampled);
        document.paragraph(format!(
            "These are the instructions inside combineMachineInstrs{}, and their change.",
            if is_sampled { ", estimated from the sample" } else { "" }
        ));
    }
    if !confirmation.caches.is_empty() {
        let header = [
            "program",
            "files",
            "old measured",
            "new measured",
            "measured difference",
            "predicted difference",
        ];
        document.table(&header, 1, confirmation.caches.iter().map(|it| cache(label, it)));
        document.paragraph(
            "These are the instructions of llc under each cache policy. The prediction here is for \
             the queries of the same runs, which leave out those of Clang's optimizer.",
        );
    }
    for reason in &confirmation.unconfirmed {
        document.paragraph(format!("Not measured: {reason}."));
    }
}

fn pass(label: Label<'_>, row: &ConfirmedPass) -> Vec<String> {
    let [old, new] = row.measured_instructions;
    let [old_predicted, new_predicted] = row.predicted_instructions;
    let counts = match &row.differing_counters[..] {
        [] if row.has_other_input => "of other input".into(),
        [] => "equal the lab's".into(),
        counters => format!("differ in {}", counters.join(", ")),
    };
    vec![
        label(&row.input, row.level),
        row.pass.clone(),
        counts,
        grouped(old),
        grouped(new),
        change(percent(old, new)),
        change(old_predicted.zip(new_predicted).and_then(|(old, new)| percent(old, new))),
    ]
}

fn cache(label: Label<'_>, row: &ConfirmedCache) -> Vec<String> {
    let differences = [row.measured_instructions, row.predicted_instructions]
        .map(|[old, new]| signed(new as i64 - old as i64));
    let labels = [label(&row.input, row.level), format!("{} of {}", row.files[0], row.files[1])];
    labels.into_iter().chain(row.measured_instructions.map(grouped)).chain(differences).collect()
}
