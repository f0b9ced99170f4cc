//! Where an added or moved rule stands among those that could match the same instruction.

use std::collections::BTreeSet;
use std::fmt;

use gisel_combiner::{Pass, Rule, RuleId};
use gisel_mir::Opcode;
use gisel_pattern::{Input, Pattern, Shape};
use serde::Serialize;

use crate::oracle_table::stock;

/// One rule's place on one opcode. Rules whose patterns exclude its own are left out.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Placement {
    /// The key of the pass.
    pub pass: &'static str,
    /// The rule.
    pub rule: &'static str,
    /// The opcode.
    pub root: &'static str,
    /// Whether LLVM has a rule of that name there. The lists then hold only what has changed.
    pub replaces: bool,
    /// Whether it has C++ that only LLVM can run.
    pub is_run_by_llvm: bool,
    /// Whether LLVM 22's TableGen makes a faulty table of it, which the lab has mended.
    pub breaks_tablegen: bool,
    /// The rules that are tried before it.
    pub yields_to: Vec<&'static str>,
    /// Those that are tried after it.
    pub overtakes: Vec<&'static str>,
}

impl Placement {
    /// The places of the rule `name` in `pass`.
    pub(crate) fn of(pass: &Pass, name: &str) -> Vec<Self> {
        let Some(rule) = pass.rules.id_of(name).map(|id| pass.rules.rule(id)) else {
            return Vec::new();
        };
        let stock = stock(pass.stage);
        let place = |root: Opcode| {
            let [mut yields_to, mut overtakes] = rivals(pass, rule, root).unwrap_or_default();
            let before = rivals(&stock, rule, root);
            if let Some([ahead, behind]) = &before {
                yields_to.retain(|it| !ahead.contains(it));
                overtakes.retain(|it| !behind.contains(it));
            }
            Self {
                pass: pass.stage.key(),
                rule: rule.name(),
                root: root.name(),
                replaces: before.is_some(),
                is_run_by_llvm: rule.needs_llvm(),
                breaks_tablegen: rule.entries().any(|it| it.root == root && it.listing.is_mended),
                yields_to,
                overtakes,
            }
        };
        BTreeSet::from_iter(rule.roots()).into_iter().map(place).collect()
    }
}

/// The rules ahead of the first attempt under the name of `rule`, and those behind it.
fn rivals(pass: &Pass, rule: &Rule, root: Opcode) -> Option<[Vec<&'static str>; 2]> {
    let own = pass.rules.id_of(rule.name())?;
    let order = Vec::from_iter(pass.rules.order(root));
    let (ahead, behind) = order.split_at(order.iter().position(|id| *id == own)?);
    let names = |ids: &[RuleId]| {
        let others = ids.iter().filter(|id| **id != own).map(|id| pass.rules.rule(*id));
        let (rivals, mut seen) = (others.filter(|it| may_compete(rule, it, root)), BTreeSet::new());
        rivals.map(Rule::name).filter(|name| seen.insert(*name)).collect()
    };
    Some([names(ahead), names(behind)])
}

fn may_compete(first: &Rule, second: &Rule, root: Opcode) -> bool {
    fn patterns(rule: &Rule, root: Opcode) -> Option<impl Iterator<Item = &Pattern> + Clone> {
        let all = rule.declaration()?.clauses.iter().flat_map(|clause| &clause.patterns);
        Some(all.filter(move |pattern| pattern.opcodes.contains(&root)))
    }
    let Some((mut ours, theirs)) = patterns(first, root).zip(patterns(second, root)) else {
        return true;
    };
    ours.any(|own| theirs.clone().any(|other| may_overlap(own, other)))
}

fn may_overlap(first: &Pattern, second: &Pattern) -> bool {
    let may_both_hold = |(a, b): (&Input, &Input)| match (&a.shape, &b.shape) {
        (Shape::Inst(_, a), Shape::Inst(_, b)) => may_overlap(a, b),
        // In one bit, any two odd numbers are equal.
        (Shape::Literal(a), Shape::Literal(b)) => (a ^ b) & 1 == 0,
        (Shape::Inst(_, inst), Shape::Literal(_) | Shape::Constant(_))
        | (Shape::Literal(_) | Shape::Constant(_), Shape::Inst(_, inst)) => {
            let makers = [
                gisel_pattern::Value::CASTS,
                gisel_pattern::Value::VECTORS,
                &[Opcode::Constant, Opcode::Fconstant],
            ];
            inst.opcodes.iter().any(|opcode| makers.concat().contains(opcode))
        }
        _ => true,
    };
    first.opcodes.iter().any(|opcode| second.opcodes.contains(opcode))
        && first.inputs.iter().zip(&second.inputs).all(may_both_hold)
}

impl fmt::Display for Placement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { pass, rule, root, .. } = self;
        let lists = [("yields to", &self.yields_to), ("overtakes", &self.overtakes)];
        let lists = lists.iter().filter(|it| !it.1.is_empty());
        let lists =
            Vec::from_iter(lists.map(|(verb, rules)| format!("{verb} {}", rules.join(", "))));
        match (self.replaces, lists.join(", and ")) {
            (true, lists) if lists.is_empty() => {
                write!(f, "In {pass}, {rule} keeps its place on {root}.")
            }
            (true, lists) => write!(f, "In {pass}, on {root}, {rule} now {lists}."),
            (false, lists) if lists.is_empty() => {
                write!(f, "In {pass}, {rule} has no rival on {root}.")
            }
            (false, lists) => write!(f, "In {pass}, on {root}, {rule} {lists}."),
        }?;
        if self.breaks_tablegen {
            f.write_str(
                " LLVM 22's TableGen hoists one of its tests above the instruction that the test reads, \
                 since a neighbouring pattern has it too, and llc would crash or match at random. The lab \
                 does what was meant. For LLVM 22, compare the repeated operand in C++.",
            )?;
        }
        if self.is_run_by_llvm {
            f.write_str(
                " Its C++ is beyond the lab, so real LLVM runs each function that reaches it.",
            )?;
        }
        Ok(())
    }
}
