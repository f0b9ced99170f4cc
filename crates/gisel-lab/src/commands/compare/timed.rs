//! The table of `--time`.

use gisel_report::Document;
use gisel_report::noise::Race;

use super::report::Report;

pub(super) fn table(report: &Report<'_>, document: &mut Document) {
    let Some(timing) = &report.time else { return };
    let row = |name: String, race: &Race| [name].into_iter().chain(race.cells()).collect();
    let rows = timing.rows.iter().map(|it| row(report.at_level(&it.input, it.level), &it.race));
    let mean = timing
        .geometric_mean
        .iter()
        .filter(|_| timing.rows.len() > 1 && report.one_sided_loops().is_none());
    document.heading("Time in the lab's driver, measured");
    let header = [&["Program"][..], &Race::COLUMNS].concat();
    document.table(&header, 1, rows.chain(mean.map(|race| row("geometric mean".into(), race))));
    document.paragraph(
        "This is the lab's own time, not LLVM's. The sides took turns on each function.",
    );
}
