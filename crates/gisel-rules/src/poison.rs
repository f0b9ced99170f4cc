//! Which values are sure not to be poison, or undefined.

use gisel_combiner::prelude::*;

/// The promises that give poison when they are broken.
pub const POISON_FLAGS: Flags = Flags::NUW
    .union(Flags::NSW)
    .union(Flags::NUSW)
    .union(Flags::EXACT)
    .union(Flags::DISJOINT)
    .union(Flags::NNEG)
    .union(Flags::NNAN)
    .union(Flags::NINF)
    .union(Flags::SAMESIGN)
    .union(Flags::INBOUNDS);

pub(crate) const SHIFT_POISON: Fix = Fix::new("fix-shift-poison");

/// This many definitions away, nothing is known, even of a constant.
const MAX_DEPTH: u32 = 6;

/// Whether `reg` is neither poison nor undefined (`isGuaranteedNotToBeUndefOrPoison`).
pub fn is_well_defined(view: &View, reg: Reg) -> bool {
    is_safe(view, reg, false, 0)
}

/// Whether `reg` is not poison, though it may be undefined (`isGuaranteedNotToBePoison`).
pub fn is_never_poison(view: &View, reg: Reg) -> bool {
    is_safe(view, reg, true, 0)
}

/// `reg` or, with `fix`, a frozen copy of it if it may be poison or undefined.
pub fn freeze_under(fix: Fix, r: &mut Rewriter, reg: Reg) -> Reg {
    let is_needed = fix.is_on(r) && !is_well_defined(r, reg);
    if is_needed { r.build(Opcode::Freeze, r.ty(reg), [reg]) } else { reg }
}

fn is_safe(view: &View, reg: Reg, allows_undef: bool, depth: u32) -> bool {
    let Some(def) = view.def(reg).filter(|_| depth < MAX_DEPTH) else { return false };
    let has_safe_inputs = || view.inputs(def).all(|x| is_safe(view, x, allows_undef, depth + 1));
    match view.opcode(def) {
        Opcode::Freeze | Opcode::Constant | Opcode::Fconstant => true,
        Opcode::ImplicitDef => allows_undef,
        // LLVM overlooks the flags of these two.
        Opcode::BuildVector | Opcode::Phi => has_safe_inputs(),
        _ => {
            !view.flags(def).intersects(POISON_FLAGS)
                && only_propagates(view, def)
                && has_safe_inputs()
        }
    }
}

/// Whether `inst`, without its flags, gives well-defined results for well-defined inputs (the
/// opposite of `canCreateUndefOrPoison`).
pub fn only_propagates(view: &View, inst: Inst) -> bool {
    use Opcode::*;
    let is_lane = |index| is_below(view, view.src(inst, index), view.ty(view.src(inst, 0)).lanes());
    match view.opcode(inst) {
        Shl | Lshr | Ashr | Sshlsat | Ushlsat => is_shift_in_range(view, inst),
        ExtractVectorElt => is_lane(1),
        InsertVectorElt => is_lane(2),
        ShuffleVector => !view.mask(inst).contains(&None),
        Add | Sub | Mul | Sdiv | Udiv | Srem | Urem | Abs | Smin | Smax | Umin | Umax => true,
        Saddo | Uaddo | Ssubo | Usubo | Smulo | Umulo => true,
        Saddsat | Uaddsat | Ssubsat | Usubsat => true,
        And | Or | Xor | Fshl | Fshr | Sbfx | Ubfx => true,
        Ctlz | Cttz | Ctpop | Bswap | Bitreverse => true,
        Icmp | Fcmp | Scmp | Ucmp | Select | Phi => true,
        Fneg | Fadd | Fsub | Fmul | Fdiv | Frem | Fpow => true,
        Fminnum | Fmaxnum | FminnumIeee | FmaxnumIeee | Fminimum | Fmaximum => true,
        Anyext | Sext | Zext | Trunc | TruncSsatS | TruncSsatU | TruncUsatU => true,
        Fpext | Fptrunc | Sitofp | Uitofp | FptosiSat | FptouiSat => true,
        PtrAdd | Ptrmask | Inttoptr | Ptrtoint | AddrspaceCast => true,
        BuildVector | Freeze | ConstantFoldBarrier => true,
        _ => false,
    }
}

fn is_shift_in_range(view: &View, shift: Inst) -> bool {
    let [x, amount] = view.srcs(shift);
    // LLVM measures the amount against its own width, rather than that of the shifted value.
    let width = view.ty(if SHIFT_POISON.is_on(view) { x } else { amount }).scalar_bits();
    let is_in_range = |lane| is_below(view, lane, width);
    match view.source_with(amount, Opcode::BuildVector) {
        Some(vector) => view.inputs(vector).all(is_in_range),
        None => view.ty(amount).is_scalar() && is_in_range(amount),
    }
}

fn is_below(view: &View, reg: Reg, limit: u32) -> bool {
    view.int_through(reg).is_some_and(|value| value.at_most(limit) < limit)
}
