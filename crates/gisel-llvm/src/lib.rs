//! Runs real LLVM 22, to hold the lab against it.
//!
//! [`agreement`] and [`Recording`] only read text, so tests use them without LLVM. The rest starts
//! child programs, always under a time and memory limit, since a rule set that loops in LLVM
//! allocates without end. This crate shares no code with the lab that it judges.
//!
//! It serves `gisel-lab` and the project's tools alone, and its interface may change in any release.

mod agreement;
mod bridge;
pub mod cache;
mod code;
pub mod compile;
mod edits;
mod file_check;
pub mod import;
mod installed;
mod llc;
mod meter;
mod mir_text;
mod oracle;
mod pass;
mod probed;
mod probes;
mod process;
mod profiler;
mod recording;
mod report;
mod resume;
mod scratch;
pub mod tablegen;
mod tool;
pub mod valgrind;

pub use agreement::{Agreement, Difference, agreement};
pub use bridge::{Compile, Observed, Plan, UseOrder};
pub use code::Code;
pub use edits::Edits;
pub use file_check::file_check;
pub use llc::Llc;
pub use meter::{Account, Gauge, SLOTS};
pub use mir_text::{FunctionText, functions, rewrite_functions, stub};
pub use oracle::Oracle;
pub use pass::Pass;
pub use probed::{CacheDesign, ProbedRun};
pub use probes::Probe;
pub use process::{Failure, Limits, brief, output, run};
pub use profiler::{Profile, Profiler};
pub use recording::{RecordedFunction, Recording, run_line_flags};
pub use report::{Counts, FunctionCounts, Loop, PassReport, Report};
pub use resume::{Resume, resumable};
pub use scratch::Scratch;
pub use tool::{Tool, choose_llvm};
