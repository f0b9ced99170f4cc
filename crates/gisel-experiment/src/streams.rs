//! The synthetic functions that suit a pass.

use gisel_combiner::Stage;
use gisel_synth::functions::{FunctionStream, Profile};

/// A stream like the real input of the pass at `stage`.
pub fn stream_for(stage: Stage, seed: u64) -> FunctionStream {
    let profile = if stage == Stage::Unoptimized { Profile::O0 } else { Profile::O2 };
    let mut stream = FunctionStream::new(profile, seed);
    suit(&mut stream, stage);
    stream
}

/// Gives `stream` the types and idioms that the pass at `stage` expects.
pub(crate) fn suit(stream: &mut FunctionStream, stage: Stage) {
    stream.legalized |= stage.follows_legalizer();
    if stage == Stage::Lowering {
        stream.aim_at_lowering();
    }
}
