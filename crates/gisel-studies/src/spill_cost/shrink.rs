//! Functions that are one step smaller, and still in SSA form.

use super::{Block, Bundle, Function, Inst, Kind};

pub(super) fn smaller(function: &Function) -> Vec<Function> {
    let Function { blocks, bundles, predecessors, heads, .. } = function;
    let mut found = Vec::new();
    let mut edit = |change: &dyn Fn(&mut Vec<Block>, &mut Vec<Bundle>)| {
        let (mut blocks, mut bundles) = (blocks.clone(), bundles.clone());
        change(&mut blocks, &mut bundles);
        found.push(without_unused_bundles(blocks, &bundles));
    };
    // The root keeps its operand, since LLVM leaves smaller trees alone.
    for (user, bundle) in bundles.iter().enumerate().skip(1) {
        for (number, &operand) in bundle.operands.iter().enumerate() {
            let Bundle { kind, operands } = &bundles[operand];
            if *kind != Kind::Gather {
                edit(&|_, bundles| {
                    bundles[user].operands[number] = bundles.len();
                    bundles.push(Bundle::new(Kind::Gather, []));
                });
            }
            for inner in operands.iter().filter(|_| *kind != Kind::Phi || operands.len() == 1) {
                edit(&|_, bundles| bundles[user].operands[number] = *inner);
            }
        }
    }
    for (index, Block { insts, successors }) in blocks.iter().enumerate() {
        for place in (0..insts.len()).filter(|at| !matches!(insts[*at], Inst::Lane(_))) {
            edit(&|blocks, _| _ = blocks[index].insts.remove(place));
        }
        for &next in successors.iter().filter(|next| heads[**next] == 0) {
            let goes_on = successors.iter().any(|it| *it != next && *it > index);
            if goes_on && predecessors[next].iter().any(|it| *it != index && *it < next) {
                edit(&|blocks, _| blocks[index].successors.retain(|it| *it != next));
            }
            if *successors == [index + 1] && predecessors[next] == [index] {
                edit(&|blocks, _| join_with_next(blocks, index));
            }
        }
    }
    found
}

fn join_with_next(blocks: &mut Vec<Block>, index: usize) {
    let next = blocks.remove(index + 1);
    blocks[index].insts.extend(next.insts);
    blocks[index].successors = next.successors;
    for successor in blocks.iter_mut().flat_map(|block| &mut block.successors) {
        *successor -= usize::from(*successor > index);
    }
}

fn without_unused_bundles(mut blocks: Vec<Block>, bundles: &[Bundle]) -> Function {
    let (mut used, mut visited) = (vec![0], 0);
    while let Some(&bundle) = used.get(visited) {
        used.extend(&bundles[bundle].operands);
        visited += 1;
    }
    let renumbered = |old: &usize| used.iter().position(|it| it == old);
    for block in &mut blocks {
        let kept = block.insts.iter().filter_map(|inst| match inst {
            Inst::Lane(bundle) => renumbered(bundle).map(Inst::Lane),
            other => Some(*other),
        });
        block.insts = kept.collect();
    }
    let bundles = used.iter().map(|old| Bundle {
        kind: bundles[*old].kind,
        operands: bundles[*old].operands.iter().filter_map(renumbered).collect(),
    });
    Function::new(blocks, bundles.collect())
}
