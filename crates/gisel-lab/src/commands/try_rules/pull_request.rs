//! The text of a pull request.

use gisel_report::Document;
use gisel_review::{Judgement, Standing};

use super::figures::Figures;
use super::screen::{remark, where_it_fires};
use super::{Report, RuleReport};

/// `source` is the user's file.
pub(super) fn document(report: &Report, source: &str) -> Document {
    let mut names = Vec::new();
    for RuleReport { judgement, .. } in &report.rules {
        names.extend((!names.contains(&judgement.rule)).then_some(judgement.rule));
    }
    let is_port = report.rules.iter().flat_map(|it| &it.placements).all(|it| it.replaces);
    let verb = if is_port { "Rewrite" } else { "Add" };
    let plural = if names.len() > 1 { "s" } else { "" };
    let mut document =
        Document::new(format!("[GlobalISel] {verb} the combine{plural} {}", names.join(", ")));
    if report.rules.iter().any(|it| it.judgement.is_faulty()) {
        document.paragraph("Not ready to send: a rule below is unsound or loops.");
    }
    document.listing(source.trim().lines().map(|line| line.replace('\t', "  ")));
    for RuleReport { judgement, placements, sightings } in &report.rules {
        document.heading(format!("{} in {}", judgement.rule, judgement.pass));
        document.paragraph(format!("{} {}", soundness(judgement), judgement.among_others()));
        if judgement.is_faulty() {
            document.listing(judgement.to_string().lines().map(String::from));
        }
        document.paragraph(Vec::from_iter(placements.iter().map(ToString::to_string)).join(" "));
        sightings.iter().for_each(|it| document.paragraph(where_it_fires(it).join(" ")));
    }
    document.heading("Code size and compile time");
    let input = if report.is_synthetic { " The input is synthetic, not real code." } else { "" };
    document.paragraph(format!(
        "AArch64 with GlobalISel, in {}, by gisel-lab {}.{input}",
        report.llvm,
        env!("CARGO_PKG_VERSION")
    ));
    Figures::tabulate(&report.programs, &mut document);
    report.notes.iter().for_each(|note| document.paragraph(note));
    document.heading("Tests");
    for file in &report.written {
        let negative = Some(file.negative_cases.join(", ")).filter(|it| !it.is_empty());
        let negative =
            negative.map(|it| format!(" Its negative cases are {it}.")).unwrap_or_default();
        let remark = if file.name.starts_with("alive2") {
            ": a source and a target of each rule, for alive-tv"
        } else {
            remark(file)
        };
        document.paragraph(format!("{}{remark}.{negative}", file.name));
    }
    document
}

fn soundness(judgement: &Judgement) -> String {
    let said = [
        (Standing::Unsound, "It is unsound"),
        (Standing::Proved, "It is proved"),
        (Standing::Tested, "It is tested, not proved,"),
    ];
    let sentences = said.iter().filter_map(|(standing, words)| {
        Some(format!("{words} for {}.", judgement.types_that_are(*standing)?))
    });
    let reasons = judgement.reasons.iter().map(|reason| format!("Not checked: {reason}."));
    Vec::from_iter(sentences.chain(reasons)).join(" ")
}
