//! The size of MIR that has no bitcode: the lab runs the combiners, and `llc` resumes after them.

use gisel_combiner::Context;
use gisel_files::{Result, Source};
use gisel_llvm::cache::Cache;
use gisel_llvm::{Code, Resume, resumable};
use gisel_mir::PrintOptions;
use rayon::prelude::*;

use crate::corpus::llvm_pass;
use crate::handover::{LlvmRun, rule_that_needs_llvm};
use crate::measurement::Loop;
use crate::mir_file::{FunctionEntry, MirFile};
use crate::pipeline::llc_flags;
use crate::program::{MirInput, Program, Unit};
use crate::setup::Setup;
use crate::walk::unsettled_error;

pub(super) struct Resumed<'a> {
    cache: &'a Cache,
    unit: &'a Unit,
    flags: Vec<String>,
    mir: String,
    /// The functions that MIR cannot describe, which SelectionDAG compiles from the IR.
    pub trapped: Vec<String>,
}

impl<'a> Resumed<'a> {
    pub fn new(
        cache: &'a Cache,
        program: &Program,
        unit: &'a Unit,
        loops: &[Loop],
    ) -> Result<Self> {
        let source = unit.mir[0].text.read()?;
        let flags = llc_flags(program, unit, &unit.mir[0], &source)?;
        let loops = |function: &str| {
            loops.iter().any(|it| it.source == unit.name && it.function == function)
        };
        let (mir, trapped) = resumable(source.text(), loops);
        Ok(Self { cache, unit, flags, mir, trapped })
    }

    /// A later pass gets what `llc` makes of this setup's output, and not its recorded input.
    pub fn code(&self, setup: &Setup) -> Result<Code> {
        let resume = |input: &MirInput| {
            let after = llvm_pass(*input.stages.last().expect("--size needs a pass"));
            Resume { cache: self.cache, flags: &self.flags, after }
        };
        let mut last = &self.unit.mir[0];
        let mut mir = self.combine(self.mir.clone(), last, setup)?;
        for input in &self.unit.mir[1..] {
            let resumed = resume(last).until(llvm_pass(input.stages[0]), &mir)?;
            (mir, last) = (self.combine(resumed, input, setup)?, input);
        }
        Ok(resume(last).code(&mir)?)
    }

    fn combine(&self, mir: String, input: &MirInput, setup: &Setup) -> Result<String> {
        let source = Source::new(&format!("the MIR of {}", self.unit.name), mir);
        let file =
            MirFile::read(source.text(), &input.target).map_err(|error| source.error(&error))?;
        let passes = input.stages.iter().map(|stage| setup.pass(*stage));
        if passes.clone().any(|pass| rule_that_needs_llvm(pass).is_some()) {
            let run = |mir: String, pass| {
                Ok(LlvmRun::new(pass, &mir, &file.target())?.output.text().into())
            };
            return passes.clone().try_fold(source.text().into(), run);
        }
        let combine = |entry: &FunctionEntry| {
            let mut function = file.parse(entry).map_err(|error| source.error(&error))?;
            for pass in passes.clone() {
                let run = |context: Context<'_>| pass.run(&mut function, context, None);
                file.with_context(entry, run).map_err(|cycle| {
                    let function = format!("{} in {}", entry.name(), self.unit.name);
                    unsettled_error(&setup.config, &function, &cycle)
                })?;
            }
            let mut text = String::with_capacity(entry.text_length());
            function.print(&mut text, PrintOptions::default());
            Ok(text)
        };
        let functions: Vec<Result<_>> = file.functions().par_iter().map(combine).collect();
        let ir = file
            .ir_text()
            .map(|ir| Ok(format!("--- |\n{}\n...\n", ir.replace('\r', "").trim_end())));
        ir.into_iter().chain(functions).collect()
    }
}
