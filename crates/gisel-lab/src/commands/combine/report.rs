//! `--report` and `--trace`, in the oracle's formats.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use gisel_combiner::{Counters, Firing, Pass};
use gisel_files::{Files, Result, output};
use gisel_mir::Function;
use serde::Serialize;

const VERSION: u32 = 1;

type Histogram = BTreeMap<String, u64>;

/// The flags that ask for the work of the passes.
#[derive(clap::Args)]
pub(crate) struct WorkFlags {
    /// Write each pass's totals as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// Add rounds, visits, attempts and firings to the report
    #[arg(long)]
    count: bool,

    /// Write a line for each visit; implies --count
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

impl WorkFlags {
    pub fn files(&self) -> Files {
        Files::default().writes("--report", &self.report).writes("--trace", &self.trace)
    }

    pub fn traces(&self) -> bool {
        self.trace.is_some()
    }

    /// Whether tallies have to be kept.
    pub fn is_wanted(&self) -> bool {
        self.report.is_some() || self.trace.is_some()
    }

    /// The tally of `pass`, which is about to run on `function`.
    pub fn tally(&self, pass: &Pass, function: &Function) -> Tally {
        Tally::new(pass, function, self.count || self.trace.is_some(), self.trace.is_some())
    }

    /// Writes the files, given the `tallies` of `passes` on each function.
    pub fn write<'a>(
        &self,
        passes: &[Pass],
        tallies: impl Iterator<Item = &'a Tally> + Clone,
    ) -> Result<()> {
        if let Some(path) = &self.trace {
            let mut traces = tallies.clone().map(Tally::trace);
            output::write_to(path, |out| traces.try_for_each(|it| out.write_all(it.as_bytes())))?;
        }
        self.report
            .iter()
            .try_for_each(|path| output::write_json(path, &summarize(passes, tallies.clone())))
    }
}

/// The work of one pass, on one function or many.
#[derive(Default)]
pub(crate) struct Tally {
    /// The name of the pass.
    pass: &'static str,
    functions: u64,
    instrs_in: usize,
    instrs_out: usize,
    time: Duration,
    opcodes: Histogram,
    counters: Option<Counters>,
}

impl Tally {
    fn new(pass: &Pass, function: &Function, counts: bool, traces: bool) -> Self {
        if !function.is_combinable() {
            return Self::default();
        }
        let mut tally = Self {
            pass: pass.name,
            functions: 1,
            instrs_in: function.inst_count(),
            ..Self::default()
        };
        if counts {
            let mut opcodes = BTreeMap::<_, u64>::new();
            function
                .insts()
                .for_each(|inst| *opcodes.entry(function.opcode_name(inst)).or_default() += 1);
            tally.opcodes =
                opcodes.into_iter().map(|(name, count)| (name.to_owned(), count)).collect();
            let counters = tally.counters.insert(Counters::default());
            counters.trace =
                traces.then(|| format!("# {} {}\n", pass.stage.key(), function.name()));
        }
        tally
    }

    pub fn counters(&mut self) -> Option<&mut Counters> {
        self.counters.as_mut()
    }

    pub fn finish(self, function: &Function, time: Duration) -> Self {
        Self {
            instrs_out: if self.functions == 0 { 0 } else { function.inst_count() },
            time,
            ..self
        }
    }

    fn trace(&self) -> &str {
        self.counters.as_ref().and_then(|counters| counters.trace.as_deref()).unwrap_or("")
    }

    fn add(&mut self, other: &Self) {
        self.functions += other.functions;
        self.instrs_in += other.instrs_in;
        self.instrs_out += other.instrs_out;
        self.time += other.time;
        other
            .opcodes
            .iter()
            .for_each(|(name, count)| *self.opcodes.entry(name.clone()).or_default() += count);
        if let Some(counters) = &other.counters {
            self.counters.get_or_insert_default().add(counters);
        }
    }
}

/// One pass's object in the report.
#[derive(Serialize)]
struct Row {
    version: u32,
    strategy: String,
    functions: u64,
    instrs_in: usize,
    instrs_out: usize,
    ns: u128,
    #[serde(flatten)]
    counts: Option<Counts>,
}

#[derive(Serialize)]
struct Counts {
    rounds: u64,
    visits: u64,
    rule_attempts: u64,
    combines: u64,
    late_functions: u64,
    visits_without_rules: u64,
    screened_out: u64,
    screen_tests: u64,
    requeue_work: u64,
    swept: u64,
    erased_after_combine: u64,
    opcodes: Histogram,
    rules: Histogram,
    late_rules: Histogram,
    attempts_by_rule: Histogram,
    past_inputs_by_rule: Histogram,
    past_pattern_by_rule: Histogram,
    combines_by_rule: Histogram,
}

/// Sums `tallies` into a row for each pass that ran.
fn summarize<'a>(
    passes: &[Pass],
    tallies: impl Iterator<Item = &'a Tally> + Clone,
) -> BTreeMap<&'static str, Row> {
    let rows = passes.iter().filter_map(|pass| {
        let mut total = Tally::default();
        tallies.clone().filter(|tally| tally.pass == pass.name).for_each(|tally| total.add(tally));
        (total.functions > 0).then(|| (pass.stage.key(), row(pass, total)))
    });
    rows.collect()
}

fn row(pass: &Pass, total: Tally) -> Row {
    let by_id = |firing: &Firing| firing.to_string();
    let by_name = |firing: &Firing| pass.rules.rule(firing.rule).name().to_owned();
    let by_rule = |counts: &mut dyn Iterator<Item = u64>| {
        pass.rules.rules().iter().map(|rule| rule.name().to_owned()).zip(counts).collect()
    };
    let counts = total.counters.map(|counters| Counts {
        rounds: counters.rounds,
        visits: counters.visits,
        rule_attempts: counters.rule_attempts(),
        combines: counters.combines(),
        late_functions: counters.late_functions,
        visits_without_rules: counters.visits_without_rules,
        screened_out: counters.screened_out,
        screen_tests: counters.screen_tests,
        requeue_work: counters.requeue_work,
        swept: counters.swept,
        erased_after_combine: counters.erased_after_combine,
        opcodes: total.opcodes,
        rules: histogram(&counters.firings, by_id),
        late_rules: histogram(&counters.late_firings, by_id),
        attempts_by_rule: by_rule(&mut counters.attempts.iter().copied()),
        past_inputs_by_rule: by_rule(&mut counters.progress.iter().map(|it| it.past_inputs)),
        past_pattern_by_rule: by_rule(&mut counters.progress.iter().map(|it| it.past_pattern)),
        combines_by_rule: histogram(&counters.firings, by_name),
    });
    Row {
        version: VERSION,
        strategy: pass.strategy.to_string(),
        functions: total.functions,
        instrs_in: total.instrs_in,
        instrs_out: total.instrs_out,
        ns: total.time.as_nanos(),
        counts,
    }
}

fn histogram(firings: &BTreeMap<Firing, u64>, key: impl Fn(&Firing) -> String) -> Histogram {
    let mut histogram = Histogram::new();
    firings.iter().for_each(|(firing, count)| *histogram.entry(key(firing)).or_default() += count);
    histogram
}
