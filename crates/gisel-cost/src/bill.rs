//! The work of a pass as the quantities that have a price, whatever the prices are.

use std::collections::BTreeMap;

use gisel_combiner::{Level, Pass, Rule, RuleId, Screening};
use serde::{Deserialize, Serialize};

use crate::term::Term;
use crate::work::PassWork;

/// All that a [`CostModel`](crate::CostModel) needs to price some work. A saved result keeps it,
/// so that another model can.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bill {
    /// By [`Stage::key`](gisel_combiner::Stage::key).
    pub(crate) pass: String,
    pub(crate) terms: BTreeMap<Term, u64>,
    /// The rules that may have run, by name.
    pub(crate) rules: Vec<(String, RuleWork)>,
    /// Whether LLVM 22 can run the pass in this way.
    pub(crate) is_llvms_driver: bool,
    /// Whether a requeue policy ran, and reported no work.
    pub(crate) hides_work: bool,
}

/// The counts of one rule.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RuleWork {
    /// The attempts of a hand-written combine are not counted.
    pub is_hand_written: bool,
    pub is_enabled: bool,
    pub attempts: f64,
    pub firings: f64,
    /// Those of the firings that were above level `basic`: all, or none.
    pub noted_firings: f64,
}

impl Bill {
    /// For `work`, done as `pass` is set up.
    pub fn of(pass: &Pass, work: &PassWork) -> Self {
        let rules =
            pass.rules.iter().map(|(id, rule)| (price_name(rule), RuleWork::of(pass, id, work)));
        let may_have_run =
            |it: &RuleWork| it.is_enabled && (it.is_hand_written || it.attempts + it.firings > 0.0);
        let has_policy = pass.requeue.is_some();
        Self {
            pass: pass.stage.key().into(),
            terms: Term::ALL.into_iter().map(|term| (term, term.count(pass, work))).collect(),
            rules: rules.filter(|it| may_have_run(&it.1)).collect(),
            is_llvms_driver: pass.screening == Screening::None && !has_policy,
            hides_work: has_policy && work.counters.requeue_work == 0 && work.functions > 0,
        }
    }

    pub(crate) fn count(&self, term: Term) -> f64 {
        self.terms.get(&term).copied().unwrap_or(0) as f64
    }
}

/// A rule that was written anew in TableGen does not cost what LLVM's of that name does.
pub(crate) fn price_name(rule: &Rule) -> String {
    format!("{}{}", rule.name(), rule.entries().next().map_or("", |_| ".td"))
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
            is_hand_written: matches!(id, RuleId::HandWritten(_)),
            is_enabled: pass.rules.is_enabled(id),
            attempts: attempts.unwrap_or(0) as f64,
            firings,
            noted_firings: if pass.strategy.level == Level::Basic { 0.0 } else { firings },
        }
    }
}
