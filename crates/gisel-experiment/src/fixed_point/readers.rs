//! Which instructions' last matches read each fact.

use std::num::NonZeroU32;

use gisel_mir::{Fact, Inst};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Readers {
    /// The newest entry of each fact's list.
    newest: FxHashMap<Fact, Link>,
    entries: Vec<Entry>,
    /// For each instruction, where the entries of its last match begin. Older ones are void.
    starts: Vec<u32>,
}

/// An entry's index, plus one.
type Link = Option<NonZeroU32>;

#[derive(Clone, Copy)]
struct Entry {
    root: Inst,
    older: Link,
}

impl Readers {
    /// Replaces what `root` has read. That it has read itself goes without saying.
    pub fn file(&mut self, root: Inst, reads: &[Fact]) {
        if self.starts.len() <= root.index() {
            self.starts.resize(root.index() + 1, 0);
        }
        let start = self.entries.len() as u32;
        self.starts[root.index()] = start;
        for fact in reads.iter().filter(|fact| **fact != Fact::Inst(root)) {
            let newest = self.newest.entry(*fact).or_default();
            if newest.is_none_or(|link| link.get() <= start) {
                self.entries.push(Entry { root, older: *newest });
                *newest = NonZeroU32::new(self.entries.len() as u32);
            }
        }
    }

    /// Takes out the instructions that have read `fact`. Some may have been erased.
    pub fn take(&mut self, fact: Fact) -> impl Iterator<Item = Inst> {
        let entry = |link: NonZeroU32| self.entries[link.get() as usize - 1];
        let links = std::iter::successors(self.newest.remove(&fact).flatten(), move |link| {
            entry(*link).older
        });
        let starts = &self.starts;
        let readers = links.filter_map(move |link| {
            Some(entry(link).root).filter(|root| link.get() > starts[root.index()])
        });
        let itself = if let Fact::Inst(inst) = fact { Some(inst) } else { None };
        itself.into_iter().chain(readers)
    }
}
