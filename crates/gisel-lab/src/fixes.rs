//! A switch for each confirmed fault of LLVM 22. `docs/llvm-faults.md` describes them.

use crate::Registry;
use crate::experiment::Setup;

/// Each switch, and the rules that it turns off.
const FIXES: &[(&str, &[&str])] = &[];

/// Adds the switches, and `fix-all`.
pub(crate) fn register(registry: Registry) -> Registry {
    let each = FIXES.iter().fold(registry, |registry, (name, rules)| {
        registry.with_switch(name, |setup| turn_off(setup, rules))
    });
    each.with_switch("fix-all", |setup| FIXES.iter().for_each(|(_, rules)| turn_off(setup, rules)))
}

fn turn_off(setup: &mut Setup, rules: &[&str]) {
    for pass in &mut setup.passes {
        // Not every pass has each rule.
        rules.iter().for_each(|rule| _ = pass.rules.set_enabled(rule, false));
    }
}
