//! The choices that are tried for a sketch of given types.

use gisel_mir::{Flags, Opcode, Predicate};
use gisel_pattern::Value as Kind;

use super::{Fill, Instance};
use crate::operands::{FAST_MATH, flags_of};
use crate::sketch::{Origin, predicate_text};

const FLOATS: [f64; 8] = [2.0, 1.0, -1.0, 0.0, -0.0, 0.5, f64::INFINITY, f64::NAN];

impl Instance<'_> {
    pub(super) fn slot_choices(&self, slot: usize) -> Vec<String> {
        let node = &self.sketch.nodes[self.sketch.slots[slot].node];
        let types = Vec::from_iter(node.registers().map(|(_, value)| self.types[value]));
        let (ty, bits) = (
            types.first().copied().unwrap_or(gisel_mir::Ty::S32),
            types.last().map_or(32, |ty| ty.scalar_bits()),
        );
        let predicates = |is_integer| {
            let all = Predicate::ALL.iter().filter(|it| it.is_integer() == is_integer);
            all.map(|it| predicate_text(*it)).collect()
        };
        match node.opcode {
            Opcode::Icmp => predicates(true),
            Opcode::Fcmp => predicates(false),
            Opcode::Constant => {
                numbers(bits).into_iter().map(|it| super::text::int(bits, it)).collect()
            }
            Opcode::Fconstant => FLOATS.map(|it| super::text::float(bits, it)).into(),
            Opcode::ShuffleVector => {
                let (lanes, from) = (0..ty.lanes(), 2 * types[1].lanes());
                let steps = [(0, 1), (0, 0), (1, 2), (from - 1, from - 1)];
                let mask = |(first, step): (u32, u32)| {
                    Vec::from_iter(
                        lanes.clone().map(|lane| ((first + lane * step) % from).to_string()),
                    )
                };
                steps.map(|it| format!("shufflemask({})", mask(it).join(", "))).into()
            }
            Opcode::Extract | Opcode::Insert => ["0", "1"].map(String::from).into(),
            _ => [1, bits / 2, bits - 1].map(|it| it.to_string()).into(),
        }
    }

    /// Some of the constants of that `kind` that `value` can be.
    pub(super) fn constants(&self, value: usize, kind: Kind) -> Vec<Fill> {
        let (ty, splat) = (self.types[value], |number| Fill::Int([number; 2]));
        let bits = ty.scalar_bits();
        match kind {
            Kind::Zero => vec![splat(0)],
            Kind::One => vec![splat(1)],
            Kind::AllOnes => vec![splat(-1)],
            Kind::PowerOfTwo => {
                [bits / 2, 0, 1, bits - 1].map(|shift| splat(1 << shift.min(127))).into()
            }
            Kind::Float => FLOATS.map(Fill::Float).into(),
            _ => numbers(bits)
                .into_iter()
                .map(splat)
                .chain(ty.is_vector().then_some(Fill::Int([1, 2])))
                .collect(),
        }
    }

    /// Choices for its constants and slots, and whether those are all that there are.
    pub fn with_each_choice(&self, limit: usize) -> (Vec<Self>, bool) {
        let constants =
            self.sketch.values.iter().enumerate().filter_map(|(index, value)| match value.origin {
                Origin::Constant(kind) => Some((index, self.constants(index, kind))),
                _ => None,
            });
        let (constants, slots): (Vec<_>, Vec<_>) =
            (constants.collect(), (0..self.slots.len()).map(|it| self.slot_choices(it)).collect());
        let counts = constants.iter().map(|it| it.1.len()).chain(slots.iter().map(Vec::len));
        let total = counts.fold(1, usize::saturating_mul);
        // A prime step meets each choice of each, however few there is room for.
        let numbers = (0..total.min(limit))
            .map(|number| if total > limit { number * 7919 % total } else { number });
        let chosen = |mut number: usize| {
            let mut instance = self.clone();
            let mut digit = |base: usize| (number % base, number /= base).0;
            constants
                .iter()
                .for_each(|(value, fills)| instance.fills[*value] = fills[digit(fills.len())]);
            instance.slots =
                slots.iter().map(|choices| choices[digit(choices.len())].clone()).collect();
            instance
        };
        let are_predicates = slots.iter().all(|choices| choices[0].contains("pred("));
        (
            numbers.map(chosen).collect(),
            total <= limit && are_predicates && constants.iter().all(|it| it.1.len() == 1),
        )
    }

    /// Each free value in turn as a constant, or with known bits; and then all as constants.
    pub fn with_known_operands(&self) -> Vec<Self> {
        let fills = |value: usize| {
            let kind = if self.sketch.is_float(value) { Kind::Float } else { Kind::Int };
            let half = self.types[value].scalar_bits().min(128) / 2;
            let is_masked = kind == Kind::Int && !self.types[value].element().is_pointer();
            let masks = [(1 << half) - 1, -1 << half, 1]
                .map(Fill::Masked)
                .into_iter()
                .filter(|_| is_masked);
            [self.constants(value, kind), masks.collect()].concat()
        };
        let (free, mut all) =
            (Vec::from_iter(self.free_values().map(|value| (value, fills(value)))), Vec::new());
        for (value, fills) in &free {
            all.extend(fills.iter().map(|fill| self.with(|it| it.fills[*value] = *fill)));
        }
        // The last operands are the ones that are constant in canonical code.
        for (first, step) in (0..free.len().saturating_sub(1))
            .take(2)
            .flat_map(|first| (0..12).map(move |step| (first, step)))
        {
            let filled = free.iter().enumerate().skip(first);
            all.push(self.with(|it| {
                filled.for_each(|(at, (value, fills))| {
                    it.fills[*value] = fills[(step + at * (step / 4)) % fills.len()]
                })
            }));
        }
        all
    }

    /// The flags that `node` may have or lack.
    pub fn optional_flags(&self, node: usize) -> Flags {
        let node = &self.sketch.nodes[node];
        let is_float_select =
            node.opcode == Opcode::Select && self.sketch.is_float(node.results[0]);
        (if is_float_select { FAST_MATH } else { flags_of(node.opcode) }) - node.flags
    }

    /// Every flag on every node.
    pub fn with_all_flags(&self) -> Self {
        self.with(|it| {
            it.flags = (0..self.flags.len()).map(|node| self.optional_flags(node)).collect()
        })
    }

    /// Each flag on the root, and on all nodes; and if `is_thorough`, on each inner node.
    pub fn with_each_flag(&self, is_thorough: bool) -> Vec<Self> {
        let nodes = 0..if is_thorough { self.flags.len() } else { 1 };
        let singles =
            nodes.flat_map(|node| self.optional_flags(node).iter().map(move |flag| (node, flag)));
        let mut all =
            Vec::from_iter(singles.map(|(node, flag)| self.with(|it| it.flags[node] |= flag)));
        let full = self.with_all_flags();
        let everywhere =
            full.flags.iter().copied().collect::<Flags>().iter().filter(|_| is_thorough);
        all.extend(
            everywhere.map(|flag| full.with(|it| it.flags.iter_mut().for_each(|own| *own &= flag))),
        );
        all.push(full);
        all.retain(|it| it.flags != self.flags);
        all
    }

    /// Each free value undefined, each two the same, and the inner results used again.
    pub fn with_odd_operands(&self) -> Vec<Self> {
        let free = self.free_values().filter(|value| self.fills[*value] == Fill::Argument);
        let mut all =
            Vec::from_iter(free.clone().map(|value| self.with(|it| it.fills[value] = Fill::Undef)));
        for second in free.clone() {
            let firsts = free
                .clone()
                .filter(|first| *first < second && self.types[*first] == self.types[second]);
            all.extend(firsts.map(|first| self.with(|it| it.fills[second] = Fill::Same(first))));
        }
        all.extend((self.flags.len() > 1).then(|| self.with(|it| it.has_second_uses = true)));
        all
    }

    pub fn with(&self, edit: impl FnOnce(&mut Self)) -> Self {
        let mut copy = self.clone();
        edit(&mut copy);
        copy
    }
}

/// Numbers at which arithmetic of so many `bits` has its corners. None is there twice.
fn numbers(bits: u32) -> Vec<i128> {
    let (width, sign) = (i128::from(bits), 1_i128 << (bits.min(128) - 1));
    let all = [
        3,
        0,
        1,
        -1,
        2,
        8,
        width - 1,
        width,
        sign,
        sign.wrapping_sub(1),
        (1 << (bits.min(128) / 2)) - 1,
        -6,
    ];
    let mut numbers = Vec::new();
    for number in all.map(|it| super::text::wrapped(bits, it)) {
        numbers.extend((!numbers.contains(&number)).then_some(number));
    }
    numbers
}
