//! What is known of a rule, as data and as text.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use gisel_check::{Evidence, Verdict};
use gisel_mir::Ty;
use serde::Serialize;

use super::{Runner, Trial};
use crate::instance::{Instance, Style};

/// How a rule stands, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Standing {
    /// It is right for all values of its operands.
    Proved,
    /// It was right for all that were tried.
    Tested,
    /// Nothing is claimed.
    NotChecked,
    /// It is wrong for some.
    Unsound,
}

impl Standing {
    /// The evidence against a rewrite, if there is any.
    pub(super) fn evidence(verdict: &Verdict) -> Option<&Evidence> {
        if let Verdict::Doubtful(evidence) = verdict { Some(evidence) } else { verdict.fault() }
    }

    pub(super) fn of(verdict: &Verdict) -> Self {
        match verdict {
            Verdict::Proved => Self::Proved,
            Verdict::Tested => Self::Tested,
            Verdict::NotChecked(_) => Self::NotChecked,
            // An instance returns its result, and nothing in it rules a value out.
            Verdict::Doubtful(_) | Verdict::Unsound(_) | Verdict::Invalid(_) => Self::Unsound,
        }
    }
}

/// All that [`judge`](super::judge) has found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Judgement {
    /// The rule's name.
    pub rule: &'static str,
    /// The key of its pass.
    pub pass: &'static str,
    /// The worst of its types. It is not checked if it fired on no instance.
    pub verdict: Standing,
    /// The instances on which it fired.
    pub instances: usize,
    /// Whether only some constants or shapes of its operands were tried, so that no type is proved.
    pub is_sampled: bool,
    /// Whether real LLVM made its rewrites.
    pub is_run_by_llvm: bool,
    /// Each choice of types at which it fired.
    pub types: Vec<Typing>,
    /// Why some were not checked.
    pub reasons: BTreeSet<String>,
    /// The smallest.
    pub counterexample: Option<Evidence>,
    /// Changes that together leave none of the unsound instances.
    pub mends: Vec<String>,
    /// A loop in which it has a part.
    #[serde(rename = "loop")]
    pub rule_loop: Option<RuleLoop>,
    /// Where other rules come first.
    pub hidden: Option<Hidden>,
    #[serde(skip)]
    has_solver: bool,
}

/// A rule at one choice of types.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Typing {
    /// By the name of an operand. One that must have another's type is left out.
    #[serde(serialize_with = "as_text")]
    pub types: Vec<(String, Ty)>,
    /// The worst of its instances.
    pub verdict: Standing,
}

/// Rules that undo each other.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RuleLoop {
    /// Their names.
    pub rules: Vec<String>,
    /// A function on which they do.
    pub code: Vec<String>,
}

/// The usual instances of a rule on which the whole pass never comes to it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Hidden {
    /// How many they are.
    pub instances: usize,
    /// How many were tried.
    pub of: usize,
    /// The rules that fired there, each with its count of instances.
    pub by: BTreeMap<&'static str, usize>,
}

fn as_text<S: serde::Serializer>(types: &[(String, Ty)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(types.iter().map(|(name, ty)| (name, ty.to_string())))
}

impl Judgement {
    pub(super) fn new(
        runner: &Runner,
        trials: &[Trial<'_>],
        is_sampled: bool,
        has_solver: bool,
    ) -> Self {
        let (mut types, mut places, mut reasons) =
            (Vec::<Typing>::new(), std::collections::HashMap::new(), BTreeSet::new());
        for Trial { instance, verdict } in trials {
            let classes = BTreeSet::from_iter(instance.sketch.classes()).into_iter();
            let own = Vec::from_iter(
                classes.map(|it| (instance.sketch.class_name(it), instance.types[it])),
            );
            let place = *places.entry(own.clone()).or_insert_with(|| {
                types.push(Typing {
                    types: own,
                    verdict: if is_sampled { Standing::Tested } else { Standing::Proved },
                });
                types.len() - 1
            });
            // Flags or an undefined operand can leave a test nothing to say, and that takes nothing from the others.
            let is_vacuous = matches!(verdict, Verdict::NotChecked(gisel_check::Reason::Vacuous));
            let standing = if is_vacuous { Standing::Tested } else { Standing::of(verdict) };
            types[place].verdict = types[place].verdict.max(standing);
            if let (Verdict::NotChecked(reason), false) = (verdict, is_vacuous) {
                reasons.insert(reason.to_string());
            }
        }
        reasons.extend(
            trials.is_empty().then(|| "it fired on no instance that could be made for it".into()),
        );
        let faults = trials.iter().filter_map(|Trial { instance, verdict }| {
            let (lanes, bits) = instance
                .types
                .iter()
                .fold((0, 0), |sum, ty| (sum.0 + ty.lanes(), sum.1 + ty.bits()));
            Some(((lanes, bits, instance.complexity()), instance, Standing::evidence(verdict)?))
        });
        Self {
            rule: runner.rule().name(),
            pass: runner.alone().stage.key(),
            verdict: types.iter().map(|it| it.verdict).max().unwrap_or(Standing::NotChecked),
            instances: trials.len(),
            is_sampled,
            is_run_by_llvm: runner.rule().needs_llvm(),
            types,
            reasons,
            counterexample: faults.min_by_key(|it| it.0).map(|it| whole(runner, it.1, it.2)),
            mends: Vec::new(),
            rule_loop: None,
            hidden: None,
            has_solver,
        }
    }

    /// Whether it is unsound or loops.
    pub fn is_faulty(&self) -> bool {
        self.verdict == Standing::Unsound || self.rule_loop.is_some()
    }

    /// The types at which it has that `standing`, as in `$root: s1 to s64, s128`.
    pub fn types_that_are(&self, standing: Standing) -> Option<String> {
        let such = Vec::from_iter(self.types.iter().filter(|it| it.verdict == standing));
        let mut by_name = Vec::<(&str, Vec<Ty>)>::new();
        for (name, ty) in such.iter().flat_map(|it| &it.types) {
            match by_name.iter_mut().find(|it| it.0 == name) {
                Some((_, types)) => types.push(*ty),
                None => by_name.push((name, vec![*ty])),
            }
        }
        let lists = Vec::from_iter(
            by_name.iter_mut().map(|(name, types)| format!("${name}: {}", list(types))),
        );
        match by_name.iter().filter(|it| it.1.len() > 1).count() {
            _ if such.is_empty() => None,
            0 | 1 => Some(lists.join("; ")),
            _ => Some(format!("{} of the combinations of {}", such.len(), lists.join("; "))),
        }
    }

    /// One line about loops, and about rules that hide it.
    pub fn among_others(&self) -> String {
        match (&self.rule_loop, &self.hidden) {
            (Some(found), _) => {
                format!("It loops: these rules undo each other: {}.", found.rules.join(", "))
            }
            (None, None) => "No loop was found, and no rule that hides it.".into(),
            (None, Some(Hidden { instances, of, by })) => format!(
                "No loop was found. In {instances} of {of} usual instances it is hidden by {}.",
                Vec::from_iter(by.keys().copied()).join(", ")
            ),
        }
    }
}

/// `evidence` with all the code of its instance, and under the rule's own names.
fn whole(runner: &Runner, instance: &Instance<'_>, evidence: &Evidence) -> Evidence {
    let style = if runner.rule().needs_llvm() { Style::Llvm } else { Style::Bare };
    let function = instance.function(runner.alone().stage, style).expect("it was valid before");
    let mut evidence = evidence.clone();
    evidence.before = function
        .insts()
        .map(|inst| function.inst_text(inst))
        .filter(|it| !it.contains("$arg_"))
        .collect();
    evidence.inputs.iter_mut().for_each(|input| input.0 = input.0.replace("$arg_", "%"));
    evidence
}

/// Scalars of neighbouring widths make a range.
fn list(types: &mut Vec<Ty>) -> String {
    types.sort_by_key(|ty| {
        (ty.is_vector(), ty.element().is_pointer(), ty.scalar_bits(), ty.lanes())
    });
    types.dedup();
    let runs = types.chunk_by(|a, b| a.is_scalar() && b.is_scalar() && a.bits() + 1 == b.bits());
    let texts = runs.map(|run| match run {
        [first, _, .., last] => format!("{first} to {last}"),
        _ => Vec::from_iter(run.iter().map(Ty::to_string)).join(", "),
    });
    Vec::from_iter(texts).join(", ")
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["proved", "tested", "not checked", "unsound"][*self as usize])
    }
}

impl fmt::Display for Judgement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rule, pass, verdict, instances, .. } = self;
        let by = if self.is_run_by_llvm { ", which LLVM rewrote" } else { "" };
        let loops = if self.rule_loop.is_some() { ", and loops" } else { "" };
        writeln!(f, "{rule} in {pass} is {verdict}{loops} ({instances} instances{by})")?;
        self.counterexample.iter().try_for_each(|it| it.fmt(f))?;
        self.mends.iter().try_for_each(|mend| writeln!(f, "  To mend it: {mend}"))?;
        if self.counterexample.is_some() && self.mends.is_empty() {
            writeln!(f, "  No guard on flags, types or predicates mends it.")?;
        }
        for standing in
            [Standing::Unsound, Standing::Proved, Standing::Tested, Standing::NotChecked]
        {
            self.types_that_are(standing)
                .into_iter()
                .try_for_each(|it| writeln!(f, "  {standing} for {it}"))?;
        }
        self.reasons.iter().try_for_each(|reason| writeln!(f, "  Not checked: {reason}."))?;
        match *verdict {
            Standing::Tested if self.is_sampled => writeln!(
                f,
                "  Only some constants or operands could be tried, so no type counts as proved."
            )?,
            Standing::Tested if !self.has_solver => writeln!(
                f,
                "  Without z3, a type is proved only if both sides come to the same formula."
            )?,
            _ => {}
        }
        writeln!(f, "  {}", self.among_others())?;
        self.rule_loop.iter().flat_map(|it| &it.code).try_for_each(|line| writeln!(f, "    {line}"))
    }
}
