//! Measures code size: the executable bytes of a program that LLVM has compiled under a setup.

mod resumed;

use std::path::Path;

use gisel_files::{Error, Result, warn};
use gisel_llvm::cache::{Cache, hash};
use gisel_llvm::{Code, Oracle, Tool, brief};
use gisel_report::progress;
use rayon::prelude::*;

use self::resumed::Resumed;
use crate::bridge::Bridge;
use crate::complaint::complaint;
use crate::measurement::{FileResult, Measurement, ProgramResult, SizeGaps};
use crate::program::Program;
use crate::setup::Setup;

/// Gives each of `measurements`, which [`measure`](crate::measure) made of `programs` and
/// `setups`, its executable bytes. This needs LLVM 22.
pub fn measure_size(
    programs: &[Program],
    setups: &[&Setup],
    measurements: &mut [Measurement],
) -> Result<()> {
    if measurements.is_empty() {
        return Ok(());
    }
    let (cache, llvm) = (&Cache::open()?, Tool::Llc.version()?);
    let units = || programs.iter().flat_map(|program| &program.units);
    let oracle = units().any(|unit| unit.bitcode.is_some()).then(|| Oracle::new(cache));
    let go_on =
        |error| warn(format_args!("llc resumes from MIR, which is not exact: {}", brief(&error)));
    let oracle = &oracle.and_then(|built| built.map_err(go_on).ok());
    let progress = progress::files(units().filter(|unit| !unit.mir.is_empty()).count());
    for (number, program) in programs.iter().enumerate() {
        let results: Vec<_> = measurements.iter().map(|it| &it.programs[number]).collect();
        let finish = |unit: usize| {
            progress.set_message(program.units[unit].name.clone());
            let job = Job { cache, oracle, program, unit, results: &results };
            job.finish(setups).inspect(|_| progress.inc(1))
        };
        let units = (0..program.units.len()).filter(|unit| !program.units[*unit].mir.is_empty());
        let finished: Vec<_> =
            Vec::from_iter(units).into_par_iter().with_max_len(1).map(finish).collect();
        let Some(total) = Finished::link(finished.into_iter().collect::<Result<_>>()?) else {
            continue;
        };
        for (side, measurement) in measurements.iter_mut().enumerate() {
            let result = &mut measurement.programs[number];
            result.text_bytes = total.code.get(side).map(Code::bytes);
            result.size_gaps = Some(total.gaps.clone());
            result.basis.iter_mut().for_each(|basis| basis.llvm = Some(llvm.clone()));
        }
    }
    Ok(())
}

/// Writes the object that LLVM makes of each file of `program` under `setup`, as `--size` counts
/// it, into `directory`. Returns how many times it took the lab's edits to a function.
#[doc(hidden)]
pub fn write_objects(program: &Program, setup: &Setup, directory: &Path) -> Result<usize> {
    let oracle = Oracle::new(&Cache::open()?)?;
    let bridges = Bridge::all(program, &[]);
    let bridges =
        bridges.ok_or_else(|| Error::Input(format!("{} has no bitcode", program.name)))?;
    let write = |(number, bridge): (usize, &Bridge<'_>)| {
        let mut compile = bridge.nearest(setup)?;
        bridge.follow(&oracle, &mut compile, setup)?;
        oracle.write_object(&compile, &directory.join(format!("{number}.o")))?;
        Ok(compile.plan.edits.values().map(|edits| edits.len()).sum::<usize>())
    };
    bridges.par_iter().enumerate().map(write).sum()
}

struct Job<'a> {
    cache: &'a Cache,
    oracle: &'a Option<Oracle>,
    program: &'a Program,
    unit: usize,
    /// What the lab counted under each setup.
    results: &'a [&'a ProgramResult],
}

#[derive(Default)]
struct Finished {
    /// For each setup, or for none.
    code: Vec<Code>,
    gaps: SizeGaps,
}

impl Finished {
    fn link(units: Vec<Self>) -> Option<Self> {
        units.into_iter().reduce(|mut total, next| {
            total.code.resize(total.code.len().max(next.code.len()), Code::default());
            total.code.iter_mut().zip(&next.code).for_each(|(code, next)| code.link(next));
            total.gaps.direct_files += next.gaps.direct_files;
            total.gaps.trapped_functions += next.gaps.trapped_functions;
            total.gaps.unfinished_files.extend(next.gaps.unfinished_files);
            total
        })
    }
}

impl Job<'_> {
    fn finish(&self, setups: &[&Setup]) -> Result<Finished> {
        let (unit, loops) = (&self.program.units[self.unit], &self.results[0].loops);
        let mut finished = Finished::default();
        let mut blind_spot = None;
        let codes: Vec<_> = match Bridge::new(self.program, unit, loops).zip(self.oracle.as_ref()) {
            Some((bridge, oracle)) => {
                finished.gaps.direct_files = 1;
                let code = |side: usize| self.direct(bridge, oracle, setups[side], side);
                (0..setups.len()).into_par_iter().map(code).collect()
            }
            None => {
                let resumed = Resumed::new(self.cache, self.program, unit, loops)?;
                finished.gaps.trapped_functions = resumed.trapped.len();
                blind_spot = resumed.trapped.iter().find(|name| self.is_changed(name)).cloned();
                setups.par_iter().map(|setup| resumed.code(setup)).collect()
            }
        };
        let mut complaints = Vec::new();
        for (code, setup) in codes.into_iter().zip(setups) {
            match code {
                Ok(code) => finished.code.push(code),
                Err(error) => complaints.push((&setup.config, complaint(error)?)),
            }
        }
        let unfinished = match (complaints.pop(), blind_spot) {
            (Some((_, complaint)), _) if finished.code.is_empty() => complaint,
            // Then the configuration is at fault, and no figure should hide that.
            (Some((config, complaint)), _) => {
                return Err(Error::Input(format!(
                    "llc cannot finish {} after {config}, though it can on the other side: {complaint}",
                    unit.name
                )));
            }
            // This would pass for a change that makes no difference.
            (None, Some(function)) if finished.code.iter().all(|it| *it == finished.code[0]) => {
                format!("the change is in {function}, which MIR cannot describe; import the source")
            }
            (None, _) => return Ok(finished),
        };
        let gaps = SizeGaps {
            unfinished_files: vec![(unit.name.clone(), unfinished)],
            ..SizeGaps::default()
        };
        Ok(Finished { code: Vec::new(), gaps })
    }

    /// The lab's outcomes stand for its behaviour in the key, so that a rule which is edited and
    /// built again is sized again, and the baseline is not.
    fn direct(
        &self,
        bridge: Bridge<'_>,
        oracle: &Oracle,
        setup: &Setup,
        side: usize,
    ) -> Result<Code> {
        let mut compile = bridge.nearest(setup)?;
        let outcomes: Vec<_> = self.files(side).map(|file| &file.functions).collect();
        // An idea may also act on what only an earlier pass's change gives it.
        let own_build = || std::env::current_exe().and_then(|it| it.metadata()?.modified()).ok();
        let ideas = (!setup.switches.is_empty()).then(|| (&setup.switches, own_build()));
        let key = format!("{} {} {ideas:?}", compile.key()?, hash(format!("{outcomes:?}")));
        self.cache.remember_json("code", &key, || bridge.follow(oracle, &mut compile, setup))
    }

    fn files(&self, side: usize) -> impl Iterator<Item = &FileResult> {
        self.results[side].files.iter().filter(|file| file.unit == self.unit)
    }

    /// Whether the setups leave different live code in `function`.
    fn is_changed(&self, function: &str) -> bool {
        let outcomes = |side| {
            let functions = self.files(side).flat_map(|file| &file.functions);
            functions.filter(move |(name, _)| name == function).map(|(_, outcome)| outcome.live)
        };
        (1..self.results.len()).any(|side| !outcomes(side).eq(outcomes(0)))
    }
}
