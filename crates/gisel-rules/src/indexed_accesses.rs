//! Loads and stores that also advance their pointer.

use gisel_combiner::prelude::*;
use gisel_combiner::{Address, Dst};
use gisel_mir::MemOperand;

use crate::pointers::is_load_or_store;
use Opcode::{Constant, FrameIndex, PtrAdd, Store};

pub(crate) fn rules() -> Vec<Rule> {
    vec![rule!(combine_indexed_load_store:
            cpp (Load | Sextload | Zextload)(pointer) | Store(_, pointer) if !one_use(pointer) => fn)]
}

/// `q = p + C` and an access of `q` or `p` → one pre- or post-indexed access, which also gives `q`
fn combine_indexed_load_store(view: &View, access: Inst) -> Option<Rewrite> {
    require(!view.mem(access).is_atomic())?;
    let before = step_before(view, access);
    let step = before.or_else(|| step_after(view, access))?;
    rewrite(move |r| {
        let ([value], [advanced, base, mut offset]) = (r.regs(access), r.regs(step));
        if !r.def(offset).is_some_and(|constant| r.dominates(constant, access))
            && before.is_none()
            && let Some(bytes) = r.int(offset).cloned()
        {
            offset = r.build_constant(r.ty(offset), bytes);
        }
        let inputs =
            [value.into(), base.into(), offset.into(), Operand::Imm(before.is_some().into())];
        let results = [value, advanced].map(Dst::Named);
        let (results, inputs) = match r.opcode(access) {
            Store => (&results[1..], &inputs[..]),
            _ => (&results[..], &inputs[1..]),
        };
        let indexed = r.insert(indexed_form(r.opcode(access)), results, inputs, Flags::empty());
        let memory = *r.mem(access);
        r.edit_unreported(indexed, |indexed| indexed.set_mem_operands(&[memory]));
        r.erase(access);
        r.erase(step);
    })
}

/// The addition that gives `access` its address, if that is worth keeping in a register.
fn step_before(view: &View, access: Inst) -> Option<Inst> {
    let [value, address] = view.regs(access);
    let step = view.def(address).filter(|def| is_step(view, *def))?;
    let base = view.src(step, 0);
    require(view.source_with(base, FrameIndex).is_none() && value != base && value != address)?;
    let block = view.block_of(access);
    let follows = |user| view.block_of(user) == block && view.dominates(access, user);
    require(view.users(address).all(follows))?;
    require(!view.users(address).all(|user| absorbs_its_offset(view, user)))?;
    can_be_indexed(view, access).then_some(step)
}

/// An addition to the address of `access`, if nothing later would make better use of it.
fn step_after(view: &View, access: Inst) -> Option<Inst> {
    let [value, address] = view.regs(access);
    require(view.source_with(address, FrameIndex).is_none())?;
    let is_at_hand = |offset| view.opcode(offset) == Constant || view.dominates(offset, access);
    let step = view.users(address).take(view.target().post_index_use_threshold()).find(|user| {
        is_step(view, *user)
            && view.use_count(view.dst(*user)) > 0
            && view.source(value) != Some(*user)
            && view.def(view.src(*user, 1)).is_some_and(is_at_hand)
    })?;
    let block = view.block_of(access);
    let needs_sum = |user| view.block_of(user) == block && !absorbs_its_offset(view, user);
    let stands_in_the_way = |user| match view.opcode(user) {
        PtrAdd => !view.dominates(access, user) || !view.users(view.dst(user)).all(needs_sum),
        opcode if is_load_or_store(opcode) => {
            user != access && view.dominates(access, user) && can_be_indexed(view, user)
        }
        _ => false,
    };
    require(!stands_in_the_way(step) && can_be_indexed(view, access))?;
    (!view.users(address).any(stands_in_the_way)).then_some(step)
}

/// Whether `inst` adds to a pointer what an indexed access could add.
fn is_step(view: &View, inst: Inst) -> bool {
    view.opcode(inst) == PtrAdd
        && view.target().is_legal_index_step(view.small_int(view.src(inst, 1)))
}

/// Whether `inst` is a load or store whose addressing mode can do the addition in its address.
fn absorbs_its_offset(view: &View, inst: Inst) -> bool {
    is_load_or_store(view.opcode(inst))
        && view.source_srcs(view.reg(inst, 1), PtrAdd).is_some_and(|[_, offset]| {
            let address = view.small_int(offset).map_or(Address::Indexed, Address::Offset);
            view.target().is_legal_address(address, view.mem(inst).ty)
        })
}

/// Whether the indexed form of `access` is legal. LLVM asks as if it were plain and well aligned.
fn can_be_indexed(view: &View, access: Inst) -> bool {
    let [value, pointer] = view.regs(access).map(|reg| view.ty(reg));
    let types: &[Ty] =
        if view.opcode(access) == Store { &[pointer, value, value] } else { &[value, pointer] };
    let memory = view.mem(access);
    let aligned =
        MemOperand::new(memory.flags, memory.ty, memory.ty.bytes().next_power_of_two().into());
    view.may_build_access(indexed_form(view.opcode(access)), types, &aligned)
}

fn indexed_form(access: Opcode) -> Opcode {
    match access {
        Store => Opcode::IndexedStore,
        Opcode::Sextload => Opcode::IndexedSextload,
        Opcode::Zextload => Opcode::IndexedZextload,
        _ => Opcode::IndexedLoad,
    }
}
