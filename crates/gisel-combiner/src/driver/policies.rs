//! Tells requeue policies what was read and what has changed. Without any, this costs a test.

use gisel_mir::{Fact, Inst};

use super::Driver;
use crate::matcher::Match;
use crate::{Cause, Firing, Rewriter, Step};

impl Driver<'_, '_> {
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
    pub(super) fn start_reads(&mut self, root: Inst) {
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

    /// Whether the policies let what was `found` be applied. If not, the driver stops.
    #[cold]
    pub(super) fn ask_policies(&mut self, found: &Match<'_>, firing: Firing, root: Inst) -> bool {
        let function = &*self.rewriter.view.function;
        self.is_stopped |= found.is_combine()
            && !self.policies.iter_mut().all(|policy| policy.allows(function, firing, root));
        !self.is_stopped
    }

    /// The next instruction to visit. Before there is none, the policies may add some.
    pub(super) fn pop_or_refill(&mut self) -> Option<Inst> {
        if self.is_stopped {
            return None;
        }
        self.rewriter.observer.worklist.pop().or_else(|| self.refill())
    }

    #[cold]
    fn refill(&mut self) -> Option<Inst> {
        while !self.policies.is_empty() && !self.is_stopped {
            self.changes.clear();
            let has_edited = self.tell_step(Cause::Drained);
            let root = self.rewriter.observer.worklist.pop();
            if root.is_some() || !has_edited {
                return root.filter(|_| !self.is_stopped);
            }
        }
        None
    }

    fn tell_policies_unmatched(&mut self, root: Inst) {
        // The edit comes first, so that what a matcher left behind does not bring its root back.
        let reads = self.rewriter.view.reads.take();
        self.tell_policies_edit(Cause::Abandoned);
        if !self.is_stopped && !self.rewriter.function.is_erased(root) {
            self.policies.iter_mut().for_each(|policy| policy.unmatched(root, &reads));
        }
        *self.rewriter.view.reads.get_mut() = reads;
    }

    fn tell_policies_edit(&mut self, cause: Cause) {
        self.rewriter.view.function.take_changes(&mut self.changes);
        if !self.changes.is_empty() || matches!(cause, Cause::Combine(..)) {
            self.tell_step(cause);
        }
    }

    /// Tells of one step, and then of the edits that the policies ask for. Returns whether there
    /// were any.
    fn tell_step(&mut self, mut cause: Cause) -> bool {
        let (mut has_edited, mut to_sort) = (false, Vec::new());
        loop {
            let Rewriter { view, observer, .. } = self.rewriter;
            let mut step = Step {
                view,
                observer,
                changes: &self.changes,
                cause,
                round: self.round,
                is_stopped: &mut self.is_stopped,
                rules: self.setting.rules,
                wants_sweep: false,
                to_sort: &mut to_sort,
            };
            for policy in &mut self.policies {
                match cause {
                    Cause::Drained => policy.drained(&mut step),
                    _ => policy.edited(&mut step),
                }
            }
            cause = if step.wants_sweep {
                self.clean_up();
                Cause::Sweep
            } else {
                to_sort.drain(..).for_each(|reg| self.rewriter.view.function.sort_uses(reg));
                Cause::Sort
            };
            self.rewriter.view.function.take_changes(&mut self.changes);
            if self.changes.is_empty() {
                return has_edited;
            }
            has_edited = true;
        }
    }
}
