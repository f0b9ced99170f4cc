//! The order of the document of `compare`.

use gisel_report::Document;

use super::report::Report;
use super::{confirmed, figures, headline, plots, timed};
use crate::commands::loops::list_loops;
use crate::commands::time_plots;

pub(super) fn document(report: &Report<'_>) -> Document {
    let title = format!("From {} to {}", report.old, report.new);
    let loops = report.one_sided_loops();
    let mut document =
        Document::new(loops.iter().fold(title, |title, it| format!("{title}: {it}")));
    if loops.is_some() {
        document.paragraph(
            "A compiler that loops never finishes. So a program on which only one side loops has no \
             change, and its level has no mean. The counts further down leave those functions out.",
        );
        list_loops(&mut document, &report.loops);
    }
    headline::add(report, &mut document);
    report.origin.add_to(&mut document);
    plots::differences(report, &mut document);
    let label = |name: &str, level| report.at_level(name, level);
    if let Some(confirmation) = &report.confirmed {
        if confirmation.compiles.is_empty() {
            document.heading("Measured in LLVM");
        }
        confirmed::compiles(&confirmation.compiles, &label, &mut document);
        confirmed::details(confirmation, &label, &mut document);
    }
    document.heading("The lab's counts and predictions");
    figures::summary(report, &mut document);
    report.notes.iter().for_each(|note| document.paragraph(note));
    time_plots::add(
        &mut document,
        &Vec::from_iter(report.rows.iter().flat_map(|it| &it.old.passes)),
    );
    report.time.iter().for_each(|it| timed::tables(it, "in the combiners", &label, &mut document));
    figures::work(report, &mut document);
    plots::rounds(report, &mut document);
    figures::known_bits(report, &mut document);
    figures::cache(report, &mut document);
    figures::code(report, &mut document);
    figures::rules(report, &mut document);
    figures::growth(report, &mut document);
    if loops.is_none() {
        list_loops(&mut document, &report.loops);
    }
    document
}
