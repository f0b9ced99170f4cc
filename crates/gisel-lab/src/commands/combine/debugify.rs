//! `-debugify-and-strip-all-safe`: made-up debug information, for the length of one pass.
//!
//! It shows in the output where a rule counts debug uses, or where merging locations requeues work.

use gisel_ir::{Linkage, Module};
use gisel_mir::{DebugLoc, Function, Inst, Opcode, Operand, Point, Traits};

/// Whether a file whose IR is `ir` is left alone, because it has real debug information.
pub(super) fn spares_file(ir: Option<&str>) -> bool {
    ir.is_some_and(|ir| ir.contains("!llvm.dbg.cu"))
}

/// Gives each instruction a location, and a `DBG_VALUE` for each register that it writes.
pub(super) fn add(function: &mut Function, module: &Module<'_>) {
    let linkage = module.global(function.name()).map(|global| global.linkage);
    if linkage.is_some_and(|it| it.is_weak_for_linker() || it == Linkage::AvailableExternally) {
        return;
    }
    // No rule reads a location or a variable, so one of each will do.
    let location = Some(DebugLoc::Inline(function.intern("!DILocation(line: 1, scope: !0)")));
    let [variable, expression] =
        ["!1", "!DIExpression()"].map(|text| Operand::Verbatim(function.intern(text)));
    let no_reg = function.physical_reg("noreg").into();
    for block in function.blocks() {
        let insts: Vec<Inst> = function.insts_in(block).collect();
        let after_phis = insts.iter().copied().find(|inst| !function.opcode(*inst).is_phi());
        for inst in insts {
            function.set_debug_loc(inst, location);
            if function.traits(inst).intersects(Traits::DEBUG | Traits::TERMINATOR) {
                continue;
            }
            let is_phi = function.opcode(inst).is_phi();
            let before = if is_phi { after_phis } else { function.next_inst(inst) };
            for value in described_values(function, inst) {
                let operands = [value, no_reg, variable, expression];
                let note =
                    function.insert(Point { block, before }, Opcode::DbgValue, &[], &operands);
                function.set_debug_loc(note, location);
            }
        }
    }
}

/// The registers that `inst` writes, or else a constant.
fn described_values(function: &Function, inst: Inst) -> Vec<Operand> {
    let written = function.operands(inst).iter().filter_map(|operand| operand.written_reg());
    let values: Vec<_> = written.map(Operand::from).collect();
    if values.is_empty() { vec![Operand::Imm(0)] } else { values }
}

/// Removes all debug instructions and locations.
pub(super) fn strip(function: &mut Function) {
    for inst in function.insts().collect::<Vec<_>>() {
        if function.is_debug(inst) {
            function.erase(inst)
        } else {
            function.set_debug_loc(inst, None)
        }
    }
}
