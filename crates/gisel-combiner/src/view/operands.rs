//! An instruction's operands, by kind. The verifier has checked them, so a wrong index is a fault
//! of the rule, and panics.

use gisel_mir::{Inst, MemOperand, Operand, Predicate, Reg, Ty};

use crate::View;

impl View<'_> {
    /// The register that is operand `index`, counting results.
    #[inline(always)]
    #[track_caller]
    pub fn reg(&self, inst: Inst, index: usize) -> Reg {
        self.operands(inst)[index].reg().expect("the operand is not a register")
    }

    /// The first `N` registers, results first: `let [sum, x, y] = view.regs(add);`
    ///
    /// Other operands, such as a compare's predicate, are skipped.
    #[inline(always)]
    pub fn regs<const N: usize>(&self, inst: Inst) -> [Reg; N] {
        first_regs(self.operands(inst))
    }

    /// The first result.
    #[inline(always)]
    #[track_caller]
    pub fn dst(&self, inst: Inst) -> Reg {
        self.reg(inst, 0)
    }

    /// The type of the first result.
    #[inline(always)]
    pub fn dst_ty(&self, inst: Inst) -> Ty {
        self.ty(self.dst(inst))
    }

    /// The register that is input `index`.
    #[inline(always)]
    #[track_caller]
    pub fn src(&self, inst: Inst, index: usize) -> Reg {
        self.reg(inst, self.result_count(inst) + index)
    }

    /// The first `N` input registers: `let [x, y] = view.srcs(add);`
    #[inline(always)]
    pub fn srcs<const N: usize>(&self, inst: Inst) -> [Reg; N] {
        first_regs(&self.operands(inst)[self.result_count(inst)..])
    }

    /// All results.
    #[inline(always)]
    pub fn results(&self, inst: Inst) -> impl DoubleEndedIterator<Item = Reg> + Clone {
        self.operands(inst)[..self.result_count(inst)].iter().filter_map(|operand| operand.reg())
    }

    /// All input registers.
    #[inline(always)]
    pub fn inputs(&self, inst: Inst) -> impl DoubleEndedIterator<Item = Reg> + Clone {
        self.operands(inst)[self.result_count(inst)..].iter().filter_map(|operand| operand.reg())
    }

    /// How many operands follow the results.
    #[inline(always)]
    pub fn input_count(&self, inst: Inst) -> usize {
        self.operands(inst).len() - self.result_count(inst)
    }

    /// The plain number that is operand `index`, counting results.
    #[track_caller]
    pub fn imm(&self, inst: Inst, index: usize) -> i64 {
        let Operand::Imm(value) = self.operands(inst)[index] else { panic!("not a plain number") };
        value
    }

    /// The predicate of a compare.
    #[inline(always)]
    #[track_caller]
    pub fn predicate(&self, compare: Inst) -> Predicate {
        let Operand::Predicate(predicate) = self.operands(compare)[1] else {
            panic!("not a compare")
        };
        predicate
    }

    /// The source lane of each result lane of a shuffle; `None` is `undef`.
    #[track_caller]
    pub fn mask(&self, shuffle: Inst) -> &[Option<u32>] {
        let Operand::Mask(id) = self.operands(shuffle)[3] else { panic!("not a shuffle") };
        self.mask_value(id)
    }

    /// The access of a load or store.
    #[inline(always)]
    #[track_caller]
    pub fn mem(&self, inst: Inst) -> &MemOperand {
        &self.mem_operands(inst)[0]
    }
}

#[inline(always)]
fn first_regs<const N: usize>(operands: &[Operand]) -> [Reg; N] {
    let in_a_row = |operands: &[Operand], first: Reg| {
        let mut regs = [first; N];
        for (reg, operand) in regs[1..].iter_mut().zip(operands.get(..N - 1)?) {
            *reg = operand.reg()?;
        }
        Some(regs)
    };
    // Only a compare or an intrinsic has anything among its first registers.
    let found = match operands {
        _ if N == 0 => None,
        [Operand::Reg(first), Operand::Predicate(_), rest @ ..] if N > 1 => {
            in_a_row(rest, first.reg)
        }
        [Operand::Reg(first), rest @ ..] => in_a_row(rest, first.reg),
        _ => None,
    };
    found.unwrap_or_else(|| scattered_regs(operands))
}

#[inline(never)]
fn scattered_regs<const N: usize>(operands: &[Operand]) -> [Reg; N] {
    let mut regs = operands.iter().filter_map(|operand| operand.reg());
    std::array::from_fn(|_| regs.next().expect("the instruction has too few registers"))
}
