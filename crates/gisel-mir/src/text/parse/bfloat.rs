//! Later LLVM's type `bf16`, which is read as `s16`. LLVM 22 takes that for a `half` wherever it
//! computes, so only the instructions that move bits keep their meaning.

use rustc_hash::FxHashSet;

use crate::{Flags, Function, Inst, Opcode, Reg};

/// The first instruction that would take one of `bfloats` for a `half`, and a message about it.
pub(super) fn first_misread(function: &Function, bfloats: Vec<Reg>) -> Option<(Inst, String)> {
    let bfloats = Some(FxHashSet::from_iter(bfloats)).filter(|all| !all.is_empty())?;
    let has_bfloat = |inst: Inst| {
        let mut regs = function.operands(inst).iter().filter_map(|operand| operand.reg());
        regs.any(|reg| bfloats.contains(&reg))
    };
    function.insts().filter(|inst| has_bfloat(*inst)).find_map(|inst| {
        let opcode = function.opcode(inst);
        let is_opaque = opcode == Opcode::Opaque || opcode.is_intrinsic();
        let what = match function.flags(inst).intersects(Flags::NNAN | Flags::NINF) {
            _ if is_opaque => return None,
            _ if !moves_bits(opcode) => opcode.name(),
            true => "`nnan` or `ninf`",
            false => return None,
        };
        Some((inst, format!("LLVM 22 cannot express {what} on `bf16`, which it takes for `half`")))
    })
}

/// Whether it does the same to a `bfloat` and a `half`. Both have their sign in the top bit.
fn moves_bits(opcode: Opcode) -> bool {
    use Opcode::*;
    !opcode.is_generic()
        || opcode.is_plain_or_indexed_access()
        || matches!(opcode, Phi | Select | Freeze | ConstantFoldBarrier | ImplicitDef | Fconstant)
        || matches!(opcode, Fneg | Fabs | Fcopysign | AtomicrmwXchg | Vaarg)
        || matches!(opcode, Bitcast | Anyext | Zext | Sext | Trunc | Extract | Insert)
        || matches!(opcode, MergeValues | UnmergeValues | BuildVector | BuildVectorTrunc)
        || matches!(opcode, ConcatVectors | ShuffleVector | SplatVector | VectorCompress)
        || matches!(opcode, InsertVectorElt | ExtractVectorElt | InsertSubvector | ExtractSubvector)
        || matches!(opcode, Dup | Duplane16 | Ext | Rev32 | Rev64 | Bsp)
        || matches!(opcode, Zip1 | Zip2 | Uzp1 | Uzp2 | Trn1 | Trn2)
}
