//! Operands, and the lists that lead from a virtual register to them.
//!
//! The order of a use list decides the order of the combiner's work, so it is LLVM's: an operand
//! joins at the end when it is made or pointed at the register.

use std::hint::select_unpredictable;
use std::iter::successors;
use std::mem::take;

use serde::{Deserialize, Serialize};

use super::heads::{NO_PLACE, Place};
use crate::handles::Slot;
use crate::{Fact, Function, Inst, Kind, Opcode, Operand, Reg, RegOperand, Traits};

/// An operand's neighbours among its register's uses, or among its definitions.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Link {
    inst: Inst,
    pub previous: Option<Slot>,
    pub next: Option<Slot>,
    pub place: Place,
}

impl Link {
    /// That of an operand of `inst` that is in no list.
    #[inline(always)]
    pub fn of(inst: Inst) -> Self {
        Self { inst, previous: None, next: None, place: NO_PLACE }
    }

    /// That of no slot, which is only ever written.
    pub fn none() -> Self {
        Self::of(Inst::new(0))
    }
}

/// What a register is told of an instruction that names it.
#[derive(Clone, Copy)]
pub(super) struct Owner {
    pub inst: Inst,
    pub opcode: Opcode,
    pub kind: u16,
    pub is_debug: bool,
}

#[inline(always)]
fn link_of(slot: Option<Slot>) -> usize {
    slot.map_or(0, Slot::link)
}

/// An operand that reads a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The instruction.
    pub inst: Inst,
    /// The operand's position, counting results.
    pub index: usize,
}

impl Function {
    /// The instruction that writes a virtual register.
    #[inline]
    pub fn def(&self, reg: Reg) -> Option<Inst> {
        self.regs[reg.index()].def
    }

    /// The opcode of [`Self::def`]; [`Opcode::Opaque`] if there is none.
    #[inline]
    pub fn def_opcode(&self, reg: Reg) -> Opcode {
        self.regs[reg.index()].def_opcode
    }

    #[inline]
    pub(crate) fn has_one_def(&self, reg: Reg) -> bool {
        self.regs[reg.index()].first_def.is_some_and(|def| self.links[def.link()].next.is_none())
    }

    /// How many operands read a virtual register, outside debug instructions.
    #[inline]
    pub fn use_count(&self, reg: Reg) -> usize {
        self.regs[reg.index()].use_count as usize
    }

    /// The operands that read a virtual register, debug ones included.
    #[inline]
    pub fn uses(&self, reg: Reg) -> impl Iterator<Item = Use> + Clone {
        let slots = successors(self.regs[reg.index()].first_use, |s| self.links[s.link()].next);
        slots.map(|slot| {
            let inst = self.links[slot.link()].inst;
            Use { inst, index: slot.index() - self.insts[inst.index()].first_operand as usize }
        })
    }

    /// The instructions of [`Self::uses`]. As in LLVM, only adjacent repeats are left out.
    #[inline]
    pub fn users(&self, reg: Reg) -> impl Iterator<Item = Inst> + Clone {
        let mut last = None;
        let slots = successors(self.regs[reg.index()].first_use, |s| self.links[s.link()].next);
        slots
            .map(|slot| self.links[slot.link()].inst)
            .filter(move |inst| last.replace(*inst) != Some(*inst))
    }

    /// The instruction that reads `reg`, if there is exactly one, apart from debug ones.
    #[inline]
    pub fn only_user(&self, reg: Reg) -> Option<Inst> {
        let (mut only, mut next) = (None, self.regs[reg.index()].first_use);
        while let Some(slot) = next {
            let link = &self.links[slot.link()];
            if !self.is_debug(link.inst) && *only.get_or_insert(link.inst) != link.inst {
                return None;
            }
            next = link.next;
        }
        only
    }

    /// Replaces operand `index` of `inst`.
    #[inline]
    pub fn set_operand(&mut self, inst: Inst, index: usize, operand: Operand) {
        let slot = self.slot(inst, index);
        match (self.operands[slot.index()], operand) {
            (
                Operand::Block(_) | Operand::Predicate(_),
                Operand::Block(_) | Operand::Predicate(_),
            ) => {
                self.note(Fact::Inst(inst));
                self.operands[slot.index()] = operand;
            }
            _ => self.replace_operand(slot, operand),
        }
    }

    #[inline(never)]
    fn replace_operand(&mut self, slot: Slot, operand: Operand) {
        self.unlink(slot);
        self.fill(slot, operand);
    }

    /// Points the register operand `index` of `inst` at `reg`, and keeps its flags.
    #[inline]
    pub fn set_reg(&mut self, inst: Inst, index: usize, reg: Reg) {
        self.repoint(self.slot(inst, index), reg);
    }

    /// Adds an input at the end of `inst`.
    pub fn push_operand(&mut self, inst: Inst, operand: Operand) {
        // The operands must stay adjacent, so they move to the end of the pool.
        let new_start = self.operands.len();
        self.operands.resize(new_start + self.operands(inst).len() + 1, Operand::Imm(0));
        self.links.resize(self.operands.len() + 1, Link::of(inst));
        for (old, new) in self.slots(inst).zip(new_start..) {
            self.relocate(old, Slot::new(new));
        }
        let data = &mut self.insts[inst.index()];
        data.first_operand = new_start as u32;
        data.operand_count += 1;
        self.fill(Slot::new(self.operands.len() - 1), operand);
    }

    /// Removes operand `index` of `inst`.
    pub fn remove_operand(&mut self, inst: Inst, index: usize) {
        self.unlink(self.slot(inst, index));
        for later in self.slots(inst).skip(index + 1) {
            self.relocate(later, Slot::new(later.index() - 1));
        }
        let data = &mut self.insts[inst.index()];
        data.operand_count -= 1;
        data.result_count -= u32::from(index < data.result_count as usize);
        self.refresh_head(inst);
    }

    /// Points every operand that names `old` at `new`, its definition too.
    #[inline]
    pub fn replace_reg(&mut self, old: Reg, new: Reg) {
        if old == new {
            return;
        }
        while let Some(def) = self.regs[old.index()].first_def {
            self.repoint(def, new);
        }
        if self.journal.is_none() && self.is_virtual(new) {
            self.move_uses(old, new);
        }
        while let Some(used) = self.regs[old.index()].first_use {
            self.repoint(used, new);
        }
    }

    /// Puts the whole list of `old` at the end of that of `new`.
    #[inline(always)]
    fn move_uses(&mut self, old: Reg, new: Reg) {
        let from = &mut self.regs[old.index()];
        let Some(first) = from.first_use.take() else { return };
        let (last, count, users) = (from.last_use.take(), take(&mut from.use_count), from.users);
        let to = &mut self.regs[new.index()];
        (to.use_count, to.users) = (to.use_count + count, to.users.union(users));
        let previous = std::mem::replace(&mut to.last_use, last);
        to.first_use = to.first_use.or(Some(first));
        self.links[link_of(previous)].next = Some(first);
        self.links[first.link()].previous = previous;
        let mut next = Some(first);
        while let Some(slot) = next {
            let link = self.links[slot.link()];
            if let Operand::Reg(operand) = &mut self.operands[slot.index()] {
                operand.reg = new;
            }
            self.insts[link.inst.index()].head[usize::from(link.place) % 4] = new;
            next = link.next;
        }
    }

    /// Puts the uses of `reg` in layout order, as printing the function and reading it would.
    pub fn sort_uses(&mut self, reg: Reg) {
        let place = |used: &Use| (self.block_of(used.inst), self.sequence(used.inst), used.index);
        if self.uses(reg).is_sorted_by_key(|used| place(&used)) {
            return;
        }
        let mut uses: Vec<_> = self.uses(reg).collect();
        uses.sort_unstable_by_key(place);
        self.relist_uses(uses);
        self.note(Fact::Uses(reg));
    }

    /// Moves each of `uses` in turn to the end of its list. No user changes, so none is noted.
    pub fn relist_uses(&mut self, uses: impl IntoIterator<Item = Use>) {
        let journal = self.journal.take();
        for Use { inst, index } in uses {
            self.set_operand(inst, index, self.operands(inst)[index]);
        }
        self.journal = journal;
    }

    /// Does [`Self::sort_uses`] for every register.
    pub fn sort_all_uses(&mut self) {
        (0..self.regs.len()).for_each(|index| self.sort_uses(Reg::new(index)));
    }

    #[inline]
    pub(super) fn slots(&self, inst: Inst) -> impl Iterator<Item = Slot> + use<> {
        let data = &self.insts[inst.index()];
        let first = data.first_operand as usize;
        (first..first + data.operand_count as usize).map(Slot::new)
    }

    /// Takes the operand at `slot` out of its list, if it is in one.
    fn unlink(&mut self, slot: Slot) {
        let (inst, operand) = (self.links[slot.link()].inst, self.operands[slot.index()]);
        self.note_operand::<true>(inst, operand);
        if let Operand::Reg(operand) = operand {
            self.leave_list(slot, operand, self.is_debug(inst));
        }
    }

    /// Puts `operand` in the place of one that has left its list.
    fn fill(&mut self, slot: Slot, operand: Operand) {
        let mut link = Link::of(self.links[slot.link()].inst);
        self.note_operand::<true>(link.inst, operand);
        if let Operand::Reg(operand) = operand {
            (link.previous, link.next) = self.join_list(slot, self.owner(link.inst), operand);
        }
        (self.operands[slot.index()], self.links[slot.link()]) = (operand, link);
        self.refresh_head(link.inst);
    }

    fn repoint(&mut self, slot: Slot, reg: Reg) {
        let Operand::Reg(old) = self.operands[slot.index()] else {
            panic!("the operand is not a register");
        };
        let new = RegOperand { reg, ..old };
        if old.reg == reg {
            return;
        }
        // Between virtual registers, the instruction's kind stays.
        if self.journal.is_some() || !self.is_virtual(old.reg) || !self.is_virtual(reg) {
            return self.replace_operand(slot, Operand::Reg(new));
        }
        let Link { inst, place, .. } = self.links[slot.link()];
        let owner = self.owner(inst);
        self.insts[inst.index()].head[usize::from(place) % 4] = reg;
        self.operands[slot.index()] = Operand::Reg(new);
        self.leave_list(slot, old, owner.is_debug);
        let (previous, next) = self.join_list(slot, owner, new);
        self.links[slot.link()] = Link { inst, previous, next, place };
    }

    #[inline(always)]
    fn owner(&self, inst: Inst) -> Owner {
        let data = &self.insts[inst.index()];
        Owner {
            inst,
            opcode: data.opcode,
            kind: data.kind,
            is_debug: data.traits.contains(Traits::DEBUG),
        }
    }

    /// Makes the list of `operand` lead to `slot`, and returns the neighbours that it has there.
    #[inline(always)]
    pub(super) fn join_list(
        &mut self,
        slot: Slot,
        owner: Owner,
        operand: RegOperand,
    ) -> (Option<Slot>, Option<Slot>) {
        let reg = &mut self.regs[operand.reg.index()];
        if reg.is_physical {
            return (None, None);
        }
        if operand.is_def() {
            (reg.def, reg.def_opcode, reg.def_kind) = (Some(owner.inst), owner.opcode, owner.kind);
            let older = reg.first_def.replace(slot);
            self.links[link_of(older)].previous = Some(slot);
            return (None, older);
        }
        reg.use_count += u32::from(!owner.is_debug);
        reg.users = reg.users.with(&[owner.opcode]);
        let previous = reg.last_use.replace(slot);
        reg.first_use = select_unpredictable(previous.is_none(), Some(slot), reg.first_use);
        self.links[link_of(previous)].next = Some(slot);
        (previous, None)
    }

    #[inline(always)]
    pub(super) fn leave_list(&mut self, slot: Slot, operand: RegOperand, is_debug: bool) {
        let reg = &mut self.regs[operand.reg.index()];
        if !reg.is_physical {
            reg.use_count -= u32::from(!operand.is_def() & !is_debug);
            let Link { previous, next, .. } = self.links[slot.link()];
            self.set_neighbours(operand, [previous, next], next, previous);
        }
    }

    /// Notes that `operand` of `inst` is about to join or leave its list.
    #[inline(always)]
    pub(super) fn note_operand<const LOGS: bool>(&mut self, inst: Inst, operand: Operand) {
        if !LOGS {
            return;
        }
        self.note_with(move |function, journal| {
            journal.push(Fact::Inst(inst));
            match function.listed(operand) {
                Some(operand) if operand.is_def() => journal.push(Fact::Def(operand.reg)),
                Some(RegOperand { reg, .. }) => {
                    journal.push(Fact::Uses(reg));
                    journal.extend((function.use_count(reg) <= 2).then_some(Fact::FewUses(reg)));
                }
                None => {}
            }
        });
    }

    /// Sets what follows an operand's predecessor, and what precedes its successor.
    #[inline(always)]
    fn set_neighbours(
        &mut self,
        operand: RegOperand,
        [previous, next]: [Option<Slot>; 2],
        follower: Option<Slot>,
        leader: Option<Slot>,
    ) {
        self.links[link_of(previous)].next = follower;
        self.links[link_of(next)].previous = leader;
        let reg = &mut self.regs[operand.reg.index()];
        if !operand.is_def() {
            reg.first_use = select_unpredictable(previous.is_none(), follower, reg.first_use);
            reg.last_use = select_unpredictable(next.is_none(), leader, reg.last_use);
        } else if previous.is_none() {
            reg.first_def = follower;
            reg.def = follower.map(|def| self.links[def.link()].inst);
            let data = reg.def.map(|def| &self.insts[def.index()]);
            let none = (Opcode::Opaque, Kind::Opcode(Opcode::Opaque).index() as u16);
            (reg.def_opcode, reg.def_kind) = data.map_or(none, |data| (data.opcode, data.kind));
        }
    }

    /// Moves an operand within the pool. It keeps its place in its list.
    fn relocate(&mut self, from: Slot, to: Slot) {
        self.operands[to.index()] = self.operands[from.index()];
        self.links[to.link()] = self.links[from.link()];
        if let Some(operand) = self.listed(self.operands[to.index()]) {
            let Link { previous, next, .. } = self.links[to.link()];
            self.set_neighbours(operand, [previous, next], Some(to), Some(to));
        }
    }

    #[inline(always)]
    fn listed(&self, operand: Operand) -> Option<RegOperand> {
        match operand {
            Operand::Reg(operand) if self.is_virtual(operand.reg) => Some(operand),
            _ => None,
        }
    }

    #[inline]
    fn slot(&self, inst: Inst, index: usize) -> Slot {
        let data = &self.insts[inst.index()];
        assert!(index < data.operand_count as usize, "no such operand");
        Slot::new(data.first_operand as usize + index)
    }
}
