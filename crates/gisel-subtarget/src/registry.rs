//! The list of policies that the command line, the benches and the property tests all iterate.

use std::fmt;
use std::sync::Arc;

use crate::Policy;
use crate::policies::{AttrMap, Best, Keyed, ThreeLevel, TwoLevel, Uncached};

/// A policy's name, and the way to make a cold one.
#[derive(Clone)]
pub struct NamedPolicy {
    name: Arc<str>,
    make: Arc<dyn Fn() -> Box<dyn Policy> + Send + Sync>,
}

impl NamedPolicy {
    /// The policy that `make` makes.
    pub fn new<P: Policy + 'static>(
        name: &str,
        make: impl Fn() -> P + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), make: Arc::new(move || Box::new(make())) }
    }

    /// The name that `--policy` takes.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A value that has seen no query.
    pub fn cold(&self) -> Box<dyn Policy> {
        (self.make)()
    }
}

impl fmt::Debug for NamedPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// Cache policies by name.
#[derive(Clone, Debug)]
pub struct Policies(Vec<NamedPolicy>);

impl Policies {
    /// The lab's own policies.
    pub fn builtin() -> Self {
        Self(Vec::new())
            .with("uncached", Uncached::default)
            .with("keyed", Keyed::default)
            .with("two-level", TwoLevel::default)
            .with("attr-map", AttrMap::default)
            .with("best", Best::default)
            .with("three-level", ThreeLevel::default)
    }

    /// Adds the policy that `make` makes.
    ///
    /// # Panics
    /// If the name is taken.
    #[must_use]
    pub fn with<P: Policy + 'static>(
        mut self,
        name: &str,
        make: impl Fn() -> P + Send + Sync + 'static,
    ) -> Self {
        assert!(self.get(name).is_none(), "there is already a policy named `{name}`");
        self.0.push(NamedPolicy::new(name, make));
        self
    }

    /// The policy of this name.
    pub fn get(&self, name: &str) -> Option<&NamedPolicy> {
        self.iter().find(|policy| policy.name() == name)
    }

    /// Every policy, in the order in which they were added.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &NamedPolicy> {
        self.0.iter()
    }
}
