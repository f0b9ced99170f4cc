//! Watches a run, and knows at each moment which rule matches each instruction, and since when.

use std::collections::BTreeSet;

use gisel_combiner::{
    Cause, Context, DryRun, Firing, Pass, Requeue, RuleId, RuleSet, Step, Unsettled,
};
use gisel_mir::{Fact, Function, Inst};
use rustc_hash::{FxHashMap, FxHashSet};

use super::dead_code::{Blame, dead_insts};
use super::readers::Readers;
use super::{Enabler, Explanation, Miss, Reason};

/// What `pass` misses in `function`: the combines of the rounds that its strategy forgoes, and
/// then those that a new run would make on the printed result.
///
/// It fails if the rules do not settle, be it only in those further rounds.
pub fn explain(
    pass: &Pass,
    function: &Function,
    context: Context<'_>,
) -> Result<Explanation, Unsettled> {
    let mut function = function.clone();
    let mut watcher = Explainer::new(pass);
    let mut unlimited = pass.clone();
    (unlimited.strategy.max_rounds, unlimited.epilogue) = (0, None);
    unlimited.run_watched(&mut function, context, None, &mut [&mut watcher])?;

    // Above level `basic`, only a new run sweeps again.
    let mut anew = super::plain_round(pass);
    anew.strategy.max_rounds = 0;
    watcher.last_own_round = 0;
    anew.run_watched(&mut function, context, None, &mut [&mut watcher])?;
    Ok(watcher.explanation)
}

struct Explainer<'a> {
    rules: &'a RuleSet,
    /// What happens after this round is not the strategy's doing.
    last_own_round: u32,
    is_late: bool,
    has_sorted: bool,
    readers: Readers,
    matches: FxHashMap<Inst, Match>,
    rewrites: Vec<Enabler>,
    blame: Blame,
    /// What the strategy left dead.
    dead: FxHashSet<Inst>,
    explanation: Explanation,
}

/// A rule that has matched an instruction ever since an edit.
struct Match {
    rule: RuleId,
    reason: Reason,
    changed: Option<String>,
    /// The number of the rewrite that is behind the edit.
    enabler: Option<usize>,
}

impl Requeue for Explainer<'_> {
    fn wants_reads(&self) -> bool {
        true
    }

    fn start_round(&mut self, round: u32) {
        self.is_late = round > self.last_own_round;
    }

    fn unmatched(&mut self, root: Inst, reads: &[Fact]) {
        self.readers.file(root, reads);
        self.matches.remove(&root);
    }

    fn allows(&mut self, function: &Function, firing: Firing, root: Inst) -> bool {
        let (rule, instruction) = (self.rules.rule(firing.rule).name(), function.inst_text(root));
        let found = self.matches.remove(&root).filter(|found| found.rule == firing.rule);
        if self.is_late && (self.dead.contains(&root) || function.is_trivially_dead(root)) {
            self.explanation.combines_of_dead_code += 1;
        } else if self.is_late {
            let reason = found.as_ref().map_or(Reason::NotTried, |found| found.reason);
            let enabler = found.as_ref().and_then(|found| found.enabler);
            self.explanation.misses.push(Miss {
                instruction: instruction.clone(),
                rule,
                firing: firing.to_string(),
                reason,
                why: reason.why(),
                changed: found.and_then(|found| found.changed),
                enabled_by: enabler.map(|number| self.rewrites[number - 1].clone()),
            });
        }
        self.rewrites.push(Enabler { number: self.rewrites.len() + 1, rule, instruction });
        true
    }

    fn edited(&mut self, step: &mut Step<'_, '_>) {
        let (function, changes) = (step.function(), step.changes());
        let mut woken = Vec::new();
        let mut swept = FxHashMap::default();
        match step.cause() {
            Cause::Combine(_, root) => {
                woken.push(root);
                self.blame.note_rewrite(self.rewrites.len(), changes);
            }
            Cause::Sweep => swept = self.blame.note_sweep(function, changes),
            _ => {}
        }
        changes.iter().for_each(|fact| woken.extend(self.readers.take(*fact)));
        woken.sort_unstable();
        woken.dedup();
        let changes: FxHashSet<_> = changes.iter().copied().collect();
        for root in woken.into_iter().filter(|root| !function.is_erased(*root)) {
            let probe = step.probe(root);
            self.readers.file(root, &probe.reads);
            match probe.rule {
                None => _ = self.matches.remove(&root),
                Some(rule) if self.matches.get(&root).is_some_and(|old| old.rule == rule) => {}
                Some(rule) => {
                    let change = first_change(function, root, &probe, &changes);
                    let found = self.new_match(step, rule, change, &swept);
                    self.matches.insert(root, found);
                }
            }
        }
    }

    fn drained(&mut self, step: &mut Step<'_, '_>) {
        let function = step.function();
        if step.round() <= self.last_own_round {
            self.dead = dead_insts(function);
            self.explanation.dead_instrs = self.dead.len() as u64;
        } else if self.last_own_round == 0 && !std::mem::replace(&mut self.has_sorted, true) {
            let operands = function.insts().flat_map(|inst| function.operands(inst));
            operands.filter_map(|it| it.written_reg()).for_each(|reg| step.sort_uses(reg));
        }
        if self.has_sorted {
            self.matches
                .keys()
                .copied()
                .collect::<BTreeSet<_>>()
                .into_iter()
                .for_each(|it| step.push(it));
        }
    }
}

impl<'a> Explainer<'a> {
    fn new(pass: &'a Pass) -> Self {
        let rounds = pass.strategy.max_rounds;
        Self {
            rules: &pass.rules,
            last_own_round: if rounds == 0 { u32::MAX } else { rounds },
            is_late: false,
            has_sorted: false,
            readers: Readers::default(),
            matches: FxHashMap::default(),
            rewrites: Vec::new(),
            blame: Blame::default(),
            dead: FxHashSet::default(),
            explanation: Explanation::default(),
        }
    }

    /// `rule` has come to match in `step`, through `change`.
    fn new_match(
        &self,
        step: &Step<'_, '_>,
        rule: RuleId,
        change: Option<(Fact, Reason)>,
        swept: &FxHashMap<Fact, usize>,
    ) -> Match {
        let fact = change.map(|(fact, _)| fact);
        let direct = change.map_or(Reason::Unreported, |(_, reason)| reason);
        let (reason, enabler) = match step.cause() {
            Cause::Combine(..) if self.is_late => (Reason::FollowOn, Some(self.rewrites.len())),
            Cause::Combine(..) => (direct, Some(self.rewrites.len())),
            Cause::Sweep => (Reason::DeadCode, fact.and_then(|fact| swept.get(&fact).copied())),
            Cause::Sort => (Reason::UseOrder, None),
            _ => (direct, None),
        };
        Match { rule, reason, changed: fact.map(|fact| describe(step.function(), fact)), enabler }
    }
}

/// The first of `changes` that the matching rule read, and how it got there from `root`.
///
/// Failing that, it is one that kept an earlier rule from matching first.
fn first_change(
    function: &Function,
    root: Inst,
    probe: &DryRun,
    changes: &FxHashSet<Fact>,
) -> Option<(Fact, Reason)> {
    let DryRun { reads, last_rule_start, .. } = probe;
    let mut order = [0].into_iter().chain(*last_rule_start..reads.len()).chain(1..*last_rule_start);
    let position = order.find(|position| changes.contains(&reads[*position]))?;
    let is_operand = |reg| function.operands(root).iter().any(|it| it.reg() == Some(reg));
    let reason = match (&reads[..position], reads[position]) {
        ([], _) => Reason::Unreported,
        (_, Fact::Def(reg)) | (&[.., Fact::Def(reg)], Fact::Inst(_)) if is_operand(reg) => {
            Reason::Operand
        }
        (_, Fact::Def(_)) | ([.., Fact::Def(_)], Fact::Inst(_)) => Reason::DistantDefinition,
        (_, Fact::Uses(_) | Fact::FewUses(_)) => Reason::Uses,
        (_, Fact::Stack(_)) => Reason::Alignment,
        ([.., Fact::Neighbours(_) | Fact::Block(_)], Fact::Inst(_)) => Reason::Order,
        (_, Fact::Inst(_)) => Reason::User,
        _ => Reason::Order,
    };
    Some((reads[position], reason))
}

fn describe(function: &Function, fact: Fact) -> String {
    match fact {
        Fact::Inst(inst) => function.inst_text(inst),
        Fact::Def(reg) => match function.def(reg) {
            Some(def) => function.inst_text(def),
            None => format!("the definition of {}", function.operand_text(reg)),
        },
        Fact::Uses(reg) | Fact::FewUses(reg) => {
            format!("the uses of {}", function.operand_text(reg))
        }
        Fact::Neighbours(inst) => format!("what stands next to {}", function.inst_text(inst)),
        Fact::Block(block) => format!("the instructions of {}", function.operand_text(block)),
        Fact::Stack(slot) => {
            format!("the alignment of {}", function.operand_text(gisel_mir::Operand::Stack(slot)))
        }
        _ => format!("{fact:?}"),
    }
}
