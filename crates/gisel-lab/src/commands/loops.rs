//! What reports say of functions on which the rules never settle.

use gisel_experiment::Loop;
use gisel_report::{Document, table};

pub(super) const LOOPING_RULES_NOTE: &str = "At level basic, rules 61 to 63 of the pre-legalizer pass \
    (narrow_binop_and, narrow_binop_or and narrow_binop_xor) loop for ever.";

/// A report names this many functions that loop. Its JSON has all.
const MAX_LOOPS: usize = 10;

/// The end of the title of a report that leaves `functions` out.
pub(super) fn unsettled(functions: usize) -> String {
    match functions {
        0 => String::new(),
        _ => format!(", without {} on which it loops", table::counted(functions, "function")),
    }
}

/// Names the functions that a report leaves out, if there are any.
pub(super) fn list_loops(document: &mut Document, loops: &[&Loop]) {
    if loops.is_empty() {
        return;
    }
    document.heading("Loops");
    document.paragraph(format!(
        "Rules undo each other for ever in {}, which no figure of that pass includes.",
        table::counted(loops.len(), "function")
    ));
    let more = loops.len().saturating_sub(MAX_LOOPS);
    let rest = (more > 0).then(|| format!("and {more} more, which --json lists"));
    document.listing(loops.iter().take(MAX_LOOPS).map(ToString::to_string).chain(rest));
}
