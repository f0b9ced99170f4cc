//! Runs a pass, and checks each of its rewrites. `docs/checking.md` says how.

use std::cell::Cell;
use std::time::{Duration, Instant};

use gisel_check::{Checker, Prover, Verdict};
use gisel_combiner::{Cause, Context, Counters, Pass, Requeue, Step, Unsettled};
use gisel_experiment::crash_message;
use gisel_mir::Function;

/// The verdict on one rewrite.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    /// The rule that made it, or in brackets what else did.
    pub rule: &'static str,
    /// Whether it is sound.
    pub verdict: Verdict,
    /// Whether LLVM crashes on it, for which it counts as invalid.
    pub crashes_llvm: bool,
}

impl Checked {
    fn new(rule: &'static str, verdict: Verdict) -> Self {
        Self { rule, verdict, crashes_llvm: false }
    }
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
#[doc(hidden)]
pub fn check_counted(
    pass: &Pass,
    function: &mut Function,
    context: Context<'_>,
    prover: &Prover,
    counters: Option<&mut Counters>,
) -> Result<(Vec<Checked>, Duration), Unsettled> {
    run(pass, function, context, prover, counters, Limit(usize::MAX))
}

/// As [`check`], and stops after `limit` rewrites.
pub(crate) fn check_some(
    pass: &Pass,
    function: &mut Function,
    context: Context<'_>,
    prover: &Prover,
    limit: usize,
) -> Result<Vec<Checked>, Unsettled> {
    run(pass, function, context, prover, None, Limit(limit)).map(|(all, _)| all)
}

fn run(
    pass: &Pass,
    function: &mut Function,
    context: Context<'_>,
    prover: &Prover,
    counters: Option<&mut Counters>,
    mut limit: Limit,
) -> Result<(Vec<Checked>, Duration), Unsettled> {
    if !function.is_combinable() {
        return Ok(Default::default());
    }
    let checker = Checker::new(prover, function, context.module, context.target.is_little_endian());
    let crash = &Cell::new(None);
    let mut watcher = Watcher { pass, checker, crash, all: Vec::new(), time: Duration::ZERO };
    let context = context.noting_crashes(crash);
    let time = match pass.run_watched(function, context, counters, &mut [&mut watcher, &mut limit])
    {
        // The executor has noticed it too.
        Err(_) if ends_invalid(&watcher.all) => Duration::ZERO,
        time => time?,
    };
    if !ends_invalid(&watcher.all) {
        watcher.finish(function);
    }
    Ok((watcher.all, time.saturating_sub(watcher.time)))
}

/// Whether the last rewrite left the function in a state that no pass can work on.
#[doc(hidden)]
pub fn ends_invalid(all: &[Checked]) -> bool {
    all.last().is_some_and(|last| matches!(last.verdict, Verdict::Invalid(_)))
}

/// Ends a run after so many more rewrites.
pub(crate) struct Limit(pub usize);

impl Requeue for Limit {
    fn edited(&mut self, step: &mut Step<'_, '_>) {
        self.0 -= usize::from(matches!(step.cause(), Cause::Combine(..)));
        if self.0 == 0 {
            step.stop();
        }
    }
}

struct Watcher<'a> {
    pass: &'a Pass,
    checker: Checker<'a>,
    crash: &'a Cell<Option<&'static str>>,
    all: Vec<Checked>,
    /// What the checks have taken.
    time: Duration,
}

impl Watcher<'_> {
    /// Checks what came after the driver, and what no single rewrite shows.
    fn finish(&mut self, function: &Function) {
        let epilogue = self.pass.epilogue.and_then(|_| self.checker.check_unlogged(function));
        self.all.extend(epilogue.map(|verdict| Checked::new("(epilogue)", verdict)));
        let invalid = Verdict::of_invalid(function);
        self.all.extend(invalid.map(|verdict| Checked::new("(some rule)", verdict)));
    }
}

impl Requeue for Watcher<'_> {
    fn edited(&mut self, step: &mut Step<'_, '_>) {
        let (start, function, facts) = (Instant::now(), step.function(), step.changes());
        match step.cause() {
            Cause::Combine(firing, root) => {
                let crash = self.crash.take().map(|it| crash_message(function.name(), it));
                let crashes_llvm = crash.is_some();
                let verdict = match crash {
                    Some(message) => self.checker.condemn(function, facts, message),
                    None => self.checker.check(function, facts, Some(root)),
                };
                let rule = self.pass.rules.rule(firing.rule).name();
                self.all.push(Checked { rule, verdict, crashes_llvm });
            }
            Cause::Sweep => self.checker.accept(function, facts),
            // It counts as no rewrite, unless it did harm.
            _ => {
                let verdict = self.checker.check(function, facts, None);
                if verdict.fault().is_some() {
                    self.all.push(Checked::new("(abandoned match)", verdict));
                }
            }
        }
        if ends_invalid(&self.all) {
            step.stop();
        }
        self.time += start.elapsed();
    }
}
