//! Every registered policy has the cache properties, and policies with known faults do not.

use std::collections::HashMap;
use std::hash::Hash;

use gisel_lab::ir::{Attr, Attrs};
use gisel_lab::properties::{cache_equivalence, identical_sharing};
use gisel_lab::subtarget::{
    Builder, Key, KeyFormat, Machine, NamedPolicy, Policies, Policy, Query, SubtargetId,
};

#[test]
fn every_policy_gives_the_uncached_answers() {
    for policy in Policies::builtin().iter() {
        cache_equivalence(policy).unwrap();
    }
}

#[test]
fn keyed_shares_subtargets_as_upstreams_designs_do_and_as_no_other_policy() {
    let policies = Policies::builtin();
    let shares_as_keyed =
        |name| identical_sharing(policies.get("keyed").unwrap(), policies.get(name).unwrap());
    shares_as_keyed("two-level").unwrap();
    shares_as_keyed("three-level").unwrap();
    shares_as_keyed("attr-map").unwrap_err();
    shares_as_keyed("uncached").unwrap_err();
}

/// A map with a key of the test's choosing.
struct KeyedBy<K> {
    key: fn(Query<'_>, &Machine) -> K,
    answers: HashMap<K, SubtargetId>,
}

impl<K: Hash + Eq> Policy for KeyedBy<K> {
    fn lookup(&mut self, query: Query<'_>, builder: &mut Builder<'_>) -> SubtargetId {
        let key = (self.key)(query, builder.machine());
        *self.answers.entry(key).or_insert_with(|| builder.construct(query.attrs))
    }
}

fn keyed_by<K: Hash + Eq + 'static>(key: fn(Query<'_>, &Machine) -> K) -> NamedPolicy {
    NamedPolicy::new("suspect", move || KeyedBy { key, answers: HashMap::new() })
}

#[track_caller]
fn assert_caught(policy: NamedPolicy) {
    let complaint = cache_equivalence(&policy).unwrap_err().to_string();
    assert!(complaint.contains("`suspect` answers"), "{complaint}");
}

/// The exact key of a request after `$forget` has erased a part of it.
macro_rules! forgetting {
    (|$request:ident| $forget:expr) => {
        keyed_by(|query, machine| {
            let mut $request = machine.request(query.attrs);
            $forget;
            Key::new(&$request, KeyFormat::Exact)
        })
    };
}

#[test]
fn a_key_that_forgets_any_part_is_caught() {
    cache_equivalence(&forgetting!(|request| _ = &mut request)).unwrap();
    assert_caught(forgetting!(|request| request.cpu = ""));
    assert_caught(forgetting!(|request| request.tune_cpu = ""));
    assert_caught(forgetting!(|request| request.features = ""));
    assert_caught(forgetting!(|request| request.modes.sve_min_bits = 0));
    assert_caught(forgetting!(|request| request.modes.sve_max_bits = 0));
    assert_caught(forgetting!(|request| request.modes.streaming = false));
    assert_caught(forgetting!(|request| request.modes.streaming_compatible = false));
    assert_caught(forgetting!(|request| request.modes.min_size = false));
    assert_caught(keyed_by(|query, machine| {
        let mut request = machine.request(query.attrs);
        request.modes.min_size |= query.attrs.has(Attr::OptSize);
        Key::new(&request, KeyFormat::Exact)
    }));
}

#[test]
fn a_key_that_sorts_the_features_is_caught() {
    assert_caught(keyed_by(|query, machine| {
        let mut request = machine.request(query.attrs);
        let mut flags: Vec<_> = request.features.split(',').collect();
        flags.sort_unstable();
        let sorted = flags.join(",");
        request.features = &sorted;
        Key::new(&request, KeyFormat::Exact)
    }));
}

#[test]
fn a_key_without_separators_is_caught() {
    assert_caught(keyed_by(|query, machine| {
        Key::new(&machine.request(query.attrs), KeyFormat::Llvm)
    }));
}

#[test]
fn a_cache_by_function_is_caught() {
    assert_caught(keyed_by(|query, _| query.function));
}

/// This is what an `AttributeSet` is in LLVM. It is right until a context dies.
#[test]
fn a_cache_by_the_address_of_the_set_is_caught() {
    assert_caught(keyed_by(|query, _| std::ptr::from_ref::<Attrs>(query.attrs)));
}
