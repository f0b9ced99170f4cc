//! Sets of idioms: the built-in files, those that a user loads, and those that follow from rules.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use gisel_combiner::Rule;
use gisel_ir::InputError;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use super::builder::Builder;
use super::expand::{Expander, Vocabulary};
use super::profile::Profile;
use super::reaching;
use super::syntax::{self, Family, built_in};

macro_rules! families {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("../../idioms/", $name, ".idioms")))),*]
    };
}

/// A line here enrols `idioms/NAME.idioms`.
const BUILT_IN: &[(&str, &str)] = families![
    "aarch64",
    "arithmetic",
    "artifacts",
    "casts",
    "compares",
    "constants",
    "division",
    "floats",
    "logic",
    "lowering",
    "memory",
    "o0",
    "overflow",
    "selects",
    "shifts",
    "undef",
    "vectors",
];

/// The family that follows from the patterns of the built-in rules.
const PATTERNS: &str = "patterns";
const LOWERING: &str = "lowering";

/// How often a loaded idiom is tried before it is refused as one that never fits.
const TRIALS: u64 = 300;

/// Small pieces of code, each written to reach a rule.
///
/// ```
/// use gisel_synth::functions::{FunctionStream, Idioms, Profile};
///
/// let mut stream = FunctionStream::new(Profile::O2, 7);
/// stream.idioms = Idioms::parse("halve: UDIV.exact(x, 2)")?;
/// stream.idiom_percent = 100;
/// assert!(stream.module(0..1).contains("exact G_UDIV"));
/// # Ok::<(), gisel_ir::InputError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Idioms(pub(super) Vec<Family>);

impl Idioms {
    /// The names of the built-in families.
    pub fn families() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name).chain([PATTERNS])
    }

    /// Every built-in idiom, but for the family `lowering`, which needs legal types.
    pub fn all() -> Idioms {
        static ALL: LazyLock<Idioms> = LazyLock::new(|| {
            Idioms::families().filter(|name| *name != LOWERING).filter_map(Idioms::named).collect()
        });
        ALL.clone()
    }

    /// An idiom for each of `rules` whose patterns say something of its inputs, under its name.
    pub fn reaching<'r>(rules: impl IntoIterator<Item = &'r Rule>) -> Idioms {
        let idiom = |rule: &Rule| Some((rule.name(), reaching::idiom(rule.declaration()?)?));
        let named = |(name, body): (&str, String)| {
            let mut family = built_in(name, &format!("idiom: {body}"));
            family.idioms[0].name = name.to_owned();
            family
        };
        Idioms(
            BTreeMap::from_iter(rules.into_iter().filter_map(idiom))
                .into_iter()
                .map(named)
                .collect(),
        )
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.0.iter().map(|family| family.idioms.len()).sum()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The built-in family `name` or, if there is none, the built-in idioms of that name.
    pub fn named(name: &str) -> Option<Idioms> {
        if let Some((name, text)) = BUILT_IN.iter().find(|(family, _)| *family == name) {
            return Some(Idioms(vec![built_in(name, text)]));
        }
        if name == PATTERNS {
            let passes = gisel_aarch64::PASSES.map(|pass| pass.build());
            let passes = passes.iter().filter(|pass| pass.stage.key() != LOWERING);
            return Some(Idioms::reaching(passes.flat_map(|it| it.rules.iter()).map(|it| it.1)));
        }
        let mut all: Idioms = [Idioms::all(), Idioms::named(LOWERING)?].into_iter().collect();
        all.0.iter_mut().for_each(|family| family.idioms.retain(|idiom| idiom.name == name));
        (!all.is_empty()).then_some(all)
    }

    /// Reads an idiom file, and makes sure that each of its idioms can be expanded.
    pub fn parse(text: &str) -> Result<Idioms, InputError> {
        let family = syntax::parse(text)?;
        if family.idioms.is_empty() {
            return Err(InputError::new(0, "expected an idiom, such as `name: ADD(x, 0)`"));
        }
        let shared = Profile::O2.definitions(false);
        let vocabulary =
            Vocabulary { shared, idioms: vec![], idiom_percent: 0, falls_through: true };
        for idiom in &family.idioms {
            let trial = |seed| {
                let builder = Builder::new(Pcg64Mcg::seed_from_u64(seed), None, false);
                Expander::new(builder, &vocabulary, 0).idiom(&family, idiom, false)
            };
            if let Err(misfit) =
                (1..TRIALS).fold(trial(0), |so_far, seed| so_far.or_else(|_| trial(seed)))
            {
                let message = format!("`{}` cannot be expanded: {misfit}", idiom.name);
                return Err(InputError::new(idiom.offset, message));
            }
        }
        Ok(Idioms(vec![family]))
    }
}

impl FromIterator<Idioms> for Idioms {
    fn from_iter<I: IntoIterator<Item = Idioms>>(sets: I) -> Idioms {
        Idioms(sets.into_iter().flat_map(|set| set.0).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_idiom_can_be_expanded() {
        let fault = |(name, text): &(&str, &str)| {
            Some(syntax::located(name, text, &Idioms::parse(text).err()?))
        };
        let faults: Vec<_> = BUILT_IN.iter().filter_map(fault).collect();
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }

    #[test]
    fn every_file_is_enrolled() {
        for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/idioms")).unwrap() {
            let path = entry.unwrap().path();
            let stem = path.file_stem().unwrap();
            assert!(path.is_dir() || Idioms::families().any(|name| name == stem), "{path:?}");
        }
    }
}
