//! A switch for each confirmed fault of LLVM 22. `docs/llvm-faults.md` describes them.

use gisel_rules::Fix;

use crate::catalog::Catalog;
use crate::setup::Setup;

/// Adds the switches, and `fix-all`.
pub(crate) fn register(catalog: Catalog) -> Catalog {
    let each = Fix::ALL.iter().fold(catalog, |catalog, fix| {
        catalog.with_switch(fix.switch(), |setup| turn_on(setup, *fix))
    });
    each.with_switch("fix-all", |setup| Fix::ALL.iter().for_each(|fix| turn_on(setup, *fix)))
}

/// Says that LLVM crashes on `function` for want of `switch`.
pub fn crash_message(function: &str, switch: &str) -> String {
    format!(
        "LLVM 22 crashes on {function}, or garbles it. The lab does what was meant: see {switch}"
    )
}

fn turn_on(setup: &mut Setup, fix: Fix) {
    setup.passes.iter_mut().for_each(|pass| pass.switches.push(fix.switch()));
}
