//! Makes a cost model: measures LLVM on some programs, fits prices, and tests them on others.

mod fit;
mod least_squares;
mod samples;
mod validation;

use gisel_combiner::Stage;
use gisel_llvm::cache::Cache;
use gisel_llvm::{Profiler, Tool};
use rayon::prelude::*;

pub(crate) use validation::Check;

use self::samples::{Samples, Variant};
use crate::Registry;
use crate::cost_model::CostModel;
use crate::error::{Error, Result};
use crate::experiment::Program;

/// A model, and how it did on the programs that were left out.
pub(crate) struct Calibration {
    pub model: CostModel,
    pub checks: Vec<Check>,
}

/// Fits on `fitted` and validates on `left_out`, taking up to `bytes` of MIR for each pass from
/// each program.
pub(crate) fn calibrate(
    fitted: &[Program],
    left_out: &[Program],
    bytes: u64,
) -> Result<Calibration> {
    let stages = Program::stages(fitted);
    check_inputs(fitted, left_out, &stages)?;
    let profiler = Profiler::new(&Cache::open()?)?;
    let mut model = CostModel {
        llvm: Tool::Llc.version()?,
        fitted_on: names(fitted),
        validated_on: names(left_out),
        ..CostModel::default()
    };
    let mut checks = Vec::new();
    // A user's own rules and passes are not in LLVM.
    let registry = Registry::builtin();
    for stage in stages {
        let variants = Variant::all(&registry, stage)?;
        let measure = |programs: &[Program]| -> Result<Vec<Samples<'_>>> {
            let samples =
                programs.par_iter().map(|it| Samples::measure(it, &variants, bytes, &profiler));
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
        let samples: Vec<_> = fitted.iter().flat_map(|program| &program.samples).collect();
        let mut prices = fit::fit(&samples);
        checks.extend(validation::validate(&mut prices, &variants, &left_out));
        model.passes.insert(stage.key().into(), prices);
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
