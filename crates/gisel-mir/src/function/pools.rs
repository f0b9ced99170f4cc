//! Interned constants, masks and text, so that operands are small and compare by id.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{ApInt, Float, FloatId, Function, IntId, MaskId, Symbol};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Pools {
    ints: Pool<ApInt>,
    floats: Pool<Float>,
    masks: Pool<Box<[Option<u32>]>>,
    /// All symbols' text, end to end, so that a symbol costs no allocation.
    text: String,
    symbols: Pool<Range<u32>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Pool<T> {
    values: Vec<T>,
    /// Each value's hash and position.
    #[serde(serialize_with = "write_index", deserialize_with = "read_index")]
    index: Index,
}

type Index = HashTable<(u32, u32)>;

fn write_index<S: Serializer>(index: &Index, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(index)
}

fn read_index<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Index, D::Error> {
    let entries = Vec::<(u32, u32)>::deserialize(deserializer)?;
    let mut index = Index::with_capacity(entries.len());
    for entry in entries {
        index.insert_unique(widen(entry.0), entry, |other| widen(other.0));
    }
    Ok(index)
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { values: Vec::new(), index: HashTable::new() }
    }
}

impl Pools {
    pub fn reserve(&mut self, symbols: usize) {
        self.symbols.reserve(symbols + 16);
        self.text.reserve(symbols * 12 + 128);
        self.ints.reserve(14);
    }
}

impl<T> Pool<T> {
    fn reserve(&mut self, count: usize) {
        self.values.reserve(count);
        self.index.reserve(count, |entry| widen(entry.0));
    }

    #[inline]
    fn find(&self, hash: u32, is_wanted: impl Fn(&T) -> bool) -> Option<usize> {
        let matches = |entry: &(u32, u32)| is_wanted(&self.values[entry.1 as usize]);
        Some(self.index.find(widen(hash), matches)?.1 as usize)
    }

    fn add(&mut self, hash: u32, value: T) -> usize {
        self.index.insert_unique(widen(hash), (hash, self.values.len() as u32), |e| widen(e.0));
        self.values.push(value);
        self.values.len() - 1
    }

    #[inline]
    fn intern(&mut self, value: T) -> usize
    where
        T: Hash + Eq,
    {
        let hash = hash(&value);
        self.find(hash, |other| *other == value).unwrap_or_else(|| self.add(hash, value))
    }
}

#[inline]
fn hash(value: impl Hash) -> u32 {
    FxBuildHasher.hash_one(value) as u32
}

/// The table takes its bucket from the low bits, and its tag from the high ones.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Function {
    /// The text of `symbol`.
    #[inline]
    pub fn text(&self, symbol: Symbol) -> &str {
        let range = &self.pools.symbols.values[symbol.index()];
        &self.pools.text[range.start as usize..range.end as usize]
    }

    /// The symbol for `text`.
    pub fn intern(&mut self, text: &str) -> Symbol {
        let Pools { text: all, symbols, .. } = &mut self.pools;
        let hash = hash(text.as_bytes());
        let is_wanted = |range: &Range<u32>| {
            all.as_bytes()[range.start as usize..range.end as usize] == *text.as_bytes()
        };
        Symbol::new(symbols.find(hash, is_wanted).unwrap_or_else(|| {
            let start = all.len() as u32;
            all.push_str(text);
            symbols.add(hash, start..all.len() as u32)
        }))
    }

    /// The value of an integer constant.
    #[inline]
    pub fn int(&self, id: IntId) -> &ApInt {
        &self.pools.ints.values[id.index()]
    }

    /// The id of an integer constant.
    #[inline]
    pub fn intern_int(&mut self, value: ApInt) -> IntId {
        IntId::new(self.pools.ints.intern(value))
    }

    /// The value of a floating-point constant.
    pub fn float(&self, id: FloatId) -> Float {
        self.pools.floats.values[id.index()]
    }

    /// The id of a floating-point constant.
    pub fn intern_float(&mut self, value: Float) -> FloatId {
        FloatId::new(self.pools.floats.intern(value))
    }

    /// The source lane of each result lane; `None` is `undef`.
    pub fn mask(&self, id: MaskId) -> &[Option<u32>] {
        &self.pools.masks.values[id.index()]
    }

    /// The id of a shuffle mask.
    pub fn intern_mask(&mut self, mask: &[Option<u32>]) -> MaskId {
        MaskId::new(self.pools.masks.intern(mask.into()))
    }
}
