//! The report on two builds of LLVM, of which the lab counts nothing.

use gisel_experiment::{Builds, BuiltSize, Confirmation, Program, geometric_mean};
use gisel_files::Result;
use gisel_report::Document;
use gisel_report::table::{change, grouped};
use serde_json::{Value, json};

use super::{Args, confirmed, lit, timed};

pub(super) fn run(args: &Args, programs: &[Program]) -> Result<()> {
    let builds = Builds::new([args.old.build(), args.new.build()], programs)?;
    let counts = args.confirm || !(args.size || args.time);
    let compiles = if counts { builds.instructions(args.seconds)? } else { Vec::new() };
    let sizes = if args.size { builds.sizes()? } else { Vec::new() };
    let time = args.time.then(|| builds.time(args.seconds)).transpose()?;

    let has_levels = programs.iter().any(|it| it.level() != programs[0].level());
    let label =
        |name: &str, level| if has_levels { format!("{name} -O{level}") } else { name.into() };
    let [old, new] = builds.versions();
    let note =
        format!("Each llc compiled the corpus's bitcode. The old is {old}, and the new {new}.");
    let mut document = Document::new(format!("From {} to {}", args.old, args.new));
    confirmed::compiles(&compiles, &label, &mut document);
    size_table(programs, &sizes, &label, &mut document);
    time.iter().for_each(|it| timed::tables(it, "from bitcode to object", &label, &mut document));
    document.paragraph(&note);

    let figures = |row: usize, side: usize| {
        let instructions = compiles.get(row).map(|it| it.instructions[side]);
        [
            ("instructions", instructions),
            ("size..text", sizes.get(row).map(|it| it.text_bytes[side])),
        ]
    };
    if let Some(directory) = &args.lit_json {
        lit::write_tests(directory, |side| {
            let test = |(row, it): (usize, &Program)| {
                lit::passed(&label(it.name(), it.level()), figures(row, side))
            };
            programs.iter().enumerate().map(test).collect()
        })?;
    }
    let row = |(row, program): (usize, &Program)| {
        let [old, new] =
            [0, 1].map(|side| json!({"text_bytes": sizes.get(row).map(|it| it.text_bytes[side])}));
        let change = json!({"text_bytes": sizes.get(row).and_then(|it| it.change)});
        json!({"input": program.name(), "level": program.level(), "old": old, "new": new, "change": change})
    };
    let json = json!({
        "version": 1,
        "old": args.old.to_string(),
        "new": args.new.to_string(),
        "rows": Value::from_iter(programs.iter().enumerate().map(row)),
        "confirmed": Confirmation { compiles, ..Confirmation::default() },
        "time": time,
        "notes": [note],
    });
    args.format.emit(&document, &json)
}

fn size_table(
    programs: &[Program],
    sizes: &[BuiltSize],
    label: confirmed::Label<'_>,
    document: &mut Document,
) {
    if sizes.is_empty() {
        return;
    }
    let mut lines = Vec::new();
    for level in 0..=3 {
        let rows: Vec<_> = programs.iter().zip(sizes).filter(|it| it.0.level() == level).collect();
        for (program, size) in &rows {
            let [old, new] = size.text_bytes.map(grouped);
            lines.push(vec![label(program.name(), level), old, new, change(size.change)]);
        }
        if rows.len() > 1 {
            let mean = change(geometric_mean(rows.iter().filter_map(|it| it.1.change)));
            lines.push(vec![label("geometric mean", level), String::new(), String::new(), mean]);
        }
    }
    document.heading("Size, measured");
    document.table(&["program", "old bytes", "new bytes", "size"], 1, lines);
}
