//! Computes a formula on numbers, again and again.

use gisel_mir::ApInt;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::bits::{Bits, Op, Role};
use crate::meaning::float_arithmetic;
use crate::sample::Sampler;

/// Values of unknowns, by their numbers and arguments.
pub(crate) type Assignment = FxHashMap<(u32, Vec<ApInt>), ApInt>;

/// A formula, and one test of it. An unknown is drawn when it is first needed.
///
/// The old version's choices are undefined bits, so a truth is known only if it holds for them all.
pub(crate) struct Trial {
    /// Each formula that occurs has one place in `steps` and `values`.
    places: FxHashMap<u128, usize>,
    /// `None` for a number.
    steps: Vec<Option<Step>>,
    values: Vec<Option<Bits>>,
    assignment: Assignment,
    sampler: Sampler,
    may_be_poison: bool,
}

#[derive(Clone)]
struct Step {
    op: Op,
    width: u32,
    args: SmallVec<[usize; 3]>,
}

impl Trial {
    /// Its draws depend on `formula` alone, and often lie near the numbers in it.
    pub fn new(formula: &Bits) -> Self {
        let (places, steps, values, assignment) = Default::default();
        let sampler = Sampler::new(0, &[]);
        let mut trial = Self { places, steps, values, assignment, sampler, may_be_poison: false };
        trial.place(formula);
        let numbers = trial.values.iter().flatten().filter_map(Bits::known);
        let numbers: Vec<_> = numbers.filter(|number| number.bits() > 1).cloned().collect();
        Self { sampler: Sampler::new(0, &numbers), ..trial }
    }

    /// Starts another test.
    pub fn draw(&mut self, may_be_poison: bool) {
        self.may_be_poison = may_be_poison;
        self.assignment.clear();
        self.sampler.forget();
        let computed = self.values.iter_mut().zip(&self.steps).filter(|(_, step)| step.is_some());
        computed.for_each(|(value, _)| *value = None);
    }

    /// Starts a test in which the unknowns of `assignment` have those values.
    pub fn replay(&mut self, assignment: Assignment) {
        self.draw(false);
        self.assignment = assignment;
    }

    /// Whether a formula that it has met has float arithmetic.
    pub fn has_floats(&self) -> bool {
        self.steps.iter().flatten().any(|step| matches!(step.op, Op::Float(_)))
    }

    /// The value of `formula` in this test.
    pub fn value(&mut self, formula: &Bits) -> &Bits {
        let place = self.place(formula);
        self.value_at(place)
    }

    fn place(&mut self, formula: &Bits) -> usize {
        let digest = formula.digest();
        if let Some(place) = self.places.get(&digest) {
            return *place;
        }
        let step = match formula {
            Bits::Term(term) => {
                let args = term.args.iter().map(|arg| self.place(arg)).collect();
                Some(Step { op: term.op, width: term.width, args })
            }
            _ => None,
        };
        self.values.push(step.is_none().then(|| formula.clone()));
        self.steps.push(step);
        self.places.insert(digest, self.steps.len() - 1);
        self.steps.len() - 1
    }

    #[inline]
    fn value_at(&mut self, place: usize) -> &Bits {
        if self.values[place].is_none() {
            self.values[place] = Some(self.compute(place));
        }
        self.values[place].as_ref().expect("it was just computed")
    }

    fn compute(&mut self, place: usize) -> Bits {
        let Step { op, width, args } = self.steps[place].clone().expect("a number has its value");
        // Where the first argument decides, the others are not needed.
        if let Some(first) = args.first().map(|first| self.value_at(*first)) {
            match op {
                Op::Pick if first.is_true() => return self.value_at(args[1]).clone(),
                Op::Pick if first.is_false() => return self.value_at(args[2]).clone(),
                Op::BitAnd if first.is_false() => return first.clone(),
                Op::BitOr if first.is_true() => return first.clone(),
                _ => {}
            }
        }
        args.iter().for_each(|arg| _ = self.value_at(*arg));
        let args: SmallVec<[_; 3]> = args.iter().flat_map(|arg| &self.values[*arg]).collect();
        match op {
            Op::Unknown(_, Role::Excuse) => Bits::undefined(width),
            Op::Unknown(id, role) => {
                let Some(args) = args.iter().map(|arg| arg.known().cloned()).collect() else {
                    return Bits::undefined(width);
                };
                let draw = || match role {
                    Role::Poison => {
                        ApInt::new(1, (self.may_be_poison && self.sampler.one_in(5)).into())
                    }
                    _ => self.sampler.number(width),
                };
                self.assignment.entry((id, args)).or_insert_with(draw).clone().into()
            }
            Op::Float(opcode) => {
                float_arithmetic(opcode, &args, width - 1).expect("it had a meaning as a formula")
            }
            _ => Bits::apply(op, width, &args),
        }
    }
}
