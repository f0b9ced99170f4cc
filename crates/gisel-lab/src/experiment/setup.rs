//! What a configuration means: the passes and the cache that will run.

use std::slice::from_ref;

use gisel_combiner::{Level, Pass, Stage};
use gisel_subtarget::{Costs, KeyFormat, NamedPolicy, Policies};

use super::config::{Config, Setting, Verb};
use crate::Registry;
use crate::error::{Error, Result, nearest};

/// Rules 61 to 63 of the pre-legalizer pass, which rule 105 undoes for ever at level `basic`.
const LOOPING_RULES: [&str; 3] = ["narrow_binop_and", "narrow_binop_or", "narrow_binop_xor"];

/// One side of an experiment, ready to run.
#[derive(Clone)]
#[non_exhaustive]
pub struct Setup {
    /// What it was made from.
    pub config: Config,
    /// A pass for each [`Stage`].
    pub passes: Vec<Pass>,
    /// The cache policy.
    pub policy: NamedPolicy,
    /// The key of a policy that builds one.
    pub key_format: KeyFormat,
    /// The prices of the cache's work.
    pub cache_costs: Costs,
    /// The switches that are on, and the rules that were added.
    pub switches: Vec<String>,
    avoids_loops: bool,
}

impl Setup {
    /// Looks up the names in `config`, for an experiment that runs the passes at `stages`.
    ///
    /// Each pass numbers its rules anew. Where `config` gives ids and no pass, they are those of
    /// the only one of `stages`, or else of the pre-legalizer pass.
    pub fn new(config: &Config, registry: &Registry, stages: &[Stage]) -> Result<Self> {
        let mut setup = Self {
            config: config.clone(),
            passes: registry.passes.clone(),
            policy: policy(&registry.policies, "keyed")?,
            key_format: KeyFormat::Llvm,
            cache_costs: Costs::default(),
            switches: Vec::new(),
            avoids_loops: false,
        };
        let mut strategies = Vec::new();
        let mut switches = Vec::new();
        for setting in &config.settings {
            match setting {
                Setting::Word(word) if registry.added_rules(word).next().is_some() => {
                    setup.switch(registry, None, Verb::Enable, from_ref(word), stages)?;
                }
                Setting::Word(word) => match registry.switch(word) {
                    Some(edit) => switches.push((word, edit)),
                    None => strategies.push((None, word)),
                },
                Setting::Strategy(stage, choice) => strategies.push((Some(*stage), choice)),
                Setting::Cache(name) => setup.policy = policy(&registry.policies, name)?,
                Setting::Rules(scope, verb, rules) => {
                    setup.switch(registry, *scope, *verb, rules, stages)?;
                }
            }
        }
        for pass in &mut setup.passes {
            // Each starts from LLVM's, so that `single-round,post=llvm` means what it says.
            let original = pass.clone();
            for (_, choice) in
                strategies.iter().filter(|it| it.0.is_none_or(|at| at == original.stage))
            {
                *pass = original.clone();
                registry.set_strategy(pass, choice)?;
            }
        }
        for (name, edit) in switches {
            edit(&mut setup);
            setup.switches.push(name.clone());
        }
        Ok(setup)
    }

    /// The pass at `stage`.
    ///
    /// # Panics
    /// If it was taken out of [`Self::passes`].
    pub fn pass(&self, stage: Stage) -> &Pass {
        self.passes.iter().find(|pass| pass.stage == stage).expect("each stage has a pass")
    }

    /// Whether the pre-legalizer pass is one of `stages`, and at level `basic`, where rules 61 to
    /// 63 loop.
    pub fn runs_at_basic(&self, stages: &[Stage]) -> bool {
        let pass = self.pass(Stage::PreLegalizer);
        stages.contains(&pass.stage) && pass.strategy.level == Level::Basic
    }

    /// Whether any of rules 61 to 63 of the pre-legalizer pass is on.
    pub(crate) fn has_looping_rules(&self) -> bool {
        let rules = &self.pass(Stage::PreLegalizer).rules;
        rules.iter().any(|(id, rule)| LOOPING_RULES.contains(&rule.name()) && rules.is_enabled(id))
    }

    /// Whether [`Self::avoid_loops`] was called.
    pub(crate) fn avoids_loops(&self) -> bool {
        self.avoids_loops
    }

    /// Turns rules 61 to 63 of the pre-legalizer pass off.
    pub fn avoid_loops(&mut self) {
        self.avoids_loops = true;
        for pass in self.passes.iter_mut().filter(|pass| pass.stage == Stage::PreLegalizer) {
            // A user's own pass may lack them.
            LOOPING_RULES.iter().for_each(|name| _ = pass.rules.set_enabled(name, false));
        }
    }

    /// Puts the rule that `registry` has under `name`, if any, into those of its passes that lack it.
    fn add_rule(&mut self, registry: &Registry, scope: Option<Stage>, name: &str) {
        for (rule, stages) in registry.added_rules(name) {
            for pass in &mut self.passes {
                let belongs =
                    stages.contains(&pass.stage) && scope.is_none_or(|at| at == pass.stage);
                if belongs && pass.rules.rules().iter().all(|other| other.name() != name) {
                    pass.rules.push(rule.clone());
                }
            }
            if !self.switches.iter().any(|switch| switch == name) {
                self.switches.push(name.into());
            }
        }
    }

    fn switch(
        &mut self,
        registry: &Registry,
        scope: Option<Stage>,
        verb: Verb,
        selectors: &[String],
        stages: &[Stage],
    ) -> Result<()> {
        let numbering = if let [only] = stages { *only } else { Stage::PreLegalizer };
        if verb == Verb::Only {
            self.switch(registry, scope, Verb::Disable, &["*".into()], stages)?;
        }
        for selector in selectors {
            if verb != Verb::Disable {
                self.add_rule(registry, scope, selector);
            }
            // A range of names is a range of ids too.
            let is_ids = selector.contains('-') || selector.parse::<u32>().is_ok();
            let scope = scope.or(is_ids.then_some(numbering));
            let mut is_known = false;
            for pass in
                self.passes.iter_mut().filter(|pass| scope.is_none_or(|at| at == pass.stage))
            {
                is_known |= pass.rules.set_enabled(selector, verb != Verb::Disable).is_ok();
            }
            if !is_known {
                let place = scope.map_or("any pass", |stage| self.pass(stage).name);
                let others = registry.rule_names().filter(|name| name != selector);
                let advice = nearest(selector, others).map_or_else(
                    || "`gisel-lab rules INPUT` lists those that are tried".into(),
                    |name| format!("Did you mean `{name}`?"),
                );
                return Err(Error::Usage(format!(
                    "no rule of {place} has the name or id `{selector}`. {advice}"
                )));
            }
        }
        Ok(())
    }
}

/// The policy that a user named.
pub(crate) fn policy(policies: &Policies, name: &str) -> Result<NamedPolicy> {
    policies.get(name).cloned().ok_or_else(|| {
        let known: Vec<_> = policies.iter().map(NamedPolicy::name).collect();
        Error::Usage(format!("unknown policy '{name}': choose from {}", known.join(", ")))
    })
}
