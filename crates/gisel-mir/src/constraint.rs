//! Register banks and classes.

use serde::{Deserialize, Serialize};

use crate::{Function, Reg, Symbol};

/// Where a virtual register must live.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Constraint {
    /// Anywhere: `_`.
    #[default]
    None,
    /// In a bank: `gpr`, `fpr` or `cc`.
    Bank(Symbol),
    /// In a class, such as `gpr64sp`.
    Class(Symbol),
}

pub(crate) const BANKS: [&str; 3] = ["gpr", "fpr", "cc"];

/// Classes that overlap, each after its superclasses. A bit stands for a group of registers.
const OVERLAPPING_CLASSES: [&[(&str, u8)]; 2] = [
    &[("gpr32all", 0b111), ("gpr32", 0b011), ("gpr32sp", 0b101), ("gpr32common", 0b001)],
    &[
        ("gpr64all", 0b11111),
        ("gpr64", 0b01111),
        ("gpr64sp", 0b10111),
        ("gpr64common", 0b00111),
        ("gpr64noip", 0b01011),
        ("gpr64common_and_gpr64noip", 0b00011),
        ("gpr64arg", 0b00001),
    ],
];

impl Function {
    /// Whether every use of `old` could read `new` instead, with no change to `new`.
    #[inline]
    pub fn can_replace(&self, old: Reg, new: Reg) -> bool {
        if !self.is_virtual(old) || !self.is_virtual(new) || self.ty(old) != self.ty(new) {
            return false;
        }
        match (self.constraint(old), self.constraint(new)) {
            (Constraint::None, _) => true,
            (Constraint::Bank(bank), Constraint::Class(class)) => {
                self.text(bank) == bank_of(self.text(class))
            }
            (old, new) => old == new,
        }
    }

    /// Narrows `reg` so that it can stand for `model`, or returns false and changes nothing.
    #[inline]
    pub fn constrain_like(&mut self, reg: Reg, model: Reg) -> bool {
        let (ty, model_ty) = (self.ty(reg), self.ty(model));
        if ty != model_ty && ty.is_valid() && model_ty.is_valid() {
            return false;
        }
        let constraint = match (self.constraint(reg), self.constraint(model)) {
            (only, Constraint::None) | (Constraint::None, only) => only,
            (own, other) if own == other => own,
            (Constraint::Class(own), Constraint::Class(other)) => {
                match common_subclass(self.text(own), self.text(other)) {
                    Some(class) => Constraint::Class(self.intern(class)),
                    None => return false,
                }
            }
            _ => return false,
        };
        self.set_constraint(reg, constraint);
        if model_ty.is_valid() {
            self.set_ty(reg, model_ty);
        }
        true
    }
}

fn bank_of(class: &str) -> &'static str {
    match class {
        "ccr" => "cc",
        _ if class.contains("gpr") || class.contains("seqpairs") => "gpr",
        _ => "fpr",
    }
}

fn common_subclass(first: &str, second: &str) -> Option<&'static str> {
    OVERLAPPING_CLASSES.iter().find_map(|family| {
        let members = |name| Some(family.iter().find(|class| class.0 == name)?.1);
        let shared = members(first)? & members(second)?;
        Some(family.iter().find(|class| class.1 & !shared == 0)?.0)
    })
}
