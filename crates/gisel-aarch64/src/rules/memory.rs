//! Addresses of globals, and stores.

use gisel_combiner::prelude::*;

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(fold_global_offset: cpp GlobalValue if used_by(PtrAdd) => fn),
        rule!(split_store_zero_128:
            Store(value @ Zero, low) if vector(value) && one_use(value) => fn(root, value, low)),
    ]
}

/// `@g` → `(@g + C) - C`, if it is only added to constants, of which `C` is the least
fn fold_global_offset(view: &View, root: Inst) -> Option<Rewrite> {
    let Operand::Global(name, old) = view.operands(root)[1] else { return None };
    let address = view.dst(root);
    let least = view.users(address).try_fold(u64::MAX, |least, user| {
        require(view.opcode(user) == Opcode::PtrAdd)?;
        let offset = view.int_through(view.src(user, 1))?.to_u64()?;
        (offset != 0).then_some(least.min(offset))
    })?;
    let new = old.cast_unsigned().checked_add(least)?;
    let global = view.context().module.global_as_written(view.text(name))?;
    require(new <= view.target().max_symbol_offset(global)?)?;
    rewrite(move |r| {
        r.set_point(r.point_after(root));
        r.set_debug_loc(r.next_inst(root).and_then(|next| r.debug_loc(next)));
        let moved = r.new_reg_like(address);
        r.edit(root, |root| {
            root.set_operand(1, Operand::Global(name, new.cast_signed()));
            root.set_reg(0, moved);
        });
        let back = r.build_int(Ty::S64, -least.cast_signed());
        r.build(Opcode::PtrAdd, address, [moved, back]);
    })
}

/// A store of a 128-bit vector of zeros → two stores of 64 bits, which pair up as `stp xzr, xzr`
fn split_store_zero_128(view: &View, store: Inst, value: Reg, low: Reg) -> Option<Rewrite> {
    let (ty, access) = (view.ty(value), view.mem(store));
    require(ty.is_fixed_vector() && ty.bits() == 128)?;
    require(access.is_simple() && access.ty.bits() == 128)?;
    require(view.int_through_or_splat(value)?.is_zero())?;
    let halves = [0, 8].map(|offset| access.part(offset, Ty::S64));
    replace_root(move |r| {
        let zero = r.build_int(Ty::S64, 0);
        let eight = r.build_int(Ty::S64, 8);
        let high = r.build(Opcode::PtrAdd, r.ty(low), [low, eight]);
        r.build_store(zero, low, halves[0]);
        r.build_store(zero, high, halves[1]);
    })
}
