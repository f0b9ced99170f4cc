//! Selects of the smaller or larger of two values.

use std::collections::hash_map::Entry;

use gisel_combiner::prelude::*;
use rustc_hash::FxHashMap;

pub(super) const NAN_PAYLOAD: Fix = Fix::new("fix-nan-payload");

/// `x < y ? x : y` → `min(x, y)`, for integers
pub(super) fn select_to_iminmax(view: &View, select: Inst) -> Option<Rewrite> {
    use Predicate::*;
    let [dst, condition, x, y] = view.regs(select);
    let opcode = match choosing_predicate(view, condition, Opcode::Icmp, [x, y])? {
        Ugt | Uge => Opcode::Umax,
        Sgt | Sge => Opcode::Smax,
        Ult | Ule => Opcode::Umin,
        Slt | Sle => Opcode::Smin,
        _ => return None,
    };
    require(!view.ty(dst).element().is_pointer() && view.may_build(opcode, &[view.ty(dst)]))?;
    replace_root(move |r| r.build(opcode, dst, [x, y]))
}

/// `x < y ? x : y` → `fminnum(x, y)` or `fminimum(x, y)`, whichever treats NaNs as the select does
pub(super) fn select_to_minmax(view: &View, select: Inst) -> Option<Rewrite> {
    use Predicate::*;
    let [dst, condition, x, y] = view.regs(select);
    let wide = view.def_srcs(condition, Opcode::Trunc).filter(|_| view.has_one_use(condition));
    let [condition] = wide.unwrap_or([condition]);
    let predicate = choosing_predicate(view, condition, Opcode::Fcmp, [x, y])?;
    let (drops_nan, keeps_nan) = match predicate {
        FOgt | FOge | FUgt | FUge => (Opcode::Fmaxnum, Opcode::Fmaximum),
        FOlt | FOle | FUlt | FUle => (Opcode::Fminnum, Opcode::Fminimum),
        _ => return None,
    };
    let is_legal = |opcode| !view.ty(dst).is_pointer() && view.is_legal(opcode, &[view.ty(dst)]);
    let [chosen_on_nan, other] = if predicate.holds_for(None) { [x, y] } else { [y, x] };
    let nans = [chosen_on_nan, other].map(|reg| possible_nans(view, reg));
    // A select keeps the bits of a NaN, and passes over a signalling one too.
    NAN_PAYLOAD.requires(view, || nans[0] == Nans::None && nans[1] <= Nans::Quiet)?;
    let opcode = match nans.map(|nans| nans == Nans::None) {
        [false, false] => return None,
        [true, false] => drops_nan,
        [true, true] if is_legal(drops_nan) => drops_nan,
        _ => keeps_nan,
    };
    // `fminnum` may pick either of two zeros.
    let is_nonzero = |reg| view.float_through(reg).is_some_and(|value| !value.is_zero());
    require(is_legal(opcode) && (opcode == keeps_nan || is_nonzero(x) || is_nonzero(y)))?;
    replace_root(move |r| r.build(opcode, dst, [x, y]))
}

/// The `p` for which `condition` is `x p y`, if it is such a compare and has a single use.
fn choosing_predicate(
    view: &View,
    condition: Reg,
    opcode: Opcode,
    [x, y]: [Reg; 2],
) -> Option<Predicate> {
    let compare = view.def_with(condition, opcode).filter(|_| view.has_one_use(condition))?;
    match view.srcs(compare) {
        operands if operands == [y, x] => Some(view.predicate(compare).swapped()),
        operands if operands == [x, y] => Some(view.predicate(compare)),
        _ => None,
    }
}

/// The NaNs that a value may be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Nans {
    None,
    Quiet,
    Any,
}

/// LLVM follows minima and maxima to any depth, so this keeps a stack and visits each value once.
fn possible_nans(view: &View, root: Reg) -> Nans {
    use Opcode::*;
    let mut known = FxHashMap::default();
    let mut stack = vec![(root, false)];
    while let Some((reg, has_inputs)) = stack.pop() {
        if has_inputs {
            let nans = view.def(reg).map_or(Nans::Any, |def| nans_of(view, def, |x| known[&x]));
            known.insert(reg, nans);
        } else if let Entry::Vacant(entry) = known.entry(reg) {
            entry.insert(Nans::Any);
            stack.push((reg, true));
            if let Some(def) = view.def(reg)
                && let BuildVector | Fminnum | Fmaxnum | FminnumIeee | FmaxnumIeee =
                    view.opcode(def)
            {
                stack.extend(view.inputs(def).map(|input| (input, false)));
            }
        }
    }
    known[&root]
}

fn nans_of(view: &View, inst: Inst, of_input: impl Fn(Reg) -> Nans) -> Nans {
    use Opcode::*;
    let best = || view.inputs(inst).map(&of_input).fold(Nans::Any, Nans::min);
    let worst = || view.inputs(inst).map(&of_input).fold(Nans::None, Nans::max);
    match view.opcode(inst) {
        _ if view.flags(inst).contains(Flags::NNAN) => Nans::None,
        Fconstant => match view.float(view.dst(inst)) {
            Some(value) if !value.is_nan() => Nans::None,
            Some(value) if !value.is_signaling() => Nans::Quiet,
            _ => Nans::Any,
        },
        BuildVector => worst(),
        Fminnum | Fmaxnum => best(),
        FminnumIeee | FmaxnumIeee if worst() <= Nans::Quiet => best(),
        FminnumIeee | FmaxnumIeee | Fadd | Fsub | Fmul | Fdiv | Frem | Fma | Fmad | Fsin | Fcos
        | Ftan | Fasin | Facos | Fatan | Fatan2 | Fsinh | Fcosh | Ftanh | Fpext | Fptrunc
        | Fcanonicalize => Nans::Quiet,
        _ => Nans::Any,
    }
}
