//! Seeded streams of valid AArch64 functions, as MIR text.
//!
//! The generator shares no code with the lab's MIR, so that it can test the reader too.
//! `docs/synthetic-streams.md` describes the profiles and the language of idioms.

mod builder;
mod expand;
mod families;
mod module;
mod profile;
mod reaching;
mod syntax;
mod ty;

use std::io::{self, Write};
use std::ops::Range;

use proptest::prelude::{Strategy, any};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use self::builder::Builder;
use self::expand::{Expander, Vocabulary};
pub use self::families::Idioms;
use self::module::Declaration;
pub use self::profile::Profile;

/// An endless, numbered series of functions.
///
/// A function depends on the settings and its own number alone, so any part can be made anew.
///
/// ```
/// use gisel_synth::functions::{FunctionStream, Profile};
///
/// let mir = FunctionStream::new(Profile::O0, 42).module(0..3);
/// assert_eq!(mir.matches("\nname: ").count(), 3);
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionStream {
    /// The kind of code.
    pub profile: Profile,
    /// Selects the series.
    pub seed: u64,
    /// The idioms that are mixed into the profile's ordinary statements.
    pub idioms: Idioms,
    /// The percentage of statements that are idioms.
    pub idiom_percent: u32,
    /// The percentage of functions with debug locations and `DBG_VALUE`s.
    pub debug_percent: u32,
    /// About this many instructions in each function, in place of real code's sizes.
    pub size: Option<usize>,
    /// No control flow: each function is one block.
    pub single_block: bool,
    /// Input for the post-legalizer pass: marked `legalized`, and with the types that survive.
    pub legalized: bool,
    /// A Darwin triple in place of Linux's.
    pub darwin: bool,
}

/// By about this many instructions a function overshoots the size at which it stops.
const OVERSHOOT: usize = 6;

impl FunctionStream {
    /// A stream that resembles real code, with a few idioms for the rules that such code misses.
    pub fn new(profile: Profile, seed: u64) -> FunctionStream {
        let (idioms, idiom_percent) = match profile {
            Profile::O0 => (Idioms::named("o0").expect("it is built in"), 2),
            Profile::O2 => (Idioms::all(), 4),
        };
        FunctionStream {
            profile,
            seed,
            idioms,
            idiom_percent,
            debug_percent: 10,
            size: None,
            single_block: false,
            legalized: false,
            darwin: false,
        }
    }

    /// Makes it input for `aarch64-postlegalizer-lowering`: legalized, and with that pass's idioms.
    pub fn aim_at_lowering(&mut self) {
        (self.legalized, self.idioms) = (true, Idioms::named("lowering").expect("it is built in"));
    }

    /// A MIR file of the functions with these numbers, each named `f` and its number.
    pub fn module(&self, numbers: Range<u64>) -> String {
        let mut bytes = Vec::new();
        self.write_module(numbers, &mut bytes).expect("a Vec accepts any bytes");
        String::from_utf8(bytes).expect("only text was written")
    }

    /// As [`Self::module`], holding one function in memory at a time.
    pub fn write_module(&self, numbers: Range<u64>, out: &mut dyn Write) -> io::Result<()> {
        let sets = self.profile.attribute_sets();
        let weights: Vec<_> = sets.iter().map(|(weight, _)| *weight).enumerate().collect();
        let start = |number| {
            let mut rng = self.rng(number);
            let attributes = weights.choose_weighted(&mut rng, |w| w.1).expect("there are sets").0;
            let has_debug_info = rng.random_range(0..100) < self.debug_percent;
            (Declaration { number, attributes, has_debug_info }, rng)
        };
        let declarations = numbers.clone().map(|number| start(number).0);
        module::write_ir(out, self.darwin, sets.iter().map(|(_, set)| &**set), declarations)?;

        let vocabulary = self.vocabulary();
        let mut debug_scopes = module::debug_scopes();
        for (declaration, rng) in numbers.map(start) {
            let size = self.size.unwrap_or_else(|| self.real_size(declaration.number));
            let debug = declaration.has_debug_info.then(|| debug_scopes.next()).flatten();
            let builder = Builder::new(rng, debug, self.single_block);
            let mut expander = Expander::new(builder, &vocabulary, size.saturating_sub(OVERSHOOT));
            expander.function();
            let (number, keys) = (declaration.number, expander.builder.finish());
            let legalized = if self.legalized { "legalized: true\n" } else { "" };
            write!(out, "---\nname: f{number}\n{legalized}{keys}...\n")?;
        }
        Ok(())
    }

    fn series(&self) -> u64 {
        Pcg64Mcg::seed_from_u64(self.seed).random()
    }

    fn rng(&self, number: u64) -> Pcg64Mcg {
        Pcg64Mcg::seed_from_u64(self.series().wrapping_add(number))
    }

    /// Steps of the golden ratio spread evenly, so that even a short stream has real code's sizes.
    fn real_size(&self, number: u64) -> usize {
        let place = self.series().wrapping_add(number.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        self.profile.size_exceeded_by(place as f64 / u64::MAX as f64)
    }

    fn vocabulary(&self) -> Vocabulary<'_> {
        let families = self.idioms.0.iter();
        Vocabulary {
            shared: self.profile.definitions(self.legalized),
            idioms: families.flat_map(|f| f.idioms.iter().map(move |idiom| (f, idiom))).collect(),
            idiom_percent: self.idiom_percent,
            falls_through: self.profile != Profile::O0,
        }
    }
}

/// A proptest strategy for MIR files of one function that is rich in idioms.
///
/// It shrinks towards smaller functions.
pub fn small_module(profile: Profile) -> impl Strategy<Value = String> {
    let stream = FunctionStream { idiom_percent: 50, ..FunctionStream::new(profile, 0) };
    (10..150_usize, any::<u64>().no_shrink()).prop_map(move |(size, seed)| {
        FunctionStream { seed, size: Some(size), ..stream.clone() }.module(0..1)
    })
}
