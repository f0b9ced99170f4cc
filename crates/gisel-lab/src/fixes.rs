//! A switch for each confirmed fault of LLVM 22. `docs/llvm-faults.md` describes them.

use gisel_rules::Fix;

use crate::Registry;
use crate::experiment::Setup;

/// Adds the switches, and `fix-all`.
pub(crate) fn register(registry: Registry) -> Registry {
    let each = Fix::ALL.iter().fold(registry, |registry, fix| {
        registry.with_switch(fix.switch(), |setup| turn_on(setup, *fix))
    });
    each.with_switch("fix-all", |setup| Fix::ALL.iter().for_each(|fix| turn_on(setup, *fix)))
}

fn turn_on(setup: &mut Setup, fix: Fix) {
    setup.passes.iter_mut().for_each(|pass| pass.switches.push(fix.switch()));
}

/// Whether `switch` fixes just one fault.
pub(crate) fn is_single(switch: &str) -> bool {
    Fix::ALL.iter().any(|fix| fix.switch() == switch)
}
