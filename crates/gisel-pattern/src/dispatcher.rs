//! Finds the rules that can match an instruction, from one look at each of three registers.
//!
//! Each list of [`Needs`] is a bit. For each opcode and input, a row gives the bits that each
//! [`Origin`] of that input leaves possible. A visit ands two entries together, and takes no branch.

use std::hint::select_unpredictable;

use gisel_mir::{Function, Head, IntKinds, Opcode, OpcodeFilter, Origin};

use crate::declaration::Value;
use crate::needs::{Need, Needs};

/// Lists of needs, a bit each. The highest also stands for all that follow it.
type Bits = u64;

/// The tests of all opcodes. Those that it lets through may still fail.
pub struct Dispatcher {
    roots: Box<[Root; Opcode::ALL.len()]>,
    /// Where in a row each origin has its entry. Those that no rule mentions share the first.
    columns: Box<[u16; Origin::COUNT]>,
    rows: Vec<Bits>,
    /// For each bit of each root, its candidate.
    owners: Vec<u32>,
    /// For each candidate, the bits of those that follow it.
    later: Vec<Bits>,
}

#[derive(Clone, Copy, Default)]
struct Root {
    /// Where the row of each input starts.
    rows: [u32; 2],
    /// The users that some rule needs, and the bits that are left without any of them.
    users: OpcodeFilter,
    without_users: Bits,
    first_owner: u32,
    bit_count: u32,
}

/// Candidates that are yet to be tried on one instruction.
#[derive(Clone, Copy)]
pub struct Candidates {
    alive: Bits,
    first_owner: u32,
    next: u32,
}

impl Dispatcher {
    /// Compiles the needs of `candidates`, which are known by their index from then on. Those of one
    /// opcode must be adjacent.
    pub fn new(candidates: &[(Opcode, Needs<'_>)]) -> Self {
        let origins = origins_that_matter(candidates);
        let mut dispatcher = Self {
            roots: Box::new([Root::default(); _]),
            columns: Box::new([0; _]),
            // An opcode without rules reads this row.
            rows: vec![0; origins.len() + 1],
            owners: Vec::new(),
            later: Vec::new(),
        };
        for (origin, column) in origins.iter().zip(1..) {
            dispatcher.columns[origin.index()] = column;
        }
        for group in candidates.chunk_by(|first, second| first.0 == second.0) {
            dispatcher.add_root(group, &origins);
        }
        dispatcher
    }

    fn add_root(&mut self, candidates: &[(Opcode, Needs<'_>)], origins: &[Origin]) {
        let (opcode, first_owner) = (candidates[0].0, self.owners.len());
        let bit = |place: usize| 1 << place.min(Bits::BITS as usize - 1);
        let mut lists: Vec<(&[Need<'_>], Bits)> = Vec::new();
        for (index, (_, needs)) in candidates.iter().enumerate() {
            assert!(!needs.is_empty(), "a candidate has a list of needs");
            for list in needs {
                lists.push((list, bit(lists.len())));
                self.owners.push(self.later.len() as u32);
            }
            let is_last = index + 1 == candidates.len();
            self.later.push(if is_last { 0 } else { !(bit(lists.len()) - 1) });
        }

        let mut root = Root { first_owner: first_owner as u32, ..Root::default() };
        root.bit_count = Bits::BITS.min(lists.len() as u32);
        for (list, bit) in &lists {
            match list.iter().find(|need| matches!(need, Need::User(_))) {
                Some(Need::User(users)) => root.users = root.users.with(users),
                _ => root.without_users |= bit,
            }
        }
        for (input, start) in root.rows.iter_mut().enumerate() {
            *start = self.rows.len() as u32;
            self.rows.resize(self.rows.len() + origins.len() + 1, 0);
            let row = &mut self.rows[*start as usize..];
            for (list, bit) in &lists {
                let need = list.iter().find(|need| concerns(need, opcode, input));
                let columns = [None].into_iter().chain(origins.iter().map(Some));
                for (entry, origin) in row.iter_mut().zip(columns) {
                    if need.is_none_or(|need| may_meet(need, origin)) {
                        *entry |= bit;
                    }
                }
            }
        }
        self.roots[opcode.index()] = root;
    }

    /// Those that may match the instruction of `head`.
    #[inline(always)]
    pub fn candidates(&self, function: &Function, head: Head) -> Candidates {
        let root = &self.roots[head.opcode.index()];
        let entry = |input: usize| {
            let column = self.columns[function.origin_index(head.inputs[input])];
            self.rows[root.rows[input] as usize + usize::from(column)]
        };
        let has_user = function.may_have_user(head.result, root.users);
        let by_users = select_unpredictable(has_user, Bits::MAX, root.without_users);
        Candidates { alive: entry(0) & entry(1) & by_users, first_owner: root.first_owner, next: 0 }
    }

    /// All those of `opcode`.
    #[inline]
    pub fn all_candidates(&self, opcode: Opcode) -> Candidates {
        let root = &self.roots[opcode.index()];
        let alive = !Bits::MAX.unbounded_shl(root.bit_count);
        Candidates { alive, first_owner: root.first_owner, next: 0 }
    }

    /// Takes the first of `candidates`.
    #[inline(always)]
    pub fn next(&self, candidates: &mut Candidates) -> Option<usize> {
        if candidates.is_empty() {
            return None;
        }
        let owner =
            self.owners[(candidates.first_owner + candidates.alive.trailing_zeros()) as usize];
        let index = owner.max(candidates.next);
        candidates.alive &= self.later[index as usize];
        candidates.next = index + 1;
        Some(index as usize)
    }
}

impl Candidates {
    /// Whether none is left.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.alive == 0
    }
}

fn origins_that_matter(candidates: &[(Opcode, Needs<'_>)]) -> Vec<Origin> {
    use Opcode::{AssertAlign, AssertSext, AssertZext, Copy, Fconstant};
    let mut opcodes = vec![Copy, AssertZext, AssertSext, AssertAlign, Fconstant];
    opcodes.extend([Value::CASTS, Value::VECTORS].concat());
    for need in candidates.iter().flat_map(|(_, needs)| needs.iter().flatten()) {
        if let Need::Def(0 | 1, wanted) = need {
            opcodes.extend_from_slice(wanted);
        }
    }
    opcodes.sort_unstable();
    opcodes.dedup();
    let constants = (0..=IntKinds::all().bits()).map(IntKinds::from_bits_retain);
    let origins = opcodes.into_iter().map(Origin::Opcode).chain(constants.map(Origin::Constant));
    origins.chain([Origin::Physical, Origin::CopyOfPhysical]).collect()
}

fn concerns(need: &Need<'_>, root: Opcode, input: usize) -> bool {
    match need {
        Need::Def(of, _) | Need::Const(of, _) => usize::from(*of) == input,
        // A copy's result stands in for its second input.
        Need::Virtual => root == Opcode::Copy,
        _ => false,
    }
}

/// `None` is an origin that no rule mentions.
fn may_meet(need: &Need<'_>, origin: Option<&Origin>) -> bool {
    match (need, origin) {
        (Need::Virtual, _) => origin != Some(&Origin::Physical),
        (_, Some(Origin::Opcode(opcode))) if *opcode == Opcode::Copy || opcode.is_hint() => true,
        (Need::Def(_, wanted), Some(Origin::Opcode(opcode))) => wanted.contains(opcode),
        (Need::Def(_, wanted), Some(Origin::Constant(_))) => wanted.contains(&Opcode::Constant),
        (Need::Def(_, wanted), Some(Origin::CopyOfPhysical)) => wanted.contains(&Opcode::Copy),
        (Need::Const(_, value), Some(Origin::Constant(kinds))) => value.includes(*kinds),
        (Need::Const(_, value), Some(Origin::Opcode(Opcode::Fconstant))) => *value == Value::Float,
        (Need::Const(..), Some(Origin::Opcode(opcode))) => {
            Value::CASTS.contains(opcode) || Value::VECTORS.contains(opcode)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use gisel_mir::ParseOptions;

    use super::*;

    const FUNCTION: &str = "
name: f
body: |
  bb.0:
    %x:_(s32) = COPY $w0
    %four:_(s32) = G_CONSTANT i32 4
    %copy:_(s32) = COPY %four
    %by_four:_(s32) = G_MUL %x, %four
    %by_copy:_(s32) = G_MUL %by_four, %copy
    %wide:_(s64) = G_ZEXT %by_copy
";

    /// The candidates that are left for each product.
    fn left(needs: Vec<Needs<'_>>) -> Vec<Vec<usize>> {
        let function = Function::parse(FUNCTION, &ParseOptions::default()).unwrap();
        let dispatcher =
            Dispatcher::new(&Vec::from_iter(needs.into_iter().map(|it| (Opcode::Mul, it))));
        let products = function.insts().filter(|inst| function.opcode(*inst) == Opcode::Mul);
        let left = |inst| {
            let mut candidates = dispatcher.candidates(&function, function.head(inst));
            std::iter::from_fn(|| dispatcher.next(&mut candidates)).collect()
        };
        products.map(left).collect()
    }

    #[test]
    fn a_candidate_is_left_once_if_any_of_its_lists_may_hold() {
        let needs = vec![
            vec![vec![Need::Const(1, Value::Zero)]],
            vec![vec![Need::Const(1, Value::PowerOfTwo)], vec![Need::Const(1, Value::Int)]],
            vec![vec![Need::Def(0, &[Opcode::Mul]), Need::Const(1, Value::Int)]],
            vec![vec![Need::User(&[Opcode::Zext])]],
            vec![vec![]],
        ];
        assert_eq!(left(needs), [vec![1, 4], vec![0, 1, 2, 3, 4]]);
    }

    #[test]
    fn candidates_beyond_the_last_bit_are_not_lost() {
        let mut needs = vec![vec![vec![Need::Def(0, &[Opcode::Sub])]]; 70];
        needs[68] = vec![vec![Need::Def(0, &[Opcode::Mul])]];
        assert_eq!(left(needs), [vec![], Vec::from_iter(63..70)]);
    }
}
