//! Follows the edits of one function, and judges each.

use std::collections::BTreeSet;
use std::rc::Rc;

use gisel_ir::Module;
use gisel_mir::{Fact, Flags, Function, Inst};
use rustc_hash::FxHashMap;

use crate::edit::Edit;
use crate::instruction::{Detail, Instruction};
use crate::program::{Place, Program};
use crate::slice::Slice;
use crate::{Choices, Ending, Fault, Inputs, Prover, Reason, Value, Verdict};

/// Ever larger slices, as depth and whether renamed users are taken in. Known bits look 6 deep.
const SLICES: [(u32, bool); 5] = [(0, false), (2, false), (4, false), (8, false), (40, true)];

/// The search for a run that shows a fault ends after this many runs, or steps in all.
const MAX_RUNS: u64 = 256;
const MAX_STEPS: usize = 60_000;
/// Where a slice cannot be judged, this many runs of the whole function count as a test.
const MIN_RUNS: u64 = 16;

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
        let touched = self.follow(function, facts);
        let edit = Edit::new([&self.before, &self.after], &touched, root);
        let verdict = match invalidity(&edit, function) {
            Some(message) => fault(&edit, None, format!("the result is not valid: {message}")),
            None => self.judge(&edit, function),
        };
        self.settle(function, facts, &touched);
        verdict
    }

    /// Accepts an edit unseen, such as the erasure of dead instructions.
    pub fn accept(&mut self, function: &Function, facts: &[Fact]) {
        let touched = self.follow(function, facts);
        self.settle(function, facts, &touched);
    }

    /// What differs in `function`, for an edit of which no log was kept.
    pub fn differences(&self, function: &Function) -> Vec<Fact> {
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
        if !facts.is_empty() {
            facts.extend(function.blocks().map(Fact::Block));
            facts.extend(
                function
                    .blocks()
                    .filter_map(|block| function.last_inst(block))
                    .map(Fact::Neighbours),
            );
        }
        facts
    }

    /// Brings `after` up to date, and returns the instructions that may have changed.
    fn follow(&mut self, function: &Function, facts: &[Fact]) -> BTreeSet<Inst> {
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
        for id in touched.iter().copied() {
            let inst = (!function.is_erased(id))
                .then(|| Rc::new(Instruction::new(function, self.module, id)));
            self.after.set(id, inst.map(|inst| Place::new(function, inst)));
        }
        self.after.relink(function, facts);
        touched
    }

    fn settle(&mut self, function: &Function, facts: &[Fact], touched: &BTreeSet<Inst>) {
        touched.iter().for_each(|id| self.before.set(*id, self.after.place(*id).cloned()));
        self.before.relink(function, facts);
    }

    fn judge(&self, edit: &Edit<'_>, function: &Function) -> Verdict {
        let mut refuted: Option<Slice<'_>> = None;
        for (depth, is_wide) in SLICES {
            let slice = Slice::new(edit, function, depth, is_wide);
            if !is_wide && refuted.as_ref().is_some_and(|smaller| smaller.size() == slice.size()) {
                continue;
            }
            match self.prover.decide(&slice).unwrap_or_else(Verdict::NotChecked) {
                Verdict::NotChecked(Reason::Suspect) => refuted = Some(slice),
                Verdict::NotChecked(_) if refuted.is_some() => break,
                Verdict::NotChecked(reason) => {
                    return match self.search(edit, function, &slice) {
                        Ok(runs) if runs >= MIN_RUNS => Verdict::Tested,
                        Ok(_) => Verdict::NotChecked(reason),
                        Err(verdict) => verdict,
                    };
                }
                verdict => return verdict,
            }
        }
        let slice = refuted.expect("the first slice is always tried");
        let excuse = slice.without_meaning().map_or(Reason::Suspect, Reason::NoMeaning);
        self.search(edit, function, &slice).err().unwrap_or(Verdict::NotChecked(excuse))
    }

    /// Looks for inputs of the whole function on which the edit shows from outside. Otherwise,
    /// returns how many runs went through the edit and agreed to the end.
    fn search(
        &self,
        edit: &Edit<'_>,
        function: &Function,
        slice: &Slice<'_>,
    ) -> Result<u64, Verdict> {
        let fast_math = Flags::REASSOC | Flags::CONTRACT | Flags::ARCP | Flags::AFN;
        if slice.rewritten().any(|inst| inst.flags.intersects(fast_math)) {
            return Err(Verdict::NotChecked(Reason::FastMath));
        }
        let changed = edit.changed.iter().flat_map(|id| edit.versions.map(|it| it.get(*id)));
        let blocks: BTreeSet<_> = changed.flatten().map(|inst| inst.block).collect();
        let objections = self.prover.objections(slice);
        let details = self.before.insts().flat_map(|inst| &inst.details);
        let constants: Vec<_> = details.filter_map(Detail::constant).collect();
        let (limit, mut spent, mut agreed) = (2 * function.inst_count() + 1000, 0, 0);
        for seed in 0..MAX_RUNS {
            let mut inputs = Inputs::new(seed, &constants);
            // Poison from outside comes last, as it makes the weaker case.
            inputs.may_be_poison = seed >= MAX_RUNS / 2 || spent >= MAX_STEPS / 2;
            let is_usable = |wishes: &&FxHashMap<_, Value>| {
                inputs.may_be_poison || !wishes.values().any(Value::has_poison)
            };
            let usable: Vec<_> = objections.iter().filter(is_usable).collect();
            inputs.wishes = usable
                .get(seed as usize % (usable.len() + 1))
                .map(|it| (*it).clone())
                .unwrap_or_default();
            let old = self.before.run(function, &mut inputs, Choices::All, limit);
            if old.is_defined() && blocks.iter().any(|block| old.visited[block.index()]) {
                let new = self.after.run(function, &mut inputs, Choices::One(seed), 2 * limit);
                if let Some(difference) = old.forbids(&new, &mut inputs) {
                    let drawn = inputs
                        .drawn()
                        .iter()
                        .map(|(what, value)| (what.clone(), value.to_string()));
                    return Err(fault(edit, Some(drawn.collect()), difference));
                }
                agreed +=
                    u64::from(old.ending == Ending::Returned && new.ending == Ending::Returned);
            }
            spent += old.steps;
            if spent > MAX_STEPS {
                break;
            }
        }
        Ok(agreed)
    }
}

fn invalidity(edit: &Edit<'_>, function: &Function) -> Option<String> {
    let [before, after] = edit.versions;
    let ids = || edit.changed.iter().copied();
    let mut kept = ids().filter_map(|id| after.get(id));
    let malformed = kept.find_map(|inst| {
        function.verify_inst(inst.id).err().map(|error| format!("{error}, in `{}`", inst.text))
    });
    let lost = ids().filter_map(|id| before.get(id)).flat_map(|inst| &inst.results);
    let mut registers =
        lost.chain(ids().filter_map(|id| after.get(id)).flat_map(|inst| &inst.inputs));
    let is_dangling = |reg| {
        function.is_virtual(reg)
            && function.ty(reg).is_valid()
            && function.use_count(reg) > 0
            && function.def(reg).is_none()
    };
    malformed.or_else(|| {
        registers
            .find(|it| is_dangling(it.reg))
            .map(|it| format!("{} is never defined", function.operand_text(it.reg)))
    })
}

fn fault(edit: &Edit<'_>, inputs: Option<Vec<(String, String)>>, difference: String) -> Verdict {
    let [before, after] =
        [0, 1].map(|side| edit.changed_in(side).map(|inst| inst.text.clone()).collect());
    let (is_valid, inputs) = (inputs.is_some(), inputs.unwrap_or_default());
    Verdict::Unsound(Box::new(Fault { before, after, inputs, is_valid, difference }))
}
