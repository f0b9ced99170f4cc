//! Generic machine IR, as LLVM 22 has it for AArch64 before instruction selection: the data
//! structures, their text, and the verifier. It knows no rule and no cost.
//!
//! ```
//! use gisel_mir::{Function, Opcode, ParseOptions};
//!
//! let text = "
//! name: twice
//! body: |
//!   bb.0:
//!     %x:_(s32) = COPY $w0
//!     %sum:_(s32) = nsw G_ADD %x, %x
//!     $w0 = COPY %sum
//! ";
//! let function = Function::parse(text, &ParseOptions::default())?;
//! let add = function.insts().nth(1).unwrap();
//! assert_eq!(function.opcode(add), Opcode::Add);
//! assert_eq!(function.inst_text(add), "%sum:_(s32) = nsw G_ADD %x, %x");
//! # Ok::<(), gisel_ir::InputError>(())
//! ```

mod constraint;
mod control_flow;
mod flags;
mod function;
mod handles;
mod memory;
mod number;
mod opcode;
mod operand;
mod predicate;
mod shuffle_mask;
mod text;
mod ty;
mod verify;

pub use constraint::Constraint;
pub use control_flow::Dominators;
pub use flags::{Flags, MemFlags, RegFlags};
pub use function::{Fact, Function, Head, Heads, Kind, Point, StackObject, Use};
pub use handles::{Block, FloatId, Inst, IntId, MaskId, Reg, StackSlot, Symbol};
pub use memory::{AtomicOrdering, MemOperand, Pointee, align_at};
pub use number::{ApInt, Float, FloatFormat, IntKinds};
pub use opcode::{Opcode, OpcodeFilter, Traits};
pub use operand::{DebugLoc, Operand, RegOperand};
pub use predicate::Predicate;
pub use shuffle_mask::{MaskPredicates, ShuffleMask};
pub use text::{Documents, ParseOptions, PrintOptions};
pub use ty::Ty;
pub use verify::VerifyError;
