//! Loads, stores and block moves. Memory holds no poison: storing it leaves undefined bits.

use gisel_mir::Opcode::*;
use gisel_mir::{AtomicOrdering, MemOperand, Ty};
use smallvec::smallvec;

use super::{Results, Step, any_extended, frozen, is_supported};
use crate::bits::Bits;
use crate::value::{Lane, Value};

/// A longer block move has no meaning here.
const MAX_BLOCK_BYTES: u64 = 1 << 16;

pub(super) fn execute(step: &mut Step<'_>) -> Option<Results> {
    let inputs = step.inputs;
    match step.inst.opcode {
        Load | Sextload | Zextload => Some(smallvec![load(step, &inputs[0])?]),
        Store => store(step, &inputs[0], &inputs[1]).map(|()| smallvec![]),
        IndexedLoad | IndexedSextload | IndexedZextload => {
            let (address, moved) = indexed(step, &inputs[0], &inputs[1]);
            Some(smallvec![load(step, &address)?, moved])
        }
        IndexedStore => {
            let (address, moved) = indexed(step, &inputs[1], &inputs[2]);
            store(step, &inputs[0], &address).map(|()| smallvec![moved])
        }
        _ if step.inst.is_block_move() => block_move(step).map(|()| smallvec![]),
        _ => None,
    }
}

/// The address that is accessed, and the one that is written back.
fn indexed(step: &Step<'_>, base: &Value, offset: &Value) -> (Value, Value) {
    let offset = &offset.lanes[0];
    let moved = base.lanes[0].map(|base| base + offset.bits.sext(base.width()));
    let moved = Value::from(moved.poisoned_if(&offset.poison));
    (if step.inst.number() != 0 { moved.clone() } else { base.clone() }, moved)
}

/// No object reaches the end of either half of the address space.
fn address(step: &mut Step<'_>, pointer: &Value, bytes: u32) -> Bits {
    let Lane { bits, poison } = &pointer.lanes[0];
    step.world.undefined_if(&(poison | (!bits).zext(bits.width() - 1).is_below(bytes.into())));
    bits.zext(64)
}

/// How a register of type `ty` lies in memory.
fn layout(ty: Ty, access: &MemOperand) -> Option<Ty> {
    let stored = Some(access.ty).filter(|stored| is_supported(*stored))?;
    match stored.bits() {
        bits if bits == ty.bits() => Some(ty),
        bits if bits > ty.bits() => (!ty.is_vector()).then_some(Ty::scalar(bits)),
        bits => bits
            .is_multiple_of(ty.lanes())
            .then(|| Ty::vector(ty.lanes(), Ty::scalar(bits / ty.lanes()))),
    }
}

/// A volatile or atomic access can be seen from outside.
fn announce(step: &mut Step<'_>, access: &MemOperand, kind: &str, values: Vec<Value>) {
    if !access.is_unordered() {
        let is_barrier = access.ordering.is_some_and(|order| order != AtomicOrdering::Unordered);
        let manner = if is_barrier { "an atomic" } else { "a volatile" };
        step.world.observe(
            &format!("{manner} {kind} of {} bytes", access.ty.bits().div_ceil(8)),
            values,
            is_barrier,
        );
    }
}

fn load(step: &mut Step<'_>, pointer: &Value) -> Option<Value> {
    let (inst, ty, is_little) = (step.inst, step.ty(), step.world.is_little_endian());
    let access = inst.accesses.first()?;
    let (stored, address) =
        (layout(ty, access)?, address(step, pointer, access.ty.bits().div_ceil(8)));
    announce(step, access, "load", vec![pointer.clone()]);
    let data = step.world.read(&address, stored.bits().div_ceil(8), access);
    let data = if is_little { data } else { data.reversed(8) };
    // Compiled code takes the rest of the last byte to be zero.
    let is_padded_badly = data.zext(stored.bits()).zext(data.width()).differs(&data);
    let is_padded_badly = is_padded_badly & Bits::truth(data.width() > stored.bits());
    let data = data.zext(stored.bits());
    let extended = |lane: &Lane| {
        let bits = match inst.opcode {
            Sextload | IndexedSextload => lane.bits.sext(ty.scalar_bits()),
            Zextload | IndexedZextload => lane.bits.zext(ty.scalar_bits()),
            _ => any_extended(&lane.bits, ty.scalar_bits(), step.world),
        };
        let ranges = inst
            .ranges
            .iter()
            .filter(|[low, high]| [low.bits(), high.bits()] == [lane.bits.width(); 2]);
        let inside: Vec<_> = ranges
            .map(|[low, high]| (&lane.bits - Bits::from(low.clone())).ult(&(high - low).into()))
            .collect();
        Lane {
            bits,
            poison: (Bits::truth(!inside.is_empty()) & !Bits::any(inside)) | &is_padded_badly,
        }
    };
    Some(
        Value::from(data)
            .regrouped(stored.scalar_bits(), is_little)
            .lanes
            .iter()
            .map(extended)
            .collect(),
    )
}

fn store(step: &mut Step<'_>, value: &Value, pointer: &Value) -> Option<()> {
    let (access, is_little) = (step.inst.accesses.first()?, step.world.is_little_endian());
    let (stored, address) = (
        layout(step.inst.inputs[0].ty, access)?,
        address(step, pointer, access.ty.bits().div_ceil(8)),
    );
    let lanes =
        value.lanes.iter().map(|lane| frozen(lane, step.world).zext(stored.scalar_bits()).into());
    let data = Value::from_iter(lanes).packed(is_little).bits;
    let data = any_extended(&data, stored.bits().next_multiple_of(8), step.world);
    announce(step, access, "store", vec![pointer.clone(), data.clone().into()]);
    step.world.write(&address, if is_little { data } else { data.reversed(8) });
    Some(())
}

fn block_move(step: &mut Step<'_>) -> Option<()> {
    let (inst, inputs) = (step.inst, step.inputs);
    let length = &inputs.last()?.lanes[0];
    let bytes = length.bits.known()?.to_u64().filter(|bytes| *bytes <= MAX_BLOCK_BYTES)? as u32;
    let access = inst.accesses.last()?;
    step.world.undefined_if(&length.poison);
    if bytes == 0 {
        return Some(());
    }
    let to = address(step, &inputs[0], bytes);
    let data = match inst.opcode {
        Bzero => Bits::zero(8 * bytes),
        // Poison leaves each byte undefined, and not all alike.
        Memset => {
            let repeated = |byte: &Bits| Bits::join(&vec![byte.zext(8); bytes as usize]);
            frozen(&inputs[1].lanes[0].map(repeated), step.world)
        }
        _ => {
            let from = address(step, &inputs[1], bytes);
            if inst.opcode != Memmove {
                let is_near =
                    (&to - &from).is_below(bytes.into()) | (&from - &to).is_below(bytes.into());
                step.world.undefined_if(&(is_near & to.differs(&from)));
            }
            step.world.read(&from, bytes, access)
        }
    };
    step.world.write(&to, data);
    Some(())
}
