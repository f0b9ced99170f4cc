//! Cuts a block of memory into pieces that one store each can write.

use gisel_combiner::BlockMove;
use gisel_combiner::prelude::*;
use gisel_mir::{Function, StackSlot};

pub(super) struct Plan {
    /// From the widest to the narrowest. The last may overlap the one before it.
    pub pieces: Vec<Piece>,
    /// The destination's stack object and the alignment that it should have.
    pub realigned: Option<(StackSlot, u64)>,
}

#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub offset: i64,
    pub ty: Ty,
}

impl Plan {
    /// Fails if the move would take more stores than the target allows.
    pub fn new(view: &View, call: Inst, bytes: u64) -> Option<Self> {
        let (opcode, accesses) = (view.opcode(call), view.mem_operands(call));
        let align = accesses.iter().map(|access| access.base_align).min()?;
        let slot = movable_slot(view, view.src(call, 0));
        let src_align = accesses.get(1).map(|source| source.base_align);
        let operation = BlockMove::new(bytes, slot.is_none().then_some(align), src_align);
        // LLVM looks at the source of a plain copy, and at the destination of an inline one.
        let telling =
            if opcode == Opcode::MemcpyInline { accesses.first() } else { accesses.last() };
        let may_overlap = opcode != Opcode::Memmove && !telling?.is_volatile();
        let limit = match opcode {
            // Each piece takes five instructions.
            Opcode::MemcpyInline => Function::MAX_INSTS / 5,
            _ => view.target().block_move_limit(opcode),
        };
        let pieces = cut(view, &operation, may_overlap, limit)?;
        let natural = u64::from(pieces[0].ty.bytes());
        Some(Self {
            pieces,
            realigned: slot.filter(|_| natural > align).map(|slot| (slot, natural)),
        })
    }
}

/// The stack object at `address`, if the function is free to place it.
fn movable_slot(view: &View, address: Reg) -> Option<StackSlot> {
    match view.operands(view.source_with(address, Opcode::FrameIndex)?)[1] {
        Operand::Stack(slot) if !view.stack_object(slot).is_fixed => Some(slot),
        _ => None,
    }
}

fn cut(view: &View, operation: &BlockMove, may_overlap: bool, limit: usize) -> Option<Vec<Piece>> {
    let target = view.target();
    let mut ty = target.block_move_type(operation).unwrap_or_else(|| {
        let forbids =
            |align| align < 8 && target.misaligned_access_is_fast(Ty::S64, align).is_none();
        // LLVM means to halve the type here, but goes straight to a byte.
        if operation.dst_align.is_some_and(forbids) { Ty::S8 } else { Ty::S64 }
    });
    let is_fast =
        |ty| target.misaligned_access_is_fast(ty, operation.dst_align.unwrap_or(1)) == Some(true);
    require(operation.size / u64::from(ty.bytes()) <= limit as u64)?;
    let mut pieces = Vec::new();
    let mut left = operation.size;
    while left > 0 {
        while u64::from(ty.bytes()) > left {
            // After a vector, LLVM skips 64 bits.
            let narrower = if ty.is_vector() { Ty::S32 } else { Ty::scalar(ty.bits() / 2) };
            if may_overlap
                && !pieces.is_empty()
                && u64::from(narrower.bytes()) < left
                && is_fast(ty)
            {
                left = ty.bytes().into();
            } else {
                ty = narrower;
            }
        }
        pieces.push(Piece { offset: (operation.size - left) as i64, ty });
        left -= u64::from(ty.bytes());
    }
    (pieces.len() <= limit).then_some(pieces)
}
