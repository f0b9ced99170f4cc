//! A requeue policy: one round, but revisit the users of whatever an edit touches.
//!
//!     cargo run -- compare synth:o2,functions=200 --old single-round --new users

use std::process::ExitCode;

use gisel_lab::Registry;
use gisel_lab::combiner::{Requeue, Step};
use gisel_lab::mir::Fact;

#[derive(Default)]
struct Users {
    walked: u64,
}

impl Requeue for Users {
    fn edited(&mut self, step: &mut Step<'_, '_>) {
        let view = step.view();
        for change in step.changes() {
            let Fact::Def(reg) = *change else { continue };
            for user in view.users(reg) {
                self.walked += 1;
                step.push(user);
            }
        }
    }

    /// LLVM would pay for the walk too.
    fn work(&self) -> u64 {
        self.walked
    }
}

fn registry() -> Registry {
    Registry::builtin().with_requeue("users", "single-round", Users::default)
}

fn main() -> ExitCode {
    registry().main()
}

/// The idea is not enough. Unwrap the result to see a small function on which it misses a combine.
#[test]
fn it_stops_short_of_the_fixed_point() {
    let pass = registry().pass(gisel_lab::combiner::Stage::PreLegalizer, "users,disable=61-63");
    let miss = gisel_lab::properties::fixed_point(&pass.unwrap()).unwrap_err();
    assert!(miss.to_string().contains("one more round applies"), "{miss}");
}
