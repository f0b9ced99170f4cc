//! What one version of a window does: its accesses and its events.

use std::ops::Range;

use gisel_mir::Block;
use rustc_hash::FxHashSet;

use super::unknowns::{Key, Moment, Unknowns};
use crate::bits::Bits;
use crate::value::Value;

pub(super) struct Effects {
    block: Block,
    moment: Moment,
    periods: Vec<Period>,
    /// What can be seen from outside, and the values that it shows.
    events: Vec<(String, Vec<Value>)>,
    pub is_undefined: Bits,
}

/// The time between two barriers.
#[derive(Default)]
struct Period {
    /// Address and data.
    stores: Vec<(Bits, Bits)>,
    /// The address and size of each load and store.
    accesses: Vec<(Bits, u32)>,
}

impl Effects {
    pub fn new(block: Block, moment: Moment) -> Self {
        let (periods, is_undefined) = (vec![Period::default()], Bits::truth(false));
        Self { block, moment, periods, events: Vec::new(), is_undefined }
    }

    fn now(&mut self) -> &mut Period {
        self.periods.last_mut().expect("there is always a period")
    }

    pub fn access(&mut self, address: &Bits, size: u32) {
        self.now().accesses.push((address.clone(), size));
    }

    pub fn store(&mut self, address: &Bits, data: Bits) {
        self.access(address, data.width() / 8);
        self.now().stores.push((address.clone(), data));
    }

    pub fn observe(&mut self, what: &str, values: Vec<Value>, is_barrier: bool) {
        self.events.push((what.into(), values));
        self.periods.extend(is_barrier.then(Period::default));
    }

    /// The byte at `address`, after all stores so far.
    pub fn byte(&self, address: &Bits, unknowns: &mut Unknowns) -> Bits {
        self.byte_after(self.periods.len() - 1, address, unknowns)
    }

    fn byte_after(&self, period: usize, address: &Bits, unknowns: &mut Unknowns) -> Bits {
        let initial =
            unknowns.get(Key::WindowMemory(self.block, self.moment, period), &[address], 8);
        self.periods[period].stores.iter().fold(initial, |earlier, (start, data)| {
            let (offset, size) = (address - start, data.width() / 8);
            match offset.known().map(|offset| offset.at_most(size)) {
                Some(offset) if offset < size => data.field(8 * offset, 8),
                Some(_) => earlier,
                None => {
                    let byte = data.lshr(&offset.shl(&Bits::new(64, 3)).zext(data.width())).zext(8);
                    offset.is_below(size.into()).pick(&byte, &earlier)
                }
            }
        })
    }

    /// Whether `new` has other events, accesses more, or leaves other bytes.
    pub fn forbids(&self, new: &Self, unknowns: &mut Unknowns) -> Bits {
        let events = self.events.iter().zip(&new.events);
        let is_alike = (self.events.len(), self.periods.len())
            == (new.events.len(), new.periods.len())
            && events.clone().all(|(old, new)| old.0 == new.0 && old.1.len() == new.1.len());
        if !is_alike {
            return Bits::truth(true);
        }
        let values = events.flat_map(|(old, new)| old.1.iter().zip(&new.1));
        let mut faults: Vec<_> = values.map(|(old, new)| old.forbids(new)).collect();
        let scratch = unknowns.scratch.clone();
        let is_shared = |byte: &Bits| {
            let has =
                |it: &Range<u64>| (byte - Bits::new(64, it.start)).is_below(it.end - it.start);
            !Bits::any(scratch.iter().map(has))
        };
        for (period, (before, after)) in self.periods.iter().zip(&new.periods).enumerate() {
            let allowed = self.periods[..=period].iter().flat_map(|period| &period.accesses);
            for byte in after.accesses.iter().flat_map(|(start, size)| bytes(start, *size)) {
                let covers = |(start, size): &(Bits, u32)| (&byte - start).is_below((*size).into());
                faults.push(is_shared(&byte) & !Bits::any(allowed.clone().map(covers)));
            }
            let stores = before.stores.iter().chain(&after.stores);
            let mut seen = FxHashSet::default();
            let stored = stores.flat_map(|(start, data)| bytes(start, data.width() / 8));
            faults.extend(stored.filter(|byte| seen.insert(byte.digest())).map(|byte| {
                let [old, new] = [self, new].map(|it| it.byte_after(period, &byte, unknowns));
                is_shared(&byte) & old.differs(&new)
            }));
        }
        Bits::any(faults)
    }
}

/// The address of each byte of an access.
pub(super) fn bytes(start: &Bits, size: u32) -> impl Iterator<Item = Bits> {
    (0..size).map(move |offset| start + Bits::new(64, offset.into()))
}
