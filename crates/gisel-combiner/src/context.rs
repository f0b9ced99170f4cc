//! What a function's surroundings tell the rules.

use std::cell::Cell;

use gisel_ir::{Attr, Attrs, Module};

use crate::Target;

/// The target, module and attributes of the function that is combined.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Context<'a> {
    /// The function's subtarget.
    pub target: &'a dyn Target,
    /// The IR module, which is empty if the file has none.
    pub module: &'a Module<'a>,
    /// The function's attributes.
    pub attrs: &'a Attrs,
    /// Whether the level is above `-O0`.
    pub optimizes: bool,
    /// Those of the pass that is running.
    pub switches: &'a [&'static str],
    /// Where LLVM would crash, a rule does what was meant, and leaves here the switch for its fix.
    pub llvm_crash: Option<&'a Cell<Option<&'static str>>>,
}

impl<'a> Context<'a> {
    /// The context at `-O2`.
    pub fn new(target: &'a dyn Target, module: &'a Module<'a>, attrs: &'a Attrs) -> Self {
        Self { target, module, attrs, optimizes: true, switches: &[], llvm_crash: None }
    }

    /// The same, with a place for [`Self::llvm_crash`].
    #[must_use]
    pub fn noting_crashes(self, crash: &'a Cell<Option<&'static str>>) -> Self {
        Self { llvm_crash: Some(crash), ..self }
    }

    /// Whether the function is `minsize`, as under `-Oz`.
    pub fn has_min_size(&self) -> bool {
        self.attrs.has(Attr::MinSize)
    }

    /// Whether the function is `optsize` or `minsize`.
    pub fn has_opt_size(&self) -> bool {
        self.attrs.has(Attr::OptSize) || self.has_min_size()
    }
}

/// Where in the pipeline a pass runs, which decides what its rules can use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Before the legalizer at `-O0`: no CSE and no dominator tree.
    Unoptimized,
    /// Before the legalizer, where rules may build anything.
    PreLegalizer,
    /// After the legalizer, where rules build only what is legal.
    PostLegalizer,
    /// After that, or after the legalizer at `-O0`: no CSE and no dominator tree. As in LLVM, rules are
    /// told that they may build anything.
    Lowering,
}

impl Stage {
    /// Whether the pass has a CSE table and a dominator tree.
    #[inline]
    pub(crate) fn has_analyses(self) -> bool {
        matches!(self, Self::PreLegalizer | Self::PostLegalizer)
    }

    /// What reports and the oracle call the pass: `o0`, `pre`, `post` or `lowering`.
    pub fn key(self) -> &'static str {
        ["o0", "pre", "post", "lowering"][self as usize]
    }

    /// Whether its input has been legalized.
    pub fn follows_legalizer(self) -> bool {
        matches!(self, Self::PostLegalizer | Self::Lowering)
    }
}
