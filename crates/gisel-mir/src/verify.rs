//! The verifier. What it accepts, rules can take for granted.

mod cycles;
mod shapes;
mod signature;
mod ssa;

use std::fmt;

use crate::{Function, Inst};

/// Why a function is not valid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError {
    inst: Inst,
    message: String,
}

impl VerifyError {
    /// The instruction at fault.
    pub fn inst(&self) -> Inst {
        self.inst
    }
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for VerifyError {}

/// The outcome of checking one instruction.
type Check = Result<(), String>;

/// Fails with a message unless a condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}
use require;

impl Function {
    /// Checks operand counts and kinds, types, SSA form and control flow.
    ///
    /// As in LLVM, text without `tracksRegLiveness: true` may use a register where its definition
    /// does not reach. Only a function that was read so is excused.
    pub fn verify(&self) -> Result<(), VerifyError> {
        let dominators = self.dominators();
        let mut edges = ssa::Edges::new(self);
        for block in self.blocks() {
            edges.enter(self, block);
            for inst in self.insts_in(block) {
                ssa::check_definitions(self, dominators, inst)
                    .and_then(|()| signature::check(self, inst))
                    .and_then(|()| shapes::check(self, inst))
                    .and_then(|()| edges.check(self, dominators, inst))
                    .map_err(|message| VerifyError { inst, message })?;
            }
        }
        let has_unreachable_blocks = self.blocks().any(|block| !dominators.is_reachable(block));
        if self.header.is_unordered || has_unreachable_blocks {
            cycles::check(self)
        } else {
            Ok(())
        }
    }

    /// Checks the operands of `inst` alone, which takes no look at the rest of the function.
    pub fn verify_inst(&self, inst: Inst) -> Result<(), VerifyError> {
        let checked = signature::check(self, inst).and_then(|()| shapes::check(self, inst));
        checked.map_err(|message| VerifyError { inst, message })
    }
}
