//! The generated tables, against a slow reading of the file that they come from.

use std::collections::BTreeSet;

use gisel_subtarget::{Cpu, Feature, FeatureSet};

const TABLES: &str = include_str!("../data/aarch64-tables.txt");

fn rows(kind: &str) -> Vec<Vec<&'static str>> {
    let fields = |line: &'static str| line.split(' ').map(|it| it.trim_matches('"')).collect();
    TABLES.lines().map(fields).filter(|row: &Vec<_>| row[0] == kind).collect()
}

/// `start`, and all that `edges` lead to from it.
fn reachable(start: &'static str, edges: &[(&str, &'static str)]) -> BTreeSet<&'static str> {
    let mut found: Vec<_> = start.split_terminator(',').collect();
    let mut next = 0;
    while let Some(&name) = found.get(next) {
        for &(from, to) in edges {
            if from == name && !found.contains(&to) {
                found.push(to);
            }
        }
        next += 1;
    }
    found.into_iter().collect()
}

fn implications() -> Vec<(&'static str, &'static str)> {
    let edges = |row: Vec<&'static str>| row[3].split_terminator(',').map(move |to| (row[1], to));
    rows("feature").into_iter().flat_map(edges).collect()
}

fn names(set: &FeatureSet) -> BTreeSet<&'static str> {
    set.iter().map(Feature::name).collect()
}

#[test]
fn plus_sets_what_is_implied_and_minus_clears_what_implies() {
    let forward = implications();
    let backward: Vec<_> = forward.iter().map(|&(from, to)| (to, from)).collect();
    let mut everything = FeatureSet::default();
    Feature::all().for_each(|feature| everything.enable(feature));
    assert_eq!(everything.iter().count(), 349);

    for row in rows("feature") {
        let feature = Feature::from_name(row[1]).unwrap();
        let (mut enabled, mut left) = (FeatureSet::default(), everything);
        enabled.enable(feature);
        left.disable(feature);
        assert_eq!(names(&enabled), reachable(row[1], &forward));
        assert_eq!(&names(&everything) - &names(&left), reachable(row[1], &backward));
    }
}

#[test]
fn every_cpu_and_alias_is_known() {
    let edges = implications();
    for row in rows("cpu") {
        let cpu = Cpu::from_name(row[1]).unwrap();
        assert_eq!(names(&cpu.features), reachable(row[2], &edges));
        assert_eq!(names(&cpu.tuning), reachable(row[3], &edges));
    }
    for row in rows("alias") {
        assert_eq!(Cpu::from_name(row[1]).unwrap().name, row[2]);
    }
    assert_eq!(Cpu::names().len(), 82 + 17);
}
