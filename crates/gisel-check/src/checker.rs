//! Follows the edits of one function, and judges each.

use std::collections::BTreeSet;
use std::rc::Rc;

use gisel_ir::Module;
use gisel_mir::{Fact, Flags, Function, Inst, MemFlags};

use crate::edit::Edit;
use crate::instruction::Instruction;
use crate::program::{Place, Program};
use crate::prover::Decision;
use crate::search::search;
use crate::slice::Slice;
use crate::{Prover, Reason, Verdict};

/// Ever larger slices, as depth and whether renamed users are taken in. Known bits look 6 deep.
const SLICES: [(u32, bool); 5] = [(0, false), (2, false), (4, false), (8, false), (40, true)];

/// Where a slice cannot be judged, this many runs of the whole function count as a test.
const MIN_RUNS: usize = 16;

/// Judges the rewrites of one function, in their order.
pub struct Checker<'a> {
    prover: &'a Prover,
    module: &'a Module<'a>,
    before: Program,
    after: Program,
}

impl<'a> Checker<'a> {
    /// Starts from a valid `function`.
    pub fn new(
        prover: &'a Prover,
        function: &Function,
        module: &'a Module<'a>,
        is_little_endian: bool,
    ) -> Self {
        let before = Program::new(function, module, is_little_endian);
        Self { prover, module, after: before.clone(), before }
    }

    /// Judges the edit that changed `facts`, which a rule made at `root`.
    pub fn check(&mut self, function: &Function, facts: &[Fact], root: Option<Inst>) -> Verdict {
        let touched = self.touched(function, facts);
        // No size or order is laid down for the accesses of a volatile block move.
        let mut old = touched.iter().filter_map(|id| self.before.get(*id));
        let splits_volatile = old
            .any(|inst| inst.is_block_move() && inst.accesses.iter().any(|it| !it.is_unordered()));
        let ignored = if splits_volatile { MemFlags::VOLATILE } else { MemFlags::empty() };
        self.follow(function, facts, &touched, ignored);
        let edit = Edit::new([&self.before, &self.after], function, &touched, root);
        let verdict = match edit.invalidity() {
            Some(how) => Verdict::Invalid(
                edit.evidence(Vec::new(), format!("the result is not valid: {how}")),
            ),
            None => self.judge(&edit),
        };
        if splits_volatile {
            self.follow(function, facts, &touched, MemFlags::empty());
        }
        self.settle(function, facts, &touched);
        verdict
    }

    /// The verdict on an edit after which, for the reason `why`, LLVM could not go on.
    pub fn condemn(&mut self, function: &Function, facts: &[Fact], why: String) -> Verdict {
        let touched = self.touched(function, facts);
        self.follow(function, facts, &touched, MemFlags::empty());
        let edit = Edit::new([&self.before, &self.after], function, &touched, None);
        let evidence = edit.evidence(Vec::new(), why);
        self.settle(function, facts, &touched);
        Verdict::Invalid(evidence)
    }

    /// Accepts an edit unseen, such as the erasure of dead instructions.
    pub fn accept(&mut self, function: &Function, facts: &[Fact]) {
        let touched = self.touched(function, facts);
        self.follow(function, facts, &touched, MemFlags::empty());
        self.settle(function, facts, &touched);
    }

    /// Judges an edit of which no log was kept, if there was one.
    pub fn check_unlogged(&mut self, function: &Function) -> Option<Verdict> {
        let erased = self.before.insts().map(|inst| inst.id).filter(|id| function.is_erased(*id));
        let mut facts: Vec<_> = erased.map(Fact::Inst).collect();
        for id in function.insts() {
            let place = self.before.place(id);
            if place.is_none_or(|place| {
                place.inst.text != function.inst_text(id)
                    || place.previous != function.previous_inst(id)
            }) {
                facts.push(Fact::Inst(id));
                facts.extend(function.previous_inst(id).map(Fact::Neighbours));
            }
        }
        if facts.is_empty() {
            return None;
        }
        let ends = function.blocks().filter_map(|block| function.last_inst(block));
        facts.extend(function.blocks().map(Fact::Block).chain(ends.map(Fact::Neighbours)));
        Some(self.check(function, &facts, None))
    }

    /// The instructions that may have changed.
    fn touched(&self, function: &Function, facts: &[Fact]) -> BTreeSet<Inst> {
        let mut touched = BTreeSet::new();
        for fact in facts {
            match *fact {
                Fact::Inst(id) => _ = touched.insert(id),
                Fact::Def(reg) => {
                    let is_retyped = |def: &Rc<Instruction>| {
                        def.results.iter().any(|it| it.reg == reg && it.ty != function.ty(reg))
                    };
                    if self.before.def(reg).is_some_and(is_retyped) {
                        touched.extend(function.users(reg).chain(function.def(reg)));
                    }
                }
                _ => {}
            }
        }
        touched
    }

    /// Brings `after` up to date. New accesses are copied without the `ignored` flags.
    fn follow(
        &mut self,
        function: &Function,
        facts: &[Fact],
        touched: &BTreeSet<Inst>,
        ignored: MemFlags,
    ) {
        for id in touched.iter().copied() {
            let place = (!function.is_erased(id)).then(|| {
                let mut inst = Instruction::new(function, self.module, id);
                if self.before.get(id).is_none() {
                    inst.accesses.iter_mut().for_each(|access| access.flags -= ignored);
                }
                Place::new(function, Rc::new(inst))
            });
            self.after.set(id, place);
        }
        self.after.relink(function, facts);
    }

    /// Makes `before` equal to `after`.
    fn settle(&mut self, function: &Function, facts: &[Fact], touched: &BTreeSet<Inst>) {
        touched.iter().for_each(|id| self.before.set(*id, self.after.place(*id).cloned()));
        self.before.relink(function, facts);
    }

    fn judge(&self, edit: &Edit<'_>) -> Verdict {
        let (mut refuted, mut excuse) = (None::<Slice<'_>>, None);
        for (depth, is_wide) in SLICES {
            let slice = Slice::new(edit, depth, is_wide);
            if !is_wide && refuted.as_ref().is_some_and(|smaller| smaller.size() == slice.size()) {
                continue;
            }
            match self.prover.decide(&slice) {
                Ok(Decision::Proved) => return Verdict::Proved,
                Ok(Decision::Tested) => return Verdict::Tested,
                Ok(Decision::Refuted) => refuted = Some(slice),
                Err(reason) if refuted.is_some() => {
                    excuse = (reason == Reason::Vacuous).then_some(reason);
                    break;
                }
                Err(Reason::TooLarge) => return run_instead(edit, &slice),
                Err(reason) => return Verdict::NotChecked(reason),
            }
        }
        match (self.confirm(edit, &refuted.expect("the first slice is always tried")), excuse) {
            // With more of the function in view, no test was left to speak against it.
            (Verdict::Doubtful(_), Some(reason)) => Verdict::NotChecked(reason),
            (verdict, _) => verdict,
        }
    }

    /// The claim of `slice` is false, but the rest of the function may keep that from showing.
    fn confirm(&self, edit: &Edit<'_>, slice: &Slice<'_>) -> Verdict {
        if is_fast_math(slice) {
            return Verdict::NotChecked(Reason::FastMath);
        } else if let Some(name) = slice.without_meaning() {
            return Verdict::NotChecked(Reason::NoMeaning(name));
        }
        let objections = self.prover.objections(slice);
        if let Err(evidence) = search(edit, &objections) {
            return Verdict::Unsound(evidence);
        }
        let inputs = objections.iter().take(1).flatten();
        let inputs =
            inputs.map(|(reg, value)| (edit.function.operand_text(*reg), value.to_string()));
        let doubt = "it is wrong for these, but no run of the function was found to show that";
        Verdict::Doubtful(edit.evidence(inputs.collect(), doubt.into()))
    }
}

/// `slice` is too large, so runs of the whole function are the only test.
fn run_instead(edit: &Edit<'_>, slice: &Slice<'_>) -> Verdict {
    if is_fast_math(slice) {
        return Verdict::NotChecked(Reason::FastMath);
    }
    match search(edit, &[]) {
        Ok(MIN_RUNS..) => Verdict::Tested,
        Ok(_) => Verdict::NotChecked(Reason::TooLarge),
        Err(evidence) => Verdict::Unsound(evidence),
    }
}

fn is_fast_math(slice: &Slice<'_>) -> bool {
    let flags = Flags::REASSOC | Flags::CONTRACT | Flags::ARCP | Flags::AFN;
    slice.rewritten().any(|inst| inst.flags.intersects(flags))
}
