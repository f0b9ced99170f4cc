//! Saves a measurement, and makes it fit to stand beside a later one.

use std::path::Path;

use gisel_cost::{CostModel, Prediction};
use gisel_files::{Result, stored};

use crate::measurement::{Measurement, PassResult, ProgramResult};

const VERSION: u32 = 2;

impl Measurement {
    /// Reads what [`Self::save`] wrote, with the predictions that it had then.
    pub fn load(path: &Path) -> Result<Self> {
        stored::read(path, "a saved result", 1..=VERSION)
    }

    /// Writes it to a file, whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        stored::write(path, VERSION, self)
    }

    /// Makes its predictions anew, with `model` and today's prices of the cache.
    ///
    /// Version 1 kept too few counts for that. Its predictions stay only under the shipped model.
    pub fn reprice(&mut self, model: &CostModel) {
        for program in &mut self.programs {
            match &program.basis {
                Some(basis) => {
                    let passes = program.passes.iter_mut().zip(&basis.bills);
                    for (pass, bill) in passes {
                        pass.breakdown = model.price(bill);
                        pass.prediction = pass.breakdown.as_ref().map(Prediction::of);
                    }
                    program.cache.predicted_instructions = basis.cache_bill.price();
                }
                None if *model == CostModel::shipped() => {}
                None => program.forget_predictions(),
            }
        }
    }

    /// Whether it says under which flags and prices each figure was made. Version 1 did not.
    pub fn is_self_contained(&self) -> bool {
        self.programs.iter().all(|program| program.basis.is_some())
    }

    /// Completes a result of version 1 from `again`, a new run of its configuration: a program
    /// whose work and code are the same there is as good as measured now.
    pub fn complete_from(&mut self, again: &Self) {
        for program in self.programs.iter_mut().filter(|it| it.basis.is_none()) {
            let Some(twin) = again.programs.iter().find(|it| it.repeats(program)) else { continue };
            let mut twin = twin.clone();
            if twin.size_gaps.is_none() {
                (twin.text_bytes, twin.size_gaps) = (program.text_bytes, program.size_gaps.take());
            }
            *program = twin;
        }
    }

    /// Forgets the predictions of version 1 if `other` has today's, or shows that they are of other
    /// prices.
    pub(crate) fn distrust_prices_unlike(&mut self, other: &Self) {
        let programs = self.programs.iter().zip(&other.programs);
        let mut passes = programs.flat_map(|(ours, theirs)| ours.passes.iter().zip(&theirs.passes));
        let is_repriced = |(ours, theirs): (&PassResult, &PassResult)| {
            let mut both = ours.prediction.iter().zip(&theirs.prediction);
            ours.repeats(theirs)
                && both.any(|(ours, theirs)| ours.instructions != theirs.instructions)
        };
        let has_todays = other.programs.iter().any(|it| it.basis.is_some());
        if has_todays || (self.config == other.config && passes.any(is_repriced)) {
            let of_version_1 = self.programs.iter_mut().filter(|it| it.basis.is_none());
            of_version_1.for_each(ProgramResult::forget_predictions);
        }
    }
}

impl ProgramResult {
    fn forget_predictions(&mut self) {
        self.passes.iter_mut().for_each(|pass| pass.prediction = None);
    }

    fn repeats(&self, other: &Self) -> bool {
        let lookups = |it: &Self| [it.cache.queries, it.cache.key_builds, it.cache.constructions];
        (&self.name, self.level, &self.files) == (&other.name, other.level, &other.files)
            && lookups(self) == lookups(other)
            && self.passes.iter().zip(&other.passes).all(|(ours, theirs)| ours.repeats(theirs))
    }
}
