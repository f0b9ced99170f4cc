//! Measures the combiners alone, on MIR that has no bitcode.

use std::path::Path;

use gisel_combiner::Stage;
use gisel_files::Result;
use gisel_llvm::cache::Cache;
use gisel_llvm::{Oracle, Tool};

use super::ConfirmedPass;
use crate::comparison::Row;
use crate::corpus::llvm_pass;
use crate::measurement::Counts;
use crate::oracle_table::nearest_flags;
use crate::pipeline::ask_each;
use crate::program::Program;
use crate::setup::Setup;
use crate::work::Merge;

/// The pass at `stage`, which must be the only one on each of its inputs.
pub(super) fn measure(
    oracle: &Oracle,
    program: &Program,
    stage: Stage,
    setups: [&Setup; 2],
    row: &Row,
) -> Result<ConfirmedPass> {
    Tool::Valgrind.path()?;
    let cache = Cache::open()?;
    let pass = llvm_pass(stage);
    let inputs: Vec<_> = program.inputs().filter(|(_, input)| input.stages == [stage]).collect();
    let answers = ask_each(program, &inputs, &cache, |_, _, flags, mir: &Path| {
        let side = |setup: &Setup| -> Result<_> {
            let flags = [flags, &nearest_flags(setup.pass(stage))?].concat();
            Ok((oracle.counts(pass, &flags, mir)?, oracle.instructions(pass, &flags, mir)?))
        };
        let (old, new) = rayon::join(|| side(setups[0]), || side(setups[1]));
        Ok([old?, new?])
    })?;
    let llvms = [0, 1].map(|side| {
        let mut total = Counts::default();
        answers.iter().for_each(|answer| total.absorb(Counts::of_report(&answer[side].0)));
        total
    });
    let ours = [&row.old, &row.new].map(|side| {
        side.passes.iter().find(|it| it.pass == stage.key()).map(|it| it.counts).unwrap_or_default()
    });
    let measured = [0, 1].map(|side| answers.iter().map(|it| it[side].1).sum());
    Ok(ConfirmedPass::new(row, stage, measured, false, [llvms, ours]))
}
