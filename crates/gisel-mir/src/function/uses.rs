//! Operands, and the lists that lead from a virtual register to them.
//!
//! The order of a use list decides the order of the combiner's work, so it is LLVM's: an operand
//! joins at the end when it is made or pointed at the register.

use std::iter::successors;

use crate::handles::Slot;
use crate::{Fact, Function, Inst, Opcode, Operand, Origin, Reg, RegOperand, Traits};

/// An operand's neighbours among its register's uses, or among its definitions.
#[derive(Clone, Copy)]
pub(super) struct Link {
    inst: Inst,
    previous: Option<Slot>,
    next: Option<Slot>,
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
        self.regs[reg.index()].first_def.is_some_and(|def| self.links[def.index()].next.is_none())
    }

    /// How many operands read a virtual register, outside debug instructions.
    #[inline]
    pub fn use_count(&self, reg: Reg) -> usize {
        self.regs[reg.index()].use_count as usize
    }

    /// The operands that read a virtual register, debug ones included.
    #[inline]
    pub fn uses(&self, reg: Reg) -> impl Iterator<Item = Use> + Clone {
        let slots = successors(self.regs[reg.index()].first_use, |s| self.links[s.index()].next);
        slots.map(|slot| {
            let inst = self.links[slot.index()].inst;
            Use { inst, index: slot.index() - self.insts[inst.index()].first_operand as usize }
        })
    }

    /// The instructions of [`Self::uses`]. As in LLVM, only adjacent repeats are left out.
    #[inline]
    pub fn users(&self, reg: Reg) -> impl Iterator<Item = Inst> + Clone {
        let mut last = None;
        let slots = successors(self.regs[reg.index()].first_use, |s| self.links[s.index()].next);
        slots
            .map(|slot| self.links[slot.index()].inst)
            .filter(move |inst| last.replace(*inst) != Some(*inst))
    }

    /// The instruction that reads `reg`, if there is exactly one, apart from debug ones.
    #[inline]
    pub fn only_user(&self, reg: Reg) -> Option<Inst> {
        let (mut only, mut next) = (None, self.regs[reg.index()].first_use);
        while let Some(slot) = next {
            let link = &self.links[slot.index()];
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
        for old in self.slots(inst) {
            self.operands.push(Operand::Imm(0));
            self.links.push(self.links[old.index()]);
            self.relocate(old, Slot::new(self.operands.len() - 1));
        }
        let data = &mut self.insts[inst.index()];
        data.first_operand = new_start as u32;
        data.operand_count += 1;
        self.append_slot(inst, operand);
        self.refresh_head(inst);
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
        while old != new
            && let Some(slot) =
                self.regs[old.index()].first_def.or(self.regs[old.index()].first_use)
        {
            self.repoint(slot, new);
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
        // Only the order changes, and no user does.
        let journal = self.journal.take();
        for Use { inst, index } in uses {
            self.set_operand(inst, index, self.operands(inst)[index]);
        }
        self.journal = journal;
        self.note(Fact::Uses(reg));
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

    #[inline(always)]
    pub(super) fn append_slot(&mut self, inst: Inst, operand: Operand) {
        let slot = Slot::new(self.operands.len());
        let link = self.join_list(slot, inst, operand);
        self.operands.push(operand);
        self.links.push(link);
    }

    #[inline(always)]
    pub(super) fn unlink(&mut self, slot: Slot) {
        let (Link { inst, previous, next }, operand) =
            (self.links[slot.index()], self.operands[slot.index()]);
        self.note_operand(inst, operand);
        let Some(operand) = self.listed(operand) else { return };
        self.set_neighbours(operand, [previous, next], next, previous);
        if !operand.is_def() && !self.is_debug(inst) {
            self.regs[operand.reg.index()].use_count -= 1;
        }
    }

    /// Puts `operand` in the place of one that has left its list.
    #[inline(always)]
    fn fill(&mut self, slot: Slot, operand: Operand) {
        let inst = self.links[slot.index()].inst;
        self.operands[slot.index()] = operand;
        self.links[slot.index()] = self.join_list(slot, inst, operand);
        self.refresh_head(inst);
    }

    /// Makes the list of `operand` lead to `slot`, and returns the link that belongs there.
    #[inline(always)]
    fn join_list(&mut self, slot: Slot, inst: Inst, operand: Operand) -> Link {
        self.note_operand(inst, operand);
        let mut link = Link { inst, previous: None, next: None };
        let Some(operand) = self.listed(operand) else { return link };
        let (reg, data) = (&mut self.regs[operand.reg.index()], &self.insts[inst.index()]);
        if operand.is_def() {
            (reg.def, reg.def_opcode, reg.origin) = (Some(inst), data.opcode, data.origin);
            link.next = reg.first_def.replace(slot);
            if let Some(older) = link.next {
                self.links[older.index()].previous = Some(slot);
            }
        } else {
            reg.use_count += u32::from(!data.traits.contains(Traits::DEBUG));
            reg.users = reg.users.with(&[data.opcode]);
            link.previous = reg.last_use.replace(slot);
            match link.previous {
                Some(previous) => self.links[previous.index()].next = Some(slot),
                None => reg.first_use = Some(slot),
            }
        }
        link
    }

    /// Notes that `operand` of `inst` is about to join or leave its list.
    #[inline(always)]
    fn note_operand(&mut self, inst: Inst, operand: Operand) {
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
        let reg = &mut self.regs[operand.reg.index()];
        match previous {
            Some(previous) => self.links[previous.index()].next = follower,
            None if operand.is_def() => {
                reg.first_def = follower;
                reg.def = follower.map(|def| self.links[def.index()].inst);
                let data = reg.def.map(|def| &self.insts[def.index()]);
                let none = (Opcode::Opaque, Origin::Opcode(Opcode::Opaque).index() as u16);
                (reg.def_opcode, reg.origin) = data.map_or(none, |data| (data.opcode, data.origin));
            }
            None => reg.first_use = follower,
        }
        match next {
            Some(next) => self.links[next.index()].previous = leader,
            None if operand.is_def() => {}
            None => reg.last_use = leader,
        }
    }

    /// Moves an operand within the pool. It keeps its place in its list.
    fn relocate(&mut self, from: Slot, to: Slot) {
        self.operands[to.index()] = self.operands[from.index()];
        self.links[to.index()] = self.links[from.index()];
        if let Some(operand) = self.listed(self.operands[to.index()]) {
            let Link { previous, next, .. } = self.links[to.index()];
            self.set_neighbours(operand, [previous, next], Some(to), Some(to));
        }
    }

    #[inline]
    fn repoint(&mut self, slot: Slot, reg: Reg) {
        let Operand::Reg(operand) = self.operands[slot.index()] else {
            panic!("the operand is not a register");
        };
        if operand.reg != reg {
            self.unlink(slot);
            self.fill(slot, Operand::Reg(RegOperand { reg, ..operand }));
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
