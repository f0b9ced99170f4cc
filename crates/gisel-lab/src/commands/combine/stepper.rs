//! `--max-combines` and `--print-changes`, which number the rewrites of a file alike.

use std::io::{self, Write};

use gisel_combiner::{Cause, Firing, Pass, Requeue, Step};
use gisel_mir::{Fact, Function, Inst};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Args;

pub(super) struct Stepper {
    limit: u64,
    prints: bool,
    combines: u64,
}

/// Follows one pass over one function.
pub(super) struct Watcher<'a> {
    stepper: &'a mut Stepper,
    pass: &'a Pass,
    /// Each instruction as it was last printed, if changes are.
    lines: FxHashMap<Inst, String>,
}

impl Stepper {
    /// `None` unless a flag asks for one.
    pub fn new(args: &Args) -> Option<Self> {
        let (limit, prints) = (args.max_combines.unwrap_or(u64::MAX), args.print_changes);
        (prints || args.max_combines.is_some()).then_some(Self { limit, prints, combines: 0 })
    }

    pub fn watch<'a>(&'a mut self, pass: &'a Pass) -> Watcher<'a> {
        Watcher { stepper: self, pass, lines: FxHashMap::default() }
    }
}

impl Requeue for Watcher<'_> {
    fn start(&mut self, function: &Function) {
        if self.stepper.prints {
            self.lines = function.insts().map(|inst| (inst, function.inst_text(inst))).collect();
        }
    }

    fn allows(&mut self, _: &Function, _: Firing, _: Inst) -> bool {
        let is_allowed = self.stepper.combines < self.stepper.limit;
        self.stepper.combines += u64::from(is_allowed);
        is_allowed
    }

    fn edited(&mut self, step: &mut Step<'_, '_>) {
        if !self.stepper.prints {
            return;
        }
        let diff = self.diff(step.function(), step.changes());
        let what = match step.cause() {
            Cause::Combine(firing, _) => {
                let rule = self.pass.rules.rule(firing.rule).name();
                format!("rewrite {}: {rule} ({firing})", self.stepper.combines)
            }
            _ if diff.is_empty() => return,
            Cause::Sweep => "sweep".to_owned(),
            _ => "left by a failed match".to_owned(),
        };
        let (name, pass, round) = (step.function().name(), self.pass.stage.key(), step.round());
        let text = format!("@@ {what} in {}, {pass} round {round} @@\n{diff}", name.escape_debug());
        // With standard error closed there is nobody left to tell.
        let _ = io::stderr().write_all(text.as_bytes());
    }
}

impl Watcher<'_> {
    /// The lines that went, and then those that came, in layout order. One that moved is in both.
    fn diff(&mut self, function: &Function, changes: &[Fact]) -> String {
        let moved = changes.windows(2).filter_map(|pair| match *pair {
            [Fact::Inst(inst), Fact::Block(_)] => Some(inst),
            _ => None,
        });
        let moved: FxHashSet<_> = moved.collect();
        let touched = changes.iter().filter_map(|fact| match *fact {
            Fact::Inst(inst) => Some(inst),
            Fact::Def(reg) => function.def(reg),
            _ => None,
        });
        let mut touched: Vec<_> = touched.collect();
        touched.sort_unstable();
        touched.dedup();

        let (mut text, mut came) = (String::new(), Vec::new());
        for inst in touched {
            let old = self.lines.remove(&inst);
            let new = (!function.is_erased(inst)).then(|| function.inst_text(inst));
            if old != new || moved.contains(&inst) {
                text.extend(old.map(|old| format!("-{old}\n")));
                came.extend(new.is_some().then_some(inst));
            }
            self.lines.extend(new.map(|new| (inst, new)));
        }
        came.sort_by(|&a, &b| {
            let within_block = || function.precedes(b, a).cmp(&function.precedes(a, b));
            function.block_of(a).cmp(&function.block_of(b)).then_with(within_block)
        });
        text.extend(came.iter().map(|inst| format!("+{}\n", self.lines[inst])));
        text
    }
}
