//! Hands a function to real LLVM where a rule's C++ is beyond the lab.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, OnceLock};

use gisel_combiner::{Counters, Firing, Pass, RuleId, Unanswerable, Unsettled};
use gisel_files::{Error, Result, Source};
use gisel_llvm::cache::Cache;
use gisel_llvm::compile::global_isel_flags;
use gisel_llvm::{Failure, FunctionCounts, Loop, Oracle, brief};
use gisel_mir::{Function, Opcode};

use crate::corpus::llvm_pass;
use crate::llc::target_flags;
use crate::mir_file::{MirFile, TargetOptions};
use crate::oracle_table::{lack, nearest_flags};

/// What real LLVM made of one file of MIR, under one pass.
pub struct LlvmRun {
    /// The whole file, as LLVM prints it.
    pub output: Source,
    counters: HashMap<String, Counters>,
}

impl LlvmRun {
    /// Runs LLVM's combiner as `pass` is set up, with its rules from TableGen compiled in.
    pub fn new(pass: &Pass, mir: &str, target: &TargetOptions) -> Result<Self> {
        if let Some(lack) = lack(pass) {
            return Err(Error::Usage(format!("LLVM 22 cannot run {}: it lacks {lack}", pass.name)));
        }
        let level = global_isel_flags(if target.optimizes { 2 } else { 0 });
        let cache = Cache::open()?;
        let (own_flags, oracle) = std::thread::scope(|scope| {
            let oracle = scope.spawn(|| Oracle::new(&cache));
            (nearest_flags(pass), oracle.join().expect("it does not panic"))
        });
        let flags = [level, target_flags(target), own_flags?].concat();
        let (output, counts) = oracle?
            .combine(llvm_pass(pass.stage), &flags, mir)
            .map_err(|error| failure(pass, error))?;
        let counters = counts.into_iter().map(|it| (it.function.clone(), counters(pass, it)));
        Ok(Self { output: Source::new("LLVM's output", output), counters: counters.collect() })
    }

    /// Rounds, visits, attempts and firings. LLVM counts nothing else.
    pub fn counters(&self, function: &str) -> Option<&Counters> {
        self.counters.get(function)
    }

    /// Whether the rule `id` fired on `function`.
    pub fn has_fired(&self, function: &str, id: RuleId) -> bool {
        self.counters(function).is_some_and(|it| it.firings.keys().any(|firing| firing.rule == id))
    }

    /// All functions of the output, by name.
    pub fn functions(&self, target: &TargetOptions) -> Result<HashMap<String, Function>> {
        let invalid = |error| self.output.error(&error);
        let file = MirFile::read(self.output.text(), target).map_err(invalid)?;
        file.functions()
            .iter()
            .map(|it| Ok((it.name().into(), file.parse(it).map_err(invalid)?)))
            .collect()
    }
}

/// What `llc` prints for a module of IR under `flags`, if its combiner is set up as `pass` is.
pub fn compile_ir(pass: &Pass, ir: &str, flags: &[String]) -> Result<String> {
    let flags = [flags, &nearest_flags(pass)?].concat();
    Oracle::new(&Cache::open()?)?.compile_ir(&flags, ir).map_err(|error| failure(pass, error))
}

/// The first rule of `pass` that is on, and has C++ that only LLVM can run.
pub fn rule_that_needs_llvm(pass: &Pass) -> Option<&'static str> {
    let mut on = pass.rules.iter().filter(|(id, _)| pass.rules.is_enabled(*id));
    on.find(|(_, rule)| rule.needs_llvm()).map(|(_, rule)| rule.name())
}

/// The rule that has stopped the lab, if only LLVM can go on.
pub(crate) fn rule_for_llvm(why: &Unsettled) -> Option<&'static str> {
    if let Some(Unanswerable::OnlyLlvm(rule)) = why.question { Some(rule) } else { None }
}

/// LLVM's runs on one text. Each is made when it is first wanted.
#[derive(Default)]
pub(crate) struct LlvmRuns(Mutex<HashMap<usize, Arc<OnceLock<SharedRun>>>>);

/// An [`Error`] has no copies, so the threads share its message.
type SharedRun = std::result::Result<Arc<(LlvmRun, HashMap<String, Function>)>, String>;

impl LlvmRuns {
    /// The run of `pass`, which is known by its address, and the functions that it made.
    pub fn get(&self, pass: &Pass, mir: &str, target: &TargetOptions) -> SharedRun {
        let cell = self
            .0
            .lock()
            .expect("nothing panics under it")
            .entry(std::ptr::from_ref(pass).addr())
            .or_default()
            .clone();
        let run = || {
            let run = LlvmRun::new(pass, mir, target)?;
            run.functions(target).map(|functions| Arc::new((run, functions)))
        };
        cell.get_or_init(|| run().map_err(|error| error.to_string())).clone()
    }
}

fn counters(pass: &Pass, llvms: FunctionCounts) -> Counters {
    let firings = |counts: &BTreeMap<String, u64>| {
        BTreeMap::from_iter(
            counts.iter().filter_map(|(key, count)| Some((firing(pass, key)?, *count))),
        )
    };
    let mut counters = Counters::default();
    (counters.rounds, counters.visits) = (llvms.counts.rounds, llvms.counts.visits);
    (counters.firings, counters.late_firings) =
        (firings(&llvms.counts.rules), firings(&llvms.late_rules));
    counters.late_functions = u64::from(!llvms.late_rules.is_empty());
    (counters.attempts, counters.combines_by_round) = (llvms.attempts, llvms.combines_by_round);
    counters.attempts.resize(pass.rules.rules().len(), 0);
    counters
}

/// Reads `ID OPCODE`.
fn firing(pass: &Pass, key: &str) -> Option<Firing> {
    let (id, root) = key.split_once(' ')?;
    let root = Opcode::from_name(root)?;
    let hand_written = || pass.rules.order(root).find(|id| matches!(id, RuleId::HandWritten(_)));
    Some(Firing::new(id.parse().ok().map(RuleId::Table).or_else(hand_written)?, root))
}

/// A rule's own C++ can loop, crash LLVM, or build what a later rule crashes on.
fn failure(pass: &Pass, error: anyhow::Error) -> Error {
    let Some(Failure { stderr, .. }) = error.downcast_ref() else { return Error::Tool(error) };
    if let Some(found) = Loop::find(stderr) {
        return loop_error(pass, &found);
    }
    let function = stderr.lines().find_map(|line| line.split_once("' on function '@"));
    let place =
        function.map(|it| format!(" on {}", it.1.trim_end_matches('\''))).unwrap_or_default();
    Error::Input(format!("{} failed{place}: {}", pass.name, brief(&error)))
}

fn loop_error(pass: &Pass, found: &Loop) -> Error {
    let named =
        |key: &String| Some(format!("{} ({key})", pass.rules.rule(firing(pass, key)?.rule).name()));
    Error::Loop(format!(
        "in LLVM, {} does not settle on {}: these rules undo each other: {}",
        pass.name,
        found.function,
        found.rules.iter().filter_map(named).collect::<Vec<_>>().join(", ")
    ))
}
