//! Try an LLVM back-end compile-time idea in seconds.
//!
//! This crate is the command line, and the one dependency that a user's program needs. That program
//! adds its idea to a [`Registry`], and tests it with the [`properties`].
//!
//! | To write | Use |
//! | --- | --- |
//! | A rule, a requeue policy or a strategy | [`combiner`], [`mir`] |
//! | A cache policy | [`subtarget`], [`ir`] |
//! | A study | [`studies`] |
//! | An experiment of your own | [`experiment`], [`MirFile`], [`synth`], [`noise`] |
//! | A search for faults | [`soundness`], [`check`], [`reduce`] |

mod cli;
mod commands;
pub mod experiment;
mod format_flags;
mod llc_flags;
pub mod properties;
pub mod reduce;
mod registry;
#[doc(hidden)]
pub mod timings;

pub use cli::main;
pub use gisel_aarch64::{CodeModel, CodegenOptions, RelocationModel};
pub use gisel_experiment::{FunctionEntry, MirFile, TargetOptions};
pub use gisel_files::{Error, Result};
#[doc(inline)]
pub use gisel_review::soundness;
#[doc(inline)]
pub use gisel_studies as studies;
pub use registry::Registry;

/// What MIR means: the interpreter, and the verdicts of [`soundness`].
pub mod check {
    pub use gisel_check::{
        Choices, Ending, Event, Evidence, Inputs, Program, Prover, Reason, Trace, Value, Verdict,
    };
}

/// Rules and passes, and what a rule reads and writes with. A file of rules needs only the
/// [`prelude`](combiner::prelude).
pub mod combiner {
    pub use gisel_combiner::*;
    pub use gisel_rules::helpers;

    /// The parts of a [`Declaration`], to make or change one at run time.
    pub mod pattern {
        pub use gisel_pattern::{
            Apply, Built, Clause, Condition, Edge, Guard, Input, Language, Name, Pattern, Shape,
        };
    }
}

/// The prices of a combiner's work.
pub mod cost_model {
    pub use gisel_cost::{CostModel, Prediction};
}

/// What the back end knows of an IR module: attributes, globals and the triple.
pub mod ir {
    pub use gisel_ir::{
        Attr, AttrSet, AttrSetId, Attrs, Context, Global, GlobalKind, InputError, Linkage, Module,
        Triple,
    };
}

/// Machine functions, their instructions and their operands.
pub mod mir {
    pub use gisel_mir::{
        ApInt, AtomicOrdering, Block, Constraint, DebugLoc, Fact, Flags, Float, FloatFormat,
        Function, Inst, MaskPredicates, MemFlags, MemOperand, Opcode, Operand, Point, Pointee,
        Predicate, PrintOptions, Reg, RegFlags, RegOperand, ShuffleMask, StackObject, StackSlot,
        Traits, Ty, Use, VerifyError,
    };
}

/// Timing that knows its own noise.
pub mod noise {
    pub use gisel_report::noise::{Conclusion, Difference, Race, Samples, Side, timed};
}

/// Cache policies, and the subtargets that they keep.
pub mod subtarget {
    pub use gisel_subtarget::{
        Builder, Cache, Costs, Cpu, Feature, FeatureSet, Key, KeyFormat, Machine, Modes,
        NamedPolicy, Policies, Policy, Query, Request, Subtarget, SubtargetId, Trace, Unit, Work,
        policies, replay,
    };
}

/// Seeded inputs.
pub mod synth {
    /// Streams of functions, as MIR text.
    pub mod functions {
        pub use gisel_synth::functions::{FunctionStream, Idioms, Profile};
    }
}
