//! Checks SSA form, and that instructions fit the control-flow graph.

use super::{Check, require};
use crate::{Block, Constraint, Dominators, Function, Inst, Opcode, Operand, RegFlags, Traits};

/// Each virtual register is written once, before it is read.
pub(super) fn check_definitions(function: &Function, dominators: &Dominators, inst: Inst) -> Check {
    let operands = function.operands(inst);
    let is_unordered = function.header.is_unordered;
    for (index, operand) in operands.iter().enumerate() {
        let Operand::Reg(operand) = operand else { continue };
        let (reg, name) = (operand.reg, || function.operand_text(operand.reg));
        if !function.is_virtual(reg) || function.is_debug(inst) {
            continue;
        }
        let Some(def) = function.def(reg) else {
            let is_excused = (is_unordered || operand.flags.contains(RegFlags::UNDEF))
                && !function.opcode(inst).is_generic();
            require!(is_excused, "{} is never defined", name());
            continue;
        };
        if operand.is_def() {
            require!(function.has_one_def(reg), "{} is defined more than once", name());
            let has_class = matches!(function.constraint(reg), Constraint::Class(_));
            require!(
                function.ty(reg).is_valid() || has_class,
                "{} needs a type, as in `%0:_(s32)`",
                name()
            );
        } else if is_unordered || !dominators.is_reachable(function.block_of(inst)) {
            continue;
        } else if function.opcode(inst).is_phi() {
            let source = operands.get(index + 1).and_then(|operand| operand.block());
            let arrives =
                source.is_none_or(|b| dominators.block_dominates(function.block_of(def), b));
            require!(arrives, "{} is not defined on every path to its block", name());
        } else {
            let is_defined = def != inst && dominators.dominates(function, def, inst);
            require!(is_defined, "{} is not defined on every path to here", name());
        }
    }
    Ok(())
}

/// The edges of the block that is being checked, as marks that make each test take constant time.
pub(super) struct Edges {
    predecessor_of: Vec<Option<Block>>,
    named_by: Vec<Option<Inst>>,
    has_seen_terminator: bool,
}

impl Edges {
    pub fn new(function: &Function) -> Self {
        let blocks = function.blocks().len();
        Self {
            predecessor_of: vec![None; blocks],
            named_by: vec![None; blocks],
            has_seen_terminator: false,
        }
    }

    pub fn enter(&mut self, function: &Function, block: Block) {
        function
            .predecessors(block)
            .iter()
            .for_each(|b| self.predecessor_of[b.index()] = Some(block));
        self.has_seen_terminator = false;
    }

    pub fn check(&mut self, function: &Function, dominators: &Dominators, inst: Inst) -> Check {
        let (opcode, block) = (function.opcode(inst), function.block_of(inst));
        if function.traits(inst).contains(Traits::TERMINATOR) {
            // The call of an `invoke` follows its marker.
            self.has_seen_terminator |= opcode != Opcode::InvokeRegionStart;
            Ok(())
        } else if opcode.is_phi() {
            self.check_phi(function, dominators, inst, block)
        } else {
            require!(
                !self.has_seen_terminator || function.is_debug(inst),
                "this follows the block's terminator"
            );
            Ok(())
        }
    }

    fn check_phi(
        &mut self,
        function: &Function,
        dominators: &Dominators,
        phi: Inst,
        block: Block,
    ) -> Check {
        let previous = function.previous_inst(phi);
        require!(
            previous.is_none_or(|inst| function.opcode(inst).is_phi()),
            "phis must come first in their block"
        );
        for pair in function.operands(phi)[1..].chunks(2) {
            let &[Operand::Reg(_), Operand::Block(source)] = pair else {
                return Err("a phi takes pairs of a register and a block".to_owned());
            };
            require!(
                self.predecessor_of[source.index()] == Some(block),
                "a block of the phi is not a predecessor"
            );
            self.named_by[source.index()] = Some(phi);
        }
        let is_named = |source: &Block| self.named_by[source.index()] == Some(phi);
        require!(
            !dominators.is_reachable(block) || function.predecessors(block).iter().all(is_named),
            "the phi lacks a value for one of the block's predecessors",
        );
        Ok(())
    }
}
