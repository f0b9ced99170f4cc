//! The sign bits of each opcode's result.

use gisel_mir::{ApInt, Inst, Opcode, Reg};

use self::Count::{AtLeast, Final};
use super::Lanes;
use crate::{Task, View};

/// What an opcode says of its result's sign bits.
enum Count {
    /// LLVM looks no further, even if known bits would give more.
    Final(u32),
    /// Known bits may give more.
    AtLeast(u32),
}

impl View<'_> {
    /// The sign bits of `lanes` of `reg`, going by `depth` levels of definitions.
    pub(super) fn sign_bits_of(&self, reg: Reg, lanes: &Lanes, depth: u32) -> u32 {
        self.meter.count(Task::SignNode);
        if depth == 0 || !self.ty(reg).is_valid() {
            return self.int(reg).map_or(1, ApInt::sign_bits);
        }
        let Some((reg, def)) = self.past_copies(reg, drop) else {
            return 1;
        };
        match self.sign_bits_from(def, reg, lanes, depth - 1) {
            Final(count) => count,
            AtLeast(count) => count.max(self.query(reg, lanes, depth).min_sign_bits()),
        }
    }

    /// The same for the result `reg` of `def`, with `depth` levels left for its inputs.
    fn sign_bits_from(&self, def: Inst, reg: Reg, lanes: &Lanes, depth: u32) -> Count {
        use Opcode::*;
        let ty = self.ty(reg);
        let bits = ty.scalar_bits();
        let operand = |index| self.sign_bits_of(self.reg(def, index), lanes, depth);
        let of_lanes = |(reg, lanes): (Reg, Lanes)| self.sign_bits_of(reg, &lanes, depth);
        let input_bits = || self.ty(self.reg(def, 1)).scalar_bits();
        let extension = || bits.saturating_sub(self.mem(def).ty.bits());

        match self.opcode(def) {
            Constant => Final(self.int(reg).map_or(1, ApInt::sign_bits)),
            Sext => Final(operand(1) + bits - input_bits()),
            SextInreg | AssertSext => {
                Final(operand(1).max(bits + 1 - self.imm(def, 2).clamp(1, bits.into()) as u32))
            }
            Trunc | SplatVector => after_losing(operand(1), input_bits().saturating_sub(bits)),

            Load if lanes.is_first() && self.target().is_little_endian() => {
                Final(self.sign_bits_in_range(def))
            }
            Sextload | Zextload if ty.is_vector() => Final(1),
            opcode @ (Sextload | Zextload) => match self.sign_bits_in_range(def) {
                1 => Final(extension() + u32::from(opcode == Sextload)),
                count => Final(count),
            },

            And | Or | Xor => AtLeast(fewest([1, 2].into_iter().map(operand))),
            Smin | Smax | Umin | Umax => Final(fewest([2, 1].into_iter().map(operand))),
            Select => Final(fewest([3, 2].into_iter().map(operand))),
            Add => self.sign_bits_of_sum(def, lanes, depth),
            Sub => self.sign_bits_of_difference(def, lanes, depth),
            Ashr => match self.shift_bounds(def, lanes, depth) {
                Some((least, _)) => AtLeast((operand(1) + least).min(bits)),
                None => AtLeast(operand(1)),
            },
            Shl => self.sign_bits_of_shl(def, lanes, depth),

            Icmp | Fcmp if bits > 1 => Final(if ty.is_vector() { bits } else { bits - 1 }),
            Uaddo | Saddo | Uadde | Sadde | Usubo | Ssubo | Usube | Ssube | Umulo | Smulo
                if reg != self.dst(def) && ty.is_vector() =>
            {
                Final(bits)
            }

            BuildVector | ConcatVectors if !ty.is_scalable() => {
                AtLeast(fewest(self.pieces(def, lanes).map(of_lanes)))
            }
            ShuffleVector => match self.shuffled(def, lanes) {
                // LLVM starts from 1, and so learns nothing if only the second input is used.
                Some(origins) if self.takes_from_first(def, lanes) => {
                    AtLeast(fewest(origins.into_iter().map(of_lanes)))
                }
                Some(_) => AtLeast(1),
                None => Final(1),
            },
            _ => AtLeast(1),
        }
    }

    fn takes_from_first(&self, shuffle: Inst, lanes: &Lanes) -> bool {
        let size = self.ty(self.src(shuffle, 0)).lanes();
        let mut mask = self.mask(shuffle).iter().enumerate();
        mask.any(|(lane, source)| lanes.contains(lane) && source.is_some_and(|it| it < size))
    }

    fn sign_bits_of_sum(&self, add: Inst, lanes: &Lanes, depth: u32) -> Count {
        let [x, y] = self.srcs(add);
        let of_y @ 3.. = self.sign_bits_of(y, lanes, depth) else { return Final(1) };
        let of_x @ 2.. = self.sign_bits_of(x, lanes, depth) else { return Final(1) };
        let is_decrement = self.query(y, lanes, depth + 1).one.is_all_ones();
        let special = is_decrement.then(|| self.sign_bits_kept(x, of_x, lanes, depth));
        special.flatten().unwrap_or(AtLeast(of_x.min(of_y) - 1))
    }

    fn sign_bits_of_difference(&self, sub: Inst, lanes: &Lanes, depth: u32) -> Count {
        let [x, y] = self.srcs(sub);
        let of_y @ 2.. = self.sign_bits_of(y, lanes, depth) else { return Final(1) };
        if self.query(x, lanes, depth + 1).is_zero()
            && let Some(count) = self.sign_bits_kept(y, of_y, lanes, depth)
        {
            return count;
        }
        let of_x @ 2.. = self.sign_bits_of(x, lanes, depth) else { return Final(1) };
        AtLeast(of_x.min(of_y) - 1)
    }

    /// The sign bits of `-x` or `x - 1`, if `x`, which has `count` of them, is not negative.
    fn sign_bits_kept(&self, x: Reg, count: u32, lanes: &Lanes, depth: u32) -> Option<Count> {
        let known = self.query(x, lanes, depth + 1);
        if known.max().active_bits() <= 1 {
            return Some(Final(known.bits()));
        }
        known.is_non_negative().then_some(AtLeast(count))
    }

    fn sign_bits_of_shl(&self, shl: Inst, lanes: &Lanes, depth: u32) -> Count {
        let Some((least, most)) = self.shift_bounds(shl, lanes, depth) else { return AtLeast(1) };
        let x = self.src(shl, 0);
        // An extension whose new bits are all shifted out might as well have been signed.
        if let Some(extend) = self.def(x)
            && matches!(self.opcode(extend), Opcode::Sext | Opcode::Zext | Opcode::Anyext)
        {
            let narrow = self.src(extend, 0);
            let added = self.ty(x).scalar_bits() - self.ty(narrow).scalar_bits();
            if added <= least
                && let count @ Final(_) =
                    after_losing(added + self.sign_bits_of(narrow, lanes, depth), most)
            {
                return count;
            }
        }
        after_losing(self.sign_bits_of(x, lanes, depth), most)
    }

    /// The least and greatest amount of `shift`. LLVM requires them to be below the width of the
    /// amount's type, not of the value's.
    fn shift_bounds(&self, shift: Inst, lanes: &Lanes, depth: u32) -> Option<(u32, u32)> {
        let amount = self.src(shift, 1);
        let limit = self.ty(amount).scalar_bits();
        let exact = |reg| self.int(reg).map(|value| value.at_most(limit));
        let of_lanes = || {
            let mut pieces = self.pieces(self.def_with(amount, Opcode::BuildVector)?, lanes);
            pieces.try_fold((limit, 0), |(least, most), (lane, _)| {
                exact(lane).map(|amount| (least.min(amount), most.max(amount)))
            })
        };
        let (least, most) =
            exact(amount).map(|it| (it, it)).or_else(of_lanes).unwrap_or_else(|| {
                let known = self.query(amount, lanes, depth);
                (known.min().at_most(limit), known.max().at_most(limit))
            });
        (most < limit).then_some((least, most))
    }
}

/// What is left of `count` sign bits when the `lost` highest bits go.
fn after_losing(count: u32, lost: u32) -> Count {
    if count > lost { Final(count - lost) } else { AtLeast(1) }
}

/// The least of `counts`. It stops at the first that is 1.
fn fewest(mut counts: impl Iterator<Item = u32>) -> u32 {
    let mut least = counts.next().unwrap_or(1);
    while least != 1
        && let Some(next) = counts.next()
    {
        least = least.min(next);
    }
    least
}
