//! Address arithmetic.

use gisel_combiner::Address;
use gisel_combiner::prelude::*;

pub(crate) fn rules() -> Vec<Rule> {
    vec![rule!(add_p2i_to_ptradd: Add), rule!(ptr_add_immed_chain: PtrAdd)]
}

/// `ptrtoint(p) + x` → `ptrtoint(p + x)`, either way round
fn add_p2i_to_ptradd(view: &View, add: Inst) -> Option<Rewrite> {
    let [dst, x, y] = view.regs(add);
    let pointer = |reg| {
        let [pointer] = view.def_srcs(reg, Opcode::Ptrtoint)?;
        (view.ty(pointer).scalar_bits() == view.ty(dst).scalar_bits()).then_some(pointer)
    };
    let (base, offset) = pointer(x).map(|base| (base, y)).or_else(|| Some((pointer(y)?, x)))?;
    replace_root(move |r| {
        let address = r.build(Opcode::PtrAdd, r.ty(base), [base, offset]);
        r.build(Opcode::Ptrtoint, dst, [address])
    })
}

/// `(p + C1) + C2` → `p + (C1 + C2)`, unless only `C2` fits the addressing mode
fn ptr_add_immed_chain(view: &View, outer: Inst) -> Option<Rewrite> {
    let [dst, middle, outer_offset] = view.regs(outer);
    let inner = view.def_with(middle, Opcode::PtrAdd)?;
    let [base, inner_offset] = view.srcs(inner);
    let old = view.int_through(outer_offset)?;
    let new = (view.int_through(inner_offset)? + &old).to_i64()?;
    if let Some(access) = view.users(dst).find(|user| is_load_or_store(view.opcode(*user))) {
        let fits =
            |offset| view.target().is_legal_address(Address::Offset(offset), view.dst_ty(access));
        require(fits(new) || !fits(old.to_i64()?))?;
    }
    let mut flags = view.flags(outer) & view.flags(inner) & (Flags::NUW | Flags::INBOUNDS);
    flags.set(Flags::NUSW, flags.contains(Flags::INBOUNDS));
    rewrite(move |r| {
        let offset = r.without_cse(|r| r.build_int(r.ty(outer_offset), new));
        r.set_constraint(offset, r.constraint(inner_offset));
        r.edit(outer, |outer| {
            outer.set_src(0, base);
            outer.set_src(1, offset);
            outer.set_flags(flags);
        });
    })
}

pub(crate) fn is_load_or_store(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Load | Opcode::Sextload | Opcode::Zextload | Opcode::Store)
}
