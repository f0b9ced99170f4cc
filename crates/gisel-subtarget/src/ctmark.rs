//! Six programs of CTMark at `-O0 -g`: our traces of them, and what upstream published for them in
//! llvm-project pull request 222637.

use crate::Trace;

/// The published change in instructions under `two-level`, in percent. It is the geometric mean of
/// all ten CTMark programs.
pub const PUBLISHED_TWO_LEVEL_PERCENT: f64 = -0.17;

/// One CTMark program.
#[derive(Debug)]
#[non_exhaustive]
pub struct Benchmark {
    /// Its name in the LLVM test suite.
    pub name: &'static str,
    /// The published instructions of the whole compile, under `keyed`.
    pub published_instructions: u64,
    /// The published change in those under `attr-map`, in percent.
    pub published_attr_map_percent: f64,
    trace: &'static str,
}

impl Benchmark {
    /// The queries of `clang-22` as it compiles the program.
    pub fn trace(&self) -> Trace {
        self.trace.parse().expect("a shipped trace is valid")
    }
}

macro_rules! program {
    ($name:literal, $instructions:literal, $attr_map_percent:literal) => {
        Benchmark {
            name: $name,
            published_instructions: $instructions,
            published_attr_map_percent: $attr_map_percent,
            trace: include_str!(concat!("../data/traces/ctmark-O0-g/", $name, ".trace")),
        }
    };
}

/// The programs that have a trace.
pub static PROGRAMS: &[Benchmark] = &[
    program!("7zip", 131_480_854_596, 0.43),
    program!("ClamAV", 13_119_008_079, -0.11),
    program!("kimwitu++", 21_194_783_161, -0.04),
    program!("lencod", 11_990_572_480, -0.10),
    program!("sqlite3", 4_238_008_011, -0.30),
    program!("tramp3d-v4", 18_342_632_218, -0.64),
];
