//! Reads the text of a trace.

use gisel_ir::{AttrSet, Attrs, Context, InputError, Triple};
use rustc_hash::FxHashMap;

use super::{Answers, FORMAT, RecordedSubtarget, Trace};
use crate::records::{Record, Result, records};
use crate::{MAX_QUERIES, Machine, Run, Unit};

pub(super) fn read(text: &str) -> Result<Trace> {
    let mut sections = Vec::<Section>::new();
    let mut queries = 0;
    let mut ended = false;
    for mut record in records(text, FORMAT, 1..=1)?.1 {
        let offset = record.offset();
        let fail = |message: String| Err(InputError::new(offset, message));
        match (record.field("a record", Some)?, sections.last_mut()) {
            _ if ended => return fail("nothing may follow `end`".into()),
            ("end", _) => ended = true,
            ("llvm", None) => _ = record.field("a version", Some)?,
            ("machine", _) => sections.push(Section::start(&mut record)?),
            ("option", Some(section)) => section.option(&mut record)?,
            ("attrs", Some(section)) => section.attrs(&mut record)?,
            ("subtarget", Some(section)) => section.subtarget(&mut record)?,
            ("q", Some(section)) => queries += u64::from(section.run(&mut record, offset)?),
            (word @ ("option" | "attrs" | "subtarget" | "q"), None) => {
                return fail(format!("`{word}` needs a `machine` line before it"));
            }
            (word, _) => return fail(format!("unexpected record `{word:.40}`")),
        }
        record.finish()?;
        if queries > MAX_QUERIES {
            return fail(format!("the trace is over the limit of {MAX_QUERIES} queries"));
        }
    }
    if !ended {
        let message = "the trace is cut short: its last line is not `end`";
        return Err(InputError::new(text.trim_end().len(), message));
    }
    let (units, answers) = sections.into_iter().map(|part| (part.unit, part.answers)).unzip();
    Ok(Trace { units, answers })
}

/// One translation unit, and what its ids stand for.
struct Section {
    unit: Unit,
    answers: Answers,
    context: Context,
    sets: Ids<AttrSet>,
    subtargets: Ids<usize>,
}

impl Section {
    fn start(record: &mut Record<'_>) -> Result<Self> {
        let offset = record.offset();
        let triple = Triple::parse(&record.string()?);
        let triple = triple.map_err(|error| InputError::new(offset, error.to_string()))?;
        let machine = Machine::new(triple, &record.string()?, &record.string()?);
        Ok(Self {
            unit: Unit { machine, runs: Vec::new() },
            answers: Answers::default(),
            context: Context::new(),
            sets: Ids::new("attribute set"),
            subtargets: Ids::new("subtarget"),
        })
    }

    fn option(&mut self, record: &mut Record<'_>) -> Result<()> {
        let offset = record.offset();
        if !self.unit.runs.is_empty() {
            return Err(InputError::new(offset, "an option must come before its unit's queries"));
        }
        let machine = &mut self.unit.machine;
        match (record.field("an option", Some)?, record.number()?) {
            ("aarch64-sve-vector-bits-min", bits) => machine.sve_min_bits = bits,
            ("aarch64-sve-vector-bits-max", bits) => machine.sve_max_bits = bits,
            ("force-streaming", value) => machine.force_streaming = value != 0,
            ("force-streaming-compatible", value) => {
                machine.force_streaming_compatible = value != 0;
            }
            (name, _) => {
                return Err(InputError::new(offset, format!("unknown option `{name:.40}`")));
            }
        }
        Ok(())
    }

    fn attrs(&mut self, record: &mut Record<'_>) -> Result<()> {
        self.sets.define(record, |record| {
            let start = record.offset();
            let attrs = record.tail().parse::<Attrs>().map_err(|error| error.shifted(start))?;
            Ok(self.context.intern(&attrs))
        })
    }

    fn subtarget(&mut self, record: &mut Record<'_>) -> Result<()> {
        self.subtargets.define(record, |record| {
            let (cpu, tune_cpu) = (record.string()?.into(), record.string()?.into());
            let _as_written = record.string()?;
            let enabled = record.string()?.into();
            self.answers.subtargets.push(RecordedSubtarget { cpu, tune_cpu, enabled });
            Ok(self.answers.subtargets.len() - 1)
        })
    }

    /// Gives the number of queries in the run.
    fn run(&mut self, record: &mut Record<'_>, offset: usize) -> Result<u32> {
        let function = record.number()?;
        let attrs = self.sets.resolve(record)?.clone();
        self.answers.by_run.push(*self.subtargets.resolve(record)?);
        let positive = |word: &str| word.parse().ok().filter(|&count| count > 0);
        let count = record.field("a count from 1 to 2^32 - 1", positive)?;
        self.unit.runs.push(Run { function, attrs, count, offset });
        Ok(count)
    }
}

/// The numbered things of one kind.
struct Ids<T> {
    kind: &'static str,
    values: FxHashMap<u32, T>,
}

impl<T> Ids<T> {
    fn new(kind: &'static str) -> Self {
        Self { kind, values: FxHashMap::default() }
    }

    /// Reads an id, and lets `read` read what it stands for.
    fn define(
        &mut self,
        record: &mut Record<'_>,
        read: impl FnOnce(&mut Record<'_>) -> Result<T>,
    ) -> Result<()> {
        let (offset, id) = (record.offset(), record.number()?);
        match self.values.insert(id, read(record)?) {
            Some(_) => Err(InputError::new(offset, format!("{} {id} is defined twice", self.kind))),
            None => Ok(()),
        }
    }

    fn resolve(&self, record: &mut Record<'_>) -> Result<&T> {
        let (offset, id) = (record.offset(), record.number()?);
        let undefined = || InputError::new(offset, format!("{} {id} is not defined", self.kind));
        self.values.get(&id).ok_or_else(undefined)
    }
}
