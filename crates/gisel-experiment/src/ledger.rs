//! What each rule costs, and what is lost without it.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use gisel_combiner::{Effort, Pass, RuleId};
use gisel_cost::{Bill, CostModel, PassWork, Prediction};
use gisel_files::Result;
use serde::Serialize;

use crate::measurement::{Loop, PassResult};
use crate::outcome::LiveCode;
use crate::program::Program;
use crate::setup::Setup;
use crate::walk::{Subject, fold_files};
use crate::work::{Merge, WorkByPass};

/// Each rule's cost and benefit over some programs.
#[derive(Clone, Debug, Serialize)]
pub struct Ledger {
    /// The totals of each pass that ran.
    pub passes: Vec<PassResult>,
    /// Each rule of those passes, by pass and id.
    pub rows: Vec<LedgerRow>,
    /// The functions in which known bits visit most nodes, the worst first.
    pub known_bits: Vec<BitsWork>,
    /// The functions that are in no figure.
    pub loops: Vec<Loop>,
}

/// What known bits and sign bits did for one pass in one function.
#[derive(Clone, Debug, Serialize)]
pub struct BitsWork {
    /// The pass's key.
    pub pass: &'static str,
    /// The source file.
    pub source: String,
    /// The function's name.
    pub function: String,
    /// Its instructions.
    pub instrs: u64,
    /// The registers that queries came to.
    pub nodes: u64,
    /// The rule that most of them were for.
    pub rule: &'static str,
}

/// How many functions [`Ledger::known_bits`] names.
const MOST_FUNCTIONS: usize = 5;

/// One rule of one pass.
#[derive(Clone, Debug, Serialize)]
pub struct LedgerRow {
    /// `o0`, `pre`, `post` or `lowering`.
    pub pass: &'static str,
    /// Its id. A hand-written combine has none.
    pub id: Option<u16>,
    /// Its name.
    pub rule: &'static str,
    /// Times that it was tried.
    pub attempts: u64,
    /// Times that it applied.
    pub firings: u64,
    /// The registers that its queries of known bits and sign bits came to.
    pub known_bits_nodes: u64,
    /// What LLVM would execute for both.
    pub prediction: Option<Prediction>,
    /// Its share in percent of the pass's instructions that have a price or, if none has, of the
    /// attempts. A rule with C++ that only LLVM can run has no price, and so no share.
    pub cost_percent: Option<f64>,
    /// The functions that never settle, with this rule among those that go on firing.
    pub loops: u64,
    /// What changes when it alone is off, if it can be turned off.
    pub without: Option<Loss>,
    /// What all that comes to.
    pub verdict: Worth,
}

/// The difference that turning one rule off makes to its pass's output and work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Loss {
    /// Functions whose live code differs.
    pub functions_changed: u64,
    /// Live instructions gained.
    pub live_instrs: i64,
    /// Visits gained.
    pub visits: i64,
    /// Functions on which the other rules then loop.
    pub loops: u64,
}

/// Whether a rule is worth its cost on these programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Worth {
    /// Without it, some function's live code differs.
    ChangesCode,
    /// It applies, but the live code is the same without it.
    Redundant,
    /// It is not LLVM's, and with it some function never settles.
    Loops,
    /// It is tried, and never applies.
    NeverFires,
    /// No instruction has its opcode.
    NeverTried,
    /// The configuration turns it off.
    Off,
    /// It is hand-written, and cannot be turned off.
    AlwaysOn,
}

/// A pass's key, and the id of a rule in its table.
type Key = (&'static str, u16);

#[derive(Default)]
struct Tally {
    work: WorkByPass,
    losses: BTreeMap<Key, Loss>,
    known_bits: Vec<BitsWork>,
    loops: Vec<Loop>,
}

/// A setup, and each of its variants with one rule off. Most are never needed.
struct Variants<'a> {
    setup: &'a Setup,
    without: BTreeMap<Key, OnceLock<Setup>>,
}

impl Ledger {
    /// Runs `setup` over `programs`. A function runs once more for each rule that applied in it.
    pub fn measure(programs: &[Program], setup: &Setup, model: &CostModel) -> Result<Self> {
        let variants = Variants::new(setup);
        let mut tally = Tally::default();
        let add = |tally: &mut Tally, subject: &Subject<'_>| tally.add(subject, &variants);
        for of_program in fold_files(programs, |file| file.fold_functions(add))? {
            tally.absorb(of_program);
        }

        let Tally { known_bits, loops, .. } = tally;
        let mut ledger = Self { passes: Vec::new(), rows: Vec::new(), known_bits, loops };
        for pass in &setup.passes {
            let Some(work) = tally.work.get(pass.stage.key()) else { continue };
            let whole = model.price_counted(&Bill::of(pass, work)).map(|it| it.instructions());
            let row = |(id, _)| LedgerRow::new(pass, id, work, &tally.losses, model, whole);
            let rows = pass.rules.iter().map(row);
            ledger.rows.extend(rows.map(|row| row.with_loops(&ledger.loops, setup)));
            ledger.passes.push(PassResult::new(pass, work, model));
        }
        Ok(ledger)
    }
}

impl LedgerRow {
    fn new(
        pass: &Pass,
        rule: RuleId,
        work: &PassWork,
        losses: &BTreeMap<Key, Loss>,
        model: &CostModel,
        whole: Option<f64>,
    ) -> Self {
        let (key, counters) = (pass.stage.key(), &work.counters);
        let id = table_id(rule);
        let attempts = id.map_or(0, |id| counters.attempts[usize::from(id)]);
        let firings =
            counters.firings.iter().filter(|(it, _)| it.rule == rule).map(|it| it.1).sum();
        let prediction = model.predict_rule(pass, rule, work);
        let share = |part: u64, whole: f64| 100.0 * part as f64 / whole.max(1.0);
        let cost_percent = match whole {
            Some(whole) => prediction.map(|part| share(part.instructions, whole)),
            None => id.map(|_| share(attempts, counters.rule_attempts() as f64)),
        };
        let without = id.map(|id| losses.get(&(key, id)).copied().unwrap_or_default());
        let verdict = match without {
            None => Worth::AlwaysOn,
            _ if attempts == 0 && firings == 0 => Worth::NeverTried,
            _ if !pass.rules.is_enabled(rule) => Worth::Off,
            _ if firings == 0 => Worth::NeverFires,
            Some(Loss { functions_changed: 0, loops: 0, .. }) => Worth::Redundant,
            Some(_) => Worth::ChangesCode,
        };
        Self {
            pass: key,
            id,
            rule: pass.rules.rule(rule).name(),
            attempts,
            firings,
            known_bits_nodes: counters.efforts.get(&rule).map_or(0, Effort::nodes),
            prediction,
            cost_percent,
            loops: 0,
            without,
            verdict,
        }
    }

    /// A rule that loops is in no count of those functions, and would pass for idle or for useful.
    fn with_loops(self, loops: &[Loop], setup: &Setup) -> Self {
        let has_part =
            |it: &&Loop| it.rules.iter().any(|rule| rule.split(' ').next() == Some(self.rule));
        let loops = loops.iter().filter(has_part).count() as u64;
        let is_added = setup.switches.iter().any(|added| added == self.rule)
            || setup.placed.iter().any(|it| it.1 == self.rule);
        let is_at_fault = loops > 0 && is_added;
        Self { loops, verdict: if is_at_fault { Worth::Loops } else { self.verdict }, ..self }
    }

    /// Puts the dearer rule first, but before all one without a price: it is the user's own.
    pub fn cmp_by_cost(&self, other: &Self) -> Ordering {
        let cost = |row: &Self| row.cost_percent.or(row.id.map(|_| f64::MAX)).unwrap_or(0.0);
        cost(other).total_cmp(&cost(self))
    }
}

impl Worth {
    /// Whether the rule costs something, and the code would be the same without it.
    pub fn never_pays(self) -> bool {
        matches!(self, Self::Redundant | Self::NeverFires)
    }
}

fn table_id(rule: RuleId) -> Option<u16> {
    match rule {
        RuleId::Table(id) => Some(id),
        RuleId::HandWritten(_) => None,
    }
}

impl<'a> Variants<'a> {
    fn new(setup: &'a Setup) -> Self {
        let keys = setup.passes.iter().flat_map(|pass| {
            pass.rules.iter().filter_map(|(id, _)| Some((pass.stage.key(), table_id(id)?)))
        });
        Self { setup, without: keys.map(|key| (key, OnceLock::new())).collect() }
    }

    fn without(&self, key @ (stage, id): Key) -> &Setup {
        self.without[&key].get_or_init(|| {
            let mut setup = self.setup.clone();
            for pass in setup.passes.iter_mut().filter(|pass| pass.stage.key() == stage) {
                pass.rules.set_enabled(&id.to_string(), false).expect("the pass has this rule");
            }
            setup
        })
    }
}

impl Tally {
    fn add(&mut self, subject: &Subject<'_>, variants: &Variants<'_>) {
        let with = match subject.combine(variants.setup) {
            Ok(with) => with,
            Err(cycle) => return self.loops.push(cycle),
        };
        let fired = with.work.iter().flat_map(|(stage, work)| {
            work.counters.firings.keys().filter_map(|firing| Some((*stage, table_id(firing.rule)?)))
        });
        let visits =
            |work: &WorkByPass| work.values().map(|it| it.counters.visits as i64).sum::<i64>();
        for pass in &variants.setup.passes {
            let work = with.work.get(pass.stage.key());
            self.known_bits.extend(work.and_then(|work| BitsWork::new(subject, pass, work)));
        }
        self.keep_the_worst();
        let code = LiveCode::of(with.function);
        for key in fired.collect::<BTreeSet<_>>() {
            let loss = self.losses.entry(key).or_default();
            let Ok(without) = subject.combine(variants.without(key)) else {
                loss.loops += 1;
                continue;
            };
            let code_without = LiveCode::of(without.function);
            loss.functions_changed += u64::from(code_without != code);
            loss.live_instrs += i64::from(code_without.instrs) - i64::from(code.instrs);
            loss.visits += visits(&without.work) - visits(&with.work);
        }
        self.work.absorb(with.work);
    }

    fn keep_the_worst(&mut self) {
        self.known_bits.sort_by_key(|it| Reverse(it.nodes));
        self.known_bits.truncate(MOST_FUNCTIONS);
    }
}

impl BitsWork {
    fn new(subject: &Subject<'_>, pass: &Pass, work: &PassWork) -> Option<Self> {
        let nodes = work.counters.efforts.iter().map(|(id, effort)| (effort.nodes(), *id));
        let (_, rule) = nodes.clone().max().filter(|it| it.0 > 0)?;
        Some(Self {
            pass: pass.stage.key(),
            source: subject.file.unit.name.clone(),
            function: subject.name().into(),
            instrs: work.instrs_in,
            nodes: nodes.map(|it| it.0).sum(),
            rule: pass.rules.rule(rule).name(),
        })
    }
}

impl Merge for Tally {
    fn absorb(&mut self, next: Self) {
        self.work.absorb(next.work);
        self.losses.absorb(next.losses);
        self.known_bits.absorb(next.known_bits);
        self.keep_the_worst();
        self.loops.absorb(next.loops);
    }
}

impl Merge for Loss {
    fn absorb(&mut self, next: Self) {
        self.functions_changed += next.functions_changed;
        self.live_instrs += next.live_instrs;
        self.visits += next.visits;
        self.loops += next.loops;
    }
}

#[cfg(test)]
mod tests {
    use gisel_combiner::Stage;
    use gisel_combiner::prelude::*;

    use super::*;
    use crate::Catalog;
    use crate::Selection;

    fn mine(_: &View, _: Inst) -> Option<Rewrite> {
        None
    }

    #[test]
    fn a_rule_in_rust_gets_a_share_but_no_error() {
        let catalog = Catalog::builtin().with_rule(rule!(mine: Add), &[Stage::PreLegalizer]);
        let programs = Selection::default().programs(&["synth:o2,functions=5"]).unwrap();
        let [without, with] = ["llvm", "mine"].map(|config| {
            let setup = Setup::new(&config.parse().unwrap(), &catalog, &[]).unwrap();
            Ledger::measure(&programs, &setup, catalog.cost_model()).unwrap().rows
        });
        let row = |name| with.iter().find(|row| row.rule == name).unwrap();
        assert!(
            row("mine").cost_percent > Some(0.0) && row("mine").prediction.unwrap().error.is_none()
        );
        for old in without.iter().filter(|row| row.attempts > 0) {
            let ratio = row(old.rule).cost_percent.unwrap() / old.cost_percent.unwrap();
            assert!((0.99..=1.0).contains(&ratio), "{}: {ratio}", old.rule);
        }
    }

    fn swap(view: &View, add: Inst) -> Option<Rewrite> {
        let [sum, x, y] = view.regs(add);
        replace_root(move |r| r.build(Opcode::Add, sum, [y, x]))
    }

    #[test]
    fn a_rule_that_loops_does_not_pass_for_idle() {
        let catalog = Catalog::builtin().with_rule(rule!(swap: Add), &[Stage::Unoptimized]);
        let programs = Selection::default().programs(&["synth:o0,functions=8"]).unwrap();
        let setup = Setup::new(&"swap".parse().unwrap(), &catalog, &[]).unwrap();
        let ledger = Ledger::measure(&programs, &setup, catalog.cost_model()).unwrap();
        let row = ledger.rows.iter().find(|row| row.rule == "swap").unwrap();
        assert_eq!((row.verdict, row.loops), (Worth::Loops, ledger.loops.len() as u64));
    }
}
