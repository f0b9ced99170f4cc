//! What the legalizer leaves alone, loads and stores apart.

use gisel_mir::Opcode::{self, *};
use gisel_mir::Ty;
use gisel_subtarget::Feature;

use super::Legalizer;
use crate::CodeModel;
use crate::types::*;

impl Legalizer<'_> {
    /// Whether an instruction with the types `a`, `b` and `c` is legal.
    pub(super) fn is_legal(self, opcode: Opcode, [a, b, c]: [Ty; 3]) -> bool {
        let is_sve = |ty| self.has(Feature::SVE) && is_packed_scalable(ty);
        let is_cssc = |ty| self.has(Feature::CSSC) && is_word(ty);
        let is_float = |ty: Ty| {
            (is_word(ty) || is_neon(ty) || ty == S16)
                && ty.scalar_bits() >= if self.has(Feature::FULLFP16) { 16 } else { 32 }
        };
        let converts = |int: Ty, float: Ty| {
            is_float(float) && if float.is_vector() { int == float } else { is_word(int) }
        };
        match opcode {
            Constant => matches!(a, S8 | S16 | S32 | S64 | P0),
            Fconstant => matches!(a, S16 | S32 | S64 | S128),
            ImplicitDef | Freeze | ConstantFoldBarrier => {
                is_neon(a) || matches!(a, S8 | S16 | S32 | S64 | P0 | V2S8 | V4S8 | V2S16 | V2P0)
            }
            Phi => is_neon(a) || matches!(a, S16 | S32 | S64 | P0 | V2P0),

            Add | Sub | And | Or | Xor => is_word(a) || is_neon(a) || is_sve(a),
            Mul => is_word(a) || is_neon(a),
            Sdiv | Udiv => is_word(a),
            Smulh | Umulh => matches!(a, S64 | V16S8 | V8S16 | V4S32),
            Smin | Smax | Umin | Umax => has_narrow_lanes(a) || is_cssc(a),
            Abs => is_neon(a) || a == V2P0 || is_cssc(a),
            Abds | Abdu | Uavgfloor | Uavgceil | Savgfloor | Savgceil => has_narrow_lanes(a),
            Uaddsat | Saddsat | Usubsat | Ssubsat => is_neon(a) || is_sve(a),
            Uaddo | Saddo | Usubo | Ssubo | Uadde | Sadde | Usube | Ssube => is_word(a) && b == S32,

            Shl | Lshr | Ashr => (is_word(a) && b == S64) || (is_neon(a) && b == a),
            Rotr => is_word(a) && b == S64,
            SextInreg => is_word(a) || is_neon(a) || a == V2P0,
            Bswap => is_word(a) || (is_neon(a) && a.element() != S8),
            Bitreverse => matches!(a, S32 | S64 | V8S8 | V16S8),
            Ctlz => b == a && (is_word(a) || has_narrow_lanes(a)),
            Cttz => is_cssc(a) && b.scalar_bits() == a.bits(),
            Ctpop => b == a && (matches!(a, V8S8 | V16S8) || is_cssc(a)),

            Icmp => a == S32 && matches!(b, S32 | S64 | P0),
            Fcmp => is_float(b) && a == if b.is_vector() { b } else { S32 },
            Select => matches!(a, S32 | S64 | P0) && b == S32,

            Fadd | Fsub | Fmul | Fdiv | Fma | Fneg | Fabs | Fsqrt => is_float(a),
            Fminnum | Fmaxnum | Fminimum | Fmaximum => is_float(a),
            Fceil | Ffloor | Frint | Fnearbyint => is_float(a),
            IntrinsicTrunc | IntrinsicRound | IntrinsicRoundeven => is_float(a),
            Fpext => is_float_extension(a, b),
            Fptrunc => is_float_extension(b, a),
            Fptosi | Fptoui => converts(a, b),
            Sitofp | Uitofp => converts(b, a),
            FptosiSat | FptouiSat => converts(a, b) || (is_float(b) && a == b),
            Lround | IntrinsicLrint => is_word(a) && converts(a, b),
            Llround | IntrinsicLlrint => a == S64 && converts(a, b),

            Zext | Sext | Anyext => is_legal_extension(a, b),
            Trunc => is_legal_truncation(a, b),
            TruncSsatS | TruncSsatU | TruncUsatU => doubles_lanes(b, a),
            Bitcast => a.bits() == b.bits() && is_held_whole(a) && is_held_whole(b),

            PtrAdd | Inttoptr => matches!((a, b), (P0, S64) | (V2P0, V2S64)),
            Ptrtoint => matches!((a, b), (S64, P0) | (V2S64, V2P0)),
            Ptrmask | Brjt => (a, b) == (P0, S64),
            FrameIndex | BlockAddr | JumpTable | Brindirect | Vastart => a == P0,
            GlobalValue => a == P0 && self.code_model != CodeModel::Small,
            PtrauthGlobalValue => (a, b) == (P0, P0),

            MergeValues => is_legal_split(a, b),
            UnmergeValues => is_legal_split(b, a),
            Extract => {
                matches!((a, b), (S16 | S32 | S64 | P0, S32 | S64 | P0 | S128))
                    && a.bits() < b.bits()
            }
            Insert => matches!((a, b), (S32 | S64 | P0, S8 | S16 | S32)) && a.bits() > b.bits(),

            BuildVector => (is_neon(a) || a == V2P0) && b == a.element(),
            ConcatVectors => has_halves(a, b),
            ExtractSubvector => has_halves(b, a),
            ShuffleVector => is_neon(a) && b == a,
            SplatVector => is_sve(a) && is_word(b) && b == a.element(),
            InsertVectorElt => {
                is_neon(a) || a == V2P0 || (is_sve(a) && (b, c) == (lane_of(a, 32), S64))
            }
            ExtractVectorElt => is_sve(b) && (a, c) == (lane_of(b, 16), S64),
            VecreduceAdd => is_neon(b) && a == b.element(),
            VecreduceSmin | VecreduceSmax | VecreduceUmin | VecreduceUmax => {
                has_narrow_lanes(b) && a == b.element()
            }
            VecreduceFadd | VecreduceFmin | VecreduceFmax | VecreduceFminimum
            | VecreduceFmaximum => is_neon(b) && is_float(b) && a == b.element(),

            AtomicrmwMin | AtomicrmwMax | AtomicrmwUmin | AtomicrmwUmax => is_word(a) && b == P0,
            AtomicCmpxchg | AtomicrmwXchg | AtomicrmwAdd | AtomicrmwSub | AtomicrmwAnd
            | AtomicrmwOr | AtomicrmwXor => is_word(a) && b == P0 && !self.outlines_atomics(),
            Memcpy | MemcpyInline | Memmove => {
                self.has(Feature::MOPS) && [a, b, c] == [P0, P0, S64]
            }
            Memset => self.has(Feature::MOPS) && [a, b, c] == [P0, S64, S64],

            Brcond => a == S32,
            Br | Fence | InvokeRegionStart | Trap | Debugtrap | Ubsantrap => true,
            _ => opcode.is_intrinsic(),
        }
    }
}

/// A scalar of at least `least_bits` that holds a lane of `vector`.
fn lane_of(vector: Ty, least_bits: u32) -> Ty {
    Ty::scalar(vector.scalar_bits().max(least_bits))
}

fn has_halves(whole: Ty, half: Ty) -> bool {
    matches!((whole, half), (V16S8, V8S8) | (V8S16, V4S16) | (V4S32, V2S32))
}

fn is_held_whole(ty: Ty) -> bool {
    is_neon(ty) || matches!(ty, S32 | S64 | S128 | V4S8 | V2S16 | V2P0)
}

fn is_legal_extension(wide: Ty, narrow: Ty) -> bool {
    let is_whole = |ty: Ty| !ty.is_scalable() && ty.bits() >= 8 && ty.bits().is_power_of_two();
    doubles_lanes(wide, narrow)
        || (!wide.is_vector() && is_whole(wide) && wide.bits() <= 64 && is_whole(narrow))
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
