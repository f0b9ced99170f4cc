//! What is suspect in a query, without being an error.

/// Something that the user should hear of. The library itself never prints.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// A CPU or tune CPU that LLVM 22 does not know.
    #[error("'{0}' is not a recognized processor for this target (ignoring processor)")]
    UnknownCpu(String),
    /// A feature that LLVM 22 does not know, with its sign.
    #[error("'{0}' is not a recognized feature for this target (ignoring feature)")]
    UnknownFeature(String),
    /// Two different requests have one [`KeyFormat::Llvm`](crate::KeyFormat::Llvm) key.
    #[error(
        "LLVM's subtarget key collides: a function with {second} gets the subtarget built for {first}"
    )]
    KeyCollision {
        /// The names in the request that came first.
        first: String,
        /// The names in the request that gets the first's subtarget.
        second: String,
    },
}
