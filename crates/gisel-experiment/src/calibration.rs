//! Makes a cost model: measures LLVM on some programs, fits prices, and tests them on others.

mod samples;
mod variants;

use gisel_combiner::Stage;
use gisel_cost::CostModel;
use gisel_cost::calibration::{Check, PassSamples};
use gisel_files::{Error, Result};
use gisel_llvm::cache::Cache;
use gisel_llvm::{Profiler, Tool};
use rayon::prelude::*;

use crate::catalog::Catalog;
use crate::config::Config;
use crate::oracle_table::nearest_flags;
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
    let cache = Cache::open()?;
    let profiler = Profiler::new(&cache)?;
    let mut model = CostModel::default();
    model.llvm = Tool::Llc.version()?;
    (model.fitted_on, model.validated_on) = (names(fitted), names(left_out));
    // A user's own rules and passes are not in LLVM.
    let catalog = Catalog::builtin();
    let mut passes = Vec::new();
    for stage in stages {
        let variants = variants::for_fitting(&catalog, stage, &cache)?;
        let measure = |programs| samples::measure(stage, &variants, programs, bytes, &profiler);
        let (fitted, left_out) = rayon::join(|| measure(fitted), || measure(left_out));
        let rules =
            variants[0].setup.pass(stage).rules.iter().map(|it| it.1.name().into()).collect();
        passes.push(PassSamples {
            pass: stage.key().into(),
            rules,
            fitted: fitted?,
            left_out: left_out?,
        });
    }
    gisel_cost::calibration::calibrate(&mut model, &passes);
    let left_out = passes.iter().flat_map(|it| &it.left_out);
    let checks = left_out.flat_map(|it| Check::all(&model, it)).collect();
    Ok(Calibration { model, checks })
}

/// Holds the cost model of `catalog` against LLVM on up to `bytes` of MIR for each pass from each
/// of `programs`, under each of `configs`. If there are none, each of the dearest rules is deleted.
pub fn check_prices(
    programs: &[Program],
    catalog: &Catalog,
    configs: &[Config],
    bytes: u64,
) -> Result<Vec<Check>> {
    let profiler = Profiler::new(&Cache::open()?)?;
    let of_stage = |stage: Stage| -> Result<Vec<_>> {
        let mut variants = variants::for_checking(catalog, stage, programs, configs)?;
        // A configuration may be about another pass.
        let stock = nearest_flags(variants[0].setup.pass(stage))?;
        let others = variants.split_off(1);
        for variant in others {
            let is_stock = nearest_flags(variant.setup.pass(stage))? == stock;
            variants.extend((!is_stock).then_some(variant));
        }
        if variants.len() == 1 {
            return Ok(Vec::new());
        }
        let all = samples::measure(stage, &variants, programs, bytes, &profiler)?;
        Ok(all.iter().flat_map(|it| Check::all(catalog.cost_model(), it)).collect())
    };
    let checks: Vec<_> = Program::stages(programs).into_par_iter().map(of_stage).collect();
    Ok(checks.into_iter().collect::<Result<Vec<_>>>()?.concat())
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
