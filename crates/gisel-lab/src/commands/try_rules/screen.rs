//! What `try` prints.

use std::collections::BTreeMap;
use std::path::Path;

use gisel_experiment::Sightings;
use gisel_report::Document;
use gisel_report::table::counted;

use super::figures::Figures;
use super::written::Written;
use super::{Report, RuleReport};

/// The most functions that are named for one count.
const EXAMPLES: usize = 3;

pub(super) fn document(report: &Report, directory: Option<&Path>) -> Document {
    let mut document =
        Document::new(format!("{} against {}", counted(report.rules.len(), "rule"), report.llvm));
    for RuleReport { judgement, placements, sightings } in &report.rules {
        let others = placements
            .iter()
            .map(ToString::to_string)
            .chain(sightings.iter().flat_map(where_it_fires));
        let lines = judgement.to_string();
        document.listing(lines.lines().map(String::from).chain(others.map(|it| format!("  {it}"))));
    }
    Figures::tabulate(&report.programs, &mut document);
    if report.is_synthetic {
        document.paragraph("The input is synthetic, so these counts say little about real code. `gisel-lab import` makes a corpus.");
    }
    report.notes.iter().for_each(|note| document.paragraph(note));
    if let Some(directory) = directory {
        document.listing(
            report
                .written
                .iter()
                .map(|it| format!("{}{}", directory.join(&it.name).display(), remark(it))),
        );
    }
    document
}

pub(super) fn where_it_fires(sightings: &Sightings) -> Vec<String> {
    let with_examples = |counts: &BTreeMap<String, u64>| {
        let mut functions = Vec::from_iter(counts);
        functions.sort_by_key(|it| std::cmp::Reverse(it.1));
        let names = Vec::from_iter(functions.iter().take(EXAMPLES).map(|it| &**it.0)).join(", ");
        let more = if functions.len() > EXAMPLES { ", ..." } else { "" };
        let total = counts.values().sum::<u64>() as usize;
        format!(
            "{} in {} ({names}{more})",
            counted(total, "time"),
            counted(functions.len(), "function")
        )
    };
    let firings = sightings
        .firings
        .iter()
        .map(|(program, counts)| format!("In {program} it fires {}.", with_examples(counts)));
    let misses = sightings
        .near_misses
        .iter()
        .map(|(kind, counts)| format!("Near miss, {}: {}.", kind.name(), with_examples(counts)));
    let never = sightings.firings.is_empty().then(|| "It never fires in the input.".into());
    let no_miss = sightings.near_misses.is_empty().then(|| "There is no near miss.".into());
    firings.chain(never).chain(misses).chain(no_miss).collect()
}

/// What follows the name of a file.
pub(super) fn remark(file: &Written) -> &'static str {
    match file.passes {
        None => "",
        Some([true, false]) => ": passes FileCheck with the rules, and fails without them",
        Some([true, true]) => {
            ": passes FileCheck without the rules too, since LLVM already makes the same code"
        }
        Some([false, _]) => ": FAILS FileCheck with the rules",
    }
}
