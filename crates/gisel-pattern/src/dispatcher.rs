//! Finds the rules that can match an instruction, from one look at each of three registers.
//!
//! Each list of [`Needs`] is a bit. For each opcode and input, a row gives the bits that each
//! [`Kind`] of definition leaves possible. A visit ands two entries together, and takes no branch.

use std::hint::select_unpredictable;

use gisel_mir::{Function, Head, IntKinds, Kind, Opcode, OpcodeFilter};

use crate::declaration::Value;
use crate::needs::{Need, Needs};

/// Lists of needs, a bit each. The highest also stands for all that follow it.
type Bits = u64;

/// One list of needs, and its bit.
type List<'a> = (&'a [Need<'a>], Bits);

/// The tests of all opcodes. Those that it lets through may still fail.
pub struct Dispatcher {
    /// By kind.
    roots: Box<[Root; Kind::LIMIT]>,
    /// Where in a row each kind has its two entries: for an input with one use, and with others. Those
    /// that no rule mentions share the first.
    columns: Box<[u16; Kind::LIMIT]>,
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
        let columns = columns(candidates);
        let mut dispatcher = Self {
            roots: Box::new([Root::default(); _]),
            columns: Box::new([0; _]),
            // An opcode without rules reads this row.
            rows: vec![0; 2 * columns.len()],
            owners: Vec::new(),
            later: Vec::new(),
        };
        for (kind, column) in columns.iter().zip((0..).step_by(2)) {
            kind.inspect(|kind| dispatcher.columns[kind.index()] = column);
        }
        for group in candidates.chunk_by(|first, second| first.0 == second.0) {
            dispatcher.add_root(group, &columns);
        }
        dispatcher
    }

    fn add_root(&mut self, candidates: &[(Opcode, Needs<'_>)], columns: &[Option<Kind>]) {
        let (opcode, first_owner) = (candidates[0].0, self.owners.len() as u32);
        let bit = |place: usize| 1 << place.min(Bits::BITS as usize - 1);
        let mut lists: Vec<List<'_>> = Vec::new();
        for (index, (_, needs)) in candidates.iter().enumerate() {
            assert!(!needs.is_empty(), "a candidate has a list of needs");
            for list in needs {
                lists.push((list, bit(lists.len())));
                self.owners.push(self.later.len() as u32);
            }
            let is_last = index + 1 == candidates.len();
            self.later.push(if is_last { 0 } else { !(bit(lists.len()) - 1) });
        }
        let bit_count = Bits::BITS.min(lists.len() as u32);
        let blank = Root { first_owner, bit_count, ..Root::default() };
        let root = self.compile(blank, &lists, columns);
        self.roots[Kind::Opcode(opcode).index()] = root;
        if opcode == Opcode::Constant {
            constants().for_each(|kind| self.roots[kind.index()] = root);
        } else if opcode == Opcode::Copy {
            lists.retain(|(list, _)| !list.contains(&Need::Virtual));
            self.roots[Kind::PhysicalCopy.index()] = self.compile(blank, &lists, columns);
        }
    }

    fn compile(&mut self, mut root: Root, lists: &[List<'_>], columns: &[Option<Kind>]) -> Root {
        for (list, bit) in lists {
            match list.iter().find(|need| matches!(need, Need::User(_))) {
                Some(Need::User(users)) => root.users = root.users.with(users),
                _ => root.without_users |= bit,
            }
        }
        for (input, start) in (0..).zip(&mut root.rows) {
            *start = self.rows.len() as u32;
            self.rows.resize(self.rows.len() + 2 * columns.len(), 0);
            let (row, _) = self.rows[*start as usize..].as_chunks_mut::<2>();
            for (list, bit) in lists {
                let is_about_input = |need: &&Need<'_>| matches!(need, Need::Def(of, _) | Need::Const(of, _) if *of == input);
                let need = list.iter().find(is_about_input);
                let unless = |need| if list.contains(&need) { 0 } else { *bit };
                let bits = [unless(Need::SharedUse(input)), unless(Need::OneUse(input))];
                for (entry, kind) in row.iter_mut().zip(columns) {
                    if need.is_none_or(|need| kind.is_some_and(|kind| may_meet(need, kind))) {
                        *entry = [entry[0] | bits[0], entry[1] | bits[1]];
                    }
                }
            }
        }
        root
    }

    /// Those that may match the instruction of `head`.
    #[inline(always)]
    pub fn candidates(&self, function: &Function, head: Head) -> Candidates {
        let root = &self.roots[head.kind % Kind::LIMIT];
        let entry = |input: usize| {
            let reg = head.inputs[input];
            let column = usize::from(self.columns[function.def_kind(reg)]);
            self.rows
                [root.rows[input] as usize + column + usize::from(function.use_count(reg) != 1)]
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

    /// Brings back those of `opcode` that `candidates` have yet to come to, after an edit.
    pub fn widen(&self, candidates: &mut Candidates, opcode: Opcode) {
        let taken = candidates.next as usize - 1;
        candidates.alive = self.all_candidates(opcode).alive & self.later[taken];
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

/// The kind of each column. `None` stands for all that no rule mentions.
fn columns(candidates: &[(Opcode, Needs<'_>)]) -> Vec<Option<Kind>> {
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
    let kinds =
        opcodes.into_iter().map(Kind::Opcode).chain(constants()).chain([Kind::PhysicalCopy]);
    [None].into_iter().chain(kinds.map(Some)).collect()
}

fn constants() -> impl Iterator<Item = Kind> {
    (0..=IntKinds::all().bits()).map(IntKinds::from_bits_retain).map(Kind::Constant)
}

/// Whether an input that an instruction of `kind` defines may meet `need`.
fn may_meet(need: &Need<'_>, kind: Kind) -> bool {
    match (need, kind) {
        (_, Kind::Opcode(opcode)) if opcode == Opcode::Copy || opcode.is_hint() => true,
        (Need::Def(_, wanted), Kind::Opcode(opcode)) => wanted.contains(&opcode),
        (Need::Def(_, wanted), Kind::Constant(_)) => wanted.contains(&Opcode::Constant),
        (Need::Def(_, wanted), Kind::PhysicalCopy) => wanted.contains(&Opcode::Copy),
        (Need::Const(_, value), Kind::Constant(kinds)) => value.includes(kinds),
        (Need::Const(_, value), Kind::Opcode(Opcode::Fconstant)) => *value == Value::Float,
        (Need::Const(..), Kind::Opcode(opcode)) => {
            Value::CASTS.contains(&opcode) || Value::VECTORS.contains(&opcode)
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
            vec![vec![Need::SharedUse(1)]],
        ];
        assert_eq!(left(needs), [vec![1, 4, 5], vec![0, 1, 2, 3, 4]]);
    }

    #[test]
    fn candidates_beyond_the_last_bit_are_not_lost() {
        let mut needs = vec![vec![vec![Need::Def(0, &[Opcode::Sub])]]; 70];
        needs[68] = vec![vec![Need::Def(0, &[Opcode::Mul])]];
        assert_eq!(left(needs), [vec![], Vec::from_iter(63..70)]);
    }
}
