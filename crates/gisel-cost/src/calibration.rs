//! Fits prices to what LLVM executed on some programs, and tests them on others.

mod fit;
mod least_squares;
mod sample;
mod validation;

pub use sample::{Sample, Samples, Variant};
pub use validation::Check;

use crate::model::CostModel;

/// Gives `model` the prices of the one pass that `variants` run. They are fitted on `fitted`, and
/// their errors are those on `left_out`.
pub fn calibrate_pass(
    model: &mut CostModel,
    variants: &[Variant],
    fitted: &[Samples<'_>],
    left_out: &[Samples<'_>],
) -> Vec<Check> {
    let samples: Vec<_> = fitted.iter().flat_map(|program| &program.samples).collect();
    let mut prices = fit::fit(&samples);
    let checks = validation::validate(&mut prices, variants, left_out);
    model.passes.insert(variants[0].pass.stage.key().into(), prices);
    checks
}
