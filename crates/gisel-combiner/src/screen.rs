//! Cheap tests that rule out most of an opcode's rules at once.
//!
//! Each way in which a rule can match is a bit. For each thing that can be probed, a table gives the
//! bits that each answer leaves possible. A visit ands together a few table entries, which is code
//! that TableGen could emit.

mod need;

use gisel_mir::Inst;

pub use need::{Constants, Need};

use crate::View;
use need::Probe;

/// Ways to match, a bit each.
pub(crate) type Ways = u128;

/// What the driver does before it enters the match table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Screening {
    /// Nothing, as in LLVM 22.
    #[default]
    None,
    /// It skips the table for an opcode that is no rule's root.
    SkipTable,
    /// It also keeps such opcodes off the worklist.
    SkipWorklist,
    /// It also tests the rules' [`Need`]s, and tries only the rules that pass.
    Needs,
}

/// The tests of one root opcode.
#[derive(Clone, Default)]
pub(crate) struct Screen {
    /// The ways of each candidate, in order.
    pub ways: Vec<Ways>,
    all: Ways,
    /// From the cheapest probe to the dearest.
    tables: Vec<Table>,
}

#[derive(Clone)]
struct Table {
    probe: Probe,
    /// The ways that need something of this probe.
    concerned: Ways,
    /// Those of them that each answer satisfies.
    satisfied: Vec<Ways>,
}

impl Screen {
    /// Compiles each candidate's ways. `None` is a candidate that may match anything.
    pub fn new<'n>(candidates: impl Iterator<Item = Option<&'n [&'n [Need]]>>) -> Self {
        // Bit 0 needs nothing. It also serves when the other bits run out.
        const ALWAYS: Ways = 1;
        let mut screen = Self::default();
        let mut next_bit = 1;
        for ways in candidates {
            let bits = match ways.filter(|ways| next_bit + ways.len() <= Ways::BITS as usize) {
                None => ALWAYS,
                Some(ways) => ways.iter().fold(0, |bits, needs| {
                    next_bit += 1;
                    bits | screen.add_way(1 << (next_bit - 1), needs)
                }),
            };
            screen.ways.push(bits);
            screen.all |= bits;
        }
        screen.tables.sort_by_key(|table| table.probe);
        screen
    }

    fn add_way(&mut self, bit: Ways, needs: &[Need]) -> Ways {
        for need in needs {
            let (probe, answers) = need.compile();
            let position =
                self.tables.iter().position(|table| table.probe == probe).unwrap_or_else(|| {
                    self.tables.push(Table {
                        probe,
                        concerned: 0,
                        satisfied: vec![0; probe.answer_count()],
                    });
                    self.tables.len() - 1
                });
            let table = &mut self.tables[position];
            table.concerned |= bit;
            answers.into_iter().for_each(|answer| table.satisfied[answer] |= bit);
        }
        bit
    }

    /// Whether no instruction could pass.
    #[inline]
    pub fn is_closed(&self) -> bool {
        self.all == 0
    }

    /// The ways in which `root` may still match, and how many tests that took.
    #[inline]
    pub fn admit(&self, view: &View<'_>, root: Inst) -> (Ways, u64) {
        let (mut alive, mut tests) = (self.all, 0);
        for table in &self.tables {
            if alive & table.concerned != 0 {
                let mut satisfied = 0;
                tests += table.probe.ask(view, root, |answer| satisfied |= table.satisfied[answer]);
                alive &= satisfied | !table.concerned;
            }
        }
        (alive, tests)
    }
}
