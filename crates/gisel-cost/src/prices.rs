//! The prices of one pass, in instructions that LLVM executes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::bill::{Bill, RuleWork};
use crate::term::Term;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PassPrices {
    pub errors: Errors,
    pub terms: BTreeMap<Term, f64>,
    /// They stand in for the prices that a rule lacks.
    pub average_attempt: f64,
    pub average_firing: f64,
    /// Every rule that the pass has in LLVM, by name.
    pub rules: BTreeMap<String, RulePrices>,
}

/// The worst errors on programs that were left out of the fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Errors {
    /// Of a prediction, as a fraction of what was measured.
    pub total: f64,
    /// Of a large change, as a fraction of the measured change.
    pub large_change: f64,
    /// Of any other change, as a fraction of the measured total.
    pub small_change: f64,
}

/// What a rule's C++ executes. A price is missing if the fit saw too little of that work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RulePrices {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt: Option<f64>,
    /// What a firing costs beyond its attempt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub firing: Option<f64>,
    /// What a firing costs more above level `basic`, where the observer notes each edit for the
    /// clean-up. If it is missing, that is nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub noting: Option<f64>,
    /// The worst error of the rule's part, as a fraction of the prediction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<f64>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Sum {
    pub instructions: f64,
    /// The part that is priced by averages.
    pub guessed: f64,
    /// A rule that is not LLVM's had a part in the work, and has none in the sum.
    pub lacks_a_rule: bool,
}

impl PassPrices {
    /// What is wrong with a table that a user has edited.
    pub fn problem(&self) -> Option<String> {
        if let Some(term) = Term::ALL.iter().find(|term| !self.terms.contains_key(term)) {
            return Some(format!("lacks the term {}", serde_json::json!(term)));
        }
        let Errors { total, large_change, small_change } = self.errors;
        let of_rules = self
            .rules
            .values()
            .flat_map(|it| [it.attempt, it.firing, it.noting, it.error])
            .flatten();
        let others = [total, large_change, small_change, self.average_attempt, self.average_firing];
        let mut numbers = self.terms.values().copied().chain(of_rules).chain(others);
        numbers.find(|it| *it < 0.0).map(|number| format!("has the negative number {number}"))
    }

    pub fn price(&self, bill: &Bill) -> Sum {
        let terms = self.terms.iter().map(|(term, price)| price * bill.count(*term));
        let mut sum = Sum { instructions: terms.sum(), ..Sum::default() };
        for (name, work) in &bill.rules {
            match self.rules.get(name) {
                Some(own) => {
                    let part = self.in_rule(own, work);
                    sum.instructions += part.instructions;
                    sum.guessed += part.guessed;
                }
                None => sum.lacks_a_rule = true,
            }
        }
        sum
    }

    /// What LLVM would not execute if the rules that are off were deleted.
    pub fn of_rule_switches(&self, bill: &Bill) -> f64 {
        let price = |term: &Term| self.price_of(*term) * bill.count(*term);
        [Term::SwitchLookup, Term::AttemptOfRuleOff].iter().map(price).sum()
    }

    fn price_of(&self, term: Term) -> f64 {
        self.terms.get(&term).copied().unwrap_or(0.0)
    }

    /// What a rule's own C++ executes.
    pub fn in_rule(&self, own: &RulePrices, work: &RuleWork) -> Sum {
        let mut sum = Sum::default();
        if work.is_enabled && !work.is_hand_written {
            for (count, price, average) in [
                (work.attempts, own.attempt, self.average_attempt),
                (work.firings, own.firing, self.average_firing),
            ] {
                sum.instructions += count * price.unwrap_or(average);
                sum.guessed += count * price.map_or(average, |_| 0.0);
            }
            sum.instructions += work.noted_firings * own.noting.unwrap_or(0.0);
        }
        sum
    }

    /// What the match table and the driver execute for a rule.
    pub fn in_table(&self, work: &RuleWork) -> f64 {
        let attempt = if work.is_enabled { Term::Attempt } else { Term::AttemptOfRuleOff };
        let firing = if work.is_hand_written { Term::HandWrittenCombine } else { Term::Combine };
        work.attempts * self.price_of(attempt) + work.firings * self.price_of(firing)
    }
}
