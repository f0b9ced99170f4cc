//! The lab's own short cut past rules that cannot match, for runs that count nothing.
//!
//! It reads the same [`Need`]s as a [screen](crate::screen) does. A screen stands for code that LLVM
//! could have, and counts its tests; a sieve asks only what is quickest to ask here.

use std::num::NonZero;

use gisel_mir::{Function, Inst, Opcode, Operand, Reg};

use crate::rule_set::Candidate;
use crate::screen::{Promise, Ways, ways_of};
use crate::{Need, Value};

/// A value for each opcode.
pub(crate) type ByOpcode<T> = [T; Opcode::ALL.len()];

/// Which instructions of one opcode belong on the worklist.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Admission {
    if_virtual: bool,
    if_physical: bool,
}

/// The tests of one root opcode.
pub(crate) struct Sieve {
    all: Ways,
    /// For each way, its candidate, and the ways of the later candidates.
    owners: Box<[(Candidate, Ways)]>,
    inputs: Option<Box<[Input; 2]>>,
}

/// The ways that one input leaves possible.
struct Input {
    /// Where in `ways` the opcode that defines it has its entry. Most share the first.
    places: ByOpcode<u8>,
    /// For `G_CONSTANT` this assumes any value but zero.
    ways: [Ways; PLACES],
    last_place: u8,
    if_zero: Ways,
}

const PLACES: usize = 32;

/// What a [`View`](crate::View) can see a constant in or behind, apart from copies.
const MAY_BE_CONSTANT: &[Opcode] = {
    use Opcode::*;
    &[
        Fconstant,
        Trunc,
        Zext,
        Sext,
        Anyext,
        Inttoptr,
        BuildVector,
        BuildVectorTrunc,
        ConcatVectors,
        SplatVector,
    ]
};

impl Admission {
    pub const NEVER: Self = Self { if_virtual: false, if_physical: false };
    pub const ALWAYS: Self = Self { if_virtual: true, if_physical: true };

    pub fn new(root: Opcode, candidates: &[(&Candidate, Option<Promise>)]) -> Self {
        let ways = || candidates.iter().flat_map(|(_, promise)| ways_of(root, *promise));
        let wants_virtual = |needs: &[Need]| needs.iter().any(|need| matches!(need, Need::Virtual));
        Self { if_virtual: ways().next().is_some(), if_physical: !ways().all(wants_virtual) }
    }

    #[inline(always)]
    pub fn admits(self, function: &Function, inst: Inst) -> bool {
        self.if_physical | (self.if_virtual & !function.is_physical_copy(inst))
    }
}

impl Sieve {
    /// Compiles the ways of each candidate for `root`, unless there are too many.
    pub fn new(root: Opcode, candidates: &[(&Candidate, Option<Promise>)]) -> Option<Self> {
        let mut ways: Vec<&[Need]> = Vec::new();
        let mut owners = Vec::new();
        for (candidate, promise) in candidates {
            ways.extend(ways_of(root, *promise));
            let later = Ways::MAX.unbounded_shl(ways.len() as u32);
            owners.resize_with(ways.len(), || ((*candidate).clone(), later));
        }
        let all = !Ways::MAX.checked_shl(ways.len() as u32)?;
        // A lone rule tests its inputs as quickly itself.
        let inputs = (ways.len() > 1).then(|| [0, 1].map(|index| Input::new(index, &ways)));
        let pays = |inputs: &[Input; 2]| inputs.iter().any(|input| input.ways[0] != all);
        Some(Self { all, owners: owners.into(), inputs: inputs.filter(pays).map(Box::new) })
    }

    /// The candidates that may match `root`, in order.
    #[inline(always)]
    pub fn candidates<'s>(
        &'s self,
        function: &Function,
        root: Inst,
    ) -> impl Iterator<Item = &'s Candidate> + use<'s> {
        let mut alive = self.all;
        if let Some([of_first, of_second]) = self.inputs.as_deref() {
            let ([Operand::Predicate(_), inputs @ ..] | inputs) =
                &function.operands(root)[function.result_count(root)..];
            if let [Operand::Reg(first), rest @ ..] = inputs {
                alive &= of_first.ways(function, first.reg, alive);
                if let (1.., [Operand::Reg(second), ..]) = (alive, rest) {
                    alive &= of_second.ways(function, second.reg, alive);
                }
            }
        }
        std::iter::from_fn(move || {
            let (candidate, later) = &self.owners[NonZero::new(alive)?.trailing_zeros() as usize];
            alive &= later;
            Some(candidate)
        })
    }
}

impl Input {
    fn new(index: u8, ways: &[&[Need]]) -> Self {
        let mut input = Self { places: [0; _], ways: [0; _], last_place: 0, if_zero: 0 };
        let (mut free, mut if_constant) = (0, 0);
        for (needs, way) in ways.iter().zip((0..).map(|bit| 1 << bit)) {
            match needs
                .iter()
                .find(|need| matches!(need, Need::Def(of, _) | Need::Const(of, _) if *of == index))
            {
                Some(Need::Def(_, opcodes)) => input.allow(opcodes, way),
                Some(Need::Const(_, value)) => {
                    if_constant |= way;
                    input.if_zero |= if *value == Value::Zero { way } else { 0 };
                }
                _ => free |= way,
            }
        }
        if if_constant != 0 {
            input.allow(MAY_BE_CONSTANT, if_constant);
            input.allow(&[Opcode::Constant], if_constant & !input.if_zero);
        }
        input.ways.iter_mut().for_each(|ways| *ways |= free);
        input
    }

    fn allow(&mut self, opcodes: &[Opcode], ways: Ways) {
        for opcode in opcodes {
            let place = &mut self.places[opcode.index()];
            // Should the places run out, the shared one lets more through.
            if *place == 0 && usize::from(self.last_place) < PLACES - 1 {
                self.last_place += 1;
                *place = self.last_place;
            }
            self.ways[usize::from(*place)] |= ways;
        }
    }

    #[inline(always)]
    fn ways(&self, function: &Function, mut reg: Reg, alive: Ways) -> Ways {
        let mut ways = 0;
        loop {
            let opcode = function.def_opcode(reg);
            ways |= self.ways[usize::from(self.places[opcode.index()]) % PLACES];
            let source = || function.def(reg).and_then(|def| function.operands(def).get(1));
            if opcode == Opcode::Copy || opcode.is_hint() {
                let Some(Operand::Reg(source)) = source() else { return ways };
                reg = source.reg;
            } else if opcode == Opcode::Constant
                && self.if_zero & alive != 0
                && matches!(source(), Some(Operand::Int(id)) if function.int(*id).low_word() == 0)
            {
                return ways | self.if_zero;
            } else {
                return ways;
            }
        }
    }
}
