//! Random numbers of the kinds that expose a wrong rewrite.

use gisel_mir::{ApInt, Float, FloatFormat};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

pub(crate) struct Sampler {
    rng: Pcg64Mcg,
    /// The constants of the code, and the numbers that were drawn before.
    seen: Vec<ApInt>,
    constant_count: usize,
}

const FLOATS: [f64; 8] = [1.0, -1.0, 0.5, 2.0, -2.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

impl Sampler {
    pub fn new(seed: u64, constants: &[ApInt]) -> Self {
        let rng = Pcg64Mcg::seed_from_u64(seed);
        Self { rng, seen: constants.to_vec(), constant_count: constants.len() }
    }

    /// Forgets the numbers that were drawn.
    pub fn forget(&mut self) {
        self.seen.truncate(self.constant_count);
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.random_ratio(1, count)
    }

    pub fn uniform(&mut self, width: u32) -> ApInt {
        let mut number = ApInt::new(width, self.rng.random());
        if width > 64 {
            // Past a few words they repeat, so that a huge type takes no quadratic time.
            for shift in (6..=(width - 1).ilog2()).map(|power| 1 << power) {
                number = number.shl(shift) ^ number ^ ApInt::new(width, self.rng.random());
            }
        }
        number
    }

    pub fn number(&mut self, width: u32) -> ApInt {
        let nudge = ApInt::signed(width, *[-1, 0, 0, 1].choose(&mut self.rng).unwrap_or(&0));
        let bit = self.rng.random_range(0..width);
        let seen = self.seen.choose(&mut self.rng).map(|seen| seen.sext(width));
        let number = match (self.rng.random_range(0..16), seen, FloatFormat::of_size(width)) {
            (0..=1, ..) => nudge,
            (2, ..) => ApInt::signed_min(width) + nudge,
            (3, ..) => ApInt::one_bit(width, bit) + nudge,
            (4..=5, ..) => ApInt::new(width, bit.into()),
            (6, ..) => self.uniform(width).lshr(bit),
            (7, ..) => self.uniform(width).ashr(bit),
            (8, ..) => self.uniform(width).shl(bit),
            (9..=11, Some(seen), _) => seen + nudge,
            (12, Some(seen), _) => seen * ApInt::signed(width, self.rng.random_range(-4..16)),
            (13, _, Some(format)) => {
                let float = FLOATS[self.rng.random_range(0..FLOATS.len())];
                ApInt::from_u128(width, Float::from_f64(format, float).bits)
            }
            _ => self.uniform(width),
        };
        self.seen.push(number.clone());
        number
    }
}
