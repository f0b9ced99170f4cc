//! Decides a slice's claim: by tests first, since they refute quickly, and then by the solver.

use std::sync::{Mutex, MutexGuard, PoisonError};

use gisel_mir::{ApInt, Reg};
use rustc_hash::FxHashMap;

use crate::bits::Bits;
use crate::sample::Sampler;
use crate::slice::{Assignment, Key, Mode, Slice, Unknowns};
use crate::solver::{Answer, Solver};
use crate::value::{Lane, Value};
use crate::{Reason, Verdict};

/// The tests of each slice. The later half may have poison among their inputs.
const TESTS: u64 = 128;

/// What all checks share: the solvers, and the verdicts on slices that were met before.
pub struct Prover {
    /// The idle ones; `None` without a solver.
    solvers: Option<Mutex<Vec<Solver>>>,
    verdicts: Mutex<FxHashMap<u128, Verdict>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Prover {
    /// Uses `z3` if it is on the `PATH`.
    pub fn with_solver() -> Self {
        Self {
            solvers: Solver::start().ok().map(|first| Mutex::new(vec![first])),
            ..Self::without_solver()
        }
    }

    /// Only tests, and proves nothing unless both versions are the same formula.
    pub fn without_solver() -> Self {
        Self { solvers: None, verdicts: Mutex::default() }
    }

    /// Whether it has `z3`.
    pub fn has_solver(&self) -> bool {
        self.solvers.is_some()
    }

    fn solve(&self, truth: &Bits) -> Answer {
        let Some(idle) = &self.solvers else { return Answer::Unknown };
        let solver = lock(idle).pop();
        // A solver that has run out of memory has no answer, and is not used again.
        let Ok(mut solver) = solver.map_or_else(Solver::start, Ok) else { return Answer::Unknown };
        solver.solve(truth).inspect(|_| lock(idle).push(solver)).unwrap_or(Answer::Unknown)
    }

    /// [`Reason::Suspect`] if the claim is false on free inputs.
    pub(crate) fn decide(&self, slice: &Slice<'_>) -> Result<Verdict, Reason> {
        let mut unknowns = Unknowns::new();
        let formula = slice.claim(&mut unknowns)?.is_broken;
        if formula.is_false() {
            return Ok(Verdict::Proved);
        }
        let constants = slice.constants();
        let key =
            Bits::digest_of((formula.digest(), &unknowns.names, unknowns.ids.len(), &constants));
        let known = lock(&self.verdicts).get(&key).cloned();
        let verdict =
            known.map_or_else(|| self.decide_anew(slice, &formula, unknowns, &constants), Ok)?;
        lock(&self.verdicts).insert(key, verdict.clone());
        Ok(verdict)
    }

    fn decide_anew(
        &self,
        slice: &Slice<'_>,
        formula: &Bits,
        mut unknowns: Unknowns,
        constants: &[ApInt],
    ) -> Result<Verdict, Reason> {
        let mut has_substance = false;
        for seed in 0..TESTS {
            unknowns.mode = Mode::Numbers(
                Assignment::default(),
                Sampler::new(seed, constants),
                seed >= TESTS / 2,
            );
            let claim = slice.claim(&mut unknowns)?;
            if claim.is_broken.is_true() {
                return Ok(Verdict::NotChecked(Reason::Suspect));
            }
            has_substance |= claim.has_substance.is_true();
        }
        unknowns.mode = Mode::Paired;
        let paired = slice.claim(&mut unknowns)?.is_broken;
        let mut answer = if paired.is_false() { Answer::Never } else { self.solve(&paired) };
        if matches!(answer, Answer::With(_)) && !paired.is_same(formula) {
            answer = self.solve(formula);
        }
        if let Answer::With(model) = &answer {
            // The solver knows no float arithmetic, so there its objection must stand a test.
            unknowns.mode = Mode::Numbers(model.clone(), Sampler::new(0, constants), false);
            let has_floats = unknowns.names.iter().any(|name| name.starts_with("G_"));
            if !has_floats || slice.claim(&mut unknowns)?.is_broken.is_true() {
                return Ok(Verdict::NotChecked(Reason::Suspect));
            }
        }
        Ok(match answer {
            Answer::Never => Verdict::Proved,
            _ if has_substance => Verdict::Tested,
            _ => Verdict::NotChecked(Reason::Vacuous),
        })
    }

    /// Some values of the free registers that break the claim, those without poison first.
    pub(crate) fn objections(&self, slice: &Slice<'_>) -> Vec<FxHashMap<Reg, Value>> {
        let (mut unknowns, constants) = (Unknowns::new(), slice.constants());
        let Ok(claim) = slice.claim(&mut unknowns) else { return Vec::new() };
        let flags =
            unknowns.ids.keys().filter(|(key, _)| matches!(key, Key::Lane { is_poison: true, .. }));
        let mut flags: Vec<_> = flags.cloned().collect();
        flags.sort_by_key(|key| unknowns.ids[key]);
        let is_clean =
            !Bits::any(flags.into_iter().map(|(key, width)| unknowns.get(key, &[], width)));
        let mut test = |seed, model| {
            unknowns.mode = Mode::Numbers(model, Sampler::new(seed, &constants), seed >= TESTS / 2);
            slice.claim(&mut unknowns).ok()?.is_broken.is_true().then(|| registers(&mut unknowns))
        };
        let mut found = Vec::new();
        for (seeds, formula) in [
            (0..TESTS / 2, &claim.is_broken & is_clean),
            (TESTS / 2..TESTS, claim.is_broken.clone()),
        ] {
            let count = found.len();
            found.extend(seeds.filter_map(|seed| test(seed, Assignment::default())).take(4));
            if found.len() == count
                && let Answer::With(model) = self.solve(&formula)
            {
                found.extend(test(0, model));
            }
        }
        found
    }
}

/// The free registers of the last test.
fn registers(unknowns: &mut Unknowns) -> FxHashMap<Reg, Value> {
    let mut keys: Vec<_> = unknowns.ids.iter().map(|(key, id)| (*id, key.clone())).collect();
    keys.sort_by_key(|entry| entry.0);
    let mut registers = FxHashMap::<_, Value>::default();
    for (_, (key, width)) in keys {
        if let Key::Lane { reg, frame: 0, side: None, lane, is_poison: false } = key {
            let poison = unknowns.get(
                Key::Lane { reg, frame: 0, side: None, lane, is_poison: true },
                &[],
                1,
            );
            let lanes = &mut registers.entry(reg).or_insert_with(|| Value::from_iter([])).lanes;
            lanes.push(Lane { bits: unknowns.get(key, &[], width), poison });
        }
    }
    registers
}
