//! Fits prices to what LLVM executed on some programs, and tests them on others.

mod check;
mod errors;
mod fit;
mod least_squares;
mod sample;

pub use check::{Check, CheckedChange};
pub use sample::{FileSamples, Sample, Samples};

use crate::model::CostModel;
use crate::prices::RulePrices;

/// The samples of one pass.
pub struct PassSamples {
    /// Its key.
    pub pass: String,
    /// The names of all its rules in LLVM.
    pub rules: Vec<String>,
    /// Those that prices are fitted on.
    pub fitted: Vec<Samples>,
    /// Those that errors are found on.
    pub left_out: Vec<Samples>,
}

/// Gives `model` the prices of each of `passes`, with their errors.
pub fn calibrate(model: &mut CostModel, passes: &[PassSamples]) {
    // All passes share LLVM's code, so what is rare in one gets its price from the others.
    let all = Vec::from_iter(passes.iter().flat_map(|it| &it.fitted).flat_map(|it| &it.files));
    let shared = fit::fit(&all, &Default::default());
    // The profiler runs no later pass.
    let shipped = CostModel::shipped();
    for pass in passes {
        let files = Vec::from_iter(pass.fitted.iter().flat_map(|it| &it.files));
        let mut prices = fit::fit(&files, &shared);
        let of_rule = |name: &String| {
            let [own, other] = [&prices, &shared].map(|it| it.rules.get(name).copied());
            let own = own.filter(|it| it.attempt.is_some()).or(other).unwrap_or_default();
            RulePrices { firing: own.firing.or(other.and_then(|it| it.firing)), ..own }
        };
        prices.rules = pass.rules.iter().map(|name| (name.clone(), of_rule(name))).collect();
        prices.later = shipped.passes.get(&pass.pass).and_then(|it| it.later);
        errors::find(&mut prices, &pass.left_out);
        model.passes.insert(pass.pass.clone(), prices);
    }
}
