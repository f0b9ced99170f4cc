//! What a reader must know to trust the table.

use std::collections::BTreeSet;

use gisel_cost::Prediction;
use gisel_experiment::{Change, Comparison, Config, Counts, Figures, ProgramResult, Row, percent};
use gisel_llvm::Pass;
use gisel_report::table::{change, counted, grouped};

use crate::commands::loops::LOOPING_RULES_NOTE;

pub(super) fn notes(comparison: &Comparison, rows: &[Row]) -> Vec<String> {
    let [old, new] = comparison.sides();
    let total = |count: fn(&ProgramResult) -> usize| new.programs.iter().map(count).sum::<usize>();
    let mut notes = vec![basis(rows)];
    notes.extend(coverage(rows));
    if old.avoids_loops || new.avoids_loops {
        notes.push(format!("{LOOPING_RULES_NOTE} They are off on both sides."));
    }
    if !old.is_self_contained() || !new.is_self_contained() {
        notes.push(
            "A side was saved in version 1, which does not say under which flags of llc or which \
             cost model it ran, and no run here has repeated its figures. It is taken to have had \
             the defaults, and has no predictions where that cannot be so."
                .into(),
        );
    }
    if rows.iter().any(|row| row.new.passes.len() > 1 && row.live_functions_changed > 0) {
        notes.push(
            "Work adds up over the passes. In a corpus, each pass has the input that LLVM 22 gave it, \
             so a change in one reaches the next only under --size and --confirm."
                .into(),
        );
    }
    if [old, new].iter().any(|side| side.config.parse().is_ok_and(|it: Config| it.switches_rules()))
        && !rows.iter().any(|row| row.one_sided_loops.any())
    {
        notes.extend(rule_switches(rows));
    }
    notes.extend(screening("old", rows.iter().map(|row| row.old.counts)));
    notes.extend(screening("new", rows.iter().map(|row| row.new.counts)));
    let left_out = [
        (total(|it| it.failed_files), "file", "that did not compile"),
        (total(|it| it.fallbacks), "function", "that fell back from GlobalISel, from there on"),
        (total(|it| it.loops.len()), "function", "on which a side loops"),
    ];
    let left_out = left_out.iter().filter(|it| it.0 > 0);
    let left_out: Vec<_> =
        left_out.map(|(count, noun, why)| format!("{} {why}", counted(*count, noun))).collect();
    if !left_out.is_empty() {
        notes.push(format!("Left out: {}.", left_out.join("; ")));
    }
    for program in new.programs.iter().filter(|it| !it.invalid_functions.is_empty()) {
        let (name, level, functions) = (&program.name, program.level, &program.invalid_functions);
        notes.push(format!(
            "Invalid as MIR, and left out of {name} at -O{level}: {}.",
            functions.join(", ")
        ));
    }
    notes.extend(size(rows));
    if rows.iter().all(|row| row.new.passes.is_empty() && row.new.cache.queries == 0) {
        notes.push("The input has no function to run on.".into());
    }
    notes
}

/// The passes that the figures of some rows stop short of, as in a corpus from before `lowering`.
fn coverage(rows: &[Row]) -> BTreeSet<String> {
    let note = |row: &Row| {
        let covered = Vec::from_iter(row.new.passes.iter().map(|pass| pass.pass.as_str()));
        let pipeline = Pass::at_level(row.level).iter().map(|pass| pass.short_name());
        let others = Vec::from_iter(pipeline.filter(|key| !covered.contains(key)));
        (!covered.is_empty() && !others.is_empty()).then(|| {
            let (level, covered, others) = (row.level, covered.join(" and "), others.join(" or "));
            format!("At -O{level}, figures that are for {covered} do not include {others}.")
        })
    };
    rows.iter().filter_map(note).collect()
}

/// What deleting rules would save, which the flag that turns them off hides.
fn rule_switches(rows: &[Row]) -> Option<String> {
    let without_flag = |side: fn(&Row) -> &Figures| {
        let passes = rows.iter().flat_map(|row| &side(row).passes);
        let total = Prediction::total(passes.map(|pass| pass.prediction))?;
        Some(total.instructions.saturating_sub(total.rule_switches))
    };
    let if_deleted = percent(without_flag(|row| &row.old)?, without_flag(|row| &row.new)?);
    Some(format!(
        "A rule that is off is priced as under LLVM's flag, which makes every attempt of its pass \
         dearer. If such rules were deleted, the combiners' instructions over all rows would change \
         by {}, predicted.",
        change(Some(if_deleted?))
    ))
}

/// The work that a side does in place of visits and attempts, if any.
fn screening(side: &str, counts: impl Iterator<Item = Counts> + Clone) -> Option<String> {
    let dropped = grouped(counts.clone().map(|it| it.screened_out).sum::<u64>());
    let tests: u64 = counts.map(|it| it.screen_tests).sum();
    (tests > 0).then(|| {
        format!(
            "The {side} side's visits leave out {dropped} instructions that it took off the \
             worklist and screened out. Screening made {} tests.",
            grouped(tests)
        )
    })
}

/// What the size covers.
fn size(rows: &[Row]) -> Vec<String> {
    let gaps = || rows.iter().filter_map(|row| Some((row, row.size_gaps.as_ref()?)));
    let mut notes = Vec::new();
    if let trapped @ 1.. = gaps().map(|(_, it)| it.trapped_functions).sum() {
        notes.push(format!(
            "From MIR, llc cannot resume a function that is variadic or has a landing pad, so the \
             change in size leaves out {}, compiled by SelectionDAG on both sides.",
            counted(trapped, "function")
        ));
    }
    for (Row { input, level, .. }, gaps) in gaps() {
        notes.extend(gaps.unfinished_files.iter().map(|(file, complaint)| {
            format!("The size of {input} at -O{level} leaves out {file}, which llc cannot finish: {complaint}")
        }));
    }
    notes
}

/// Which figures are counted, predicted and measured.
fn basis(rows: &[Row]) -> String {
    let having = |has: fn(&Change) -> bool| rows.iter().filter(|row| has(&row.change)).count();
    let predicted = having(|it| it.predicted_instructions.is_some());
    let shares = having(|it| it.whole_compile.or(it.estimated_whole_compile).is_some());
    let sizes = having(|it| it.text_bytes.is_some());
    let is_compared = |row: &&Row| !row.new.passes.is_empty() && !row.one_sided_loops.any();
    let combined = rows.iter().filter(is_compared).count();
    let is_partial = |count| count > 0 && count < rows.len();
    let sentences = [
        (
            true,
            "Work and code are counted. Live code leaves out dead and debug instructions, and \
             a function has changed if its live code has.",
        ),
        (
            predicted > 0,
            "The combiners' instructions are predicted for LLVM's combineMachineInstrs, with an \
             error in percentage points from those of the prices that the change is made of.",
        ),
        (
            rows.iter()
                .any(|row| row.change.predicted_instructions.is_some_and(|it| it.error.is_none())),
            "Where ±? stands, the figure is an estimate that no run of LLVM confirms: it prices work \
             that the fit did not see, or hardly. Where LLVM can run it, --confirm measures it.",
        ),
        (
            predicted < combined,
            "Where the cost model is not calibrated for a side, there are counts alone, and no \
             predicted instructions.",
        ),
        (
            shares > 0,
            "The prediction for the whole compile adds what later passes do with the code that is left. \
             That is far less certain where live code changes.",
        ),
        (
            rows.iter().any(|row| row.old.cache != row.new.cache && row.new.cache.modelled),
            "Without a trace, the cache's queries are modelled.",
        ),
        (sizes > 0, "Size is measured."),
        (
            [predicted, shares, sizes, combined].into_iter().any(is_partial),
            "A prediction or a size has a mean only if every program with code has it.",
        ),
    ];
    sentences.iter().filter(|it| it.0).map(|it| it.1).collect::<Vec<_>>().join(" ")
}
