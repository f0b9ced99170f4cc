//! The tests with which LLVM could pass over most of an opcode's rules, and their count.
//!
//! Each list of a rule's needs is a bit. For each question, a table gives the bits that each answer
//! leaves possible. A visit ands together a few table entries. The oracle gets the same tables as
//! C++. The lab's own speed owes nothing to them.

mod known;
mod question;

use std::sync::Arc;

use gisel_mir::{Inst, Opcode};
use gisel_pattern::{Need, Needs};
pub use question::{Answer, Question};

use crate::View;

/// Lists of needs, a bit each.
pub type Bits = u64;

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
    /// It also tests the rules' [`Need`]s, and tries only the rules that pass. While the needs of
    /// any rule that is on are [unknown](crate::Rule::needs), it keeps nothing off the worklist.
    Needs,
}

/// The tests of all opcodes.
pub struct Screens {
    by_opcode: Vec<Arc<Screen>>,
    /// Whether the needs of every rule that is on are known, so that an instruction can be held back.
    pub holds_back: bool,
}

impl Screens {
    /// `needs` gives those of each candidate for an opcode. `None` is one that may match anything.
    pub(crate) fn new<'r>(needs: impl Fn(Opcode) -> Vec<Option<Needs<'r>>>) -> Self {
        let needs = Vec::from_iter(Opcode::ALL.iter().map(|root| needs(*root)));
        let holds_back = needs.iter().flatten().all(Option::is_some);
        let screen = |(root, needs): (&Opcode, _)| Screen::new(*root, needs, holds_back).into();
        Self { by_opcode: Opcode::ALL.iter().zip(needs).map(screen).collect(), holds_back }
    }

    /// Keeps one copy of what equals `earlier`'s. `rules` has a set for each rule that it turns off.
    pub(crate) fn sharing_with(mut self, earlier: &Self, changed: &[Opcode]) -> Self {
        let kept = Opcode::ALL.iter().filter(|root| !changed.contains(root));
        for index in kept.map(|root| root.index()).filter(|_| self.holds_back == earlier.holds_back)
        {
            self.by_opcode[index] = earlier.by_opcode[index].clone();
        }
        self
    }

    /// The tests of `root`.
    pub fn of(&self, root: Opcode) -> &Screen {
        &self.by_opcode[root.index()]
    }

    /// Whether an instruction that is known only by its opcode belongs on the worklist.
    pub(crate) fn admits(&self, root: Opcode) -> bool {
        !self.holds_back || self.of(root).all != 0
    }
}

/// The tests of one root opcode.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Screen {
    /// The lists of each attempt, in order.
    pub bits: Vec<Bits>,
    /// Those of any.
    pub all: Bits,
    /// From the cheapest question to the dearest.
    pub tables: Vec<Table>,
    /// How many of the first tables are asked before a push. With `None`, everything is pushed.
    pub early_tables: Option<usize>,
}

/// What the answers to one question leave possible.
#[derive(Clone)]
#[non_exhaustive]
pub struct Table {
    /// The question.
    pub question: Question,
    /// The lists that need something of it.
    pub concerned: Bits,
    /// Those of them that each answer satisfies, by [`Answer::index`].
    pub satisfied: Vec<Bits>,
}

impl Screen {
    fn new(root: Opcode, candidates: Vec<Option<Needs<'_>>>, holds_back: bool) -> Self {
        // Bit 0 needs nothing. It also serves when the other bits run out.
        const ALWAYS: Bits = 1;
        let mut screen = Self::default();
        let mut free_bits = 1..Bits::BITS;
        let excludes_root = |need: &Need<'_>| matches!(need, Need::Root(it) if !it.contains(&root));
        for needs in candidates {
            let lists = needs.unwrap_or_else(|| vec![Vec::new()]);
            let bits =
                lists.iter().filter(|it| !it.iter().any(excludes_root)).fold(0, |bits, needs| {
                    bits | free_bits.next().map_or(ALWAYS, |bit| screen.add_list(1 << bit, needs))
                });
            screen.bits.push(bits);
            screen.all |= bits;
        }
        screen.tables.sort_by_key(|table| table.question);

        // Asking early pays only where the answers can rule out every list.
        let local = screen.tables.iter().take_while(|table| table.question.is_local());
        let concerned = local.clone().fold(0, |bits, table| bits | table.concerned);
        let early_tables = if concerned == screen.all { local.count() } else { 0 };
        Self { early_tables: holds_back.then_some(early_tables), ..screen }
    }

    fn add_list(&mut self, bit: Bits, needs: &[Need<'_>]) -> Bits {
        for (question, answers) in needs.iter().copied().filter_map(Question::of) {
            // A table ors its answers, so a list's second need of one question takes a second table.
            let has_room = |table: &Table| table.question == question && table.concerned & bit == 0;
            let position = self.tables.iter().position(has_room).unwrap_or_else(|| {
                self.tables.push(Table {
                    question,
                    concerned: 0,
                    satisfied: vec![0; Answer::COUNT],
                });
                self.tables.len() - 1
            });
            let table = &mut self.tables[position];
            table.concerned |= bit;
            for answer in answers.into_iter().chain([Answer::Unsure]) {
                table.satisfied[answer.index()] |= bit;
            }
        }
        bit
    }

    /// Whether `root` belongs on the worklist, and how many tests that took. If not, no rule can match
    /// until it is edited.
    #[inline]
    pub(crate) fn queues(&self, view: &View<'_>, root: Inst) -> (bool, u64) {
        let Some(count) = self.early_tables else { return (true, 0) };
        let (alive, tests) = self.narrow(&self.tables[..count], view, root);
        (alive != 0, tests)
    }

    /// The lists that `root` may still meet, and how many tests that took.
    #[inline]
    pub(crate) fn admit(&self, view: &View<'_>, root: Inst) -> (Bits, u64) {
        self.narrow(&self.tables, view, root)
    }

    #[inline]
    fn narrow(&self, tables: &[Table], view: &View<'_>, root: Inst) -> (Bits, u64) {
        let (mut alive, mut tests) = (self.all, 0);
        for table in tables {
            if alive & table.concerned != 0 {
                let mut satisfied = 0;
                let note = |answer: Answer| satisfied |= table.satisfied[answer.index()];
                tests += table.question.ask(view, root, note);
                alive &= satisfied | !table.concerned;
            }
        }
        (alive, tests)
    }
}
