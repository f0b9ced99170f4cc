//! What a reviewer reads first: the result in a sentence, and the table that upstream knows.

use gisel_experiment::{Combiners, Interval, Row, geometric_mean};
use gisel_report::Document;
use gisel_report::table::{change, counted, grouped, with_error};

use super::report::Report;

/// What the instructions of the table are of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    WholeCompile,
    /// For an input that was never compiled from source.
    Combiners,
}

/// The instructions of one program.
#[derive(Clone, Copy)]
struct Figure {
    old: u64,
    change: Interval,
    is_measured: bool,
    /// Whether `old` is an estimate from the size of the code.
    is_rough: bool,
}

pub(super) fn add(report: &Report<'_>, document: &mut Document) {
    let has_code = Vec::from_iter(report.rows.iter().filter(|it| !it.new.passes.is_empty()));
    let is_compiled =
        |it: &&Row| it.compile_instructions.or(it.estimated_compile_instructions).is_some();
    let scope = match !has_code.is_empty() && has_code.iter().all(is_compiled) {
        true => Scope::WholeCompile,
        false => Scope::Combiners,
    };
    let (mut sentences, mut lines, mut all) = (Vec::new(), Vec::new(), Vec::new());
    for (mut rows, label, mean) in report.levels() {
        rows.retain(|row| !row.new.passes.is_empty());
        if rows.is_empty() || rows.iter().any(|row| row.one_sided_loops.any()) {
            continue;
        }
        let figures = Vec::from_iter(rows.iter().map(|row| Figure::of(report, row, scope)));
        let overall = Figure::mean(&figures);
        sentences.push(sentence(report, &rows, scope, overall, mean.text_bytes));
        lines.extend(rows.iter().zip(&figures).map(|(row, it)| line(report, row, *it)));
        if rows.len() > 1 {
            let (shown, size) = (overall.map(Figure::shown), change(mean.text_bytes));
            let cells = [&label, "", "", "", &shown.unwrap_or_default(), "", "", &size];
            lines.push(cells.map(String::from).into());
        }
        all.extend(figures.into_iter().flatten());
    }
    if !sentences.is_empty() {
        document.paragraph(sentences.join(" "));
    }
    if all.is_empty() && report.rows.iter().all(|row| row.change.text_bytes.is_none()) {
        return;
    }
    let header = [
        "program",
        "basis",
        "old instructions",
        "new instructions",
        "change",
        "old size",
        "new size",
        "size change",
    ];
    document.table(&header, 2, lines);
    document.paragraph(legend(report, scope, &all));
}

impl Figure {
    /// What LLVM measured, or else the prediction.
    fn of(report: &Report<'_>, row: &Row, scope: Scope) -> Option<Self> {
        let (old, predicted) = match scope {
            Scope::Combiners => (row.old.predicted_instructions, row.change.predicted_instructions),
            Scope::WholeCompile => (
                row.compile_instructions.or(row.estimated_compile_instructions),
                row.change.whole_compile.or(row.change.estimated_whole_compile),
            ),
        };
        let is_rough = scope == Scope::WholeCompile && row.compile_instructions.is_none();
        let measured = match scope {
            Scope::Combiners => measured_in_combiners(report, row),
            Scope::WholeCompile => old.zip(measured_in_all(report, row)),
        };
        let predicted = predicted.map(|it| Interval { percent: it.percent, error: it.error });
        let (old, change) = measured.or(old.zip(predicted))?;
        Some(Self { old, change, is_measured: measured.is_some(), is_rough })
    }

    fn mean(figures: &[Option<Self>]) -> Option<Self> {
        let change = Interval::geometric_mean(figures.iter().map(|it| Some((*it)?.change)))?;
        let mut all = figures.iter().flatten();
        let is_measured = all.clone().all(|it| it.is_measured);
        Some(Self { old: 0, change, is_measured, is_rough: all.any(|it| it.is_rough) })
    }

    fn rough(self) -> &'static str {
        if self.is_rough { "≈" } else { "" }
    }

    fn shown(self) -> String {
        let rough = if self.change.percent == 0.0 { "" } else { self.rough() };
        format!("{rough}{}", with_error(self.change.percent, self.change.error))
    }

    fn basis(self) -> &'static str {
        if self.is_measured { "measured" } else { "predicted" }
    }
}

/// The change of code generation, as a share of the whole compile.
fn measured_in_all(report: &Report<'_>, row: &Row) -> Option<Interval> {
    let is_all = |it: &&gisel_experiment::ConfirmedCompile| it.combiners == Combiners::Measured;
    let compile =
        report.compile_of(row).filter(is_all).filter(|_| row.old.cache == row.new.cache)?;
    compile.whole_compile.or(compile.estimated_whole_compile)
}

fn measured_in_combiners(report: &Report<'_>, row: &Row) -> Option<(u64, Interval)> {
    let passes = report.confirmed.iter().flat_map(|it| &it.passes);
    let passes = Vec::from_iter(passes.filter(|it| it.input == row.input && it.level == row.level));
    let [old, new] =
        [0, 1].map(|side| passes.iter().map(|it| it.measured_instructions[side]).sum());
    let percent =
        gisel_experiment::percent(old, new).filter(|_| passes.len() == row.new.passes.len())?;
    let error = passes.iter().all(|it| !it.sampled).then_some(0.0);
    Some((old, Interval { percent, error }))
}

fn line(report: &Report<'_>, row: &Row, figure: Option<Figure>) -> Vec<String> {
    let instructions = figure.map(|it| {
        let new = (it.old as f64 * (1.0 + it.change.percent / 100.0)).round() as u64;
        let [old, new] = [it.old, new].map(|count| format!("{}{}", it.rough(), grouped(count)));
        [it.basis().into(), old, new, it.shown()]
    });
    let sizes =
        row.old.text_bytes.zip(row.new.text_bytes).map(|it| <[_; 2]>::from(it).map(grouped));
    let cells = [report.label(row)].into_iter().chain(instructions.unwrap_or_default());
    cells.chain(sizes.unwrap_or_default()).chain([change(row.change.text_bytes)]).collect()
}

fn sentence(
    report: &Report<'_>,
    rows: &[&Row],
    scope: Scope,
    figure: Option<Figure>,
    size: Option<f64>,
) -> String {
    let what = match scope {
        Scope::WholeCompile => "the instructions of the whole compile",
        Scope::Combiners => "the instructions that LLVM's combiners execute",
    };
    let attempts = geometric_mean(rows.iter().filter_map(|row| row.change.rule_attempts));
    let work = match figure {
        Some(it) => format!("{what} by {} ({})", it.shown(), it.basis()),
        None => format!("the rules tried by {} (counted)", change(attempts.or(Some(0.0)))),
    };
    let size = size.map(|it| format!(", and code size by {} (measured)", change(Some(it))));
    let over = match rows {
        [only] => only.input.clone(),
        _ => format!("the geometric mean of {}", counted(rows.len(), "program")),
    };
    let total = |count: fn(&Row) -> usize| rows.iter().map(|row| count(row)).sum();
    let code = match total(|row| row.live_functions_changed) {
        0 => "No function's live code changes".into(),
        changed => format!(
            "The live code changes in {} of {}",
            grouped(changed as u64),
            counted(total(|row| row.functions), "function")
        ),
    };
    let (level, new, size) = (rows[0].level, &report.new, size.unwrap_or_default());
    format!("On {over} at -O{level}, {new} changes {work}{size}. {code}.")
}

fn legend(report: &Report<'_>, scope: Scope, figures: &[Figure]) -> String {
    let any = |holds: fn(&Figure) -> bool| figures.iter().any(holds);
    let is_whole = scope == Scope::WholeCompile && !figures.is_empty();
    let sentences = [
        (is_whole, "Instructions are those that Clang executes to compile the program."),
        (
            is_whole && report.old != "llvm",
            "The old count is that of LLVM 22 as it is, and the new one adds the difference of the sides.",
        ),
        (
            scope == Scope::Combiners && !figures.is_empty(),
            "Instructions are those that LLVM executes in its combiner passes. For the whole compile, \
             import a corpus.",
        ),
        (any(|it| it.is_measured), "A measured change is counted in real LLVM."),
        (
            any(|it| !it.is_measured),
            "A predicted change is the work that gisel-lab counts in its copy of the passes, at prices \
             that were measured in LLVM; --confirm measures it.",
        ),
        (
            any(|it| it.change.error.is_some_and(|it| it > 0.0)),
            "± is the error in percentage points.",
        ),
        (any(|it| it.change.error.is_none()), "±? marks an error that is not known."),
        (
            any(|it| it.is_rough),
            "≈ marks a total that is estimated from the size of the code, and the share of it. That can be \
             off by a factor of 2 for C, and by more for C++, which ± leaves out: import with \
             --instructions to count it.",
        ),
        (
            report.rows.iter().any(|row| row.change.text_bytes.is_some()),
            "Size is the bytes of machine code, measured.",
        ),
    ];
    sentences.iter().filter(|it| it.0).map(|it| it.1).collect::<Vec<_>>().join(" ")
}
