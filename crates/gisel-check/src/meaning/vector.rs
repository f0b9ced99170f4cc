//! Instructions that move lanes and fields about, or reduce a vector.

use gisel_mir::Opcode::*;
use smallvec::smallvec;

use super::{Results, Step, any_extended, integer};
use crate::bits::Bits;
use crate::instruction::Detail;
use crate::value::{Lane, Value};

pub(super) fn execute(step: &mut Step<'_>) -> Option<Results> {
    let (ty, first) = (step.inst.results.first()?.ty, step.inputs.first()?);
    if step.inst.opcode == UnmergeValues {
        let lanes = first.regrouped(ty.scalar_bits(), true).lanes;
        return Some(
            lanes.chunks(ty.lanes() as usize).map(|part| part.iter().cloned().collect()).collect(),
        );
    }
    let value = rearrange(step).or_else(|| reduce(step)).or_else(|| widening_sum(step))?;
    (value.width() == ty.bits()).then(|| smallvec![value])
}

fn rearrange(step: &mut Step<'_>) -> Option<Value> {
    let (ty, inputs, number) = (step.ty(), step.inputs, step.inst.number());
    let (width, count, first) = (ty.scalar_bits(), ty.lanes() as usize, &inputs[0].lanes);
    let all = || inputs.iter().flat_map(|input| input.lanes.iter().cloned());
    let resized = |lane: Lane| lane.map(|bits| bits.zext(width));
    let gather = |source: &dyn Fn(usize) -> usize| {
        let all: Vec<_> = all().collect();
        (0..count).map(|index| all.get(source(index)).cloned()).collect::<Option<Value>>()
    };
    Some(match step.inst.opcode {
        Bitcast => inputs[0].regrouped(width, step.world.is_little_endian()),
        MergeValues => Value::from_iter(all()).packed(true).into(),
        BuildVector | BuildVectorTrunc | ConcatVectors => all().map(resized).collect(),
        SplatVector | Dup => std::iter::repeat_n(resized(first[0].clone()), count).collect(),
        ExtractSubvector => gather(&|index| index + number as usize)?,
        InsertSubvector => overwritten(&inputs[0], &inputs[1], number as usize)?,
        Extract => {
            let bits = inputs[0].regrouped(1, true).lanes;
            Value::from_iter(
                bits.get(number as usize..)?.get(..ty.bits() as usize)?.iter().cloned(),
            )
            .regrouped(width, true)
        }
        Insert => {
            let [whole, part] = [0, 1].map(|index| inputs[index].regrouped(1, true));
            overwritten(&whole, &part, number as usize)?.regrouped(width, true)
        }
        ExtractVectorElt => {
            let index = &inputs[1].lanes[0];
            let choose = |other, (at, lane)| Lane::pick(&index.bits.is(at), lane, &other);
            let lane = (0..).zip(first).fold(first[0].clone(), choose);
            let lane = lane.map(|bits| any_extended(bits, width, step.world));
            lane.poisoned_if(&is_outside(index, first.len())).into()
        }
        InsertVectorElt => {
            let (element, index) = (resized(inputs[1].lanes[0].clone()), &inputs[2].lanes[0]);
            let lanes =
                (0..).zip(first).map(|(at, lane)| Lane::pick(&index.bits.is(at), &element, lane));
            lanes.map(|lane| lane.poisoned_if(&is_outside(index, count))).collect()
        }
        ShuffleVector => {
            let Detail::Mask(mask) = step.inst.details.first()? else { return None };
            let all: Vec<_> = all().collect();
            let lane = |source: &Option<u32>| match source {
                Some(source) if inputs.get(*source as usize / first.len())?.is_implicit => {
                    Some(step.world.undefined(width).into())
                }
                Some(source) => all.get(*source as usize).cloned(),
                None => Some(Lane { bits: Bits::zero(width), poison: Bits::truth(true) }),
            };
            mask.iter().map(lane).collect::<Option<_>>()?
        }
        Zip1 => gather(&|index| index / 2 + index % 2 * count)?,
        Zip2 => gather(&|index| count / 2 + index / 2 + index % 2 * count)?,
        Uzp1 => gather(&|index| 2 * index)?,
        Uzp2 => gather(&|index| 2 * index + 1)?,
        Trn1 => gather(&|index| index / 2 * 2 + index % 2 * count)?,
        Trn2 => gather(&|index| index / 2 * 2 + 1 + index % 2 * count)?,
        Rev16 | Rev32 | Rev64 => {
            let block = [16, 32, 64][step.inst.opcode.index() - Rev16.index()] / width as usize;
            gather(&|index| index ^ block.saturating_sub(1))?
        }
        Duplane8 | Duplane16 | Duplane32 | Duplane64 => {
            let lane = first.get(inputs[1].to_int()?.at_most(u32::MAX) as usize)?;
            std::iter::repeat_n(lane.clone(), count).collect()
        }
        Ext => {
            let bits = inputs.get(2)?.to_int()?.at_most(u32::MAX / 8) as usize * 8;
            let skipped = bits.is_multiple_of(width as usize).then_some(bits / width as usize)?;
            (skipped < count).then(|| gather(&|index| skipped + index))??
        }
        _ => return None,
    })
}

fn is_outside(index: &Lane, count: usize) -> Bits {
    &index.poison | !index.bits.is_below(count as u64)
}

fn overwritten(whole: &Value, part: &Value, start: usize) -> Option<Value> {
    let mut whole = whole.clone();
    whole.lanes.get_mut(start..)?.get_mut(..part.lanes.len())?.clone_from_slice(&part.lanes);
    Some(whole)
}

fn reduce(step: &mut Step<'_>) -> Option<Value> {
    let opcode = match step.inst.opcode {
        VecreduceAdd => Add,
        VecreduceMul => Mul,
        VecreduceAnd => And,
        VecreduceOr => Or,
        VecreduceXor => Xor,
        VecreduceSmin => Smin,
        VecreduceSmax => Smax,
        VecreduceUmin => Umin,
        VecreduceUmax => Umax,
        _ => return None,
    };
    let (first, rest) = step.inputs[0].lanes.split_first()?;
    let result = rest.iter().try_fold(first.clone(), |so_far, lane| {
        let bits = integer::combine(opcode, &so_far.bits, &lane.bits)?;
        Some(Lane { bits, poison: so_far.poison | &lane.poison })
    })?;
    Some(result.map(|bits| any_extended(bits, step.ty().bits(), step.world)).into())
}

/// AArch64's sums of neighbouring lanes.
fn widening_sum(step: &Step<'_>) -> Option<Value> {
    let (opcode, inputs, width) = (step.inst.opcode, step.inputs, step.ty().scalar_bits());
    let widened = |input: &Value, width, is_signed| -> Vec<Lane> {
        input.lanes.iter().map(|lane| lane.map(|bits| bits.extend(width, is_signed))).collect()
    };
    let sum = |lanes: &[Lane]| Lane {
        bits: lanes[1..].iter().fold(lanes[0].bits.clone(), |sum, lane| sum + &lane.bits),
        poison: Bits::any(lanes.iter().map(|lane| &lane.poison)),
    };
    Some(match opcode {
        Uaddlp | Saddlp => {
            widened(&inputs[0], width, opcode == Saddlp).chunks(2).map(sum).collect()
        }
        // The sum has twice the bits of a lane, and the rest of the register is cleared.
        Uaddlv | Saddlv => {
            let total =
                sum(&widened(&inputs[0], 2 * inputs[0].lanes[0].bits.width(), opcode == Saddlv));
            Value::from(total.map(|bits| bits.zext(step.ty().bits()))).regrouped(width, true)
        }
        Udot | Sdot | Usdot => {
            let left = widened(&inputs[1].regrouped(8, true), width, opcode == Sdot);
            let right = widened(&inputs[2].regrouped(8, true), width, opcode != Udot);
            let product = |(a, b): (&Lane, &Lane)| a.map(|a| a * &b.bits).poisoned_if(&b.poison);
            let products: Vec<_> = left.iter().zip(&right).map(product).collect();
            let quads = inputs[0].lanes.iter().zip(products.chunks(4));
            quads.map(|(start, quad)| sum(&[start.clone(), sum(quad)])).collect()
        }
        _ => return None,
    })
}
