//! The prices of one pass, in instructions that LLVM executes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::bill::{Event, Terms};
use crate::term::{Group, Term};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PassPrices {
    pub errors: Errors,
    pub terms: BTreeMap<Term, f64>,
    /// They stand in for the prices that a rule lacks.
    pub average_attempt: f64,
    pub average_firing: f64,
    #[serde(default)]
    pub average_step: f64,
    /// Every rule that the pass has in LLVM, by name.
    pub rules: BTreeMap<String, RulePrices>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub later: Option<LaterPrices>,
}

/// How far off the prices were on programs that were left out of the fit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Errors {
    /// The worst of a prediction, as a fraction of what was measured.
    pub total: f64,
    /// The worst of a large change, as a fraction of it. No change has a smaller one, and it serves
    /// for a part that has none of its own.
    pub large_change: f64,
    /// The least error of any change, as a fraction of the total.
    pub small_change: f64,
    /// The worst of each group of terms, as a fraction of it.
    #[serde(default)]
    pub groups: BTreeMap<Group, f64>,
    /// The same for a rule that those programs hardly tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rare_rule: Option<f64>,
    /// How far a single event of a rule can be from its price, as a fraction of that.
    #[serde(default)]
    pub spread: f64,
}

/// What a rule's C++ executes, beyond its terms. `attempt` or `firing` is missing if the fit saw too
/// few. Any other that is missing is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RulePrices {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt: Option<f64>,
    /// What an attempt costs more if it gets past the tests of the root's inputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub past_inputs: Option<f64>,
    /// And if it gets past the whole pattern.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub past_pattern: Option<f64>,
    /// A step along a list of uses, or through a block.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<f64>,
    /// What a firing costs beyond its attempt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub firing: Option<f64>,
    /// What a firing costs more above level `basic`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub noting: Option<f64>,
    /// The worst error of all that, as a fraction of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<f64>,
}

/// What the rest of the back end executes for one more instruction that the pass leaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LaterPrices {
    pub live: f64,
    pub dead: f64,
    /// The worst error of each, as a fraction of it.
    pub live_error: f64,
    pub dead_error: f64,
    /// How far a firing more or less can move it, where that changes the live code.
    pub firing_error: f64,
}

impl RulePrices {
    /// By [`Event`].
    pub fn all(&self) -> [Option<f64>; Event::ALL.len()] {
        [self.attempt, self.past_inputs, self.past_pattern, self.step, self.firing, self.noting]
    }

    pub fn of(all: [Option<f64>; Event::ALL.len()]) -> Self {
        let [attempt, past_inputs, past_pattern, step, firing, noting] = all;
        Self { attempt, past_inputs, past_pattern, step, firing, noting, error: None }
    }
}

impl PassPrices {
    /// What is wrong with a table that a user has edited, and that must have the terms `required`.
    pub fn problem(&self, required: &[Term]) -> Option<String> {
        if let Some(term) = required.iter().find(|term| !self.terms.contains_key(term)) {
            return Some(format!("lacks the term {}", serde_json::json!(term)));
        }
        negative_number(&serde_json::json!(self)).map(|it| format!("has the negative number {it}"))
    }

    /// A table of version 1 has no prices for the steps of a rule that it does not know.
    pub fn prices_steps(&self) -> bool {
        self.terms.contains_key(&Term::SourceTest)
    }

    pub fn of_term(&self, term: Term) -> f64 {
        self.terms.get(&term).copied().unwrap_or(0.0)
    }

    /// What those of `terms` cost that are in `groups`.
    pub fn of_terms(&self, terms: &Terms, groups: &[Group]) -> f64 {
        let chosen = terms.iter().filter(|it| groups.contains(&it.0.group()));
        chosen.map(|(term, count)| count * self.of_term(*term)).sum()
    }

    /// The price of `event` for a rule with the prices `own`, and whether that is a guess.
    pub fn of_event(&self, own: &RulePrices, event: Event) -> (f64, bool) {
        match (own.all()[event as usize], event) {
            (Some(price), _) => (price, false),
            (None, Event::Attempt) => (self.average_attempt, true),
            (None, Event::Step) if own.attempt.is_none() => (self.average_step, true),
            (None, Event::Firing) => (self.average_firing, true),
            (None, _) => (0.0, false),
        }
    }
}

fn negative_number(value: &serde_json::Value) -> Option<f64> {
    match value.as_object() {
        Some(fields) => fields.values().find_map(negative_number),
        None => value.as_f64().filter(|number| *number < 0.0),
    }
}
