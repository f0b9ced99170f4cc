//! The order of the document of `compare`.

use gisel_report::Document;

use super::report::Report;
use super::{confirmed, figures, plots, timed};
use crate::commands::loops::list_loops;

pub(super) fn document(report: &Report<'_>) -> Document {
    let mut document = Document::new(format!("From {} to {}", report.old, report.new));
    figures::summary(report, &mut document);
    report.notes.iter().for_each(|note| document.paragraph(note));
    confirmed::tables(report, &mut document);
    plots::differences(report, &mut document);
    timed::table(report, &mut document);
    figures::work(report, &mut document);
    plots::rounds(report, &mut document);
    figures::cache(report, &mut document);
    figures::code(report, &mut document);
    figures::rules(report, &mut document);
    figures::growth(report, &mut document);
    list_loops(&mut document, &report.loops);
    document
}
