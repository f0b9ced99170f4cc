//! Finds guards under which every instance that is left was sound.

use std::collections::BTreeSet;

use gisel_check::Prover;
use gisel_combiner::Rule;
use gisel_files::Result;
use gisel_mir::{Flags, Ty};
use gisel_pattern::{Action, Entry, flag_name};

use super::{Runner, Standing, Trial};
use crate::instance::{Fill, Instance};
use crate::operands::keywords;
use crate::sketch::Sketch;

const MAX_GUARDS: usize = 5;
/// Flags that LLVM 22's `Combine.td` has no `MIFlagEnum` for.
const UNNAMED_FLAGS: Flags = Flags::DISJOINT.union(Flags::SAMESIGN).union(Flags::NUSW);

/// What a rule could ask of an instance.
#[derive(Clone, PartialEq)]
enum Guard {
    Without(usize, Flags),
    With(usize, Flags),
    Type(usize, TypeTest),
    SameType(usize, usize),
    /// It is one of these.
    Slot(usize, Vec<String>),
    Defined(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum TypeTest {
    IsVector(bool),
    IsNoPointer,
    IsPowerOfTwo,
    Bits(&'static str, u32),
}

/// Changes that together leave no unsound instance of those that were tried, if there are any.
pub(super) fn advice(runner: &Runner, trials: &[Trial<'_>]) -> Result<Vec<String>> {
    if !trials.iter().any(is_unsound) {
        return Ok(Vec::new());
    }
    if let Some(advice) = dropped_flags(runner, trials)? {
        return Ok(vec![advice]);
    }
    let mut all = Vec::new();
    for alike in trials.chunk_by(|a, b| std::ptr::eq(a.instance.sketch, b.instance.sketch)) {
        // The root's flags are the most common fault, and to do without them costs least.
        let (candidates, is_of_root) =
            (candidates(alike), |it: &&Guard| matches!(it, Guard::Without(0, _)));
        let of_root = Vec::from_iter(candidates.iter().filter(is_of_root).cloned());
        let Some(guards) = guards(alike, &of_root).or_else(|| guards(alike, &candidates)) else {
            return Ok(poisoned_operand(trials).into_iter().collect());
        };
        for text in guards.iter().map(|guard| {
            guard.describe(alike[0].instance.sketch, runner.rule().entries().next().is_some())
        }) {
            all.extend((!all.contains(&text)).then_some(text));
        }
    }
    Ok(all)
}

fn is_unsound(trial: &Trial<'_>) -> bool {
    Standing::of(&trial.verdict) == Standing::Unsound
}

/// Says so, if one operand is poison or undefined in every counterexample.
fn poisoned_operand(trials: &[Trial<'_>]) -> Option<String> {
    let faults = Vec::from_iter(
        trials.iter().filter_map(|it| Some((&it.instance, Standing::evidence(&it.verdict)?))),
    );
    let (first, _) = faults[0];
    let is_to_blame = |value: &usize| {
        let argument = format!("$arg_{}", first.sketch.values[*value].name.replace('.', ""));
        faults.iter().all(|(instance, evidence)| {
            instance.fills.get(*value) == Some(&Fill::Undef)
                || evidence.inputs.iter().any(|it| it.0 == argument && it.1.contains("poison"))
        })
    };
    first
        .free_values()
        .find(is_to_blame)
        .map(|value| Guard::Defined(value).describe(first.sketch, true))
}

/// Says so, if the rule is sound once its `apply` sets and copies no flag.
fn dropped_flags(runner: &Runner, trials: &[Trial<'_>]) -> Result<Option<String>> {
    let mut entries = Vec::from_iter(runner.rule().entries().map(|entry| Entry::clone(entry)));
    let (mut set, mut copies) = (Flags::empty(), false);
    for action in entries.iter_mut().flat_map(|entry| &mut entry.actions) {
        if let Action::Build(inst) = action {
            set |= std::mem::take(&mut inst.set);
            copies |= !std::mem::take(&mut inst.copied_flags).is_empty();
        }
    }
    if (set.is_empty() && !copies) || runner.rule().needs_llvm() {
        return Ok(None);
    }
    let (without, tester) = (
        runner.with_rule(Rule::of_entries(runner.rule().name(), entries)),
        Prover::without_solver(),
    );
    for fired in without
        .fire(trials.iter().filter(|it| is_unsound(it)).map(|it| it.instance.clone()).collect())?
    {
        if Standing::of(&without.verdict(&fired, &tester)?) == Standing::Unsound {
            return Ok(None);
        }
    }
    let which = if set.is_empty() { "the copied flags ".into() } else { keywords(set) };
    Ok(Some(format!("Drop {which}from the apply: take its MIFlags out.")))
}

/// Takes the guard that turns away most unsound instances and fewest others, until none is left.
fn guards(trials: &[Trial<'_>], candidates: &[Guard]) -> Option<Vec<Guard>> {
    let (mut left, mut chosen) = (Vec::from_iter(trials), Vec::new());
    // Guards that leave only a few bits mend nothing.
    let widest = |trial: &Trial<'_>| trial.instance.types.iter().map(|ty| ty.scalar_bits()).max();
    let least = trials.iter().map(widest).max().flatten().min(Some(8));
    let is_worth_keeping = |trial: &Trial<'_>| !is_unsound(trial) && widest(trial) >= least;
    while left.iter().any(|it| is_unsound(it)) {
        let score = |guard: &Guard| {
            let turned_away = Vec::from_iter(left.iter().filter(|it| !guard.admits(&it.instance)));
            let unsound = turned_away.iter().filter(|it| is_unsound(it)).count();
            let precision = unsound as f64 / turned_away.len().max(1) as f64;
            let keeps_some =
                left.iter().any(|it| is_worth_keeping(it) && guard.admits(&it.instance));
            if keeps_some { unsound as f64 * precision.powi(4) } else { 0.0 }
        };
        let scored = candidates.iter().rev().map(|guard| (score(guard), guard));
        let (_, best) = scored
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|it| it.0 > 0.0 && chosen.len() < MAX_GUARDS)?;
        left.retain(|it| best.admits(&it.instance));
        chosen.push(best.clone());
    }
    Some(chosen)
}

/// Of two that do equally well, the earlier is chosen.
fn candidates(trials: &[Trial<'_>]) -> Vec<Guard> {
    let (first, mut all) = (&trials[0].instance, Vec::new());
    for node in 0..first.flags.len() {
        all.extend(
            first
                .optional_flags(node)
                .iter()
                .flat_map(|flag| [Guard::Without(node, flag), Guard::With(node, flag)]),
        );
    }
    let classes = Vec::from_iter(BTreeSet::from_iter(first.sketch.classes()));
    for &class in &classes {
        use TypeTest::*;
        let widths =
            BTreeSet::from_iter(trials.iter().map(|it| it.instance.types[class].scalar_bits()));
        let by_width = [">", "<=", "!=", "=="]
            .into_iter()
            .flat_map(|relation| widths.iter().map(move |bits| Bits(relation, *bits)));
        let tests = [IsVector(false), IsVector(true), IsNoPointer, IsPowerOfTwo]
            .into_iter()
            .chain(by_width);
        all.extend(tests.map(|test| Guard::Type(class, test)));
        all.extend(
            classes
                .iter()
                .filter(|other| **other > class)
                .map(|other| Guard::SameType(class, *other)),
        );
    }
    for slot in 0..first.slots.len() {
        let choices = |trials: &mut dyn Iterator<Item = &Trial<'_>>| {
            BTreeSet::from_iter(trials.map(|it| it.instance.slots[slot].clone()))
        };
        let wrong = choices(
            &mut trials.iter().filter(|it| is_unsound(it) && it.instance.complexity() == 0),
        );
        let right = choices(&mut trials.iter())
            .into_iter()
            .filter(|it| it.contains("pred(") && !wrong.contains(it));
        all.push(Guard::Slot(slot, right.collect()));
    }
    all.extend(first.free_values().map(Guard::Defined));
    all
}

impl Guard {
    fn admits(&self, instance: &Instance<'_>) -> bool {
        match self {
            Self::Without(node, flag) => !instance.flags[*node].contains(*flag),
            Self::With(node, flag) => instance.flags[*node].contains(*flag),
            Self::Type(value, test) => test.holds(instance.types[*value]),
            Self::SameType(first, second) => instance.types[*first] == instance.types[*second],
            Self::Slot(slot, choices) => choices.contains(&instance.slots[*slot]),
            Self::Defined(value) => instance.fills[*value] != Fill::Undef,
        }
    }

    fn describe(&self, sketch: &Sketch, is_tablegen: bool) -> String {
        let name = |value: &usize| sketch.values[*value].name.replace('.', "");
        let ty =
            |class: &usize| format!("MRI.getType(${{{}}}.getReg())", sketch.class_name(*class));
        match self {
            Self::Without(node, flag) | Self::With(node, flag) => {
                let (is_wanted, place) = (matches!(self, Self::With(..)), sketch.describe(*node));
                let (keyword, name) = (keywords(*flag), flag_name(*flag).unwrap_or_default());
                let (word, flags) = if is_wanted {
                    ("with", name.into())
                } else {
                    ("without", format!("(not {name})"))
                };
                let mut text = format!("Match {place} only {word} {}", keyword.trim_end());
                if is_tablegen {
                    text += &format!(": give it (MIFlags {flags})");
                    if UNNAMED_FLAGS.contains(*flag) {
                        text += &format!(
                            ", with `def {name} : MIFlagEnum<\"{name}\">;` above the rule"
                        );
                    }
                }
                match (is_wanted || *node > 0, is_tablegen) {
                    (true, _) => text + ".",
                    (false, true) => {
                        text + ". LLVM 22 hands the root's flags to all that a rule builds."
                    }
                    (false, false) => text + ", or drop that flag from what is built.",
                }
            }
            Self::Type(value, test) => {
                format!("Add the guard [{{ return {}; }}].", test.describe(&ty(value)))
            }
            Self::SameType(first, second) => {
                format!("Add the guard [{{ return {} == {}; }}].", ty(first), ty(second))
            }
            Self::Slot(slot, choices) => {
                format!(
                    "Match {} only with {}.",
                    sketch.describe(sketch.slots[*slot].node),
                    choices.join(" or ")
                )
            }
            Self::Defined(value) => format!(
                "Freeze ${0}, or add the guard [{{ return isGuaranteedNotToBeUndefOrPoison(${{{0}}}.getReg(), MRI); }}].",
                name(value)
            ),
        }
    }
}

impl TypeTest {
    fn holds(self, ty: Ty) -> bool {
        match self {
            Self::IsVector(is) => ty.is_vector() == is,
            Self::IsNoPointer => !ty.element().is_pointer(),
            Self::IsPowerOfTwo => ty.scalar_bits().is_power_of_two(),
            Self::Bits(">", bits) => ty.scalar_bits() > bits,
            Self::Bits("<=", bits) => ty.scalar_bits() <= bits,
            Self::Bits(relation, bits) => (ty.scalar_bits() == bits) == (relation == "=="),
        }
    }

    fn describe(self, ty: &str) -> String {
        match self {
            Self::IsVector(is) => format!("{}{ty}.isVector()", if is { "" } else { "!" }),
            Self::IsNoPointer => format!("!{ty}.isPointerOrPointerVector()"),
            Self::IsPowerOfTwo => format!("isPowerOf2_32({ty}.getScalarSizeInBits())"),
            Self::Bits(relation, bits) => format!("{ty}.getScalarSizeInBits() {relation} {bits}"),
        }
    }
}
