//! The prices of one pass, in instructions that LLVM executes.

use std::collections::BTreeMap;

use gisel_combiner::{Level, Pass, RuleId};
use serde::{Deserialize, Serialize};

use crate::term::Term;
use crate::work::PassWork;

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

/// The counts of one rule.
pub(crate) struct RuleWork {
    pub id: RuleId,
    pub is_enabled: bool,
    pub attempts: f64,
    pub firings: f64,
    /// Those of the firings that were above level `basic`: all, or none.
    pub noted_firings: f64,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Sum {
    pub instructions: f64,
    /// The part that is priced by averages.
    pub guessed: f64,
    /// A rule that is not LLVM's had a part in the work, and has none in the sum.
    pub lacks_a_rule: bool,
}

impl RuleWork {
    pub fn of(pass: &Pass, id: RuleId, work: &PassWork) -> Self {
        let attempts = match id {
            RuleId::Table(id) => work.counters.attempts.get(usize::from(id)).copied(),
            RuleId::HandWritten(_) => None,
        };
        let firings = work.counters.firings.iter().filter(|it| it.0.rule == id).map(|it| it.1);
        let firings = firings.sum::<u64>() as f64;
        Self {
            id,
            is_enabled: pass.rules.is_enabled(id),
            attempts: attempts.unwrap_or(0) as f64,
            firings,
            noted_firings: if pass.strategy.level == Level::Basic { 0.0 } else { firings },
        }
    }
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

    /// The price of `work`.
    pub fn price(&self, pass: &Pass, work: &PassWork) -> Sum {
        let terms = self.terms.iter().map(|(term, price)| price * term.count(pass, work) as f64);
        let mut sum = Sum { instructions: terms.sum(), ..Sum::default() };
        for (id, rule) in pass.rules.iter() {
            let work = RuleWork::of(pass, id, work);
            match self.rules.get(rule.name()) {
                Some(own) => {
                    let part = self.in_rule(own, &work);
                    sum.instructions += part.instructions;
                    sum.guessed += part.guessed;
                }
                // The attempts of a hand-written combine are not counted.
                None if matches!(id, RuleId::HandWritten(_)) => sum.lacks_a_rule |= work.is_enabled,
                None => sum.lacks_a_rule |= work.is_enabled && work.attempts > 0.0,
            }
        }
        sum
    }

    /// What LLVM would not execute if the rules that are off were deleted.
    pub fn of_rule_switches(&self, pass: &Pass, work: &PassWork) -> f64 {
        let price = |term: &Term| self.price_of(*term) * term.count(pass, work) as f64;
        [Term::SwitchLookup, Term::AttemptOfRuleOff].iter().map(price).sum()
    }

    fn price_of(&self, term: Term) -> f64 {
        self.terms.get(&term).copied().unwrap_or(0.0)
    }

    /// What a rule's own C++ executes.
    pub fn in_rule(&self, own: &RulePrices, work: &RuleWork) -> Sum {
        let mut sum = Sum::default();
        if work.is_enabled && matches!(work.id, RuleId::Table(_)) {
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
        let firing = match work.id {
            RuleId::Table(_) => Term::Combine,
            RuleId::HandWritten(_) => Term::HandWrittenCombine,
        };
        work.attempts * self.price_of(attempt) + work.firings * self.price_of(firing)
    }
}
