//! Makes and erases instructions.
//!
//! Each edit is compiled twice, with and without a journal, so that it asks only once.

use super::heads::Places;
use super::uses::{Link, Owner};
use super::{InstData, Remarks};
use crate::handles::Slot;
use crate::{Block, Fact, Flags, Function, Inst, Opcode, Operand, Point, Reg, Traits};

impl Function {
    /// Makes an instruction at `point`.
    #[inline]
    pub fn insert(
        &mut self,
        point: Point,
        opcode: Opcode,
        results: &[Reg],
        inputs: &[Operand],
    ) -> Inst {
        let first = self.operands.len();
        results.iter().for_each(|result| self.operands.push(Operand::def(*result)));
        inputs.iter().for_each(|input| self.operands.push(*input));
        self.adopt_operands(point, opcode, opcode.traits(), first, results.len())
    }

    /// Ends `block` with an instruction whose results are the leading explicit definitions.
    #[inline]
    pub(crate) fn append(
        &mut self,
        block: Block,
        opcode: Opcode,
        traits: Traits,
        operands: &[Operand],
    ) -> Inst {
        let is_result = |op: &&_| matches!(op, Operand::Reg(r) if r.is_def() && !r.is_implicit());
        let (first, results) = (self.operands.len(), operands.iter().take_while(is_result).count());
        self.operands.extend_from_slice(operands);
        self.adopt_operands(Point { block, before: None }, opcode, traits, first, results)
    }

    /// Makes an instruction of the operands from `first` to the end of the pool.
    #[inline(always)]
    fn adopt_operands(
        &mut self,
        point: Point,
        opcode: Opcode,
        traits: Traits,
        first: usize,
        result_count: usize,
    ) -> Inst {
        match self.journal {
            None => self.make::<false>(point, opcode, traits, first, result_count),
            Some(_) => self.make::<true>(point, opcode, traits, first, result_count),
        }
    }

    fn make<const LOGS: bool>(
        &mut self,
        point: Point,
        opcode: Opcode,
        traits: Traits,
        first: usize,
        result_count: usize,
    ) -> Inst {
        let (inst, end) = (Inst::new(self.insts.len()), self.operands.len());
        let kind = self.kind_of(opcode, &self.operands[first..]);
        self.insts.push(InstData {
            opcode,
            traits,
            flags: Flags::empty(),
            first_operand: first as u32,
            operand_count: (end - first) as u32,
            result_count: result_count as u32,
            first_memory: 0,
            memory_count: 0,
            kind,
            head: [Reg::NONE; 4],
            block: None,
            previous: None,
            next: None,
            sequence: 0,
        });
        self.remarks.push(Remarks::default());
        self.live_insts += 1;
        self.place::<LOGS>(inst, point);

        let owner = Owner { inst, opcode, kind, is_debug: traits.contains(Traits::DEBUG) };
        let (mut head, mut places) = ([Reg::NONE; 4], Places::new(result_count));
        for index in first..end {
            let (operand, mut link) = (self.operands[index], Link::of(inst));
            self.note_operand::<LOGS>(inst, operand);
            if let Operand::Reg(operand) = operand {
                link.place = places.of_register(index - first);
                head[usize::from(link.place) % 4] = operand.reg;
                (link.previous, link.next) = self.join_list(Slot::new(index), owner, operand);
            }
            self.links.push(link);
        }
        self.insts[inst.index()].head = head;
        inst
    }

    /// Deletes `inst`. Its opcode and operands can still be read.
    #[inline]
    pub fn erase(&mut self, inst: Inst) {
        match self.journal {
            None => self.unmake::<false>(inst),
            Some(_) => self.unmake::<true>(inst),
        }
    }

    fn unmake<const LOGS: bool>(&mut self, inst: Inst) {
        let (slots, is_debug) = (self.slots(inst), self.is_debug(inst));
        self.unplace::<LOGS>(inst);
        for slot in slots {
            let operand = self.operands[slot.index()];
            self.note_operand::<LOGS>(inst, operand);
            if let Operand::Reg(operand) = operand {
                self.leave_list(slot, operand, is_debug);
            }
        }
        self.live_insts -= 1;
    }

    /// Turns `inst` into another interpreted instruction, with the same operands.
    pub fn set_opcode(&mut self, inst: Inst, opcode: Opcode) {
        self.note(Fact::Inst(inst));
        let data = &mut self.insts[inst.index()];
        (data.opcode, data.traits) = (opcode, opcode.traits());
        self.remarks[inst.index()].spelling = None;
        self.refresh_head(inst);
    }
}
