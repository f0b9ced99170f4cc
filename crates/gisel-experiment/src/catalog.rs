//! Everything that a configuration can name.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use gisel_combiner::{Fix, Level, MakeRequeue, Pass, Requeue, Rule, Stage, Strategy};
use gisel_cost::CostModel;
use gisel_files::{Error, Result, nearest};
use gisel_subtarget::{Policies, Policy};

use crate::config::{Config, Setting};
use crate::setup::Setup;

type Edit<T> = Arc<dyn Fn(&mut T) + Send + Sync>;

/// The passes, strategies, switches, rules and cache policies that a configuration can name.
#[derive(Clone)]
#[non_exhaustive]
pub struct Catalog {
    /// A pass for each [`Stage`](gisel_combiner::Stage), as the strategy `llvm` runs it.
    pub passes: Vec<Pass>,
    /// The flags of `llc` that have changed those passes, which a saved result records.
    pub llc_flags: Vec<String>,
    /// The cache policies.
    pub policies: Policies,
    /// The shipped one is read when it is first wanted.
    cost_model: OnceLock<CostModel>,
    strategies: Vec<(&'static str, Edit<Pass>)>,
    switches: Vec<(&'static str, Edit<Setup>)>,
    /// Names that stand for several settings.
    presets: Vec<(&'static str, Config)>,
    /// The rules that were added, each with the passes that it is for.
    rules: Vec<(Rule, &'static [Stage])>,
}

impl Catalog {
    /// `passes` and LLVM's cache policies, and no name for any change to them.
    pub(crate) fn of(passes: Vec<Pass>) -> Self {
        Self {
            passes,
            llc_flags: Vec::new(),
            policies: Policies::builtin(),
            cost_model: OnceLock::new(),
            strategies: Vec::new(),
            switches: Vec::new(),
            presets: Vec::new(),
            rules: Vec::new(),
        }
    }

    /// Adds `rule`, which joins the passes at `stages` when a configuration names it: alone, or after
    /// `only=` or `enable=`. With a pattern it goes where TableGen would put it, and otherwise last.
    ///
    /// # Panics
    /// If one of those passes has a rule of that name.
    #[must_use]
    pub fn with_rule(mut self, rule: Rule, stages: &'static [Stage]) -> Self {
        let name = rule.name();
        for pass in self.passes.iter().filter(|pass| stages.contains(&pass.stage)) {
            let is_taken = pass.rules.iter().any(|(_, other)| other.name() == name);
            assert!(!is_taken, "{} already has a rule named `{name}`", pass.name);
        }
        self = self.with_fixes(rule.fixes());
        self.rules.push((rule, stages));
        self
    }

    /// Adds a switch for each of `fixes` that has none.
    pub(crate) fn with_fixes(mut self, fixes: &[Fix]) -> Self {
        for switch in BTreeSet::from_iter(fixes.iter().map(|fix| fix.switch())) {
            if self.switch(switch).is_none() {
                self = self.with_switch(switch, move |setup| {
                    setup.passes.iter_mut().for_each(|pass| pass.switches.push(switch));
                });
            }
        }
        self
    }

    /// Adds a strategy that runs as `base` does, and also revisits what a policy from `make` asks
    /// for. `base` is a strategy's name or `ROUNDS:LEVEL:SWEEP`; its own policy, if any, is replaced.
    ///
    /// # Panics
    /// If `base` is not a strategy.
    #[must_use]
    pub fn with_requeue<R: Requeue + 'static>(
        self,
        name: &'static str,
        base: &'static str,
        make: impl Fn() -> R + Send + Sync + 'static,
    ) -> Self {
        let set_base = self.strategy(base).unwrap_or_else(|error| panic!("{error}"));
        let make: MakeRequeue = Arc::new(move || Box::new(make()));
        self.with_strategy(name, move |pass| {
            set_base(pass);
            pass.requeue = Some(make.clone());
        })
    }

    /// Adds the cache policy that `make` makes.
    ///
    /// # Panics
    /// If the name is taken.
    #[must_use]
    pub fn with_cache_policy<P: Policy + 'static>(
        mut self,
        name: &str,
        make: impl Fn() -> P + Send + Sync + 'static,
    ) -> Self {
        self.policies = self.policies.with(name, make);
        self
    }

    /// Adds a strategy, which `edit` gives to a pass. Of two with one name, the later counts.
    #[must_use]
    pub fn with_strategy(
        mut self,
        name: &'static str,
        edit: impl Fn(&mut Pass) + Send + Sync + 'static,
    ) -> Self {
        self.strategies.push((name, Arc::new(edit)));
        self
    }

    /// Adds a switch. In a configuration that names it, `edit` runs after all other settings.
    #[must_use]
    pub fn with_switch(
        mut self,
        name: &'static str,
        edit: impl Fn(&mut Setup) + Send + Sync + 'static,
    ) -> Self {
        self.switches.push((name, Arc::new(edit)));
        self
    }

    /// Lets `name` stand for the settings of `config`, in its place among the others.
    pub(crate) fn with_preset(mut self, name: &'static str, config: &str) -> Self {
        self.presets.push((name, config.parse().expect("a preset is a configuration")));
        self
    }

    /// The settings that `setting` stands for, which may be just itself.
    pub(crate) fn expand<'a>(&'a self, setting: &'a Setting) -> &'a [Setting] {
        let is_named = |name: &str| matches!(setting, Setting::Word(word) if word == name);
        match self.presets.iter().find(|preset| is_named(preset.0)) {
            Some((_, config)) => &config.settings,
            None => std::slice::from_ref(setting),
        }
    }

    /// Replaces what prices the passes' work.
    #[must_use]
    pub fn with_cost_model(self, model: CostModel) -> Self {
        Self { cost_model: model.into(), ..self }
    }

    /// What prices the passes' work.
    pub fn cost_model(&self) -> &CostModel {
        self.cost_model.get_or_init(CostModel::shipped)
    }

    /// The names of the strategies.
    pub fn strategies(&self) -> impl Iterator<Item = &'static str> {
        self.strategies.iter().map(|(name, _)| *name)
    }

    /// The names of the switches, and of the rules that were added.
    pub fn switches(&self) -> impl Iterator<Item = &'static str> {
        let rules = self.rules.iter().map(|(rule, _)| rule.name());
        let presets = self.presets.iter().map(|(name, _)| *name);
        presets.chain(self.switches.iter().map(|(name, _)| *name)).chain(rules)
    }

    /// What [`Self::with_rule`] added under `name`.
    pub fn added_rules(&self, name: &str) -> impl Iterator<Item = &(Rule, &'static [Stage])> {
        self.rules.iter().filter(move |(rule, _)| rule.name() == name)
    }

    /// The names of all rules, LLVM's and those that were added.
    pub(crate) fn rule_names(&self) -> impl Iterator<Item = &'static str> {
        let built_in = self.passes.iter().flat_map(|pass| pass.rules.rules());
        built_in.chain(self.rules.iter().map(|(rule, _)| rule)).map(Rule::name)
    }

    pub(crate) fn switch(&self, name: &str) -> Option<&Edit<Setup>> {
        self.switches.iter().rfind(|switch| switch.0 == name).map(|switch| &switch.1)
    }

    /// Gives `pass` the strategy `choice`, which is a name or `ROUNDS:LEVEL:SWEEP`.
    pub(crate) fn set_strategy(&self, pass: &mut Pass, choice: &str) -> Result<()> {
        self.strategy(choice).map(|edit| edit(pass))
    }

    fn strategy(&self, choice: &str) -> Result<Edit<Pass>> {
        if let Some((_, edit)) = self.strategies.iter().rfind(|strategy| strategy.0 == choice) {
            return Ok(edit.clone());
        }
        Strategy::new(0, Level::Basic, false).with(choice).map_err(|_| self.unknown(choice))?;
        let choice = choice.to_owned();
        Ok(Arc::new(move |pass| pass.strategy = pass.strategy.with(&choice).expect("it parsed")))
    }

    fn unknown(&self, choice: &str) -> Error {
        let advice = if self.rule_names().any(|rule| rule == choice) {
            format!("It is a rule: write `disable={choice}`, with `+` between several")
        } else if let Some(name) = nearest(choice, self.strategies().chain(self.switches())) {
            format!("Did you mean `{name}`?")
        } else {
            let strategies = self.strategies().collect::<Vec<_>>().join(", ");
            let switches = self.switches().filter(|name| !is_single_fix(name));
            format!(
                "The strategies are {strategies}, and ROUNDS:LEVEL:SWEEP such as `0:single:1`, where \
                 LEVEL is basic, dce or single.\nThe switches are {}, and a fix-NAME for each of \
                 LLVM's faults.",
                switches.collect::<Vec<_>>().join(", ")
            )
        };
        Error::Usage(format!("`{choice}` is not a strategy or a switch. {advice}"))
    }
}

/// Whether `switch` fixes just one fault.
fn is_single_fix(switch: &str) -> bool {
    switch.starts_with("fix-") && switch != "fix-all"
}
