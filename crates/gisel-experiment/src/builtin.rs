//! What comes with the lab.

use gisel_aarch64::{PASSES, PassName};
use gisel_combiner::Strategy;

use crate::catalog::Catalog;
use crate::strategies::lean;
use crate::{back_tests, fixed_point, fixes};

impl Catalog {
    /// LLVM 22's passes, and the lab's own strategies and switches.
    pub fn builtin() -> Self {
        let mut catalog = Self::of(PASSES.iter().map(PassName::build).collect());
        catalog.passes.iter_mut().for_each(lean::add_needs);
        let catalog = back_tests::register(catalog);
        let catalog = Strategy::names().fold(catalog, |catalog, name| {
            catalog.with_strategy(name, move |pass| {
                pass.strategy = pass.strategy.with(name).expect("it is a strategy's name");
            })
        });
        fixes::register(catalog)
            .with_strategy("lean", lean::apply)
            .with_strategy("tracked", fixed_point::track)
    }
}
