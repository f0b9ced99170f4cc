//! What a user's program adds its ideas to.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use gisel_combiner::{Pass, Requeue, Rule, Stage};
use gisel_cost::CostModel;
use gisel_experiment::{Catalog, Setup};
use gisel_files::Result;
use gisel_studies::{AnyStudy, Study};
use gisel_subtarget::Policy;

/// All that commands know: the [`Catalog`] that configurations name, and the studies.
///
/// A program of one's own adds to it, and has the whole command line:
///
/// ```no_run
/// use gisel_lab::Registry;
/// use gisel_lab::subtarget::policies::{AttrMap, LastHit};
///
/// fn main() -> std::process::ExitCode {
///     Registry::builtin().with_cache_policy("mine", LastHit::<AttrMap>::default).main()
/// }
/// ```
#[derive(Clone)]
pub struct Registry {
    catalog: Catalog,
    /// The studies.
    pub studies: Vec<Arc<dyn AnyStudy>>,
}

impl Registry {
    /// What comes with the lab.
    pub fn builtin() -> Self {
        Self { catalog: Catalog::builtin(), studies: gisel_studies::builtin() }
    }

    /// Adds `rule`, which joins the passes at `stages` when a configuration names it: alone, or after
    /// `only=` or `enable=`. With a pattern it goes where TableGen would put it, and otherwise last.
    ///
    /// # Panics
    /// If one of those passes has a rule of that name.
    #[must_use]
    pub fn with_rule(self, rule: Rule, stages: &'static [Stage]) -> Self {
        Self { catalog: self.catalog.with_rule(rule, stages), ..self }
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
        Self { catalog: self.catalog.with_requeue(name, base, make), ..self }
    }

    /// Adds the cache policy that `make` makes.
    ///
    /// # Panics
    /// If the name is taken.
    #[must_use]
    pub fn with_cache_policy<P: Policy + 'static>(
        self,
        name: &str,
        make: impl Fn() -> P + Send + Sync + 'static,
    ) -> Self {
        Self { catalog: self.catalog.with_cache_policy(name, make), ..self }
    }

    /// Adds a strategy, which `edit` gives to a pass. Of two with one name, the later counts.
    #[must_use]
    pub fn with_strategy(
        self,
        name: &'static str,
        edit: impl Fn(&mut Pass) + Send + Sync + 'static,
    ) -> Self {
        Self { catalog: self.catalog.with_strategy(name, edit), ..self }
    }

    /// Adds a switch. In a configuration that names it, `edit` runs after all other settings.
    #[must_use]
    pub fn with_switch(
        self,
        name: &'static str,
        edit: impl Fn(&mut Setup) + Send + Sync + 'static,
    ) -> Self {
        Self { catalog: self.catalog.with_switch(name, edit), ..self }
    }

    /// Replaces what prices the passes' work.
    #[must_use]
    pub fn with_cost_model(self, model: CostModel) -> Self {
        Self { catalog: self.catalog.with_cost_model(model), ..self }
    }

    /// Adds a study, for `study` to run. Of two with one name, the later counts.
    #[must_use]
    pub fn with_study(mut self, study: impl Study) -> Self {
        self.studies.push(Arc::new(study));
        self
    }

    /// The pass at `stage` under a [configuration](crate::experiment::Config) such as
    /// `my_rule,tracked`, as the [properties](crate::properties) take it.
    pub fn pass(&self, stage: Stage, config: &str) -> Result<Pass> {
        Ok(Setup::new(&config.parse()?, self, &[stage])?.pass(stage).clone())
    }
}

impl Deref for Registry {
    type Target = Catalog;

    fn deref(&self) -> &Catalog {
        &self.catalog
    }
}

impl DerefMut for Registry {
    fn deref_mut(&mut self) -> &mut Catalog {
        &mut self.catalog
    }
}
