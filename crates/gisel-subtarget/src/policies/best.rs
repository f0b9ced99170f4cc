//! The policy `best`. It uses only what a user's policy could.

use gisel_ir::AttrSetId;
use rustc_hash::FxHashMap;

use super::LastHit;
use crate::{Builder, Cpu, FeatureSet, Modes, Policy, Query, SubtargetId};

/// `best`: the last hit, and behind it [`Shared`].
pub type Best = LastHit<Shared>;

/// Gives one subtarget to all queries that mean the same. It tries three maps, the cheapest first.
#[derive(Debug, Default)]
pub struct Shared {
    by_set: FxHashMap<AttrSetId, SubtargetId>,
    /// By CPU, tune CPU and modes. Separate fields cannot collide.
    families: FxHashMap<(String, String, Modes), Family>,
}

/// Subtargets that differ in their features alone.
#[derive(Debug, Default)]
struct Family {
    by_spelling: FxHashMap<String, SubtargetId>,
    by_meaning: FxHashMap<FeatureSet, SubtargetId>,
}

impl Policy for Shared {
    fn lookup(&mut self, query: Query<'_>, builder: &mut Builder<'_>) -> SubtargetId {
        builder.work().set_lookups += 1;
        *self.by_set.entry(query.attrs.id()).or_insert_with(|| {
            let request = builder.read_request(query.attrs);
            let cpu = resolve(request.cpu, "generic");
            let family = (cpu.into(), resolve(request.tune_cpu, cpu).into(), request.modes);
            let Family { by_spelling, by_meaning } = self.families.entry(family).or_default();
            *by_spelling.entry(request.features.into()).or_insert_with(|| {
                // A family's first member has nothing to share, and so needs no parse.
                let features = (!by_meaning.is_empty()).then(|| builder.parse_features(&request));
                let shared = features.and_then(|features| by_meaning.get(&features).copied());
                let answer = shared.unwrap_or_else(|| builder.construct(query.attrs));
                by_meaning.insert(*builder.subtarget(answer).features(), answer);
                answer
            })
        })
    }
}

/// The CPU that `name` stands for.
fn resolve<'a>(name: &'a str, if_empty: &'a str) -> &'a str {
    if name.is_empty() { if_empty } else { Cpu::from_name(name).map_or(name, |cpu| cpu.name) }
}
