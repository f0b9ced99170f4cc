//! The order that follows from the rules' patterns is the one recorded from LLVM's tables.

use std::collections::BTreeMap;

use gisel_aarch64::PASSES;
use gisel_mir::Opcode;

#[test]
fn rules_are_tried_in_llvms_order() {
    let lines = include_str!("recorded-order.txt").lines().filter(|line| !line.starts_with('#'));
    let words = lines.map(|line| Vec::from_iter(line.split(' ')));
    let mut recorded = BTreeMap::from_iter(words.map(|it| ((it[0], it[1]), it[2..].to_vec())));
    for pass in PASSES.map(|pass| pass.build()) {
        for &root in Opcode::ALL {
            let (key, order) = (pass.stage.key(), Vec::from_iter(pass.rules.order(root)));
            let mut names = Vec::from_iter(order.iter().map(|id| pass.rules.rule(*id).name()));
            match recorded.remove(&(key, root.name())) {
                Some(expected) => {
                    // A rule that LLVM 22 lacks may stand anywhere.
                    names.retain(|name| expected.contains(name));
                    assert_eq!(names, expected, "{key} {root}");
                }
                None => assert!(order.is_sorted(), "{key} {root}: {names:?}"),
            }
        }
    }
    assert!(recorded.is_empty(), "{recorded:?}");
}
