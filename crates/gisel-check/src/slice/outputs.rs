//! The registers through which the rest of the function sees a rewrite.

use std::collections::BTreeSet;
use std::iter;

use gisel_mir::{Block, Opcode};

use super::Slice;
use crate::edit::Edit;
use crate::instruction::Register;

pub(super) struct Output {
    /// What the rest of the function read, and what it reads now.
    pub registers: [Register; 2],
    /// A branch's condition, and the value that it has whenever the output is read.
    pub guard: Option<(Register, bool)>,
}

/// The outputs of the rewritten instructions of `slice`.
pub(super) fn find(slice: &Slice<'_>, with_guards: bool) -> Vec<Output> {
    let Edit { before, after, function, changed, .. } = slice.edit;
    let renamed = changed.difference(&slice.rewritten);
    let replaced = renamed
        .filter_map(|id| before.get(*id).zip(after.get(*id)))
        .flat_map(|(old, new)| old.inputs.iter().zip(&new.inputs))
        .filter(|(old, new)| old != new)
        .map(|(old, new)| [old.clone(), new.clone()]);

    let results =
        slice.rewritten.iter().filter_map(|id| before.get(*id)).flat_map(|it| &it.results);
    let kept = results
        .filter(|old| old.physical.is_none())
        .map(|old| [old.clone(), Register { ty: function.ty(old.reg), ..old.clone() }])
        .filter(|registers| readers(slice, registers).next().is_some());

    let mut seen = BTreeSet::new();
    replaced
        .chain(kept)
        .filter(|[old, new]| new.physical.is_none() && seen.insert((old.reg, new.reg)))
        .map(|registers| Output {
            guard: with_guards.then(|| guard(slice, &registers)).flatten(),
            registers,
        })
        .collect()
}

/// The blocks in which instructions outside the slice read `old`, and now read `new`.
fn readers(slice: &Slice<'_>, [old, new]: &[Register; 2]) -> impl Iterator<Item = Block> {
    let users = slice.edit.function.users(new.reg).filter(|id| !slice.rewritten.contains(id));
    let users = users.filter_map(|id| slice.edit.before.get(id));
    users.filter(|user| !user.is_marker()).flat_map(move |user| {
        // A phi reads each input at the end of the block that it comes from.
        let sources = user.blocks().filter(|_| user.opcode.is_phi());
        let reads = user.inputs.iter().zip(sources.chain(iter::repeat(user.block)));
        reads.filter(move |(input, _)| *input == old).map(|(_, block)| block)
    })
}

/// A branch on a rewritten condition, if each reader of an output is reached by just one of its ways.
fn guard(slice: &Slice<'_>, registers: &[Register; 2]) -> Option<(Register, bool)> {
    let Edit { before, function, changed, .. } = slice.edit;
    let results = slice.rewritten().flat_map(|it| &it.results).filter(|it| it.physical.is_none());
    let users = results.flat_map(|it| function.users(it.reg)).filter(|id| !changed.contains(id));
    let branch = users.filter_map(|id| before.get(id)).find(|it| it.opcode == Opcode::Brcond)?;
    let (block, taken) = (branch.block, branch.blocks().next()?);
    let readers: BTreeSet<_> = readers(slice, registers).collect();
    // A path that comes to the branch again is decided anew.
    let leads_to_reader = |mut stack: Vec<Block>| {
        let mut seen = BTreeSet::from([block]);
        while let Some(next) = stack.pop() {
            if seen.insert(next) {
                stack.extend(function.successors(next));
            }
        }
        !seen.is_disjoint(&readers)
    };
    let others: Vec<_> =
        function.successors(block).iter().copied().filter(|it| *it != taken).collect();
    if others.is_empty() || leads_to_reader(function.blocks().take(1).collect()) {
        return None;
    }
    let ways = [vec![taken], others].map(leads_to_reader);
    (ways[0] != ways[1]).then(|| (branch.inputs[0].clone(), ways[0]))
}
