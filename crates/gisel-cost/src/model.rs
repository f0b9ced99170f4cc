//! A table of prices, and what it predicts.

use std::collections::BTreeMap;
use std::path::Path;

use gisel_combiner::{Pass, RuleId};
use gisel_files::{Error, Result, stored};
use serde::{Deserialize, Serialize};

use crate::bill::Bill;
use crate::breakdown::Breakdown;
use crate::prices::PassPrices;
use crate::term::Term;
use crate::work::PassWork;

const VERSION: u32 = 2;
const SHIPPED: &str = include_str!("../data/combiner-costs.json");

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
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Prediction {
    /// The instructions.
    pub instructions: u64,
    /// The error of that figure, as a fraction of it. It is `None` for an estimate that no run of LLVM
    /// confirms.
    pub error: Option<f64>,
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
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let model: Self = stored::read(path, "a cost model", 1..=VERSION)?;
        let Header { version } = stored::read(path, "a cost model", 1..=VERSION)?;
        let required = if version == 1 { &Term::OF_VERSION_1 } else { Term::ALL };
        let problem =
            model.passes.iter().find_map(|(pass, prices)| Some((pass, prices.problem(required)?)));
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
    /// `None` if some of that was not counted: a rule has C++ that only LLVM can run, or a requeue
    /// policy reports no work.
    pub fn predict(&self, pass: &Pass, work: &PassWork) -> Option<Prediction> {
        self.price(&Bill::of(pass, work)).map(|it| Prediction::of(&it))
    }

    /// The same in detail, for work that may have been done earlier.
    pub fn price(&self, bill: &Bill) -> Option<Breakdown> {
        self.price_counted(bill).filter(|_| !bill.hides_work)
    }

    /// The same, whatever work was not counted.
    pub fn price_counted(&self, bill: &Bill) -> Option<Breakdown> {
        let elsewhere = |name: &str| {
            let all = self.passes.values().filter_map(|pass| pass.rules.get(name));
            all.max_by_key(|it| (it.attempt.is_some(), it.firing.is_some())).copied()
        };
        Breakdown::new(self.passes.get(&bill.pass)?, bill, elsewhere)
    }

    /// The part of [`Self::predict`] that the attempts and firings of one rule make up.
    pub fn predict_rule(&self, pass: &Pass, rule: RuleId, work: &PassWork) -> Option<Prediction> {
        self.price(&Bill::of_rules(pass, [rule], work)).map(|it| Prediction::of(&it))
    }
}

impl Prediction {
    /// The sum of `breakdown`.
    pub fn of(breakdown: &Breakdown) -> Self {
        let instructions = breakdown.instructions();
        Self {
            instructions: instructions.round() as u64,
            error: breakdown.error().map(|error| error / instructions.max(1.0)),
            rule_switches: breakdown.rule_switches().round() as u64,
        }
    }

    /// The sum of `parts`, with the worst of their errors, unless one of them is missing.
    pub fn total(parts: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        let nothing = Self { instructions: 0, error: Some(0.0), rule_switches: 0 };
        parts.into_iter().try_fold(nothing, |sum, part| {
            part.map(|part| Self {
                instructions: sum.instructions.saturating_add(part.instructions),
                error: sum.error.zip(part.error).map(|(first, second)| first.max(second)),
                rule_switches: sum.rule_switches.saturating_add(part.rule_switches),
            })
        })
    }
}
