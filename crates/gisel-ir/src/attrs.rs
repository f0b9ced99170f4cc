//! Function attributes: their contents, their text form and their interning.

mod context;
mod kind;
mod memory;
mod parse;
mod print;

use std::collections::BTreeMap;

pub use context::{AttrSet, AttrSetId, Context};
pub use kind::Attr;
pub(crate) use parse::AttrsParser;

/// The attributes of a function, as a plain value. [`Context::intern`] makes it an [`AttrSet`].
///
/// It is parsed from IR syntax in any order, and displayed in LLVM's canonical order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attrs {
    /// An enum attribute's value is 0. An integer attribute's arguments are packed into its value.
    keywords: BTreeMap<Attr, u64>,
    strings: BTreeMap<Box<str>, Box<str>>,
}

/// The spelling of each bit of `allockind`'s value.
const ALLOC_KINDS: [&str; 6] = ["alloc", "realloc", "free", "uninitialized", "zeroed", "aligned"];
/// Stands for the second argument of `allocsize` when there is none.
const NO_ELEMENT_COUNT: u32 = u32::MAX;
/// The value of `uwtable(sync)`. Plain `uwtable` is asynchronous, and has the value 0.
const SYNC_UNWIND_TABLE: u64 = 1;

impl Attrs {
    /// Whether an enum or integer attribute is present.
    pub fn has(&self, attr: Attr) -> bool {
        self.keywords.contains_key(&attr)
    }

    /// The value of a string attribute. That of a bare `"key"` is empty.
    pub fn string(&self, key: &str) -> Option<&str> {
        self.strings.get(key).map(|value| &**value)
    }

    /// The minimum and maximum of `vscale_range`. A maximum of 0 means no bound.
    pub fn vscale_range(&self) -> Option<(u32, u32)> {
        self.keywords.get(&Attr::VScaleRange).copied().map(unpack)
    }

    /// Adds a string attribute, or replaces its value.
    pub fn set_string(&mut self, key: &str, value: &str) {
        self.strings.insert(key.into(), value.into());
    }

    /// Adds all of `other`, whose values win.
    pub(crate) fn merge(&mut self, other: &Self) {
        self.keywords.extend(&other.keywords);
        self.strings.extend(other.strings.iter().map(|(key, value)| (key.clone(), value.clone())));
    }

    /// What LLVM's verifier would say against the attributes that choose a subtarget.
    pub(crate) fn fault(&self) -> Option<String> {
        if let Some((min, max)) = self.vscale_range()
            && !(min.is_power_of_two() && (max == 0 || (max.is_power_of_two() && min <= max)))
        {
            return Some(format!("`vscale_range({min},{max})` needs powers of two, in order"));
        }
        let features = self.string("target-features").filter(|list| !list.is_empty())?;
        let unsigned = features.split(',').find(|feature| !feature.starts_with(['+', '-']))?;
        Some(match unsigned {
            "" => "\"target-features\" has a comma too many".into(),
            _ => format!("target feature '{unsigned}' must start with `+` or `-`"),
        })
    }
}

fn pack(first: u32, second: u32) -> u64 {
    u64::from(first) << 32 | u64::from(second)
}

fn unpack(value: u64) -> (u32, u32) {
    ((value >> 32) as u32, value as u32)
}
