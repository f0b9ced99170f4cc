//! Low-level types.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A low-level type: `s32`, `p0`, `<4 x s16>` or `<vscale x 2 x p0>`.
///
/// Registers without a type, physical ones among them, have [`Ty::NONE`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Ty(u64);

const SIZE_MASK: u64 = (1 << 24) - 1;
const SPACE_SHIFT: u32 = 24;
const POINTER: u64 = 1 << 46;
const ELEMENT_MASK: u64 = (1 << 47) - 1;
const SCALABLE: u64 = 1 << 47;
const LANES_SHIFT: u32 = 48;

impl Ty {
    /// The widest scalar.
    pub const MAX_SCALAR_BITS: u32 = 1 << 23;
    /// The most lanes of a vector.
    pub const MAX_LANES: u32 = u16::MAX as u32;
    /// The highest address space.
    pub const MAX_ADDRESS_SPACE: u32 = (1 << 22) - 1;

    /// No type.
    pub const NONE: Self = Self(0);
    /// `s1`
    pub const S1: Self = Self::scalar(1);
    /// `s8`
    pub const S8: Self = Self::scalar(8);
    /// `s16`
    pub const S16: Self = Self::scalar(16);
    /// `s32`
    pub const S32: Self = Self::scalar(32);
    /// `s64`
    pub const S64: Self = Self::scalar(64);
    /// `s128`
    pub const S128: Self = Self::scalar(128);
    /// `p0`, of 64 bits.
    pub const P0: Self = Self::pointer(0, 64);

    /// An integer or floating-point number of `bits` bits.
    #[inline]
    pub const fn scalar(bits: u32) -> Self {
        Self(bits as u64 & SIZE_MASK)
    }

    /// A pointer of `bits` bits.
    pub const fn pointer(address_space: u32, bits: u32) -> Self {
        Self(POINTER | (address_space as u64) << SPACE_SHIFT | bits as u64)
    }

    /// A vector of `lanes` elements; for one lane, the element itself.
    pub const fn vector(lanes: u32, element: Self) -> Self {
        let lanes = if lanes == 1 { 0 } else { lanes as u64 };
        Self(lanes << LANES_SHIFT | element.element().0)
    }

    /// A vector of `vscale` times `lanes` elements.
    pub const fn scalable_vector(lanes: u32, element: Self) -> Self {
        Self((lanes as u64) << LANES_SHIFT | SCALABLE | element.element().0)
    }

    /// Whether this is a type at all.
    #[inline]
    pub const fn is_valid(self) -> bool {
        self.0 != 0
    }

    /// Whether it is `sN`.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        self.is_valid() && self.0 <= SIZE_MASK
    }

    /// Whether it is `pN`.
    #[inline]
    pub const fn is_pointer(self) -> bool {
        self.0 & POINTER != 0 && !self.is_vector()
    }

    /// Whether it is a vector, fixed or scalable.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 > ELEMENT_MASK
    }

    /// Whether it is a vector whose length is a multiple of `vscale`.
    #[inline]
    pub const fn is_scalable(self) -> bool {
        self.0 & SCALABLE != 0
    }

    /// Whether it is a vector whose length is known.
    #[inline]
    pub const fn is_fixed_vector(self) -> bool {
        self.is_vector() && !self.is_scalable()
    }

    /// The lanes of a vector (the least, if scalable), and 1 for other types.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { (self.0 >> LANES_SHIFT) as u32 } else { 1 }
    }

    /// The element of a vector, and any other type itself.
    #[inline]
    pub const fn element(self) -> Self {
        Self(self.0 & ELEMENT_MASK)
    }

    /// The size of [`Self::element`].
    #[inline]
    pub const fn scalar_bits(self) -> u32 {
        (self.0 & SIZE_MASK) as u32
    }

    /// The whole size (the least, if scalable). The parser refuses types that would overflow it.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.scalar_bits().saturating_mul(self.lanes())
    }

    /// The whole size, rounded up to bytes.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The address space of a pointer, or of a vector's pointers.
    pub const fn address_space(self) -> u32 {
        (self.0 >> SPACE_SHIFT) as u32 & Self::MAX_ADDRESS_SPACE
    }

    /// The same shape, with another element.
    #[must_use]
    pub const fn with_element(self, element: Self) -> Self {
        Self(self.0 & !ELEMENT_MASK | element.element().0)
    }

    /// The same shape, with scalars of `bits` bits.
    #[must_use]
    pub const fn with_scalar_bits(self, bits: u32) -> Self {
        self.with_element(Self::scalar(bits))
    }

    /// Whether neither is a vector, or both are, of one length.
    pub const fn has_shape_of(self, other: Self) -> bool {
        (self.0 ^ other.0) & !ELEMENT_MASK == 0
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_vector() {
            let vscale = if self.is_scalable() { "vscale x " } else { "" };
            write!(f, "<{vscale}{} x {}>", self.lanes(), self.element())
        } else if self.is_pointer() {
            write!(f, "p{}", self.address_space())
        } else if self.is_valid() {
            write!(f, "s{}", self.scalar_bits())
        } else {
            f.write_str("no type")
        }
    }
}

impl fmt::Debug for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
