//! Looks for inputs of the whole function on which a rewrite shows from outside.

use std::collections::BTreeSet;

use crate::edit::Edit;
use crate::instruction::Detail;
use crate::prover::Objection;
use crate::{Choices, Ending, Evidence, Inputs};

/// The search ends after this many runs, or steps in all.
const MAX_RUNS: usize = 256;
const MAX_STEPS: usize = 60_000;

/// The evidence of a fault, or else how many runs went through the edit and agreed to the end.
///
/// The runs take turns to follow each of `objections`, and none.
pub(crate) fn search(edit: &Edit<'_>, objections: &[Objection]) -> Result<usize, Box<Evidence>> {
    let Edit { before, after, function, .. } = edit;
    let changed = edit.changed.iter().flat_map(|id| edit.versions_of(*id));
    let blocks: BTreeSet<_> = changed.map(|inst| inst.block).collect();
    let details = before.insts().flat_map(|inst| &inst.details);
    let constants: Vec<_> = details.filter_map(Detail::constant).collect();
    let (limit, mut spent, mut agreed) = (2 * function.inst_count() + 1000, 0, 0);
    for run in 0..MAX_RUNS {
        let mut inputs = Inputs::new(run as u64, &constants);
        // Poison from outside comes last, as it makes the weaker case.
        inputs.may_be_poison = run >= MAX_RUNS / 2 || spent >= MAX_STEPS / 2;
        let is_clean = |objection: &Objection| !objection.iter().any(|it| it.1.has_poison());
        let usable: Vec<_> =
            objections.iter().filter(|it| inputs.may_be_poison || is_clean(it)).collect();
        if let Some(objection) = usable.get(run % (usable.len() + 1)) {
            inputs.wishes = objection.iter().cloned().collect();
        }
        let old = before.run(function, &mut inputs, Choices::All, limit);
        if old.is_defined() && blocks.iter().any(|block| old.visited[block.index()]) {
            let new = after.run(function, &mut inputs, Choices::One(run as u64), 2 * limit);
            if let Some(difference) = old.forbids(&new, &mut inputs) {
                let drawn = inputs.drawn().map(|(what, value)| (what, value.to_string()));
                return Err(edit.evidence(drawn.collect(), difference));
            }
            agreed += usize::from(old.ending == Ending::Returned && new.ending == Ending::Returned);
        }
        spent += old.steps;
        if spent > MAX_STEPS {
            break;
        }
    }
    Ok(agreed)
}
