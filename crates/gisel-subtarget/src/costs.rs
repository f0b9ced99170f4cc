//! What each counted operation costs in LLVM.

use std::fmt;
use std::str::FromStr;

use gisel_ir::InputError;

use crate::Work;
use crate::records::records;

const FORMAT: &str = "subtarget-costs";
const VERSION: u32 = 3;
/// It lacks the entries of [`SINCE_VERSION_3`].
const OLDEST_VERSION: u32 = 2;
const SINCE_VERSION_3: [&str; 2] = ["module-check", "attribute-hit"];

const SHIPPED: [(&str, &str); 2] = [
    (Costs::MEASURED, include_str!("../data/costs/llvm-22-measured.txt")),
    (Costs::FITTED, include_str!("../data/costs/upstream-fitted.txt")),
];

/// The price of each operation, in instructions that LLVM executes.
///
/// It is parsed from, and displayed as, the text of a cost table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Costs {
    /// Comparing the attribute set with the last query's, hit or miss.
    pub last_check: u32,
    /// Comparing the module too.
    pub module_check: u32,
    /// Fetching the attributes that decide a subtarget, and finding them to be the last query's.
    pub attribute_hit: u32,
    /// Building a string key and looking it up.
    pub key_build: u32,
    /// Looking an attribute set up in a map.
    pub set_lookup: u32,
    /// Reading a request from attributes, and looking it up field by field.
    pub request_read: u32,
    /// Turning a feature string into bits, and looking those up.
    pub feature_parse: u32,
    /// One more subtarget in a compile.
    pub construction: u32,
    /// One of [`Work::switches`].
    pub switch: u32,
}

/// Some of the work of [`Costs::construction`], which a cheaper or lazier design might avoid.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ConstructionPart {
    /// What `--cheaper` calls it.
    pub name: &'static str,
    /// Its fraction of a construction.
    pub share: f64,
}

impl ConstructionPart {
    /// All of a construction.
    pub const WHOLE: Self = Self { name: "construction", share: 1.0 };

    /// The whole, and its parts as callgrind measures them for LLVM 22's generic CPU.
    pub const ALL: &[Self] = &[
        Self::WHOLE,
        Self::of_constructor("lowering", 0.64),
        Self::of_constructor("legalizer", 0.28),
        Self::of_constructor("features", 0.05),
    ];

    /// The constructor is 2.47 of the 2.62 million instructions that one more subtarget costs.
    const fn of_constructor(name: &'static str, share: f64) -> Self {
        Self { name, share: share * 2.47 / 2.62 }
    }
}

impl Costs {
    /// The name of the costs measured on LLVM 22, which are the default.
    pub const MEASURED: &str = "llvm-22-measured";
    /// The name of the costs fitted to upstream's published run.
    pub const FITTED: &str = "upstream-fitted";

    const FREE: Self = Self {
        last_check: 0,
        module_check: 0,
        attribute_hit: 0,
        key_build: 0,
        set_lookup: 0,
        request_read: 0,
        feature_parse: 0,
        construction: 0,
        switch: 0,
    };

    /// The table of this name that comes with the lab.
    pub fn shipped(name: &str) -> Option<Self> {
        let (_, text) = SHIPPED.iter().find(|table| table.0 == name)?;
        Some(text.parse().expect("a shipped table is valid"))
    }

    /// The instructions that LLVM would execute to do `work`.
    pub fn predict(&self, work: &Work) -> u64 {
        self.predict_lookups(work)
            + work.constructions * u64::from(self.construction)
            + work.switches * u64::from(self.switch)
    }

    /// The part of [`Self::predict`] that goes to finding subtargets.
    pub fn predict_lookups(&self, work: &Work) -> u64 {
        (work.last_hits + work.last_misses) * u64::from(self.last_check)
            + work.module_checks * u64::from(self.module_check)
            + work.attribute_hits * u64::from(self.attribute_hit)
            + work.key_builds * u64::from(self.key_build)
            + work.set_lookups * u64::from(self.set_lookup)
            + work.request_reads * u64::from(self.request_read)
            + work.feature_parses * u64::from(self.feature_parse)
    }

    /// The name and the price of each entry, and how much of it there is in `work`.
    pub fn items(mut self, work: &Work) -> Vec<(&'static str, u32, u64)> {
        let counts = [
            work.last_hits + work.last_misses,
            work.module_checks,
            work.attribute_hits,
            work.key_builds,
            work.set_lookups,
            work.request_reads,
            work.feature_parses,
            work.constructions,
            work.switches,
        ];
        let entries = self.entries().into_iter().zip(counts);
        entries.map(|((name, price), count)| (name, *price, count)).collect()
    }

    fn entries(&mut self) -> [(&'static str, &mut u32); 9] {
        [
            ("last-check", &mut self.last_check),
            ("module-check", &mut self.module_check),
            ("attribute-hit", &mut self.attribute_hit),
            ("key-build", &mut self.key_build),
            ("set-lookup", &mut self.set_lookup),
            ("request-read", &mut self.request_read),
            ("feature-parse", &mut self.feature_parse),
            ("construction", &mut self.construction),
            ("switch", &mut self.switch),
        ]
    }
}

impl Default for Costs {
    fn default() -> Self {
        Self::shipped(Self::MEASURED).expect("the table is shipped")
    }
}

impl FromStr for Costs {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let (version, records) = records(text, FORMAT, OLDEST_VERSION..=VERSION)?;
        let mut costs = if version < VERSION { Self::default() } else { Self::FREE };
        let mut missing = Vec::from(costs.entries());
        let names: Vec<_> = missing.iter().map(|entry| entry.0).collect();
        let any_name = format!("one of {}", names.join(", "));
        for mut record in records {
            let offset = record.offset();
            let name = record.field(&any_name, |word| names.contains(&word).then_some(word))?;
            let Some(position) = missing.iter().position(|entry| entry.0 == name) else {
                return Err(InputError::new(offset, format!("`{name}` is given twice")));
            };
            *missing.remove(position).1 = record.number()?;
            record.finish()?;
        }
        missing.retain(|(name, _)| version == VERSION || !SINCE_VERSION_3.contains(name));
        match missing.first() {
            Some((name, _)) => {
                Err(InputError::new(text.trim_end().len(), format!("the table lacks `{name}`")))
            }
            None => Ok(costs),
        }
    }
}

impl fmt::Display for Costs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{FORMAT} {VERSION}")?;
        { *self }.entries().iter().try_for_each(|(name, cost)| writeln!(f, "{name} {cost}"))
    }
}
