//! The tables of `--confirm`.

use gisel_experiment::{ConfirmedCache, ConfirmedPass, percent};
use gisel_report::Document;
use gisel_report::table::{change, grouped, signed};

use super::report::Report;

pub(super) fn tables(report: &Report<'_>, document: &mut Document) {
    let Some(confirmation) = &report.confirmed else { return };
    document.heading("Measured in LLVM 22");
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
        document.table(&header, 3, confirmation.passes.iter().map(|it| pass(report, it)));
        document.paragraph(
            "These are Callgrind's instructions inside combineMachineInstrs, and their change.",
        );
    }
    if !confirmation.caches.is_empty() {
        let header = [
            "program",
            "old measured",
            "new measured",
            "measured difference",
            "predicted difference",
        ];
        document.table(&header, 1, confirmation.caches.iter().map(|it| cache(report, it)));
        document.paragraph(
            "These are the instructions of llc under each cache policy. The prediction here is for \
             the queries of the same runs, which leave out those of Clang's optimizer.",
        );
    }
    for reason in &confirmation.unconfirmed {
        document.paragraph(format!("Not measured: {reason}."));
    }
}

fn pass(report: &Report<'_>, row: &ConfirmedPass) -> Vec<String> {
    let [old, new] = row.measured_instructions;
    let [old_predicted, new_predicted] = row.predicted_instructions;
    let counts = match &row.differing_counters[..] {
        [] => "equal the lab's".into(),
        counters => format!("differ in {}", counters.join(", ")),
    };
    vec![
        report.at_level(&row.input, row.level),
        row.pass.clone(),
        counts,
        grouped(old),
        grouped(new),
        change(percent(old, new)),
        change(old_predicted.zip(new_predicted).and_then(|(old, new)| percent(old, new))),
    ]
}

fn cache(report: &Report<'_>, row: &ConfirmedCache) -> Vec<String> {
    let differences = [row.measured_instructions, row.predicted_instructions]
        .map(|[old, new]| signed(new as i64 - old as i64));
    let label = report.at_level(&row.input, row.level);
    [label].into_iter().chain(row.measured_instructions.map(grouped)).chain(differences).collect()
}
