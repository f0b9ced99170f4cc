//! Synthetic functions, in files of a size that LLVM handles well.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use gisel_llvm::Pass;
use gisel_synth::functions::{FunctionStream, Profile};

use crate::job::Job;
use crate::screen::screen;
use crate::strategy::Strategy;

/// `llc`'s printer is quadratic in the functions of a file.
const BATCH: u64 = 100;

/// The default stream for `pass`.
pub fn stream(pass: Pass, seed: u64) -> FunctionStream {
    let profile = if pass == Pass::O0 { Profile::O0 } else { Profile::O2 };
    let mut stream = FunctionStream::new(profile, seed);
    if pass == Pass::Lowering {
        stream.aim_at_lowering();
    }
    stream
}

/// A stream of small functions that are mostly idioms.
pub fn dense_stream(pass: Pass, seed: u64) -> FunctionStream {
    let mut stream = stream(pass, seed);
    (stream.size, stream.idiom_percent) = (Some(50), 80);
    stream
}

/// The function numbers of each file.
pub fn batches(functions: u64) -> Vec<Range<u64>> {
    (0..functions)
        .step_by(BATCH as usize)
        .map(|first| first..functions.min(first + BATCH))
        .collect()
}

/// One file of input for `pass`. One file in five has a Darwin triple.
///
/// After the legalizer, every other file comes from LLVM's. The others are only
/// marked as legalized, and so keep the idioms that the legalizer would fold.
pub fn batch(
    oracle: &Path,
    stream: &FunctionStream,
    pass: Pass,
    numbers: Range<u64>,
) -> Result<String> {
    let index = numbers.start / BATCH;
    let mut stream = stream.clone();
    stream.darwin = index % 5 == 4;
    let follows_legalizer = matches!(pass, Pass::Post | Pass::Lowering);
    stream.legalized = follows_legalizer && index.is_multiple_of(2);
    let mir = stream.module(numbers);
    if !follows_legalizer || stream.legalized {
        return Ok(mir);
    }
    let mut flags = pass.pipeline_flags().map(String::from).to_vec();
    flags.extend(["-run-pass=legalizer", "-simplify-mir"].map(String::from));
    let legalizer = Job { pass, strategy: Strategy::Llvm, flags };
    Ok(screen(oracle, &legalizer, &mir)?.oracle.mir)
}
