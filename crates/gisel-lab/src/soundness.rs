//! Runs a pass, and checks each of its rewrites. `docs/checking.md` says how.

use gisel_check::{Checker, Prover, Verdict};
use gisel_combiner::{Cause, Context, Pass, Requeue, Step, Unsettled};
use gisel_mir::Function;

/// The verdict on one rewrite.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    /// The rule that made it, or in brackets what else did.
    pub rule: &'static str,
    /// Whether it is sound.
    pub verdict: Verdict,
}

impl Checked {
    /// Whether it is shown to be wrong.
    pub fn is_unsound(&self) -> bool {
        matches!(self.verdict, Verdict::Unsound(_))
    }

    /// Whether it left the function in a state that no pass can work on.
    pub fn is_fatal(&self) -> bool {
        matches!(&self.verdict, Verdict::Unsound(fault) if !fault.is_valid)
    }
}

/// Combines `function` with `pass`, and returns a verdict for each rewrite, in order.
///
/// It stops at a rewrite that [is fatal](Checked::is_fatal).
pub fn check(
    pass: &Pass,
    function: &mut Function,
    context: Context<'_>,
    prover: &Prover,
) -> Result<Vec<Checked>, Unsettled> {
    if !function.is_combinable() {
        return Ok(Vec::new());
    }
    let checker = Checker::new(prover, function, context.module, context.target.is_little_endian());
    let mut watcher = Watcher { pass, checker, all: Vec::new() };
    pass.run_watched(function, context, None, &mut [&mut watcher])?;
    let Watcher { mut checker, mut all, .. } = watcher;
    if !all.last().is_some_and(Checked::is_fatal) {
        let facts =
            if pass.epilogue.is_some() { checker.differences(function) } else { Vec::new() };
        if !facts.is_empty() {
            all.push(Checked {
                rule: "(epilogue)",
                verdict: checker.check(function, &facts, None),
            });
        }
        all.extend(
            Verdict::of_invalid(function).map(|verdict| Checked { rule: "(some rule)", verdict }),
        );
    }
    Ok(all)
}

struct Watcher<'a> {
    pass: &'a Pass,
    checker: Checker<'a>,
    all: Vec<Checked>,
}

impl Requeue for Watcher<'_> {
    fn edited(&mut self, step: &mut Step<'_, '_>) {
        let (function, facts) = (step.function(), step.changes());
        match step.cause() {
            Cause::Combine(firing, root) => {
                let rule = self.pass.rules.rule(firing.rule).name();
                self.all.push(Checked {
                    rule,
                    verdict: self.checker.check(function, facts, Some(root)),
                });
            }
            Cause::Sweep => self.checker.accept(function, facts),
            // It counts as no rewrite, unless it did harm.
            _ => {
                let checked = Checked {
                    rule: "(abandoned match)",
                    verdict: self.checker.check(function, facts, None),
                };
                self.all.extend(Some(checked).filter(Checked::is_unsound));
            }
        }
        if self.all.last().is_some_and(Checked::is_fatal) {
            step.stop();
        }
    }
}
