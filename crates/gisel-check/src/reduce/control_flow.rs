//! Edits that take edges and blocks away.

use gisel_mir::{Block, Function, Inst, Opcode, Operand, Point, Traits};
use rustc_hash::FxHashSet;

/// Leaves each block of `run` only its successor number `choice`, or none.
pub(super) fn cut(function: &mut Function, run: &[Block], choice: Option<usize>) {
    for &block in run {
        let successors = function.successors(block);
        let kept = choice.and_then(|choice| successors.get(choice).copied());
        if successors.len() > usize::from(choice.is_some()) {
            erase_terminators(function, block);
            function.set_successors(block, kept.as_slice());
            kept.into_iter().for_each(|target| branch(function, block, target));
        }
    }
    let reachable: FxHashSet<_> = function.dominators().post_order().to_vec().into_iter().collect();
    for block in function.blocks().filter(|block| !reachable.contains(block)) {
        function.set_successors(block, &[]);
        while let Some(inst) = function.last_inst(block) {
            function.erase(inst);
        }
    }
    for block in function.blocks() {
        for phi in phis(function, block) {
            for index in (2..function.operands(phi).len()).step_by(2).rev() {
                let source = function.operands(phi)[index].block();
                if !source.is_some_and(|source| function.predecessors(block).contains(&source)) {
                    function.remove_operand(phi, index);
                    function.remove_operand(phi, index - 1);
                }
            }
        }
    }
}

/// Appends each block of `run` to its only predecessor, if that has no other successor.
pub(super) fn merge(function: &mut Function, run: &[Block]) {
    for &block in run {
        let &[above] = function.predecessors(block) else { continue };
        if above == block || function.successors(above) != [block] {
            continue;
        }
        erase_terminators(function, above);
        for phi in phis(function, block) {
            function.remove_operand(phi, 2);
            function.set_opcode(phi, Opcode::Copy);
        }
        let successors = function.successors(block).to_vec();
        let ends_in_jump = function.last_inst(block).is_some_and(|last| {
            function.traits(last).contains(Traits::TERMINATOR)
                && function.opcode(last) != Opcode::Brcond
        });
        while let Some(inst) = function.first_inst(block) {
            function.move_to(inst, Point { block: above, before: None });
        }
        let next = function.next_block(block).filter(|next| successors.contains(next));
        next.filter(|_| !ends_in_jump).into_iter().for_each(|next| branch(function, above, next));
        function.set_successors(block, &[]);
        function.set_successors(above, &successors);
        for phi in successors.iter().flat_map(|below| phis(function, *below)).collect::<Vec<_>>() {
            if let Some(index) = function.operands(phi).iter().position(|it| *it == block.into()) {
                function.set_operand(phi, index, above.into());
            }
        }
    }
}

fn phis(function: &Function, block: Block) -> Vec<Inst> {
    function.insts_in(block).take_while(|inst| function.opcode(*inst).is_phi()).collect()
}

fn erase_terminators(function: &mut Function, block: Block) {
    while let Some(last) = function.last_inst(block)
        && function.traits(last).contains(Traits::TERMINATOR)
    {
        function.erase(last);
    }
}

fn branch(function: &mut Function, block: Block, target: Block) {
    function.insert(Point { block, before: None }, Opcode::Br, &[], &[Operand::Block(target)]);
}
