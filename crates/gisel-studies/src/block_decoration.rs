//! `Block` decorations in the SPIR-V back end (llvm-project pull request 211320).
//!
//! An array gets an `ArrayStride` unless its element is a resource, such as a struct decorated
//! `Block`. LLVM 22 finds that out by walking the struct's use list, which each new array of the
//! struct lengthens: [`Rescan`]. The change records a struct as it is decorated: [`Record`].
//!
//! ```
//! use gisel_studies::Work;
//! use gisel_studies::block_decoration::{Decoration, Op, Record, Registry};
//!
//! let work = Work::default();
//! let mut registry = Registry::new(Record::default(), &work);
//! let int = registry.define(Op::Int(32));
//! let pair = registry.define_struct(&[(int, 0), (int, 4)]);
//! let early = registry.define_array(pair, 2, 8);
//! registry.decorate(pair, Decoration::Block);
//! let late = registry.define_array(pair, 3, 8);
//!
//! let code = registry.finish();
//! assert!(code.decorations(early).eq([Decoration::ArrayStride(8)]));
//! assert_eq!(code.decorations(late).count(), 0);
//! ```

mod code;
mod lower;
mod module;
mod outline;
mod registry;
mod workloads;

pub use code::{Code, Decoration, Id, Op};
pub use lower::lower;
pub use module::{Module, Type, TypeId};
pub use outline::{Outline, outline_of_assembly};
use proptest::strategy::BoxedStrategy;
pub use registry::{BlockLookup, Record, Registry, Rescan};

use crate::{Design, Study};

/// The study. Its sweep is the published workload.
#[derive(Clone, Copy, Debug)]
pub struct BlockDecoration;

impl Study for BlockDecoration {
    type Workload = Module;
    type Answer = Code;
    const NAME: &str = "block-decoration";
    const SIZE: &str = "arrays";
    const STEPS: &str = "uses walked";
    /// More members do not fit one SPIR-V instruction.
    const MAX_SIZE: usize = 65_533;

    fn designs(&self) -> Vec<Design<Self>> {
        vec![
            Design::new("rescan", "LLVM 22: walks the struct's use list", |module, work| {
                lower(module, Rescan, work)
            }),
            Design::new("record", "Notes each struct as it is decorated", |module, work| {
                lower(module, Record::default(), work)
            }),
        ]
    }

    fn sizes(&self) -> Vec<usize> {
        vec![5_000, 10_000, 20_000, 40_000]
    }

    fn workload(&self, size: usize) -> Module {
        workloads::published(size as u32)
    }

    fn arbitrary(&self) -> BoxedStrategy<Module> {
        workloads::arbitrary()
    }

    fn to_ir(&self, module: &Module) -> Option<String> {
        Some(module.to_string())
    }
}
