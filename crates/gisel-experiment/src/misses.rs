//! What a configuration misses in programs.

use gisel_files::Result;
use serde::Serialize;

use crate::fixed_point::{Miss, explain};
use crate::measurement::Loop;
use crate::program::Program;
use crate::setup::Setup;
use crate::walk::{OpenFile, Subject, fold_files};
use crate::work::Merge;

/// What one configuration left undone in one program.
#[derive(Clone, Debug, Default)]
pub struct Misses {
    /// The functions that were explained, once for each pass.
    pub functions: u64,
    /// Those of them with a miss.
    pub functions_with_misses: u64,
    /// See [`Explanation::dead_instrs`](crate::fixed_point::Explanation::dead_instrs).
    pub dead_instrs: u64,
    /// The combines of that dead code that further rounds make.
    pub combines_of_dead_code: u64,
    /// The real misses.
    pub misses: Vec<PlacedMiss>,
    /// The functions that have no fixed point.
    pub loops: Vec<Loop>,
}

/// A miss, and where it is.
#[derive(Clone, Debug, Serialize)]
pub struct PlacedMiss {
    /// The program's name.
    pub input: String,
    /// The source file.
    pub source: String,
    /// `o0`, `pre`, `post` or `lowering`.
    pub pass: &'static str,
    /// The function's name.
    pub function: String,
    /// What was missed, and why.
    #[serde(flatten)]
    pub miss: Miss,
}

impl Misses {
    /// [Explains](explain) each function under `setup`. There is a result for each program.
    pub fn find(programs: &[Program], setup: &Setup) -> Result<Vec<Self>> {
        fold_files(programs, |file| {
            file.fold_functions(|total: &mut Self, subject| total.add(file, subject, setup))
        })
    }

    fn add(&mut self, file: &OpenFile<'_>, subject: &Subject<'_>, setup: &Setup) {
        let stages = &file.input.stages;
        let outcome = subject.with_copy(|mut function, context| {
            for (position, pass) in stages.iter().map(|stage| setup.pass(*stage)).enumerate() {
                let explanation = explain(pass, &function, context)?;
                self.functions += 1;
                self.functions_with_misses += u64::from(!explanation.misses.is_empty());
                self.dead_instrs += explanation.dead_instrs;
                self.combines_of_dead_code += explanation.combines_of_dead_code;
                self.misses.extend(explanation.misses.into_iter().map(|miss| PlacedMiss {
                    input: file.program.name.clone(),
                    source: file.unit.name.clone(),
                    pass: pass.stage.key(),
                    function: subject.name().into(),
                    miss,
                }));
                if position + 1 < stages.len() {
                    pass.run(&mut function, context, None)?;
                }
            }
            Ok(())
        });
        self.loops.extend(outcome.err().map(|unsettled| subject.looped(setup, &unsettled)));
    }
}

impl Merge for Misses {
    fn absorb(&mut self, next: Self) {
        self.functions += next.functions;
        self.functions_with_misses += next.functions_with_misses;
        self.dead_instrs += next.dead_instrs;
        self.combines_of_dead_code += next.combines_of_dead_code;
        self.misses.absorb(next.misses);
        self.loops.absorb(next.loops);
    }
}
