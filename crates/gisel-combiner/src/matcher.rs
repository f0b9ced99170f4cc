//! Makes one attempt of a rule: fits its patterns, asks its guards, and finds what it will do.

mod bindings;
mod guards;
mod result;
mod steps;

use std::sync::Arc;

use gisel_mir::Inst;
use gisel_pattern::{Action, Attempt, Built, Declaration, Guard, Language, Name, Pattern};

pub(crate) use self::bindings::Bindings;
pub use self::bindings::{Argument, Arguments, Body};
use self::steps::Steps;
use crate::{Fix, Rewrite, Rewriter, View};

/// A rule without a pattern.
pub(crate) type Function = Arc<dyn Fn(&View<'_>, Inst) -> Option<Rewrite> + Send + Sync>;

pub(crate) enum Matcher {
    Function(Function),
    Clauses(Vec<Clause>),
}

pub(crate) struct Clause {
    patterns: Vec<Steps>,
    /// Those about the root alone, which are asked with its inputs; and the rest.
    guards: [Vec<Guard>; 2],
    outcome: Outcome,
}

enum Outcome {
    Replace(Replacement),
    Call(Body, Vec<Name>),
}

pub(crate) struct Replacement {
    language: Language,
    value: Built,
    fixes: Vec<Fix>,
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
    Action,
}

impl Matcher {
    /// The matcher of one `attempt` of `declaration`, whose clauses have `bodies`.
    pub fn new(
        declaration: &Declaration,
        attempt: &Attempt<'_>,
        bodies: &[Option<Body>],
        fixes: &[Fix],
    ) -> Self {
        let clause = |patterns: &[(usize, &Pattern)]| {
            let (clause, body) = (&declaration.clauses[patterns[0].0], bodies[patterns[0].0]);
            let steps = |(_, pattern): &(_, &Pattern)| {
                Steps::new(pattern, declaration.language, clause.names.len())
            };
            let is_early = |guard: &Guard| clause.need_of_root(attempt.root, guard).is_some();
            let (early, late) = clause.guards.iter().cloned().partition(is_early);
            let outcome = match clause.action.clone() {
                Action::Call(names) => Outcome::Call(body.expect("a call has its body"), names),
                Action::Replace(language, value) => {
                    Outcome::Replace(Replacement { language, value, fixes: fixes.to_vec() })
                }
            };
            Clause {
                patterns: patterns.iter().map(steps).collect(),
                guards: [early, late],
                outcome,
            }
        };
        Self::Clauses(attempt.patterns.chunk_by(|a, b| a.0 == b.0).map(clause).collect())
    }

    /// Tries the rule on `root`, and raises `reached` as far as it gets.
    #[inline(always)]
    pub fn attempt(
        &self,
        view: &View<'_>,
        root: Inst,
        bindings: &mut Bindings,
        reached: &mut Reached,
    ) -> Option<Match<'_>> {
        match self {
            Self::Function(function) => {
                *reached = Reached::Action;
                function(view, root).map(Match::Rewrite)
            }
            Self::Clauses(clauses) => {
                let result = (view.result_count(root) > 0).then(|| view.function.head(root).result);
                *bindings.slot(Name::ROOT) = (result, Some(root));
                clauses.iter().find_map(|clause| clause.attempt(view, root, bindings, reached))
            }
        }
    }
}

impl Clause {
    #[inline(always)]
    fn attempt(
        &self,
        view: &View<'_>,
        root: Inst,
        bindings: &mut Bindings,
        reached: &mut Reached,
    ) -> Option<Match<'_>> {
        let [early, late] = &self.guards;
        let fits = self.patterns.iter().any(|steps| {
            steps.fit_inputs(view, root, bindings)
                && guards::all_hold(early, view, root, bindings)
                && {
                    *reached = Reached::Pattern.max(*reached);
                    steps.fit_the_rest(view, bindings)
                }
        });
        if !fits || !guards::all_hold(late, view, root, bindings) {
            return None;
        }
        *reached = Reached::Action;
        match &self.outcome {
            Outcome::Call(body, names) => {
                body(view, Arguments { names: names.iter(), bindings }).map(Match::Rewrite)
            }
            Outcome::Replace(Replacement {
                language: Language::TableGen,
                value: Built::Name(new),
                ..
            }) if !view.can_replace(bindings.reg(Name::ROOT), bindings.reg(*new)) => None,
            Outcome::Replace(replacement) => Some(Match::Declared(replacement)),
        }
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

    /// Edits the function, and returns whether that counts as a combine.
    #[inline]
    pub fn apply(self, rewriter: &mut Rewriter<'_>, root: Inst, bindings: &Bindings) -> bool {
        rewriter.at_root(root, |rewriter| match self {
            Self::Declared(Replacement { language, value, fixes }) => {
                result::replace_root(rewriter, *language, value, bindings, fixes);
                true
            }
            Self::Rewrite(rewrite) => rewrite.apply(rewriter),
        })
    }
}
