//! What a configuration means: the passes and the cache that will run.

use gisel_combiner::{Level, Pass, Stage};
use gisel_subtarget::{Costs, KeyFormat, NamedPolicy};

use crate::config::Config;
use crate::handover::rule_that_needs_llvm;
use crate::placement::Placement;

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
    /// The rules that were read from TableGen, moved, or put before another, each with its pass.
    pub placed: Vec<(Stage, &'static str)>,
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

    /// Whether the cache's key, or the price of its work, is not LLVM 22's.
    pub(crate) fn has_another_key(&self) -> bool {
        self.key_format != KeyFormat::Llvm || self.cache_costs != Costs::default()
    }

    /// Where those of [`Self::placed`] stand that are in the passes at `stages`.
    pub fn placements(&self, stages: &[Stage]) -> Vec<Placement> {
        let placed = self.placed.iter().filter(|(stage, _)| stages.contains(stage));
        placed.flat_map(|(stage, name)| Placement::of(self.pass(*stage), name)).collect()
    }

    /// What a report says of those: their places, and which are in no pass that runs.
    pub fn placement_notes(&self, stages: &[Stage]) -> Vec<String> {
        let runs = |name| self.placed.iter().any(|it| it.1 == name && stages.contains(&it.0));
        let idle = self.placed.iter().filter(|it| !runs(it.1));
        let idle = idle
            .map(|(stage, name)| format!("{name} is in {}, which does not run here.", stage.key()));
        self.placements(stages).iter().map(Placement::to_string).chain(idle).collect()
    }

    /// Turns off the rules whose C++ only LLVM can run, and returns their names.
    pub fn leave_out_llvms_rules(&mut self) -> Vec<&'static str> {
        let mut left_out = Vec::new();
        for pass in &mut self.passes {
            while let Some(rule) = rule_that_needs_llvm(pass) {
                pass.rules.set_enabled(rule, false).expect("it is in the table");
                left_out.push(rule);
            }
        }
        left_out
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
