//! Turns a corpus, a trace, a `.ll` file or a `.mir` file into queries.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use gisel_experiment::{Program, Selection};
use gisel_files::{Error, Result, Source};
use gisel_ir::{Attrs, Context, InputError, Module, Triple};
use gisel_mir::{Documents, Function};
use gisel_subtarget::{
    KeyFormat, MAX_QUERIES, Machine, QUERIES_PER_FUNCTION, Resolver, Trace, Unit, Warning,
};

const MAX_WARNINGS: usize = 20;

/// What `llc` would be told about a module.
#[derive(clap::Args)]
#[command(next_help_heading = "Options for .ll and .mir files")]
pub(super) struct ModuleFlags {
    /// The target, instead of the module's
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<Triple>,

    /// The CPU of functions that name none
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,

    /// Features to add to every function's own
    #[arg(long, value_name = "+A,-B,...", allow_hyphen_values = true)]
    mattr: Vec<String>,
}

impl ModuleFlags {
    pub(super) fn is_given(&self) -> bool {
        self.mtriple.is_some() || self.mcpu.is_some() || !self.mattr.is_empty()
    }

    fn machine(&self, module: &Module<'_>) -> Parsed<Machine> {
        let triple = match &self.mtriple {
            Some(triple) => triple.clone(),
            None => module.triple()?.unwrap_or_default(),
        };
        let cpu = self.mcpu.as_deref().unwrap_or("");
        Ok(Machine::from_llc_flags(triple, cpu, &self.mattr.join(",")))
    }
}

/// The queries of one file or stream.
pub(super) struct Input {
    pub name: String,
    pub units: Vec<Unit>,
    /// The queries are our model of a compile, and not a record of one.
    pub is_modelled: bool,
    pub warnings: Vec<String>,
}

type Parsed<T> = std::result::Result<T, InputError>;

enum Format {
    Trace,
    Ir,
    Mir,
}

impl Input {
    /// The traces of each program and level, as one input.
    pub(super) fn of_corpus(
        path: &Path,
        read: impl Fn(&Path) -> Result<Self>,
    ) -> Result<Vec<Self>> {
        let of_program = |program: &Program| {
            let name = format!("{} -O{}", program.name(), program.level());
            let mut all =
                Self { name, units: Vec::new(), is_modelled: false, warnings: Vec::new() };
            for unit in &program.units {
                let trace = read(unit.trace.as_deref().ok_or_else(|| {
                    let (corpus, file) = (path.display(), &unit.name);
                    Error::Input(format!(
                        "{corpus} has no trace of {file}: name .mir files instead"
                    ))
                })?)?;
                all.units.extend(trace.units);
                all.warnings.extend(trace.warnings);
            }
            Ok(all)
        };
        Selection::default().programs(&[path])?.iter().map(of_program).collect()
    }

    pub(super) fn read(
        path: &Path,
        flags: &ModuleFlags,
        queries_per_function: Option<u32>,
        key_format: KeyFormat,
    ) -> Result<Self> {
        let source = Source::read(path)?;
        let text = source.text();
        let format = Format::of(path, text);
        let queries = queries_per_function.unwrap_or(QUERIES_PER_FUNCTION);
        let mut doubts = Vec::new();
        let units = match format {
            Format::Trace => text.parse().map(|trace: Trace| {
                doubts.extend(trace.check_keyed().err());
                trace.into_units()
            }),
            Format::Ir => unit_of_ir(text, 0..text.len(), flags, queries).map(|unit| vec![unit]),
            Format::Mir => unit_of_mir(text, flags, queries).map(|unit| vec![unit]),
        };
        let units = units.map_err(|error| source.error(&error))?;
        vet(&units, key_format, &mut doubts).map_err(|error| source.error(&error))?;

        let shown = doubts.iter().take(MAX_WARNINGS);
        let mut warnings: Vec<_> = shown.map(|doubt| source.error(doubt).to_string()).collect();
        if doubts.len() > MAX_WARNINGS {
            let more = doubts.len() - MAX_WARNINGS;
            warnings.push(format!("{} has {more} more warnings", source.name()));
        }
        let is_modelled = !matches!(format, Format::Trace);
        Ok(Self { name: source.name().into(), units, is_modelled, warnings })
    }
}

impl Format {
    fn of(path: &Path, text: &str) -> Self {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("trace") => Self::Trace,
            Some("ll") => Self::Ir,
            Some("mir") => Self::Mir,
            _ if Trace::is_trace(text) => Self::Trace,
            _ if text.lines().any(|line| line.starts_with("---")) => Self::Mir,
            _ => Self::Ir,
        }
    }
}

fn unit_of_ir(text: &str, ir: Range<usize>, flags: &ModuleFlags, queries: u32) -> Parsed<Unit> {
    let start = ir.start;
    let in_file = |error: InputError| error.shifted(start);
    let module = Module::parse(&text[ir], &mut Context::new()).map_err(in_file)?;
    let definitions = module.functions().iter().filter(|function| function.is_definition());
    let functions = definitions.map(|function| (&**function.attrs(), start + function.offset()));
    Ok(Unit::modelled(flags.machine(&module).map_err(in_file)?, functions, queries))
}

fn unit_of_mir(text: &str, flags: &ModuleFlags, queries: u32) -> Parsed<Unit> {
    let documents = Documents::split(text)?;
    if let Some(ir) = documents.ir {
        return unit_of_ir(text, ir, flags, queries);
    }
    // Without IR, each machine function stands for a function that has no attributes.
    let (no_attrs, mut functions) = (Attrs::default(), Vec::new());
    for document in documents.functions {
        let start = document.start;
        Function::peek_name(&text[document]).map_err(|error| error.shifted(start))?;
        functions.push((&no_attrs, start));
    }
    Ok(Unit::modelled(flags.machine(&Module::default())?, functions, queries))
}

/// Fails where LLVM would, and adds each distinct warning to `doubts` at its first query.
fn vet(units: &[Unit], key_format: KeyFormat, doubts: &mut Vec<InputError>) -> Parsed<()> {
    if units.iter().map(Unit::queries).sum::<u64>() > MAX_QUERIES {
        return Err(InputError::new(0, format!("this is over the limit of {MAX_QUERIES} queries")));
    }
    let mut seen = HashSet::new();
    for unit in units {
        let mut resolver = Resolver::new(unit.machine.clone()).with_key_format(key_format);
        let mut known = 0;
        for run in &unit.runs {
            resolver
                .get(&run.attrs)
                .map_err(|error| InputError::new(run.offset, error.to_string()))?;
            let new = resolver.warnings()[known..].iter().filter(|&it| seen.insert(it.clone()));
            doubts.extend(new.map(|warning| InputError::new(run.offset, advise(warning))));
            known = resolver.warnings().len();
        }
    }
    Ok(())
}

fn advise(warning: &Warning) -> String {
    match warning {
        Warning::KeyCollision { .. } => format!("{warning}; `--key exact` keeps them apart"),
        _ => warning.to_string(),
    }
}
