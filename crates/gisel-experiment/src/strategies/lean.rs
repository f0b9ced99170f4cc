//! `lean`: LLVM's output, from only those rules whose [`Need`]s an instruction meets.
//!
//! The tables say what each built-in rule cannot match without, a paragraph for each file of rules.
//! In `a | b => [x, y] | [z]`, the rules `a` and `b` need both `x` and `y`, or else `z`. A rule with
//! `[]` is always tried. A need may be weaker than the rule's own test, but never stronger.

/// Makes a [`Table`].
macro_rules! table {
    ($($($name:ident)|+ => $([$($need:expr),*])|+;)*) => {
        &[$((&[$(stringify!($name)),+], &[$(&[$($need),*]),+])),*]
    };
}

mod floats;
mod integers;
mod memory;
mod vectors;

use std::sync::LazyLock;

use gisel_combiner::{Need, Pass, Screening};
use gisel_mir::Opcode;
use rustc_hash::FxHashMap;

type Ways = &'static [&'static [Need]];

/// The names of rules, and the ways in which they can match.
type Table = &'static [(&'static [&'static str], Ways)];

const UNDEF: &[Opcode] = &[Opcode::ImplicitDef];

/// Gives each rule of a built-in `pass` its needs. This comes before a user adds any rule, so that
/// theirs cannot inherit a promise by its name.
pub(crate) fn add_needs(pass: &mut Pass) {
    static BY_NAME: LazyLock<FxHashMap<&str, Ways>> = LazyLock::new(|| entries().collect());
    pass.rules.set_needs(|name| BY_NAME.get(name).copied());
}

/// The strategy.
pub(crate) fn apply(pass: &mut Pass) {
    pass.screening = Screening::Needs;
}

fn entries() -> impl Iterator<Item = (&'static str, Ways)> {
    let rows =
        [integers::NEEDS, memory::NEEDS, floats::NEEDS, vectors::NEEDS].into_iter().flatten();
    rows.flat_map(|(names, ways)| names.iter().map(|name| (*name, *ways)))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use gisel_aarch64::PASSES;

    #[test]
    fn the_tables_name_each_rule_once() {
        let passes = PASSES.map(|pass| pass.build());
        let rules = passes.iter().flat_map(|pass| pass.rules.iter()).map(|(_, rule)| rule);
        let mut missing: BTreeSet<_> =
            rules.filter(|rule| !rule.has_needs()).map(|rule| rule.name()).collect();
        for (name, _) in super::entries() {
            assert!(missing.remove(name), "`{name}` is no rule, or has its needs already");
        }
        assert!(missing.is_empty(), "these rules have no needs: {missing:?}");
    }
}
