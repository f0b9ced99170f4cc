//! The strategy `tracked`.

use std::sync::Arc;

use gisel_combiner::{Cause, Level, Pass, Requeue, Step, Strategy};
use gisel_mir::{Fact, Function, Inst, Reg};
use rustc_hash::{FxHashMap, FxHashSet};

use super::readers::Readers;

/// A match that read more is taken to have read everything, so that memory stays linear.
const MAX_READS: usize = 1024;

/// Gives `pass` the strategy `tracked`: one round, which ends at a fixed point.
///
/// Each failed match is filed under what it read, and is tried again if any of that changes.
pub fn track(pass: &mut Pass) {
    pass.strategy = Strategy::new(1, Level::Dce, true);
    pass.requeue = Some(Arc::new(|| Box::new(Tracked::default())));
}

#[derive(Default)]
struct Tracked {
    readers: Readers,
    /// The roots that read more than [`MAX_READS`] facts.
    read_everything: Vec<Inst>,
    /// The roots whose last match is out of date. They wait until the worklist is empty, so that
    /// many changes cost one visit.
    stale: FxHashSet<Inst>,
    /// The registers whose use list some match has read, and whether each is in `to_sort`.
    ///
    /// Some rules take the first user that suits them, and text does not keep the lists' order. So
    /// these lists end in the order that a reader of the output will see.
    listed: FxHashMap<Reg, bool>,
    to_sort: Vec<Reg>,
    /// Facts read, facts changed, readers woken, and uses checked for their order.
    work: u64,
}

impl Requeue for Tracked {
    fn wants_reads(&self) -> bool {
        true
    }

    fn unmatched(&mut self, root: Inst, reads: &[Fact]) {
        self.work += reads.len() as u64;
        self.stale.remove(&root);
        if reads.len() > MAX_READS {
            self.read_everything.push(root);
        } else {
            self.readers.file(root, reads);
        }
        for fact in reads {
            if let Fact::Uses(reg) = *fact
                && !self.listed.contains_key(&reg)
            {
                self.listed.insert(reg, true);
                self.to_sort.push(reg);
            }
        }
    }

    fn edited(&mut self, step: &mut Step<'_, '_>) {
        let function = step.function();
        // A root that outlives its rewrite may match again.
        if let Cause::Combine(_, root) = step.cause() {
            self.stale.insert(root);
        }
        self.stale.extend(self.read_everything.drain(..));
        for &fact in step.changes() {
            self.work += 1;
            self.stale.extend(self.readers.take(fact).inspect(|_| self.work += 1));
            // Rules do not report all their edits, and dead code would hold uses.
            match fact {
                Fact::Inst(inst) if !function.is_erased(inst) => {
                    step.sweep(inst);
                    self.disorder_inputs(function, inst);
                }
                Fact::FewUses(reg) | Fact::Def(reg) => {
                    function.def(reg).into_iter().for_each(|def| step.sweep(def));
                }
                _ => {}
            }
        }
    }

    fn drained(&mut self, step: &mut Step<'_, '_>) {
        let function = step.function();
        for reg in self.to_sort.drain(..) {
            self.work += function.use_count(reg) as u64;
            self.listed.insert(reg, false);
            step.sort_uses(reg);
        }
        let mut stale: Vec<_> = std::mem::take(&mut self.stale).into_iter().collect();
        stale.sort_unstable();
        stale.into_iter().rev().for_each(|root| step.push(root));
    }

    fn work(&self) -> u64 {
        self.work
    }
}

impl Tracked {
    /// `inst` is new, or has been edited or moved, so its place in use lists may be wrong.
    fn disorder_inputs(&mut self, function: &Function, inst: Inst) {
        for reg in function.operands(inst).iter().filter_map(|operand| operand.reg()) {
            if let Some(is_waiting @ false) = self.listed.get_mut(&reg) {
                *is_waiting = true;
                self.to_sort.push(reg);
            }
        }
    }
}
