//! The order of the document of `compare`.

use gisel_report::Document;

use super::report::Report;
use super::{confirmed, figures, plots, timed};
use crate::commands::loops::list_loops;

pub(super) fn document(report: &Report<'_>) -> Document {
    let title = format!("From {} to {}", report.old, report.new);
    let headline = report.one_sided_loops();
    let mut document =
        Document::new(headline.iter().fold(title, |title, it| format!("{title}: {it}")));
    if headline.is_some() {
        document.paragraph(
            "A compiler that loops never finishes. So a program on which only one side loops has no \
             change, and its level has no mean. The counts further down leave those functions out.",
        );
        list_loops(&mut document, &report.loops);
    }
    let label = |name: &str, level| report.at_level(name, level);
    if let Some(confirmation) = &report.confirmed {
        if confirmation.compiles.is_empty() {
            document.heading("Measured in LLVM");
        }
        confirmed::compiles(&confirmation.compiles, &label, &mut document);
        confirmed::details(confirmation, &label, &mut document);
    }
    if headline.is_some() || report.confirmed.is_some() {
        document.heading("Changes");
    }
    figures::summary(report, &mut document);
    report.notes.iter().for_each(|note| document.paragraph(note));
    plots::differences(report, &mut document);
    report.time.iter().for_each(|it| timed::tables(it, "in the combiners", &label, &mut document));
    figures::work(report, &mut document);
    plots::rounds(report, &mut document);
    figures::cache(report, &mut document);
    figures::code(report, &mut document);
    figures::rules(report, &mut document);
    figures::growth(report, &mut document);
    if headline.is_none() {
        list_loops(&mut document, &report.loops);
    }
    document
}
