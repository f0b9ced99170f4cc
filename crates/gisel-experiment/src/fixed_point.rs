//! Reaching a fixed point in one round, and saying what a strategy that does not has missed.
//!
//! Both rest on one fact: a match that failed can succeed only after something that it read has
//! changed. [`track`] revisits an instruction when that happens. [`explain`] only watches.

mod dead_code;
mod explainer;
mod miss;
mod readers;
mod tracked;

use gisel_combiner::{Context, Firing, Level, Pass, Requeue, RuleId, Screening, Step, Strategy};
use gisel_mir::{Function, Inst};

pub use explainer::explain;
pub use miss::{Enabler, Explanation, Miss, Reason};
pub use tracked::track;

/// A rule that one more round of `pass` would apply to `function`, as it is or as it would be read
/// from its text. Nothing is edited.
pub fn next_rule(pass: &Pass, function: &Function, context: Context<'_>) -> Option<RuleId> {
    let (round, mut first) = (plain_round(pass), FirstRule(None));
    let mut reread = function.clone();
    reread.sort_all_uses();
    [function.clone(), reread].into_iter().find_map(|mut function| {
        let outcome = round.run_watched(&mut function, context, None, &mut [&mut first]);
        outcome.expect("no rule was let apply");
        first.0
    })
}

/// One round of the rules of `pass`, which sweeps where LLVM's does.
fn plain_round(pass: &Pass) -> Pass {
    let strategy = Strategy::new(1, Level::SinglePass, !pass.stage.follows_legalizer());
    let mut round = pass.clone();
    (round.strategy, round.screening) = (strategy, Screening::None);
    (round.requeue, round.epilogue) = (None, None);
    round
}

/// Stops a pass at its first match.
struct FirstRule(Option<RuleId>);

impl Requeue for FirstRule {
    fn allows(&mut self, _: &Function, firing: Firing, _: Inst) -> bool {
        self.0 = Some(firing.rule);
        false
    }

    fn edited(&mut self, _: &mut Step<'_, '_>) {}
}
