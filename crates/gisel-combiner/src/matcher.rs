//! Makes one attempt of a rule: fits its patterns, asks its guards, and finds what it will do.

mod bindings;
mod check;
mod compile;
mod result;

use std::sync::Arc;

use gisel_mir::Inst;
use gisel_pattern::{Apply, Attempt, Built, Clause, Declaration, Language};

pub(crate) use self::bindings::Bindings;
use self::bindings::Slot;
pub use self::bindings::{Argument, Arguments, Body};
use self::check::Check;
use self::compile::CompiledPattern;
use self::result::Replacement;
use crate::effort::Meter;
use crate::{Fix, Rewrite, Rewriter, View};

/// A rule without a pattern.
pub(crate) type RuleFn = Arc<dyn Fn(&View<'_>, Inst) -> Option<Rewrite> + Send + Sync>;

/// One attempt, as a list of steps. It succeeds at an action, and fails by going past the last step.
pub(crate) struct Matcher(Vec<Step>);

struct Step {
    work: Work,
    /// The part of the rule to which it belongs.
    part: Reached,
    /// The step that is next if it fails.
    otherwise: usize,
}

enum Work {
    /// It must give this answer.
    Check(Check, bool),
    Call(Body, Vec<(Slot, bool)>, Option<Box<Misreading>>),
    Replace(Box<Replacement>),
    Function(RuleFn),
}

/// That LLVM's C++ takes a copy for the instruction behind it, which its pattern has matched.
struct Misreading {
    fix: Fix,
    /// The instructions of the pattern, below its root.
    nested: Vec<Slot>,
}

impl Misreading {
    #[inline(never)]
    fn note(&self, view: &View<'_>, bound: &Bindings) {
        let is_behind_a_copy = |slot: &Slot| {
            let found = bound.inst(*slot);
            self.fix.misread.contains(&view.opcode(found))
                && view.def(bound.reg(*slot)) != Some(found)
        };
        if self.nested.iter().any(is_behind_a_copy) {
            self.fix.avoids_crash(view);
        }
    }
}

/// An attempt that has succeeded.
pub(crate) enum Match<'m> {
    Declared(&'m Replacement),
    Rewrite(Rewrite),
}

/// The last part of its rule that an attempt came to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reached {
    /// The tests of the root and its own inputs.
    Inputs,
    /// The rest of the pattern, and the guards.
    Pattern,
    /// The result or the function.
    Apply,
}

impl Matcher {
    pub fn of_function(function: RuleFn) -> Self {
        Self(vec![Step { work: Work::Function(function), part: Reached::Apply, otherwise: 1 }])
    }

    /// The matcher of one `attempt` of `declaration`, whose clauses have `bodies`.
    pub fn new(
        declaration: &Declaration,
        attempt: &Attempt<'_>,
        bodies: &[Option<Body>],
        fixes: &[Fix],
    ) -> Self {
        let mut steps = Vec::<Step>::new();
        for patterns in attempt.patterns.chunk_by(|a, b| a.0 == b.0) {
            let (clause, body) = (&declaration.clauses[patterns[0].0], bodies[patterns[0].0]);
            // Once a pattern fits, the clause has no other.
            let mut committed = Vec::new();
            for (_, pattern) in patterns {
                let mut compiled =
                    CompiledPattern::new(attempt.root, pattern, declaration.language);
                let guards = |is_need| {
                    let all = clause.guards.iter();
                    let chosen =
                        all.filter(|it| clause.need_of(attempt.root, it).is_some() == is_need);
                    Vec::from_iter(
                        chosen.map(|it| Work::Check(compiled.guard(&it.condition), it.holds)),
                    )
                };
                let (early, late, action) =
                    (guards(true), guards(false), action(clause, body, &compiled, fixes));
                let [near, far] = std::mem::take(&mut compiled.checks)
                    .map(|checks| checks.into_iter().map(|it| Work::Check(it, true)));
                let fitting = near.chain(early).map(|it| (it, Reached::Inputs));
                let fitting = Vec::from_iter(fitting.chain(far.map(|it| (it, Reached::Pattern))));
                let rest = late.into_iter().map(|it| (it, Reached::Pattern));
                let rest =
                    Vec::from_iter(rest.chain(action.into_iter().map(|it| (it, Reached::Apply))));
                let otherwise = steps.len() + fitting.len() + rest.len();
                committed.extend(otherwise - rest.len()..otherwise);
                steps.extend(fitting.into_iter().chain(rest).map(|(work, part)| Step {
                    work,
                    part,
                    otherwise,
                }));
            }
            let next_clause = steps.len();
            committed.into_iter().for_each(|index| steps[index].otherwise = next_clause);
        }
        Self(steps)
    }

    /// Tries the rule on `root`, with which the `bindings` have been started. What its function does
    /// is charged to `payer`.
    #[inline(always)]
    pub fn attempt(
        &self,
        view: &View<'_>,
        root: Inst,
        bindings: &mut Bindings,
        payer: usize,
    ) -> Result<Match<'_>, Reached> {
        let (mut next, mut reached) = (0, Reached::Inputs);
        while let Some(step) = self.0.get(next) {
            let rewrite = match &step.work {
                Work::Check(check, answer) if check.holds(view, root, bindings) == *answer => {
                    next += 1;
                    continue;
                }
                Work::Check(..) => None,
                Work::Call(body, slots, misreading) => {
                    let arguments = Arguments { slots: slots.iter(), bindings };
                    (view.meter.charging(payer, || body(view, arguments)))
                        .inspect(|_| misreading.iter().for_each(|it| it.note(view, bindings)))
                }
                Work::Function(function) => view.meter.charging(payer, || function(view, root)),
                Work::Replace(replacement) => return Ok(Match::Declared(replacement)),
            };
            if let Some(rewrite) = rewrite {
                return Ok(Match::Rewrite(rewrite));
            }
            (next, reached) = (step.otherwise, reached.max(step.part));
        }
        Err(reached)
    }
}

fn action(
    clause: &Clause,
    body: Option<Body>,
    pattern: &CompiledPattern,
    fixes: &[Fix],
) -> Vec<Work> {
    match &clause.apply {
        Apply::Call(names) => {
            let slots = names.iter().map(|name| pattern.slot(*name));
            let slots = slots.map(|slot| (slot, pattern.insts.contains(&slot))).collect();
            let misreading = fixes
                .iter()
                .find(|fix| !fix.misread.is_empty())
                .map(|&fix| Box::new(Misreading { fix, nested: pattern.insts[1..].to_vec() }));
            vec![Work::Call(body.expect("a call has its body"), slots, misreading)]
        }
        Apply::Replace(language, value) => {
            let check = match (language, value) {
                (Language::TableGen, Built::Name(new)) => {
                    Some(Check::CanReplace(Slot::ROOT, pattern.slot(*new)))
                }
                _ => None,
            };
            let (language, value, fixes) = (*language, value.clone(), fixes.to_vec());
            let replacement = Replacement { language, value, slots: pattern.slots, fixes };
            let checks = check.into_iter().map(|check| Work::Check(check, true));
            checks.chain([Work::Replace(Box::new(replacement))]).collect()
        }
        Apply::Entry(..) => unreachable!("the executor runs an entry"),
    }
}

impl Match<'_> {
    /// Whether it will count as a combine.
    pub fn is_combine(&self) -> bool {
        match self {
            Self::Declared(_) => true,
            Self::Rewrite(rewrite) => rewrite.is_combine(),
        }
    }

    /// Edits the function at the cost of `payer`, and returns whether that counts as a combine.
    #[inline(never)]
    pub fn apply(
        self,
        rewriter: &mut Rewriter<'_>,
        root: Inst,
        bindings: &Bindings,
        payer: usize,
    ) -> bool {
        rewriter.meter.charge(payer);
        let is_combine = rewriter.at_root(root, |rewriter| match self {
            Self::Declared(replacement) => {
                replacement.apply(rewriter, bindings);
                true
            }
            Self::Rewrite(rewrite) => rewrite.apply(rewriter),
        });
        rewriter.meter.charge(Meter::NOBODY);
        is_combine
    }
}
