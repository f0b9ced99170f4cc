//! Turns LLVM's CPU and feature tables into constants, so that a run pays nothing to load them.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

const TABLES: &str = "data/aarch64-tables.txt";

/// Each feature with those that it implies directly. Its position in this order is its bit.
struct Features<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Features<'a> {
    /// The features of a comma-separated list, and all that they imply.
    fn closure(&self, list: &'a str) -> BTreeSet<&'a str> {
        let mut found = BTreeSet::new();
        let mut lists = vec![list];
        while let Some(list) = lists.pop() {
            let new = list.split_terminator(',').filter(|name| found.insert(*name));
            lists.extend(new.map(|name| self.0[name]));
        }
        found
    }

    fn words(&self) -> usize {
        self.0.len().div_ceil(64)
    }

    /// A `FeatureSet` as Rust source.
    fn literal(&self, members: &BTreeSet<&str>) -> String {
        let mut words = vec![0_u64; self.words()];
        for (bit, name) in self.0.keys().enumerate() {
            words[bit / 64] |= u64::from(members.contains(name)) << (bit % 64);
        }
        format!("FeatureSet({words:?})")
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={TABLES}");
    let text = fs::read_to_string(TABLES)?;
    let (mut features, mut cpus, mut aliases) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    for line in text.lines() {
        match *line.split(' ').map(|field| field.trim_matches('"')).collect::<Vec<_>>() {
            ["feature", name, _bit, implied] => _ = features.insert(name, implied),
            ["cpu", name, own, tuning] => _ = cpus.insert(name, (name, own, tuning)),
            ["alias", alias, cpu] => aliases.push((alias, cpu)),
            ["subtarget-tables", "1"] | ["llvm", _] => {}
            _ => return Err(format!("{TABLES}: cannot read `{line}`").into()),
        }
    }
    for (alias, cpu) in aliases {
        cpus.insert(alias, cpus[cpu]);
    }
    let features = Features(features);
    let closures: BTreeMap<_, _> =
        features.0.keys().map(|&name| (name, features.closure(name))).collect();

    let mut code = format!("const WORDS: usize = {};\nimpl Feature {{\n", features.words());
    for (bit, name) in features.0.keys().enumerate() {
        let constant = name.to_uppercase().replace(['-', '.'], "_");
        writeln!(code, "/// `{name}`\npub const {constant}: Self = Self({bit});")?;
    }
    writeln!(code, "}}\nstatic FEATURES: [FeatureRecord; {}] = [", closures.len())?;
    for (name, implied) in &closures {
        let implying = closures.keys().filter(|other| closures[*other].contains(name));
        let (sets, clears) =
            (features.literal(implied), features.literal(&implying.copied().collect()));
        writeln!(code, "FeatureRecord {{ name: {name:?}, sets: {sets}, clears: {clears} }},")?;
    }
    writeln!(code, "];\nstatic CPUS: [(&str, Cpu); {}] = [", cpus.len())?;
    for (spelling, (name, own, tuning)) in cpus {
        let [own, tuning] = [own, tuning].map(|list| features.literal(&features.closure(list)));
        writeln!(
            code,
            "({spelling:?}, Cpu {{ name: {name:?}, features: {own}, tuning: {tuning} }}),"
        )?;
    }
    code.push_str("];\n");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("tables.rs"), code)?)
}
