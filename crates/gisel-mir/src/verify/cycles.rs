//! Checks that no value is computed from itself, so that every look-through ends.

use super::VerifyError;
use crate::{Function, Inst};

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    New,
    OnPath,
    Done,
}

/// Only a phi may close a cycle. Where definitions dominate their uses, that goes without saying.
pub(super) fn check(function: &Function) -> Result<(), VerifyError> {
    let mut marks = vec![Mark::New; function.inst_capacity()];
    // Instructions on the way down, each with the position of its next operand.
    let mut path: Vec<(Inst, usize)> = Vec::new();
    for start in function.insts() {
        path.extend((marks[start.index()] == Mark::New).then_some((start, 0)));
        while let Some((inst, index)) = path.pop() {
            let operand = function.operands(inst).get(index);
            let Some(operand) = operand.filter(|_| !function.opcode(inst).is_phi()) else {
                marks[inst.index()] = Mark::Done;
                continue;
            };
            marks[inst.index()] = Mark::OnPath;
            path.push((inst, index + 1));
            let input = operand.reg().filter(|_| operand.written_reg().is_none());
            let Some(def) = input.and_then(|reg| function.def(reg)) else { continue };
            match marks[def.index()] {
                Mark::New => path.push((def, 0)),
                Mark::OnPath => {
                    let name = function.operand_text(*operand);
                    let message = format!("{name} is computed from itself, with no phi on the way");
                    return Err(VerifyError { inst, message });
                }
                Mark::Done => {}
            }
        }
    }
    Ok(())
}
