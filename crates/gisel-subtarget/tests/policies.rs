//! What each policy counts, and what a hit costs.

use std::collections::HashMap;

use gisel_ir::{AttrSet, AttrSetId, Context};
use gisel_subtarget::{
    Builder, Cache, KeyFormat, Machine, NamedPolicy, Policies, Policy, Query, Run, SubtargetId,
    Unit, replay,
};

/// Two sets that share a subtarget, and one with its own.
fn sets() -> [AttrSet; 3] {
    let mut context = Context::new();
    let long = format!(r#"minsize "target-features"="{}+lse""#, "+neon,".repeat(200));
    ["", "nounwind", &long].map(|text| context.intern(&text.parse().unwrap()))
}

#[test]
fn each_policy_counts_its_work_and_each_unit_starts_cold() {
    let sets = sets();
    let run = |(set, count): (usize, u32)| Run::new(0, sets[set].clone(), count);
    let runs = [(0, 3), (1, 1), (1, 2), (2, 1), (0, 3)].map(run).into();
    let unit = Unit::new(Machine::default(), runs);
    let units = [unit.clone(), unit];
    for (name, per_unit) in [
        ("uncached", [10, 0, 0, 0, 0, 10, 0]),
        ("keyed", [10, 0, 0, 10, 0, 2, 2]),
        ("two-level", [10, 6, 4, 4, 0, 2, 2]),
        ("three-level", [10, 6, 4, 3, 0, 2, 2]),
        ("attr-map", [10, 0, 0, 0, 10, 3, 3]),
        ("best", [10, 6, 4, 0, 4, 2, 2]),
    ] {
        let work = replay(&units, Policies::builtin().get(name).unwrap(), KeyFormat::Llvm);
        let counts = [
            work.queries,
            work.last_hits,
            work.last_misses,
            work.key_builds,
            work.set_lookups,
            work.constructions,
            work.switches,
        ];
        let later_steps = if name == "three-level" { [20, 2] } else { [0, 0] };
        assert_eq!([work.module_checks, work.attribute_hits], later_steps, "{name}");
        assert_eq!(counts, per_unit.map(|count| 2 * count), "{name}");
    }
}

/// `attr-map`, by somebody who counts nothing.
#[derive(Default)]
struct Silent(HashMap<AttrSetId, SubtargetId>);

impl Policy for Silent {
    fn lookup(&mut self, query: Query<'_>, builder: &mut Builder<'_>) -> SubtargetId {
        *self.0.entry(query.attrs.id()).or_insert_with(|| builder.construct(query.attrs))
    }
}

#[test]
fn a_policy_pays_for_lookups_and_switches_that_it_does_not_report() {
    let sets = sets();
    let runs = [0, 1, 0, 1].map(|set| Run::new(0, sets[set].clone(), 5));
    let units = [Unit::new(Machine::default(), runs.into())];
    let work = replay(&units, &NamedPolicy::new("silent", Silent::default), KeyFormat::Llvm);
    assert_eq!([work.constructions, work.set_lookups, work.switches], [2, 18, 3]);
}

#[test]
fn no_hit_allocates() {
    let (sets, machine, policies) = (sets(), Machine::default(), Policies::builtin());
    for name in ["keyed", "two-level", "three-level", "attr-map", "best"] {
        for format in [KeyFormat::Llvm, KeyFormat::Exact] {
            let mut cache = Cache::new(&machine, policies.get(name).unwrap().cold(), format);
            let mut allocations_in_a_round = || {
                let round = || {
                    for set in [0, 0, 1, 2, 2, 0] {
                        cache.lookup(Query::new(0, &sets[set]));
                    }
                };
                allocation_counter::measure(round).count_total
            };
            assert!(allocations_in_a_round() > 0, "the cold round must be seen to allocate");
            assert_eq!(allocations_in_a_round(), 0, "{name} with {format:?}");
        }
    }
}

#[test]
#[should_panic(expected = "already a policy named `keyed`")]
fn a_name_cannot_be_taken_twice() {
    let _ = Policies::builtin().with("keyed", gisel_subtarget::policies::Uncached::default);
}
