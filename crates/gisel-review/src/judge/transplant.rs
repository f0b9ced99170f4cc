//! Repeats on a function of one block what LLVM did to it, so that the checker can judge the edit.

use std::collections::HashMap;

use gisel_check::{Checker, Prover, Verdict};
use gisel_combiner::Context;
use gisel_mir::{Function, Inst, Operand, Reg};

/// The verdict on turning `function` into `after`, or into what is not valid for that reason.
pub(super) fn transplant(
    mut function: Function,
    after: &Result<Function, String>,
    context: Context<'_>,
    prover: &Prover,
) -> Verdict {
    let mut checker =
        Checker::new(prover, &function, context.module, context.target.is_little_endian());
    let after = match after {
        Ok(after) => after,
        Err(why) => {
            return checker.condemn(&function, &[], format!("the result is not valid: {why}"));
        }
    };
    let by_text = |function: &Function| {
        HashMap::<_, _>::from_iter(function.insts().map(|it| (function.inst_text(it), it)))
    };
    let (old, new) = (by_text(&function), by_text(after));
    let operands = function.insts().flat_map(|inst| function.operands(inst));
    let mut regs = HashMap::from_iter(
        operands.filter_map(|it| it.reg()).map(|reg| (function.operand_text(reg), reg)),
    );
    let gone =
        Vec::from_iter(function.insts().filter(|it| !new.contains_key(&function.inst_text(*it))));
    gone.into_iter().rev().for_each(|inst| function.erase(inst));

    let mut waiting = Vec::new();
    for inst in after.insts() {
        match old.get(&after.inst_text(inst)) {
            Some(kept) => {
                waiting.drain(..).for_each(|it| copy(after, it, &mut function, *kept, &mut regs))
            }
            None => waiting.push(inst),
        }
    }
    checker.check_unlogged(&function).unwrap_or(Verdict::Proved)
}

/// Puts a copy of `inst` of `from` before `next` of `to`, whose registers are known by their names.
fn copy(
    from: &Function,
    inst: Inst,
    to: &mut Function,
    next: Inst,
    regs: &mut HashMap<String, Reg>,
) {
    let operands = Vec::from_iter(from.operands(inst).iter().map(|operand| match *operand {
        Operand::Reg(operand) => {
            let name = from.operand_text(operand.reg);
            (*regs.entry(name).or_insert_with(|| to.create_reg(from.ty(operand.reg)))).into()
        }
        Operand::Int(id) => Operand::Int(to.intern_int(from.int(id).clone())),
        Operand::Float(id) => Operand::Float(to.intern_float(from.float(id))),
        Operand::Mask(id) => Operand::Mask(to.intern_mask(from.mask(id))),
        Operand::Intrinsic(name) => Operand::Intrinsic(to.intern(from.text(name))),
        Operand::Verbatim(text) => Operand::Verbatim(to.intern(from.text(text))),
        other => other,
    }));
    let (results, inputs) = operands.split_at(from.result_count(inst));
    let results = Vec::from_iter(results.iter().filter_map(|it| it.reg()));
    let copy = to.insert(to.point_before(next), from.opcode(inst), &results, inputs);
    to.set_flags(copy, from.flags(inst));
    to.set_mem_operands(copy, from.mem_operands(inst));
}
