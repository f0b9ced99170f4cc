//! The sketch of an attempt that was written in TableGen.

use std::collections::BTreeMap;

use gisel_mir::{Flags, Opcode};
use gisel_pattern::{Entry, Place, Test, Value as Kind};

use super::{Input, Origin, Sketch};

pub(super) fn sketch(entry: &Entry) -> Sketch {
    let mut sketcher = Sketcher { entry, sketch: Sketch::default(), inputs: BTreeMap::new() };
    let sources = entry.all_tests().filter(|test| matches!(test, Test::Source(_))).count();
    (0..=sources).for_each(|inst| sketcher.add(inst));
    for test in entry.all_tests() {
        match *test {
            Test::Type(place, ty) => sketcher.value_at(place).ty = Some(ty),
            Test::Constant(place, value) => {
                sketcher.value_at(place).origin = Origin::Literal(value)
            }
            _ => {}
        }
    }
    sketcher.sketch
}

struct Sketcher<'e> {
    entry: &'e Entry,
    sketch: Sketch,
    /// By the first place of each.
    inputs: BTreeMap<Place, Input>,
}

impl Sketcher<'_> {
    fn add(&mut self, inst: usize) {
        let (entry, place) = (self.entry, |operand| Place { inst, operand });
        let (opcode, result_count) = (entry.opcode(inst), entry.result_count(inst));
        if inst > 0 && matches!(opcode, Opcode::Constant | Opcode::Fconstant) {
            let literal = entry.all_tests().find_map(|test| match *test {
                Test::Literal(at, value) if at.inst == inst => Some(Origin::Literal(value)),
                _ => None,
            });
            let kind = if opcode == Opcode::Constant { Kind::Int } else { Kind::Float };
            self.value_at(place(0)).origin = literal.unwrap_or(Origin::Constant(kind));
            return;
        }
        let flags = entry.all_tests().map(|test| match *test {
            Test::Flags(of, flags) if of == inst => flags,
            _ => Flags::empty(),
        });
        let results = (0..result_count).map(|operand| self.value(place(operand))).collect();
        let node = self.sketch.add_node(opcode, flags.collect(), results);
        let [least, most] = entry.operand_counts(inst);
        // One piece makes no vector.
        let count = if opcode.is_intrinsic() { least } else { least.max(3).min(most) };
        for operand in result_count..count {
            let intrinsic = entry.all_tests().find_map(|test| match test {
                Test::Intrinsic(at, name) if *at == place(operand) => Some(name),
                _ => None,
            });
            let input = match intrinsic {
                Some(name) => Input::Fixed(format!("intrinsic(@{name})")),
                None if opcode.takes_register(operand - result_count) == Some(false) => {
                    let first = self.first_place(place(operand));
                    self.inputs.entry(first).or_insert_with(|| self.sketch.add_slot(node)).clone()
                }
                None => Input::Value(self.value(place(operand))),
            };
            self.sketch.nodes[node].inputs.push(input);
        }
    }

    /// Where the operand at `place` is first named.
    fn first_place(&self, place: Place) -> Place {
        let same = |place| {
            self.entry.all_tests().find_map(|test| match *test {
                Test::Same(at, first) if at == place => Some(first),
                _ => None,
            })
        };
        // The table does not test that the first result is the one that is read, but it does for others.
        let mut users = self
            .entry
            .all_tests()
            .filter_map(|it| if let Test::Source(at) = it { Some(*at) } else { None });
        let user = place.inst.checked_sub(1).and_then(|nested| users.nth(nested));
        let reads_another = |user| {
            (1..self.entry.result_count(place.inst))
                .any(|operand| same(Place { operand, ..place }) == Some(user))
        };
        same(place)
            .or(user.filter(|user| place.operand == 0 && !reads_another(*user)))
            .unwrap_or(place)
    }

    fn value(&mut self, place: Place) -> usize {
        let first = self.first_place(place);
        if let Some(Input::Value(value)) = self.inputs.get(&first) {
            return *value;
        }
        let is_root = first == Place { inst: 0, operand: 0 };
        let value = self.sketch.add_value(self.entry.spelling(first).or(is_root.then_some("root")));
        self.inputs.insert(first, Input::Value(value));
        value
    }

    fn value_at(&mut self, place: Place) -> &mut super::Value {
        let value = self.value(place);
        &mut self.sketch.values[value]
    }
}
