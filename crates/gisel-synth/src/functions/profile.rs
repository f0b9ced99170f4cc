//! What real code looks like at each optimization level.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use super::syntax::{Family, built_in};

/// The kind of code that a stream imitates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Profile {
    /// Clang's output at `-O0`: every variable is on the stack.
    #[default]
    O0,
    /// Clang's output at `-O2`.
    O2,
}

macro_rules! definitions {
    ($name:literal) => {{
        static FILE: LazyLock<Family> = LazyLock::new(|| {
            built_in($name, include_str!(concat!("../../idioms/shared/", $name, ".idioms")))
        });
        &*FILE
    }};
}

const BASE_FEATURES: &str = "+fp-armv8,+neon,+outline-atomics,+v8a";

/// Attributes that change what rules do: the weight, the attributes, and further features.
const ATTRIBUTES: &[(u32, &str, &str)] = &[
    (70, "", ""),
    (6, "optsize", ""),
    (6, "minsize optsize", ""),
    (3, "noimplicitfloat", ""),
    (4, "", ",+strict-align"),
    (7, "", ",+dotprod,+fullfp16"),
    (4, "", ",+cssc"),
];

impl Profile {
    /// The files that define `statement` and the shared placeholders, most specific first.
    pub(super) fn definitions(self, legalized: bool) -> Vec<&'static Family> {
        let own = match self {
            Profile::O0 => definitions!("profile-o0"),
            Profile::O2 => definitions!("profile-o2"),
        };
        let legal = legalized.then(|| definitions!("legalized"));
        legal.into_iter().chain([own, definitions!("prelude")]).collect()
    }

    /// Each set of function attributes, with its weight.
    pub(super) fn attribute_sets(self) -> Vec<(u32, String)> {
        let set = |&(weight, attributes, features): &(u32, &str, &str)| {
            // `optnone` does not go with the size attributes.
            let is_plain_o0 = self == Profile::O0 && !attributes.contains("optsize");
            let level = if is_plain_o0 { "noinline optnone" } else { "" };
            let target =
                format!(r#""target-cpu"="generic" "target-features"="{BASE_FEATURES}{features}""#);
            let words = ["nounwind", level, attributes, &target];
            (
                weight,
                words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "),
            )
        };
        ATTRIBUTES.iter().map(set).collect()
    }

    /// The size that a share `larger`, from 0 to 1, of the corpus's functions exceed.
    pub(super) fn size_exceeded_by(self, larger: f64) -> usize {
        // Counted on the corpus. The last is its largest function, and the first is a floor.
        let (sizes, functions) = match self {
            Profile::O0 => ([4, 20, 37, 71, 148, 297, 1186, 17823], 4394.0),
            Profile::O2 => ([2, 17, 44, 103, 221, 515, 2437, 20478], 2538.0),
        };
        let shares: [f64; 8] = [1.0, 0.9, 0.75, 0.5, 0.25, 0.1, 0.01, 1.0 / functions];
        let Some(next) = (1..shares.len()).find(|&next| shares[next] <= larger) else {
            return sizes[sizes.len() - 1];
        };
        // A power law between each two known points.
        let along = (larger / shares[next - 1]).ln() / (shares[next] / shares[next - 1]).ln();
        let (low, high) = (sizes[next - 1] as f64, sizes[next] as f64);
        (low * (high / low).powf(along)).round() as usize
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Profile::O0 => "o0",
            Profile::O2 => "o2",
        })
    }
}

impl FromStr for Profile {
    type Err = String;

    fn from_str(name: &str) -> Result<Profile, String> {
        let profile = [Profile::O0, Profile::O2].into_iter().find(|p| p.to_string() == name);
        profile.ok_or_else(|| "expected o0 or o2".to_owned())
    }
}
