//! The property that a pass does not change what a function means.

use std::cell::Cell;

use gisel_aarch64::PASSES;
use gisel_check::Prover;
use gisel_combiner::{Context, Pass, Rule, RuleId, Stage};
use gisel_experiment::{MirFile, TargetOptions, stream_for};
use gisel_mir::Function;
use gisel_review::{Effort, Standing, judge};
use gisel_synth::functions::Idioms;
use proptest::prelude::*;

use super::{Counterexample, for_all};
use crate::{reduce, soundness};

/// No rewrite that `pass` makes in a synthetic function is unsound, so the output refines the input.
///
/// LLVM 22 has faults of its own, which the switch `fix-all` takes away. `z3` is used if it is on
/// the `PATH`. A function on which the rules do not settle is left to [`fixed_point`](super::fixed_point).
///
/// Each rule that LLVM lacks is also judged itself, at several types and under each flag. One without
/// a pattern is sought in synthetic code and among all small trees of integer arithmetic.
///
/// It fails if no rule fires anywhere, so `only=my_rule` cannot pass without a trial.
///
/// ```no_run
/// use gisel_lab::combiner::Stage;
/// use gisel_lab::{Registry, properties};
///
/// properties::refinement(&Registry::builtin().pass(Stage::PreLegalizer, "fix-all,tracked")?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn refinement(pass: &Pass) -> Result<(), Counterexample> {
    let optimizes = pass.stage != Stage::Unoptimized;
    let mut stream = stream_for(pass.stage, 0);
    (stream.size, stream.idiom_percent) = (Some(30), 60);
    stream.idioms = idioms_for(pass, stream.idioms);
    let options = TargetOptions::default().optimizing(optimizes);
    let prover = Prover::with_solver();
    let has_fired = Cell::new(false);
    let is_in_table = |name| pass.rules.rules().iter().any(|rule| rule.name() == name);
    let fault = |function: &Function, context: Context<'_>| {
        let all = soundness::check(pass, &mut function.clone(), context, &prover).ok()?;
        has_fired.set(has_fired.get() || all.iter().any(|it| is_in_table(it.rule)));
        all.into_iter().find_map(|it| Some((it.rule, it.verdict.fault()?.clone())))
    };
    for_all(any::<u64>().no_shrink(), |&number| {
        let text = stream.module(number / 2..number / 2 + 1);
        let file = MirFile::read(&text, &options).expect("synthetic MIR is valid");
        let entry = &file.functions()[0];
        let function = file.parse(entry).expect("synthetic MIR is valid");
        let Some((rule, evidence)) = file.with_context(entry, |it| fault(&function, it)) else {
            return Ok(());
        };
        let small = reduce::file(&file, entry, &function, |f, it| {
            fault(f, it).is_some_and(|it| it.0 == rule)
        });
        Err(format!(
            "{rule} is unsound\n{evidence}It recurs in:\n{}",
            small.as_ref().unwrap_or(&text)
        ))
    })?;
    let stock = PASSES.map(|pass| pass.build());
    let is_new =
        |rule: &Rule| stock.iter().flat_map(|it| it.rules.rules()).all(|it| !it.is_clone_of(rule));
    let on = pass
        .rules
        .iter()
        .filter(|(id, _)| matches!(id, RuleId::Table(_)) && pass.rules.is_enabled(*id));
    for (_, rule) in on.filter(|(_, rule)| is_new(rule) && !rule.is_deleted()) {
        let judgement = judge(pass, rule.name(), Effort::Quick, &prover)
            .map_err(|it| Counterexample(it.to_string()))?;
        if judgement.verdict == Standing::Unsound {
            return Err(Counterexample(format!("{} is unsound\n{judgement}", rule.name())));
        }
        has_fired.set(has_fired.get() || judgement.instances > 0);
    }
    if let Some(error) = prover.solver_failure() {
        return Err(Counterexample(format!("z3 has failed: {error}")));
    }
    let unreached = "no synthetic function fires a rule: run `check` on a file in which one does";
    has_fired.get().then_some(()).ok_or_else(|| Counterexample(unreached.into()))
}

/// The `usual` idioms and, as often as all those together, some that reach the rules that are on.
fn idioms_for(pass: &Pass, usual: Idioms) -> Idioms {
    let on = pass
        .rules
        .iter()
        .filter(|(id, _)| matches!(id, RuleId::Table(_)) && pass.rules.is_enabled(*id));
    let reaching = Idioms::reaching(on.map(|(_, rule)| rule));
    let repeats = usual.len().div_ceil(reaching.len().max(1));
    std::iter::repeat_n(reaching, repeats).chain([usual]).collect()
}
