//! Imports one file at one level.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use gisel_files::Source;

use super::plan::{Origin, Unit};
use super::store::Record;
use super::{Importer, LeftOut, Reader, Recorded, Unfit, depfile};
use crate::cache::{convert, hash};
use crate::compile::{capture, global_isel_flags};
use crate::{Limits, Pass, Scratch, Tool, probed, run, stub, valgrind};

/// The work on one unit. Files lie in `scratch` under their extensions until all are made.
pub(super) struct Work<'a> {
    pub importer: &'a Importer,
    pub unit: &'a Unit,
    pub origin: &'a mut Origin,
    pub scratch: &'a Scratch,
}

impl Work<'_> {
    pub fn run(mut self, reader: Reader<'_>) -> Result<Recorded> {
        let (Importer { corpus, options, .. }, Unit { stem, .. }) = (self.importer, self.unit);
        let mut record = match self.current_record()? {
            Some(record) => record,
            None => self.compile(reader)?,
        };
        if options.instructions && record.instructions.is_none() {
            let whole = self.whole(&corpus.join(record.path(stem, "bc")))?;
            let scratch = self.scratch;
            record.instructions =
                Some(scratch.confine(|| valgrind::instructions(&whole, scratch))?);
            record.write(corpus, stem, scratch)?;
        }
        let mir = |pass: &Pass| (*pass, record.path(stem, &format!("{pass}.mir")));
        Ok(Recorded {
            llc_flags: self.llc_flags(),
            mir: Pass::at_level(self.unit.level).iter().map(mir).collect(),
            bitcode: record.path(stem, "bc"),
            trace: record.files.contains_key("trace").then(|| record.path(stem, "trace")),
            instructions: record.instructions,
            fallbacks: record.fallbacks,
            left_out: record.left_out,
        })
    }

    /// What an earlier import made, if that is all that this one would make.
    fn current_record(&mut self) -> Result<Option<Record>> {
        let (Importer { corpus, probe, .. }, Unit { stem, entry, .. }) = (self.importer, self.unit);
        let Some(record) = Record::read(&corpus.join(stem)) else { return Ok(None) };
        if let Origin::Source(invocation) = self.origin {
            // The preprocessor alone, which also finds a header that now hides another.
            let scratch = self.scratch;
            invocation
                .run(entry, scratch, |compiler| depfile::ask(compiler.arg("-Eonly"), scratch))?;
        }
        let is_current = record.key == self.key()?
            && (probe.is_none() || record.files.contains_key("trace"))
            && record.is_whole(corpus, stem);
        Ok(is_current.then_some(record))
    }

    /// Stands for all that goes into the files, once a compile has listed its inputs.
    fn key(&self) -> Result<String> {
        let front_end = match &self.origin {
            Origin::Source(it) => format!("{} {:?}", Tool::Clang.installed()?.identity, it.job),
            Origin::Ir(_) => String::new(),
        };
        let back_end = format!("{} {:?}", Tool::Llc.installed()?.identity, self.pipeline());
        let sources = self.importer.sources.digest(&self.unit.entry, self.scratch)?;
        Ok(hash([env!("CARGO_PKG_VERSION"), &front_end, &back_end, &sources].join("\n")))
    }

    fn compile(&mut self, reader: Reader<'_>) -> Result<Record> {
        self.make_bitcode_and_trace()?;
        let file = |pass: &Pass| (*pass, self.scratch.join(format!("{pass}.mir")));
        let files: Vec<_> = Pass::at_level(self.unit.level).iter().map(file).collect();
        let (oracle, bitcode) = (self.importer.oracle.as_deref(), self.scratch.join("bc"));
        let fallbacks = capture(oracle, &self.pipeline(), &bitcode, &files)?;
        let left_out = self.leave_out_unreadable(&files, reader)?;
        let mut record = Record { key: self.key()?, fallbacks, left_out, ..Record::default() };
        record.write(&self.importer.corpus, &self.unit.stem, self.scratch)?;
        Ok(record)
    }

    fn make_bitcode_and_trace(&mut self) -> Result<()> {
        let (scratch, entry) = (self.scratch, &self.unit.entry);
        let [unnamed, bitcode, trace] = ["unnamed", "bc", "trace"].map(|name| scratch.join(name));
        match (&mut *self.origin, &self.importer.probe) {
            (Origin::Source(invocation), Some(probe)) => {
                invocation.run(entry, scratch, |compiler| {
                    depfile::ask(compiler.args(["-emit-obj", "-o", "/dev/null"]), scratch);
                    compiler.arg(format!("-fpass-plugin={}", probe.display()));
                    compiler.env(probed::TRACE, &trace).env(probed::BITCODE, &bitcode);
                    compiler.env(probed::DESIGN, "");
                })?;
                return probed::ensure_whole(&trace);
            }
            (Origin::Source(invocation), None) => invocation.run(entry, scratch, |compiler| {
                depfile::ask(compiler.args(["-emit-llvm-bc", "-o"]).arg(&unnamed), scratch);
            })?,
            (Origin::Ir(_), _) => fs::write(&unnamed, Source::read(&entry.path)?.text())?,
        }
        // MIR links a stack object to its `alloca` by name; without one a resumed compile crashes.
        let mut opt = Tool::Opt.command()?;
        convert(
            opt.arg("-passes=instnamer").stdin(File::open(unnamed)?),
            Path::new("-"),
            &bitcode,
        )?;
        if let Some(probe) = &self.importer.probe {
            let mut llc = Limits::default().apply(&self.whole(&bitcode)?)?;
            run(llc
                .arg("-load-pass-plugin")
                .arg(probe)
                .env(probed::TRACE, &trace)
                .env(probed::DESIGN, ""))?;
            probed::ensure_whole(&trace)?;
        }
        Ok(())
    }

    /// LLVM can make MIR that its own verifier refuses. Such a function is emptied in every file.
    fn leave_out_unreadable(
        &self,
        files: &[(Pass, PathBuf)],
        reader: Reader<'_>,
    ) -> Result<Vec<LeftOut>> {
        let read = |file: &Path| Source::read(file).map_err(|error| Unfit(error.to_string()));
        let mut left_out: Vec<LeftOut> = Vec::new();
        for (pass, file) in files {
            left_out.extend(reader(*pass, read(file)?.text(), &self.llc_flags()).map_err(Unfit)?);
        }
        let mut names = HashSet::new();
        left_out.retain(|it| names.insert(it.function.clone()));
        for (_, file) in files.iter().filter(|_| !names.is_empty()) {
            fs::write(file, stub(read(file)?.text(), |name| names.contains(name)))?;
        }
        Ok(left_out)
    }

    /// The compile as a user runs it, with its object thrown away. It is not under limits.
    fn whole(&self, bitcode: &Path) -> Result<Command> {
        let mut command;
        if let Origin::Source(invocation) = &self.origin {
            command = invocation.job.command(&self.unit.entry, self.scratch)?;
            command.arg("-emit-obj");
        } else {
            command = Command::new(Tool::Llc.path()?);
            command.args(self.pipeline()).arg("-filetype=obj").arg(bitcode);
        }
        command.args(["-o", "/dev/null"]);
        Ok(command)
    }

    fn llc_flags(&self) -> Vec<String> {
        let own = match &self.origin {
            Origin::Source(invocation) => invocation.job.llc_flags(),
            Origin::Ir(flags) => flags.clone(),
        };
        [own, self.importer.options.llc_flags.clone()].concat()
    }

    fn pipeline(&self) -> Vec<String> {
        [global_isel_flags(self.unit.level), self.llc_flags()].concat()
    }
}
