//! Looks up the names of a configuration.

use std::slice::from_ref;

use gisel_combiner::Stage;
use gisel_files::{Error, Result, nearest};
use gisel_subtarget::{Costs, KeyFormat, NamedPolicy, Policies};

use crate::catalog::Catalog;
use crate::config::{Config, Setting, Verb};
use crate::setup::Setup;

impl Setup {
    /// Looks up the names in `config`, for an experiment that runs the passes at `stages`.
    ///
    /// Each pass numbers its rules anew. Where `config` gives ids and no pass, they are those of
    /// the only one of `stages`, or else of the pre-legalizer pass.
    pub fn new(config: &Config, catalog: &Catalog, stages: &[Stage]) -> Result<Self> {
        let mut setup = Self {
            config: config.clone(),
            passes: catalog.passes.clone(),
            policy: policy(&catalog.policies, "keyed")?,
            key_format: KeyFormat::Llvm,
            cache_costs: Costs::default(),
            switches: Vec::new(),
            llc_flags: catalog.llc_flags.clone(),
            avoids_loops: false,
        };
        let mut strategies = Vec::new();
        let mut switches = Vec::new();
        for setting in config.settings.iter().flat_map(|setting| catalog.expand(setting)) {
            match setting {
                Setting::Word(word) if catalog.added_rules(word).next().is_some() => {
                    setup.switch(catalog, None, Verb::Enable, from_ref(word), stages)?;
                }
                Setting::Word(word) => match catalog.switch(word) {
                    Some(edit) => switches.push((word, edit)),
                    None => strategies.push((None, word)),
                },
                Setting::Strategy(stage, choice) => strategies.push((Some(*stage), choice)),
                Setting::Cache(name) => setup.policy = policy(&catalog.policies, name)?,
                Setting::Rules(scope, verb, rules) => {
                    setup.switch(catalog, *scope, *verb, rules, stages)?;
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
                catalog.set_strategy(pass, choice)?;
            }
        }
        for (name, edit) in switches {
            edit(&mut setup);
            setup.switches.push(name.clone());
        }
        Ok(setup)
    }

    /// Puts the rule that `catalog` has under `name`, if any, into those of its passes that lack it.
    fn add_rule(&mut self, catalog: &Catalog, scope: Option<Stage>, name: &str) {
        for (rule, stages) in catalog.added_rules(name) {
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
        catalog: &Catalog,
        scope: Option<Stage>,
        verb: Verb,
        selectors: &[String],
        stages: &[Stage],
    ) -> Result<()> {
        let numbering = if let [only] = stages { *only } else { Stage::PreLegalizer };
        if verb == Verb::Only {
            self.switch(catalog, scope, Verb::Disable, &["*".into()], stages)?;
        }
        for selector in selectors {
            if verb != Verb::Disable {
                self.add_rule(catalog, scope, selector);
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
                let others = catalog.rule_names().filter(|name| name != selector);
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
pub fn policy(policies: &Policies, name: &str) -> Result<NamedPolicy> {
    policies.get(name).cloned().ok_or_else(|| {
        let known: Vec<_> = policies.iter().map(NamedPolicy::name).collect();
        Error::Usage(format!("unknown policy '{name}': choose from {}", known.join(", ")))
    })
}
