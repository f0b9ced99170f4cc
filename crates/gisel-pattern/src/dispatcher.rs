//! Finds the rules that can match an instruction, from one look at each of three registers.
//!
//! Each list of [`Needs`] is a bit. For each opcode and input, a row gives the bits that each
//! [`Kind`] of definition leaves possible. A visit ands two entries together, and takes no branch.

use std::hint::select_unpredictable;
use std::sync::Arc;

use gisel_mir::{Head, Heads, IntKinds, Kind, Opcode, OpcodeFilter};

use crate::declaration::Value;
use crate::needs::{Need, Needs};

/// Lists of needs, a bit each. The highest also stands for all that follow it.
type Bits = u32;

/// One list of needs, and its bit.
type List<'a> = (&'a [Need<'a>], Bits);

/// By the kind of an input's definition. Those that rule nothing out are shared.
type Row = Arc<[Bits; Kind::LIMIT]>;

/// The tests of all opcodes. Those that it lets through may still fail.
pub struct Dispatcher {
    /// By kind.
    roots: Box<[Root; Kind::LIMIT]>,
    /// For each bit of each root, its candidate.
    owners: Vec<u32>,
    /// For each candidate, the bits of those that follow it.
    later: Vec<Bits>,
}

#[derive(Clone)]
#[repr(align(64))]
struct Root {
    rows: [Row; 2],
    /// The users that some rule needs.
    users: OpcodeFilter,
    /// The bits that are left with one of those users, and without.
    by_users: [Bits; 2],
    /// Those that are left if an input has a single use.
    if_one_use: [Bits; 2],
    first_owner: u32,
    all: Bits,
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
        let (users, rows) = (OpcodeFilter::default(), Arc::new([Bits::MAX; _]));
        let rows = [rows.clone(), rows];
        let none = Root {
            rows,
            users,
            by_users: [0; 2],
            if_one_use: [Bits::MAX; 2],
            first_owner: 0,
            all: 0,
        };
        let roots = vec![none; Kind::LIMIT].try_into().ok().expect("it has that length");
        let mut dispatcher = Self { roots, owners: Vec::new(), later: Vec::new() };
        for group in candidates.chunk_by(|first, second| first.0 == second.0) {
            dispatcher.add_root(group);
        }
        dispatcher
    }

    fn add_root(&mut self, candidates: &[(Opcode, Needs<'_>)]) {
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
        let own = Kind::Opcode(opcode).index();
        let blank =
            Root { first_owner, all: bits_without(&lists, |_| false), ..self.roots[own].clone() };
        self.roots[own] = blank.clone().with_needs(&lists);
        if opcode == Opcode::Constant {
            constants().for_each(|kind| self.roots[kind.index()] = self.roots[own].clone());
        } else if opcode == Opcode::Copy {
            lists.retain(|(list, _)| !list.contains(&Need::Virtual));
            self.roots[Kind::PhysicalCopy.index()] = blank.with_needs(&lists);
        }
    }

    /// Those that may match the instruction of `head`.
    #[inline(always)]
    pub fn candidates(&self, heads: Heads<'_>, head: Head) -> Candidates {
        let root = &self.roots[head.kind % Kind::LIMIT];
        let by_input = |input: usize| {
            let reg = head.inputs[input];
            let by_uses =
                select_unpredictable(heads.has_one_use(reg), root.if_one_use[input], Bits::MAX);
            root.rows[input][heads.def_kind(reg)] & by_uses
        };
        let by_users = root.by_users[usize::from(!heads.may_have_user(head.result, root.users))];
        Candidates {
            alive: by_input(0) & by_input(1) & by_users,
            first_owner: root.first_owner,
            next: 0,
        }
    }

    /// All those of `opcode`.
    #[inline]
    pub fn all_candidates(&self, opcode: Opcode) -> Candidates {
        let root = &self.roots[Kind::Opcode(opcode).index()];
        Candidates { alive: root.all, first_owner: root.first_owner, next: 0 }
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

impl Root {
    fn with_needs(mut self, lists: &[List<'_>]) -> Self {
        for need in lists.iter().flat_map(|(list, _)| *list) {
            if let Need::User(users) = need {
                self.users = self.users.with(users);
            }
        }
        let all = bits_without(lists, |_| false);
        self.by_users = [all, bits_without(lists, |need| matches!(need, Need::User(_)))];
        for (input, index) in [0, 1].into_iter().zip(0..) {
            self.if_one_use[index] = bits_without(lists, |need| *need == Need::SharedUse(input));
            let is_about_input = |need: &Need<'_>| matches!(need, Need::Def(of, _) | Need::Const(of, _) if *of == input);
            let free = bits_without(lists, is_about_input);
            if lists.iter().any(|(list, _)| list.iter().any(is_about_input)) {
                let mut row = [free; _];
                for (list, bit) in lists {
                    let kinds =
                        list.iter().find(|need| is_about_input(need)).map(kinds_that_may_meet);
                    kinds.into_iter().flatten().for_each(|kind| row[kind.index()] |= bit);
                }
                self.rows[index] = Arc::new(row);
            }
        }
        self
    }
}

/// The bits of the `lists` that have no such need.
fn bits_without(lists: &[List<'_>], is_such: impl Fn(&Need<'_>) -> bool) -> Bits {
    let free = lists.iter().filter(|(list, _)| !list.iter().any(&is_such));
    free.fold(0, |bits, (_, bit)| bits | bit)
}

fn constants() -> impl Iterator<Item = Kind> {
    (0..=IntKinds::all().bits()).map(IntKinds::from_bits_retain).map(Kind::Constant)
}

/// The definitions that an input with this `need` may have.
fn kinds_that_may_meet(need: &Need<'_>) -> Vec<Kind> {
    use Opcode::{AssertAlign, AssertSext, AssertZext, Constant, Copy, Fconstant};
    // Anything can lie behind these.
    let mut opcodes = vec![Copy, AssertZext, AssertSext, AssertAlign];
    let mut kinds = Vec::new();
    match *need {
        Need::Const(_, value) => {
            opcodes.extend([Value::CASTS, Value::VECTORS].concat());
            opcodes.extend((value == Value::Float).then_some(Fconstant));
            kinds.extend(
                constants().filter(|it| matches!(it, Kind::Constant(it) if value.includes(*it))),
            );
        }
        Need::Def(_, wanted) => {
            opcodes.extend(wanted);
            kinds.extend(constants().filter(|_| wanted.contains(&Constant)));
            kinds.extend(wanted.contains(&Copy).then_some(Kind::PhysicalCopy));
        }
        _ => unreachable!("it is about an input's definition"),
    }
    kinds.into_iter().chain(opcodes.into_iter().map(Kind::Opcode)).collect()
}

#[cfg(test)]
mod tests {
    use gisel_mir::{Function, ParseOptions};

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
            let mut candidates = dispatcher.candidates(function.heads(), function.head(inst));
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
        let mut needs = vec![vec![vec![Need::Def(0, &[Opcode::Sub])]]; 40];
        needs[38] = vec![vec![Need::Def(0, &[Opcode::Mul])]];
        assert_eq!(left(needs), [vec![], Vec::from_iter(31..40)]);
    }
}
