//! What the rules do to each program, as real LLVM measures it.

use gisel_experiment::{
    Budget, Catalog, Comparison, Confirmation, Interval, Program, Row, Setup, measure,
    measure_size, percent,
};
use gisel_files::{Error, Result};
use gisel_report::Document;
use gisel_report::table::{change, decimals, grouped, signed};
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Figures {
    input: String,
    level: u8,
    functions: usize,
    /// Counted: those whose live code differs.
    functions_changed: usize,
    /// Measured, without the rules and with them.
    text_bytes: Option<[u64; 2]>,
    /// Measured, inside the combiners.
    combiner_instructions: Option<[u64; 2]>,
    /// Measured changes, which need bitcode.
    code_generation: Option<Interval>,
    whole_compile: Option<Interval>,
    /// Whether instructions are estimated from some of the functions.
    sampled: bool,
}

impl Figures {
    /// One for each program, and what could not be measured.
    pub fn measure(
        programs: &[Program],
        setups: [&Setup; 2],
        catalog: &Catalog,
        budget: Budget,
    ) -> Result<(Vec<Self>, Vec<String>)> {
        let mut sides = measure(programs, &setups, catalog.cost_model())?;
        measure_size(programs, &setups, &mut sides)?;
        let (new, old) = (sides.remove(1), sides.remove(0));
        let mut notes = Vec::from_iter(
            new.programs.iter().flat_map(|it| it.loops.first()).map(ToString::to_string),
        );
        let comparison = Comparison::new(old, new)?;
        // The other answers stand without Valgrind.
        let confirmed = match Confirmation::measure(
            programs,
            setups,
            &comparison,
            catalog.cost_model(),
            budget,
        ) {
            Err(Error::Tool(error)) => Confirmation {
                unconfirmed: vec![gisel_llvm::brief(&error)],
                ..Confirmation::default()
            },
            confirmed => confirmed?,
        };
        notes.extend(confirmed.unconfirmed.iter().map(|why| format!("Not measured: {why}")));
        Ok((comparison.rows().iter().map(|row| Self::new(row, &confirmed)).collect(), notes))
    }

    fn new(row: &Row, confirmed: &Confirmation) -> Self {
        let is_own = |input: &String, level| (input, level) == (&row.input, row.level);
        let compile = confirmed.compiles.iter().find(|it| is_own(&it.input, it.level));
        let passes =
            Vec::from_iter(confirmed.passes.iter().filter(|it| is_own(&it.input, it.level)));
        let sizes =
            row.old.text_bytes.zip(row.new.text_bytes).filter(|_| row.change.text_bytes.is_some());
        Self {
            input: row.input.clone(),
            level: row.level,
            functions: row.functions,
            functions_changed: row.live_functions_changed,
            text_bytes: sizes.map(Into::into),
            combiner_instructions: (!passes.is_empty()).then(|| {
                [0, 1].map(|side| passes.iter().map(|it| it.measured_instructions[side]).sum())
            }),
            code_generation: compile.map(|it| it.code_generation),
            whole_compile: compile.and_then(|it| it.whole_compile),
            sampled: passes.iter().any(|it| it.sampled),
        }
    }

    /// Adds the table of `all`, and what its columns mean.
    pub fn tabulate(all: &[Self], document: &mut Document) {
        let interval = |it: Option<Interval>| match it {
            Some(Interval { percent, error: Some(error) }) if error > 0.0 => {
                format!("{} ±{error:.*}", change(Some(percent)), decimals(percent))
            }
            it => it.map(|it| change(Some(it.percent))).unwrap_or_default(),
        };
        let share = |pair: Option<[u64; 2]>| {
            pair.map(|[old, new]| change(percent(old, new))).unwrap_or_default()
        };
        let line = |it: &Self| {
            vec![
                format!("{} -O{}", it.input, it.level),
                format!(
                    "{} of {}",
                    grouped(it.functions_changed as u64),
                    grouped(it.functions as u64)
                ),
                it.text_bytes.map(|[old, new]| signed(new as i64 - old as i64)).unwrap_or_default(),
                share(it.text_bytes),
                interval(it.whole_compile),
                interval(it.code_generation),
                share(it.combiner_instructions.filter(|_| it.code_generation.is_none())),
            ]
        };
        let header = [
            "program",
            "functions changed",
            "bytes",
            "size",
            "whole compile",
            "code generation",
            "combiner",
        ];
        document.table(&header, 1, all.iter().map(line));
        if !all.is_empty() {
            let sampled =
                if all.iter().any(|it| it.sampled) { ", on a sample of the functions" } else { "" };
            document.paragraph(format!(
                "Functions are counted. Bytes of code are measured in LLVM with the rules compiled in, and so are the \
                 instructions that it executes{sampled}."
            ));
        }
    }
}
