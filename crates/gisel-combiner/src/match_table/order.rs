//! Puts the attempts of each opcode in the order in which they are made.

use std::collections::BTreeMap;

use gisel_pattern::{Entry, Needs, Priority};

use super::Candidate;
use crate::RuleId;

/// A candidate that has yet to find its place.
pub(super) struct Ranked<'r> {
    pub candidate: Candidate,
    pub rule: &'static str,
    pub rank: Rank,
    pub needs: Needs<'r>,
}

/// The groups of an opcode's candidates, in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Declared(Priority),
    WithoutPattern,
    HandWritten,
}

/// Sorts `all`, which come by rising id, by opcode and then as they are tried.
pub(super) fn sorted<'r>(
    all: impl Iterator<Item = Ranked<'r>>,
    overtakings: &[[RuleId; 2]],
) -> Vec<Ranked<'r>> {
    let mut by_root = BTreeMap::<_, Vec<_>>::new();
    all.for_each(|it| by_root.entry(it.candidate.root).or_default().push(it));
    let sort = |all: Vec<Ranked<'r>>| {
        let (entries, mut order): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|it| it.candidate.entry.is_some());
        order.sort_by(|a, b| a.rank.cmp(&b.rank));
        for new in entries {
            let by_rank = order
                .iter()
                .filter(|it| (&it.rank, it.candidate.id) <= (&new.rank, new.candidate.id));
            let [least, most] = bounds(&order, new.candidate.entry.as_ref().expect("it has one"));
            order.insert(by_rank.count().min(most).max(least), new);
        }
        overtakings.iter().for_each(|rules| overtake(&mut order, *rules));
        order
    };
    by_root.into_values().flat_map(sort).collect()
}

/// The places in `order` between which TableGen has put `entry`. It knew nothing of any rules there.
fn bounds(order: &[Ranked<'_>], entry: &Entry) -> [usize; 2] {
    let mut ahead = Vec::from_iter(&entry.ahead);
    let [mut least, mut most] = [0, order.len()];
    for (index, other) in order.iter().enumerate() {
        if let Some(found) = ahead.iter().position(|name| *name == other.rule) {
            ahead.swap_remove(found);
            least = index + 1;
        } else if entry.behind.iter().any(|name| name == other.rule) {
            most = most.min(index);
        }
    }
    [least, most]
}

fn overtake(order: &mut [Ranked<'_>], [first, second]: [RuleId; 2]) {
    if let Some(start) = order.iter().position(|it| it.candidate.id == second) {
        order[start..].sort_by_key(|it| it.candidate.id != first);
    }
}
