//! What one rewrite changed.

use std::collections::BTreeSet;
use std::rc::Rc;

use gisel_mir::{Function, Inst};

use crate::Evidence;
use crate::instruction::Instruction;
use crate::program::Program;

/// A function before and after a rewrite.
pub(crate) struct Edit<'a> {
    pub before: &'a Program,
    pub after: &'a Program,
    /// What `after` is a copy of.
    pub function: &'a Function,
    /// The instructions that are new, erased, moved or different.
    pub changed: BTreeSet<Inst>,
    /// Those of them that only read other registers, in place of ones that the rewrite replaced.
    pub renamed: BTreeSet<Inst>,
}

/// One of the two versions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    Old,
    New,
}

impl<'a> Edit<'a> {
    /// `touched` holds at least what has changed.
    pub fn new(
        [before, after]: [&'a Program; 2],
        function: &'a Function,
        touched: &BTreeSet<Inst>,
        root: Option<Inst>,
    ) -> Self {
        let (mut changed, mut renamed) = (BTreeSet::new(), BTreeSet::new());
        let has_moved = |old: &Instruction, new: &Instruction| {
            let survives = |id: &Inst| before.get(*id).and(after.get(*id)).is_some();
            let neighbours = [before, after].map(|version| {
                let above = || version.above(old.id).map(|inst| inst.id);
                (above().find(survives), above().find(|id| !touched.contains(id)))
            });
            old.block != new.block || neighbours[0] != neighbours[1]
        };
        let is_replaced = |reg| {
            before.def(reg).is_some_and(|def| Some(def.id) == root || after.get(def.id).is_none())
        };
        for id in touched.iter().copied() {
            match (before.get(id), after.get(id)) {
                (None, None) => continue,
                (Some(inst), _) | (_, Some(inst)) if inst.is_marker() => continue,
                (Some(old), Some(new))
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
        Self { before, after, function, changed, renamed }
    }

    pub fn versions(&self) -> [&'a Program; 2] {
        [self.before, self.after]
    }

    pub fn version(&self, side: Side) -> &'a Program {
        self.versions()[side as usize]
    }

    /// The instruction `id`, in each version that has it.
    pub fn versions_of(&self, id: Inst) -> impl Iterator<Item = &'a Rc<Instruction>> + use<'a> {
        self.versions().into_iter().filter_map(move |version| version.get(id))
    }

    /// How the new version breaks the rules of MIR, where it has changed.
    pub fn invalidity(&self) -> Option<String> {
        let function = self.function;
        let [old, new] = self
            .versions()
            .map(|version| self.changed.iter().filter_map(move |id| version.get(*id)));
        let malformed = new.clone().find_map(|inst| {
            function.verify_inst(inst.id).err().map(|error| format!("{error}, in `{}`", inst.text))
        });
        let is_dangling = |reg| {
            function.is_virtual(reg)
                && function.ty(reg).is_valid()
                && function.use_count(reg) > 0
                && function.def(reg).is_none()
        };
        let mut registers = old.flat_map(|it| &it.results).chain(new.flat_map(|it| &it.inputs));
        malformed.or_else(|| {
            let dangling = registers.find(|it| is_dangling(it.reg))?;
            Some(format!("{} is never defined", function.operand_text(dangling.reg)))
        })
    }

    /// The changed instructions, with what is held against them.
    pub fn evidence(&self, inputs: Vec<(String, String)>, difference: String) -> Box<Evidence> {
        let [before, after] = self.versions().map(|version| {
            let changed = version.insts().filter(|inst| self.changed.contains(&inst.id));
            changed.map(|inst| inst.text.clone()).collect()
        });
        Box::new(Evidence { before, after, inputs, difference })
    }
}
