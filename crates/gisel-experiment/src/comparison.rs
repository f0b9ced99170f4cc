//! Two measurements of the same programs, set side by side.

use std::collections::HashSet;

use gisel_cost::Difference;
use gisel_files::{Error, Result};
use serde::Serialize;

use crate::cache::CacheResult;
use crate::change::Change;
use crate::later;
use crate::measurement::{
    Counts, FileResult, Loop, Measurement, PassResult, ProgramResult, SizeGaps,
};
use crate::outcome::Outcome;

/// An old and a new measurement, whose programs correspond.
#[derive(Clone, Debug)]
pub struct Comparison {
    old: Measurement,
    new: Measurement,
}

/// One program under both configurations.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// The program's name.
    pub input: String,
    /// Its `-O` level.
    pub level: u8,
    /// The measured instructions of its whole compile by LLVM 22.
    pub compile_instructions: Option<u64>,
    /// The same from the size of its code, if they were not measured.
    pub estimated_compile_instructions: Option<u64>,
    /// The functions that the figures cover.
    pub functions: usize,
    /// Those whose body differs after some pass, beyond the numbers of its registers.
    pub functions_changed: usize,
    /// Those that still differ without their dead code and debug information.
    pub live_functions_changed: usize,
    /// The live code after each run of passes that fed each other.
    pub live_code: Vec<LiveInstrs>,
    /// What the size cannot show, if it was measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size_gaps: Option<SizeGaps>,
    /// The figures of the old configuration.
    pub old: Figures,
    /// The figures of the new one.
    pub new: Figures,
    /// The predicted difference in the passes that follow the combiners, in instructions.
    pub later_passes: Difference,
    /// The functions that only one side loops on.
    pub one_sided_loops: OneSidedLoops,
    /// How they differ. Nothing is known if one side loops where the other does not: the functions
    /// that are left would be those that its change does least to.
    pub change: Change,
}

/// The instructions that some passes leave, without dead and debug ones.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LiveInstrs {
    /// Their keys, as in `pre,post`.
    pub passes: String,
    /// On the old side and the new one.
    pub instrs: [u64; 2],
}

/// How many functions one side does not settle on, though the other does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OneSidedLoops {
    /// Those that the old side loops on.
    pub old: usize,
    /// Those that the new side loops on.
    pub new: usize,
}

impl OneSidedLoops {
    /// Whether there are any.
    pub fn any(self) -> bool {
        self != Self::default()
    }
}

/// One side of a [`Row`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Figures {
    /// The work of all passes.
    #[serde(flatten)]
    pub counts: Counts,
    /// The instructions that they leave, without dead and debug ones.
    pub live_instrs_out: u64,
    /// What LLVM would execute in `Combiner::combineMachineInstrs`.
    pub predicted_instructions: Option<u64>,
    /// The error of that, as a fraction of it.
    pub prediction_error: Option<f64>,
    /// The measured executable bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text_bytes: Option<u64>,
    /// Each pass.
    pub passes: Vec<PassResult>,
    /// The subtarget cache.
    pub cache: CacheResult,
}

impl Comparison {
    /// Pairs the programs of `old` and `new`, which must have had the same input.
    pub fn new(mut old: Measurement, mut new: Measurement) -> Result<Self> {
        const LACKING: &str = "a saved result lacks it";
        let refuse = |ProgramResult { name, level, .. }: &ProgramResult, problem: &str| {
            Error::Input(format!("cannot compare {name} at -O{level}: {problem}"))
        };
        let mut unpaired = std::mem::take(&mut old.programs);
        for program in &new.programs {
            let position = unpaired
                .iter()
                .position(|it| (&it.name, it.level) == (&program.name, program.level));
            let partner = unpaired.swap_remove(position.ok_or_else(|| refuse(program, LACKING))?);
            if let Some(problem) = mismatch(&partner, program) {
                return Err(refuse(program, &problem));
            }
            old.programs.push(partner);
        }
        if let Some(program) = unpaired.first() {
            return Err(refuse(program, LACKING));
        }
        old.distrust_prices_unlike(&new);
        new.distrust_prices_unlike(&old);
        Ok(Self { old, new })
    }

    /// The old side and the new one.
    pub fn sides(&self) -> [&Measurement; 2] {
        [&self.old, &self.new]
    }

    /// A row for each program.
    pub fn rows(&self) -> Vec<Row> {
        let same_switches = self.old.switches == self.new.switches;
        let row = |(old, new)| Row::new(old, new, same_switches, self.one_sided_loops(old, new));
        self.pairs().map(row).collect()
    }

    fn one_sided_loops(&self, old: &ProgramResult, new: &ProgramResult) -> OneSidedLoops {
        let count = |wanted: [bool; 2]| {
            let is_wanted = |(on_old, on_new): &(&Loop, &Loop)| {
                // Where both sides looped, version 1 named the old one alone.
                let new_loops = on_new.config == self.new.config || new.basis.is_none();
                [on_old.config == self.old.config, new_loops] == wanted
            };
            let loops = old.loops.iter().zip(&new.loops).filter(is_wanted);
            loops.map(|(it, _)| (&it.source, &it.function)).collect::<HashSet<_>>().len()
        };
        OneSidedLoops { old: count([true, false]), new: count([false, true]) }
    }

    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&ProgramResult, &ProgramResult)> {
        self.old.programs.iter().zip(&self.new.programs)
    }
}

/// Why the figures of a saved program cannot stand beside those of another run.
fn mismatch<'a>(old: &'a ProgramResult, new: &'a ProgramResult) -> Option<String> {
    fn names(file: &FileResult) -> impl Iterator<Item = &String> {
        file.functions.iter().map(|(name, _)| name)
    }
    fn unfinished(gaps: &SizeGaps) -> impl Iterator<Item = &String> {
        gaps.unfinished_files.iter().map(|(name, _)| name)
    }
    let all_files = |is_same: fn(&FileResult, &FileResult) -> bool| {
        old.files.iter().zip(&new.files).all(|(old, new)| is_same(old, new))
    };
    let mut bases = old.basis.iter().zip(&new.basis);
    let mut gaps = old.size_gaps.iter().zip(&new.size_gaps);
    if old.files.len() != new.files.len() || !all_files(|old, new| old.passes == new.passes) {
        Some("the saved result is of other passes or other files".into())
    } else if !all_files(|old, new| old.input == new.input)
        || old.cache.queries != new.cache.queries
    {
        Some("the input has changed since the result was saved".into())
    } else if let Some(problem) = bases.find_map(|(old, new)| old.mismatch(new)) {
        Some(problem)
    } else if !all_files(|old, new| names(old).eq(names(new))) {
        let only_in = |ours: &'a ProgramResult, theirs: &ProgramResult| {
            let is_shared =
                |it: &Loop| theirs.loops.iter().any(|other| other.function == it.function);
            ours.loops.iter().find(|it| !is_shared(it))
        };
        let example = only_in(new, old).or(only_in(old, new)).map(|it| format!(" ({it})"));
        Some(format!(
            "the two runs loop on different functions{}; run both configurations in one command",
            example.unwrap_or_default()
        ))
    } else if gaps.clone().any(|(old, new)| !unfinished(old).eq(unfinished(new))) {
        Some("llc could not finish the same files in both runs".into())
    } else if gaps.any(|(old, new)| old.direct_files != new.direct_files) {
        Some("the saved size is of a compile that was resumed from MIR: save it again".into())
    } else {
        None
    }
}

/// Each function of each file, with its old and new outcome.
pub(crate) fn outcomes<'a>(
    old: &'a ProgramResult,
    new: &'a ProgramResult,
) -> impl Iterator<Item = (&'a FileResult, &'a str, [Outcome; 2])> {
    old.files.iter().zip(&new.files).flat_map(|(old, file)| {
        let functions = old.functions.iter().zip(&file.functions);
        functions.map(move |((_, old), (name, new))| (file, name.as_str(), [*old, *new]))
    })
}

fn live_code(old: &ProgramResult, new: &ProgramResult) -> Vec<LiveInstrs> {
    let mut all = Vec::<LiveInstrs>::new();
    for (file, _, outcomes) in outcomes(old, new) {
        let position = all.iter().position(|it| it.passes == file.passes).unwrap_or_else(|| {
            all.push(LiveInstrs { passes: file.passes.clone(), instrs: [0, 0] });
            all.len() - 1
        });
        let sums = all[position].instrs.iter_mut();
        sums.zip(outcomes).for_each(|(sum, outcome)| *sum += u64::from(outcome.live.instrs));
    }
    all
}

impl Row {
    fn new(
        old: &ProgramResult,
        new: &ProgramResult,
        same_switches: bool,
        one_sided_loops: OneSidedLoops,
    ) -> Self {
        // A function of a corpus has an outcome for each pass, and counts once.
        let count = |counts: fn([Outcome; 2]) -> bool| {
            let counted = outcomes(old, new).filter(|(.., pair)| counts(*pair));
            counted.map(|(file, name, _)| (file.unit, name)).collect::<HashSet<_>>().len()
        };
        Self {
            input: new.name.clone(),
            level: new.level,
            compile_instructions: new.compile_instructions,
            estimated_compile_instructions: new.estimated_compile_instructions,
            functions: new.functions(),
            functions_changed: count(|[old, new]| old.body != new.body),
            live_functions_changed: count(|[old, new]| old.live != new.live),
            live_code: live_code(old, new),
            size_gaps: new.size_gaps.clone().filter(|_| old.size_gaps.is_some()),
            old: Figures::new(old),
            new: Figures::new(new),
            later_passes: later::difference(old, new),
            one_sided_loops,
            change: match one_sided_loops.any() {
                true => Change::default(),
                false => Change::between(old, new, same_switches),
            },
        }
    }
}

impl Figures {
    fn new(program: &ProgramResult) -> Self {
        let prediction = program.prediction();
        Self {
            counts: program.counts(),
            live_instrs_out: program.live_instrs_out(),
            predicted_instructions: prediction.map(|it| it.instructions),
            prediction_error: prediction.and_then(|it| it.error),
            text_bytes: program.text_bytes,
            passes: program.passes.clone(),
            cache: program.cache.clone(),
        }
    }
}
