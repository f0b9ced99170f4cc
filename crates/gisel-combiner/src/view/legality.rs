//! What a rule may build.

use gisel_mir::{MemOperand, Opcode, Ty};

use crate::{Action, Query, Stage, View};

impl View<'_> {
    /// Whether the legalizer has yet to run, which LLVM also says in [`Stage::Lowering`].
    #[inline]
    pub fn is_before_legalizer(&self) -> bool {
        self.stage() != Stage::PostLegalizer
    }

    /// The legalizer's first step. A question without an answer makes the pass fail.
    pub fn legality(&self, query: &Query<'_>) -> Action {
        self.target().legality(query).unwrap_or_else(|question| {
            self.unanswered.get_or_init(|| question);
            Action::Other
        })
    }

    /// Whether the legalizer would leave such an instruction alone (`isLegal`).
    pub fn is_legal(&self, opcode: Opcode, types: &[Ty]) -> bool {
        self.legality(&Query::new(opcode, types)) == Action::Legal
    }

    /// Whether it is legal, or the legalizer has yet to run (`isLegalOrBeforeLegalizer`).
    #[inline]
    pub fn may_build(&self, opcode: Opcode, types: &[Ty]) -> bool {
        self.is_before_legalizer() || self.is_legal(opcode, types)
    }

    /// The same, for a load or store.
    #[inline]
    pub fn may_build_access(&self, opcode: Opcode, types: &[Ty], access: &MemOperand) -> bool {
        self.is_before_legalizer()
            || self.legality(&Query::new(opcode, types).accessing(access)) == Action::Legal
    }

    /// The same, for a constant or a vector of them (`isConstantLegalOrBeforeLegalizer`).
    pub fn may_build_constant(&self, ty: Ty) -> bool {
        (!ty.is_vector() || self.may_build(Opcode::BuildVector, &[ty, ty.element()]))
            && self.may_build(Opcode::Constant, &[ty.element()])
    }
}
