//! Has real LLVM compile a unit's bitcode as a configuration would.
//!
//! LLVM runs its own combiners, under the nearest configuration that it can express. Wherever the
//! lab makes something else of the same input, LLVM takes the lab's edits instead. So a user's rule
//! is served like a built-in one, and every pass sees what the one before it made.

use std::collections::BTreeMap;
use std::path::Path;

use gisel_combiner::{Context, Stage};
use gisel_files::{Result, Source};
use gisel_llvm::{Code, Compile, Edits, Observed, Oracle, Pass, Plan, UseOrder};
use gisel_mir::{Function, PrintOptions, Use};

use crate::corpus::llvm_pass;
use crate::handover::rule_for_llvm;
use crate::measurement::Loop;
use crate::mir_file::{FunctionEntry, MirFile};
use crate::oracle_table::{lack, nearest_flags};
use crate::outcome::LiveCode;
use crate::pipeline::bitcode_flags;
use crate::program::{MirInput, Program, Unit};
use crate::setup::Setup;
use crate::walk::unsettled_error;

/// A unit that has bitcode.
#[derive(Clone, Copy)]
pub(crate) struct Bridge<'a> {
    pub program: &'a Program,
    pub unit: &'a Unit,
    pub bitcode: &'a Path,
    /// Of the whole program. SelectionDAG compiles these functions, on either side.
    pub loops: &'a [Loop],
}

impl<'a> Bridge<'a> {
    pub fn new(program: &'a Program, unit: &'a Unit, loops: &'a [Loop]) -> Option<Self> {
        let bitcode = unit.bitcode.as_deref().filter(|_| !unit.mir.is_empty())?;
        Some(Self { program, unit, bitcode, loops })
    }

    /// One for each unit of `program`, unless some unit has no bitcode.
    pub fn all(program: &'a Program, loops: &'a [Loop]) -> Option<Vec<Self>> {
        program.units.iter().map(|unit| Self::new(program, unit, loops)).collect()
    }

    /// The passes that a configuration has a say in.
    pub fn stages(&self) -> impl Iterator<Item = Stage> {
        self.unit.mir.iter().flat_map(|input| input.stages.iter().copied())
    }

    /// The compile that comes nearest to `setup` without any edit.
    pub fn nearest(&self, setup: &Setup) -> Result<Compile> {
        let mut flags = bitcode_flags(self.program, self.unit);
        for stage in self.stages() {
            flags.extend(nearest_flags(setup.pass(stage))?);
        }
        // Lists of rules are among those already.
        flags.extend(setup.llc_flags.iter().filter(|flag| !flag.contains("-rule=")).cloned());
        let loops = self.loops.iter().filter(|it| it.source == self.unit.name);
        let plan =
            Plan { fall_back: loops.map(|it| it.function.clone()).collect(), ..Plan::default() };
        Ok(Compile { bitcode: self.bitcode.into(), flags, plan })
    }

    /// Adds to `compile` the edits that make it do as `setup` does, and returns its code.
    pub fn follow(&self, oracle: &Oracle, compile: &mut Compile, setup: &Setup) -> Result<Code> {
        let passes: Vec<_> = self.stages().map(llvm_pass).collect();
        let mut observed = oracle.observe(compile, &passes)?;
        for (index, (input, &pass)) in self.unit.mir.iter().zip(&passes).enumerate() {
            let edits = self.differences(input, setup, &observed, pass)?;
            if !edits.is_empty() {
                compile.plan.edits.insert(pass.short_name(), edits);
                observed = oracle.observe(compile, &passes[index + 1..])?;
            }
        }
        Ok(observed.code)
    }

    /// The edits for each function of which the lab's pass makes other code than LLVM's did.
    fn differences(
        &self,
        input: &MirInput,
        setup: &Setup,
        observed: &Observed,
        pass: Pass,
    ) -> Result<BTreeMap<String, Edits>> {
        let ([before, after], use_orders) = (observed.around(pass), observed.use_orders(pass)?);
        let sources = [Source::read(&before)?, Source::read(&after)?];
        let read = |side: usize| {
            MirFile::read(sources[side].text(), &input.target)
                .map_err(|it| sources[side].error(&it))
        };
        let (before, after, pass) = (read(0)?, read(1)?, setup.pass(input.stages[0]));
        let edits = |(entry, llvms): (&FunctionEntry, &FunctionEntry)| {
            // A function that is invalid as MIR is left to LLVM.
            let Ok(original) = before.parse(entry) else { return Ok(None) };
            let mut ours = original.clone();
            if let Some(order) = use_orders.get(entry.name()).filter(|_| ours.is_combinable()) {
                restore_use_order(&mut ours, order);
            }
            let run = |context: Context<'_>| pass.run(&mut ours, context, None);
            let ending = before.with_context(entry, run);
            if ending
                .as_ref()
                .is_err_and(|why| rule_for_llvm(why).is_some() && lack(pass).is_none())
            {
                return Ok(None);
            }
            ending.map_err(|why| {
                unsettled_error(
                    &setup.config,
                    &format!("{} in {}", entry.name(), self.unit.name),
                    &why,
                )
            })?;
            let outcome = |function: Function| (function.inst_count(), LiveCode::of(function));
            if !ours.is_combinable()
                || after.parse(llvms).is_ok_and(|it| outcome(it) == outcome(ours.clone()))
            {
                return Ok(None);
            }
            Ok(Some((
                entry.name().to_owned(),
                Edits::between(&printed(&original), &printed(&ours)),
            )))
        };
        // Not in parallel: the caller holds an entry of the cache, and a thread that waits for others
        // takes up new work, which may want the same entry.
        let functions = before.functions().iter().zip(after.functions());
        functions.map(edits).filter_map(Result::transpose).collect()
    }
}

/// Some rules go by a register's first user. In the text's order, they would differ from LLVM's.
fn restore_use_order(function: &mut Function, order: &UseOrder) {
    let insts = Vec::from_iter(function.insts());
    function.relist_uses(order.iter().map(|&(at, index)| Use { inst: insts[at], index }));
}

fn printed(function: &Function) -> String {
    let mut text = String::new();
    function.print(&mut text, PrintOptions::default());
    text
}

/// Why LLVM's own combiners cannot do the work of `setup` at `stages`, if they cannot.
pub(crate) fn inexpressible(setup: &Setup, stages: &[Stage]) -> Option<String> {
    stages.iter().find_map(|&stage| {
        Some(format!(
            "{} under {}: LLVM 22 lacks {}",
            stage.key(),
            setup.config,
            lack(setup.pass(stage))?
        ))
    })
}
