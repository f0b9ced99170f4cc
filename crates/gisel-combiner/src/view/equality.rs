//! Whether two registers are known to hold one value.

use gisel_mir::{Inst, MemFlags, MemOperand, Opcode, Operand, Pointee, Reg, Traits};

use crate::View;

impl View<'_> {
    /// Whether `a` and `b` are one register, or come from instructions that compute the same
    /// (`matchEqualDefs`). As in LLVM, flags and the results' types are not compared.
    #[inline]
    pub fn is_same_value(&self, a: Reg, b: Reg) -> bool {
        let (first, second) = (self.source_reg(a), self.source_reg(b));
        match (self.def(first), self.def(second)) {
            // LLVM does not see that a copy of a value is that value.
            (Some(x), Some(y)) if x == y => a == b,
            (Some(x), Some(y)) if self.opcode(x) == self.opcode(y) => {
                let position = |inst, reg| self.results(inst).position(|result| result == reg);
                self.compute_the_same(x, y) && position(x, first) == position(y, second)
            }
            _ => false,
        }
    }

    fn compute_the_same(&self, x: Inst, y: Inst) -> bool {
        let inputs = |inst| {
            let bare = |input: &Operand| input.reg().map_or(*input, Operand::from);
            self.operands(inst)[self.result_count(inst)..].iter().map(bare)
        };
        let reads_the_same_memory = || {
            matches!(self.opcode(x), Opcode::Load | Opcode::Sextload | Opcode::Zextload)
                && self.is_unchanging(self.mem(x))
                && self.is_unchanging(self.mem(y))
                && self.mem(x).ty.bytes() == self.mem(y).ty.bytes()
        };
        inputs(x).eq(inputs(y))
            && self.result_count(x) == self.result_count(y)
            && (self.opcode(x) != Opcode::Opaque || self.opcode_name(x) == self.opcode_name(y))
            && self.inputs(x).all(|input| self.is_virtual(input))
            && (!self.traits(x).intersects(Traits::LOADS | Traits::STORES)
                || reads_the_same_memory())
    }

    /// Whether a load gives the same value wherever it stands.
    fn is_unchanging(&self, access: &MemOperand) -> bool {
        let is_constant = match access.pointee {
            Pointee::Stack(slot) => self.stack_object(slot).is_immutable,
            Pointee::Pseudo(name) => {
                matches!(self.text(name), "got" | "constant-pool" | "jump-table")
            }
            _ => false,
        };
        access.is_unordered()
            && (is_constant
                || access.flags.contains(MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE))
    }
}
