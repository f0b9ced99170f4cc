//! The workload of the sweep.

use super::{Block, Bundle, Function, Inst, Kind};

const OTHERS_PER_BLOCK: usize = 4;
const STAGES_PER_PHI: usize = 8;

/// An entry that loads a vector for each stage, the stages, and an exit that stores.
///
/// A stage divides the running value by its vector, and may then enter a loop. Now and then a phi
/// resets the value after that loop. The loop three quarters of the way has the only call.
pub(super) fn pipeline(stages: usize) -> Function {
    let mut bundles = vec![Bundle::new(Kind::Store, [])];
    let mut add = |kind, operands: &[usize]| {
        bundles.push(Bundle::new(kind, operands));
        bundles.len() - 1
    };
    let lanes = |bundle| [Inst::Lane(bundle); 2];
    let mut value = add(Kind::Load, &[]);
    let mut blocks = vec![Block::new(lanes(value), [1])];
    for stage in 0..stages {
        let (side, next) = (blocks.len() + 1, blocks.len() + 2);
        let mut main = Block::new([], [next, side]);
        if stage > 0 && stage.is_multiple_of(STAGES_PER_PHI) {
            let reset = add(Kind::Constant, &[]);
            value = add(Kind::Phi, &[value, reset]);
            main.insts.extend(lanes(value));
        }
        let load = add(Kind::Load, &[]);
        blocks[0].insts.extend(lanes(load));
        value = add(Kind::Divide, &[value, load]);
        main.insts.extend([Inst::Other; OTHERS_PER_BLOCK].into_iter().chain(lanes(value)));

        let mut side = Block::new([Inst::Other; OTHERS_PER_BLOCK], [next, side]);
        side.insts.push(if stage == stages * 3 / 4 { Inst::Call } else { Inst::CheapIntrinsic });
        blocks.extend([main, side]);
    }
    blocks.push(Block::new(lanes(0), []));
    bundles[0].operands.push(value);
    Function::new(blocks, bundles)
}
