//! The switch that leaves out one of LLVM's faults.

use gisel_mir::{Flags, Opcode};

use crate::{View, require};

/// The fix of one fault. A rule asks for it only once it has matched, so it costs nothing on the way
/// there. [`Rule::fix`](crate::Rule::fix) makes it a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fix {
    switch: &'static str,
    pub(crate) dropped: Flags,
    pub(crate) misread: &'static [Opcode],
}

impl Fix {
    /// The fix that a configuration calls `switch`, which starts with `fix-`.
    pub const fn new(switch: &'static str) -> Self {
        Self { switch, dropped: Flags::empty(), misread: &[] }
    }

    /// With it, a result in TableGen does not get these of the root's `flags`.
    #[must_use]
    pub const fn dropping(self, flags: Flags) -> Self {
        Self { dropped: flags, ..self }
    }

    /// Without it, LLVM [crashes](Self::avoids_crash) where a nested pattern of one of these `opcodes`
    /// has matched behind a copy, which the rule's C++ then takes for the instruction itself.
    #[must_use]
    pub const fn seeing_through_copies(self, opcodes: &'static [Opcode]) -> Self {
        Self { misread: opcodes, ..self }
    }

    /// The name of its switch.
    pub fn switch(self) -> &'static str {
        self.switch
    }

    /// Whether the pass has its switch.
    #[inline]
    pub fn is_on(self, view: &View) -> bool {
        view.context().switches.contains(&self.switch)
    }

    /// Notes that LLVM crashes on this rewrite, unless it has the fix.
    pub fn avoids_crash(self, view: &View) {
        if let Some(crash) = view.context().llvm_crash.filter(|_| !self.is_on(view)) {
            crash.set(Some(self.switch));
        }
    }

    /// A condition that LLVM lacks: `LONG_SUM.requires(view, || total_fits)?;`
    #[inline]
    #[must_use]
    pub fn requires(self, view: &View, condition: impl FnOnce() -> bool) -> Option<()> {
        require(!self.is_on(view) || condition())
    }
}
