//! Each design against the reference, by the clock.

use gisel_report::Document;
use gisel_report::noise::{CONFIDENCE, Race, Side, timed};
use gisel_report::table::{change, grouped};
use gisel_studies::AnyStudy;
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Timing {
    size: usize,
    design: &'static str,
    #[serde(flatten)]
    race: Race,
}

pub(super) fn measure(study: &dyn AnyStudy, sizes: &[usize]) -> Vec<Timing> {
    let mut timings = Vec::new();
    for &size in sizes {
        let routines = study.routines(size);
        let Some(((_, old), others)) = routines.split_first() else { continue };
        for (design, new) in others {
            let run = |side| timed(if side == Side::New { new } else { old });
            timings.push(Timing { size, design, race: Race::run(Race::ROUNDS, run) });
        }
    }
    timings
}

pub(super) fn add_to(document: &mut Document, unit: &str, timings: &[Timing]) {
    if timings.is_empty() {
        return;
    }
    document.heading("Time");
    document.paragraph(format!(
        "Measured in turns with the reference, with {}% intervals. The control is the reference \
         against itself.",
        100.0 * CONFIDENCE
    ));
    let range = |interval: Option<[f64; 2]>| {
        interval.map(|ends| ends.map(|end| change(Some(end))).join(" to ")).unwrap_or_default()
    };
    let rows = timings.iter().map(|Timing { size, design, race }| {
        vec![
            design.to_string(),
            grouped(*size as u64),
            grouped(race.new_ns),
            change(Some(race.change.percent)),
            range(race.change.interval),
            range(race.control.interval),
            race.verdict.to_string(),
        ]
    });
    document.table(&["design", unit, "ns", "change", "interval", "control", "verdict"], 1, rows);
}
