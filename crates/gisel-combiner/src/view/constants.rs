//! The ways in which a register can be seen to hold a constant. LLVM has several, and which one a
//! rule uses decides where it fires.

use gisel_mir::{ApInt, Float, FloatFormat, Inst, Opcode, Operand, Reg};
use gisel_pattern::Value;
use smallvec::SmallVec;

use crate::View;

impl View<'_> {
    /// The value of `reg`, if its definition is a `G_CONSTANT` (`getIConstantVRegVal`).
    #[inline(always)]
    pub fn int(&self, reg: Reg) -> Option<&ApInt> {
        match self.operands(self.def_with(reg, Opcode::Constant)?)[1] {
            Operand::Int(id) => Some(self.int_value(id)),
            _ => None,
        }
    }

    /// The same, signed, if its type has at most 64 bits (`getIConstantVRegSExtVal`).
    #[inline]
    pub fn small_int(&self, reg: Reg) -> Option<i64> {
        self.int(reg).filter(|value| value.bits() <= 64)?.to_i64()
    }

    /// The value of `reg`, if its definition is a `G_FCONSTANT` (`getConstantFPVRegVal`).
    #[inline]
    pub fn float(&self, reg: Reg) -> Option<Float> {
        match self.operands(self.def_with(reg, Opcode::Fconstant)?)[1] {
            Operand::Float(id) => Some(self.float_value(id)),
            _ => None,
        }
    }

    /// The multiplier of `reg`, if its definition is a `G_VSCALE`.
    #[inline]
    pub fn vscale(&self, reg: Reg) -> Option<&ApInt> {
        match self.operands(self.def_with(reg, Opcode::Vscale)?)[1] {
            Operand::Int(id) => Some(self.int_value(id)),
            _ => None,
        }
    }

    /// The bits of `reg`, if its definition is either kind of constant.
    pub fn constant_bits(&self, reg: Reg) -> Option<ApInt> {
        let float =
            || self.float(reg).map(|float| ApInt::from_u128(self.ty(reg).bits(), float.bits));
        self.int(reg).cloned().or_else(float)
    }

    /// The value of a `G_CONSTANT`, seen through copies, truncations, zero and sign extensions and
    /// `G_INTTOPTR` (`getIConstantVRegValWithLookThrough`).
    #[inline(always)]
    pub fn int_through(&self, reg: Reg) -> Option<ApInt> {
        match self.written_by(reg) {
            Opcode::Constant => self.int(reg).cloned(),
            opcode if keeps_constants(opcode) => self.int_behind_cast(reg),
            _ => None,
        }
    }

    fn int_behind_cast(&self, reg: Reg) -> Option<ApInt> {
        let behind = self.written_by(self.reg(self.def(reg)?, 1));
        if behind != Opcode::Constant && !keeps_constants(behind) {
            return None;
        }
        let (value, origin) = self.constant_through(reg, false)?;
        self.int(origin).map(|_| value)
    }

    /// The bits of a `G_FCONSTANT` behind the same instructions, read in the IEEE format of their
    /// size, so that a `bfloat` is taken for a `half` (`getFConstantVRegValWithLookThrough`).
    pub fn float_through(&self, reg: Reg) -> Option<Float> {
        let (value, origin) = self.constant_through(reg, false)?;
        let written = self.float(origin)?;
        let format = FloatFormat::of_size(value.bits());
        Some(format.map_or(written, |format| Float { format, bits: value.low_u128() }))
    }

    /// The bits of either kind of constant behind the same instructions, and the register that the
    /// constant defines (`getAnyConstantVRegValWithLookThrough`).
    pub fn constant_through(&self, mut reg: Reg, through_anyext: bool) -> Option<(ApInt, Reg)> {
        let mut casts = SmallVec::<[Inst; 4]>::new();
        loop {
            let def = self.def(reg)?;
            match self.opcode(def) {
                Opcode::Constant | Opcode::Fconstant => break,
                Opcode::Copy | Opcode::Inttoptr => {}
                Opcode::Trunc | Opcode::Zext | Opcode::Sext => casts.push(def),
                Opcode::Anyext if through_anyext => casts.push(def),
                _ => return None,
            }
            reg = self.reg(def, 1);
        }
        let cast = |value: ApInt, cast: &Inst| match self.opcode(*cast) {
            Opcode::Zext => value.zext(self.dst_ty(*cast).bits()),
            _ => value.sext(self.dst_ty(*cast).bits()),
        };
        Some((casts.iter().rev().fold(self.constant_bits(reg)?, cast), reg))
    }

    /// What [`Self::constant_through`] finds in every lane of a built or concatenated vector
    /// (`getAnyConstantSplat`).
    pub fn constant_splat(&self, vector: Reg, skips_undef: bool) -> Option<(ApInt, Reg)> {
        if !self.ty(vector).is_vector() {
            return None;
        }
        let def = self.source(vector)?;
        let element = |reg| match self.opcode(def) {
            // Each level at least halves the lanes, so this recurs at most 16 deep.
            Opcode::ConcatVectors => self.constant_splat(reg, skips_undef),
            _ => self.constant_through(reg, true),
        };
        if !matches!(
            self.opcode(def),
            Opcode::BuildVector | Opcode::BuildVectorTrunc | Opcode::ConcatVectors
        ) {
            return None;
        }
        let is_skipped = |reg| skips_undef && self.def_with(reg, Opcode::ImplicitDef).is_some();
        let mut elements = self.inputs(def).filter(|reg| !is_skipped(*reg)).map(element);
        let first = elements.next()??;
        elements.all(|other| other.is_some_and(|other| other.0 == first.0)).then_some(first)
    }

    /// The `G_CONSTANT` behind every lane (`getIConstantSplatVal`). It is given as it stands there,
    /// so casts on the way can make its width differ from a lane's.
    #[inline]
    pub fn int_splat(&self, vector: Reg) -> Option<&ApInt> {
        self.ty(vector).is_vector().then(|| self.int(self.constant_splat(vector, false)?.1))?
    }

    /// The `G_FCONSTANT` behind every lane (`getFConstantSplat`).
    pub fn float_splat(&self, vector: Reg, skips_undef: bool) -> Option<Float> {
        self.float(self.constant_splat(vector, skips_undef)?.1)
    }

    /// Whether every lane holds `value`, read as signed (`isBuildVectorConstantSplat`).
    pub fn is_splat_of(&self, vector: Reg, value: i64, skips_undef: bool) -> bool {
        self.constant_splat(vector, skips_undef)
            .is_some_and(|(lane, _)| lane.to_i64() == Some(value))
    }

    /// Whether `reg` is a `G_CONSTANT` or a splat of `value`, read as signed
    /// (`m_SpecificICstOrSplat`).
    #[inline]
    pub fn is_int_or_splat_of(&self, reg: Reg, value: i64) -> bool {
        self.int(reg).and_then(ApInt::to_i64) == Some(value) || self.is_splat_of(reg, value, false)
    }

    /// [`Self::int`], or else [`Self::int_splat`] (`m_ICstOrSplat`).
    #[inline]
    pub fn int_or_splat(&self, reg: Reg) -> Option<&ApInt> {
        self.int(reg).or_else(|| self.int_splat(reg))
    }

    /// [`Self::int_through`], or else a splat of at most 64 bits, resized to a lane
    /// (`isConstantOrConstantSplatVector`).
    #[inline]
    pub fn int_through_or_splat(&self, reg: Reg) -> Option<ApInt> {
        let splat = || self.int_splat(reg).filter(|value| value.bits() <= 64);
        self.int_through(reg).or_else(|| Some(splat()?.sext(self.ty(reg).scalar_bits())))
    }

    /// False only if none of the ways above would see such a `value` in `reg`.
    #[inline(always)]
    pub fn may_be_constant(&self, reg: Reg, value: Value) -> bool {
        match self.int(reg) {
            Some(int) => value == Value::Int || value.includes(int.kinds()),
            None => self.may_hide_constant(reg, value),
        }
    }

    #[inline(never)]
    fn may_hide_constant(&self, reg: Reg, value: Value) -> bool {
        let mut behind = self.source_reg(reg);
        match self.written_by(behind) {
            Opcode::Constant => self.int(behind).is_some_and(|int| value.includes(int.kinds())),
            Opcode::Fconstant => value == Value::Float,
            mut opcode => {
                while let Some(cast) = self.def(behind).filter(|_| Value::CASTS.contains(&opcode)) {
                    behind = self.source_reg(self.reg(cast, 1));
                    opcode = self.written_by(behind);
                }
                matches!(opcode, Opcode::Constant | Opcode::Fconstant)
                    || Value::VECTORS.contains(&opcode)
            }
        }
    }

    /// The signed value of an operand that is an immediate or a typed integer.
    pub fn number(&self, operand: Operand) -> Option<i64> {
        match operand {
            Operand::Imm(value) => Some(value),
            Operand::Int(id) => self.int_value(id).to_i64(),
            _ => None,
        }
    }

    /// Whether `reg` matches a literal in one of LLVM's patterns, as the 0 in `(G_ADD $x, 0)` does.
    #[inline]
    pub fn is_literal(&self, reg: Reg, literal: i64) -> bool {
        let bits = self.ty(reg).scalar_bits();
        let equals =
            |value: &ApInt| bits <= 64 && value.to_i64() == ApInt::signed(bits, literal).to_i64();
        match self.int_through(reg) {
            Some(value) => equals(&value),
            None => self.int_splat(reg).is_some_and(equals),
        }
    }
}

#[inline(always)]
fn keeps_constants(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Copy | Opcode::Inttoptr | Opcode::Trunc | Opcode::Zext | Opcode::Sext)
}
