//! Selects that need no choice.

mod min_max;

use gisel_combiner::prelude::*;

use min_max::{NAN_PAYLOAD, select_to_iminmax, select_to_minmax};

const SELECT_FLAGS: Fix = Fix::new("fix-select-flags");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(select_undef_cmp: Select(ImplicitDef, _, y) => y),
        rule!(select_constant_cmp: cpp Select(c @ Int, x, y) => fn(c, x, y)),
        rule!(select_to_iminmax: Select(Icmp, _, _) => fn),
        rule!(select_to_minmax: cpp Select(def (Fcmp | Trunc), _, _) => fn).fix(NAN_PAYLOAD),
        rule!(match_selects:
            cpp Select(_, Int, Int) => fn select_of_constants;
            Select(c, _, _) if same_type(root, c) => fn select_of_booleans),
        rule!(fold_binop_into_select:
            cpp (Add | Sub | PtrAdd | And | Or | Xor | Sdiv | Srem | Udiv | Urem | Lshr | Ashr | Shl
                | Smin | Smax | Umin | Umax
                | Fmul | Fadd | Fsub | Fdiv | Frem | Fminnum | Fmaxnum | Fminimum | Fmaximum)
                {select @ def one_use Select, _} => fn(root, select))
        .fix(SELECT_FLAGS),
    ]
}

/// `1 ? x : y` → `x`, and `0 ? x : y` → `y`
fn select_constant_cmp(view: &View, condition: Reg, x: Reg, y: Reg) -> Option<Rewrite> {
    replace_with(if view.int_through_or_splat(condition)?.is_zero() { y } else { x })
}

/// What is done to a condition once it is extended.
enum Then {
    Nothing,
    Add(Reg),
    Shift(u32),
    Or(Reg),
}

/// `c ? 1 : 0` → `zext c`, `c ? 8 : 0` → `zext c << 3`, `c ? 4 : 5` → `sext c + 5`, and the like
fn select_of_constants(view: &View, select: Inst) -> Option<Rewrite> {
    use Opcode::{Sext, Zext};
    let [dst, condition, x, y] = view.regs(select);
    let (yes, no) = (view.int_through(x)?, view.int_through(y)?);
    let (ty, flags) = (view.ty(dst), view.flags(select));
    require(view.ty(condition) == Ty::S1 && !ty.is_pointer())?;
    let (is_negated, extension, then) = match &yes - &no {
        _ if yes.is_one() && no.is_zero() => (false, Zext, Then::Nothing),
        _ if yes.is_all_ones() && no.is_zero() => (false, Sext, Then::Nothing),
        _ if yes.is_zero() && no.is_one() => (true, Zext, Then::Nothing),
        _ if yes.is_zero() && no.is_all_ones() => (true, Sext, Then::Nothing),
        step if step.is_one() => (false, Zext, Then::Add(y)),
        step if step.is_all_ones() => (false, Sext, Then::Add(y)),
        _ if yes.is_power_of_two() && no.is_zero() => (false, Zext, Then::Shift(yes.exact_log2()?)),
        _ if yes.is_zero() && no.is_power_of_two() => (true, Zext, Then::Shift(no.exact_log2()?)),
        _ if yes.is_all_ones() => (false, Sext, Then::Or(y)),
        _ if no.is_all_ones() => (true, Sext, Then::Or(x)),
        _ => return None,
    };
    replace_root(move |r| {
        let condition = negate_if(r, is_negated, condition);
        let wide = if matches!(then, Then::Nothing) { dst } else { r.new_reg(ty) };
        r.build_resize(extension, wide, condition);
        match then {
            Then::Nothing => dst,
            Then::Add(term) => r.build(Opcode::Add, dst, [wide, term]),
            Then::Or(bits) => r.build_flagged(Opcode::Or, dst, [wide, bits], flags),
            Then::Shift(amount) => {
                let amount = r.build_int(ty, amount.into());
                r.build_flagged(Opcode::Shl, dst, [wide, amount], flags)
            }
        }
    })
}

/// `c ? 1 : y` → `c | freeze y`, `c ? x : 0` → `c & freeze x`, and the same with `!c`
fn select_of_booleans(view: &View, select: Inst) -> Option<Rewrite> {
    let [dst, condition, x, y] = view.regs(select);
    let ty = view.ty(dst);
    require(ty.scalar_bits() == 1 && !ty.is_scalable())?;
    let (is_negated, opcode, other) = if x == condition || may_be_all(view, x, true) {
        (false, Opcode::Or, y)
    } else if y == condition || may_be_all(view, y, false) {
        (false, Opcode::And, x)
    } else if may_be_all(view, y, true) {
        (true, Opcode::Or, x)
    } else if may_be_all(view, x, false) {
        (true, Opcode::And, y)
    } else {
        return None;
    };
    let flags = if opcode == Opcode::Or { view.flags(select) } else { Flags::empty() };
    replace_root(move |r| {
        let condition = negate_if(r, is_negated, condition);
        let condition = r.build_copy(ty, condition);
        let other = r.build(Opcode::Freeze, ty, [other]);
        r.build_flagged(opcode, dst, [condition, other], flags)
    })
}

/// Whether each lane of the boolean `reg` is `truth` or undefined.
fn may_be_all(view: &View, reg: Reg, truth: bool) -> bool {
    let may_be =
        |lane| view.is_undef(lane) || view.int_through(lane).is_some_and(|c| c.is_one() == truth);
    match view.source_with(reg, Opcode::BuildVector) {
        Some(vector) => view.inputs(vector).all(may_be),
        None => view.ty(reg).is_scalar() && may_be(reg),
    }
}

fn negate_if(r: &mut Rewriter, is_negated: bool, condition: Reg) -> Reg {
    if !is_negated {
        return condition;
    }
    let negated = r.new_reg(r.ty(condition));
    r.build_not(negated, condition)
}

/// `(c ? A : B) + C` → `c ? A + C : B + C`, and `(c ? 0 : -1) & x` → `c ? 0 & x : -1 & x`
fn fold_binop_into_select(view: &View, binop: Inst, select: Inst) -> Option<Rewrite> {
    let (operands, [selected, condition, yes, no]) = (view.srcs::<2>(binop), view.regs(select));
    let side = usize::from(operands[0] != selected);
    require(is_constant(view, yes) && is_constant(view, no))?;
    let (dst, opcode) = (view.dst(binop), view.opcode(binop));
    let is_uniform = |arm| {
        view.constant_bits(arm).is_some_and(|bits| bits.is_zero())
            || view.int(arm).is_some_and(ApInt::is_all_ones)
    };
    let is_masking =
        matches!(opcode, Opcode::And | Opcode::Or) && is_uniform(yes) && is_uniform(no);
    require(is_masking || is_constant(view, operands[1 - side]))?;
    replace_root(move |r| {
        let [yes, no] = [yes, no].map(|arm| {
            let mut operands = operands;
            operands[side] = arm;
            r.build(opcode, r.ty(dst), operands)
        });
        let flags = if SELECT_FLAGS.is_on(r) { Flags::empty() } else { r.flags(binop) };
        r.build_flagged(Opcode::Select, dst, [condition, yes, no], flags)
    })
}

/// Whether `reg`, or each lane that it is built of, is defined as a number or as undefined.
fn is_constant(view: &View, reg: Reg) -> bool {
    use Opcode::*;
    let is_leaf = |reg| matches!(view.def_opcode(reg), Some(Constant | Fconstant | ImplicitDef));
    match view.def(reg).filter(|def| matches!(view.opcode(*def), BuildVector | BuildVectorTrunc)) {
        Some(vector) => view.inputs(vector).all(is_leaf),
        None => is_leaf(reg),
    }
}
