//! What one version of a window does: its accesses and its events.

use gisel_mir::Block;

use super::{Key, Mode, Unknowns};
use crate::bits::Bits;
use crate::value::Value;

/// The time between two barriers.
#[derive(Default)]
pub(super) struct Period {
    /// Address and data.
    pub stores: Vec<(Bits, Bits)>,
    /// The address and size of each load and store.
    pub accesses: Vec<(Bits, u32)>,
}

pub(super) struct Effects {
    place: (Block, u32),
    pub periods: Vec<Period>,
    pub events: Vec<(String, Vec<Value>)>,
    pub is_undefined: Bits,
}

impl Effects {
    pub fn new(block: Block, frame: u32) -> Self {
        Self {
            place: (block, frame),
            periods: vec![Period::default()],
            events: Vec::new(),
            is_undefined: Bits::truth(false),
        }
    }

    pub fn now(&mut self) -> &mut Period {
        self.periods.last_mut().expect("there is always a period")
    }

    /// The byte at `address`, after all the stores of a period.
    pub fn byte(&self, period: usize, address: &Bits, unknowns: &mut Unknowns) -> Bits {
        let key = Key::Memory(Some((self.place.0, self.place.1, period as u32)));
        self.periods[period].stores.iter().fold(
            unknowns.get(key, &[address], 8),
            |old, (start, data)| {
                let offset = address - start;
                let byte = data.lshr(&(&offset * Bits::new(64, 8)).zext(data.width())).zext(8);
                offset.is_below(u64::from(data.width() / 8)).pick(&byte, &old)
            },
        )
    }

    /// Whether `new` has other events, leaves other bytes, or accesses more.
    pub fn forbids(&self, new: &Self, changes_memory: bool, unknowns: &mut Unknowns) -> Bits {
        let shape = |effects: &Self| {
            effects
                .events
                .iter()
                .map(|(what, values)| (what.clone(), values.len()))
                .collect::<Vec<_>>()
        };
        if shape(self) != shape(new) || self.periods.len() != new.periods.len() {
            return Bits::truth(true);
        }
        let values =
            self.events.iter().zip(&new.events).flat_map(|(old, new)| old.1.iter().zip(&new.1));
        let mut faults: Vec<_> = values.map(|(old, new)| old.forbids(new)).collect();
        for (index, (old_period, new_period)) in self.periods.iter().zip(&new.periods).enumerate() {
            let is_new = |(start, size): &&(Bits, u32)| {
                !old_period.accesses.iter().any(|old| old.0.is_same(start) && old.1 >= *size)
            };
            for byte in bytes(new_period.accesses.iter().filter(is_new).cloned()) {
                let earlier = self.periods[..=index].iter().flat_map(|period| &period.accesses);
                faults.push(!Bits::any(
                    earlier
                        .map(|(start, size)| (&byte - start).is_below((*size).into()).possibly()),
                ));
            }
            if changes_memory {
                let stores = old_period.stores.iter().chain(&new_period.stores);
                let probes = match unknowns.mode {
                    Mode::Numbers(..) => {
                        bytes(stores.map(|(start, data)| (start.clone(), data.width() / 8)))
                            .collect()
                    }
                    _ => vec![unknowns.get(Key::Named("any address".into()), &[], 64)],
                };
                faults.extend(probes.iter().map(|at| {
                    self.byte(index, at, unknowns).excludes(&new.byte(index, at, unknowns))
                }));
            }
        }
        Bits::any(faults)
    }
}

pub(super) fn bytes(accesses: impl IntoIterator<Item = (Bits, u32)>) -> impl Iterator<Item = Bits> {
    accesses.into_iter().flat_map(|(start, size)| {
        (0..size).map(move |offset| &start + Bits::new(64, offset.into()))
    })
}
