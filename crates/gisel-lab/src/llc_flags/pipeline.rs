//! The passes that `-run-pass` or `-passes` names.

use gisel_aarch64::PASSES;
use gisel_combiner::Stage;

/// What only says where the passes inside it run.
const ADAPTORS: [&str; 4] = ["module", "cgscc", "function", "machine-function"];
/// Passes that leave a function as it is. The lab computes an analysis where it needs one.
const IDLE: [&str; 6] =
    ["none", "require", "invalidate", "no-op-module", "no-op-function", "no-op-machine-function"];
const VERIFIERS: [&str; 2] = ["verify", "machineverifier"];

/// A list such as `a,b`, or one of the new pass manager's: `require<x>,function(machine-function(a))`.
#[derive(Clone, Default)]
pub(super) struct Pipeline {
    pub stages: Vec<Stage>,
    pub verifies: bool,
}

impl Pipeline {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (mut pipeline, mut depth) = (Self::default(), 0usize);
        // A `RUN:` line that is read without a shell keeps its quotes.
        for element in text.trim_matches(['\'', '"']).split(',').map(str::trim) {
            let inner = element.trim_end_matches(')');
            let mut names = inner.split('(').map(|name| name.split('<').next().unwrap_or(name));
            let pass = names.next_back().unwrap_or_default();
            for adaptor in names {
                ADAPTORS.contains(&adaptor).then_some(()).ok_or_else(|| unknown(adaptor))?;
                depth += 1;
            }
            depth = depth.checked_sub(element.len() - inner.len()).ok_or("a `)` closes nothing")?;
            match PASSES.iter().find(|known| known.name == pass) {
                Some(known) => pipeline.stages.push(known.stage),
                None if VERIFIERS.contains(&pass) => pipeline.verifies = true,
                None if IDLE.contains(&pass) => {}
                None => return Err(unknown(pass)),
            }
        }
        if depth == 0 { Ok(pipeline) } else { Err("a `(` is not closed".into()) }
    }
}

fn unknown(pass: &str) -> String {
    let known = PASSES.map(|pass| pass.name).join(", ");
    format!("the lab has no pass `{pass}`; it has {known} and none")
}
