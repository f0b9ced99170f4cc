//! Finds dead code, and the rewrite that left it.

use gisel_mir::{Fact, Function, Inst, Reg};
use rustc_hash::{FxHashMap, FxHashSet};

/// The instructions that repeated sweeps would erase.
pub(super) fn dead_insts(function: &Function) -> FxHashSet<Inst> {
    let mut pending: Vec<_> =
        function.insts().filter(|it| function.is_trivially_dead(*it)).collect();
    let mut dead = FxHashSet::default();
    if pending.is_empty() {
        return dead;
    }
    let mut function = function.clone();
    while let Some(inst) = pending.pop() {
        if function.is_trivially_dead(inst) && dead.insert(inst) {
            pending.extend(regs(&function, inst).filter_map(|reg| function.def(reg)));
            function.erase(inst);
        }
    }
    dead
}

/// For each register, the number of the last rewrite behind a change to its uses or definition.
#[derive(Default)]
pub(super) struct Blame(FxHashMap<Reg, usize>);

impl Blame {
    pub fn note_rewrite(&mut self, number: usize, changes: &[Fact]) {
        for fact in changes {
            if let Fact::Uses(reg) | Fact::Def(reg) = *fact {
                self.0.insert(reg, number);
            }
        }
    }

    /// For each fact that a sweep changed, the rewrite that left the swept instruction dead.
    pub fn note_sweep(&mut self, function: &Function, changes: &[Fact]) -> FxHashMap<Fact, usize> {
        let mut blamed = FxHashMap::default();
        for (position, pair) in changes.windows(2).enumerate() {
            let [Fact::Inst(dead), Fact::Block(_)] = *pair else { continue };
            let results = function.operands(dead).iter().filter_map(|it| it.written_reg());
            let Some(&number) = results.filter_map(|reg| self.0.get(&reg)).max() else { continue };
            let neighbours = changes[..position].iter().rev().copied();
            let mut facts: Vec<_> =
                neighbours.take_while(|it| matches!(it, Fact::Neighbours(_))).collect();
            facts.extend(pair);
            for reg in regs(function, dead) {
                self.0.entry(reg).and_modify(|last| *last = number.max(*last)).or_insert(number);
                facts.extend([Fact::Uses(reg), Fact::FewUses(reg), Fact::Def(reg)]);
            }
            for fact in facts {
                let last = blamed.entry(fact).or_insert(number);
                *last = number.max(*last);
            }
        }
        blamed
    }
}

fn regs(function: &Function, inst: Inst) -> impl Iterator<Item = Reg> {
    let regs = function.operands(inst).iter().filter_map(|operand| operand.reg());
    regs.filter(|reg| function.is_virtual(*reg))
}
