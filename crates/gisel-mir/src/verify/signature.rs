//! Checks an instruction's operands against its opcode's signature.

use super::{Check, require};
use crate::{Function, Inst, Opcode, Operand, Ty};

pub(super) fn check(function: &Function, inst: Inst) -> Check {
    let opcode = function.opcode(inst);
    if opcode == Opcode::Opaque {
        return Ok(());
    }
    let signature = opcode.signature();
    let is_explicit = |op: &&Operand| !matches!(op, Operand::Reg(reg) if reg.is_implicit());
    let operands = function.operands(inst);
    let count = operands.iter().take_while(is_explicit).count();
    let (expected, results) = (signature.len(), function.result_count(inst));
    require!(
        count == expected || (count > expected && signature.is_variadic),
        "`{opcode}` takes {}{expected} operands, results included, not {count}",
        if signature.is_variadic { "at least " } else { "" },
    );
    let has_any_results = opcode == Opcode::UnmergeValues || opcode.is_intrinsic();
    require!(
        results == signature.results() || has_any_results,
        "`{opcode}` has {} results, not {results}",
        signature.results(),
    );

    let mut types = [Ty::NONE; 4];
    for (index, operand) in operands[..count].iter().enumerate() {
        let kind = signature.kind(index);
        require!(
            has_kind(*operand, kind),
            "operand {index} of `{opcode}` must be {}",
            describe(kind)
        );
        let Some(reg) = operand.reg().filter(|_| opcode.is_generic()) else { continue };
        let (ty, name) = (function.ty(reg), || function.operand_text(reg));
        require!(
            function.is_virtual(reg),
            "`{opcode}` cannot take the physical register {}",
            name()
        );
        require!(ty.is_valid() || opcode.is_intrinsic(), "{} has no type", name());
        require!(
            index < results || operand.written_reg().is_none(),
            "the results of `{opcode}` stand before the `=`",
        );
        // LLVM prints AArch64's own opcodes by their signatures, but does not hold them to the types.
        if let (digit @ b'0'..=b'3', false) = (kind, has_any_results || opcode.is_aarch64()) {
            let first = &mut types[usize::from(digit - b'0')];
            require!(
                !first.is_valid() || *first == ty,
                "{} is {ty}, where `{opcode}` needs {first}",
                name()
            );
            *first = ty;
        }
    }
    Ok(())
}

fn has_kind(operand: Operand, kind: u8) -> bool {
    matches!(
        (kind, operand),
        (b'0'..=b'9' | b'r', Operand::Reg(_))
            | (b'i', Operand::Imm(_))
            | (b'c', Operand::Int(_))
            | (b'f', Operand::Float(_))
            | (b'p', Operand::Predicate(_))
            | (b'b', Operand::Block(_))
            | (b's', Operand::Stack(_))
            | (b'm', Operand::Mask(_))
            | (b'?', _)
    )
}

fn describe(kind: u8) -> &'static str {
    match kind {
        b'i' => "a plain number",
        b'c' => "a typed integer, such as `i32 1`",
        b'f' => "a `half`, `bfloat`, `float`, `double` or `fp128`, such as `float 1.0`",
        b'p' => "a predicate, such as `intpred(eq)`",
        b'b' => "a block",
        b's' => "a stack object",
        b'm' => "a `shufflemask`",
        _ => "a register",
    }
}
