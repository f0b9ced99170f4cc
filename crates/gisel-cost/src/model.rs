//! A table of prices, and what it predicts.

use std::collections::BTreeMap;
use std::path::Path;

use gisel_combiner::{Pass, RuleId, Screening};
use gisel_files::{Error, Result, stored};
use serde::{Deserialize, Serialize};

use crate::bill::{Bill, RuleWork, price_name};
use crate::prices::{Errors, PassPrices};
use crate::work::PassWork;

const VERSION: u32 = 1;
const SHIPPED: &str = include_str!("../data/combiner-costs.json");

/// The most of a prediction that may rest on average prices, if it is to claim a known error.
const MOST_GUESSED: f64 = 0.03;

/// The price of each kind of work, for the passes on which it was calibrated.
///
/// The default is calibrated on nothing, and so predicts nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CostModel {
    /// The LLVM that was measured.
    pub llvm: String,
    /// The programs that the prices were fitted on.
    pub fitted_on: Vec<String>,
    /// Those that the errors were found on.
    pub validated_on: Vec<String>,
    /// By [`Stage::key`](gisel_combiner::Stage::key).
    pub(crate) passes: BTreeMap<String, PassPrices>,
}

/// Instructions that LLVM would execute, and how far to trust the figure.
///
/// The errors are the worst on programs that were left out of the fit. They are `None` for an
/// estimate that no run of LLVM confirms.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Prediction {
    /// The instructions.
    pub instructions: u64,
    /// The error of that figure, as a fraction of it.
    pub error: Option<f64>,
    /// The error of a difference between two predictions, as a fraction of the difference.
    pub change_error: Option<f64>,
    /// The least error of such a difference, as a fraction of `instructions`.
    pub least_change_error: f64,
    /// The part of `instructions` that LLVM's flag for turning rules off costs.
    #[serde(default)]
    pub rule_switches: u64,
}

impl CostModel {
    /// The table that comes with the lab, calibrated on LLVM 22.
    pub fn shipped() -> Self {
        serde_json::from_str(SHIPPED).expect("the shipped table is valid")
    }

    /// Reads a table that `gisel-lab calibrate` wrote.
    pub fn load(path: &Path) -> Result<Self> {
        let model: Self = stored::read(path, "a cost model", VERSION..=VERSION)?;
        let problem =
            model.passes.iter().find_map(|(pass, prices)| Some((pass, prices.problem()?)));
        match problem {
            Some((pass, problem)) => {
                Err(Error::Input(format!("in {}, the pass `{pass}` {problem}", path.display())))
            }
            None => Ok(model),
        }
    }

    /// Writes it to a file, whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        stored::write(path, VERSION, self)
    }

    /// What `Combiner::combineMachineInstrs` would execute to do `work` as `pass` is set up, or
    /// `None` if that is outside what was calibrated: a rule that LLVM does not have was tried, or
    /// a requeue policy reports no work.
    pub fn predict(&self, pass: &Pass, work: &PassWork) -> Option<Prediction> {
        self.price(&Bill::of(pass, work))
    }

    /// As [`Self::predict`], for work that was done earlier.
    pub fn price(&self, bill: &Bill) -> Option<Prediction> {
        let prices = self.passes.get(&bill.pass)?;
        let sum = prices.price(bill);
        if bill.hides_work || sum.lacks_a_rule {
            return None;
        }
        let is_confirmed = bill.is_llvms_driver && sum.guessed <= MOST_GUESSED * sum.instructions;
        Some(Prediction {
            rule_switches: prices.of_rule_switches(bill).round() as u64,
            ..Prediction::new(sum.instructions, Some(prices.errors).filter(|_| is_confirmed))
        })
    }

    /// As [`Self::predict`], but it leaves out the work that has no price.
    pub fn priced_part(&self, pass: &Pass, work: &PassWork) -> Option<f64> {
        Some(self.passes.get(pass.stage.key())?.price(&Bill::of(pass, work)).instructions)
    }

    /// The part of [`Self::predict`] that the attempts and firings of one rule make up.
    pub fn predict_rule(&self, pass: &Pass, rule: RuleId, work: &PassWork) -> Option<Prediction> {
        let prices = self.passes.get(pass.stage.key())?;
        let own = prices.rules.get(&price_name(pass.rules.rule(rule)))?;
        let work = RuleWork::of(pass, rule, work);
        let instructions = prices.in_table(&work) + prices.in_rule(own, &work).instructions;
        let error = own.error.filter(|_| work.is_enabled && pass.screening != Screening::Needs);
        Some(Prediction { error, ..Prediction::new(instructions, None) })
    }
}

impl Prediction {
    fn new(instructions: f64, errors: Option<Errors>) -> Self {
        Self {
            instructions: instructions.round() as u64,
            error: errors.map(|it| it.total),
            change_error: errors.map(|it| it.large_change),
            least_change_error: errors.map_or(0.0, |it| it.small_change),
            rule_switches: 0,
        }
    }

    /// The sum of `parts`, with the worst of their errors, unless one of them is missing.
    pub fn total(parts: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        let worse = |first: Option<f64>, second: Option<f64>| Some(first?.max(second?));
        parts.into_iter().try_fold(Self::new(0.0, Some(Errors::default())), |sum, part| {
            part.map(|part| Self {
                instructions: sum.instructions.saturating_add(part.instructions),
                error: worse(sum.error, part.error),
                change_error: worse(sum.change_error, part.change_error),
                least_change_error: sum.least_change_error.max(part.least_change_error),
                rule_switches: sum.rule_switches.saturating_add(part.rule_switches),
            })
        })
    }

    /// How many instructions the difference from `self` to `new` may be off by, if that is known.
    pub fn error_of_change(self, new: Self) -> Option<f64> {
        let fraction = self.change_error?.max(new.change_error?);
        let least = |it: Self| it.least_change_error * it.instructions as f64;
        let change = self.instructions.abs_diff(new.instructions) as f64;
        Some((fraction * change).max(least(self)).max(least(new)))
    }
}
