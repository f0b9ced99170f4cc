//! Measures the whole back end on a program's bitcode, or on a sample of its functions.

use gisel_combiner::Stage;
use gisel_cost::{CostModel, Difference};
use gisel_files::Result;
use gisel_llvm::{Account, Compile, Gauge, Oracle, SLOTS};
use rayon::prelude::*;

use super::census::{Entry, Work, census};
use super::sample::Sample;
use super::{Budget, Combiners, ConfirmedCompile, ConfirmedPass, Interval};
use crate::bridge::{Bridge, inexpressible};
use crate::comparison::Row;
use crate::corpus::llvm_pass;
use crate::measurement::Counts;
use crate::oracle_table::{output_flags, stock};
use crate::program::Program;
use crate::setup::Setup;
use crate::work::Merge;

/// A sample is compiled without its neighbours, at other addresses. This is allowed for that, as a
/// share of the change and in percentage points.
const SAMPLE_BIAS: (f64, f64) = (0.02, 0.01);

/// The share of a predicted change that is allowed where the model does not know its error.
const USUAL_MODEL_ERROR: f64 = 0.1;

/// One row of a comparison, all of whose units have bitcode.
pub(super) struct Whole<'a> {
    pub oracle: &'a Oracle,
    pub gauge: Gauge,
    pub program: &'a Program,
    pub bridges: &'a [Bridge<'a>],
    pub setups: [&'a Setup; 2],
    pub row: &'a Row,
}

/// What was measured, by the position of a function among `entries`.
struct Readings {
    entries: Vec<Entry>,
    /// `None` if all were measured. They then share slot 1.
    sample: Option<Sample>,
    slots: Vec<usize>,
    accounts: [Vec<Account>; 2],
}

impl Whole<'_> {
    /// `None` for a program without functions.
    pub fn measure(
        &self,
        model: &CostModel,
        budget: Budget,
    ) -> Result<Option<(ConfirmedCompile, Vec<ConfirmedPass>)>> {
        let mut entries = census(self.program, self.setups, model)?;
        entries.retain(|it| {
            self.bridges[it.unit].loops.iter().all(|cycle| {
                cycle.function != it.name || cycle.source != self.program.units[it.unit].name
            })
        });
        if entries.is_empty() {
            return Ok(None);
        }
        let members: Vec<_> = entries.iter().map(|entry| entry.member).collect();
        let affordable = budget.code(self.gauge, self.program.level);
        let sample = (members.iter().map(|it| it.size).sum::<f64>() > affordable)
            .then(|| Sample::choose(&members, affordable, SLOTS - 1));
        let mut slots = vec![usize::from(sample.is_none()); entries.len()];
        sample.iter().flat_map(Sample::chosen).zip(1..).for_each(|(it, slot)| slots[it] = slot);

        let stages = Program::stages(std::slice::from_ref(self.program));
        let is_expressible = self.setups.iter().all(|it| inexpressible(it, &stages).is_none());
        let side = |side: usize| {
            let compiles =
                self.compiles(side, &entries, &slots, sample.is_some(), is_expressible)?;
            Ok::<_, gisel_files::Error>(self.oracle.meter(&compiles, self.gauge)?)
        };
        let (old, new) = rayon::join(|| side(0), || side(1));
        let readings = Readings { accounts: [old?, new?], entries, sample, slots };
        let passes =
            stages.iter().filter(|_| is_expressible).map(|it| self.pass(*it, &stages, &readings));
        Ok(Some((self.compile(&readings, &stages, is_expressible), passes.collect::<Result<_>>()?)))
    }

    /// A compile for each unit that has a function to measure.
    fn compiles(
        &self,
        side: usize,
        entries: &[Entry],
        slots: &[usize],
        is_sample: bool,
        is_expressible: bool,
    ) -> Result<Vec<Compile>> {
        let measured: Vec<_> = entries.iter().zip(slots).filter(|(_, slot)| **slot > 0).collect();
        let compile = |functions: &[(&Entry, &usize)]| {
            let (bridge, setup) = (self.bridges[functions[0].0.unit], self.setups[side]);
            let mut compile = bridge.nearest(setup)?;
            // Under Valgrind nothing would stop a loop for hours.
            self.oracle.report(&compile)?;
            compile.plan.slots =
                functions.iter().map(|(it, slot)| (it.name.clone(), **slot)).collect();
            if is_sample {
                let names: Vec<_> = functions.iter().map(|(entry, _)| &entry.name[..]).collect();
                compile.bitcode = self.oracle.extract(bridge.bitcode, &names)?;
            }
            if !is_expressible {
                bridge.follow(self.oracle, &mut compile, setup)?;
            }
            Ok(compile)
        };
        let compiles: Vec<_> =
            measured.par_chunk_by(|a, b| a.0.unit == b.0.unit).map(compile).collect();
        let mut compiles: Vec<Compile> = compiles.into_iter().collect::<Result<_>>()?;
        // What LLVM does only once must not be taken for part of a function that stands for many.
        let least = compiles.iter().min_by_key(|it| it.bitcode.metadata().map_or(0, |it| it.len()));
        if let Some(mut warm_up) = least.filter(|_| is_sample).cloned() {
            warm_up.plan.slots.clear();
            compiles.insert(0, warm_up);
        }
        Ok(compiles)
    }

    fn compile(
        &self,
        readings: &Readings,
        stages: &[Stage],
        is_expressible: bool,
    ) -> ConfirmedCompile {
        let inside = |it: &Account| {
            stages.iter().map(|stage| it.inside(llvm_pass(*stage)) as f64).sum::<f64>()
        };
        let predicted = |entry: &Entry| -> Option<f64> {
            let change =
                |[old, new]: [Work; 2]| Some(new.predicted? as f64 - old.predicted? as f64);
            stages.iter().map(|stage| change(entry.work(*stage))).sum()
        };
        let prediction: Option<f64> = readings.entries.iter().map(predicted).sum();
        let combiners = match (is_expressible, prediction) {
            (true, _) => Combiners::Measured,
            (false, Some(_)) => Combiners::Predicted,
            (false, None) => Combiners::LeftOut,
        };
        // What the model prices is added at the end.
        let cost = |it: &Account| it.total() as f64 - if is_expressible { 0.0 } else { inside(it) };
        let guide = |it: &Entry| predicted(it).filter(|_| is_expressible).unwrap_or(0.0);
        let priced = prediction.filter(|_| !is_expressible).unwrap_or(0.0);

        let old = readings.total(|[old, _]| old.total() as f64, |_| 0.0).0;
        let (difference, error) = readings.total(|[old, new]| cost(new) - cost(old), guide);
        let ratio = (difference + priced) / old;
        // The two estimates err together.
        let spread = readings
            .total(|[old, new]| cost(new) - cost(old) - ratio * old.total() as f64, guide)
            .1;

        let volatility = old * readings.sample.as_ref().map_or(0.0, |sample| sample.volatility);
        let [error, spread] = [error, spread].map(|it| it.hypot(volatility));

        let old_predicted = self.row.old.predicted_instructions;
        let model_error = self.row.change.predicted_instructions.and_then(|it| it.error);
        let model_error =
            model_error.zip(old_predicted).map(|(points, of)| points / 100.0 * of as f64);
        let priced_error = if combiners == Combiners::Predicted { model_error } else { Some(0.0) };
        let share = |difference: f64, error: f64, of: f64| {
            let percent = 100.0 * difference / of;
            let bias = readings
                .sample
                .as_ref()
                .map_or(0.0, |_| SAMPLE_BIAS.0 * percent.abs() + SAMPLE_BIAS.1);
            Interval {
                percent,
                error: priced_error.map(|priced| 100.0 * (error + priced) / of + bias),
            }
        };
        let of_whole = |all: u64| share(difference + priced, error, all as f64);
        let (in_combiners, their_error) =
            readings.total(|[old, new]| inside(new) - inside(old), guide);
        let of_combiners =
            prediction.map(|instructions| Difference { instructions, error: model_error });
        let of_all = of_combiners.map(|it| it.plus(self.row.later_passes));
        let refutes = |predicted: Option<Difference>, measured: f64, error: f64| {
            predicted.is_some_and(|Difference { instructions, error: own_error }| {
                let usual = USUAL_MODEL_ERROR * instructions.abs()
                    + self.row.later_passes.error.unwrap_or(0.0);
                let own_error = own_error.unwrap_or(usual);
                (measured - instructions).abs() > error + own_error + SAMPLE_BIAS.1 / 100.0 * old
            })
        };
        ConfirmedCompile {
            input: self.row.input.clone(),
            level: self.row.level,
            gauge: self.gauge,
            functions: Some([
                readings.slots.iter().filter(|it| **it > 0).count(),
                readings.entries.len(),
            ]),
            files: None,
            combiners,
            instructions: [old, old + difference + priced].map(|it| it.round() as u64),
            code_generation: share(difference + priced, spread, old),
            whole_compile: self.row.compile_instructions.map(of_whole),
            estimated_whole_compile: self.row.estimated_compile_instructions.map(of_whole),
            predicted: of_all.map(|it| Interval {
                percent: 100.0 * it.instructions / old,
                error: it.error.map(|it| 100.0 * it / old),
            }),
            refutes_prediction: refutes(of_all, difference + priced, error),
            refutes_combiners: is_expressible && refutes(of_combiners, in_combiners, their_error),
        }
    }

    fn pass(&self, stage: Stage, stages: &[Stage], readings: &Readings) -> Result<ConfirmedPass> {
        let measured = [0, 1].map(|side| {
            let predicted = |it: &Entry| it.work(stage)[side].predicted.unwrap_or(0) as f64;
            readings.total(|it| it[side].inside(llvm_pass(stage)) as f64, predicted).0.round()
                as u64
        });
        // The counts are of the files that have a measured function.
        let mut units: Vec<_> = readings
            .entries
            .iter()
            .zip(&readings.slots)
            .filter(|it| *it.1 > 0)
            .map(|it| it.0.unit)
            .collect();
        units.dedup();
        let (mut counts, mut has_other_input) = ([[Counts::default(); 2]; 2], false);
        for (side, setup) in self.setups.into_iter().enumerate() {
            let [llvms, ours] = &mut counts;
            for &unit in &units {
                let report = self.oracle.report(&self.bridges[unit].nearest(setup)?)?;
                llvms[side].absorb(Counts::of_report(&report.pass(llvm_pass(stage))));
            }
            let entries =
                readings.entries.iter().filter(|it| units.binary_search(&it.unit).is_ok());
            entries.for_each(|entry| ours[side].absorb(entry.work(stage)[side].counts));
            // After a pass that has changed, LLVM's input is no longer the one that the lab counts on.
            for &earlier in stages.iter().take_while(|it| **it != stage) {
                if output_flags(setup.pass(earlier))? != output_flags(&stock(earlier))? {
                    (ours[side], has_other_input) = (llvms[side], true);
                }
            }
        }
        let pass = ConfirmedPass::new(self.row, stage, measured, readings.sample.is_some(), counts);
        Ok(ConfirmedPass { has_other_input, ..pass })
    }
}

impl Readings {
    /// The total of what is `measured` in both sides' accounts, and half the width of its interval.
    fn total(
        &self,
        measured: impl Fn([&Account; 2]) -> f64,
        predicted: impl Fn(&Entry) -> f64,
    ) -> (f64, f64) {
        let of_slot = |slot: usize| measured([&self.accounts[0][slot], &self.accounts[1][slot]]);
        let Some(sample) = &self.sample else { return (of_slot(1), 0.0) };
        let total = sample.total(|it| of_slot(self.slots[it]), |it| predicted(&self.entries[it]));
        (total.value, total.error)
    }
}
