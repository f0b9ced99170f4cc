//! Cheap tests that rule out most of an opcode's rules at once.
//!
//! Each way in which a rule can match is a bit. For each thing that can be probed, a table gives the
//! bits that each answer leaves possible. A visit ands together a few table entries, which is code
//! that TableGen could emit.

mod need;
mod probe;

use gisel_mir::{Inst, Opcode};

pub use need::{Need, Value};

use crate::View;
use probe::{Answer, Probe};

/// Ways to match, a bit each.
pub(crate) type Ways = u64;

/// The ways in which a rule has said that it can match, each with its needs.
pub(crate) type Promise = &'static [&'static [Need]];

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
    /// It also tests the rules' [`Need`]s, and tries only the rules that pass. While any rule that
    /// is on makes no [promise](crate::Rule::needs), it keeps nothing off the worklist.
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
    probe: Probe,
    /// The ways that need something of this probe.
    concerned: Ways,
    /// Those of them that each answer satisfies.
    satisfied: Vec<Ways>,
}

impl Screen {
    /// Compiles the ways of each candidate for `root`. `None` is one that may match anything.
    ///
    /// Only with `holds_back` does it keep instructions off the worklist.
    pub fn new(
        root: Opcode,
        candidates: impl Iterator<Item = Option<Promise>>,
        holds_back: bool,
    ) -> Self {
        // Bit 0 needs nothing. It also serves when the other bits run out.
        const ALWAYS: Ways = 1;
        let mut screen = Self::default();
        let mut free_bits = 1..Ways::BITS;
        for ways in candidates {
            let bits = ways_of(root, ways).fold(0, |bits, needs| {
                bits | free_bits.next().map_or(ALWAYS, |bit| screen.add_way(1 << bit, needs))
            });
            screen.ways.push(bits);
            screen.all |= bits;
        }
        screen.tables.sort_by_key(|table| table.probe);

        // Asking early pays only where the answers can rule out every way.
        let local = screen.tables.iter().take_while(|table| table.probe.is_local());
        let concerned = local.clone().fold(0, |ways, table| ways | table.concerned);
        let early_tables = if concerned == screen.all { local.count() } else { 0 };
        let concerned = screen.input_tables().fold(0, |ways, table| ways | table.concerned);
        let leaves_blanks = holds_back && concerned == screen.all;
        Self { early_tables: holds_back.then_some(early_tables), leaves_blanks, ..screen }
    }

    fn add_way(&mut self, bit: Ways, needs: &[Need]) -> Ways {
        for (probe, answers) in needs.iter().copied().filter_map(Probe::of) {
            // A table ors its answers, so a way's second need of one probe takes a second table.
            let has_room = |table: &Table| table.probe == probe && table.concerned & bit == 0;
            let position = self.tables.iter().position(has_room).unwrap_or_else(|| {
                self.tables.push(Table { probe, concerned: 0, satisfied: vec![0; Answer::COUNT] });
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
        let (alive, tests) = narrow(self.all, early, |probe, note| probe.ask(view, root, note));
        if alive == 0 || !(pushes_users && self.leaves_blanks) {
            return (if alive == 0 { Entry::Nothing } else { Entry::Inst }, tests);
        }
        let ask = |probe: Probe, note: &mut dyn FnMut(Answer)| probe.ask_ahead(view, root, note);
        let (alive, more_tests) = narrow(alive, self.input_tables(), ask);
        (if alive == 0 { Entry::Blank } else { Entry::Inst }, tests + more_tests)
    }

    /// The ways in which `root` may still match, and how many tests that took.
    #[inline]
    pub fn admit(&self, view: &View<'_>, root: Inst) -> (Ways, u64) {
        narrow(self.all, self.tables.iter(), |probe, note| probe.ask(view, root, note))
    }

    fn input_tables(&self) -> impl Iterator<Item = &Table> {
        self.tables.iter().filter(|table| matches!(table.probe, Probe::Input(_)))
    }
}

/// Those of the ways `alive` that pass `tables`, and how many tests `ask` made.
#[inline]
fn narrow<'t>(
    mut alive: Ways,
    tables: impl Iterator<Item = &'t Table>,
    ask: impl Fn(Probe, &mut dyn FnMut(Answer)) -> u64,
) -> (Ways, u64) {
    let mut tests = 0;
    for table in tables {
        if alive & table.concerned != 0 {
            let mut satisfied = 0;
            tests += ask(table.probe, &mut |answer| satisfied |= table.satisfied[answer.index()]);
            alive &= satisfied | !table.concerned;
        }
    }
    (alive, tests)
}

/// The ways in which a rule can match on `root`. Without a promise it has one, which needs nothing.
pub(crate) fn ways_of(
    root: Opcode,
    promise: Option<Promise>,
) -> impl Iterator<Item = &'static [Need]> {
    let excludes_root =
        move |need: &Need| matches!(need, Need::Root(list) if !list.contains(&root));
    promise.unwrap_or(&[&[]]).iter().copied().filter(move |way| !way.iter().any(excludes_root))
}
