//! What one rewrite changed.

use std::collections::BTreeSet;
use std::rc::Rc;

use gisel_mir::Inst;

use crate::instruction::Instruction;
use crate::program::Program;

/// A function before and after a rewrite.
pub(crate) struct Edit<'a> {
    pub versions: [&'a Program; 2],
    /// The instructions that are new, erased, moved or different.
    pub changed: BTreeSet<Inst>,
    /// Those of them that only read other registers, in place of ones that the rewrite replaced.
    pub renamed: BTreeSet<Inst>,
}

impl<'a> Edit<'a> {
    /// `touched` holds at least what has changed.
    pub fn new(versions: [&'a Program; 2], touched: &BTreeSet<Inst>, root: Option<Inst>) -> Self {
        let [before, after] = versions;
        let (mut changed, mut renamed) = (BTreeSet::new(), BTreeSet::new());
        let has_moved = |old: &Instruction, new: &Instruction| {
            let survives = |id: &Inst| versions.iter().all(|version| version.get(*id).is_some());
            let neighbours = versions.map(|version| {
                let above = || version.above(old.id).map(|inst| inst.id);
                (above().find(survives), above().find(|id| !touched.contains(id)))
            });
            old.block != new.block || neighbours[0] != neighbours[1]
        };
        let is_replaced = |reg| {
            before.def(reg).is_some_and(|def| Some(def.id) == root || after.get(def.id).is_none())
        };
        for id in touched.iter().copied() {
            match versions.map(|version| version.get(id)) {
                [None, None] => continue,
                [Some(inst), _] | [_, Some(inst)] if inst.is_marker() => continue,
                [Some(old), Some(new)]
                    if old.has_shape_of(new) && !(old.is_ordered() && has_moved(old, new)) =>
                {
                    let mut pairs = old.inputs.iter().zip(&new.inputs);
                    if old.inputs == new.inputs {
                        continue;
                    } else if Some(id) != root
                        && pairs.all(|(old, new)| old == new || is_replaced(old.reg))
                    {
                        renamed.insert(id);
                    }
                }
                _ => {}
            }
            changed.insert(id);
        }
        Self { versions, changed, renamed }
    }

    /// The changed instructions of one version, each block's in their order.
    pub fn changed_in(&self, side: usize) -> impl Iterator<Item = &'a Rc<Instruction>> {
        self.versions[side].insts().filter(|inst| self.changed.contains(&inst.id))
    }
}
