//! What comes with the lab.

use std::sync::LazyLock;

use gisel_aarch64::{PASSES, PassName};
use gisel_combiner::{Fix, Pass, Screening, Strategy};

use crate::catalog::Catalog;
use crate::{back_tests, fixed_point};

/// LLVM 22's passes. Every catalog starts from clones, by which their rules are known again.
pub(crate) static ORIGINALS: LazyLock<Vec<Pass>> =
    LazyLock::new(|| PASSES.iter().map(PassName::build).collect());

impl Catalog {
    /// LLVM 22's passes, and the lab's own strategies and switches.
    pub fn builtin() -> Self {
        let catalog = Self::of(ORIGINALS.clone());
        let catalog = back_tests::register(catalog);
        let catalog = Strategy::names().fold(catalog, |catalog, name| {
            catalog.with_strategy(name, move |pass| {
                pass.strategy = pass.strategy.with(name).expect("it is a strategy's name");
            })
        });
        let fixes = Vec::from_iter(catalog.passes.iter().flat_map(fixes_of));
        catalog
            .with_fixes(&fixes)
            .with_switch("fix-all", |setup| {
                let turn_on = |pass: &mut Pass| {
                    pass.switches.extend(fixes_of(pass).iter().map(|it| it.switch()))
                };
                setup.passes.iter_mut().for_each(turn_on);
            })
            .with_strategy("lean", |pass| pass.screening = Screening::Needs)
            .with_strategy("tracked", fixed_point::track)
    }
}

fn fixes_of(pass: &Pass) -> Vec<Fix> {
    pass.rules.iter().flat_map(|(_, rule)| rule.fixes()).copied().collect()
}
