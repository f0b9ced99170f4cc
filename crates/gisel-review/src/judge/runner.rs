//! Runs one rule alone on instances: in the lab or, if its C++ is beyond that, in LLVM.

use gisel_check::{Prover, Verdict};
use gisel_combiner::{Context, Counters, Level, Pass, Rule, RuleId, RuleSet, Strategy};
use gisel_experiment::{LlvmRun, MirFile, TargetOptions, unsettled_error};
use gisel_files::Result;
use gisel_mir::Function;
use gisel_pattern::{Action, Apply, Test};
use rayon::prelude::*;

use super::transplant::transplant;
use crate::instance::{Instance, Style};
use crate::soundness;

/// A rule that loops by itself is judged on its first rewrites.
const MAX_REWRITES: usize = 4;
/// All that a context needs.
const EMPTY_MODULE: &str = "name: f\nbody: |\n  bb.0:\n";

pub(crate) struct Runner {
    /// It has nothing but the rule.
    alone: Pass,
    /// The same for LLVM, which knows rules by their ids.
    in_llvm: Option<Pass>,
    file: MirFile<'static>,
}

/// An instance on which the rule fires.
pub(crate) struct Fired<'s> {
    pub instance: Instance<'s>,
    /// What LLVM made of it, if it was asked. That may not be valid.
    by_llvm: Option<std::result::Result<Function, String>>,
}

impl Runner {
    pub fn new(pass: &Pass, name: &str) -> Self {
        let (id, rule) =
            pass.rules.iter().find(|(_, rule)| rule.name() == name).expect("the pass has the rule");
        let strategy = Strategy::new(1, Level::Basic, false);
        let mut alone = Pass::new(pass.name, pass.stage, RuleSet::new([rule.clone()]), strategy);
        alone.switches.clone_from(&pass.switches);
        let in_llvm = rule.needs_llvm().then(|| {
            let mut only = Pass::new(pass.name, pass.stage, pass.rules.clone(), strategy);
            for (rules, is_on) in [("*".into(), false), (id.to_string(), true)] {
                only.rules.set_enabled(&rules, is_on).expect("the table has the rule");
            }
            only
        });
        let target =
            TargetOptions::default().optimizing(pass.stage != gisel_combiner::Stage::Unoptimized);
        Self { alone, in_llvm, file: MirFile::read(EMPTY_MODULE, &target).expect("it is valid") }
    }

    /// The same with another rule, which the lab can run.
    pub fn with_rule(&self, rule: Rule) -> Self {
        let mut pass = self.alone.clone();
        let name = rule.name();
        pass.rules = RuleSet::new([rule]);
        Self::new(&pass, name)
    }

    pub fn alone(&self) -> &Pass {
        &self.alone
    }

    pub fn rule(&self) -> &Rule {
        self.alone.rules.rule(RuleId::Table(0))
    }

    pub fn target(&self) -> TargetOptions {
        self.file.target()
    }

    pub fn with_context<T>(&self, work: impl FnOnce(Context<'_>) -> T) -> T {
        self.file.with_context(&self.file.functions()[0], work)
    }

    /// Whether code decides what it makes, which may then differ for operands that were not tried.
    pub fn has_code_for_its_result(&self) -> bool {
        let is_code = |apply: &Apply| match apply {
            Apply::Entry(entry, _) => matches!(entry.actions[..], [Action::Cpp(_)]),
            apply => matches!(apply, Apply::Call(_)),
        };
        self.rule()
            .declaration()
            .is_none_or(|it| it.clauses.iter().any(|clause| is_code(&clause.apply)))
    }

    /// Whether it may depend on more than its pattern, types and uses.
    pub fn looks_at_operands(&self) -> bool {
        let asks_more =
            |code: &String| ["onstant", "getFlag", "getVRegDef"].iter().any(|it| code.contains(it));
        let mut tests = self.rule().entries().flat_map(|entry| entry.all_tests());
        self.in_llvm.is_some()
            || self.has_code_for_its_result()
            || tests.any(|it| matches!(it, Test::Cpp(code) if asks_more(code)))
    }

    /// Those of `instances` that are valid, and on which the rule fires.
    pub fn fire<'s>(&self, instances: Vec<Instance<'s>>) -> Result<Vec<Fired<'s>>> {
        if let Some(pass) = &self.in_llvm {
            return self.fire_in_llvm(pass, instances);
        }
        let fires = |instance: Instance<'s>| {
            let Some(mut function) = instance.function(self.alone.stage, Style::Bare) else {
                return Ok(None);
            };
            let (mut counters, mut limit) = (Counters::default(), soundness::Limit(1));
            let run = self.with_context(|it| {
                self.alone.run_watched(&mut function, it, Some(&mut counters), &mut [&mut limit])
            });
            match run {
                Err(why) if counters.combines() == 0 => {
                    Err(unsettled_error(self.rule().name(), "an instance of it", &why))
                }
                _ => Ok((counters.combines() > 0).then_some(Fired { instance, by_llvm: None })),
            }
        };
        let all: Vec<_> = instances.into_par_iter().map(fires).collect();
        all.into_iter().filter_map(Result::transpose).collect()
    }

    fn fire_in_llvm<'s>(
        &self,
        pass: &Pass,
        mut instances: Vec<Instance<'s>>,
    ) -> Result<Vec<Fired<'s>>> {
        instances.retain(|it| it.function(pass.stage, Style::Llvm).is_some());
        let run = LlvmRun::new(pass, &module(pass, &instances), &self.target())?;
        let output =
            MirFile::read(run.output.text(), &self.target()).map_err(|it| run.output.error(&it))?;
        let id = pass.rules.id_of(self.rule().name()).expect("the table has the rule");
        let fired = instances
            .into_iter()
            .zip(output.functions())
            .filter(|(_, it)| run.has_fired(it.name(), id));
        let result = |(instance, entry)| Fired {
            instance,
            by_llvm: Some(output.parse(entry).map_err(|it| it.to_string())),
        };
        Ok(fired.map(result).collect())
    }

    /// An instance before the rule and after it, unless that is not valid.
    pub fn rewritten(&self, fired: &Fired<'_>) -> Option<[Function; 2]> {
        let stage = self.alone.stage;
        if let Some(after) = &fired.by_llvm {
            return Some([fired.instance.function(stage, Style::Llvm)?, after.clone().ok()?]);
        }
        let before = fired.instance.function(stage, Style::Bare)?;
        let (mut after, mut limit) = (before.clone(), soundness::Limit(1));
        self.with_context(|it| self.alone.run_watched(&mut after, it, None, &mut [&mut limit]))
            .ok()?;
        Some([before, after])
    }

    /// The worst verdict on its rewrites of an instance.
    pub fn verdict(&self, fired: &Fired<'_>, prover: &Prover) -> Result<Verdict> {
        let style = if fired.by_llvm.is_some() { Style::Llvm } else { Style::Bare };
        let mut function =
            fired.instance.function(self.alone.stage, style).expect("it was valid before");
        self.with_context(|context| match &fired.by_llvm {
            Some(after) => Ok(transplant(function, after, context, prover)),
            None => {
                let all = soundness::check_some(
                    &self.alone,
                    &mut function,
                    context,
                    prover,
                    MAX_REWRITES,
                );
                let all = all.map_err(|why| {
                    unsettled_error(self.rule().name(), "an instance of it", &why)
                })?;
                let verdicts = all.into_iter().map(|it| it.verdict);
                Ok(verdicts.rev().max_by_key(super::Standing::of).expect("it has fired before"))
            }
        })
    }
}

/// `instances` as the functions `f0`, `f1` and so on, for LLVM.
pub(super) fn module(pass: &Pass, instances: &[Instance<'_>]) -> String {
    instances
        .iter()
        .enumerate()
        .map(|(number, it)| it.text(&format!("f{number}"), pass.stage, Style::Llvm))
        .collect()
}
