//! Works out LLVM's attempts from the visits of each opcode and the rules that won them.

use std::cell::Cell;

use gisel_mir::Opcode;

use crate::effort::{Account, Meter};
use crate::match_table::MatchTable;
use crate::matcher::Reached;
use crate::{Counters, Firing, RuleId};

/// The counts of one round. All are zero between rounds.
pub(super) struct Tally {
    /// By opcode.
    pub visits: Box<[u32; Opcode::ALL.len()]>,
    /// By candidate.
    pub outcomes: Vec<Outcomes>,
    /// The meter's, while no function has them.
    accounts: Vec<Account>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Outcomes {
    /// Visits that came as far, but that a gate or screening kept from being an attempt.
    pub passed_over: u32,
    /// Attempts that failed, by what they had [reached](Reached). The dispatcher's are left out.
    pub stopped: [u32; 3],
    pub fired: u32,
}

thread_local! {
    /// The last function's.
    static SPARE: Cell<Option<Tally>> = const { Cell::new(None) };
}

impl Tally {
    /// It lends `meter` its accounts.
    pub fn new(table: &MatchTable, meter: &mut Meter) -> Self {
        let new = || Self { visits: Box::new([0; _]), outcomes: Vec::new(), accounts: Vec::new() };
        let mut tally = SPARE.take().unwrap_or_else(new);
        tally
            .outcomes
            .resize(tally.outcomes.len().max(table.candidates.len()), Outcomes::default());
        tally.accounts.resize_with(tally.outcomes.len(), Account::default);
        meter.accounts = std::mem::take(&mut tally.accounts);
        tally
    }

    /// Keeps its memory for the next function.
    pub fn recycle(mut self, meter: &mut Meter) {
        self.accounts = std::mem::take(&mut meter.accounts);
        SPARE.set(Some(self));
    }

    /// Moves the counts of `round` to `counters`.
    pub fn flush(
        &mut self,
        table: &MatchTable,
        meter: &Meter,
        round: u32,
        counters: &mut Counters,
    ) {
        let visits = u64::from(self.visits.iter().sum::<u32>());
        let (mut with_rules, mut combines) = (0, 0);
        for (root, range) in &table.roots {
            let mut undecided = self.visits[root.index()];
            if undecided == 0 {
                continue;
            }
            with_rules += u64::from(undecided);
            counters.visits_by_opcode[root.index()] += u64::from(undecided);
            let outcomes =
                self.outcomes[range.clone()].iter_mut().zip(&meter.accounts[range.clone()]);
            for (candidate, (outcomes, account)) in
                table.candidates[range.clone()].iter().zip(outcomes)
            {
                if account.is_used() {
                    account.empty_into(counters.efforts.entry(candidate.id).or_default());
                }
                let Outcomes { passed_over, stopped, fired } = std::mem::take(outcomes);
                if let RuleId::Table(id) = candidate.id {
                    counters.attempts[usize::from(id)] += u64::from(undecided - passed_over);
                    let progress = &mut counters.progress[usize::from(id)];
                    let past_pattern = u64::from(stopped[Reached::Apply as usize] + fired);
                    progress.past_pattern += past_pattern;
                    progress.past_inputs +=
                        past_pattern + u64::from(stopped[Reached::Pattern as usize]);
                }
                if fired > 0 {
                    add_firings(
                        counters,
                        Firing { rule: candidate.id, root: *root },
                        round,
                        fired.into(),
                    );
                    (undecided, combines) = (undecided - fired, combines + u64::from(fired));
                }
            }
        }
        self.visits.fill(0);
        counters.visits += visits;
        counters.visits_without_rules += visits - with_rules;
        if combines > 0 {
            let by_round = &mut counters.combines_by_round;
            by_round.resize(by_round.len().max(round as usize), 0);
            by_round[round as usize - 1] += combines;
        }
    }
}

fn add_firings(counters: &mut Counters, firing: Firing, round: u32, count: u64) {
    *counters.firings.entry(firing).or_default() += count;
    if round > 1 {
        *counters.late_firings.entry(firing).or_default() += count;
    }
}
