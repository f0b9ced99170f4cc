//! Runs configurations side by side.

use std::collections::BTreeMap;
use std::path::Path;

use gisel_cost::{Bill, CostModel};
use gisel_files::{Result, Source};
use gisel_subtarget::{QUERIES_PER_FUNCTION, Work};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::basis::{Basis, CacheBill};
use crate::cache::{CacheResult, parse_trace, replay_under};
use crate::llc::target_flags;
use crate::measurement::{FileResult, Loop, Measurement, PassResult, ProgramResult};
use crate::outcome::Outcome;
use crate::program::Program;
use crate::setup::Setup;
use crate::walk::{OpenFile, Subject, fold_files};
use crate::work::{Merge, WorkByPass};

/// Runs each of `setups` over `programs`, and returns a measurement for each.
///
/// A function is parsed once. If any setup loops on it, it is left out for all of them.
pub fn measure(
    programs: &[Program],
    setups: &[&Setup],
    model: &CostModel,
) -> Result<Vec<Measurement>> {
    let tallies = fold_files(programs, |file| Tally::of_file(file, setups))?;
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
    /// Those of the file that is open.
    functions: Vec<(String, Outcome)>,
    files: Vec<FileResult>,
    llc_flags: Vec<String>,
    traces: Vec<u64>,
    loops: Vec<Loop>,
}

impl Tally {
    fn of_file(file: &OpenFile<'_>, setups: &[&Setup]) -> Result<Self> {
        let mut tally =
            file.fold_functions(|tally: &mut Self, subject| tally.add(subject, setups))?;
        let input = xxh3_64(file.source.text().as_bytes());
        let target = target_flags(&file.mir.target());
        for (index, setup) in setups.iter().enumerate() {
            let side = tally.sides.entry(index).or_default();
            side.llc_flags.push([&target[..], &setup.llc_flags].concat().join(" "));
            side.files.push(FileResult {
                source: file.unit.name.clone(),
                unit: file.unit_number,
                passes: file.input.pass_keys(),
                input,
                functions: std::mem::take(&mut side.functions),
            });
        }
        if file.unit.trace.is_none() && std::ptr::eq(file.input, &file.unit.mir[0]) {
            tally.absorb(Self::of_queries(
                &[file.mir.modelled_queries(QUERIES_PER_FUNCTION)],
                setups,
            ));
        }
        Ok(tally)
    }

    fn of_trace(path: &Path, setups: &[&Setup]) -> Result<Self> {
        let source = Source::read(path)?;
        let mut tally = Self::of_queries(&parse_trace(&source)?, setups);
        let digest = xxh3_64(source.text().as_bytes());
        tally.sides.values_mut().for_each(|side| side.traces.push(digest));
        Ok(tally)
    }

    fn of_queries(units: &[gisel_subtarget::Unit], setups: &[&Setup]) -> Self {
        let side = |setup: &&Setup| Side { cache: replay_under(setup, units), ..Side::default() };
        Self { sides: setups.iter().map(side).enumerate().collect() }
    }

    fn add(&mut self, subject: &Subject<'_>, setups: &[&Setup]) {
        let runs: Vec<_> = setups.iter().map(|setup| subject.combine(setup)).collect();
        let any_loop = runs.iter().find_map(|run| run.as_ref().err()).cloned();
        for (index, run) in runs.into_iter().enumerate() {
            let side = self.sides.entry(index).or_default();
            match (run, &any_loop) {
                (Err(own), _) => side.loops.push(own),
                (Ok(_), Some(other)) => side.loops.push(other.clone()),
                (Ok(run), None) => {
                    side.work.absorb(run.work);
                    side.functions.push((subject.name().into(), Outcome::of(run.function)));
                }
            }
        }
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
        self.functions.absorb(next.functions);
        self.files.absorb(next.files);
        self.llc_flags.absorb(next.llc_flags);
        self.traces.absorb(next.traces);
        self.loops.absorb(next.loops);
    }
}
