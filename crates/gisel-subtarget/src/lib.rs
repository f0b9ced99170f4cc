//! AArch64 subtargets, their cache policies and query traces.
//!
//! A pass that only needs its function's subtarget asks a [`Resolver`]:
//!
//! ```
//! use gisel_ir::{Context, Triple};
//! use gisel_subtarget::{Feature, Machine, Resolver};
//!
//! let attrs = Context::new().intern(&r#"minsize "target-features"="+sve""#.parse()?);
//! let machine = Machine::from_llc_flags(Triple::default(), "cortex-a55", "+strict-align");
//! let mut resolver = Resolver::for_llc(machine);
//! let subtarget = resolver.get(&attrs)?;
//! assert!(subtarget.has(Feature::DOTPROD) && subtarget.has(Feature::STRICT_ALIGN));
//! assert!(subtarget.has(Feature::SVE) && subtarget.modes().min_size);
//! assert!(resolver.warnings().is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An experiment replays the [`Unit`]s of a [`Trace`] under a [`Policy`], and prices the [`Work`]
//! that it counts with a table of [`Costs`].

mod builder;
mod costs;
pub mod ctmark;
pub mod equivalence;
mod features;
mod key;
mod machine;
pub mod policies;
mod policy;
mod records;
mod registry;
mod resolver;
mod subtarget;
mod trace;
mod unit;
mod warning;
mod work;

pub use builder::{Builder, SubtargetId};
pub use costs::{ConstructionPart, Costs};
pub use features::{Cpu, Feature, FeatureSet};
pub use key::{Key, KeyFormat};
pub use machine::{Machine, Modes, Request};
pub use policy::{Cache, Policy, Query};
pub use registry::{NamedPolicy, Policies};
pub use resolver::{Resolver, StreamingWithoutSme};
pub use subtarget::Subtarget;
pub use trace::Trace;
pub use unit::{MAX_QUERIES, QUERIES_PER_FUNCTION, Run, Unit, replay};
pub use warning::Warning;
pub use work::Work;
