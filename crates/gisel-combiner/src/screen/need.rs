//! What a rule can say that it needs, and the probes that find out.

use gisel_mir::{Inst, Opcode, Reg};

use crate::View;

/// A cheap condition without which a rule cannot match. Inputs are counted from 0, registers only.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Need {
    /// The first register is a vector.
    Vector,
    /// The first register is not a vector.
    NotVector,
    /// The first two registers are virtual.
    Virtual,
    /// This input, seen through copies and hints, is defined by one of these opcodes.
    Def(u8, &'static [Opcode]),
    /// This input may be one of these constants, in any of the ways that a [`View`] can tell.
    Constant(u8, Constants),
    /// This input has no other use.
    OneUse(u8),
    /// This input has other uses.
    SharedUse(u8),
    /// The instruction before the root has one of these opcodes.
    Previous(&'static [Opcode]),
    /// Some user of the first result has one of these opcodes.
    User(&'static [Opcode]),
}

bitflags::bitflags! {
    /// Kinds of constant.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Constants: u8 {
        /// The integer 0.
        const ZERO = 1;
        /// The integer 1.
        const ONE = 1 << 1;
        /// The integer with every bit set.
        const ALL_ONES = 1 << 2;
        /// An integer with one bit set.
        const POWER_OF_TWO = 1 << 3;
        /// Any integer.
        const INT = 1 << 4;
        /// Any floating-point number.
        const FLOAT = 1 << 5;
    }
}

/// A question about the root. Its answers are small numbers, of which several may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Probe {
    IsVector,
    AreVirtual,
    Previous,
    Def(u8),
    Constant(u8),
    HasOneUse(u8),
    Users,
}

/// Past this many users, walking them would cost more than it saves.
const MAX_USERS: usize = 8;

impl Need {
    /// The probe, and the answers of which one must hold.
    pub(super) fn compile(self) -> (Probe, Vec<usize>) {
        let opcodes = |opcodes: &[Opcode]| opcodes.iter().map(|opcode| opcode.index()).collect();
        match self {
            Self::Vector => (Probe::IsVector, vec![1]),
            Self::NotVector => (Probe::IsVector, vec![0]),
            Self::Virtual => (Probe::AreVirtual, vec![1]),
            Self::Def(input, list) => (Probe::Def(input), opcodes(list)),
            Self::Constant(input, kinds) => (Probe::Constant(input), kinds.answers().collect()),
            Self::OneUse(input) => (Probe::HasOneUse(input), vec![1]),
            Self::SharedUse(input) => (Probe::HasOneUse(input), vec![0]),
            Self::Previous(list) => (Probe::Previous, opcodes(list)),
            Self::User(list) => (Probe::Users, opcodes(list)),
        }
    }
}

impl Constants {
    fn answers(self) -> impl Iterator<Item = usize> {
        self.iter().map(|kind| kind.bits().trailing_zeros() as usize)
    }

    /// The kinds that `reg` may be. It is exact only for a plain `G_CONSTANT`.
    fn of(view: &View<'_>, reg: Reg) -> Self {
        use Opcode::*;
        let mut source = view.source_reg(reg);
        if let Some(value) = view.int(source) {
            let mut kinds = Self::INT;
            kinds.set(Self::ZERO, value.is_zero());
            kinds.set(Self::ONE, value.is_one());
            kinds.set(Self::ALL_ONES, value.is_all_ones());
            kinds.set(Self::POWER_OF_TWO, value.is_power_of_two());
            return kinds;
        }
        while let Some(def) = view.def(source) {
            match view.opcode(def) {
                Copy | Trunc | Zext | Sext | Anyext | Inttoptr | AssertZext | AssertSext
                | AssertAlign => {
                    source = view.src(def, 0);
                }
                Constant | Fconstant | ConstantFoldBarrier | BuildVector | BuildVectorTrunc
                | ConcatVectors | SplatVector | Dup => return Self::all(),
                _ => break,
            }
        }
        Self::empty()
    }
}

impl Probe {
    pub fn answer_count(self) -> usize {
        match self {
            Self::IsVector | Self::AreVirtual | Self::HasOneUse(_) => 2,
            Self::Constant(_) => u8::BITS as usize,
            Self::Previous | Self::Def(_) | Self::Users => Opcode::ALL.len(),
        }
    }

    /// Gives each answer that may hold to `answer`, and returns how many tests that counts as.
    #[inline]
    pub fn ask(self, view: &View<'_>, root: Inst, mut answer: impl FnMut(usize)) -> u64 {
        let regs = || view.operands(root).iter().filter_map(|operand| operand.reg());
        let input = |index: u8| view.inputs(root).nth(index.into()).into_iter();
        let opcode = |inst| view.opcode(inst).index();
        match self {
            Self::IsVector => {
                regs().take(1).for_each(|reg| answer(view.ty(reg).is_vector().into()))
            }
            Self::AreVirtual => answer(regs().take(2).all(|reg| view.is_virtual(reg)).into()),
            Self::Previous => view.previous_inst(root).into_iter().map(opcode).for_each(answer),
            Self::Def(index) => {
                input(index).filter_map(|reg| view.source(reg)).map(opcode).for_each(answer)
            }
            Self::Constant(index) => {
                input(index).flat_map(|reg| Constants::of(view, reg).answers()).for_each(answer)
            }
            Self::HasOneUse(index) => {
                input(index).for_each(|reg| answer(view.has_one_use(reg).into()))
            }
            Self::Users => match view.results(root).next() {
                Some(result) if view.use_count(result) <= MAX_USERS => {
                    view.users(result).map(opcode).for_each(answer);
                    return view.use_count(result).max(1) as u64;
                }
                _ => (0..self.answer_count()).for_each(answer),
            },
        }
        1
    }
}
