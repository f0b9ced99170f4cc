//! The settings that change which rules a pass has, and their order.

use std::path::Path;

use gisel_combiner::{Pass, Stage};
use gisel_files::{Error, Result, nearest};

use crate::catalog::Catalog;
use crate::config::Verb;
use crate::setup::Setup;
use crate::tablegen;

/// The rules of a setup that is being made, for an experiment that runs the passes at `stages`.
pub(super) struct Rules<'a> {
    pub setup: &'a mut Setup,
    pub catalog: &'a Catalog,
    pub stages: &'a [Stage],
}

type Selected = Vec<(Stage, &'static str)>;

impl Rules<'_> {
    pub fn read(&mut self, scope: Option<Stage>, path: &Path) -> Result<()> {
        for (stage, rule) in tablegen::read(path, scope, &self.setup.passes)? {
            self.note_placed(stage, rule.name());
            self.pass(stage).rules.put(rule);
        }
        Ok(())
    }

    pub fn change(&mut self, scope: Option<Stage>, verb: Verb, selectors: &[String]) -> Result<()> {
        if verb == Verb::Only {
            self.change(scope, Verb::Disable, &["*".into()])?;
        }
        for selector in selectors {
            if verb == Verb::Move {
                self.move_to(scope, selector)?;
                continue;
            }
            if matches!(verb, Verb::Enable | Verb::Only) {
                self.add_from_catalog(scope, selector);
            }
            for (stage, name) in self.select(scope, selector)? {
                let rules = &mut self.pass(stage).rules;
                match verb {
                    Verb::Delete => rules.delete(name),
                    _ => {
                        rules.set_enabled(name, verb != Verb::Disable).expect("it was found there")
                    }
                }
            }
        }
        Ok(())
    }

    pub fn put_before(
        &mut self,
        scope: Option<Stage>,
        [first, second]: &[String; 2],
    ) -> Result<()> {
        let (mut have_met, seconds) = (false, self.select(scope, second)?);
        for (stage, name) in self.select(scope, first)? {
            for (_, other) in seconds.iter().filter(|it| it.0 == stage && it.1 != name) {
                let rules = &mut self.pass(stage).rules;
                let [own, other] =
                    [name, other].map(|it| rules.id_of(it).expect("it was found there"));
                if rules
                    .rule(own)
                    .roots()
                    .any(|root| rules.rule(other).roots().any(|it| it == root))
                {
                    rules.put_before(own, other);
                    self.note_placed(stage, name);
                    have_met = true;
                }
            }
        }
        let unmet =
            || Error::Usage(format!("no pass tries both `{first}` and `{second}` on one opcode"));
        have_met.then_some(()).ok_or_else(unmet)
    }

    /// Without a `destination`, a rule goes from one of the optimizing combiners to the other.
    fn move_to(&mut self, destination: Option<Stage>, selector: &str) -> Result<()> {
        use Stage::{PostLegalizer, PreLegalizer, Unoptimized};
        let mut holders = self.select(None, selector)?;
        holders.sort_by_key(|it| it.1);
        for holders in holders.chunk_by(|a, b| a.1 == b.1) {
            let ((from, name), has) = (holders[0], |stage| holders.iter().any(|it| it.0 == stage));
            let to = match (destination, has(PreLegalizer), has(PostLegalizer)) {
                (Some(to), ..) => to,
                (None, true, false) => PostLegalizer,
                (None, false, true) => PreLegalizer,
                _ => return Err(Error::Usage(format!("say where {name} goes: move={name}:PASS"))),
            };
            if !has(to) {
                let rules = &self.pass(from).rules;
                let rule = rules.rule(rules.id_of(name).expect("it was found there")).clone();
                self.pass(to).rules.put(rule);
                self.note_placed(to, name);
            }
            // At -O0, neither optimizing combiner would take its place.
            let keeps_it = |stage| {
                stage == to || (stage == Unoptimized && matches!(to, PreLegalizer | PostLegalizer))
            };
            holders
                .iter()
                .filter(|it| !keeps_it(it.0))
                .for_each(|it| self.pass(it.0).rules.delete(name));
        }
        Ok(())
    }

    /// Puts the rule that the catalog has under `name`, if any, into those of its passes that lack it.
    pub fn add_from_catalog(&mut self, scope: Option<Stage>, name: &str) {
        for (rule, stages) in self.catalog.added_rules(name) {
            for pass in &mut self.setup.passes {
                let belongs =
                    stages.contains(&pass.stage) && scope.is_none_or(|at| at == pass.stage);
                if belongs && pass.rules.id_of(name).is_none() {
                    pass.rules.push(rule.clone());
                }
            }
            if !self.setup.switches.iter().any(|switch| switch == name) {
                self.setup.switches.push(name.into());
            }
        }
    }

    /// The rules that a name, an id, a range, `*` or one of upstream's groups stands for.
    pub fn select(&self, scope: Option<Stage>, selector: &str) -> Result<Selected> {
        let numbering = if let [only] = self.stages { *only } else { Stage::PreLegalizer };
        // A range of names is a range of ids too.
        let is_ids = selector.contains('-') || selector.parse::<u32>().is_ok();
        let scope = scope.or(is_ids.then_some(numbering));
        let in_scope = |selector: &str| -> Selected {
            let passes =
                self.setup.passes.iter().filter(|pass| scope.is_none_or(|at| at == pass.stage));
            let of_pass = |pass: &Pass| {
                let (stage, names) = (pass.stage, pass.rules.selected(selector));
                names.into_iter().map(move |name| (stage, name))
            };
            passes.flat_map(of_pass).collect()
        };
        let (mut found, mut no_groups) = (in_scope(selector), String::new());
        if found.is_empty() && !is_ids && self.catalog.rule_names().all(|name| name != selector) {
            match tablegen::group(selector) {
                Ok(members) => found = members.iter().flat_map(|name| in_scope(name)).collect(),
                Err(error) => no_groups = format!("\nIf it is one of upstream's groups: {error}"),
            }
        }
        if !found.is_empty() {
            return Ok(found);
        }
        let place = scope.map_or("any pass", |stage| self.setup.pass(stage).name);
        let others = self.catalog.rule_names().filter(|name| *name != selector);
        let advice = nearest(selector, others).map_or_else(
            || format!("`gisel-lab rules INPUT` lists those that are tried{no_groups}"),
            |name| format!("Did you mean `{name}`?"),
        );
        Err(Error::Usage(format!("no rule of {place} has the name or id `{selector}`. {advice}")))
    }

    fn note_placed(&mut self, stage: Stage, name: &'static str) {
        if !self.setup.placed.contains(&(stage, name)) {
            self.setup.placed.push((stage, name));
        }
    }

    fn pass(&mut self, stage: Stage) -> &mut Pass {
        let mut passes = self.setup.passes.iter_mut();
        passes.find(|pass| pass.stage == stage).expect("each stage has a pass")
    }
}
