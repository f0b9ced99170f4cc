//! Estimates the instructions of a compile that nobody has counted.

use std::path::Path;

use crate::program::Program;

/// Starting Clang, and reading the usual headers of a file of C.
const FOR_A_FILE: u64 = 115_000_000;

/// The headers of C++ are dearer, by an amount that varies far more.
const FOR_A_FILE_OF_CPP: u64 = 600_000_000;

/// All else, for each instruction that reaches the first combiner, at `-O0` and above. These are from
/// the counts of Lua and SQLite.
const FOR_AN_INSTRUCTION: [u64; 2] = [24_000, 170_000];

/// For `program`, whose first combiner is given `instrs`, if it is from a corpus.
pub(crate) fn estimate(program: &Program, instrs: u64) -> Option<u64> {
    let of_file = |source: &str| match Path::new(source).extension().and_then(|it| it.to_str()) {
        Some("c" | "i" | "ll") => FOR_A_FILE,
        _ => FOR_A_FILE_OF_CPP,
    };
    let files = program.units.iter().map(|unit| Some(of_file(&unit.recorded.as_ref()?.source)));
    let of_code = instrs * FOR_AN_INSTRUCTION[usize::from(program.level > 0)];
    let total = files.sum::<Option<u64>>()? + of_code;
    // More digits would claim too much.
    Some(total.next_multiple_of(10_u64.pow(total.checked_ilog10()?.saturating_sub(1))))
}
