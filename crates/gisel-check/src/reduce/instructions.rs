//! Edits that take instructions away.

use gisel_mir::{Function, Inst, Opcode, Point, Reg, Traits};

/// Whether `inst` only copies a value from or to a physical register.
pub(super) fn is_boundary(function: &Function, inst: Inst) -> bool {
    let mut regs = function.operands(inst).iter().filter_map(|operand| operand.reg());
    function.opcode(inst) == Opcode::Copy && regs.any(|reg| !function.is_virtual(reg))
}

pub(super) fn strip_debug_info(function: &mut Function) {
    for inst in function.insts().collect::<Vec<_>>() {
        function.set_debug_loc(inst, None);
        if function.is_debug(inst) {
            function.erase(inst);
        }
    }
}

/// Erases what it can of `run`. A result that is still needed comes from a physical register.
///
/// With `keeps_inputs`, a value that loses its last use goes to one, so that no sweep erases it.
pub(super) fn remove(function: &mut Function, run: &[Inst], keeps_inputs: bool) {
    let mut inputs = Vec::new();
    for &inst in run.iter().rev() {
        let (mut results, read) = registers(function, inst);
        results.retain(|reg| function.use_count(*reg) > 0);
        if function.traits(inst).contains(Traits::TERMINATOR)
            || (is_boundary(function, inst) && (keeps_inputs || !results.is_empty()))
            || results.iter().any(|reg| carrier(function, *reg).is_none())
        {
            continue;
        }
        let point = point_below(function, inst);
        function.erase(inst);
        for result in results {
            let source = function.physical_reg(&carrier(function, result).expect("it was tested"));
            function.insert(point, Opcode::Copy, &[result], &[source.into()]);
        }
        inputs.extend(read);
    }
    for input in inputs.into_iter().filter(|_| keeps_inputs) {
        if let (Some(def), Some(name)) = (function.def(input), carrier(function, input))
            && function.use_count(input) == 0
            && !is_boundary(function, def)
        {
            let carrier = function.physical_reg(&name);
            function.insert(point_below(function, def), Opcode::Copy, &[carrier], &[input.into()]);
        }
    }
}

/// Lets the users of each instruction read its first input of the same type.
pub(super) fn bypass(function: &mut Function, run: &[Inst]) {
    for &inst in run {
        let (results, inputs) = registers(function, inst);
        if let [result] = results[..]
            && let Some(input) = inputs.iter().find(|reg| function.ty(**reg) == function.ty(result))
        {
            function.erase(inst);
            function.replace_reg(result, *input);
        }
    }
}

/// The virtual registers that `inst` writes, and those that it reads.
fn registers(function: &Function, inst: Inst) -> (Vec<Reg>, Vec<Reg>) {
    let operands = function.operands(inst);
    let regs = operands.iter().filter_map(|operand| operand.reg());
    regs.filter(|reg| function.is_virtual(*reg))
        .partition(|reg| operands.iter().any(|operand| operand.written_reg() == Some(*reg)))
}

/// A physical register as wide as `reg`.
fn carrier(function: &Function, reg: Reg) -> Option<String> {
    let ty = Some(function.ty(reg)).filter(|ty| ty.is_valid() && !ty.is_scalable())?;
    let files = [(8, 'b'), (16, 'h'), (32, 'w'), (64, 'x'), (128, 'q')];
    let (_, file) = files.into_iter().find(|(bits, _)| *bits == ty.bits())?;
    Some(format!("{file}{}", reg.index() % 8))
}

/// The first place after `inst` that is not among phis.
fn point_below(function: &Function, inst: Inst) -> Point {
    let mut point = function.point_after(inst);
    while let Some(phi) = point.before.filter(|next| function.opcode(*next).is_phi()) {
        point = function.point_after(phi);
    }
    point
}
