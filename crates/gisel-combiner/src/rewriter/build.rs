//! Short ways to build the common instructions. Each takes a type or a register for its result, and
//! returns the register that holds it.

use gisel_mir::{ApInt, Flags, Float, MemOperand, Opcode, Operand, Predicate, Reg};
use smallvec::SmallVec;

use crate::{Dst, Rewriter};

impl Rewriter<'_> {
    /// An instruction with one result, whose inputs are registers: `r.build(Add, ty, [x, y])`.
    #[inline]
    pub fn build(
        &mut self,
        opcode: Opcode,
        dst: impl Into<Dst>,
        inputs: impl IntoIterator<Item = Reg>,
    ) -> Reg {
        self.build_flagged(opcode, dst, inputs, Flags::empty())
    }

    /// The same, with flags.
    #[inline]
    pub fn build_flagged(
        &mut self,
        opcode: Opcode,
        dst: impl Into<Dst>,
        inputs: impl IntoIterator<Item = Reg>,
        flags: Flags,
    ) -> Reg {
        let mut operands = SmallVec::<[Operand; 4]>::new();
        inputs.into_iter().for_each(|input| operands.push(input.into()));
        let inst = self.emit(opcode, &[dst.into()], &operands, flags);
        self.dst(inst)
    }

    /// A `COPY`.
    pub fn build_copy(&mut self, dst: impl Into<Dst>, src: Reg) -> Reg {
        self.build(Opcode::Copy, dst, [src])
    }

    /// A `G_IMPLICIT_DEF`.
    pub fn build_undef(&mut self, dst: impl Into<Dst>) -> Reg {
        self.build(Opcode::ImplicitDef, dst, [])
    }

    /// An integer, sign-extended or truncated to fit, in every lane.
    #[inline]
    pub fn build_int(&mut self, dst: impl Into<Dst>, value: i64) -> Reg {
        let dst = dst.into();
        self.build_constant(dst, ApInt::signed(self.ty_of(dst).scalar_bits(), value))
    }

    /// An integer of a lane's width, in every lane.
    #[inline]
    pub fn build_constant(&mut self, dst: impl Into<Dst>, value: ApInt) -> Reg {
        let value = Operand::Int(self.view.function.intern_int(value));
        self.build_in_every_lane(Opcode::Constant, dst.into(), value)
    }

    /// A floating-point number, in every lane.
    pub fn build_float(&mut self, dst: impl Into<Dst>, value: Float) -> Reg {
        let value = Operand::Float(self.view.function.intern_float(value));
        self.build_in_every_lane(Opcode::Fconstant, dst.into(), value)
    }

    fn build_in_every_lane(&mut self, opcode: Opcode, dst: Dst, value: Operand) -> Reg {
        let ty = self.ty_of(dst);
        let scalar = if ty.is_vector() { ty.element().into() } else { dst };
        let constant = self.share(opcode, &[scalar], &[value], Flags::empty());
        if !ty.is_vector() {
            return self.dst(constant);
        }
        // LLVM's plain builder forgets to drop the location of a vector's element.
        if !self.is_sharing() {
            self.view.function.set_debug_loc(constant, self.debug_loc);
        }
        self.build_splat(dst, self.dst(constant))
    }

    /// A `G_VSCALE`. Like a constant, it has no source location.
    pub fn build_vscale(&mut self, dst: impl Into<Dst>, multiplier: ApInt) -> Reg {
        let multiplier = Operand::Int(self.view.function.intern_int(multiplier));
        let inst = self.insert(Opcode::Vscale, &[dst.into()], &[multiplier], Flags::empty());
        self.view.function.set_debug_loc(inst, None);
        self.dst(inst)
    }

    /// A vector of one integer for each lane.
    pub fn build_constant_vector(
        &mut self,
        dst: impl Into<Dst>,
        lanes: impl IntoIterator<Item = ApInt>,
    ) -> Reg {
        let dst = dst.into();
        let element = self.ty_of(dst).element();
        let lanes: Vec<_> =
            lanes.into_iter().map(|lane| self.build_constant(element, lane)).collect();
        self.build(Opcode::BuildVector, dst, lanes)
    }

    /// A vector with `scalar` in every lane.
    pub fn build_splat(&mut self, dst: impl Into<Dst>, scalar: Reg) -> Reg {
        let dst = dst.into();
        match self.ty_of(dst) {
            ty if ty.is_scalable() => self.build(Opcode::SplatVector, dst, [scalar]),
            ty => self.build(Opcode::BuildVector, dst, (0..ty.lanes()).map(|_| scalar)),
        }
    }

    /// `src` with every bit flipped.
    pub fn build_not(&mut self, dst: impl Into<Dst>, src: Reg) -> Reg {
        let dst = dst.into();
        let ones = self.build_int(self.ty_of(dst), -1);
        self.build(Opcode::Xor, dst, [src, ones])
    }

    /// Zero minus `src`.
    pub fn build_neg(&mut self, dst: impl Into<Dst>, src: Reg) -> Reg {
        let dst = dst.into();
        let zero = self.build_int(self.ty_of(dst), 0);
        self.build(Opcode::Sub, dst, [zero, src])
    }

    /// A `G_ICMP` or `G_FCMP`, as `predicate` needs.
    pub fn build_compare(
        &mut self,
        predicate: Predicate,
        dst: impl Into<Dst>,
        [x, y]: [Reg; 2],
        flags: Flags,
    ) -> Reg {
        let opcode = if predicate.is_integer() { Opcode::Icmp } else { Opcode::Fcmp };
        let inst = self.emit(opcode, &[dst.into()], &[predicate.into(), x.into(), y.into()], flags);
        self.dst(inst)
    }

    /// A `G_SEXT_INREG` from `bits` bits.
    pub fn build_sext_inreg(&mut self, dst: impl Into<Dst>, src: Reg, bits: u32) -> Reg {
        let inputs = [src.into(), Operand::Imm(bits.into())];
        let inst = self.emit(Opcode::SextInreg, &[dst.into()], &inputs, Flags::empty());
        self.dst(inst)
    }

    /// An `extension` if `dst` is wider than `src`, a `G_TRUNC` if narrower, or else a `COPY`.
    pub fn build_resize(&mut self, extension: Opcode, dst: impl Into<Dst>, src: Reg) -> Reg {
        let dst = dst.into();
        let opcode = match self.ty_of(dst).bits().cmp(&self.ty(src).bits()) {
            std::cmp::Ordering::Greater => extension,
            std::cmp::Ordering::Less => Opcode::Trunc,
            std::cmp::Ordering::Equal => Opcode::Copy,
        };
        self.build(opcode, dst, [src])
    }

    /// A `G_LOAD`, `G_ZEXTLOAD` or `G_SEXTLOAD`.
    pub fn build_load(
        &mut self,
        opcode: Opcode,
        dst: impl Into<Dst>,
        address: Reg,
        access: MemOperand,
    ) -> Reg {
        let load = self.insert(opcode, &[dst.into()], &[address.into()], Flags::empty());
        self.view.function.set_mem_operands(load, &[access]);
        self.dst(load)
    }

    /// A `G_STORE`.
    pub fn build_store(&mut self, value: Reg, address: Reg, access: MemOperand) {
        let store =
            self.insert(Opcode::Store, &[], &[value.into(), address.into()], Flags::empty());
        self.view.function.set_mem_operands(store, &[access]);
    }
}
