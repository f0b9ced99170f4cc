//! Branches, and the negated conditions that they leave behind.

use gisel_combiner::prelude::*;
use smallvec::{SmallVec, smallvec};

pub(crate) fn rules() -> Vec<Rule> {
    vec![
        rule!(opt_brcond_by_inverting_cond: cpp Br if follows(Brcond) && jumps() => fn),
        rule!(not_cmp_fold:
            cpp Xor(condition @ def (Icmp | Fcmp | And | Or), truth @ Int)
                => fn(root, condition, truth)),
    ]
}

/// `brcond c, next; br far` → `brcond !c, far; br next`
fn opt_brcond_by_inverting_cond(view: &View, br: Inst) -> Option<Rewrite> {
    let brcond = view.previous_inst(br)?;
    let (near, far) = (view.operands(brcond)[1].block()?, view.operands(br)[0].block()?);
    require(view.next_block(view.block_of(br)) == Some(near))?;
    rewrite(move |r| {
        let condition = r.reg(brcond, 0);
        r.move_to(brcond);
        let truth = r.build_int(r.ty(condition), 1);
        let negated = r.build(Opcode::Xor, r.ty(condition), [condition, truth]);
        r.edit(br, |br| br.set_operand(0, near));
        r.edit(brcond, |brcond| {
            brcond.set_reg(0, negated);
            brcond.set_operand(1, far);
        });
    })
}

/// `!(a < b && c < d)` → `a >= b || c >= d`, for any tree of compares with single uses
fn not_cmp_fold(view: &View, dst: Reg, condition: Reg, truth: Reg) -> Option<Rewrite> {
    require(is_true(view, truth))?;
    let tree = compare_tree(view, condition)?;
    replace_root(move |r| {
        for node in tree {
            r.edit(node, |edit| match edit.opcode(node) {
                Opcode::And => edit.set_opcode(Opcode::Or),
                Opcode::Or => edit.set_opcode(Opcode::And),
                _ => edit.set_operand(1, edit.predicate(node).inverse()),
            });
        }
        r.replace_reg(dst, condition);
    })
}

/// Whether `reg` is what a compare gives for true.
fn is_true(view: &View, reg: Reg) -> bool {
    let ty = view.ty(reg);
    let value = view.int_or_splat(reg).filter(|value| value.bits() <= 64).and_then(ApInt::to_i64);
    value == Some(if ty.is_vector() || ty == Ty::S1 { -1 } else { 1 })
}

/// The ands, ors and compares that make up `root`, breadth first. The compares are of one kind.
fn compare_tree(view: &View, root: Reg) -> Option<SmallVec<[Inst; 4]>> {
    let node = |reg| view.def(reg).filter(|_| view.has_one_use(reg));
    let mut tree: SmallVec<_> = smallvec![node(root)?];
    let (mut visited, mut kind) = (0, None);
    while let Some(&inst) = tree.get(visited) {
        match view.opcode(inst) {
            compare @ (Opcode::Icmp | Opcode::Fcmp) => {
                require(*kind.get_or_insert(compare) == compare)?
            }
            Opcode::And | Opcode::Or => {
                tree.extend([node(view.src(inst, 0))?, node(view.src(inst, 1))?])
            }
            _ => return None,
        }
        visited += 1;
    }
    Some(tree)
}
