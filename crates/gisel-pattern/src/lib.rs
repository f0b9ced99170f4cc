//! A rule's declaration as data, and what follows from it: the rule's [needs](Need), its
//! [priority](Priority), and a [`Dispatcher`] over many rules. It knows no rule and no driver.
//!
//! `docs/writing-rules.md` describes the text that a [`Declaration`] is read from. One that was
//! written in TableGen comes from the [`Table`] that `llvm-tblgen` makes of it.
//!
//! ```
//! use gisel_mir::Opcode::{Add, Sub};
//! use gisel_pattern::{Declaration, Need};
//!
//! let declaration: Declaration = "Add(a, Sub(b, a)) => b".parse()?;
//! let [attempt] = &declaration.attempts()[..] else { panic!("it has one pattern") };
//! assert_eq!(attempt.root, Add);
//! assert_eq!(attempt.needs(), [[Need::Def(1, &[Sub])]]);
//! # Ok::<(), gisel_ir::InputError>(())
//! ```

mod attempt;
mod declaration;
mod dispatcher;
mod entry;
mod listing;
mod needs;
mod priority;
mod syntax;

pub use attempt::Attempt;
pub use declaration::{
    Apply, Built, Clause, Condition, Declaration, Edge, Guard, Hook, Input, Language, Name,
    Pattern, Shape, Value,
};
pub use dispatcher::{Candidates, Dispatcher};
pub use entry::{
    Action, Entry, NewInst, NewOperand, Place, Test, TypeOf, flag_name, flag_named, type_named,
};
pub use listing::{Line, Listing, Table};
pub use needs::{Need, Needs};
pub use priority::Priority;
