//! Address arithmetic.

use gisel_combiner::Address;
use gisel_combiner::prelude::*;

const NARROW_POINTER: Fix = Fix::new("fix-narrow-pointer");

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(p2i_to_i2p:
            cpp Inttoptr(number @ def Ptrtoint(p)) if same_type(root, p) => fn(root, number, p))
        .fix(NARROW_POINTER),
        rule!(i2p_to_p2i: Ptrtoint(Inttoptr(x)) => fn(root, x)),
        rule!(add_p2i_to_ptradd:
            cpp Add(def Ptrtoint(p), x) => fn(root, p, x);
            Add(x, def Ptrtoint(p)) => fn(root, p, x)),
        rule!(const_ptradd_to_i2p:
            cpp PtrAdd(def Inttoptr(c1 @ def Constant), c2 @ def Constant) => fn(root, c1, c2)),
        rule!(ptr_add_with_zero: cpp PtrAdd(base @ Zero, x) => fn(root, base, x)),
        rule!(ptr_add_immed_chain: cpp PtrAdd(inner @ def PtrAdd(_, Int), Int) => fn(root, inner)),
        // These bring a constant offset to the outside, where an access can absorb it.
        rule!(reassoc_ptradd:
            cpp PtrAdd(inner @ def PtrAdd(_, def Constant), def Constant)
                => fn merge_offsets(root, inner);
            PtrAdd(inner @ def one_use PtrAdd(_, c @ Int), x) => fn swap_offsets(root, inner, c, x);
            PtrAdd(p, sum @ def Add(_, def Constant)) => fn split_offset(root, p, sum)),
    ]
}

/// `inttoptr(ptrtoint p)` → `p`
fn p2i_to_i2p(view: &View, dst: Reg, number: Reg, pointer: Reg) -> Option<Rewrite> {
    NARROW_POINTER.requires(view, || view.ty(number).bits() >= view.ty(dst).bits())?;
    replace_root(move |r| r.build_copy(dst, pointer))
}

/// `ptrtoint(inttoptr x)` → `x`, zero-extended or truncated
fn i2p_to_p2i(_: &View, dst: Reg, x: Reg) -> Option<Rewrite> {
    replace_root(move |r| r.build_resize(Opcode::Zext, dst, x))
}

/// `ptrtoint(p) + x` → `ptrtoint(p + x)`
fn add_p2i_to_ptradd(view: &View, dst: Reg, base: Reg, offset: Reg) -> Option<Rewrite> {
    require(view.ty(base).scalar_bits() == view.ty(dst).scalar_bits())?;
    replace_root(move |r| {
        let address = r.build(Opcode::PtrAdd, r.ty(base), [base, offset]);
        r.build(Opcode::Ptrtoint, dst, [address])
    })
}

/// `inttoptr(C1) + C2` → `C1 + C2`
fn const_ptradd_to_i2p(view: &View, dst: Reg, c1: &ApInt, c2: &ApInt) -> Option<Rewrite> {
    let bits = view.ty(dst).bits();
    let sum = c1.zext(bits) + &c2.sext(bits);
    replace_root(move |r| r.build_constant(dst, sum))
}

/// `null + x` → `inttoptr x`
fn ptr_add_with_zero(view: &View, dst: Reg, base: Reg, x: Reg) -> Option<Rewrite> {
    require(match view.def_opcode(base)? {
        Opcode::Constant => view.int(base)?.is_zero(),
        _ => view.is_splat_of(base, 0, false),
    })?;
    replace_root(move |r| r.build(Opcode::Inttoptr, dst, [x]))
}

/// `(p + C1) + C2` → `p + (C1 + C2)`, unless only `C2` fits the addressing mode
fn ptr_add_immed_chain(view: &View, outer: Inst, inner: Inst) -> Option<Rewrite> {
    let [dst, _, outer_offset] = view.regs(outer);
    let [base, inner_offset] = view.srcs(inner);
    let old = view.int_through(outer_offset)?;
    let new = (view.int_through(inner_offset)? + &old).to_i64()?;
    if let Some(access) = view.users(dst).find(|user| is_load_or_store(view.opcode(*user))) {
        require(!spoils_addressing(view, old.to_i64()?, new, view.dst_ty(access)))?;
    }
    let flags = flags_of_merged(view, outer, inner);
    rewrite(move |r| {
        let offset = r.without_cse(|r| r.build_int(r.ty(outer_offset), new));
        r.set_constraint(offset, r.constraint(inner_offset));
        set_sum(r, outer, [base, offset], flags);
    })
}

/// `(p + C1) + C2` → `p + (C1 + C2)`, unless `p + C1` stays and only `C2` fits an addressing mode
fn merge_offsets(view: &View, outer: Inst, inner: Inst) -> Option<Rewrite> {
    let ([dst, middle, offset], [base, inner_offset]) = (view.regs(outer), view.srcs(inner));
    let old = view.int(offset)?;
    let new = view.int(inner_offset)?.sext(old.bits()) + old;
    if !view.has_one_use(middle) {
        let (old, new) = (old.to_i64()?, new.to_i64()?);
        let mut accesses = view.users(dst).filter_map(|user| access_behind_casts(view, user));
        require(!accesses.any(|access| spoils_addressing(view, old, new, view.mem(access).ty)))?;
    }
    let flags = flags_of_merged(view, outer, inner);
    rewrite(move |r| {
        let offset = r.build_constant(r.ty(offset), new);
        set_sum(r, outer, [base, offset], flags);
    })
}

/// `(p + C) + x` → `(p + x) + C`
fn swap_offsets(view: &View, outer: Inst, inner: Inst, c: Reg, x: Reg) -> Option<Rewrite> {
    let constant = view.int_through(c)?.sext(view.ty(x).scalar_bits());
    let flags = flags_if_unsigned(view.flags(outer) & view.flags(inner));
    rewrite(move |r| {
        r.edit_unreported(inner, |inner| inner.set_place(inner.point_before(outer)));
        let constant = r.build_constant(r.ty(x), constant);
        for (add, offset) in [(outer, constant), (inner, x)] {
            r.edit(add, |add| {
                add.set_src(1, offset);
                add.set_flags(flags);
            });
        }
    })
}

/// `p + (x + C)` → `(p + x) + C`
fn split_offset(view: &View, outer: Inst, base: Reg, sum: Inst) -> Option<Rewrite> {
    let (dst, [x, constant]) = (view.dst(outer), view.srcs(sum));
    let flags = flags_if_unsigned(view.flags(outer) & (view.flags(sum) | !Flags::NUW));
    rewrite(move |r| {
        let middle = r.build_flagged(Opcode::PtrAdd, r.ty(dst), [base, x], flags);
        set_sum(r, outer, [middle, constant], flags);
    })
}

fn set_sum(r: &mut Rewriter, add: Inst, [base, offset]: [Reg; 2], flags: Flags) {
    r.edit(add, |add| {
        add.set_src(0, base);
        add.set_src(1, offset);
        add.set_flags(flags);
    });
}

/// What is known of one step that goes as far as two.
fn flags_of_merged(view: &View, outer: Inst, inner: Inst) -> Flags {
    let mut flags = view.flags(outer) & view.flags(inner) & (Flags::NUW | Flags::INBOUNDS);
    flags.set(Flags::NUSW, flags.contains(Flags::INBOUNDS));
    flags
}

/// Steps can change places and stay in bounds only if none goes backwards.
fn flags_if_unsigned(flags: Flags) -> Flags {
    let kept = Flags::NUW | Flags::NUSW | Flags::INBOUNDS;
    if flags.contains(Flags::NUW) { flags & kept } else { Flags::empty() }
}

/// Whether an access of `ty` can absorb the `old` offset, but not the `new` one.
fn spoils_addressing(view: &View, old: i64, new: i64, ty: Ty) -> bool {
    let fits = |offset| view.target().is_legal_address(Address::Offset(offset), ty);
    !fits(new) && fits(old)
}

/// The load or store that `user` is, or alone feeds through casts between pointers and numbers.
fn access_behind_casts(view: &View, mut user: Inst) -> Option<Inst> {
    while matches!(view.opcode(user), Opcode::Inttoptr | Opcode::Ptrtoint) {
        let cast = view.dst(user);
        user = view.users(cast).next().filter(|_| view.has_one_use(cast))?;
    }
    is_load_or_store(view.opcode(user)).then_some(user)
}

/// Whether `opcode` is a plain load or store, which may extend.
pub fn is_load_or_store(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Load | Opcode::Sextload | Opcode::Zextload | Opcode::Store)
}
