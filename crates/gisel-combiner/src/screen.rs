//! The tests with which LLVM could pass over most of an opcode's rules, and their count.
//!
//! Each list of a rule's needs is a bit. For each question, a table gives the bits that each answer
//! leaves possible. A visit ands together a few table entries, which is code that TableGen could
//! emit. The lab's own speed owes nothing to this.

mod question;

use std::sync::Arc;

use gisel_mir::{Inst, Opcode};
use gisel_pattern::{Need, Needs};
use question::{Answer, Question};

use crate::View;

/// Lists of needs, a bit each.
pub(crate) type Bits = u64;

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
pub(crate) struct Screens {
    by_opcode: Vec<Arc<Screen>>,
    /// Whether the needs of every rule that is on are known, so that an instruction can be held back.
    holds_back: bool,
}

impl Screens {
    /// `needs` gives those of each candidate for an opcode. `None` is one that may match anything.
    pub fn new<'r>(needs: impl Fn(Opcode) -> Vec<Option<Needs<'r>>>) -> Self {
        let needs = Vec::from_iter(Opcode::ALL.iter().map(|root| needs(*root)));
        let holds_back = needs.iter().flatten().all(Option::is_some);
        let screen = |(root, needs): (&Opcode, _)| Screen::new(*root, needs, holds_back).into();
        Self { by_opcode: Opcode::ALL.iter().zip(needs).map(screen).collect(), holds_back }
    }

    /// Keeps one copy of what equals `earlier`'s. `rules` has a set for each rule that it turns off.
    pub fn sharing_with(mut self, earlier: &Self, changed: &[Opcode]) -> Self {
        let kept = Opcode::ALL.iter().filter(|root| !changed.contains(root));
        for index in kept.map(|root| root.index()).filter(|_| self.holds_back == earlier.holds_back)
        {
            self.by_opcode[index] = earlier.by_opcode[index].clone();
        }
        self
    }

    pub fn of(&self, root: Opcode) -> &Screen {
        &self.by_opcode[root.index()]
    }

    /// Whether an instruction that is known only by its opcode belongs on the worklist.
    pub fn admits(&self, root: Opcode) -> bool {
        !self.holds_back || self.of(root).all != 0
    }
}

/// The tests of one root opcode.
#[derive(Clone, Default)]
pub(crate) struct Screen {
    /// The lists of each candidate, in order.
    pub bits: Vec<Bits>,
    all: Bits,
    /// From the cheapest question to the dearest.
    tables: Vec<Table>,
    /// How many of the first tables are asked before a push. With `None`, everything is pushed.
    early_tables: Option<usize>,
    /// Whether the tables of the inputs can leave an instruction's place blank.
    leaves_blanks: bool,
}

/// What a push puts on the worklist.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entry {
    /// No rule can match until the instruction itself is edited.
    Nothing,
    /// None can match until it or the definition of an input is. The blank keeps its turn for then.
    Blank,
    Inst,
}

#[derive(Clone)]
struct Table {
    question: Question,
    /// The lists that need something of this question.
    concerned: Bits,
    /// Those of them that each answer satisfies.
    satisfied: Vec<Bits>,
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
        let concerned = screen.input_tables().fold(0, |bits, table| bits | table.concerned);
        let leaves_blanks = holds_back && concerned == screen.all;
        Self { early_tables: holds_back.then_some(early_tables), leaves_blanks, ..screen }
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

    /// What stands for `root` on the worklist, and how many tests that took. A blank is safe only
    /// if the driver `pushes_users` of what it edits.
    #[inline]
    pub fn entry(&self, view: &View<'_>, root: Inst, pushes_users: bool) -> (Entry, u64) {
        let Some(count) = self.early_tables else { return (Entry::Inst, 0) };
        let early = self.tables[..count].iter();
        let (alive, tests) =
            narrow(self.all, early, |question, note| question.ask(view, root, note));
        if alive == 0 || !(pushes_users && self.leaves_blanks) {
            return (if alive == 0 { Entry::Nothing } else { Entry::Inst }, tests);
        }
        let ask =
            |question: Question, note: &mut dyn FnMut(Answer)| question.ask_ahead(view, root, note);
        let (alive, more_tests) = narrow(alive, self.input_tables(), ask);
        (if alive == 0 { Entry::Blank } else { Entry::Inst }, tests + more_tests)
    }

    /// The lists that `root` may still meet, and how many tests that took.
    #[inline]
    pub fn admit(&self, view: &View<'_>, root: Inst) -> (Bits, u64) {
        narrow(self.all, self.tables.iter(), |question, note| question.ask(view, root, note))
    }

    fn input_tables(&self) -> impl Iterator<Item = &Table> {
        self.tables.iter().filter(|table| matches!(table.question, Question::Input(_)))
    }
}

/// Those of the lists `alive` that pass `tables`, and how many tests `ask` made.
#[inline]
fn narrow<'t>(
    mut alive: Bits,
    tables: impl Iterator<Item = &'t Table>,
    ask: impl Fn(Question, &mut dyn FnMut(Answer)) -> u64,
) -> (Bits, u64) {
    let mut tests = 0;
    for table in tables {
        if alive & table.concerned != 0 {
            let mut satisfied = 0;
            tests +=
                ask(table.question, &mut |answer| satisfied |= table.satisfied[answer.index()]);
            alive &= satisfied | !table.concerned;
        }
    }
    (alive, tests)
}
