//! The policy `three-level`, which upstream has today.

use gisel_ir::AttrSet;

use super::{Keyed, LastHit};
use crate::machine::same_deciding_attrs;
use crate::{Builder, Policy, Query, SubtargetId};

/// `three-level`: the last query's attribute set and module; then those of its attributes that
/// decide a subtarget; then the key.
#[derive(Debug, Default)]
pub struct ThreeLevel(LastHit<LastAttrs>);

#[derive(Debug, Default)]
struct LastAttrs {
    last: Option<(AttrSet, SubtargetId)>,
    keyed: Keyed,
}

impl Policy for ThreeLevel {
    #[inline]
    fn lookup(&mut self, query: Query<'_>, builder: &mut Builder<'_>) -> SubtargetId {
        // A cache serves one translation unit, so the module is always the same.
        builder.work().module_checks += 1;
        self.0.lookup(query, builder)
    }
}

impl Policy for LastAttrs {
    fn lookup(&mut self, query: Query<'_>, builder: &mut Builder<'_>) -> SubtargetId {
        if let Some((attrs, answer)) = &self.last
            && same_deciding_attrs(attrs, query.attrs)
        {
            builder.work().attribute_hits += 1;
            return *answer;
        }
        let answer = self.keyed.lookup(query, builder);
        self.last = Some((query.attrs.clone(), answer));
        answer
    }
}
