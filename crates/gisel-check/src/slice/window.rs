//! The stretch of a block in which the order of instructions is at stake.

use std::rc::Rc;

use gisel_mir::{Block, Inst, Opcode, Traits};

use super::Slice;
use crate::instruction::Instruction;

pub(super) struct Window {
    /// Those whose place matters, in the old version and in the new.
    pub insts: [Vec<Rc<Instruction>>; 2],
    /// Whether the rewrite has changed a store, a call or the like.
    pub changes_memory: bool,
}

impl Window {
    /// The least stretch of `block` that holds all members of `slice` whose place matters.
    pub fn new(slice: &Slice<'_>, block: Block) -> Self {
        let (start, end) = bounds(slice, block);
        let mut insts = slice.edit.versions().map(|version| {
            let all = version.insts_from(start.or(version.blocks[block.index()].first));
            let all = all.take_while(|inst| Some(inst.id) != end);
            all.filter(|inst| is_placed(slice, inst)).cloned().collect::<Vec<_>>()
        });
        let ends_idly = |insts: &[Vec<Rc<Instruction>>; 2]| {
            insts[0].last().zip(insts[1].last()).is_some_and(|(old, new)| {
                old.id == new.id
                    && !slice.members.contains(&old.id)
                    && !old.traits.contains(Traits::TERMINATOR)
            })
        };
        for _each_end in 0..2 {
            while ends_idly(&insts) {
                insts.iter_mut().for_each(|list| _ = list.pop());
            }
            insts.iter_mut().for_each(|list| list.reverse());
        }
        let changes_memory = insts.iter().flatten().any(|inst| {
            slice.rewritten.contains(&inst.id)
                && inst.has_effect()
                && !inst.traits.contains(Traits::TERMINATOR)
        });
        Self { insts, changes_memory }
    }
}

fn is_placed(slice: &Slice<'_>, inst: &Instruction) -> bool {
    let is_dead_copy = inst.opcode == Opcode::Copy
        && inst.results[0].physical.is_none()
        && slice.edit.function.is_erased(inst.id);
    inst.is_ordered() && !inst.is_marker() && !is_dead_copy
}

/// Two instructions that both versions have in the same place, above and below the placed members.
/// `None` is the edge of the block.
fn bounds(slice: &Slice<'_>, block: Block) -> (Option<Inst>, Option<Inst>) {
    let edit = slice.edit;
    let is_anchor = |inst: &&Rc<Instruction>| {
        !edit.changed.contains(&inst.id) && !inst.is_marker() && !inst.is_ordered()
    };
    let (mut starts, mut ends) = (Vec::new(), Vec::new());
    for version in edit.versions() {
        let members = slice.members.iter().filter_map(|id| version.get(*id));
        for inst in members.filter(|inst| inst.block == block && is_placed(slice, inst)) {
            starts.push(version.above(inst.id).find(is_anchor).map(|it| it.id));
            ends.push(version.insts_from(Some(inst.id)).find(is_anchor).map(|it| it.id));
        }
    }
    let outermost = |anchors: Vec<Option<Inst>>, is_start| {
        let further = |a, b| if edit.function.precedes(a, b) == is_start { a } else { b };
        anchors.into_iter().reduce(|a, b| Some(further(a?, b?))).flatten()
    };
    (outermost(starts, true), outermost(ends, false))
}
