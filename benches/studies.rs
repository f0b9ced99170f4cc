//! Each design of each study, at two sizes of its sweep, and the queries at which storing pays.

use criterion::Criterion;
use gisel_benches::Sweep;
use gisel_lab::Registry;
use gisel_lab::studies::AnyStudy;
use gisel_lab::studies::shuffle_mask::{Mix, ShuffleMasks};

fn main() {
    let mut criterion = gisel_benches::criterion();
    for study in Registry::builtin().studies {
        designs(&mut criterion, study.as_ref());
    }
    few_queries(&mut criterion);
    criterion.final_summary();
}

fn designs(criterion: &mut Criterion, study: &dyn AnyStudy) {
    let description = study.describe();
    let sizes = &description.sizes;
    let mut sweep = Sweep::new(criterion, description.name, "unit of size");
    // At the largest sizes, a quadratic design takes too long to be sampled.
    for size in [sizes[0], sizes[sizes.len().saturating_sub(3)]] {
        for (design, routine) in study.routines(size) {
            sweep.time(&format!("{size}-{}", description.size), design, size as u64, routine);
        }
    }
    sweep.finish(description.designs[0].name);
}

/// The narrowest and the widest masks, each asked a few of the questions or all.
fn few_queries(criterion: &mut Criterion) {
    let mut sweep = Sweep::new(criterion, "shuffle-queries", "query of all masks");
    for (lanes, queries) in [(4, 4), (4, 13), (4096, 4), (4096, 13)] {
        let case = format!("{lanes}-lanes-{queries}-queries");
        for (design, routine) in ShuffleMasks::new(Mix::Patterned, queries).routines(lanes) {
            sweep.time(&case, design, queries as u64, routine);
        }
    }
    sweep.finish("on-demand");
}
