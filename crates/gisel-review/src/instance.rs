//! A sketch with all its choices made, and its text as a function.

mod text;
mod variants;

use gisel_mir::{Flags, Ty};

pub(crate) use self::text::Style;
use crate::sketch::{Origin, Sketch};

#[derive(Clone)]
pub(crate) struct Instance<'s> {
    pub sketch: &'s Sketch,
    /// By value.
    pub types: Vec<Ty>,
    pub fills: Vec<Fill>,
    /// By node: those that it has beyond the ones that it must.
    pub flags: Vec<Flags>,
    /// By slot, as MIR.
    pub slots: Vec<String>,
    /// Whether the results of the inner instructions are returned too.
    pub has_second_uses: bool,
    /// The node whose last two inputs have changed places.
    pub commuted: Option<usize>,
}

/// What a value is that no node makes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fill {
    /// An argument: any bits, or poison.
    Argument,
    Undef,
    /// This earlier value.
    Same(usize),
    /// These, in the even and the odd lanes.
    Int([i128; 2]),
    Float(f64),
    /// An argument of which only these bits can be set.
    Masked(i128),
}

impl<'s> Instance<'s> {
    /// The plainest one.
    pub fn new(sketch: &'s Sketch, types: Vec<Ty>) -> Self {
        let (fills, flags) =
            (vec![Fill::Argument; types.len()], vec![Flags::empty(); sketch.nodes.len()]);
        let mut instance = Self {
            sketch,
            types,
            fills,
            flags,
            slots: Vec::new(),
            has_second_uses: false,
            commuted: None,
        };
        instance.slots =
            (0..sketch.slots.len()).map(|slot| instance.slot_choices(slot).remove(0)).collect();
        for (index, value) in sketch.values.iter().enumerate() {
            match value.origin {
                Origin::Literal(literal) => instance.fills[index] = Fill::Int([literal.into(); 2]),
                Origin::Constant(kind) => {
                    instance.fills[index] = instance.constants(index, kind)[0]
                }
                Origin::Free | Origin::Result(_) => {}
            }
        }
        instance
    }

    /// The values that the pattern says nothing of.
    pub fn free_values(&self) -> impl Iterator<Item = usize> + Clone + use<'s> {
        let values = &self.sketch.values;
        (0..values.len()).filter(|value| values[*value].origin == Origin::Free)
    }

    /// How far its types are from those that a test would use.
    pub fn oddity(&self) -> u32 {
        let of = |ty: &Ty| match (ty.scalar_bits(), ty.lanes()) {
            (1 | 32, 1 | 4) => 0,
            (64, 1 | 2) | (1, 2) => 1,
            (8 | 16 | 32, lanes) if lanes == 1 || [64, 128].contains(&ty.bits()) => 2,
            _ => 10,
        };
        let is_all_boolean = self.types.iter().all(|ty| ty.scalar_bits() == 1);
        let odd_bits = self.types.iter().filter(|ty| ty.scalar_bits() == 1).count() as u32;
        4 * self.types.iter().map(of).sum::<u32>() + odd_bits + if is_all_boolean { 20 } else { 0 }
    }

    pub fn has_vectors(&self) -> bool {
        self.types.iter().any(|ty| ty.is_vector())
    }

    /// How far its choices are from the plainest.
    pub fn complexity(&self) -> usize {
        let of = |value| match self.fills[value] {
            Fill::Argument => 0,
            Fill::Masked(_) | Fill::Same(_) | Fill::Undef => 1,
            Fill::Int(_) | Fill::Float(_) => 2,
        };
        let fills = self.free_values().map(of).sum::<usize>();
        fills
            + self.flags.iter().map(|it| it.iter().count()).sum::<usize>()
            + usize::from(self.has_second_uses)
    }
}
