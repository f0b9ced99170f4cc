//! The part of a function around one rewrite, and the claim that the rewrite refines it.
//!
//! The rest of the function sees a rewrite through the registers that it reads, and through memory
//! and control flow. So each such register must be refined, and so must each [`Window`]. Values
//! from outside the slice are free: any bits, or poison, and the same for both versions.

mod effects;
mod evaluation;
mod unknowns;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use gisel_mir::{ApInt, Block, Function, Inst, Opcode, Traits};

pub(crate) use unknowns::{Assignment, Key, Mode, Unknowns};

use crate::Reason;
use crate::bits::Bits;
use crate::edit::Edit;
use crate::instruction::{Detail, Instruction, Register};
use evaluation::Evaluation;

/// The most unchanged instructions that a slice takes in.
const MAX_CONTEXT: usize = 150;

pub(crate) struct Slice<'a> {
    edit: &'a Edit<'a>,
    function: &'a Function,
    /// The changed instructions whose meaning is compared.
    rewritten: BTreeSet<Inst>,
    /// Those, and the unchanged ones that are evaluated.
    members: BTreeSet<Inst>,
    /// What the rest of the function read, and what it reads now.
    outputs: Vec<[Register; 2]>,
    windows: BTreeMap<Block, Window>,
    /// An erased instruction whose result had to be taken as free.
    without_meaning: OnceCell<String>,
}

/// The stretch of a block in which the order of instructions is at stake, in each version.
struct Window {
    insts: [Vec<Rc<Instruction>>; 2],
    changes_memory: bool,
}

/// The claim, on some inputs.
pub(crate) struct Claim {
    pub is_broken: Bits,
    /// Whether there was anything to refine: something that is defined, and not poison.
    pub has_substance: Bits,
}

impl<'a> Slice<'a> {
    /// Takes in `depth` levels of definitions. With `is_wide`, renamed users count as rewritten.
    pub fn new(edit: &'a Edit<'a>, function: &'a Function, depth: u32, is_wide: bool) -> Self {
        let is_kept = |id: &Inst| {
            edit.renamed.contains(id)
                && (!is_wide || edit.versions[0].get(*id).is_some_and(|it| it.is_ordered()))
        };
        let rewritten: BTreeSet<_> =
            edit.changed.iter().copied().filter(|id| !is_kept(id)).collect();
        let members = rewritten.clone();
        let mut slice = Self {
            edit,
            function,
            rewritten,
            members,
            outputs: Vec::new(),
            without_meaning: OnceCell::new(),
            windows: BTreeMap::new(),
        };
        slice.find_outputs();
        slice.extend_upwards(depth);
        slice.find_windows();
        slice
    }

    /// The opcode for whose lack of meaning the claim may have failed.
    pub fn without_meaning(&self) -> Option<String> {
        self.without_meaning.get().cloned()
    }

    pub fn size(&self) -> usize {
        self.members.len()
    }

    fn versions_of(&self, id: Inst) -> impl Iterator<Item = &'a Rc<Instruction>> + use<'a> {
        self.edit.versions.into_iter().filter_map(move |version| version.get(id))
    }

    /// The rewritten instructions, in both versions.
    pub fn rewritten(&self) -> impl Iterator<Item = &'a Rc<Instruction>> {
        self.rewritten.iter().flat_map(|id| self.versions_of(*id))
    }

    pub fn constants(&self) -> Vec<ApInt> {
        let insts = self.members.iter().flat_map(|id| self.versions_of(*id));
        insts.flat_map(|inst| &inst.details).filter_map(Detail::constant).collect()
    }

    fn find_outputs(&mut self) {
        let [before, after] = self.edit.versions;
        let mut seen = BTreeSet::new();
        let mut outputs = Vec::new();
        let mut add = |old: &Register, new: &Register| {
            if new.physical.is_none() && seen.insert((old.reg, new.reg)) {
                outputs.push([old.clone(), new.clone()]);
            }
        };
        for id in self.edit.changed.difference(&self.rewritten) {
            let [Some(old), Some(new)] = [before.get(*id), after.get(*id)] else { continue };
            old.inputs
                .iter()
                .zip(&new.inputs)
                .filter(|(old, new)| old != new)
                .for_each(|(old, new)| add(old, new));
        }
        for result in
            self.rewritten.iter().filter_map(|id| before.get(*id)).flat_map(|inst| &inst.results)
        {
            let read_it = |user| {
                before.get(user).is_some_and(|it| !it.is_marker() && it.inputs.contains(result))
            };
            if result.physical.is_none()
                && self
                    .function
                    .users(result.reg)
                    .any(|user| !self.rewritten.contains(&user) && read_it(user))
            {
                add(result, &Register { ty: self.function.ty(result.reg), ..result.clone() });
            }
        }
        self.outputs = outputs;
    }

    fn extend_upwards(&mut self, depth: u32) {
        let inputs = self.rewritten().flat_map(|inst| &inst.inputs);
        let mut queue: std::collections::VecDeque<_> =
            inputs.chain(self.outputs.iter().flatten()).map(|it| (it.reg, 0)).collect();
        while let Some((reg, level)) = queue.pop_front() {
            let Some(def) = self.edit.versions[1].def(reg) else { continue };
            let is_free =
                matches!(def.opcode, Opcode::Constant | Opcode::Fconstant | Opcode::ImplicitDef);
            let has_room = level < depth && self.members.len() < self.rewritten.len() + MAX_CONTEXT;
            if (is_free || has_room) && def.is_evaluable() && self.members.insert(def.id) {
                queue.extend(
                    self.versions_of(def.id)
                        .flat_map(|it| &it.inputs)
                        .map(|it| (it.reg, level + 1)),
                );
            }
        }
    }

    fn find_windows(&mut self) {
        // An instruction that is only erased needs no window, unless it had an effect.
        let matters = |inst: &Instruction| {
            inst.has_effect()
                || inst.results.iter().any(|it| it.physical.is_some())
                || !self.function.is_erased(inst.id)
        };
        let blocks: BTreeSet<_> = self
            .rewritten()
            .filter(|inst| inst.is_ordered() && matters(inst))
            .map(|inst| inst.block)
            .collect();
        self.windows = blocks.into_iter().map(|block| (block, self.window(block))).collect();
    }

    fn window(&self, block: Block) -> Window {
        let is_dead_copy = |inst: &Instruction| {
            inst.opcode == Opcode::Copy
                && inst.results[0].physical.is_none()
                && self.function.is_erased(inst.id)
        };
        let is_placed =
            |inst: &Instruction| inst.is_ordered() && !inst.is_marker() && !is_dead_copy(inst);
        // The window lies between two instructions that both versions have in the same place.
        let is_involved = |inst: &Instruction| {
            inst.block == block && is_placed(inst) && self.members.contains(&inst.id)
        };
        let is_anchor = |inst: &&Rc<Instruction>| {
            !self.edit.changed.contains(&inst.id) && !inst.is_marker() && !inst.is_ordered()
        };
        let (mut starts, mut ends) = (Vec::new(), Vec::new());
        for version in self.edit.versions {
            for inst in self
                .members
                .iter()
                .filter_map(|id| version.get(*id))
                .filter(|inst| is_involved(inst))
            {
                starts.push(version.above(inst.id).find(is_anchor).map(|it| it.id));
                ends.push(version.from(Some(inst.id)).find(is_anchor).map(|it| it.id));
            }
        }
        let order = |a: &Inst, b: &Inst| {
            self.function.precedes(*b, *a).cmp(&self.function.precedes(*a, *b))
        };
        let start = starts
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .and_then(|all| all.into_iter().min_by(order));
        let end = ends
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .and_then(|all| all.into_iter().max_by(order));
        let mut insts = self.edit.versions.map(|version| {
            let all = version
                .from(start.or(version.blocks[block.index()].first))
                .take_while(|inst| Some(inst.id) != end);
            all.filter(|inst| is_placed(inst)).cloned().collect::<Vec<_>>()
        });
        let is_idle = |old: Option<&Rc<Instruction>>, new: Option<&Rc<Instruction>>| {
            old.zip(new).is_some_and(|(old, new)| {
                old.id == new.id && !is_involved(old) && !old.traits.contains(Traits::TERMINATOR)
            })
        };
        for _end in 0..2 {
            while is_idle(insts[0].last(), insts[1].last()) {
                insts.iter_mut().for_each(|list| _ = list.pop());
            }
            insts.iter_mut().for_each(|list| list.reverse());
        }
        let changes_memory = insts.iter().flatten().any(|inst| {
            self.rewritten.contains(&inst.id)
                && inst.has_effect()
                && !inst.traits.contains(Traits::TERMINATOR)
        });
        Window { insts, changes_memory }
    }

    /// Evaluates both versions.
    pub fn claim(&self, unknowns: &mut Unknowns) -> Result<Claim, Reason> {
        // The new version goes first, so that the old one can follow its choices.
        let new = Evaluation::new(self, 1, unknowns).finish()?;
        let old = Evaluation::new(self, 0, unknowns).finish()?;
        let (mut faults, mut substance) = (Vec::new(), Vec::new());
        for (old, new) in old.outputs.iter().zip(&new.outputs) {
            faults.push(excused(
                &old.is_undefined,
                &new.is_undefined,
                old.value.forbids(&new.value),
            ));
            let lanes = old.value.lanes.iter().map(|lane| !lane.poison.possibly());
            substance.push(!old.is_undefined.possibly() & Bits::any(lanes));
        }
        for (block, window) in &self.windows {
            let [old, new] = [&old, &new].map(|side| &side.effects[&(*block, 0)]);
            faults.push(excused(
                &old.is_undefined,
                &new.is_undefined,
                old.forbids(new, window.changes_memory, unknowns),
            ));
            substance.push(!old.is_undefined.possibly());
        }
        Ok(Claim {
            has_substance: Bits::truth(faults.is_empty()) | Bits::any(substance),
            is_broken: Bits::any(faults),
        })
    }
}

/// Undefined behaviour in the old version excuses anything, and in the new one is a fault.
fn excused(old: &Bits, new: &Bits, differs: Bits) -> Bits {
    !old.possibly() & if old.is_same(new) { differs } else { differs | new }
}
