//! What each instruction does, apart from control flow and physical registers.
//!
//! Operands are taken to fit their opcode, as the verifier has checked.

mod float;
mod integer;
mod memory;
mod soft_float;
mod vector;

use gisel_mir::{Flags, MemOperand, Opcode, StackSlot, Ty};
use smallvec::{SmallVec, smallvec};

pub(crate) use float::arithmetic as float_arithmetic;

use crate::bits::Bits;
use crate::instruction::{Detail, Instruction};
use crate::value::{Lane, Value};

/// What lies outside an instruction.
pub(crate) trait World {
    fn is_little_endian(&self) -> bool;

    /// Bits that the implementation may choose.
    fn undefined(&mut self, width: u32) -> Bits;

    /// The behaviour is undefined if `condition` holds.
    fn undefined_if(&mut self, condition: &Bits);

    /// A constant of the machine, which is known by its name alone.
    fn constant(&mut self, name: &str, width: u32) -> Bits;

    fn stack_address(&mut self, slot: StackSlot, width: u32) -> Bits;

    fn symbol_address(&mut self, name: &str, width: u32) -> Bits;

    /// `bytes` bytes of memory, the first lowest.
    fn read(&mut self, address: &Bits, bytes: u32, access: &MemOperand) -> Bits;

    fn write(&mut self, address: &Bits, data: Bits);

    /// Something that can be seen from outside. A barrier also shares memory with the outside.
    fn observe(&mut self, what: &str, values: Vec<Value>, is_barrier: bool);
}

pub(crate) type Results = SmallVec<[Value; 1]>;

/// The results of `inst`, or `None` if it has no meaning here.
pub(crate) fn execute(
    inst: &Instruction,
    inputs: &[Value],
    world: &mut dyn World,
) -> Option<Results> {
    let mut types = inst.results.iter().chain(&inst.inputs).map(|register| register.ty);
    if !types.all(is_supported) {
        return None;
    }
    let mut step = Step { inst, inputs, world };
    step.basic()
        .or_else(|| integer::execute(&mut step))
        .or_else(|| memory::execute(&mut step))
        .or_else(|| vector::execute(&mut step))
        .or_else(|| float::execute(&mut step))
}

pub(crate) fn is_supported(ty: Ty) -> bool {
    ty.is_valid() && !ty.is_scalable() && ty.bits() > 0
}

/// Whether a branch on `value` is taken; poison stands for undefined behaviour.
pub(crate) fn branch_condition(value: &Value) -> Lane {
    let lane = &value.lanes[0];
    lane.map(|bits| bits.field(0, 1)).poisoned_if(&is_malformed(&lane.bits, false))
}

/// A wide condition must be 0, or else 1 in a scalar and -1 in a vector.
fn is_malformed(condition: &Bits, is_in_vector: bool) -> Bits {
    match condition.width() {
        1 => Bits::truth(false),
        width => condition.field(0, 1).extend(width, is_in_vector).differs(condition),
    }
}

/// One execution of an instruction.
struct Step<'a> {
    inst: &'a Instruction,
    inputs: &'a [Value],
    world: &'a mut dyn World,
}

/// One lane of an instruction that works lane by lane.
struct LaneStep<'a> {
    inst: &'a Instruction,
    world: &'a mut dyn World,
    inputs: SmallVec<[&'a Lane; 3]>,
    /// The width of the first result's lanes.
    width: u32,
    poison: Bits,
}

type LaneResults = SmallVec<[Bits; 2]>;

impl Step<'_> {
    fn ty(&self) -> Ty {
        self.inst.results[0].ty
    }

    fn basic(&mut self) -> Option<Results> {
        let ty = self.inst.results.first()?.ty;
        let (width, world, inputs) = (ty.scalar_bits(), &mut *self.world, self.inputs);
        let value = match (self.inst.opcode, self.inst.details.last()) {
            (Opcode::Copy | Opcode::ConstantFoldBarrier, _) if inputs[0].width() == ty.bits() => {
                inputs[0].regrouped(width, true)
            }
            (Opcode::Constant | Opcode::Fconstant, Some(Detail::Constant(number))) => {
                (number.bits() == ty.bits()).then(|| number.clone().into())?
            }
            (Opcode::ImplicitDef, _) => Value::of_type(world.undefined(ty.bits()), ty),
            (Opcode::Freeze, _) => {
                inputs[0].lanes.iter().map(|it| frozen(it, world).into()).collect()
            }
            (Opcode::FrameIndex, Some(Detail::Stack(slot))) => {
                world.stack_address(*slot, width).into()
            }
            (Opcode::Vscale, Some(Detail::Constant(factor))) => {
                let vscale = world.constant("(vscale - 1)", 4).zext(width) + Bits::new(width, 1);
                (vscale * Bits::from(factor.sext(width))).into()
            }
            (Opcode::Select, _) => self.select(),
            (_, Some(Detail::Symbol(name, offset))) if self.takes_address() => {
                let name = name
                    .strip_prefix("target-flags(")
                    .and_then(|it| it.split_once(") "))
                    .map_or(&**name, |it| it.1);
                let (name, more) = name.rsplit_once(" + ").unwrap_or((name, "0"));
                let offset = Bits::new(width, offset.wrapping_add(more.parse().ok()?) as u64);
                (self.world.symbol_address(name, width) + offset).into()
            }
            _ => return None,
        };
        Some(smallvec![value])
    }

    /// `ADRP` gives only a page, but `G_ADD_LOW` names the whole address again.
    fn takes_address(&self) -> bool {
        use Opcode::*;
        matches!(self.inst.opcode, GlobalValue | ConstantPool | JumpTable | BlockAddr | AddLow)
            || &*self.inst.name == "ADRP"
    }

    /// A wide condition that is neither true nor false gives a mix of both sides.
    fn select(&mut self) -> Value {
        let [conditions, yes, no] = [0, 1, 2].map(|index| &self.inputs[index].lanes);
        let lane = |index: usize| {
            let (given, yes, no) = (&conditions[index % conditions.len()], &yes[index], &no[index]);
            let mut lane = Lane::pick(&given.bits.field(0, 1), yes, no);
            let is_malformed = is_malformed(&given.bits, conditions.len() > 1);
            if !is_malformed.is_false() {
                let bits = self.world.undefined(yes.bits.width());
                let mix = Lane { bits, poison: &yes.poison | &no.poison };
                lane = Lane::pick(&is_malformed, &mix, &lane);
            }
            let breaks_flags = float::breaks_flags(self.inst.flags, &lane.bits);
            lane.poisoned_if(&(&given.poison | breaks_flags))
        };
        (0..yes.len()).map(lane).collect()
    }

    /// Applies `compute` to each lane, which is poison if an input's is. A scalar serves all lanes.
    fn lanewise(
        &mut self,
        compute: fn(&mut LaneStep<'_>) -> Option<LaneResults>,
    ) -> Option<Results> {
        let ty = self.inst.results.first()?.ty;
        let mut results: Results = smallvec![Value::from_iter([]); self.inst.results.len()];
        for index in 0..ty.lanes() as usize {
            let inputs: SmallVec<[_; 3]> =
                self.inputs.iter().map(|input| &input.lanes[index % input.lanes.len()]).collect();
            let poison = inputs.iter().fold(Bits::truth(false), |any, lane| any | &lane.poison);
            let (inst, world, width) = (self.inst, &mut *self.world, ty.scalar_bits());
            let mut lane = LaneStep { inst, world, inputs, width, poison };
            for (result, bits) in results.iter_mut().zip(compute(&mut lane)?) {
                result.lanes.push(Lane { bits, poison: lane.poison.clone() });
            }
        }
        Some(results)
    }
}

impl<'a> LaneStep<'a> {
    /// Input `index`, or the last one if there are fewer.
    fn input(&self, index: usize) -> Option<&'a Bits> {
        self.inputs.get(index).or(self.inputs.last()).map(|lane| &lane.bits)
    }

    fn poison_if(&mut self, condition: Bits) {
        self.poison = &self.poison | condition;
    }

    /// With `flag`, the result is poison if `is_broken` holds.
    fn promise(&mut self, flag: Flags, is_broken: impl FnOnce() -> Bits) {
        if self.inst.flags.intersects(flag) {
            self.poison_if(is_broken());
        }
    }

    /// `truth` as result `index`.
    fn boolean(&self, truth: &Bits, index: usize) -> Bits {
        let ty = self.inst.results[index].ty;
        truth.extend(ty.scalar_bits(), ty.is_vector())
    }
}

/// The lane's bits or, for poison, any bits.
fn frozen(lane: &Lane, world: &mut dyn World) -> Bits {
    lane.poison.pick(&world.undefined(lane.bits.width()), &lane.bits)
}

/// `bits` under undefined ones, or truncated.
fn any_extended(bits: &Bits, width: u32, world: &mut dyn World) -> Bits {
    match width.saturating_sub(bits.width()) {
        0 => bits.zext(width),
        more => world.undefined(more).above(bits),
    }
}
