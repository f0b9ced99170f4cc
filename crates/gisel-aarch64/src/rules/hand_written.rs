//! The combines that the two pre-legalizer passes try when no rule of their table has applied.

use gisel_combiner::Stage;
use gisel_combiner::prelude::*;
use gisel_ir::Attr;
use gisel_rules::{block_moves, shuffle_to_concat};

/// Longer moves stay calls in code that is not optimized.
const UNOPTIMIZED_MAX_BYTES: u64 = 32;
/// Up to this length `bzero` is no faster than `memset`, only shorter to call.
const BZERO_BREAK_EVEN: i64 = 256;

const WIDE_CARRY: Fix = Fix::new("fix-wide-carry");

pub(crate) fn rules(stage: Stage) -> Vec<Rule> {
    if stage.follows_legalizer() {
        return Vec::new();
    }
    let mut rules = vec![
        rule!(shuffle_to_concat: cpp ShuffleVector => fn),
        rule!(expand_block_move:
            cpp (MemcpyInline | Memcpy | Memmove | Memset)(_, _, Int, ..) => fn),
        rule!(memset_to_bzero: cpp Memset(_, Zero, ..) => fn),
    ];
    if stage == Stage::PreLegalizer {
        let narrow_uaddo = rule!(narrow_uaddo:
            cpp Uaddo(def Trunc(x @ def AssertZext), def Trunc(y @ def AssertZext))
                if scalar(x) && same_type(x, y) => fn(root, x, y));
        rules.push(narrow_uaddo.fix(WIDE_CARRY));
    }
    rules
}

/// `memcpy(d, s, N)` → loads and stores, and likewise `memmove` and `memset`
fn expand_block_move(view: &View, call: Inst) -> Option<Rewrite> {
    let context = view.context();
    let optimizes = view.stage() != Stage::Unoptimized
        && context.optimizes
        && !context.attrs.has(Attr::OptNone);
    let is_capped = !optimizes && view.opcode(call) != Opcode::MemcpyInline;
    block_moves::expand(view, call, if is_capped { UNOPTIMIZED_MAX_BYTES } else { u64::MAX })
}

/// `memset(d, 0, n)` → `bzero(d, n)`, where the system has it
fn memset_to_bzero(view: &View, memset: Inst) -> Option<Rewrite> {
    let [address, byte, length] = view.srcs(memset);
    require(view.target().is_darwin() && view.int_through(byte)?.is_zero())?;
    let is_short =
        view.int_through(length).and_then(|n| n.to_i64()).is_some_and(|n| n <= BZERO_BREAK_EVEN);
    require(!is_short || view.context().has_min_size())?;
    let (is_tail_call, access) = (view.operands(memset)[3], *view.mem(memset));
    replace_root(move |r| {
        let bzero = r.insert(
            Opcode::Bzero,
            &[],
            &[address.into(), length.into(), is_tail_call],
            Flags::empty(),
        );
        r.edit_unreported(bzero, |bzero| bzero.set_mem_operands(&[access]));
    })
}

/// `uaddo(trunc x, trunc y)` → `x + y` and a test of its bit 8 or 16, if a carry ends the function
fn narrow_uaddo(view: &View, uaddo: Inst, x: Inst, y: Inst) -> Option<Rewrite> {
    let [sum, carry] = view.regs(uaddo);
    let bits = view.ty(sum).scalar_bits();
    require(matches!(bits, 8 | 16) && [x, y].iter().all(|hint| view.imm(*hint, 2) == bits.into()))?;
    let [x, y] = [x, y].map(|hint| view.dst(hint));

    let block = view.block_of(uaddo);
    let branch = view.only_user(carry).filter(|user| view.opcode(*user) == Opcode::Brcond)?;
    let on_carry = view.operands(branch)[1].block()?;
    require(view.block_of(branch) == block && view.successors(on_carry).is_empty())?;
    require(view.users(sum).all(|user| ![block, on_carry].contains(&view.block_of(user))))?;
    let next = view.next_inst(uaddo)?;

    // LLVM takes every wide type here for `s32`, and leaves invalid code if one is not.
    WIDE_CARRY.requires(view, || view.ty(x) == Ty::S32)?;
    rewrite(move |r| {
        r.move_to(next);
        r.erase(uaddo);
        let (wide_sum, carry_bit) = (r.new_reg_like(x), r.new_reg_like(x));
        r.build(Opcode::Add, wide_sum, [x, y]);
        let mask = r.build_int(Ty::S32, 1 << bits);
        r.build(Opcode::And, carry_bit, [wide_sum, mask]);
        let zero = r.build_int(Ty::S32, 0);
        r.build_compare(Predicate::Ne, carry, [carry_bit, zero], Flags::empty());
        r.build(Opcode::Trunc, sum, [wide_sum]);
        let zexts: Vec<_> = r.users(sum).filter(|user| r.opcode(*user) == Opcode::Zext).collect();
        for zext in zexts {
            let extended = r.dst(zext);
            r.erase(zext);
            r.replace_reg(extended, wide_sum);
        }
    })
}
