//! The faults of LLVM 22 that rules can be told to leave out. `docs/llvm-faults.md` describes them.

use gisel_combiner::prelude::*;

use crate::poison;

macro_rules! fixes {
    ($($variant:ident $name:literal,)*) => {
        /// The fix of one fault. A rule asks for it only once it has matched, so it costs nothing
        /// on the way there.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Fix {
            $(#[doc = concat!("The switch `fix-", $name, "`.")] $variant,)*
        }

        impl Fix {
            /// Every fix, in the order of their names.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name of its switch.
            pub fn switch(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!("fix-", $name),)*
                }
            }
        }
    };
}

fixes! {
    BigEndianLoad "big-endian-load",
    DotProduct "dot-product",
    ExactRemainder "exact-remainder",
    FmadRounding "fmad-rounding",
    LongField "long-field",
    LongShift "long-shift",
    LongSum "long-sum",
    NanPayload "nan-payload",
    NarrowPointer "narrow-pointer",
    NegationFlags "negation-flags",
    OddLanes "odd-lanes",
    OverlappingLoads "overlapping-loads",
    PairwiseAdd "pairwise-add",
    PoisonIndex "poison-index",
    QuadConstant "quad-constant",
    ReusedReciprocal "reused-reciprocal",
    SaturatingShift "saturating-shift",
    SelectFlags "select-flags",
    SharedLoad "shared-load",
    ShiftFlags "shift-flags",
    ShiftLanes "shift-lanes",
    ShiftPoison "shift-poison",
    SumFlags "sum-flags",
    TruncateOrder "truncate-order",
    TwinFlags "twin-flags",
    UndefLane "undef-lane",
    UndefPointer "undef-pointer",
    UndefShuffle "undef-shuffle",
    UndefTwice "undef-twice",
    UnmergeCast "unmerge-cast",
    VectorCarry "vector-carry",
    VolatileUndef "volatile-undef",
    VscaleFlags "vscale-flags",
    WideAmount "wide-amount",
    WideCarry "wide-carry",
    ZeroFactor "zero-factor",
}

impl Fix {
    /// Whether the pass has its switch.
    #[inline]
    pub fn is_on(self, view: &View) -> bool {
        view.context().switches.contains(&self.switch())
    }

    /// A condition that LLVM lacks: `Fix::LongSum.requires(view, || total_fits)?;`
    #[inline]
    #[must_use]
    pub fn requires(self, view: &View, condition: impl FnOnce() -> bool) -> Option<()> {
        require(!self.is_on(view) || condition())
    }

    /// Notes that LLVM crashes on this rewrite, unless it has the fix.
    pub fn avoids_crash(self, view: &View) {
        if let Some(crash) = view.context().llvm_crash.filter(|_| !self.is_on(view)) {
            crash.set(Some(self.switch()));
        }
    }

    /// `reg` or, with this fix, a frozen copy of it if it may be poison or undefined.
    pub fn freeze(self, r: &mut Rewriter, reg: Reg) -> Reg {
        let is_needed = self.is_on(r) && !poison::is_well_defined(r, reg);
        if is_needed { r.build(Opcode::Freeze, r.ty(reg), [reg]) } else { reg }
    }

    /// As [`Rewriter::declare`], but with this fix the root's `lost` flags are not passed on.
    pub(crate) fn declare(
        self,
        r: &mut Rewriter,
        opcode: Opcode,
        [dst, x, y]: [Reg; 3],
        lost: Flags,
    ) -> Inst {
        match self.is_on(r) {
            true => {
                r.insert(opcode, &[dst.into()], &[x.into(), y.into()], r.flags(r.root()) - lost)
            }
            false => r.declare(opcode, dst, &[x.into(), y.into()]),
        }
    }
}
