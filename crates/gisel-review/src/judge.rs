//! Judges a rule itself, on instances of its patterns.

mod mend;
mod report;
mod rivals;
mod runner;
mod transplant;

use std::collections::BTreeMap;

use gisel_check::{Prover, Verdict};
use gisel_combiner::Pass;
use gisel_files::Result;
use rayon::prelude::*;

pub use self::report::{Hidden, Judgement, RuleLoop, Standing, Typing};
use self::runner::Fired;
pub(crate) use self::runner::Runner;
use crate::instance::Instance;
use crate::sketch::{Sketch, discover};

/// Once the solver has failed on this many instances of a sketch, wider ones are only tested.
const MAX_SOLVER_MISSES: usize = 6;
/// The most choices of constants and predicates at some types, and at the others.
const MAX_CHOICES: [usize; 2] = [256, 16];
/// The choices on which flags are varied, likewise.
const MAX_VARIED: [usize; 2] = [12, 2];
/// Of the code that a rule without a pattern is seen to fire on, the smallest pieces are judged.
const MAX_DISCOVERED: usize = 3;

/// How many types a rule is tried at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// The narrowest few, and the most usual. No loop is looked for.
    Quick,
    /// All that `docs/checking.md` lists.
    Full,
}

/// What a rule did to one instance.
struct Trial<'s> {
    instance: Instance<'s>,
    verdict: Verdict,
}

/// Judges the rule `name` of `pass`: alone for what it makes, and among the others for loops.
///
/// # Panics
/// If the pass has no such rule.
pub fn judge(pass: &Pass, name: &str, effort: Effort, prover: &Prover) -> Result<Judgement> {
    let runner = Runner::new(pass, name);
    let sketches = sketches(&runner)?;
    let (mut trials, mut is_sampled) = (Vec::new(), runner.has_code_for_its_result());
    let (mut usual, mut loop_seeds) = (Vec::new(), Vec::new());
    for sketch in &sketches {
        let plain = Vec::from_iter(
            sketch.typings(pass.stage).into_iter().map(|it| Instance::new(sketch, it)),
        );
        let is_key = key_types(&plain);
        let chosen =
            plain.iter().zip(is_key).filter(|(_, is_key)| *is_key || effort == Effort::Full);
        let chosen = Vec::from_iter(chosen);
        let keys = chosen.iter().filter(|it| it.1).map(|it| it.0);
        loop_seeds.extend(keys.flat_map(|it| {
            [
                it.with_each_choice(MAX_CHOICES[1]).0,
                it.with_known_operands(),
                it.with_odd_operands(),
            ]
            .concat()
        }));
        let fired = fire(&runner, &chosen, &mut is_sampled)?;
        usual.extend(rivals::usual_ones(fired.iter().map(|it| &it.instance)));
        trials.extend(try_in_order(&runner, fired, prover)?);
    }
    let mut judgement = Judgement::new(&runner, &trials, is_sampled, prover.has_solver());
    judgement.mends = mend::advice(&runner, &trials)?;
    if effort == Effort::Full {
        (judgement.rule_loop, judgement.hidden) = rivals::find(pass, &runner, &usual, &loop_seeds)?;
    }
    Ok(judgement)
}

/// Those of its patterns or, without any, the shallowest of each piece of code that it is seen to fire on.
pub(crate) fn sketches(runner: &Runner) -> Result<Vec<Sketch>> {
    if runner.rule().declaration().is_some() {
        return Ok(Sketch::of_rule(runner.rule()));
    }
    let mut all = Vec::new();
    let mut seen = discover(runner.alone());
    seen.sort_by_key(|deepening| deepening.each_ref().map(|sketch| sketch.nodes.len()));
    for deepening in seen {
        if all.len() == MAX_DISCOVERED {
            break;
        }
        for sketch in deepening {
            let seen = Instance::new(&sketch, sketch.seen_types.clone());
            let (choices, _) = seen.with_each_choice(MAX_CHOICES[1]);
            let instances = choices.into_iter().flat_map(|it| [it.with_all_flags(), it]);
            if !runner.fire(instances.collect())?.is_empty() {
                let is_known = all.iter().any(|it: &Sketch| it.has_shape_of(&sketch));
                all.extend((!is_known).then_some(sketch));
                break;
            }
        }
    }
    Ok(all)
}

/// Which of `plain`, that come from the narrowest, get every choice of flags and operands.
fn key_types(plain: &[Instance<'_>]) -> Vec<bool> {
    let mut is_key = vec![false; plain.len()];
    for has_vectors in [false, true] {
        let mut alike =
            Vec::from_iter((0..plain.len()).filter(|it| plain[*it].has_vectors() == has_vectors));
        let narrow = if has_vectors { 1 } else { 4 };
        alike.iter().take(narrow).for_each(|it| is_key[*it] = true);
        alike.sort_by_key(|it| plain[*it].oddity());
        alike.iter().take(narrow).for_each(|it| is_key[*it] = true);
    }
    is_key
}

/// All instances of `plain`, each with whether its types are key ones, on which the rule fires.
fn fire<'s>(
    runner: &Runner,
    plain: &[(&Instance<'s>, bool)],
    is_sampled: &mut bool,
) -> Result<Vec<Fired<'s>>> {
    let mut seeds = Vec::new();
    for (instance, is_key) in plain {
        let (choices, is_all) = instance.with_each_choice(MAX_CHOICES[usize::from(!is_key)]);
        *is_sampled |= !is_all;
        seeds.extend(choices.iter().cloned());
        if runner.looks_at_operands() {
            let first = choices.iter().take(if *is_key { MAX_CHOICES[1] } else { 1 });
            seeds.extend(first.flat_map(Instance::with_known_operands));
        }
    }
    // What fires only with some flag must be found too.
    let flagged = seeds
        .iter()
        .map(Instance::with_all_flags)
        .filter(|it| it.flags.iter().any(|own| !own.is_empty()));
    let flagged = Vec::from_iter(flagged.filter(|_| runner.looks_at_operands()));
    let mut fired = runner.fire([seeds, flagged].concat())?;

    let mut varied = Vec::new();
    for (instance, is_key) in plain {
        let alike = Vec::from_iter(
            fired.iter().map(|it| &it.instance).filter(|it| it.types == instance.types),
        );
        let has_free_form = alike
            .iter()
            .any(|it| it.free_values().all(|value| it.fills[value] == instance.fills[value]));
        *is_sampled |= !alike.is_empty() && !has_free_form;
        for seed in
            alike.iter().step_by(alike.len().div_ceil(MAX_VARIED[usize::from(!is_key)]).max(1))
        {
            let unflagged = seed.with(|it| it.flags.clone_from(&instance.flags));
            varied.extend(unflagged.with_each_flag(*is_key));
            varied.extend(is_key.then(|| seed.with_odd_operands()).into_iter().flatten());
        }
    }
    fired.extend(runner.fire(varied)?);
    Ok(fired)
}

/// Judges `fired` from the narrowest lanes to the widest.
fn try_in_order<'s>(
    runner: &Runner,
    fired: Vec<Fired<'s>>,
    prover: &Prover,
) -> Result<Vec<Trial<'s>>> {
    let mut by_width = BTreeMap::<_, Vec<_>>::new();
    for it in fired {
        let most = |of: fn(gisel_mir::Ty) -> u32| it.instance.types.iter().copied().map(of).max();
        by_width
            .entry((most(gisel_mir::Ty::scalar_bits), most(gisel_mir::Ty::lanes)))
            .or_default()
            .push(it);
    }
    let (tester, mut trials, mut misses) = (Prover::without_solver(), Vec::new(), [0, 0]);
    for alike in by_width.into_values() {
        // The lanes of a vector are harder together than one of them alone.
        let kind = usize::from(alike[0].instance.has_vectors());
        let prover =
            if misses[..=kind].iter().all(|it| *it < MAX_SOLVER_MISSES) { prover } else { &tester };
        let verdicts: Vec<_> =
            alike.par_iter().map(|fired| runner.verdict(fired, prover)).collect();
        for (fired, verdict) in alike.into_iter().zip(verdicts) {
            let verdict = verdict?;
            misses[kind] += usize::from(matches!(verdict, Verdict::Tested));
            trials.push(Trial { instance: fired.instance, verdict });
        }
    }
    Ok(trials)
}
