//! What several setups make of one file, with no run whose result is known.
//!
//! The cache has two entries for a file under a setup. While all setups have their totals there,
//! the file is only hashed. Otherwise it is opened, and a function's result comes from the other
//! entry, or from the first setup if the difference cannot reach it, or else from a run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use gisel_combiner::{Reach, Stage};
use gisel_cost::PassWork;
use gisel_files::Result;
use gisel_llvm::cache::hash;
use gisel_subtarget::{QUERIES_PER_FUNCTION, Unit};
use serde::{Deserialize, Serialize};

use crate::builtin::ORIGINALS;
use crate::kept::Kept;
use crate::llc::target_flags;
use crate::measurement::Loop;
use crate::mir_file::Outline;
use crate::outcome::Outcome;
use crate::program::MirInput;
use crate::setup::Setup;
use crate::walk::{InputFile, OpenFile, Subject};
use crate::work::{Merge, WorkByPass};

const TOTALS: &str = "totals";
const RUNS: &str = "runs";

/// The setups of an experiment.
pub(crate) struct Sides<'a> {
    setups: &'a [&'a Setup],
    /// For each setup, by stage.
    passes: Vec<BTreeMap<&'static str, PassFacts>>,
}

struct PassFacts {
    /// A hash of the pass, if its results may be kept.
    identity: Option<String>,
    /// How it differs from the first setup's.
    reach: OnceLock<Option<Reach>>,
}

/// What all setups made of one file.
pub(crate) struct FileRuns {
    /// Of its text.
    pub digest: u64,
    /// The flags of `llc` that describe its target.
    pub target: Vec<String>,
    /// Its subtarget queries, if they have to be modelled.
    pub queries: Option<Unit>,
    /// One for each setup.
    pub sides: Vec<Totals>,
}

/// What one setup made of the functions of a file.
#[derive(Default)]
pub(crate) struct Totals {
    pub work: WorkByPass,
    pub functions: Vec<(String, Outcome)>,
    pub loops: Vec<Loop>,
}

/// The same in the cache, with all else that is wanted of the file.
#[derive(Serialize, Deserialize)]
struct KeptTotals {
    work: Vec<PassWork>,
    functions: Vec<(String, Outcome)>,
    target: Vec<String>,
    outline: Outline,
}

/// What one setup made of one function.
type Run = std::result::Result<(WorkByPass, Outcome), Loop>;

impl<'a> Sides<'a> {
    /// For files whose passes are among `stages`.
    pub fn new(setups: &'a [&'a Setup], stages: &[Stage]) -> Self {
        let facts = |setup: &Setup, stage| PassFacts {
            identity: setup.pass(stage).identity(&ORIGINALS).map(hash),
            reach: OnceLock::new(),
        };
        let of_setup =
            |setup: &&Setup| stages.iter().map(|it| (it.key(), facts(setup, *it))).collect();
        Self { setups, passes: setups.iter().map(of_setup).collect() }
    }

    /// A function on which any setup loops is left out for all of them.
    pub fn run(&self, file: &InputFile<'_>) -> Result<FileRuns> {
        match self.recall(file) {
            Some(known) => {
                file.pass_over();
                Ok(known)
            }
            None => file.open(|open| self.run_functions(open, file.lacks_queries())),
        }
    }

    /// All that decides what the setup `side` makes of the text with this `digest`.
    fn key(&self, side: usize, input: &MirInput, digest: u64) -> Option<String> {
        let MirInput { text: _, stages, is_pass_guessed, target } = input;
        let passes = stages.iter().map(|stage| self.passes[side][stage.key()].identity.as_ref());
        let passes: Vec<_> = passes.collect::<Option<_>>()?;
        Some(format!("{:?}", (digest, passes, is_pass_guessed, target)))
    }

    fn recall(&self, file: &InputFile<'_>) -> Option<FileRuns> {
        let (cache, input, sides) = (file.cache()?, file.input, 0..self.setups.len());
        sides.clone().try_for_each(|side| self.key(side, input, 0).map(drop))?;
        let digest = input.text.digest_of_file()?;
        let load = |side| -> Option<KeptTotals> {
            postcard::from_bytes(&cache.load(TOTALS, &self.key(side, input, digest)?)?).ok()
        };
        let kept: Vec<_> = sides.map(load).collect::<Option<_>>()?;
        let KeptTotals { target, outline, .. } = kept.first()?;
        let queries = || outline.modelled_queries(&input.target, QUERIES_PER_FUNCTION);
        let (target, queries) = (target.clone(), file.lacks_queries().then(queries));
        let totals = |KeptTotals { work, functions, .. }| Totals {
            work: by_pass(input, work),
            functions,
            loops: Vec::new(),
        };
        Some(FileRuns { digest, target, queries, sides: kept.into_iter().map(totals).collect() })
    }

    fn run_functions(&self, file: &OpenFile<'_>, lacks_queries: bool) -> Result<FileRuns> {
        let sides = 0..self.setups.len();
        let keys = Vec::from_iter(sides.clone().map(|it| self.key(it, file.input, file.digest)));
        let kept = Vec::from_iter(keys.iter().map(|key| {
            Some(Kept::new(file.cache?, RUNS, key.clone()?, file.mir.functions().len()))
        }));
        let mut totals = file.fold_entries(|totals: &mut BTreeMap<usize, Totals>, index| {
            let runs = self.run_function(file, index, &kept)?;
            let any_loop = runs.iter().find_map(|run| run.as_ref().err()).cloned();
            for (side, run) in runs.into_iter().enumerate() {
                let total = totals.entry(side).or_default();
                match (run, &any_loop) {
                    (Err(own), _) => total.loops.push(own),
                    (Ok(_), Some(other)) => total.loops.push(other.clone()),
                    (Ok((work, outcome)), None) => {
                        total.work.absorb(work);
                        total.functions.push((file.mir.functions()[index].name().into(), outcome));
                    }
                }
            }
            Ok(())
        })?;
        kept.iter().flatten().for_each(Kept::save);
        let runs = FileRuns {
            digest: file.digest,
            target: target_flags(&file.mir.target()),
            queries: lacks_queries.then(|| file.mir.modelled_queries(QUERIES_PER_FUNCTION)),
            sides: sides.map(|side| totals.remove(&side).unwrap_or_default()).collect(),
        };
        keep_totals(file, &runs, &keys);
        Ok(runs)
    }

    /// A run for each setup, or none for a function that the combiners skip.
    fn run_function(
        &self,
        file: &OpenFile<'_>,
        index: usize,
        kept: &[Option<Kept>],
    ) -> Result<Vec<Run>> {
        let (mut runs, mut subject) = (Vec::<Run>::new(), None::<Subject<'_>>);
        for (side, (setup, kept)) in self.setups.iter().zip(kept).enumerate() {
            let known = kept.as_ref().and_then(|it| postcard::from_bytes(it.get(index)?).ok());
            if let Some((work, outcome)) = known {
                runs.push(Ok((by_pass(file.input, work), outcome)));
                continue;
            }
            let run = match runs.first().and_then(|first| self.carry_over(first, side, file.input))
            {
                Some(run) => run,
                None => {
                    let subject = match &subject {
                        Some(subject) => subject,
                        None => subject.insert(file.subject(index)?),
                    };
                    if !subject.is_combinable() {
                        return Ok(Vec::new());
                    }
                    subject.combine(setup).map(|it| (it.work, Outcome::of(it.function)))
                }
            };
            if let (Some(kept), Ok((work, outcome))) = (kept, &run) {
                kept.add(index, to_bytes(&(Vec::from_iter(work.values()), outcome)));
            }
            runs.push(run);
        }
        subject.map_or(Ok(()), Subject::finish).map(|()| runs)
    }

    /// The run of the setup `side`, if it differs from the first setup in nothing that `first` met.
    fn carry_over(&self, first: &Run, side: usize, input: &MirInput) -> Option<Run> {
        let (work, outcome) = first.as_ref().ok()?;
        let carried = |stage: &Stage| {
            let between =
                || Reach::between(self.setups[0].pass(*stage), self.setups[side].pass(*stage));
            let reach = self.passes[side][stage.key()].reach.get_or_init(between).as_ref()?;
            let mut work = work.get(stage.key()).filter(|it| reach.misses(&it.counters))?.clone();
            reach.carry_over(&mut work.counters);
            Some((stage.key(), work))
        };
        Some(Ok((input.stages.iter().map(carried).collect::<Option<_>>()?, *outcome)))
    }
}

/// A file with a warning has to be opened each time, and totals with a loop depend on all setups.
fn keep_totals(file: &OpenFile<'_>, runs: &FileRuns, keys: &[Option<String>]) {
    let is_plain =
        file.mir.warnings().is_empty() && runs.sides.iter().all(|it| it.loops.is_empty());
    let Some(cache) = file.cache.filter(|_| is_plain) else { return };
    let Some(outline) = file.mir.outline() else { return };
    for (totals, key) in runs.sides.iter().zip(keys) {
        let Some(key) = key else { continue };
        let kept = KeptTotals {
            work: totals.work.values().cloned().collect(),
            functions: totals.functions.clone(),
            target: runs.target.clone(),
            outline: outline.clone(),
        };
        cache.store(TOTALS, key, to_bytes(&kept));
    }
}

fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("every table knows its length")
}

/// Gives the values of a [`WorkByPass`] their keys again.
fn by_pass(input: &MirInput, work: Vec<PassWork>) -> WorkByPass {
    let keys = BTreeSet::from_iter(input.stages.iter().map(|stage| stage.key()));
    keys.into_iter().zip(work).collect()
}

impl Merge for Totals {
    fn absorb(&mut self, next: Self) {
        self.work.absorb(next.work);
        self.functions.absorb(next.functions);
        self.loops.absorb(next.loops);
    }
}
