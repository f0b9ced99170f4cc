//! What AArch64's legalizer leaves alone.
//!
//! The tables hold the opcodes of `tests/data/legality.txt`, LLVM's recorded answers, and call any
//! other opcode illegal. They tell illegal instructions apart only where a rule does.

mod accesses;

use gisel_combiner::{Action, Query};
use gisel_mir::{Opcode, Ty};
use gisel_subtarget::{Feature, Subtarget};

use crate::types::*;

/// The legalizer's first step.
pub(crate) fn action(subtarget: &Subtarget, query: &Query<'_>) -> Action {
    let [a, b] = [0, 1].map(|index| query.types.get(index).copied().unwrap_or_default());
    let opcode = query.opcode;
    // Without NEON the legalizer has no rules of its own, and one default.
    if !subtarget.has(Feature::NEON) || !subtarget.has(Feature::FP_ARMV8) {
        let is_legal = opcode == Opcode::Trunc && a.is_scalar() && b.is_scalar();
        return if is_legal { Action::Legal } else { Action::Other };
    }
    let is_legal = match query.memory {
        Some(access) => accesses::is_legal(opcode, [a, b], access),
        None => is_legal(subtarget, opcode, a, b),
    };
    match opcode {
        _ if is_legal => Action::Legal,
        Opcode::Sbfx | Opcode::Ubfx if is_word(a) && b == a => Action::Custom,
        Opcode::Mul if is_widened(a) => Action::WidenScalar,
        _ => Action::Other,
    }
}

/// Whether an instruction whose first two types are `a` and `b` is legal.
fn is_legal(subtarget: &Subtarget, opcode: Opcode, a: Ty, b: Ty) -> bool {
    use Opcode::*;
    let has = |feature| subtarget.has(feature);
    let is_sve = |ty| has(Feature::SVE) && is_packed_scalable(ty);
    let is_float = |ty: Ty| {
        (is_word(ty) || is_neon(ty) || ty == S16)
            && ty.scalar_bits() >= if has(Feature::FULLFP16) { 16 } else { 32 }
    };
    match opcode {
        Constant => matches!(a, S8 | S16 | S32 | S64 | P0),
        Fconstant => matches!(a, S16 | S32 | S64 | S128),
        ImplicitDef | Freeze => {
            is_neon(a) || matches!(a, S8 | S16 | S32 | S64 | P0 | V2S8 | V4S8 | V2S16 | V2P0)
        }

        Add | Sub | And | Or | Xor => is_word(a) || is_neon(a) || is_sve(a),
        Mul => is_word(a) || is_neon(a),
        Sdiv | Udiv => is_word(a),
        Smulh | Umulh => matches!(a, S64 | V16S8 | V8S16 | V4S32),
        Smin | Smax | Umin | Umax => has_narrow_lanes(a) || (has(Feature::CSSC) && is_word(a)),
        Abs => is_neon(a) || a == V2P0 || (has(Feature::CSSC) && is_word(a)),
        Abds | Abdu => has_narrow_lanes(a),
        Uaddsat | Saddsat | Usubsat | Ssubsat => is_neon(a) || is_sve(a),
        Uaddo | Saddo | Usubo | Ssubo | Uadde | Sadde | Usube | Ssube => is_word(a) && b == S32,

        Shl | Lshr | Ashr => (is_word(a) && b == S64) || (is_neon(a) && b == a),
        Rotr => is_word(a) && b == S64,
        SextInreg => is_word(a) || is_neon(a) || a == V2P0,
        Bswap => is_word(a) || (is_neon(a) && a.element() != S8),
        Bitreverse => matches!(a, S32 | S64 | V8S8 | V16S8),
        Ctlz => b == a && (is_word(a) || has_narrow_lanes(a)),
        Ctpop => b == a && (matches!(a, V8S8 | V16S8) || (has(Feature::CSSC) && is_word(a))),

        Icmp => a == S32 && matches!(b, S32 | S64 | P0),
        Fcmp => is_float(b) && a == if b.is_vector() { b } else { S32 },
        Select => matches!(a, S32 | S64 | P0) && b == S32,

        Fadd | Fsub | Fmul | Fdiv | Fma | Fneg | Fabs | Fsqrt => is_float(a),
        Fminnum | Fmaxnum | Fminimum | Fmaximum => is_float(a),
        Fpext => is_float_extension(a, b),
        Fptrunc => is_float_extension(b, a),
        FptosiSat | FptouiSat => is_float(b) && (a == b || (is_word(a) && b.is_scalar())),

        Zext | Sext | Anyext => {
            let is_whole =
                |ty: Ty| !ty.is_scalable() && ty.bits() >= 8 && ty.bits().is_power_of_two();
            doubles_lanes(a, b) || (!a.is_vector() && is_whole(a) && a.bits() <= 64 && is_whole(b))
        }
        Trunc => is_legal_truncation(a, b),
        TruncSsatS | TruncSsatU | TruncUsatU => doubles_lanes(b, a),
        PtrAdd | Inttoptr => matches!((a, b), (P0, S64) | (V2P0, V2S64)),
        Ptrtoint => matches!((a, b), (S64, P0) | (V2S64, V2P0)),
        Bitcast => {
            let is_held = |ty| is_neon(ty) || matches!(ty, S32 | S64 | S128 | V4S8 | V2S16 | V2P0);
            a.bits() == b.bits() && is_held(a) && is_held(b)
        }

        MergeValues => is_legal_split(a, b),
        UnmergeValues => is_legal_split(b, a),
        BuildVector => (is_neon(a) || a == V2P0) && b == a.element(),
        ConcatVectors => matches!((a, b), (V16S8, V8S8) | (V8S16, V4S16) | (V4S32, V2S32)),
        ShuffleVector => is_neon(a) && b == a,
        SplatVector => is_sve(a) && is_word(b) && b == a.element(),
        _ => false,
    }
}

fn is_float_extension(wide: Ty, narrow: Ty) -> bool {
    matches!((wide, narrow), (S32 | S64, S16) | (S64, S32) | (V4S32, V4S16) | (V2S64, V2S32))
}

fn is_legal_split(whole: Ty, part: Ty) -> bool {
    !whole.is_scalable()
        && !part.is_scalable()
        && matches!((whole.bits(), part.bits()), (32 | 64 | 128, 8 | 16 | 32 | 64))
}

/// A truncation is legal unless the legalizer knows how to improve it.
fn is_legal_truncation(narrow: Ty, wide: Ty) -> bool {
    if !narrow.is_vector() {
        return true;
    }
    let has_odd_length = match narrow.element() {
        _ if narrow.is_scalable() => false,
        S8 | S16 | S32 => narrow.bits() != 64,
        _ => !narrow.lanes().is_power_of_two(),
    };
    let takes_steps = wide.bits() > 128 && 2 * narrow.scalar_bits() <= wide.scalar_bits();
    !wide.is_scalable() && narrow.scalar_bits() >= 8 && !has_odd_length && !takes_steps
}

/// Whether arithmetic on `ty` begins by widening it, or its lanes.
fn is_widened(ty: Ty) -> bool {
    let least_bits = match ty.lanes() {
        1 | 2 => 32,
        3 | 4 => 16,
        5..=16 => 8,
        _ => 0,
    };
    (ty.is_scalar() && !ty.bits().is_power_of_two())
        || (!ty.is_scalable() && ty.scalar_bits() < least_bits)
}
