//! `G_MEMCPY`, `G_MEMMOVE` and `G_MEMSET` of a known length, as loads and stores.

mod plan;

use gisel_combiner::prelude::*;
use gisel_mir::MemOperand;

use plan::{Piece, Plan};

/// `memcpy(d, s, N)` → a few loads and stores, and likewise the others, if `N` is at most `max_bytes`
pub fn expand(view: &View, call: Inst, max_bytes: u64) -> Option<Rewrite> {
    let bytes = view.int_through(view.src(call, 2))?.to_u64()?;
    if bytes == 0 {
        return erase_root();
    }
    require(bytes <= max_bytes)?;
    let plan = Plan::new(view, call, bytes)?;
    replace_root(move |r| {
        if let Some((slot, align)) = plan.realigned {
            r.raise_stack_align(slot, align);
        }
        r.without_cse(|r| match r.opcode(call) {
            Opcode::Memset => fill(r, call, &plan.pieces),
            Opcode::Memmove => load_all_then_store(r, call, &plan.pieces),
            _ => copy(r, call, &plan.pieces),
        });
    })
}

/// One end of a move.
#[derive(Clone, Copy)]
struct End {
    base: Reg,
    access: MemOperand,
}

impl End {
    fn of(view: &View, call: Inst, index: usize) -> Self {
        Self { base: view.src(call, index), access: view.mem_operands(call)[index] }
    }

    fn offset(self, r: &mut Rewriter, piece: Piece) -> Option<Reg> {
        (piece.offset != 0).then(|| r.build_int(Ty::scalar(r.ty(self.base).bits()), piece.offset))
    }

    fn address(self, r: &mut Rewriter, offset: Option<Reg>) -> Reg {
        let Some(offset) = offset else { return self.base };
        r.build_flagged(
            Opcode::PtrAdd,
            r.ty(self.base),
            [self.base, offset],
            Flags::NUW | Flags::INBOUNDS,
        )
    }

    fn load(self, r: &mut Rewriter, piece: Piece, offset: Option<Reg>) -> Reg {
        let address = self.address(r, offset);
        r.build_load(Opcode::Load, piece.ty, address, self.access.part(piece.offset, piece.ty))
    }

    fn store(self, r: &mut Rewriter, piece: Piece, offset: Option<Reg>, value: Reg) {
        let address = self.address(r, offset);
        r.build_store(value, address, self.access.part(piece.offset, piece.ty));
    }
}

fn copy(r: &mut Rewriter, call: Inst, pieces: &[Piece]) {
    let (dst, src) = (End::of(r, call, 0), End::of(r, call, 1));
    for &piece in pieces {
        let offset = src.offset(r, piece);
        let value = src.load(r, piece, offset);
        dst.store(r, piece, offset, value);
    }
}

fn load_all_then_store(r: &mut Rewriter, call: Inst, pieces: &[Piece]) {
    let (dst, src) = (End::of(r, call, 0), End::of(r, call, 1));
    let mut values = Vec::new();
    for &piece in pieces {
        let offset = src.offset(r, piece);
        values.push(src.load(r, piece, offset));
    }
    for (&piece, value) in pieces.iter().zip(values) {
        let offset = dst.offset(r, piece);
        dst.store(r, piece, offset, value);
    }
}

fn fill(r: &mut Rewriter, call: Inst, pieces: &[Piece]) {
    let (dst, byte, widest) = (End::of(r, call, 0), r.src(call, 1), pieces[0].ty);
    let pattern = repeat_byte(r, byte, widest);
    for &piece in pieces {
        let value = match piece.ty {
            ty if ty == widest => pattern,
            ty if widest.is_vector() => repeat_byte(r, byte, ty),
            ty => r.build(Opcode::Trunc, ty, [pattern]),
        };
        let offset = dst.offset(r, piece);
        dst.store(r, piece, offset, value);
    }
}

/// A value of `ty` with `byte` in each of its bytes.
fn repeat_byte(r: &mut Rewriter, byte: Reg, ty: Ty) -> Reg {
    let bits = ty.scalar_bits();
    let ones = ApInt::from_u128(bits, u128::MAX / 0xff);
    if let Some(known) = r.int_through(byte).filter(|known| !ty.is_vector() || known.is_zero()) {
        return r.build_constant(ty, known.trunc(8).zext(bits) * ones);
    }
    // LLVM builds this even for a single byte, and then does not use it.
    let widened = r.build_resize(Opcode::Zext, ty.element(), byte);
    if bits == 8 {
        return byte;
    }
    let ones = r.build_constant(ty.element(), ones);
    let repeated = r.build(Opcode::Mul, ty.element(), [widened, ones]);
    if ty.is_vector() { r.build_splat(ty, repeated) } else { repeated }
}
