//! What a configuration means: the passes and the cache that will run.

use gisel_combiner::{Level, Pass, Stage};
use gisel_subtarget::{Costs, KeyFormat, NamedPolicy};

use crate::config::Config;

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
    /// As in the catalog.
    pub(crate) llc_flags: Vec<String>,
    pub(crate) avoids_loops: bool,
}

impl Setup {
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
    pub fn has_looping_rules(&self) -> bool {
        let rules = &self.pass(Stage::PreLegalizer).rules;
        rules.iter().any(|(id, rule)| LOOPING_RULES.contains(&rule.name()) && rules.is_enabled(id))
    }

    /// Whether [`Self::avoid_loops`] was called.
    pub fn avoids_loops(&self) -> bool {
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
}
