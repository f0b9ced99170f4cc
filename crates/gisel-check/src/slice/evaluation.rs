//! Builds the formulas of one version of a slice, on demand, from its outputs upwards.

use gisel_mir::{Block, Opcode, Reg, Traits};
use rustc_hash::FxHashMap;

use super::Slice;
use super::effects::Effects;
use super::outputs::Output;
use super::site::Site;
use super::unknowns::{FreeRegister, Key, Moment, Unknowns};
use crate::Reason;
use crate::bits::Bits;
use crate::edit::Side;
use crate::instruction::{Instruction, Register};
use crate::meaning::{self, World, is_supported};
use crate::value::{Lane, Value};

/// These bound the stack and the time, whatever the input.
const MAX_NESTING: u32 = 100;
const MAX_STEPS: u32 = 1500;
const MAX_BITS: u32 = 4096;
/// How many phis deep an earlier moment may lie.
const MAX_AGE: usize = 3;

/// A value, and whether computing it was undefined behaviour.
#[derive(Clone)]
pub(super) struct Computed {
    pub value: Value,
    pub is_undefined: Bits,
}

pub(super) struct Outcome {
    /// Each with whether it can be read.
    pub outputs: Vec<(Computed, Bits)>,
    pub effects: FxHashMap<(Block, Moment), Effects>,
}

pub(super) fn evaluate(
    slice: &Slice<'_>,
    side: Side,
    unknowns: &mut Unknowns,
) -> Result<Outcome, Reason> {
    let (values, effects, earlier) = Default::default();
    let mut it =
        Evaluation { slice, side, unknowns, values, effects, earlier, nesting: 0, steps: 0 };
    let outputs = slice.outputs.iter().map(|output| it.output(output));
    let outputs = outputs.collect::<Result<_, _>>()?;
    slice.windows.keys().try_for_each(|block| it.run_window(*block, 0))?;
    Ok(Outcome { outputs, effects: it.effects })
}

#[derive(Clone, Copy, Default)]
struct Past {
    /// How many phis lie between then and now.
    age: usize,
    /// Whether one of them is not rewritten. Behind it, both sides run the old instructions: by
    /// induction, all earlier passes through the rewrite were right.
    is_settled: bool,
}

struct Evaluation<'a> {
    slice: &'a Slice<'a>,
    side: Side,
    unknowns: &'a mut Unknowns,
    values: FxHashMap<(Reg, Moment), Computed>,
    effects: FxHashMap<(Block, Moment), Effects>,
    /// Those before now.
    earlier: FxHashMap<Moment, Past>,
    nesting: u32,
    steps: u32,
}

impl Evaluation<'_> {
    fn output(&mut self, output: &Output) -> Result<(Computed, Bits), Reason> {
        let mut is_read = Bits::truth(true);
        if let (Some((condition, holds)), Side::Old) = (&output.guard, self.side) {
            let condition = meaning::branch_condition(&self.value(condition, 0)?.value);
            is_read = condition.bits.equals(&Bits::truth(*holds));
        }
        Ok((self.value(&output.registers[self.side as usize], 0)?, is_read))
    }

    fn past(&self, moment: Moment) -> Past {
        self.earlier.get(&moment).copied().unwrap_or_default()
    }

    /// The version whose instructions run at `moment`.
    fn side_at(&self, moment: Moment) -> Side {
        if self.past(moment).is_settled { Side::Old } else { self.side }
    }

    fn value(&mut self, register: &Register, moment: Moment) -> Result<Computed, Reason> {
        let (slice, reg, ty) = (self.slice, register.reg, register.ty);
        if !is_supported(ty) {
            return Err(Reason::Type);
        } else if ty.bits() > MAX_BITS {
            return Err(Reason::TooLarge);
        }
        let side = self.side_at(moment);
        let def = slice.edit.version(side).def(reg);
        let def = def.filter(|def| slice.members.contains(&def.id));
        if let Some(def) = def.filter(|_| !self.values.contains_key(&(reg, moment))) {
            self.define(def, moment)?;
        }
        if let Some(computed) = self.values.get(&(reg, moment)) {
            return Ok(computed.clone());
        }
        let is_disputed = def.is_some_and(|def| {
            slice.rewritten.contains(&def.id) && !slice.edit.function.is_erased(def.id)
        });
        let free = FreeRegister { reg, moment, side: is_disputed.then_some(side) };
        Ok(Computed { value: self.unknowns.register(free, ty), is_undefined: Bits::truth(false) })
    }

    /// Gives the results of `def` their values, if it has a meaning.
    fn define(&mut self, def: &Instruction, moment: Moment) -> Result<(), Reason> {
        self.nesting += 1;
        let has_window = self.slice.windows.contains_key(&def.block);
        if self.nesting > MAX_NESTING {
            return Err(Reason::TooLarge);
        } else if has_window && def.is_ordered() && !def.has_physical_operand() {
            self.run_window(def.block, moment)?;
        } else if def.opcode.is_phi() {
            self.phi(def, moment)?;
        } else if def.is_evaluable() {
            self.execute(def, moment, false)?;
        }
        self.nesting -= 1;
        Ok(())
    }

    fn phi(&mut self, phi: &Instruction, moment: Moment) -> Result<(), Reason> {
        let Past { age, is_settled } = self.past(moment);
        let is_rewritten = self.slice.rewritten.contains(&phi.id);
        if age >= MAX_AGE || (self.steps > MAX_STEPS / 4 && !is_rewritten) {
            return Ok(());
        }
        let past = Past { age: age + 1, is_settled: is_settled || !is_rewritten };
        let old = self.slice.edit.before.get(phi.id).filter(|_| past.is_settled);
        let phi = old.map_or(phi, |old| old);
        let mut edges: Vec<_> = phi.blocks().zip(&phi.inputs).collect();
        edges.sort_by_key(|edge| edge.0);
        let mut result: Option<Computed> = None;
        for (from, input) in edges {
            let edge = Key::Edge { from, to: phi.block, moment };
            let earlier = 2 * self.unknowns.id(edge.clone(), 1) + 1 + u32::from(past.is_settled);
            let is_taken = self.unknowns.get(edge, &[], 1);
            self.earlier.insert(earlier, past);
            let incoming = self.value(input, earlier)?;
            result = Some(result.map_or(incoming.clone(), |other| Computed {
                value: Value::pick(&is_taken, &incoming.value, &other.value),
                is_undefined: is_taken.pick(&incoming.is_undefined, &other.is_undefined),
            }));
        }
        self.values.extend(result.map(|result| ((phi.results[0].reg, moment), result)));
        Ok(())
    }

    /// The virtual registers that `inst` reads, and where it then runs.
    fn prepare(
        &mut self,
        inst: &Instruction,
        moment: Moment,
        is_in_window: bool,
    ) -> Result<(Vec<Value>, Site<'_>), Reason> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return Err(Reason::TooLarge);
        }
        let registers = inst.inputs.iter().filter(|input| input.physical.is_none());
        let inputs = registers.clone().map(|input| self.value(input, moment));
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        let side = self.side_at(moment);
        let mut site = Site {
            slice: self.slice,
            unknowns: self.unknowns,
            effects: self.effects.get_mut(&(inst.block, moment)).filter(|_| is_in_window),
            side: self.side,
            inst: inst.id,
            moment,
            choices: 0,
            is_undefined: Bits::any(inputs.iter().map(|input| &input.is_undefined)),
        };
        let version = self.slice.edit.version(side);
        let read = |(register, input): (&Register, Computed)| {
            version.read_undefined(register, &mut site).unwrap_or(input.value)
        };
        Ok((registers.zip(inputs).map(read).collect(), site))
    }

    fn execute(
        &mut self,
        inst: &Instruction,
        moment: Moment,
        is_in_window: bool,
    ) -> Result<(), Reason> {
        let (slice, side) = (self.slice, self.side);
        let is_rewritten = slice.rewritten.contains(&inst.id);
        let is_erased = slice.edit.function.is_erased(inst.id);
        let (inputs, mut site) = self.prepare(inst, moment, is_in_window)?;
        let is_long =
            |length: &Value| length.to_int().is_some_and(|it| it.at_most(MAX_BITS) > MAX_BITS / 8);
        let is_long_move = inst.is_block_move() && inputs.last().is_some_and(is_long);
        let has_successor = || slice.rewritten().any(|it| it.is_block_move() && it.id != inst.id);
        let has_meaning = !inst.has_physical_operand() && !is_long_move;
        let results = has_meaning.then(|| meaning::execute(inst, &inputs, &mut site)).flatten();
        match &results {
            None if is_long_move && is_erased && !has_successor() => return Err(Reason::TooLarge),
            None if is_in_window => observe_opaque(inst, inputs, is_rewritten, &mut site),
            None if is_erased => _ = slice.without_meaning.set(inst.name.to_string()),
            None if is_rewritten => return Err(Reason::NoMeaning(inst.name.to_string())),
            _ => {}
        }
        if let Some(effects) = site.effects {
            effects.is_undefined = &effects.is_undefined | &site.is_undefined;
        }
        // The window answers for the new version's undefined behaviour, so its values need not.
        let is_undefined = site.is_undefined & Bits::truth(!is_in_window || side == Side::Old);
        for (result, value) in inst.results.iter().zip(results.into_iter().flatten()) {
            let is_undefined = is_undefined.clone();
            self.values.insert((result.reg, moment), Computed { value, is_undefined });
        }
        Ok(())
    }

    fn run_window(&mut self, block: Block, moment: Moment) -> Result<(), Reason> {
        if self.effects.contains_key(&(block, moment)) {
            return Ok(());
        }
        self.effects.insert((block, moment), Effects::new(block, moment));
        let (slice, window) = (self.slice, &self.slice.windows[&block]);
        let (mut jumps, mut seen) = (Vec::new(), Vec::new());
        for inst in &window.insts[self.side_at(moment) as usize] {
            let is_member = slice.members.contains(&inst.id);
            if matches!(inst.opcode, Opcode::Br | Opcode::Brcond) {
                let taken = self.is_taken(inst, moment)?;
                jumps.extend(inst.blocks().map(|to| (taken.clone(), to)));
            } else if is_member || inst.has_effect() || inst.has_physical_operand() {
                self.execute(inst, moment, true)?;
            } else if window.changes_memory && inst.traits.contains(Traits::LOADS) {
                // The rest of the function reads what it loads.
                self.execute(inst, moment, true)?;
                let loaded =
                    inst.results.iter().filter_map(|it| self.values.get(&(it.reg, moment)));
                seen.extend(loaded.map(|it| it.value.clone()));
            }
        }
        let number = |block: usize| Lane::from(Bits::new(32, block as u64));
        let jump = |other, (taken, to): (Lane, Block)| {
            Lane::pick(&taken.bits, &number(to.index()), &other).poisoned_if(&taken.poison)
        };
        let next = jumps.into_iter().rev().fold(number(block.index() + 1), jump);
        let effects = self.effects.get_mut(&(block, moment)).expect("it was just made");
        effects.is_undefined = &effects.is_undefined | &next.poison;
        seen.push(next.bits.into());
        effects.observe("the end", seen, false);
        Ok(())
    }

    /// Whether `branch` jumps; poison stands for undefined behaviour.
    fn is_taken(&mut self, branch: &Instruction, moment: Moment) -> Result<Lane, Reason> {
        let (inputs, site) = self.prepare(branch, moment, true)?;
        let taken = inputs.first().map(meaning::branch_condition);
        Ok(taken.unwrap_or_else(|| Bits::truth(true).into()).poisoned_if(&site.is_undefined))
    }
}

/// An instruction without a meaning must stay as it is, and where it is.
fn observe_opaque(
    inst: &Instruction,
    mut inputs: Vec<Value>,
    is_rewritten: bool,
    site: &mut Site<'_>,
) {
    let mut name = &*inst.name;
    if inst.opcode == Opcode::Bzero {
        inputs.insert(1, Bits::zero(8).into());
        name = "G_MEMSET";
    }
    let mut what = format!("{name} {:?}", inst.details);
    what.extend(inst.results.iter().chain(&inst.inputs).filter_map(|it| it.physical.as_deref()));
    site.observe(&what, if is_rewritten { inputs } else { Vec::new() }, inst.has_effect());
}
