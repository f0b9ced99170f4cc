//! Spoils an idiom slightly, so that a rule's conditions are tested from both sides.
//!
//! Every change keeps the types, so a near miss is as valid as its idiom.

use super::super::builder::Reg;
use super::super::ty::Ty;
use super::{Expanded, Expander, Value};

/// The chance of a change at each instruction and each operand of a near miss.
const CHANGE_PERCENT: u32 = 15;

/// Opcodes that may stand for one another.
const SIBLINGS: &[&[&str]] = &[
    &["ADD", "SUB", "MUL", "AND", "OR", "XOR"],
    &["SHL", "LSHR", "ASHR"],
    &["UDIV", "SDIV", "UREM", "SREM"],
    &["ZEXT", "SEXT", "ANYEXT"],
    &["SMIN", "SMAX", "UMIN", "UMAX"],
    &["UADDO", "SADDO", "USUBO", "SSUBO", "UMULO", "SMULO"],
    &["FSHL", "FSHR"],
    &["ZEXTLOAD", "SEXTLOAD"],
    &["FADD", "FSUB", "FMUL", "FDIV"],
];

impl Expander<'_> {
    fn misses_here(&mut self) -> bool {
        self.frame.is_near_miss && self.builder.chance(CHANGE_PERCENT)
    }

    /// The register for an operand: `value`, or in a near miss perhaps something close to it.
    pub(super) fn miss_operand(&mut self, value: Value, ty: Ty) -> Expanded<Reg> {
        if !self.misses_here() {
            return self.materialize(value, Some(ty));
        }
        let near = match value {
            Value::Int(n) => {
                let near = [n.wrapping_add(1), n.wrapping_sub(1), n.wrapping_neg(), !n];
                Some(Value::Int(self.builder.pick(&near)))
            }
            Value::Float(x) => Some(Value::Float(-x)),
            _ => None,
        };
        if let Some(near) = near.filter(|_| self.builder.chance(70)) {
            return self.materialize(near, Some(ty));
        }
        let reg = self.materialize(value, Some(ty))?;
        Ok(match self.builder.pick(&["other", "copy", "undef", "used", "used", "used"]) {
            "other" => self.builder.any(reg.ty),
            "copy" => self.builder.define(reg.ty, format_args!("COPY {reg}")),
            "undef" => self.builder.define(reg.ty, "G_IMPLICIT_DEF"),
            _ => {
                self.builder.keep(reg);
                reg
            }
        })
    }

    /// In a near miss, perhaps swaps two operands, changes the flags or gives a sibling opcode.
    pub(super) fn miss_instruction<'o>(
        &mut self,
        opcode: &'o str,
        flags: &mut Vec<String>,
        operands: &mut [Reg],
    ) -> &'o str {
        if !self.misses_here() {
            return opcode;
        }
        let siblings = SIBLINGS.iter().find(|siblings| siblings.contains(&opcode));
        match (operands, siblings) {
            ([.., a, b], _) if a.ty == b.ty && self.builder.chance(50) => std::mem::swap(a, b),
            (_, Some(siblings)) if self.builder.chance(60) => {
                flags.clear();
                return self.builder.pick(siblings);
            }
            _ if opcode.ends_with("LOAD") || opcode == "STORE" || opcode.starts_with("MEM") => {
                flags.push(self.builder.pick(&["volatile", "atomic"]).to_owned());
            }
            _ => flags.clear(),
        }
        opcode
    }
}
