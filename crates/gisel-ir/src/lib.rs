//! What LLVM's back end needs of an IR module: its triple, its globals and their sizes, and the
//! interned attribute sets of its functions. Function bodies are skipped, never parsed.
//!
//! ```
//! use gisel_ir::{Attr, Context, Module};
//!
//! let text = r#"
//!     @table = internal global [3 x { i8, i32 }] zeroinitializer
//!     define void @f() minsize "target-cpu"="apple-m1" { ret void }
//!     define void @g() #0 { ret void }
//!     attributes #0 = { "target-cpu"="apple-m1" minsize }
//! "#;
//! let module = Module::parse(text, &mut Context::new())?;
//! let [f, g] = module.functions() else { panic!() };
//! assert!(f.attrs().has(Attr::MinSize));
//! assert_eq!(f.attrs(), g.attrs());
//!
//! let triple = "aarch64-linux-gnu".parse()?;
//! assert_eq!(module.global("table").unwrap().alloc_size(&triple), Some(24));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod attrs;
mod error;
mod global;
mod layout;
mod lexer;
mod module;
mod quoting;
mod triple;
mod types;

pub use attrs::{Attr, AttrSet, AttrSetId, Attrs, Context};
pub use error::InputError;
pub use global::{Global, GlobalKind, Linkage};
pub use module::{Function, Module};
pub use quoting::{Quoted, unescape};
pub use triple::{NotAArch64, ObjectFormat, Os, Triple};
