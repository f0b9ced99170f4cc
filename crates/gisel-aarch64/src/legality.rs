//! What AArch64's legalizer does first with each generic opcode.
//!
//! `tests/data/legality.txt` holds LLVM's answers, against which the tables are tested.

mod accesses;
mod custom;
mod legal;

use gisel_combiner::{Action, Query};
use gisel_mir::{Opcode, Ty};
use gisel_subtarget::{Feature, Subtarget};

use crate::CodeModel;

/// The rules of one subtarget's legalizer.
#[derive(Clone, Copy)]
pub(crate) struct Legalizer<'a> {
    pub subtarget: &'a Subtarget,
    pub code_model: CodeModel,
}

impl Legalizer<'_> {
    /// Its first step on a query that [has an answer](Query::check).
    pub fn action(self, query: &Query<'_>) -> Action {
        let types = [0, 1, 2].map(|index| query.types.get(index).copied().unwrap_or_default());
        let (opcode, [a, b, _]) = (query.opcode, types);
        let access = query.memory.filter(|_| opcode.is_plain_or_indexed_access());
        let is_legal = match access {
            // Without rules, what has no type is left alone, and so is one default.
            _ if !self.has_rules() => {
                let is_typeless = opcode.type_count() == 0;
                is_typeless || (opcode == Opcode::Trunc && a.is_scalar() && b.is_scalar())
            }
            Some(access) => accesses::is_legal(opcode, [a, b], access),
            None => self.is_legal(opcode, types),
        };
        let is_custom = || match access {
            Some(access) => accesses::is_custom(opcode, a, access),
            None => self.is_custom(opcode, types),
        };
        if is_legal {
            Action::Legal
        } else if self.has_rules() && is_custom() {
            Action::Custom
        } else {
            Action::Other
        }
    }

    /// Whether it begins on a `G_MUL` of `ty` by widening that, or its lanes.
    pub fn widens_product(self, ty: Ty) -> bool {
        let least_bits = match ty.lanes() {
            1 | 2 => 32,
            3 | 4 => 16,
            5..=16 => 8,
            _ => 0,
        };
        let is_odd = ty.is_scalar() && !ty.bits().is_power_of_two();
        self.has_rules() && (is_odd || (!ty.is_scalable() && ty.scalar_bits() < least_bits))
    }

    fn has(self, feature: Feature) -> bool {
        self.subtarget.has(feature)
    }

    fn has_rules(self) -> bool {
        self.has(Feature::NEON) && self.has(Feature::FP_ARMV8)
    }

    /// Whether most atomic operations become calls.
    fn outlines_atomics(self) -> bool {
        self.has(Feature::OUTLINE_ATOMICS) && !self.has(Feature::LSE)
    }
}
