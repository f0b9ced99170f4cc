//! Checks how the types and constants of one instruction relate.

use super::{Check, require};
use crate::{Function, Inst, MemFlags, Opcode, Operand, Ty};

/// An instruction whose signature has been checked.
#[derive(Clone, Copy)]
struct Shape<'a> {
    function: &'a Function,
    inst: Inst,
    opcode: Opcode,
    operands: &'a [Operand],
}

pub(super) fn check(function: &Function, inst: Inst) -> Check {
    use Opcode::*;
    let opcode = function.opcode(inst);
    let shape = Shape { function, inst, opcode, operands: function.operands(inst) };
    match opcode {
        Copy => shape.copy(),
        Constant | Fconstant => shape.constant(),
        Vscale => shape.vscale(),
        Load | Sextload | Zextload | Store => shape.load_or_store(),
        Memcpy | MemcpyInline | Memmove | Memset | Bzero => shape.memory_intrinsic(),
        Zext | Sext | Anyext | Fpext | Trunc | Fptrunc => shape.resize(),
        Inttoptr | Ptrtoint | Bitcast | AddrspaceCast => shape.cast(),
        PtrAdd | Ptrmask => shape.pointer_arithmetic(),
        SextInreg | AssertSext | AssertZext | AssertAlign => shape.width_immediate(),
        Icmp | Fcmp | Scmp | Ucmp | Select | Shl | Lshr | Ashr | Rotl | Rotr => shape.lanewise(),
        MergeValues | BuildVector | BuildVectorTrunc | ConcatVectors | UnmergeValues => {
            shape.pieces()
        }
        ExtractVectorElt | InsertVectorElt | ShuffleVector | SplatVector => shape.lane_access(),
        Extract | Insert => shape.bit_range(),
        Phi => shape.phi(),
        _ if (VecreduceSeqFadd..=VecreduceUmin).contains(&opcode) => shape.reduction(),
        _ if opcode.is_intrinsic() => shape.intrinsic(),
        _ => Ok(()),
    }
}

impl Shape<'_> {
    fn ty(self, index: usize) -> Ty {
        self.operands[index].reg().map_or(Ty::NONE, |reg| self.function.ty(reg))
    }

    fn imm(self, index: usize) -> i64 {
        if let Operand::Imm(value) = self.operands[index] { value } else { 0 }
    }

    fn copy(self) -> Check {
        let (dst, src) = (self.ty(0), self.ty(1));
        require!(dst == src || !dst.is_valid() || !src.is_valid(), "cannot copy {src} to {dst}");
        for (typed, other) in [(dst, self.operands[1]), (src, self.operands[0])] {
            let name = other.reg().and_then(|reg| self.function.physical_name(reg));
            let bits =
                name.and_then(physical_bits).filter(|_| typed.is_valid() && !typed.is_scalable());
            require!(
                bits.is_none_or(|bits| bits == typed.bits()),
                "{} and {typed} differ in size",
                self.function.operand_text(other),
            );
        }
        Ok(())
    }

    fn constant(self) -> Check {
        let bits = match self.operands[1] {
            Operand::Int(id) => self.function.int(id).bits(),
            Operand::Float(id) => self.function.float(id).format.bits(),
            _ => 0,
        };
        let ty = self.ty(0);
        require!(!ty.is_vector() && ty.bits() == bits, "a constant of {bits} bits is not {ty}");
        Ok(())
    }

    fn vscale(self) -> Check {
        let is_zero =
            matches!(self.operands[1], Operand::Int(id) if self.function.int(id).is_zero());
        require!(!is_zero, "the factor of `G_VSCALE` cannot be 0");
        Ok(())
    }

    fn accesses(self, expected: usize) -> Check {
        let count = self.function.mem_operands(self.inst).len();
        require!(
            count == expected,
            "`{}` needs {expected} memory operands, such as `:: (load (s32))`, not {count}",
            self.opcode,
        );
        Ok(())
    }

    fn load_or_store(self) -> Check {
        self.accesses(1)?;
        let (value, access) = (self.ty(0), &self.function.mem_operands(self.inst)[0]);
        require!(self.ty(1).is_pointer(), "the address is {}, not a pointer", self.ty(1));
        let direction = if self.opcode == Opcode::Store { MemFlags::STORE } else { MemFlags::LOAD };
        let other = (MemFlags::LOAD | MemFlags::STORE) - direction;
        require!(!access.flags.contains(other), "the memory operand goes the wrong way");
        require!(access.ty.is_valid(), "the memory operand needs a size");
        let fits = match self.opcode {
            Opcode::Sextload | Opcode::Zextload => access.ty.bits() < value.bits(),
            _ => access.ty.bytes() <= value.bytes(),
        };
        require!(fits, "{} in memory is too large for `{}` of {value}", access.ty, self.opcode);
        Ok(())
    }

    fn memory_intrinsic(self) -> Check {
        let copies = !matches!(self.opcode, Opcode::Memset | Opcode::Bzero);
        self.accesses(1 + usize::from(copies))?;
        let mut accesses = self.function.mem_operands(self.inst).iter();
        require!(
            [MemFlags::STORE, MemFlags::LOAD].iter().all(|direction| {
                accesses.next().is_none_or(|access| access.flags.contains(*direction))
            }),
            "the memory operands must be the `store`, and then any `load`"
        );
        require!(
            self.ty(0).is_pointer() && (!copies || self.ty(1).is_pointer()),
            "an address is not a pointer"
        );
        Ok(())
    }

    fn resize(self) -> Check {
        let (dst, src) = (self.ty(0), self.ty(1));
        let narrows = matches!(self.opcode, Opcode::Trunc | Opcode::Fptrunc);
        let (narrow, wide) = if narrows { (dst, src) } else { (src, dst) };
        let are_numbers = dst.element().is_scalar() && src.element().is_scalar();
        let is_valid =
            are_numbers && dst.has_shape_of(src) && narrow.scalar_bits() < wide.scalar_bits();
        require!(is_valid, "`{}` cannot turn {src} into {dst}", self.opcode);
        Ok(())
    }

    fn cast(self) -> Check {
        let (dst, src) = (self.ty(0), self.ty(1));
        let pointers = (src.element().is_pointer(), dst.element().is_pointer());
        let is_valid = match self.opcode {
            Opcode::Inttoptr => pointers == (false, true) && dst.has_shape_of(src),
            Opcode::Ptrtoint => pointers == (true, false) && dst.has_shape_of(src),
            Opcode::AddrspaceCast => {
                pointers == (true, true) && dst.has_shape_of(src) && dst != src
            }
            _ => dst != src && dst.bits() == src.bits() && dst.is_pointer() == src.is_pointer(),
        };
        require!(is_valid, "`{}` cannot turn {src} into {dst}", self.opcode);
        Ok(())
    }

    fn pointer_arithmetic(self) -> Check {
        let (pointer, amount) = (self.ty(0).element(), self.ty(2).element());
        let fits = self.opcode == Opcode::Ptrmask || pointer.bits() == amount.bits();
        require!(
            pointer.is_pointer() && amount.is_scalar() && fits,
            "`{}` takes a pointer and an integer of its size, not {pointer} and {amount}",
            self.opcode,
        );
        Ok(())
    }

    fn width_immediate(self) -> Check {
        let limit = match self.opcode {
            Opcode::AssertAlign => i64::MAX,
            _ => i64::from(self.ty(0).scalar_bits()) - 1,
        };
        require!((1..=limit).contains(&self.imm(2)), "the last operand must be from 1 to {limit}");
        Ok(())
    }

    /// Instructions with a second type, which must have as many lanes as the result.
    fn lanewise(self) -> Check {
        let is_select = self.opcode == Opcode::Select;
        let (dst, other) = (self.ty(0), self.ty(if is_select { 1 } else { 2 }));
        require!(
            dst.has_shape_of(other) || (is_select && !other.is_vector()),
            "{dst} and {other} differ in lanes"
        );
        if let Operand::Predicate(predicate) = self.operands[1] {
            require!(
                predicate.is_integer() == (self.opcode == Opcode::Icmp),
                "the predicate is of the wrong kind"
            );
        }
        Ok(())
    }

    /// Instructions that put equal pieces together, or take them apart.
    fn pieces(self) -> Check {
        let count = self.operands.len() - 1;
        let (whole, first) = if self.opcode == Opcode::UnmergeValues { (count, 0) } else { (0, 1) };
        let (whole, piece) = (self.ty(whole), self.ty(first));
        require!(
            (first..first + count).all(|index| self.ty(index) == piece),
            "the pieces differ in type"
        );
        let fills = u64::from(piece.bits()) * count as u64 == u64::from(whole.bits());
        let are_lanes = whole.is_vector() && whole.lanes() as usize == count;
        let is_valid = match self.opcode {
            Opcode::MergeValues => fills && !whole.is_vector() && !piece.is_vector(),
            Opcode::BuildVector => are_lanes && piece == whole.element(),
            Opcode::BuildVectorTrunc => {
                are_lanes && !piece.is_vector() && piece.bits() > whole.scalar_bits()
            }
            Opcode::ConcatVectors => {
                fills && count > 1 && piece.is_vector() && piece.element() == whole.element()
            }
            _ => {
                let keeps_lanes =
                    piece.element() == whole.element() || whole.element().is_pointer();
                fills
                    && self.function.result_count(self.inst) == count
                    && (!piece.is_vector() || (whole.is_vector() && keeps_lanes))
            }
        };
        require!(is_valid, "for `{}`, {count} pieces of {piece} do not make {whole}", self.opcode);
        Ok(())
    }

    fn lane_access(self) -> Check {
        let (dst, src) = (self.ty(0), self.ty(1));
        let is_index = |index| self.ty(index).bits() == 64;
        let (is_valid, expected) = match (self.opcode, self.operands.last()) {
            (Opcode::ExtractVectorElt, _) => (
                src.is_vector() && !dst.is_vector() && is_index(2),
                "a vector and an index of 64 bits",
            ),
            (Opcode::InsertVectorElt, _) => (
                dst.is_vector() && !self.ty(2).is_vector() && is_index(3),
                "a vector, an element and an index of 64 bits",
            ),
            (_, Some(Operand::Mask(id))) => {
                require!(
                    dst.is_vector() && src.is_vector(),
                    "`G_SHUFFLE_VECTOR` takes and gives only vectors since LLVM 22; for MIR from an \
                     older LLVM, translate the IR again with llc-22"
                );
                let mask = self.function.mask(*id);
                let fits = mask.len() == dst.lanes() as usize
                    && mask.iter().flatten().all(|lane| *lane < 2 * src.lanes());
                (
                    fits && dst.element() == src.element(),
                    "vectors of one element, and a mask that picks each of the result's lanes",
                )
            }
            _ => (
                dst.is_scalable() && !src.is_vector() && src.bits() >= dst.scalar_bits(),
                "a scalar, and gives a scalable vector",
            ),
        };
        require!(is_valid, "`{}` takes {expected}", self.opcode);
        Ok(())
    }

    fn bit_range(self) -> Check {
        let (part, offset) = if self.opcode == Opcode::Extract { (0, 2) } else { (2, 3) };
        let room = i64::from(self.ty(1).bits()) - i64::from(self.ty(part).bits());
        require!(
            room > 0 && (0..=room).contains(&self.imm(offset)),
            "the part is not inside the whole"
        );
        Ok(())
    }

    fn reduction(self) -> Check {
        require!(self.ty(0).is_scalar(), "`{}` gives a scalar, not {}", self.opcode, self.ty(0));
        Ok(())
    }

    fn phi(self) -> Check {
        let mut inputs = self.operands.iter().filter_map(|operand| operand.reg());
        require!(
            inputs.all(|reg| self.function.ty(reg) == self.ty(0)),
            "the phi's values differ in type"
        );
        Ok(())
    }

    fn intrinsic(self) -> Check {
        let name = self.operands.get(self.function.result_count(self.inst));
        require!(
            matches!(name, Some(Operand::Intrinsic(_))),
            "the first input must be `intrinsic(@name)`"
        );
        Ok(())
    }
}

/// The size of a numbered general or floating-point register.
fn physical_bits(name: &str) -> Option<u32> {
    match name.as_bytes() {
        [letter, b'0'..=b'9'] | [letter, b'0'..=b'9', b'0'..=b'9'] => match letter {
            b'b' => Some(8),
            b'h' => Some(16),
            b'w' | b's' => Some(32),
            b'x' | b'd' => Some(64),
            b'q' => Some(128),
            _ => None,
        },
        _ => None,
    }
}
