//! Evaluates one version of a slice, on demand, from its outputs upwards.

use gisel_mir::{Block, Inst, MemFlags, MemOperand, Opcode, Reg, StackSlot, Traits};
use rustc_hash::FxHashMap;

use super::effects::{Effects, bytes};
use super::{Key, Slice, Unknowns};
use crate::Reason;
use crate::bits::Bits;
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
    pub outputs: Vec<Computed>,
    pub effects: FxHashMap<(Block, u32), Effects>,
}

pub(super) struct Evaluation<'a> {
    slice: &'a Slice<'a>,
    side: usize,
    unknowns: &'a mut Unknowns,
    values: FxHashMap<(Reg, u32), Computed>,
    effects: FxHashMap<(Block, u32), Effects>,
    /// How many phis lie between each frame and now.
    ages: FxHashMap<u32, usize>,
    nesting: u32,
    steps: u32,
}

impl<'a> Evaluation<'a> {
    pub fn new(slice: &'a Slice<'a>, side: usize, unknowns: &'a mut Unknowns) -> Self {
        let (values, effects, ages) = Default::default();
        Self { slice, side, unknowns, values, effects, ages, nesting: 0, steps: 0 }
    }

    pub fn finish(mut self) -> Result<Outcome, Reason> {
        let slice = self.slice;
        let outputs = slice
            .outputs
            .iter()
            .map(|pair| self.value(&pair[self.side], 0))
            .collect::<Result<_, _>>()?;
        slice.windows.keys().try_for_each(|block| self.run_window(*block, 0))?;
        Ok(Outcome { outputs, effects: self.effects })
    }

    fn value(&mut self, register: &Register, frame: u32) -> Result<Computed, Reason> {
        let (slice, key) = (self.slice, (register.reg, frame));
        if !is_supported(register.ty) || register.ty.bits() > MAX_BITS {
            return Err(if is_supported(register.ty) { Reason::TooLarge } else { Reason::Type });
        }
        let def = slice.edit.versions[self.side]
            .def(register.reg)
            .filter(|def| slice.members.contains(&def.id));
        if let Some(def) = def.filter(|_| !self.values.contains_key(&key)) {
            self.nesting += 1;
            if self.nesting > MAX_NESTING {
                return Err(Reason::TooLarge);
            } else if def.is_ordered()
                && !def.has_physical_operand()
                && slice.windows.contains_key(&def.block)
            {
                self.run_window(def.block, frame)?;
            } else if def.opcode.is_phi() {
                self.phi(def, frame)?;
            } else if def.is_evaluable() {
                self.execute(def, frame, false)?;
            }
            self.nesting -= 1;
        }
        if let Some(computed) = self.values.get(&key) {
            return Ok(computed.clone());
        }
        let is_disputed = def.is_some_and(|def| {
            slice.rewritten.contains(&def.id) && !slice.function.is_erased(def.id)
        });
        let (reg, side) = (register.reg, is_disputed.then_some(self.side));
        let mut part = |lane, is_poison, width| {
            self.unknowns.get(Key::Lane { reg, frame, side, lane, is_poison }, &[], width)
        };
        let lanes = (0..register.ty.lanes()).map(|lane| Lane {
            bits: part(lane, false, register.ty.scalar_bits()),
            poison: part(lane, true, 1),
        });
        Ok(Computed { value: lanes.collect(), is_undefined: Bits::truth(false) })
    }

    fn phi(&mut self, phi: &Instruction, frame: u32) -> Result<(), Reason> {
        let age = self.ages.get(&frame).copied().unwrap_or(0);
        if age >= MAX_AGE || (self.steps > MAX_STEPS / 4 && !self.slice.rewritten.contains(&phi.id))
        {
            return Ok(());
        }
        let mut edges: Vec<_> = phi.blocks().zip(&phi.inputs).collect();
        edges.sort_by_key(|edge| edge.0);
        let mut result: Option<Computed> = None;
        for (from, input) in edges {
            let key = (Key::Edge { from, to: phi.block, frame }, 1);
            let is_taken = self.unknowns.get(key.0.clone(), &[], 1);
            let earlier = self.unknowns.ids[&key] + 1;
            self.ages.insert(earlier, age + 1);
            let incoming = self.value(input, earlier)?;
            result = Some(result.map_or(incoming.clone(), |other| Computed {
                value: Value::pick(&is_taken, &incoming.value, &other.value),
                is_undefined: is_taken.pick(&incoming.is_undefined, &other.is_undefined),
            }));
        }
        self.values.extend(result.map(|result| ((phi.results[0].reg, frame), result)));
        Ok(())
    }

    /// The virtual registers that `inst` reads, and where it then runs.
    fn prepare<'s>(
        &'s mut self,
        inst: &Instruction,
        frame: u32,
        is_in_window: bool,
    ) -> Result<(Vec<Value>, Site<'s>), Reason> {
        let (version, side) = (self.slice.edit.versions[self.side], self.side);
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return Err(Reason::TooLarge);
        }
        let registers = inst.inputs.iter().filter(|input| input.physical.is_none());
        let inputs = registers
            .clone()
            .map(|input| self.value(input, frame))
            .collect::<Result<Vec<_>, _>>()?;
        let is_undefined = Bits::any(inputs.iter().map(|input| &input.is_undefined));
        let effects = self.effects.get_mut(&(inst.block, frame)).filter(|_| is_in_window);
        let mut site = Site {
            slice: self.slice,
            unknowns: self.unknowns,
            effects,
            side,
            inst: inst.id,
            frame,
            choices: 0,
            is_undefined,
        };
        // Each use of an undefined register may see other bits.
        let read = |(register, input): (&Register, Computed)| match version
            .def(register.reg)
            .map(|def| def.opcode)
        {
            Some(Opcode::ImplicitDef) => {
                Value::of_type(site.undefined(register.ty.bits()), register.ty)
            }
            _ => input.value,
        };
        Ok((registers.zip(inputs).map(read).collect(), site))
    }

    fn execute(
        &mut self,
        inst: &Instruction,
        frame: u32,
        is_in_window: bool,
    ) -> Result<(), Reason> {
        let is_rewritten = self.slice.rewritten.contains(&inst.id);
        let is_erased = self.slice.function.is_erased(inst.id);
        let (inputs, mut site) = self.prepare(inst, frame, is_in_window)?;
        let length =
            inputs.last().and_then(|length| length.to_int()).map_or(0, |it| it.at_most(MAX_BITS));
        let is_long_move = inst.traits.contains(Traits::STORES)
            && inst.inputs.len() > 1
            && !matches!(inst.opcode, Opcode::Store | Opcode::IndexedStore)
            && (length * 8 > MAX_BITS || !site.has_constant_length(inst));
        let has_meaning = !inst.has_physical_operand() && !is_long_move;
        let results = has_meaning.then(|| meaning::execute(inst, &inputs, &mut site)).flatten();
        match &results {
            None if is_in_window => site.opaque(inst, inputs, is_rewritten),
            None if is_rewritten && !is_erased => {
                return Err(Reason::NoMeaning(inst.name.to_string()));
            }
            None if is_rewritten => _ = site.slice.without_meaning.set(inst.name.to_string()),
            _ => {}
        }
        let is_undefined = site.is_undefined;
        if let Some(effects) = site.effects {
            effects.is_undefined = &effects.is_undefined | &is_undefined;
        }
        // The window answers for the new version's undefined behaviour, so its values need not.
        let is_undefined = is_undefined & Bits::truth(!is_in_window || self.side == 0);
        for (result, value) in inst.results.iter().zip(results.into_iter().flatten()) {
            self.values.insert(
                (result.reg, frame),
                Computed { value, is_undefined: is_undefined.clone() },
            );
        }
        Ok(())
    }

    fn run_window(&mut self, block: Block, frame: u32) -> Result<(), Reason> {
        if self.effects.contains_key(&(block, frame)) {
            return Ok(());
        }
        self.effects.insert((block, frame), Effects::new(block, frame));
        let (slice, window) = (self.slice, &self.slice.windows[&block]);
        let (mut jumps, mut seen) = (Vec::new(), Vec::new());
        for inst in &window.insts[self.side] {
            if matches!(inst.opcode, Opcode::Br | Opcode::Brcond) {
                let (inputs, site) = self.prepare(inst, frame, true)?;
                let taken = inputs
                    .first()
                    .map_or(Bits::truth(true).into(), |it| meaning::condition(&it.lanes[0], false));
                jumps.extend(
                    inst.blocks().map(|to| (taken.clone().poisoned_if(&site.is_undefined), to)),
                );
            } else if slice.members.contains(&inst.id)
                || inst.has_effect()
                || inst.has_physical_operand()
            {
                self.execute(inst, frame, true)?;
            } else if window.changes_memory && inst.traits.contains(Traits::LOADS) {
                // The rest of the function reads what it loads.
                self.execute(inst, frame, true)?;
                seen.extend(
                    inst.results
                        .iter()
                        .filter_map(|it| self.values.get(&(it.reg, frame)))
                        .map(|it| it.value.clone()),
                );
            }
        }
        let number = |block: usize| Lane::from(Bits::new(32, block as u64));
        let jump = |other, (taken, to): (Lane, Block)| {
            Lane::pick(&taken.bits, &number(to.index()), &other).poisoned_if(&taken.poison)
        };
        let next = jumps.into_iter().rev().fold(number(block.index() + 1), jump);
        let effects = self.effects.get_mut(&(block, frame)).expect("it was just made");
        effects.is_undefined = &effects.is_undefined | &next.poison;
        seen.push(next.into());
        effects.events.push(("the end".into(), seen));
        Ok(())
    }
}

/// The world of one instruction of a slice.
struct Site<'a> {
    slice: &'a Slice<'a>,
    unknowns: &'a mut Unknowns,
    effects: Option<&'a mut Effects>,
    side: usize,
    inst: Inst,
    frame: u32,
    choices: u32,
    is_undefined: Bits,
}

impl Site<'_> {
    fn has_constant_length(&self, inst: &Instruction) -> bool {
        let length = inst
            .inputs
            .last()
            .and_then(|length| self.slice.edit.versions[self.side].def(length.reg));
        length.is_some_and(|def| {
            !def.is_ordered()
                && def.inputs.len() <= 1
                && matches!(
                    def.opcode,
                    Opcode::Constant | Opcode::Copy | Opcode::Zext | Opcode::Sext | Opcode::Trunc
                )
        })
    }

    /// An instruction without a meaning must stay as it is, and where it is.
    fn opaque(&mut self, inst: &Instruction, mut inputs: Vec<Value>, is_rewritten: bool) {
        let mut what = inst.signature();
        if inst.opcode == Opcode::Bzero {
            inputs.insert(1, Bits::zero(8).into());
            what = what.replace("G_BZERO", "G_MEMSET");
        }
        what.extend(
            inst.results.iter().chain(&inst.inputs).filter_map(|it| it.physical.as_deref()),
        );
        self.observe(&what, if is_rewritten { inputs } else { Vec::new() }, inst.has_effect());
    }
}

impl World for Site<'_> {
    fn is_little_endian(&self) -> bool {
        self.slice.edit.versions[0].is_little_endian
    }

    fn undefined(&mut self, width: u32) -> Bits {
        self.choices += 1;
        let key = Key::Choice {
            side: self.side,
            inst: self.inst,
            frame: self.frame,
            index: self.choices,
        };
        self.unknowns.get(key, &[], width)
    }

    fn undefined_if(&mut self, condition: &Bits) {
        self.is_undefined = &self.is_undefined | condition;
    }

    fn named(&mut self, name: &str, args: &[&Bits], width: u32) -> Bits {
        let widths: Vec<_> = args.iter().map(|arg| arg.width()).collect();
        self.unknowns.get(Key::Named(format!("{name}{widths:?}")), args, width)
    }

    fn stack_address(&mut self, slot: StackSlot, width: u32) -> Bits {
        let align = self.slice.function.stack_object(slot).align.max(1);
        self.symbol_address(&format!("{slot:?}"), width) & !Bits::new(width, align - 1)
    }

    fn symbol_address(&mut self, name: &str, width: u32) -> Bits {
        self.unknowns.get(Key::Address(name.into()), &[], width)
    }

    fn read(&mut self, address: &Bits, size: u32, access: &MemOperand) -> Bits {
        let block = self.slice.edit.versions[self.side].get(self.inst).map(|inst| inst.block);
        // Outside a window, each load sees a memory of its own.
        let alone =
            Key::Memory(block.map(|block| (block, self.frame, !(self.inst.index() as u32))));
        let byte = |at: Bits| match &self.effects {
            _ if access.flags.contains(MemFlags::INVARIANT) => {
                self.unknowns.get(Key::Memory(None), &[&at], 8)
            }
            Some(effects) => effects.byte(effects.periods.len() - 1, &at, self.unknowns),
            None => self.unknowns.get(alone.clone(), &[&at], 8),
        };
        let data = Bits::join(&bytes([(address.clone(), size)]).map(byte).collect::<Vec<_>>());
        self.effects
            .iter_mut()
            .for_each(|effects| effects.now().accesses.push((address.clone(), size)));
        data
    }

    fn write(&mut self, address: &Bits, data: Bits) {
        if let Some(effects) = &mut self.effects {
            effects.now().accesses.push((address.clone(), data.width() / 8));
            effects.now().stores.push((address.clone(), data));
        }
    }

    fn observe(&mut self, what: &str, values: Vec<Value>, is_barrier: bool) {
        if let Some(effects) = &mut self.effects {
            effects.events.push((what.into(), values));
            effects.periods.extend(is_barrier.then(Default::default));
        }
    }
}
