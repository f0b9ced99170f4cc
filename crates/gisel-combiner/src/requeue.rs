//! The hook through which a policy decides what else to revisit, or just watches a run.

use std::sync::Arc;

use gisel_mir::{Fact, Function, Inst};

use crate::observer::Observer;
use crate::{Firing, View};

/// Hears of each visit and edit in one function, and may put instructions back on the worklist.
///
/// It adds to what the strategy's [`Level`](crate::Level) does.
pub trait Requeue {
    /// Whether [`Self::unmatched`] is to be told what was read. That makes matching slower.
    fn wants_reads(&self) -> bool {
        false
    }

    /// The pass is about to start.
    fn start(&mut self, _function: &Function) {}

    /// No rule applied to `root`. Only a change to one of `reads` can make one apply.
    fn unmatched(&mut self, _root: Inst, _reads: &[Fact]) {}

    /// The function has been edited.
    fn edited(&mut self, step: &mut Step<'_, '_>);

    /// The policy's own work so far, in units of its choosing, for [`Counters`](crate::Counters).
    fn work(&self) -> u64 {
        0
    }
}

/// Makes a [`Requeue`] for each function.
pub type MakeRequeue = Arc<dyn Fn() -> Box<dyn Requeue> + Send + Sync>;

/// Why a function was edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// A rule applied to this root, and the level's clean-up followed.
    Combine(Firing, Inst),
    /// A matcher built something and then failed.
    Abandoned,
    /// Dead instructions were erased, as a round began or at a policy's wish.
    Sweep,
}

/// One edit of the function, as a [`Requeue`] is told of it.
pub struct Step<'s, 'f> {
    pub(crate) view: &'s View<'f>,
    pub(crate) observer: &'s mut Observer,
    pub(crate) changes: &'s [Fact],
    pub(crate) cause: Cause,
    pub(crate) round: u32,
    pub(crate) is_stopped: &'s mut bool,
    pub(crate) wants_sweep: bool,
}

impl<'s, 'f> Step<'s, 'f> {
    /// The function as rules see it.
    pub fn view(&self) -> &'s View<'f> {
        self.view
    }

    /// The function, after the edit.
    pub fn function(&self) -> &'s Function {
        self.view.function
    }

    /// What happened.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// The round, from 1.
    pub fn round(&self) -> u32 {
        self.round
    }

    /// All that may have changed, whether or not the rule reported it. A fact may be repeated.
    pub fn changes(&self) -> &'s [Fact] {
        self.changes
    }

    /// Puts `inst` on top of the worklist, unless it is there or has been erased.
    pub fn push(&mut self, inst: Inst) {
        if !self.function().is_erased(inst) {
            self.observer.worklist.push(inst);
        }
    }

    /// Erases `inst` after this step if it is dead, and above level `basic` also what that orphans.
    pub fn sweep(&mut self, inst: Inst) {
        if !self.function().is_erased(inst) && self.function().is_trivially_dead(inst) {
            self.observer.deferred.push(inst);
            self.wants_sweep = true;
        }
    }

    /// Ends the driver's work on this function.
    pub fn stop(&mut self) {
        *self.is_stopped = true;
    }
}
