//! Interning of attribute sets.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::num::NonZeroU64;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use super::Attrs;

/// Interns attribute sets, as an `LLVMContext` does.
#[derive(Debug, Default)]
pub struct Context {
    sets: FxHashMap<Arc<Attrs>, AttrSetId>,
}

impl Context {
    /// A context that holds no sets.
    pub fn new() -> Self {
        Self::default()
    }

    /// This context's one set with these contents.
    pub fn intern(&mut self, attrs: &Attrs) -> AttrSet {
        if let Some((attrs, &id)) = self.sets.get_key_value(attrs) {
            return AttrSet { id, attrs: Arc::clone(attrs) };
        }
        let set = AttrSet { id: AttrSetId::fresh(), attrs: Arc::new(attrs.clone()) };
        self.sets.insert(Arc::clone(&set.attrs), set.id);
        set
    }
}

/// Interned [`Attrs`]. Two sets are equal if they have the same contents and the same [`Context`],
/// which takes one compare.
#[derive(Clone)]
pub struct AttrSet {
    id: AttrSetId,
    attrs: Arc<Attrs>,
}

impl AttrSet {
    /// The set's identity, for a cache to remember.
    #[inline]
    pub fn id(&self) -> AttrSetId {
        self.id
    }
}

impl Deref for AttrSet {
    type Target = Attrs;

    #[inline]
    fn deref(&self) -> &Attrs {
        &self.attrs
    }
}

impl PartialEq for AttrSet {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for AttrSet {}

impl Hash for AttrSet {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl fmt::Display for AttrSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.attrs.fmt(f)
    }
}

impl fmt::Debug for AttrSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{ {self} }}")
    }
}

/// The identity of an [`AttrSet`].
///
/// LLVM uses the set's address, which a later context can reuse. This is a serial number that the
/// process never hands out twice, so it is safe to keep after its context is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AttrSetId(NonZeroU64);

impl AttrSetId {
    /// The id of no set. A cold cache that holds it needs no separate test for being cold.
    pub const NONE: Self = Self(NonZeroU64::MAX);

    fn fresh() -> Self {
        static ISSUED: AtomicU64 = AtomicU64::new(0);
        Self(NonZeroU64::MIN.saturating_add(ISSUED.fetch_add(1, Ordering::Relaxed)))
    }
}
