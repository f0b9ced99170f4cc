//! What the lab did to a function, in the form that `probes/edits.h` applies inside LLVM.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::functions;

/// Turns one body into another, and keeps each instruction that both have.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Edits {
    instructions: i64,
    blocks: Vec<Vec<i64>>,
    added: String,
    new_sizes: Vec<u64>,
    alignments: Vec<u64>,
}

const NEXT_ADDED: i64 = -1;

impl Edits {
    /// From one printed document of a function to another, with the same blocks.
    pub fn between(before: &str, after: &str) -> Self {
        let (mut instructions, mut numbers) = (0, FxHashMap::<_, VecDeque<_>>::default());
        for line in blocks(before).into_iter().flatten() {
            numbers.entry(line).or_default().push_back(instructions);
            instructions += 1;
        }
        let mut added = String::new();
        let mut number = |line: &str| {
            numbers.get_mut(line).and_then(VecDeque::pop_front).unwrap_or_else(|| {
                added.extend([line, "\n"]);
                NEXT_ADDED
            })
        };
        let blocks = blocks(after).into_iter().map(|it| it.into_iter().map(&mut number).collect());
        let old_objects = of_stack_objects(before, " size:").len();
        let new_sizes = of_stack_objects(after, " size:").into_iter().skip(old_objects).collect();
        let alignments = of_stack_objects(after, " alignment:");
        Self { instructions, blocks: blocks.collect(), added, new_sizes, alignments }
    }
}

/// The lines of each block's instructions.
fn blocks(document: &str) -> Vec<Vec<&str>> {
    let mut blocks = Vec::new();
    for line in functions(document).iter().flat_map(|it| it.body.lines()).map(str::trim) {
        if line.starts_with("bb.") {
            blocks.push(Vec::new());
        } else if !(line.is_empty()
            || line.starts_with("successors:")
            || line.starts_with("liveins:"))
        {
            blocks.last_mut().into_iter().for_each(|block| block.push(line));
        }
    }
    blocks
}

fn of_stack_objects(document: &str, key: &str) -> Vec<u64> {
    let stack = document.lines().skip_while(|line| !line.starts_with("stack:")).skip(1);
    let stack: String = stack.take_while(|line| line.starts_with(' ')).collect();
    let values = stack.split(key).skip(1).filter_map(|rest| rest.split([',', '}']).next());
    values.filter_map(|value| value.trim().parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_new_instructions_are_spelled_out() {
        let document = |alignment, first| {
            format!(
                "name: f\nalignment: 4\nstack:\n  - {{ id: 0, alignment: {alignment}, size: 8 }}\nbody: |\n  \
                 bb.0:\n    successors: %bb.1\n  \n    {first}\n    EH_LABEL\n  bb.1:\n    EH_LABEL\n"
            )
        };
        let expected = Edits {
            instructions: 3,
            blocks: vec![vec![NEXT_ADDED, 1], vec![2]],
            added: "G_SHL\n".into(),
            new_sizes: Vec::new(),
            alignments: vec![16],
        };
        assert_eq!(Edits::between(&document(1, "G_ADD"), &document(16, "G_SHL")), expected);
    }
}
