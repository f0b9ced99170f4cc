//! The types of virtual registers, as far as a generator needs them.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ty {
    /// One for a scalar.
    pub lanes: u32,
    /// Of one lane.
    pub bits: u32,
    pub is_pointer: bool,
}

impl Ty {
    pub const P0: Ty = Ty { lanes: 1, bits: 64, is_pointer: true };
    pub const S8: Ty = Ty::scalar(8);
    pub const S32: Ty = Ty::scalar(32);
    pub const S64: Ty = Ty::scalar(64);

    pub const fn scalar(bits: u32) -> Ty {
        Ty { lanes: 1, bits, is_pointer: false }
    }

    /// Reads `p0`, `s32` or `v4s32`.
    pub fn named(name: &str) -> Option<Ty> {
        if name == "p0" {
            return Some(Ty::P0);
        }
        let (lanes, bits) = name.split_once('s')?;
        let lanes = if lanes.is_empty() { 1 } else { lanes.strip_prefix('v')?.parse().ok()? };
        Ty::checked(lanes, bits.parse().ok()?)
    }

    /// An integer type of a size that is worth generating.
    pub fn checked(lanes: i128, bits: i128) -> Option<Ty> {
        let is_sane = (1..=64).contains(&lanes) && (1..=1024).contains(&bits);
        is_sane.then_some(Ty { lanes: lanes as u32, bits: bits as u32, is_pointer: false })
    }

    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    /// Whether its lanes are as wide as a `half`, a `float` or a `double`.
    pub fn can_be_float(self) -> bool {
        !self.is_pointer && matches!(self.bits, 16 | 32 | 64)
    }

    pub fn size(self) -> u32 {
        self.lanes * self.bits
    }

    pub fn element(self) -> Ty {
        self.with_lanes(1)
    }

    pub fn with_lanes(self, lanes: u32) -> Ty {
        Ty { lanes, ..self }
    }

    pub fn with_bits(self, bits: u32) -> Ty {
        Ty::scalar(bits).with_lanes(self.lanes)
    }

    /// The letter of the physical registers that hold it, if any do.
    pub fn register_file(self) -> Option<char> {
        match (self.is_vector(), self.size()) {
            (false, 32) => Some('w'),
            (false, 64) => Some('x'),
            (false, 16) => Some('h'),
            (true, 64) => Some('d'),
            (_, 128) => Some('q'),
            _ => None,
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_vector() {
            write!(f, "<{} x {}>", self.lanes, self.element())
        } else if self.is_pointer {
            f.write_str("p0")
        } else {
            write!(f, "s{}", self.bits)
        }
    }
}
