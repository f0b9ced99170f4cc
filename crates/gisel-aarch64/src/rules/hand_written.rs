//! The combines that the two pre-legalizer passes try when no rule of their table has applied.

use gisel_combiner::Stage;
use gisel_combiner::prelude::*;
use gisel_ir::Attr;
use gisel_rules::{block_moves, shuffle_to_concat};

/// Longer moves stay calls in code that is not optimized.
const UNOPTIMIZED_MAX_BYTES: u64 = 32;
/// Up to this length `bzero` is no faster than `memset`, only shorter to call.
const BZERO_BREAK_EVEN: i64 = 256;

pub(crate) fn rules(stage: Stage) -> Vec<Rule> {
    if stage == Stage::PostLegalizer {
        return Vec::new();
    }
    vec![
        rule!(shuffle_to_concat: ShuffleVector),
        rule!(expand_block_move: MemcpyInline | Memcpy | Memmove | Memset),
        rule!(memset_to_bzero: Memset),
    ]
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
