//! Tells requeue policies what was read and what has changed. Without any, this costs a test.

use gisel_mir::{Fact, Inst};

use super::{Driver, Tally};
use crate::{Cause, Rewriter, Step};

impl<T: Tally> Driver<'_, '_, T> {
    pub(super) fn start_policies(&mut self) {
        let view = &mut self.rewriter.view;
        view.function.log_changes(!self.policies.is_empty());
        view.logs_reads = self.policies.iter().any(|policy| policy.wants_reads());
        self.policies.iter_mut().for_each(|policy| policy.start(view.function));
    }

    pub(super) fn stop_policies(&mut self) {
        self.rewriter.view.function.log_changes(false);
        self.rewriter.view.logs_reads = false;
    }

    #[inline]
    pub(super) fn start_visit(&mut self, root: Inst) {
        if self.rewriter.logs_reads {
            let reads = self.rewriter.view.reads.get_mut();
            reads.clear();
            reads.push(Fact::Inst(root));
        }
    }

    #[inline]
    pub(super) fn tell_unmatched(&mut self, root: Inst) {
        if !self.policies.is_empty() {
            self.tell_policies_unmatched(root);
        }
    }

    #[inline]
    pub(super) fn tell_edit(&mut self, cause: Cause) {
        if !self.policies.is_empty() {
            self.tell_policies_edit(cause);
        }
    }

    fn tell_policies_unmatched(&mut self, root: Inst) {
        // The edit comes first, so that what a matcher left behind does not bring its root back.
        let reads = self.rewriter.view.reads.take();
        self.tell_policies_edit(Cause::Abandoned);
        self.policies.iter_mut().for_each(|policy| policy.unmatched(root, &reads));
        *self.rewriter.view.reads.get_mut() = reads;
    }

    fn tell_policies_edit(&mut self, mut cause: Cause) {
        loop {
            let Rewriter { view, observer, .. } = self.rewriter;
            view.function.take_changes(&mut self.changes);
            if self.changes.is_empty() && !matches!(cause, Cause::Combine(..)) {
                return;
            }
            let (changes, round, is_stopped) = (&self.changes, self.round, &mut self.is_stopped);
            let mut step =
                Step { view, observer, changes, cause, round, is_stopped, wants_sweep: false };
            self.policies.iter_mut().for_each(|policy| policy.edited(&mut step));
            if !step.wants_sweep {
                return;
            }
            self.clean_up();
            cause = Cause::Sweep;
        }
    }
}
