//! Streams of subtarget queries.
//!
//! ```
//! use gisel_synth::queries::Knobs;
//!
//! let mut knobs = Knobs::O0;
//! knobs.functions = 10;
//! let units = knobs.generate(1)?;
//! assert_eq!(units[0].queries(), 90);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod strategies;

use gisel_ir::{AttrSet, Attrs, Context, Triple};
use gisel_subtarget::{Machine, Run, Unit};
use rand::seq::{SliceRandom, index};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

/// Keeps a stream, which lies in memory whole, within 1 GiB.
const MAX_QUERIES: u128 = 1 << 24;

/// What clang gives every function on AArch64 Linux.
const CLANG_FEATURES: &str = "+fp-armv8,+neon,+outline-atomics,+v8a,-fmv";
const CLANG_ATTRS: &str = r#"noinline optnone uwtable "frame-pointer"="non-leaf-no-reserve"
    "no-trapping-math"="true" "target-cpu"="generic""#;

/// None implies another, so each subset is a subtarget that differs in meaning from the rest.
const EXTRA_FEATURES: [&str; u16::BITS as usize] = [
    "lse", "crc", "dotprod", "rcpc", "fullfp16", "i8mm", "bf16", "aes", "mops", "cssc", "bti",
    "pauth", "rand", "ras", "sb", "mte",
];

/// The shape of a stream of queries.
///
/// As in a compile, passes sweep over a unit's functions, and ask about each a few times in a row.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Knobs {
    /// Translation units. Each has a cold cache.
    pub units: u32,
    /// Functions in each unit.
    pub functions: u32,
    /// Queries about each function.
    pub queries_per_function: u32,
    /// Distinct attribute sets in each unit: no more than `functions`.
    pub sets: u16,
    /// Distinct subtargets in each unit: no more than `sets`.
    pub subtargets: u16,
    /// The mean number of queries in a row that have the same set. Runs are longer if there is only
    /// one set, and shorter where they would leave no room for every set.
    pub run_length: f64,
}

/// The error for [`Knobs`] that no stream can satisfy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ImpossibleKnobs(&'static str);

impl Knobs {
    /// The means of the CTMark traces at `-O0 -g`.
    pub const O0: Self = Self {
        units: 100,
        functions: 78,
        queries_per_function: 9,
        sets: 2,
        subtargets: 1,
        run_length: 44.3,
    };

    /// The means of the CTMark traces at `-O3`.
    pub const O3: Self = Self {
        units: 25,
        functions: 116,
        queries_per_function: 25,
        sets: 7,
        subtargets: 1,
        run_length: 6.3,
    };

    /// The stream for `seed`, which is the same on every machine.
    pub fn generate(&self, seed: u64) -> Result<Vec<Unit>, ImpossibleKnobs> {
        self.check()?;
        let mut rng = Pcg64::seed_from_u64(seed);
        let machine = Machine::new(Triple::default(), "generic", CLANG_FEATURES);
        let sets: Vec<_> = (0..self.sets).map(|number| self.set(number)).collect();
        let unit = |_| {
            let mut context = Context::new();
            let sets = sets.iter().map(|attrs| context.intern(attrs)).collect();
            Unit::new(machine.clone(), self.runs(sets, &mut rng))
        };
        Ok((0..self.units).map(unit).collect())
    }

    fn check(&self) -> Result<(), ImpossibleKnobs> {
        let factors = [self.units, self.functions, self.queries_per_function];
        let queries: u128 = factors.map(u128::from).iter().product();
        let has_runs = (1.0..f64::INFINITY).contains(&self.run_length);
        Err(ImpossibleKnobs(if queries == 0 || self.subtargets == 0 || !has_runs {
            "every knob of a stream must be at least 1"
        } else if self.subtargets > self.sets {
            "a stream cannot have more subtargets than attribute sets"
        } else if u32::from(self.sets) > self.functions {
            "a stream cannot have more attribute sets than functions"
        } else if queries > MAX_QUERIES {
            "the stream is over the limit of 16,777,216 queries"
        } else {
            return Ok(());
        }))
    }

    /// Sets take the subtargets in turn. Those with the same one differ in an irrelevant attribute.
    fn set(&self, number: u16) -> Attrs {
        let (subtarget, variation) = (number % self.subtargets, number / self.subtargets);
        let mut features = CLANG_FEATURES.to_owned();
        for (bit, name) in EXTRA_FEATURES.iter().enumerate() {
            if subtarget >> bit & 1 == 1 {
                features.extend([",+", name]);
            }
        }
        let mut attrs: Attrs = CLANG_ATTRS.parse().expect("the attributes are valid");
        attrs.set_string("target-features", &features);
        attrs.set_string("stack-protector-buffer-size", &(8 + u32::from(variation)).to_string());
        attrs
    }

    fn runs(&self, sets: Vec<AttrSet>, rng: &mut Pcg64) -> Vec<Run> {
        let passes = (f64::from(self.queries_per_function) / self.run_length).ceil() as u32;
        let queries_per_pass =
            f64::from(self.functions) * f64::from(self.queries_per_function) / f64::from(passes);
        // Rounding at random keeps the mean.
        let stretches = queries_per_pass / self.run_length + rng.random::<f64>();
        let by_function = self.deal(sets, stretches as usize, rng);

        let pass = |pass| {
            let count = (self.queries_per_function + pass) / passes;
            let functions = by_function.iter().cloned().zip(0..);
            functions.map(move |(attrs, function)| Run::new(function, attrs, count))
        };
        (0..passes).flat_map(pass).collect()
    }

    /// Gives each function a set, in about `stretches` stretches of neighbours that share one.
    fn deal(&self, mut sets: Vec<AttrSet>, stretches: usize, rng: &mut Pcg64) -> Vec<AttrSet> {
        let functions = self.functions as usize;
        let stretches = stretches.clamp(sets.len(), functions);
        let mut last_functions = index::sample(rng, functions - 1, stretches - 1).into_vec();
        last_functions.push(functions - 1);
        last_functions.sort_unstable();

        sets.shuffle(rng);
        let mut by_function = Vec::with_capacity(functions);
        let mut set = 0;
        for (stretch, last) in last_functions.into_iter().enumerate() {
            by_function.resize(last + 1, sets[set].clone());
            // First every set in turn, then any but the current one.
            let is_first_round = stretch + 1 < sets.len() || sets.len() == 1;
            let step = if is_first_round { 1 } else { rng.random_range(1..sets.len()) };
            set = (set + step) % sets.len();
        }
        by_function
    }
}
