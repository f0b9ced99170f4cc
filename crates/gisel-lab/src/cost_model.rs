//! Turns a combiner's counted work into the instructions that LLVM would execute.

use gisel_combiner::{Pass, RuleId};
use serde::{Deserialize, Serialize};

use crate::experiment::{PassWork, Setup};

/// The price of each kind of work, for the passes and strategies on which it was calibrated.
///
/// The default is calibrated on nothing, and so predicts nothing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CostModel {}

/// Instructions that LLVM would execute, and how far to trust the figure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Prediction {
    /// The instructions.
    pub instructions: u64,
    /// The error of that figure, as a fraction of it, on programs that were left out of the fit.
    pub error: f64,
    /// The error of a difference between two predictions, as a fraction of the difference.
    pub change_error: f64,
}

impl CostModel {
    /// What `Combiner::combineMachineInstrs` would execute to do `work` as `pass` is set up, or
    /// `None` if that is outside what was calibrated.
    pub fn predict(&self, _pass: &Pass, _work: &PassWork) -> Option<Prediction> {
        None
    }

    /// The part of [`Self::predict`] that the attempts and firings of one rule make up.
    pub fn predict_rule(
        &self,
        _pass: &Pass,
        _rule: RuleId,
        _work: &PassWork,
    ) -> Option<Prediction> {
        None
    }

    /// The error of a predicted change in the subtarget cache's instructions, as a fraction of the
    /// change, if it is known for the policy and the costs of `setup`.
    pub fn cache_change_error(&self, _setup: &Setup) -> Option<f64> {
        None
    }
}

impl Prediction {
    /// The sum of `parts`, with the worst of their errors, unless one of them is missing.
    pub fn total(parts: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        parts.into_iter().try_fold(Self::default(), |sum, part| {
            part.map(|part| Self {
                instructions: sum.instructions + part.instructions,
                error: sum.error.max(part.error),
                change_error: sum.change_error.max(part.change_error),
            })
        })
    }
}
