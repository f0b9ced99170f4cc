//! A cache policy: remember the last two attribute sets, and not only the last.
//!
//!     cargo run -- subtarget --synth o3 --policy keyed,two-level,last-two,best

use std::process::ExitCode;

use gisel_lab::Registry;
use gisel_lab::ir::AttrSetId;
use gisel_lab::subtarget::policies::Keyed;
use gisel_lab::subtarget::{Builder, Policy, Query, SubtargetId};

const ENTRIES: usize = 2;

#[derive(Default)]
struct LastTwo {
    /// The newest first.
    recent: Vec<(AttrSetId, SubtargetId)>,
    keyed: Keyed,
}

impl Policy for LastTwo {
    fn lookup(&mut self, query: Query<'_>, builder: &mut Builder<'_>) -> SubtargetId {
        let set = query.attrs.id();
        let found = self.recent.iter().position(|entry| entry.0 == set);
        // Keys and constructions count themselves. Our own comparisons are ours to count.
        builder.work().last_misses += found.unwrap_or(self.recent.len()) as u64;
        builder.work().last_hits += u64::from(found.is_some());
        let answer = match found {
            Some(position) => self.recent.remove(position).1,
            None => self.keyed.lookup(query, builder),
        };
        self.recent.insert(0, (set, answer));
        self.recent.truncate(ENTRIES);
        answer
    }
}

fn main() -> ExitCode {
    Registry::builtin().with_cache_policy("last-two", LastTwo::default).main()
}

#[test]
fn it_answers_as_no_cache_would() {
    let policy = gisel_lab::subtarget::NamedPolicy::new("last-two", LastTwo::default);
    gisel_lab::properties::cache_equivalence(&policy).unwrap();
}
