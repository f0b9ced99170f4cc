//! Everything that a configuration can name.

use std::sync::Arc;

use gisel_aarch64::{PASSES, PassName};
use gisel_combiner::{Pass, Strategy};
use gisel_subtarget::Policies;

use crate::cost_model::CostModel;
use crate::error::{Error, Result};
use crate::experiment::Setup;
use crate::strategies::lean;

type Edit<T> = Arc<dyn Fn(&mut T) + Send + Sync>;

/// The passes, strategies, switches and cache policies that commands know.
#[derive(Clone)]
#[non_exhaustive]
pub struct Registry {
    /// A pass for each [`Stage`](gisel_combiner::Stage), as the strategy `llvm` runs it.
    pub passes: Vec<Pass>,
    /// The cache policies.
    pub policies: Policies,
    /// What prices the passes' work.
    pub cost_model: CostModel,
    strategies: Vec<(&'static str, Edit<Pass>)>,
    switches: Vec<(&'static str, Edit<Setup>)>,
}

impl Registry {
    /// What comes with the lab.
    pub fn builtin() -> Self {
        let mut registry = Self {
            passes: PASSES.iter().map(PassName::build).collect(),
            policies: Policies::builtin(),
            cost_model: CostModel::default(),
            strategies: Vec::new(),
            switches: Vec::new(),
        };
        registry.passes.iter_mut().for_each(lean::add_needs);
        let registry = Strategy::names().fold(registry, |registry, name| {
            registry.with_strategy(name, move |pass| {
                pass.strategy = pass.strategy.with(name).expect("it is a strategy's name");
            })
        });
        registry
            .with_strategy("lean", lean::apply)
            .with_strategy("tracked", crate::fixed_point::track)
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

    /// The names of the strategies.
    pub fn strategies(&self) -> impl Iterator<Item = &'static str> {
        self.strategies.iter().map(|(name, _)| *name)
    }

    /// The names of the switches.
    pub fn switches(&self) -> impl Iterator<Item = &'static str> {
        self.switches.iter().map(|(name, _)| *name)
    }

    pub(crate) fn switch(&self, name: &str) -> Option<&Edit<Setup>> {
        self.switches.iter().rfind(|switch| switch.0 == name).map(|switch| &switch.1)
    }

    /// Gives `pass` the strategy `choice`, which is a name or `ROUNDS:LEVEL:SWEEP`.
    pub(crate) fn set_strategy(&self, pass: &mut Pass, choice: &str) -> Result<()> {
        match self.strategies.iter().rfind(|strategy| strategy.0 == choice) {
            Some((_, edit)) => edit(pass),
            None => pass.strategy = pass.strategy.with(choice).map_err(|_| self.unknown(choice))?,
        }
        Ok(())
    }

    fn unknown(&self, choice: &str) -> Error {
        let strategies = self.strategies().collect::<Vec<_>>().join(", ");
        let mut message = format!(
            "`{choice}` is not a strategy: use {strategies}, or ROUNDS:LEVEL:SWEEP such as \
             `0:single:1`, where LEVEL is basic, dce or single"
        );
        if !self.switches.is_empty() {
            let switches = self.switches().collect::<Vec<_>>().join(", ");
            message += &format!("; the switches are {switches}");
        }
        Error::Usage(message)
    }
}
