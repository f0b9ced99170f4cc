//! Runs a whole function.

mod inputs;
mod machine;
mod registers;
mod trace;

use gisel_mir::{Block, Function, Opcode, Traits};

pub use inputs::Inputs;
pub use trace::{Ending, Event, Trace};

use crate::bits::Bits;
use crate::instruction::{Instruction, Register};
use crate::meaning::{self, World};
use crate::program::{Program, slot};
use crate::value::Value;
use machine::Machine;
use registers::PhysicalRegisters;

/// What a run does where the language leaves a choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choices {
    /// It keeps the bits undefined, and so covers every choice. What could be poison is poison, and
    /// what could be undefined behaviour ends the run.
    All,
    /// It makes a random choice from this seed, as a real machine might.
    One(u64),
}

impl Program {
    /// Runs at most `steps` instructions. `function` is any version of the one that was copied.
    pub fn run(
        &self,
        function: &Function,
        inputs: &mut Inputs,
        choices: Choices,
        steps: usize,
    ) -> Trace {
        let mut run = Run {
            program: self,
            machine: Machine::new(function, inputs, choices, self.is_little_endian),
            values: Vec::new(),
            physical: PhysicalRegisters::default(),
            visited: vec![false; self.blocks.len()],
            steps,
        };
        let Err(ending) = run.blocks();
        Trace {
            events: run.machine.events,
            ending,
            touched: run.machine.touched,
            visited: run.visited,
            steps: steps - run.steps,
        }
    }
}

struct Run<'a> {
    program: &'a Program,
    machine: Machine<'a>,
    values: Vec<Option<Value>>,
    physical: PhysicalRegisters,
    visited: Vec<bool>,
    steps: usize,
}

impl Run<'_> {
    fn blocks(&mut self) -> Result<std::convert::Infallible, Ending> {
        let (mut from, mut index) = (None, 0);
        loop {
            let unreachable = || Ending::Undefined("the end of the function".into());
            let block = self.program.blocks.get(index).ok_or_else(unreachable)?;
            self.visited[index] = true;
            self.steps = self.steps.checked_sub(1).ok_or(Ending::OutOfSteps)?;
            let insts = || self.program.insts_from(block.first).map(|inst| &**inst);
            self.enter(insts().take_while(|inst| inst.opcode.is_phi() || inst.is_marker()), from)?;
            let mut next = None;
            for inst in insts().filter(|inst| !inst.opcode.is_phi() && !inst.is_marker()) {
                self.steps = self.steps.checked_sub(1).ok_or(Ending::OutOfSteps)?;
                next = self.step(inst)?;
                if next.is_some() {
                    break;
                }
            }
            if next.is_none() && self.machine.function.successors(block.id).is_empty() {
                return Err(Ending::Unreachable);
            }
            (from, index) = (Some(block.id), next.map_or(index + 1, Block::index));
        }
    }

    /// All phis read before any writes.
    fn enter<'i>(
        &mut self,
        insts: impl Iterator<Item = &'i Instruction>,
        from: Option<Block>,
    ) -> Result<(), Ending> {
        let mut moves = Vec::new();
        for phi in insts.filter(|inst| inst.opcode.is_phi()) {
            let edge = phi.blocks().position(|block| Some(block) == from);
            let value = edge.and_then(|edge| self.read(phi, &phi.inputs[edge]));
            moves.push((&phi.results[0], value.ok_or_else(|| Ending::no_meaning(phi))?));
        }
        moves.into_iter().for_each(|(result, value)| self.write(result, value));
        Ok(())
    }

    /// Returns the block that `inst` jumps to.
    fn step(&mut self, inst: &Instruction) -> Result<Option<Block>, Ending> {
        self.machine.destination = inst.results.first().map(|result| result.reg);
        let is_exit = inst.traits.contains(Traits::BARRIER)
            && self.machine.function.successors(inst.block).is_empty();
        let inputs = inst
            .inputs
            .iter()
            .filter(|input| input.physical.as_deref() != Some("sp") || inst.opcode == Opcode::Copy);
        let inputs = inputs.map(|input| self.read(inst, input)).collect::<Option<Vec<_>>>();
        let inputs = inputs.ok_or_else(|| Ending::no_meaning(inst))?;
        let mut next = None;
        match inst.opcode {
            Opcode::Br => next = inst.blocks().next(),
            Opcode::Brcond => {
                let taken = meaning::branch_condition(&inputs[0]);
                self.machine
                    .undefined_if(&(taken.poison | Bits::truth(taken.bits.known().is_none())));
                next = inst.blocks().next().filter(|_| taken.bits.is_true());
            }
            Opcode::Brjt => next = self.jump(inst, &inputs[1]),
            Opcode::Copy if inst.has_physical_operand() => {
                self.write(&inst.results[0], inputs[0].clone())
            }
            _ if is_exit || inst.opcode == Opcode::Trap => {
                self.machine.leave(inst.label(), inputs);
                return Err(Ending::Returned);
            }
            _ => self.compute(inst, inputs)?,
        }
        if self.machine.is_undefined { Err(Ending::Undefined(inst.text.clone())) } else { Ok(next) }
    }

    fn jump(&mut self, inst: &Instruction, index: &Value) -> Option<Block> {
        let function = self.machine.function;
        let table = function.jump_table(function.operands(inst.id).get(1).copied()?);
        let target = index
            .to_int()
            .and_then(|index| table.get(usize::try_from(index.to_u64()?).ok()?).copied());
        self.machine.undefined_if(&Bits::truth(target.is_none()));
        target
    }

    fn compute(&mut self, inst: &Instruction, inputs: Vec<Value>) -> Result<(), Ending> {
        if let Some(results) = meaning::execute(inst, &inputs, &mut self.machine) {
            inst.results.iter().zip(results).for_each(|(result, value)| self.write(result, value));
        } else if inst.traits.contains(Traits::CALL) {
            self.machine.observe(inst.label(), inputs, true);
            self.physical = PhysicalRegisters::default();
        } else if matches!(inst.opcode, Opcode::Fence | Opcode::Prefetch | Opcode::Aarch64Prefetch)
        {
            self.machine.observe(&inst.name, inputs, inst.opcode == Opcode::Fence);
        } else {
            return Err(Ending::no_meaning(inst));
        }
        Ok(())
    }

    fn read(&mut self, inst: &Instruction, input: &Register) -> Option<Value> {
        if let Some(name) = &input.physical {
            let copy = inst
                .results
                .first()
                .filter(|result| inst.opcode == Opcode::Copy && result.physical.is_none());
            return self.physical.read(name, copy, &mut self.machine);
        }
        let undefined = self.program.read_undefined(input, &mut self.machine);
        undefined.or_else(|| self.values.get(input.reg.index())?.clone())
    }

    fn write(&mut self, result: &Register, value: Value) {
        match &result.physical {
            Some(name) => self.physical.write(name, value),
            None => *slot(&mut self.values, result.reg.index()) = Some(value),
        }
    }
}
