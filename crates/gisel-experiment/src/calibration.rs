//! Makes a cost model: measures LLVM on some programs, fits prices, and tests them on others.

mod samples;

use gisel_combiner::Stage;
use gisel_cost::CostModel;
use gisel_cost::calibration::{Check, Samples, calibrate_pass};
use gisel_files::{Error, Result};
use gisel_llvm::cache::Cache;
use gisel_llvm::{Profiler, Tool};
use rayon::prelude::*;

use self::samples::Sampler;
use crate::catalog::Catalog;
use crate::program::Program;

/// A model, and how it did on the programs that were left out.
pub struct Calibration {
    /// The prices.
    pub model: CostModel,
    /// Each variant on each program that was left out.
    pub checks: Vec<Check>,
}

/// Fits on `fitted` and validates on `left_out`, taking up to `bytes` of MIR for each pass from
/// each program.
pub fn calibrate(fitted: &[Program], left_out: &[Program], bytes: u64) -> Result<Calibration> {
    let stages = Program::stages(fitted);
    check_inputs(fitted, left_out, &stages)?;
    let profiler = Profiler::new(&Cache::open()?)?;
    let mut model = CostModel::default();
    model.llvm = Tool::Llc.version()?;
    (model.fitted_on, model.validated_on) = (names(fitted), names(left_out));
    let mut checks = Vec::new();
    // A user's own rules and passes are not in LLVM.
    let catalog = Catalog::builtin();
    for stage in stages {
        let sampler = Sampler::new(&catalog, stage)?;
        let measure = |programs: &[Program]| -> Result<Vec<Samples<'_>>> {
            let samples = programs.par_iter().map(|it| sampler.measure(it, bytes, &profiler));
            let mut samples =
                samples.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
            samples.retain(|it| !it.samples.is_empty());
            if samples.is_empty() {
                let (names, pass) = (names(programs).join(", "), stage.key());
                return Err(Error::Input(format!(
                    "{names}: no file for the pass `{pass}` is within --megabytes and has a function"
                )));
            }
            Ok(samples)
        };
        let (fitted, left_out) = (measure(fitted)?, measure(left_out)?);
        checks.extend(calibrate_pass(&mut model, &sampler.variants, &fitted, &left_out));
    }
    Ok(Calibration { model, checks })
}

fn check_inputs(fitted: &[Program], left_out: &[Program], stages: &[Stage]) -> Result<()> {
    let fitted_names = names(fitted);
    if let Some(name) = names(left_out).iter().find(|name| fitted_names.contains(name)) {
        return Err(Error::Usage(format!("{name} cannot be both fitted on and left out")));
    }
    if stages.is_empty() {
        return Err(Error::Input("there is no MIR to fit on".into()));
    }
    let left_out = Program::stages(left_out);
    match stages.iter().find(|stage| !left_out.contains(stage)) {
        None => Ok(()),
        Some(stage) => Err(Error::Usage(format!(
            "no program that is left out has input for the pass `{}`",
            stage.key()
        ))),
    }
}

fn names(programs: &[Program]) -> Vec<String> {
    let mut names: Vec<_> = programs.iter().map(|program| program.name().to_owned()).collect();
    names.dedup();
    names
}
