//! The tables of `--time`.

use gisel_experiment::{Timing, TimingRow};
use gisel_report::Document;
use gisel_report::noise::Race;

use super::confirmed::Label;

/// `part` says what each row's own race is of.
pub(super) fn tables(timing: &Timing, part: &str, label: Label<'_>, document: &mut Document) {
    let mut table = |what: &str, race: fn(&TimingRow) -> Option<&Race>, mean: &Option<Race>| {
        let line = |name: String, race: &Race| [name].into_iter().chain(race.cells()).collect();
        let rows =
            timing.rows.iter().filter_map(|it| Some(line(label(&it.input, it.level), race(it)?)));
        let mean = mean.iter().filter(|_| timing.rows.len() > 1);
        let lines: Vec<Vec<_>> =
            rows.chain(mean.map(|race| line("geometric mean".into(), race))).collect();
        if !lines.is_empty() {
            document.heading(format!("LLVM's time {what}, measured"));
            document.table(&[&["Program"][..], &Race::COLUMNS].concat(), 1, lines);
        }
    };
    table("from bitcode to object", |row| row.whole.as_ref(), &timing.whole_geometric_mean);
    table(part, |row| Some(&row.race), &timing.geometric_mean);
    document.paragraph("The sides took turns on each file.");
}
