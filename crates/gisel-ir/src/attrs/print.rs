//! Writes attributes as LLVM's `AttributeSet::getAsString` does.

use std::fmt;

use super::{ALLOC_KINDS, Attr, Attrs, NO_ELEMENT_COUNT, SYNC_UNWIND_TABLE, memory, unpack};
use crate::Quoted;

impl fmt::Display for Attrs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for (&attr, &value) in &self.keywords {
            write!(f, "{separator}{}", attr.keyword())?;
            print_arguments(attr, value, f)?;
            separator = " ";
        }
        for (key, value) in &self.strings {
            write!(f, "{separator}{}", Quoted(key))?;
            if !value.is_empty() {
                write!(f, "={}", Quoted(value))?;
            }
            separator = " ";
        }
        Ok(())
    }
}

fn print_arguments(attr: Attr, value: u64, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let (first, second) = unpack(value);
    match attr {
        Attr::AlignStack => write!(f, "({value})"),
        Attr::AllocKind => {
            let present = ALLOC_KINDS.iter().enumerate().filter(|(bit, _)| value >> bit & 1 == 1);
            let names: Vec<_> = present.map(|(_, &name)| name).collect();
            write!(f, "({})", Quoted(&names.join(",")))
        }
        Attr::AllocSize if second == NO_ELEMENT_COUNT => write!(f, "({first})"),
        Attr::AllocSize | Attr::VScaleRange => write!(f, "({first},{second})"),
        Attr::Memory => {
            f.write_str("(")?;
            memory::print(value, f)?;
            f.write_str(")")
        }
        Attr::UwTable if value == SYNC_UNWIND_TABLE => f.write_str("(sync)"),
        _ => Ok(()),
    }
}
