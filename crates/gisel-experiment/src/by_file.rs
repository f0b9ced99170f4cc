//! Counts that are kept apart for each file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gisel_cost::PassWork;
use gisel_files::{Error, Result};

use crate::measurement::Loop;
use crate::program::Program;
use crate::setup::Setup;
use crate::walk::{Subject, fold_files};
use crate::work::Merge;

#[derive(Default)]
struct Tally {
    by_setup: BTreeMap<usize, PassWork>,
    loops: Vec<Loop>,
}

/// The work of each of `setups` on each file of `program` that is on disk and has a function.
pub(crate) fn work_by_file(
    program: &Program,
    setups: &[&Setup],
) -> Result<Vec<(PathBuf, Vec<PassWork>)>> {
    let add = |tally: &mut Tally, subject: &Subject<'_>| {
        for (number, setup) in setups.iter().enumerate() {
            let sum = tally.by_setup.entry(number).or_default();
            match subject.combine(setup) {
                Ok(combined) => combined.work.into_values().for_each(|work| sum.absorb(work)),
                Err(cycle) => tally.loops.push(cycle),
            }
        }
    };
    let files = fold_files(std::slice::from_ref(program), |file| {
        let tally = file.fold_functions(add)?;
        if let Some(cycle) = tally.loops.first() {
            return Err(Error::Loop(cycle.to_string()));
        }
        let path = file.input.text.path().filter(|_| !tally.by_setup.is_empty());
        Ok(Vec::from_iter(
            path.map(|path| (path.to_owned(), tally.by_setup.into_values().collect())),
        ))
    })?;
    Ok(files.into_iter().flatten().collect())
}

impl Merge for Tally {
    fn absorb(&mut self, next: Self) {
        self.by_setup.absorb(next.by_setup);
        self.loops.absorb(next.loops);
    }
}
