//! An entry of the cache that has a part for each function of a file.

use std::sync::OnceLock;

use gisel_llvm::cache::OwnCache;

/// Its parts are read and added one by one, on any thread.
pub(crate) struct Kept {
    cache: &'static OwnCache,
    topic: &'static str,
    key: String,
    stored: OnceLock<Stored>,
    added: Vec<OnceLock<Vec<u8>>>,
}

/// The parts, end to end.
#[derive(Default)]
struct Stored {
    bytes: Vec<u8>,
    /// Where each starts, and where the last one ends.
    bounds: Vec<usize>,
}

impl Kept {
    /// The entry, which is read when a part is first wanted.
    pub fn new(cache: &'static OwnCache, topic: &'static str, key: String, parts: usize) -> Self {
        Self { cache, topic, key, stored: OnceLock::new(), added: vec![OnceLock::new(); parts] }
    }

    /// The part `index`, if an earlier run has added it.
    pub fn get(&self, index: usize) -> Option<&[u8]> {
        let load = || Stored::read(self.cache.load(self.topic, &self.key)?);
        let Stored { bytes, bounds } = self.stored.get_or_init(|| load().unwrap_or_default());
        let &[start, end] = bounds.get(index..)?.first_chunk()?;
        bytes.get(start..end).filter(|part| !part.is_empty())
    }

    pub fn add(&self, index: usize, part: Vec<u8>) {
        self.added[index].get_or_init(|| part);
    }

    /// Writes the entry, if it has new parts.
    pub fn save(&self) {
        if self.added.iter().all(|part| part.get().is_none()) {
            return;
        }
        let parts = self.added.iter().enumerate().map(|(index, added)| {
            added.get().map(Vec::as_slice).or_else(|| self.get(index)).unwrap_or_default()
        });
        let lengths = Vec::from_iter(parts.clone().map(<[u8]>::len));
        let mut bytes = postcard::to_allocvec(&lengths).expect("a Vec knows its length");
        // The cache adds a checksum.
        bytes.reserve_exact(lengths.iter().sum::<usize>() + size_of::<u64>());
        parts.for_each(|part| bytes.extend_from_slice(part));
        self.cache.store(self.topic, &self.key, bytes);
    }
}

impl Stored {
    fn read(bytes: Vec<u8>) -> Option<Self> {
        let (lengths, parts) = postcard::take_from_bytes::<Vec<usize>>(&bytes).ok()?;
        let mut end = bytes.len() - parts.len();
        let bounds = [0].into_iter().chain(lengths).map(|length| {
            end += length;
            end
        });
        Some(Self { bounds: bounds.collect(), bytes })
    }
}
