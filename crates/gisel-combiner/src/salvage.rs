//! Keeps a variable visible to the debugger when the driver erases its definition.

use gisel_ir::Module;
use gisel_mir::{Function, Inst, Opcode, Operand, Reg};
use smallvec::SmallVec;

/// LLVM gives up on a longer expression.
const MAX_ELEMENTS: usize = 128;

const STACK_VALUE: &str = "DW_OP_stack_value";

/// Points the `DBG_VALUE`s of a dead `COPY` or `G_TRUNC` at its input.
#[inline]
pub(crate) fn salvage_debug_values(function: &mut Function, module: &Module<'_>, dead: Inst) {
    if let (Opcode::Copy | Opcode::Trunc, [Operand::Reg(result), Operand::Reg(input), ..]) =
        (function.opcode(dead), function.operands(dead))
        && function.uses(result.reg).next().is_some()
    {
        redirect(function, module, dead, result.reg, input.reg);
    }
}

#[cold]
fn redirect(function: &mut Function, module: &Module<'_>, dead: Inst, result: Reg, input: Reg) {
    let conversions = match function.opcode(dead) {
        Opcode::Copy => Vec::new(),
        _ if !function.ty(input).is_scalar() => return,
        _ => [input, result]
            .iter()
            .map(|reg| function.ty(*reg).bits().to_string())
            .flat_map(|bits| ["DW_OP_LLVM_convert".to_owned(), bits, "DW_ATE_unsigned".to_owned()])
            .collect(),
    };
    let users: SmallVec<[Inst; 4]> = function.users(result).collect();
    for user in users {
        // A number as the second operand would make the value indirect.
        if let (Opcode::DbgValue, &[_, Operand::Reg(_), _, Operand::Verbatim(expression)]) =
            (function.opcode(user), function.operands(user))
            && let Some(expression) = prepend(module, function.text(expression), &conversions)
        {
            let expression = function.intern(&expression);
            function.set_operand(user, 0, function.operands(dead)[1]);
            function.set_operand(user, 3, Operand::Verbatim(expression));
        }
    }
}

/// The `!DIExpression` that applies `steps` to the value first, unless it is too long.
fn prepend(module: &Module<'_>, written: &str, steps: &[String]) -> Option<String> {
    let node = written.strip_prefix('!')?.parse().ok();
    let expression = node.and_then(|number| module.metadata(number)).unwrap_or(written);
    let list = expression.strip_prefix("!DIExpression(")?.strip_suffix(')')?;
    let mut elements: Vec<_> = list.split(',').map(str::trim).filter(|e| !e.is_empty()).collect();
    let start = if elements.first() == Some(&"DW_OP_LLVM_arg") { 2.min(elements.len()) } else { 0 };
    elements.splice(start..start, steps.iter().map(String::as_str));
    if !steps.is_empty() && !elements.contains(&STACK_VALUE) {
        let fragment = elements.iter().position(|element| *element == "DW_OP_LLVM_fragment");
        elements.insert(fragment.unwrap_or(elements.len()), STACK_VALUE);
    }
    (elements.len() <= MAX_ELEMENTS).then(|| format!("!DIExpression({})", elements.join(", ")))
}
