//! Looks up the names of a configuration.

mod rules;

use std::slice::from_ref;

use gisel_combiner::{Stage, Tracking};
use gisel_files::{Error, Result};
use gisel_subtarget::{Costs, KeyFormat, NamedPolicy, Policies};

use self::rules::Rules;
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
            placed: Vec::new(),
            llc_flags: catalog.llc_flags.clone(),
            avoids_loops: false,
        };
        let mut strategies = Vec::new();
        let mut switches = Vec::new();
        for setting in config.settings.iter().flat_map(|setting| catalog.expand(setting)) {
            let mut rules = Rules { setup: &mut setup, catalog, stages };
            match setting {
                Setting::Word(word) if catalog.added_rules(word).next().is_some() => {
                    rules.change(None, Verb::Enable, from_ref(word))?;
                }
                Setting::Word(word) => match catalog.switch(word) {
                    Some(edit) => switches.push((word, edit)),
                    None => strategies.push((None, word)),
                },
                Setting::Strategy(stage, choice) => strategies.push((Some(*stage), choice)),
                Setting::Cache(name) => setup.policy = policy(&catalog.policies, name)?,
                Setting::BitsDepth(scope, depth) => {
                    setup.trackings(*scope).for_each(|it| it.depth = Some(*depth));
                }
                Setting::BitsCache(scope, cache) => {
                    setup.trackings(*scope).for_each(|it| it.cache = *cache);
                }
                Setting::Rules(scope, verb, selectors) => rules.change(*scope, *verb, selectors)?,
                Setting::Before(scope, selectors) => rules.put_before(*scope, selectors)?,
                Setting::File(scope, path) => rules.read(*scope, path)?,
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

    /// The rules that `selector` stands for in the passes at `stages`. One that `catalog` has under
    /// that name is added first.
    pub fn select(
        &mut self,
        catalog: &Catalog,
        selector: &str,
        stages: &[Stage],
    ) -> Result<Vec<(Stage, &'static str)>> {
        let mut rules = Rules { setup: self, catalog, stages };
        rules.add_from_catalog(None, selector);
        let mut selected = rules.select(None, selector)?;
        selected.retain(|it| stages.contains(&it.0));
        let elsewhere = || Error::Usage(format!("no pass that runs has the rule `{selector}`"));
        Some(selected).filter(|it| !it.is_empty()).ok_or_else(elsewhere)
    }

    fn trackings(&mut self, scope: Option<Stage>) -> impl Iterator<Item = &mut Tracking> {
        let passes = self.passes.iter_mut();
        passes.filter(move |it| scope.is_none_or(|at| at == it.stage)).map(|it| &mut it.tracking)
    }
}

/// The policy that a user named.
pub fn policy(policies: &Policies, name: &str) -> Result<NamedPolicy> {
    policies.get(name).cloned().ok_or_else(|| {
        let known: Vec<_> = policies.iter().map(NamedPolicy::name).collect();
        Error::Usage(format!("unknown policy '{name}': choose from {}", known.join(", ")))
    })
}
