//! What an opcode's operands and flags mean, beyond what the verifier holds them to.

use gisel_mir::Opcode::*;
use gisel_mir::{Flags, Opcode};

/// Whether `operand` of `opcode`, counting results, is read as a floating-point number.
pub(crate) fn is_float(opcode: Opcode, operand: usize) -> bool {
    let is_named_so = ["G_F", "G_STRICT_F", "G_INTRINSIC_", "G_VECREDUCE_F", "G_VECREDUCE_SEQ_F"];
    match opcode {
        Freeze | Fshl | Fshr | FrameIndex | Fence => false,
        _ if opcode.is_intrinsic() => false,
        Sitofp | Uitofp => operand == 0,
        Fcmp | Fptosi | Fptoui | FptosiSat | FptouiSat | IsFpclass | Lround | Llround => {
            operand > 0
        }
        IntrinsicLrint | IntrinsicLlrint => operand > 0,
        Fpowi | Fldexp => operand < 2,
        Ffrexp => operand != 1,
        _ => is_named_so.iter().any(|start| opcode.name().starts_with(start)),
    }
}

/// Whether it is a truth value.
pub(crate) fn is_boolean(opcode: Opcode, operand: usize) -> bool {
    match opcode {
        Icmp | Fcmp | IsFpclass => operand == 0,
        Select => operand == 1,
        _ => (Uaddo..=Smulo).contains(&opcode) && opcode.type_index(operand) == Some(1),
    }
}

/// Whether it counts bits of the opcode's other type, which IR gives it too.
pub(crate) fn is_bit_count(opcode: Opcode, operand: usize) -> bool {
    let counted = match opcode {
        Shl | Lshr | Ashr | Fshl | Fshr | Rotl | Rotr | Ushlsat | Sshlsat | Sbfx | Ubfx => 1,
        Ctlz | CtlzZeroUndef | Cttz | CttzZeroUndef | Ctpop => 0,
        _ => return false,
    };
    opcode.type_index(operand) == Some(counted)
}

/// Whether a compiler ever puts a pointer there.
pub(crate) fn may_be_pointer(opcode: Opcode, operand: usize) -> bool {
    match opcode {
        Copy | Freeze | ImplicitDef | Load | Store | BuildVector | ShuffleVector => true,
        Select => operand != 1,
        Icmp | Ptrtoint | Sextload | Zextload => operand > 0,
        PtrAdd | Ptrmask | ExtractVectorElt => operand < 2,
        InsertVectorElt => operand < 3,
        Inttoptr => operand == 0,
        _ => false,
    }
}

/// The flags of `opcode` that can make its result poison, or leave the sign of a zero open.
pub(crate) fn flags_of(opcode: Opcode) -> Flags {
    match opcode {
        Add | Sub | Mul | Shl | Trunc => Flags::NUW | Flags::NSW,
        Sdiv | Udiv | Lshr | Ashr => Flags::EXACT,
        Or => Flags::DISJOINT,
        Zext | Uitofp => Flags::NNEG,
        Icmp => Flags::SAMESIGN,
        PtrAdd => Flags::NUW | Flags::NUSW | Flags::INBOUNDS,
        Fconstant | Sitofp => Flags::empty(),
        _ if opcode == Fcmp || is_float(opcode, 0) => FAST_MATH,
        _ => Flags::empty(),
    }
}

/// A select has these if it chooses between floats.
pub(crate) const FAST_MATH: Flags = Flags::NNAN.union(Flags::NINF).union(Flags::NSZ);

/// Each of `flags` as MIR and IR spell it, with a space after it.
pub(crate) fn keywords(flags: Flags) -> String {
    flags.iter_names().map(|(name, _)| name.to_lowercase() + " ").collect()
}
