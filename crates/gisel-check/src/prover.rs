//! Decides a slice's claim: by tests first, since they refute quickly, and then by the solver.

use std::io;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use gisel_mir::Reg;
use rustc_hash::FxHashMap;

use crate::Reason;
use crate::bits::Bits;
use crate::slice::{Claim, Excuses, Slice};
use crate::solver::{Answer, Solver};
use crate::trial::Trial;
use crate::value::{Lane, Value};

/// A claim has this many tests without poison among their inputs, and as many with.
const TESTS: usize = 64;
/// The most counterexamples that are taken from each kind of test.
const MAX_OBJECTIONS: usize = 4;

/// What all checks share: the solvers, and the decisions on claims that were met before.
pub struct Prover {
    /// The idle ones; `None` without a solver.
    solvers: Option<Mutex<Vec<Solver>>>,
    decisions: Mutex<FxHashMap<[u128; 3], Result<Decision, Reason>>>,
    failure: OnceLock<io::Error>,
}

/// What became of a claim.
#[derive(Clone, Copy)]
pub(crate) enum Decision {
    Proved,
    Tested,
    /// It is false for some values of the free inputs.
    Refuted,
}

/// Values of a slice's free registers on which its claim is false.
pub(crate) type Objection = Vec<(Reg, Value)>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Prover {
    /// Uses `z3` if it is on the `PATH`.
    pub fn with_solver() -> Self {
        let alone = Self::without_solver();
        match Solver::start() {
            Ok(first) => Self { solvers: Some(Mutex::new(vec![first])), ..alone },
            Err(error) if error.kind() == io::ErrorKind::NotFound => alone,
            Err(error) => Self { failure: error.into(), ..alone },
        }
    }

    /// Only tests, and proves nothing unless both versions come to the same formula.
    pub fn without_solver() -> Self {
        Self { solvers: None, decisions: Mutex::default(), failure: OnceLock::new() }
    }

    /// Whether it has `z3`.
    pub fn has_solver(&self) -> bool {
        self.solvers.is_some()
    }

    /// How `z3` first failed, if it did. From then on the tests have run alone.
    pub fn solver_failure(&self) -> Option<&io::Error> {
        self.failure.get()
    }

    fn solve(&self, truth: &Bits) -> Answer {
        let idle = self.solvers.as_ref().filter(|_| self.solver_failure().is_none());
        let Some(idle) = idle else { return Answer::Unknown };
        let solver = lock(idle).pop();
        let answer = solver
            .map_or_else(Solver::start, Ok)
            .and_then(|mut solver| solver.solve(truth).inspect(|_| lock(idle).push(solver)));
        answer.unwrap_or_else(|error| {
            // Memory is limited as effort is, so to run out of it is an answer of a kind.
            if error.kind() != io::ErrorKind::OutOfMemory {
                self.failure.get_or_init(|| error);
            }
            Answer::Unknown
        })
    }

    pub(crate) fn decide(&self, slice: &Slice<'_>) -> Result<Decision, Reason> {
        let copied = slice.claim(Excuses::Copied)?;
        if copied.is_broken.is_false() {
            return Ok(Decision::Proved);
        }
        let full = copied.has_excuses.then(|| slice.claim(Excuses::Any)).transpose()?;
        let (claim, stronger) = (full.as_ref().unwrap_or(&copied), &copied.is_broken);
        // All that the decision depends on, so that it is the same whichever thread makes it.
        let key = [&claim.is_broken, &claim.has_substance, stronger].map(Bits::digest);
        let known = lock(&self.decisions).get(&key).cloned();
        known.unwrap_or_else(|| {
            let decision = self.decide_anew(claim, stronger);
            lock(&self.decisions).insert(key, decision.clone());
            decision
        })
    }

    /// If `stronger` can never hold, the claim is never broken either.
    fn decide_anew(&self, claim: &Claim, stronger: &Bits) -> Result<Decision, Reason> {
        let (mut trial, mut has_substance) = (Trial::new(&claim.is_broken), false);
        for test in 0..2 * TESTS {
            trial.draw(test >= TESTS);
            if trial.value(&claim.is_broken).is_true() {
                return Ok(Decision::Refuted);
            }
            has_substance = has_substance || trial.value(&claim.has_substance).is_true();
        }
        // The stronger claim has no quantifier, so it is worth a try if it stands a few tests.
        let is_promising = claim.has_excuses
            && self.has_solver()
            && (0..TESTS / 4).all(|_| {
                trial.draw(true);
                !trial.value(stronger).is_true()
            });
        let answer = match is_promising.then(|| self.solve(stronger)) {
            None | Some(Answer::With(_)) => self.solve(&claim.is_broken),
            Some(answer) => answer,
        };
        if let Answer::With(model) = &answer {
            // The solver knows no float arithmetic, so there its objection must stand a test.
            trial.replay(model.clone());
            if !trial.has_floats() || trial.value(&claim.is_broken).is_true() {
                return Ok(Decision::Refuted);
            }
        }
        match answer {
            Answer::Never => Ok(Decision::Proved),
            _ if has_substance => Ok(Decision::Tested),
            _ => Err(Reason::Vacuous),
        }
    }

    /// Some counterexamples to the claim, those without poison first.
    pub(crate) fn objections(&self, slice: &Slice<'_>) -> Vec<Objection> {
        let Ok(claim) = slice.claim(Excuses::Any) else { return Vec::new() };
        let lanes = claim.free.iter().flat_map(|(_, value)| &value.lanes);
        let without_poison = &claim.is_broken & !Bits::any(lanes.map(|lane| &lane.poison));
        let (mut trial, mut found) = (Trial::new(&claim.is_broken), Vec::new());
        for (may_be_poison, formula) in [(false, &without_poison), (true, &claim.is_broken)] {
            let count = found.len();
            let tests = (0..TESTS).filter_map(|_| {
                trial.draw(may_be_poison);
                objection(&claim, &mut trial)
            });
            found.extend(tests.take(MAX_OBJECTIONS));
            if found.len() == count
                && let Answer::With(model) = self.solve(formula)
            {
                trial.replay(model);
                found.extend(objection(&claim, &mut trial));
            }
        }
        found
    }
}

/// The free registers of the current test, if it breaks the claim.
fn objection(claim: &Claim, trial: &mut Trial) -> Option<Objection> {
    trial.value(&claim.is_broken).is_true().then_some(())?;
    let mut drawn = |value: &Value| {
        let lane = |lane: &Lane| {
            let [bits, poison] = [&lane.bits, &lane.poison].map(|it| trial.value(it).clone());
            Lane { bits, poison }
        };
        value.lanes.iter().map(lane).collect()
    };
    Some(claim.free.iter().map(|(reg, value)| (*reg, drawn(value))).collect())
}
