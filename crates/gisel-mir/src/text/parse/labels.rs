//! What the numbers in the text stand for.

use rustc_hash::FxHashMap;

/// A map from numbers. LLVM numbers densely, and a table no longer than the text does for that.
pub(super) struct Labels<T> {
    low: Vec<Option<T>>,
    high: FxHashMap<u32, Option<T>>,
}

impl<T: Copy> Labels<T> {
    /// A map that is quickest for numbers below `expected`.
    pub fn new(expected: usize) -> Self {
        Self { low: vec![None; expected], high: FxHashMap::default() }
    }

    #[inline]
    pub fn get(&self, label: u32) -> Option<T> {
        *self.low.get(label as usize).or_else(|| self.high.get(&label))?
    }

    #[inline(always)]
    pub fn entry(&mut self, label: u32) -> &mut Option<T> {
        match self.low.get_mut(label as usize) {
            Some(known) => known,
            None => Self::high_entry(&mut self.high, label),
        }
    }

    #[cold]
    fn high_entry(high: &mut FxHashMap<u32, Option<T>>, label: u32) -> &mut Option<T> {
        high.entry(label).or_default()
    }
}
