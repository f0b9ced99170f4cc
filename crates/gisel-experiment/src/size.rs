//! Measures code size: the lab runs the combiners, and `llc` all that lies between and after them.

use gisel_combiner::Context;
use gisel_files::{Error, Result, Source};
use gisel_llvm::cache::Cache;
use gisel_llvm::{Resume, Tool, resumable};
use gisel_mir::PrintOptions;
use gisel_report::progress;
use rayon::prelude::*;

use crate::complaint::complaint;
use crate::corpus::llvm_pass;
use crate::measurement::{Loop, Measurement, SizeGaps};
use crate::mir_file::{FunctionEntry, MirFile};
use crate::pipeline::llc_flags;
use crate::program::{MirInput, Program, Unit};
use crate::setup::Setup;

/// Gives each of `measurements`, which [`measure`](crate::measure) made of `programs` and
/// `setups`, its executable bytes. This needs `llc-22`.
pub fn measure_size(
    programs: &[Program],
    setups: &[&Setup],
    measurements: &mut [Measurement],
) -> Result<()> {
    let Some(first) = measurements.first() else { return Ok(()) };
    let cache = &Cache::open()?;
    let llvm = Tool::Llc.version()?;
    let mut jobs = Vec::new();
    for (number, (program, result)) in programs.iter().zip(&first.programs).enumerate() {
        let units = program.units.iter().filter(|unit| !unit.mir.is_empty());
        jobs.extend(units.map(|unit| (number, Job { cache, program, unit, loops: &result.loops })));
    }
    let progress = progress::files(jobs.len());
    let finish = |(number, job): &(usize, Job<'_>)| {
        progress.set_message(job.unit.name.clone());
        job.finish(setups).map(|it| (*number, it)).inspect(|_| progress.inc(1))
    };
    let finished: Vec<_> = jobs.par_iter().with_max_len(1).map(finish).collect();
    for result in finished {
        let (number, Finished { bytes, gaps }) = result?;
        for (side, measurement) in measurements.iter_mut().enumerate() {
            let program = &mut measurement.programs[number];
            if let Some(bytes) = bytes.get(side) {
                *program.text_bytes.get_or_insert(0) += bytes;
            }
            program.basis.iter_mut().for_each(|basis| basis.llvm = Some(llvm.clone()));
            let total = program.size_gaps.get_or_insert_default();
            total.trapped_functions += gaps.trapped_functions;
            total.unfinished_files.extend_from_slice(&gaps.unfinished_files);
        }
    }
    Ok(())
}

struct Job<'a> {
    cache: &'a Cache,
    program: &'a Program,
    unit: &'a Unit,
    loops: &'a [Loop],
}

#[derive(Default)]
struct Finished {
    /// For each setup, or for none.
    bytes: Vec<u64>,
    gaps: SizeGaps,
}

impl Job<'_> {
    fn finish(&self, setups: &[&Setup]) -> Result<Finished> {
        let (name, first) = (&self.unit.name, &self.unit.mir[0]);
        let source = first.text.read()?;
        let flags = llc_flags(self.program, self.unit, first, &source)?;
        let loops = |function: &str| {
            self.loops.iter().any(|it| (&it.source, &it.function[..]) == (name, function))
        };
        let (mir, trapped_functions) = resumable(source.text(), loops);
        drop(source);

        let sizes: Vec<_> =
            setups.par_iter().map(|setup| self.text_bytes(&mir, &flags, setup)).collect();
        let mut finished = Finished::default();
        let mut complaints = Vec::new();
        for (size, setup) in sizes.into_iter().zip(setups) {
            match size {
                Ok(bytes) => finished.bytes.push(bytes),
                Err(error) => complaints.push((&setup.config, complaint(error)?)),
            }
        }
        match complaints.pop() {
            None => finished.gaps.trapped_functions = trapped_functions,
            Some((_, complaint)) if finished.bytes.is_empty() => {
                finished.gaps.unfinished_files.push((name.clone(), complaint))
            }
            // Then the configuration is at fault, and no figure should hide that.
            Some((config, complaint)) => {
                return Err(Error::Input(format!(
                    "llc cannot finish {name} after {config}, though it can on the other side: {complaint}"
                )));
            }
        }
        Ok(finished)
    }

    /// A later pass gets what `llc` makes of this setup's output, and not its recorded input.
    fn text_bytes(&self, mir: &str, flags: &[String], setup: &Setup) -> Result<u64> {
        let resume = |input: &MirInput| {
            let after = llvm_pass(*input.stages.last().expect("--size needs a pass"));
            Resume { cache: self.cache, flags, after }
        };
        let mut last = &self.unit.mir[0];
        let mut mir = self.combine(mir.into(), last, setup)?;
        for input in &self.unit.mir[1..] {
            let resumed = resume(last).until(llvm_pass(input.stages[0]), &mir)?;
            (mir, last) = (self.combine(resumed, input, setup)?, input);
        }
        Ok(resume(last).text_bytes(&mir)?)
    }

    fn combine(&self, mir: String, input: &MirInput, setup: &Setup) -> Result<String> {
        let source = Source::new(&format!("the MIR of {}", self.unit.name), mir);
        let file =
            MirFile::read(source.text(), &input.target).map_err(|error| source.error(&error))?;
        let combine = |entry: &FunctionEntry| {
            let mut function = file.parse(entry).map_err(|error| source.error(&error))?;
            for pass in input.stages.iter().map(|stage| setup.pass(*stage)) {
                let run = |context: Context<'_>| pass.run(&mut function, context, None);
                file.with_context(entry, run).map_err(|cycle| {
                    Error::Loop(format!(
                        "{} does not settle on {} in {}: {cycle}",
                        setup.config,
                        entry.name(),
                        self.unit.name
                    ))
                })?;
            }
            let mut text = String::with_capacity(entry.text_length());
            function.print(&mut text, PrintOptions::default());
            Ok(text)
        };
        let functions: Vec<Result<_>> = file.functions().par_iter().map(combine).collect();
        let ir = file
            .ir_text()
            .map(|ir| Ok(format!("--- |\n{}\n...\n", ir.replace('\r', "").trim_end())));
        ir.into_iter().chain(functions).collect()
    }
}
