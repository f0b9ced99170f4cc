//! Switches for changes that LLVM made after version 22. See docs/back-tests.md.

use gisel_combiner::{Screening, Stage};

use crate::catalog::Catalog;
use crate::setup::Setup;

/// Building the subtarget key by direct appends and looking it up, in instructions. Callgrind
/// measured it on a rewrite against LLVM 22's libraries, where the stream's version takes 2,690.
const APPENDED_KEY: u32 = 1460;

/// Adds the switches, and `upstream` for all of them, to `catalog`.
pub(crate) fn register(catalog: Catalog) -> Catalog {
    catalog
        // Pull request 196017 of llvm-project.
        .with_switch("skip-table", |setup| screen(setup, Screening::SkipTable))
        // 197693.
        .with_switch("skip-worklist", |setup| screen(setup, Screening::SkipWorklist))
        // 193417.
        .with_switch("skip-brcond", delete_brcond_at_o0)
        // 196003.
        .with_switch("cheap-key", |setup| setup.cache_costs.key_build = APPENDED_KEY)
        .with_preset("upstream", "skip-worklist,skip-brcond,cheap-key,cache=three-level")
}

fn delete_brcond_at_o0(setup: &mut Setup) {
    let passes = setup.passes.iter_mut().filter(|pass| pass.stage == Stage::Unoptimized);
    passes.for_each(|pass| pass.rules.delete("opt_brcond_by_inverting_cond"));
}

/// Each kind of screening includes those below it, so a pass that has more keeps it.
fn screen(setup: &mut Setup, screening: Screening) {
    setup.passes.iter_mut().for_each(|pass| pass.screening = pass.screening.max(screening));
}
