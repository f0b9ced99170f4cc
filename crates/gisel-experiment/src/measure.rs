//! Runs configurations side by side.

use std::collections::BTreeMap;
use std::path::Path;

use gisel_cost::{Bill, CostModel};
use gisel_files::{Result, Source};
use gisel_subtarget::Work;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::basis::{Basis, CacheBill};
use crate::cache::{CacheResult, parse_trace, replay_under};
use crate::measurement::{FileResult, Loop, Measurement, PassResult, ProgramResult};
use crate::program::Program;
use crate::setup::Setup;
use crate::sides::{FileRuns, Sides, Totals};
use crate::walk::{InputFile, fold_inputs};
use crate::whole_compile;
use crate::work::{Merge, WorkByPass};

/// Runs each of `setups` over `programs`, and returns a measurement for each.
///
/// What the cache knows is not run again. If any setup loops on a function, it is left out for all
/// of them.
pub fn measure(
    programs: &[Program],
    setups: &[&Setup],
    model: &CostModel,
) -> Result<Vec<Measurement>> {
    let sides = Sides::new(setups, &Program::stages(programs));
    let tallies = fold_inputs(programs, |file| Ok(Tally::of_file(file, sides.run(file)?, setups)))?;
    let mut measurements: Vec<_> = setups.iter().map(|setup| Measurement::new(setup)).collect();
    for (program, mut tally) in programs.iter().zip(tallies) {
        let traces = program.units.par_iter().filter_map(|unit| unit.trace.as_deref());
        let traces: Vec<Result<_>> = traces.map(|path| Tally::of_trace(path, setups)).collect();
        for trace in traces {
            tally.absorb(trace?);
        }
        for (index, (setup, measurement)) in setups.iter().zip(&mut measurements).enumerate() {
            let side = tally.sides.remove(&index).unwrap_or_default();
            measurement.programs.push(side.finish(program, setup, model));
        }
    }
    Ok(measurements)
}

#[derive(Default)]
struct Tally {
    /// By the position of the setup.
    sides: BTreeMap<usize, Side>,
}

#[derive(Default)]
struct Side {
    work: WorkByPass,
    cache: Work,
    files: Vec<FileResult>,
    llc_flags: Vec<String>,
    traces: Vec<u64>,
    loops: Vec<Loop>,
}

impl Tally {
    fn of_file(file: &InputFile<'_>, runs: FileRuns, setups: &[&Setup]) -> Self {
        let FileRuns { digest, target, queries, sides } = runs;
        let side = |(setup, Totals { work, functions, loops }): (&&Setup, _)| Side {
            work,
            cache: replay_under(setup, queries.as_slice()),
            files: vec![FileResult {
                source: file.unit().name.clone(),
                unit: file.unit_number,
                passes: file.input.pass_keys(),
                input: digest,
                functions,
            }],
            llc_flags: vec![[&target[..], &setup.llc_flags].concat().join(" ")],
            traces: Vec::new(),
            loops,
        };
        Self { sides: setups.iter().zip(sides).map(side).enumerate().collect() }
    }

    fn of_trace(path: &Path, setups: &[&Setup]) -> Result<Self> {
        let source = Source::read(path)?;
        let (units, digest) = (parse_trace(&source)?, xxh3_64(source.text().as_bytes()));
        let side = |setup: &&Setup| Side {
            cache: replay_under(setup, &units),
            traces: vec![digest],
            ..Side::default()
        };
        Ok(Self { sides: setups.iter().map(side).enumerate().collect() })
    }
}

impl Side {
    fn finish(self, program: &Program, setup: &Setup, model: &CostModel) -> ProgramResult {
        let passes = setup.passes.iter();
        let ran = passes.filter_map(|pass| Some((pass, self.work.get(pass.stage.key())?)));
        let basis = Basis {
            llc_flags: self.llc_flags,
            traces: self.traces,
            llvm: None,
            bills: ran.clone().map(|(pass, work)| Bill::of(pass, work)).collect(),
            cache_bill: CacheBill::new(setup.cache_costs, &self.cache),
        };
        let modelled =
            program.units.iter().any(|unit| unit.trace.is_none() && !unit.mir.is_empty());
        ProgramResult {
            name: program.name.clone(),
            level: program.level,
            compile_instructions: program.compile_instructions(),
            estimated_compile_instructions: (ran.clone().next())
                .filter(|_| program.compile_instructions().is_none())
                .and_then(|(_, work)| whole_compile::estimate(program, work.instrs_in)),
            failed_files: program.failures,
            fallbacks: program
                .units
                .iter()
                .flat_map(|unit| &unit.recorded)
                .map(|it| it.fallbacks.len())
                .sum(),
            invalid_functions: (program.units.iter().flat_map(|unit| &unit.recorded))
                .flat_map(|file| file.left_out.iter().map(|it| it.function.clone()))
                .collect(),
            passes: ran.map(|(pass, work)| PassResult::new(pass, work, model)).collect(),
            cache: CacheResult::new(setup, self.cache, modelled),
            text_bytes: None,
            size_gaps: None,
            loops: self.loops,
            files: self.files,
            basis: Some(basis),
        }
    }
}

impl Merge for Tally {
    fn absorb(&mut self, next: Self) {
        self.sides.absorb(next.sides);
    }
}

impl Merge for Side {
    fn absorb(&mut self, next: Self) {
        self.work.absorb(next.work);
        self.cache.absorb(next.cache);
        self.files.absorb(next.files);
        self.llc_flags.absorb(next.llc_flags);
        self.traces.absorb(next.traces);
        self.loops.absorb(next.loops);
    }
}
