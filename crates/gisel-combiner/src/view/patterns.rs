//! Walks from a register to its definition, or to its users.
//!
//! LLVM's C++ matchers mostly take the `def` of a register. Its declarative patterns take the
//! `source`, which looks through copies.

use gisel_mir::{Block, Inst, Opcode, Point, Reg, Traits};

use crate::View;
use crate::effort::Meter;

impl View<'_> {
    /// The opcode that writes `reg`.
    #[inline(always)]
    pub fn def_opcode(&self, reg: Reg) -> Option<Opcode> {
        self.def(reg).map(|_| self.written_by(reg))
    }

    /// The definition of `reg`, if it has `opcode`.
    #[inline(always)]
    pub fn def_with(&self, reg: Reg, opcode: Opcode) -> Option<Inst> {
        if self.written_by(reg) == opcode { self.def(reg) } else { None }
    }

    /// The inputs of the definition of `reg`, if it has `opcode`:
    /// `let [x, y] = view.def_srcs(sum, Opcode::Add)?;`
    #[inline(always)]
    pub fn def_srcs<const N: usize>(&self, reg: Reg, opcode: Opcode) -> Option<[Reg; N]> {
        self.def_with(reg, opcode).map(|def| self.srcs(def))
    }

    /// The register that `reg` is a copy of, through typed copies and `G_ASSERT_` hints.
    #[inline(always)]
    pub fn source_reg(&self, reg: Reg) -> Reg {
        if is_copy_or_hint(self.written_by(reg)) { self.source_behind_copy(reg) } else { reg }
    }

    fn source_behind_copy(&self, mut reg: Reg) -> Reg {
        while let Some(def) = self.def(reg).filter(|def| is_copy_or_hint(self.opcode(*def)))
            && self.ty(self.reg(def, 1)).is_valid()
        {
            reg = self.reg(def, 1);
        }
        reg
    }

    /// The definition of [`Self::source_reg`].
    #[inline(always)]
    pub fn source(&self, reg: Reg) -> Option<Inst> {
        self.def(self.source_reg(reg))
    }

    /// As [`Self::def_with`], through copies.
    #[inline(always)]
    pub fn source_with(&self, reg: Reg, opcode: Opcode) -> Option<Inst> {
        self.def_with(self.source_reg(reg), opcode)
    }

    /// As [`Self::def_srcs`], through copies.
    #[inline(always)]
    pub fn source_srcs<const N: usize>(&self, reg: Reg, opcode: Opcode) -> Option<[Reg; N]> {
        self.def_srcs(self.source_reg(reg), opcode)
    }

    /// Whether `a` and `b` are copies of one register, as a name that a pattern repeats requires.
    #[inline]
    pub fn is_same_source(&self, a: Reg, b: Reg) -> bool {
        self.source_reg(a) == self.source_reg(b)
    }

    /// The elements of a `G_BUILD_VECTOR`, through copies, or else `reg` itself.
    #[inline]
    pub fn lane_regs(&self, reg: Reg) -> impl Iterator<Item = Reg> {
        let vector = self.source_with(reg, Opcode::BuildVector);
        let lanes = vector.into_iter().flat_map(|vector| self.inputs(vector));
        lanes.chain(vector.is_none().then_some(reg))
    }

    /// Whether `reg` is a `G_IMPLICIT_DEF`, through copies.
    #[inline(always)]
    pub fn is_undef(&self, reg: Reg) -> bool {
        self.source_with(reg, Opcode::ImplicitDef).is_some()
    }

    /// The instructions that read `reg`, in the order of its use list. As in LLVM, an instruction
    /// is repeated if its uses are not adjacent there.
    #[inline]
    pub fn users(&self, reg: Reg) -> impl Iterator<Item = Inst> + Clone {
        let mut last = None;
        let users = self.all_uses(reg).map(|used| used.inst);
        users.filter(move |user| !self.is_debug(*user) && last.replace(*user) != Some(*user))
    }

    /// The instruction that reads `reg`, if there is exactly one.
    #[inline]
    pub fn only_user(&self, reg: Reg) -> Option<Inst> {
        // A policy must hear of the same reads whichever way is taken.
        if !self.logs_reads {
            return self.function.only_user(reg);
        }
        let mut users = self.users(reg);
        self.meter.charging(Meter::NOBODY, || users.next().filter(|_| users.next().is_none()))
    }

    /// The first place in `block` that is below its phis.
    pub fn point_after_phis(&self, block: Block) -> Point {
        Point { block, before: self.insts_in(block).find(|inst| !self.opcode(*inst).is_phi()) }
    }

    /// Whether `inst` names a block other than the next in the layout.
    #[inline]
    pub fn jumps(&self, inst: Inst) -> bool {
        let next = self.next_block(self.block_of(inst));
        self.operands(inst).iter().any(|it| it.block().is_some_and(|target| Some(target) != next))
    }

    /// Whether a load must not be moved across `inst`.
    pub fn is_load_barrier(&self, inst: Inst) -> bool {
        self.traits(inst).intersects(Traits::STORES | Traits::CALL | Traits::SIDE_EFFECTS)
    }
}

#[inline(always)]
fn is_copy_or_hint(opcode: Opcode) -> bool {
    opcode == Opcode::Copy || opcode.is_hint()
}
