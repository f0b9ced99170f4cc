//! Measures the combiners in the oracle.

use std::path::Path;

use gisel_aarch64::PASSES;
use gisel_combiner::{Pass, RuleId, Screening};
use gisel_files::Result;
use gisel_llvm::cache::Cache;
use gisel_llvm::{Oracle, PassReport, Tool};
use serde::Serialize;

use super::{Confirmation, ask_each};
use crate::comparison::Comparison;
use crate::corpus::llvm_pass;
use crate::llc::disable_flag;
use crate::measurement::{Counts, ProgramResult};
use crate::program::Program;
use crate::setup::Setup;

/// One pass over one program. Each pair is the old side and the new one.
#[derive(Clone, Debug, Serialize)]
pub struct ConfirmedPass {
    /// The program's name.
    pub input: String,
    /// Its `-O` level.
    pub level: u8,
    /// `o0`, `pre` or `post`.
    pub pass: String,
    /// Callgrind's count inside `Combiner::combineMachineInstrs`.
    pub measured_instructions: [u64; 2],
    /// The cost model's figure for the same.
    pub predicted_instructions: [Option<u64>; 2],
    /// The oracle's counts.
    pub counts: [Counts; 2],
    /// The counters in which the lab differs from the oracle, on either side.
    pub differing_counters: Vec<&'static str>,
}

/// The flags that make the oracle run `pass`, or what it lacks.
pub(super) fn oracle_flags(pass: &Pass) -> std::result::Result<Vec<String>, &'static str> {
    let stock =
        PASSES.iter().find(|it| it.stage == pass.stage).expect("each stage has a pass").build();
    let names = |pass: &Pass| pass.rules.rules().iter().map(|rule| rule.name()).collect::<Vec<_>>();
    if pass.requeue.is_some() {
        return Err("its requeue policy");
    } else if pass.screening != Screening::None {
        return Err("its screening of rules");
    } else if names(pass) != names(&stock) {
        return Err("its rules");
    }
    let off = pass
        .rules
        .iter()
        .map(|(id, _)| id)
        .filter(|id| matches!(id, RuleId::Table(_)) && !pass.rules.is_enabled(*id));
    let off = off.map(|id| id.to_string()).collect::<Vec<_>>().join(",");
    let strategy = format!("-strategy={}:{}", pass.stage.key(), pass.strategy);
    Ok([strategy]
        .into_iter()
        .chain((!off.is_empty()).then(|| disable_flag(stock.name, &off)))
        .collect())
}

pub(super) fn confirm(
    programs: &[Program],
    setups: [&Setup; 2],
    comparison: &Comparison,
    confirmation: &mut Confirmation,
) -> Result<()> {
    for stage in Program::stages(programs) {
        let key = stage.key();
        let sides = setups.map(|setup| {
            oracle_flags(setup.pass(stage))
                .map_err(|what| format!("{key} under {}: LLVM 22 lacks {what}", setup.config))
        });
        let [Ok(old), Ok(new)] = &sides else {
            confirmation.unconfirmed.extend(sides.into_iter().filter_map(|side| side.err()));
            continue;
        };
        Tool::Valgrind.path()?;
        let cache = Cache::open()?;
        let oracle = Oracle::new(&cache)?;
        let pass = llvm_pass(stage);
        for (program, results) in programs.iter().zip(comparison.pairs()) {
            let what = format!("{key} on {}", program.name);
            let inputs = program
                .units
                .iter()
                .flat_map(|unit| unit.mir.iter().map(move |input| (unit, input)));
            let inputs: Vec<_> =
                inputs.filter(|(_, input)| input.stages.contains(&stage)).collect();
            if inputs.is_empty() {
                continue;
            } else if inputs.iter().any(|(_, input)| input.stages.len() > 1) {
                confirmation
                    .unconfirmed
                    .push(format!("{what}: the oracle measures one pass on a file at a time"));
                continue;
            }
            let answers = ask_each(program, &inputs, &cache, |_, _, flags, mir: &Path| {
                let side = |own: &[String]| -> Result<_> {
                    let flags = [flags, own].concat();
                    Ok((oracle.counts(pass, &flags, mir)?, oracle.instructions(pass, &flags, mir)?))
                };
                let (old, new) = rayon::join(|| side(old), || side(new));
                Ok([old?, new?])
            });
            if let Some(answers) = confirmation.unless_failed(&what, answers)? {
                confirmation.passes.push(ConfirmedPass::new(key, results.into(), &answers));
            }
        }
    }
    Ok(())
}

impl ConfirmedPass {
    fn new(key: &str, results: [&ProgramResult; 2], answers: &[[(PassReport, u64); 2]]) -> Self {
        let ours = results.map(|result| result.passes.iter().find(|pass| pass.pass == key));
        let counts = [0, 1].map(|side| {
            let mut total = PassReport::default();
            answers.iter().for_each(|answer| total += &answer[side].0);
            let gisel_llvm::Counts { rounds, visits, rule_attempts, combines, .. } = total.counts;
            let PassReport { instrs_in, instrs_out, .. } = total;
            Counts {
                instrs_in,
                instrs_out,
                rounds,
                visits,
                rule_attempts,
                combines,
                ..Counts::default()
            }
        });
        let our_counts = ours.map(|pass| pass.map(|it| it.counts).unwrap_or_default());
        let differs = |counter: fn(Counts) -> u64| counts.map(counter) != our_counts.map(counter);
        let counters = [
            ("rounds", differs(|it| it.rounds)),
            ("visits", differs(|it| it.visits)),
            ("rule_attempts", differs(|it| it.rule_attempts)),
            ("combines", differs(|it| it.combines)),
        ];
        Self {
            input: results[1].name.clone(),
            level: results[1].level,
            pass: key.into(),
            measured_instructions: [0, 1].map(|side| answers.iter().map(|it| it[side].1).sum()),
            predicted_instructions: ours.map(|pass| Some(pass?.prediction?.instructions)),
            counts,
            differing_counters: counters.iter().filter(|it| it.1).map(|it| it.0).collect(),
        }
    }
}
