//! Runs a pass, and checks each of its rewrites. `docs/checking.md` says how.

use std::time::{Duration, Instant};

use gisel_check::{Checker, Prover, Verdict};
use gisel_combiner::{Cause, Context, Counters, Pass, Requeue, Step, Unsettled};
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

/// Combines `function` with `pass`, and returns a verdict for each rewrite, in order.
///
/// It stops at one that is [invalid](Verdict::Invalid).
pub fn check(
    pass: &Pass,
    function: &mut Function,
    context: Context<'_>,
    prover: &Prover,
) -> Result<Vec<Checked>, Unsettled> {
    check_counted(pass, function, context, prover, None).map(|(all, _)| all)
}

/// As [`check`], and counts and times the pass as [`Pass::run`] does, without the checks.
pub(crate) fn check_counted(
    pass: &Pass,
    function: &mut Function,
    context: Context<'_>,
    prover: &Prover,
    counters: Option<&mut Counters>,
) -> Result<(Vec<Checked>, Duration), Unsettled> {
    if !function.is_combinable() {
        return Ok(Default::default());
    }
    let checker = Checker::new(prover, function, context.module, context.target.is_little_endian());
    let mut watcher = Watcher { pass, checker, all: Vec::new(), time: Duration::ZERO };
    let time = pass.run_watched(function, context, counters, &mut [&mut watcher])?;
    if !ends_invalid(&watcher.all) {
        watcher.finish(function);
    }
    Ok((watcher.all, time.saturating_sub(watcher.time)))
}

/// Whether the last rewrite left the function in a state that no pass can work on.
pub(crate) fn ends_invalid(all: &[Checked]) -> bool {
    all.last().is_some_and(|last| matches!(last.verdict, Verdict::Invalid(_)))
}

struct Watcher<'a> {
    pass: &'a Pass,
    checker: Checker<'a>,
    all: Vec<Checked>,
    /// What the checks have taken.
    time: Duration,
}

impl Watcher<'_> {
    /// Checks what came after the driver, and what no single rewrite shows.
    fn finish(&mut self, function: &Function) {
        let epilogue = self.pass.epilogue.and_then(|_| self.checker.check_unlogged(function));
        self.all.extend(epilogue.map(|verdict| Checked { rule: "(epilogue)", verdict }));
        let invalid = Verdict::of_invalid(function);
        self.all.extend(invalid.map(|verdict| Checked { rule: "(some rule)", verdict }));
    }
}

impl Requeue for Watcher<'_> {
    fn edited(&mut self, step: &mut Step<'_, '_>) {
        let (start, function, facts) = (Instant::now(), step.function(), step.changes());
        match step.cause() {
            Cause::Combine(firing, root) => self.all.push(Checked {
                rule: self.pass.rules.rule(firing.rule).name(),
                verdict: self.checker.check(function, facts, Some(root)),
            }),
            Cause::Sweep => self.checker.accept(function, facts),
            // It counts as no rewrite, unless it did harm.
            _ => {
                let verdict = self.checker.check(function, facts, None);
                if verdict.fault().is_some() {
                    self.all.push(Checked { rule: "(abandoned match)", verdict });
                }
            }
        }
        if ends_invalid(&self.all) {
            step.stop();
        }
        self.time += start.elapsed();
    }
}
