//! `cargo xtask conformance`: holds the lab against LLVM on real and synthetic code.

mod fixed_point;
mod lua;
mod score;

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use gisel_llvm::{Pass, stub};
use rayon::prelude::*;

use self::score::Score;
use crate::cache::{Cache, hash};
use crate::corpus::program::Library;
use crate::corpus::suite::{SUITES, Suite};
use crate::job::Job;
use crate::reference::{Input, Reference};
use crate::screen::screen;
use crate::strategy::Strategy;
use crate::workspace::LabArgs;
use crate::{corpus, synthetic, table};

const SYNTH: &str = "synth";
const RUN_LUA: &str = "run-lua";

#[derive(clap::Args)]
pub struct Args {
    /// A small part of every suite
    #[arg(long)]
    quick: bool,

    /// Do not have llc-22 verify the lab's output, which takes it minutes on SQLite
    #[arg(long)]
    no_verify: bool,

    /// Only these suites [default: all but validation]
    #[arg(long, value_delimiter = ',',
          value_parser = PossibleValuesParser::new(SUITES.iter().map(|s| s.name).chain([SYNTH, RUN_LUA])))]
    suite: Vec<String>,

    /// Only these programs of the corpus, such as lua,zlib
    #[arg(long, value_delimiter = ',')]
    program: Vec<String>,

    /// Only these passes: o0, pre, post, lowering
    #[arg(long, value_delimiter = ',')]
    pass: Vec<Pass>,

    /// Only these strategies
    #[arg(long, value_delimiter = ',')]
    strategy: Vec<Strategy>,

    /// Synthetic functions for each pass [default: 100000 for pre and post, else 10000; 200 if quick]
    #[arg(long, value_name = "N")]
    functions: Option<u64>,

    /// Differences to show for each row
    #[arg(long, default_value_t = 3, value_name = "N")]
    show: usize,

    #[command(flatten)]
    lab: LabArgs,
}

pub fn run(args: Args) -> Result<()> {
    let lab = args.lab.program()?;
    let cache = Cache::open()?;
    let mut session = Session {
        args: &args,
        lab: &lab,
        reference: Reference::new(&cache)?,
        rows: vec![],
        fixed_points: vec![],
        misses: 0,
    };
    let passes = Vec::from_iter(Pass::ALL.into_iter().filter(|pass| allows(&args.pass, pass)));

    let mut programs = corpus::select(&args.suite, &args.program);
    programs.retain(|(suite, program)| !args.quick || is_quick(suite, program));
    for programs in programs.chunk_by(|(a, _), (b, _)| a.name == b.name) {
        let suite = programs[0].0;
        for &pass in passes.iter().filter(|&&pass| suite.runs(pass)) {
            let inputs = programs.iter().map(|(_, p)| corpus::inputs(&cache, suite, p, pass));
            let inputs: Vec<_> = inputs.collect::<Result<_>>()?;
            session.check(suite.name, pass, &Vec::from_iter(inputs.into_iter().flatten()))?;
        }
    }
    for &pass in passes.iter().filter(|_| args.wants(SYNTH)) {
        let inputs = session.synthetic_inputs(pass)?;
        session.check(SYNTH, pass, &inputs)?;
    }
    let mut runs = Vec::new();
    for pipeline in [0, 2].map(Pass::at_level) {
        if args.wants(RUN_LUA) && pipeline.iter().all(|pass| passes.contains(pass)) {
            runs.push(lua::run(&cache, &lab, pipeline));
            runs.push(lua::run_with_own_rule(&cache, pipeline[0]));
        }
    }

    let checks = session.rows.len() + session.fixed_points.len() + runs.len();
    ensure!(checks > 0, "the filters leave nothing to check");
    if !session.rows.is_empty() {
        table::print(&[&["suite", "pass", "strategy"], Score::COLUMNS].concat(), 3, session.rows);
        println!("Counted. A count is LLVM's, then how far the lab is from it, summed over files.");
    }
    if !session.fixed_points.is_empty() {
        let header = [&["suite", "pass"], fixed_point::Score::COLUMNS].concat();
        table::print(&header, 2, session.fixed_points);
        println!("Counted. One more round of LLVM on the output of `tracked`, without rebasing.");
    }
    for run in &runs {
        println!("{}", run.as_ref().map_or_else(|error| format!("MISS: {error:#}"), String::clone));
    }
    let misses = session.misses + runs.iter().filter(|run| run.is_err()).count();
    ensure!(misses == 0, "{misses} checks missed");
    Ok(())
}

impl Args {
    /// Whether a suite outside the corpus runs.
    fn wants(&self, suite: &str) -> bool {
        self.suite.iter().any(|name| name == suite)
            || self.suite.is_empty() && self.program.is_empty()
    }
}

fn allows<T: PartialEq>(filter: &[T], item: &T) -> bool {
    filter.is_empty() || filter.contains(item)
}

/// Nearly every synthetic file has a function that loops, which would hide all the others.
fn strategies(suite: &str, pass: Pass) -> impl Iterator<Item = Strategy> {
    let checked = Strategy::checked(pass).iter().copied();
    checked.filter(move |&strategy| suite != SYNTH || strategy != Strategy::Looping)
}

/// Lua where it is compiled anyway, to be run, and the smallest program elsewhere.
fn is_quick(suite: &Suite, program: &Library) -> bool {
    match suite.name {
        "o0" | "o2" => program.name == "lua",
        _ => matches!(program.name, "zlib" | "neon"),
    }
}

struct Session<'a> {
    args: &'a Args,
    lab: &'a Path,
    reference: Reference<'a>,
    rows: Vec<Vec<String>>,
    fixed_points: Vec<Vec<String>>,
    misses: usize,
}

impl Session<'_> {
    /// Adds a row for each strategy, and prints what differs.
    fn check(&mut self, suite: &str, pass: Pass, inputs: &[Input]) -> Result<()> {
        for strategy in strategies(suite, pass) {
            let is_extra = strategy != Strategy::Llvm && !matches!(suite, "o0" | "o2" | SYNTH);
            if !allows(&self.args.strategy, &strategy) || self.args.quick && is_extra {
                continue;
            }
            eprintln!("{suite}: {pass}, {strategy}");
            let score =
                |input| Score::of(&self.reference, self.lab, input, strategy, !self.args.no_verify);
            let scores: Vec<_> = inputs.par_iter().map(score).collect::<Result<_>>()?;
            let score: Score = scores.into_iter().sum();
            score.explain(&format!("{suite}, {pass}, {strategy}"), self.args.show);
            self.misses += usize::from(!score.passes(pass));
            self.rows.push([table::row![suite, pass, strategy], score.cells(pass)].concat());
        }
        let is_extra = !matches!(suite, "o0" | "o2" | SYNTH);
        if allows(&self.args.strategy, &Strategy::Tracked) && !(self.args.quick && is_extra) {
            self.check_fixed_point(suite, pass, inputs)?;
        }
        Ok(())
    }

    fn check_fixed_point(&mut self, suite: &str, pass: Pass, inputs: &[Input]) -> Result<()> {
        eprintln!("{suite}: {pass}, {}", Strategy::Tracked);
        let score = |input| fixed_point::Score::of(&self.reference.oracle, self.lab, input);
        let scores: Vec<_> = inputs.par_iter().map(score).collect::<Result<_>>()?;
        let score: fixed_point::Score = scores.into_iter().sum();
        score.explain(&format!("{suite}, {pass}, {}", Strategy::Tracked), self.args.show);
        let is_real = suite != SYNTH;
        self.misses += usize::from(!score.passes(is_real));
        self.fixed_points.push([table::row![suite, pass], score.cells(is_real)].concat());
        Ok(())
    }

    /// One file in ten is like real code for `pre` and `post`, and else every other; the rest are dense.
    fn synthetic_inputs(&self, pass: Pass) -> Result<Vec<Input>> {
        let (full, realistic_every) = match pass {
            Pass::O0 | Pass::Lowering => (10_000, 2),
            _ => (100_000, 10),
        };
        let functions = self.args.functions.unwrap_or(if self.args.quick { 200 } else { full });
        let streams = [synthetic::dense_stream(pass, 0), synthetic::stream(pass, 0)];
        let Reference { cache, oracle } = &self.reference;
        let chosen = |strategy: &Strategy| allows(&self.args.strategy, strategy);
        let screened_under = Vec::from_iter(strategies(SYNTH, pass).filter(chosen));
        let input = |(index, numbers): (usize, std::ops::Range<u64>)| {
            let stream = &streams[usize::from(index % realistic_every == 1)];
            let key = format!("{screened_under:?} {}", hash(stream.module(numbers.clone())));
            let path = cache.entry(format!("{SYNTH}/{index}.{pass}.mir"), &key, |draft| {
                let mut mir = synthetic::batch(oracle, stream, pass, numbers)?;
                for &strategy in &screened_under {
                    let job = Job::new(pass, strategy);
                    let screened = screen(oracle, &job, &mir)?;
                    screened.ensure_valid()?;
                    // Where LLVM survives such a fault, its result is arbitrary.
                    let garbled = job.foreseen_crashes(self.lab, &screened.mir)?;
                    mir = stub(&screened.mir, |name| garbled.iter().any(|it| it == name));
                }
                Ok(fs::write(draft, mir)?)
            })?;
            Ok(Input { path, pass })
        };
        synthetic::batches(functions).into_par_iter().enumerate().map(input).collect()
    }
}
