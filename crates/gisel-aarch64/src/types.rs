//! The types that AArch64's registers hold.

use gisel_mir::Ty;

pub(crate) const S8: Ty = Ty::S8;
pub(crate) const S16: Ty = Ty::S16;
pub(crate) const S32: Ty = Ty::S32;
pub(crate) const S64: Ty = Ty::S64;
pub(crate) const S128: Ty = Ty::S128;
pub(crate) const P0: Ty = Ty::P0;
pub(crate) const V2S8: Ty = Ty::vector(2, S8);
pub(crate) const V4S8: Ty = Ty::vector(4, S8);
pub(crate) const V8S8: Ty = Ty::vector(8, S8);
pub(crate) const V16S8: Ty = Ty::vector(16, S8);
pub(crate) const V2S16: Ty = Ty::vector(2, S16);
pub(crate) const V4S16: Ty = Ty::vector(4, S16);
pub(crate) const V8S16: Ty = Ty::vector(8, S16);
pub(crate) const V2S32: Ty = Ty::vector(2, S32);
pub(crate) const V4S32: Ty = Ty::vector(4, S32);
pub(crate) const V2S64: Ty = Ty::vector(2, S64);
pub(crate) const V2P0: Ty = Ty::vector(2, P0);

/// Whether it fills a `w` or `x` register.
pub(crate) fn is_word(ty: Ty) -> bool {
    matches!(ty, S32 | S64)
}

/// Whether it is a vector of numbers that fills a `d` or `q` register.
pub(crate) fn is_neon(ty: Ty) -> bool {
    has_narrow_lanes(ty) || ty == V2S64
}

/// The same, with lanes of less than 64 bits.
pub(crate) fn has_narrow_lanes(ty: Ty) -> bool {
    matches!(ty, V8S8 | V16S8 | V4S16 | V8S16 | V2S32 | V4S32)
}

/// Whether it is a vector of numbers that fills a `z` register.
pub(crate) fn is_packed_scalable(ty: Ty) -> bool {
    ty.is_scalable() && ty.bits() == 128 && matches!(ty.element(), S8 | S16 | S32 | S64)
}

/// Whether a `q` register holds `wide`, and a `d` register as many lanes as `narrow`.
pub(crate) fn doubles_lanes(wide: Ty, narrow: Ty) -> bool {
    matches!((wide, narrow), (V8S16, V8S8) | (V4S32, V4S16) | (V2S64, V2S32))
}
