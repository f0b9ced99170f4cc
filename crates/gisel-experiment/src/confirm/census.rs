//! What the lab counts and predicts for each function of a program, under two setups.

use std::collections::BTreeMap;

use gisel_combiner::Stage;
use gisel_cost::CostModel;
use gisel_files::Result;

use super::sample::Member;
use crate::measurement::{Counts, PassResult};
use crate::outcome::Outcome;
use crate::program::Program;
use crate::setup::Setup;
use crate::walk::{Subject, fold_files};

/// One function over all its passes.
pub(super) struct Entry {
    pub unit: usize,
    pub name: String,
    pub member: Member,
    passes: Vec<(Stage, [Work; 2])>,
}

/// One side's work in one pass.
#[derive(Clone, Copy, Default)]
pub(super) struct Work {
    pub counts: Counts,
    pub predicted: Option<u64>,
}

/// The functions on which both setups settle. Each file of `program` is the input of one pass.
pub(super) fn census(
    program: &Program,
    setups: [&Setup; 2],
    model: &CostModel,
) -> Result<Vec<Entry>> {
    let parts = fold_files(std::slice::from_ref(program), |file| {
        let stage = file.input.stages[0];
        file.fold_functions(|entries: &mut Vec<Entry>, subject: &Subject<'_>| {
            let [Ok(old), Ok(new)] = setups.map(|setup| subject.combine(setup)) else { return };
            let work = [(&old, setups[0]), (&new, setups[1])].map(|(run, setup)| {
                let result = PassResult::new(setup.pass(stage), &run.work[stage.key()], model);
                Work {
                    counts: result.counts,
                    predicted: result.prediction.map(|it| it.instructions),
                }
            });
            let [old, new] = [old.function, new.function].map(Outcome::of);
            let member = Member {
                size: work[0].counts.instrs_in.max(1) as f64,
                is_reached: work[0].counts.combines != work[1].counts.combines || old != new,
                is_volatile: program.level > 0 && old.live != new.live,
            };
            let (unit, name) = (file.unit_number, subject.name().into());
            entries.push(Entry { unit, name, member, passes: vec![(stage, work)] });
        })
    })?;
    let mut merged = BTreeMap::<_, Entry>::new();
    for part in parts.into_iter().flatten() {
        if let Some(entry) = merged.get_mut(&(part.unit, part.name.clone())) {
            entry.member.is_reached |= part.member.is_reached;
            entry.member.is_volatile |= part.member.is_volatile;
            entry.passes.extend(part.passes);
        } else {
            merged.insert((part.unit, part.name.clone()), part);
        }
    }
    Ok(merged.into_values().collect())
}

impl Entry {
    /// Both sides' work at `stage`. There is none once the function has fallen back.
    pub fn work(&self, stage: Stage) -> [Work; 2] {
        let none = [Work { predicted: Some(0), ..Work::default() }; 2];
        self.passes.iter().find(|pass| pass.0 == stage).map_or(none, |pass| pass.1)
    }
}
