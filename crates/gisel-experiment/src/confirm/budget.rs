//! How much real LLVM can measure in a given time.

use gisel_llvm::Gauge;

/// Valgrind's speed on a server's core, in instructions a second, once it has got going.
const VALGRIND_SPEED: f64 = 55e6;
/// The seconds that it takes to translate LLVM's back end.
const VALGRIND_START_UP: f64 = 8.0;
const NATIVE_SPEED: f64 = 2e9;

/// LLVM's instructions for one of a function's, from IR to object: Lua's, at `-O0` and above.
const COST_OF_AN_INSTRUCTION: [f64; 2] = [21_000.0, 90_000.0];

/// With fewer, only the smallest functions would fit in a sample, and they are no guide to the others.
const LEAST_INSTRUCTIONS: f64 = 450e6;

/// The processor time that each side may take. It is planned from fixed speeds and not from a
/// clock, so that the same command measures the same sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget(f64);

impl Budget {
    /// Enough to measure everything.
    pub const UNLIMITED: Self = Self(f64::INFINITY);

    /// About this many seconds.
    pub fn of_seconds(seconds: u32) -> Self {
        Self(seconds.into())
    }

    pub(crate) fn seconds(self) -> f64 {
        self.0
    }

    pub(crate) fn shared_by(self, rows: usize) -> Self {
        Self(self.0 / rows.max(1) as f64)
    }

    /// The instructions that one process can be measured on.
    pub(crate) fn instructions(self, gauge: Gauge) -> f64 {
        let speed = if gauge == Gauge::Valgrind { VALGRIND_SPEED } else { NATIVE_SPEED };
        (self.0 * speed - Self::start_up(gauge)).max(0.0)
    }

    /// The instructions of MIR that one process can compile at `level`.
    pub(crate) fn code(self, gauge: Gauge, level: u8) -> f64 {
        self.instructions(gauge).max(LEAST_INSTRUCTIONS)
            / COST_OF_AN_INSTRUCTION[usize::from(level > 0)]
    }

    /// The instructions that each further process costs.
    pub(crate) fn start_up(gauge: Gauge) -> f64 {
        if gauge == Gauge::Valgrind { VALGRIND_START_UP * VALGRIND_SPEED } else { 0.0 }
    }
}
