//! The lanes of a vector that a query is about, and where they come from.

use gisel_mir::{ApInt, Inst, Opcode, Reg, Ty};
use smallvec::SmallVec;

use crate::View;

/// A set of lanes that is not empty. A scalar, and a scalable vector, count as one lane.
pub(super) struct Lanes(ApInt);

/// The inputs, and their lanes, from which some lanes of a result are taken.
pub(super) type Origins = SmallVec<[(Reg, Lanes); 4]>;

impl Lanes {
    #[inline]
    pub(super) fn all(ty: Ty) -> Self {
        Self(ApInt::all_ones(if ty.is_fixed_vector() { ty.lanes() } else { 1 }))
    }

    /// Lane `index` of `ty`.
    pub(super) fn only(ty: Ty, index: u32) -> Self {
        Self(ApInt::one_bit(ty.lanes(), index))
    }

    /// Whether it is the first lane and no other.
    pub(super) fn is_first(&self) -> bool {
        self.0.is_one()
    }

    #[inline]
    pub(super) fn is_of_a_scalar(&self) -> bool {
        self.0.bits() == 1
    }

    pub(super) fn contains(&self, index: usize) -> bool {
        self.0.bit(index as u32)
    }

    /// The same lanes in `whole`, of which their vector is piece number `index`.
    pub(super) fn within(&self, whole: Ty, index: u32) -> Self {
        match whole.is_fixed_vector() {
            true => Self(self.0.zext(whole.lanes()).shl(index * self.0.bits())),
            false => Self::all(whole),
        }
    }

    fn unless_empty(mask: ApInt) -> Option<Self> {
        (!mask.is_zero()).then_some(Self(mask))
    }
}

impl View<'_> {
    /// The inputs of a `G_BUILD_VECTOR` or `G_CONCAT_VECTORS` that hold some of `lanes`.
    pub(super) fn pieces(&self, inst: Inst, lanes: &Lanes) -> impl Iterator<Item = (Reg, Lanes)> {
        let size = self.ty(self.src(inst, 0)).lanes();
        self.inputs(inst).zip(0..).filter_map(move |(piece, index)| {
            let held = match size {
                1 => ApInt::new(1, lanes.0.bit(index).into()),
                _ => lanes.0.lshr(index * size).trunc(size),
            };
            Some((piece, Lanes::unless_empty(held)?))
        })
    }

    /// The inputs that a shuffle takes `lanes` from, unless one of these is undefined.
    pub(super) fn shuffled(&self, shuffle: Inst, lanes: &Lanes) -> Option<Origins> {
        debug_assert_eq!(self.opcode(shuffle), Opcode::ShuffleVector);
        let inputs = self.srcs::<2>(shuffle);
        let size = self.ty(inputs[0]).lanes();
        let mut taken = [ApInt::zero(size), ApInt::zero(size)];
        for (_, source) in self.mask(shuffle).iter().enumerate().filter(|it| lanes.contains(it.0)) {
            let source = (*source)?;
            let side = taken.get_mut((source / size) as usize)?;
            *side = &*side | ApInt::one_bit(size, source % size);
        }
        let sides = inputs.into_iter().zip(taken);
        Some(sides.filter_map(|(input, mask)| Some((input, Lanes::unless_empty(mask)?))).collect())
    }
}
