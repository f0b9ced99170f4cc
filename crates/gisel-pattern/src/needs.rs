//! The cheap conditions that a pattern implies.

use gisel_mir::Opcode;

use crate::declaration::{Clause, Condition, Edge, Guard, Input, Name, Pattern, Shape, Value};

/// A rule can match only where all the needs of one of these lists are met.
pub type Needs<'a> = Vec<Vec<Need<'a>>>;

/// A cheap condition without which a rule cannot match. Inputs are counted from 0, registers only.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need<'a> {
    /// The root has one of these opcodes. This costs no test.
    Root(&'a [Opcode]),
    /// The first register is a scalar, and so no pointer.
    Scalar,
    /// The first register is a vector.
    Vector,
    /// The first two registers are virtual.
    Virtual,
    /// The root names a block other than the next in the layout.
    Jumps,
    /// This input, or what it is a copy or hint of, is defined by one of these opcodes.
    Def(u8, &'a [Opcode]),
    /// This input is such a constant, in any of the ways in which LLVM can see one.
    Const(u8, Value),
    /// This input has no other use.
    OneUse(u8),
    /// This input has other uses.
    SharedUse(u8),
    /// The instruction before the root has one of these opcodes.
    Previous(&'a [Opcode]),
    /// Some user of the first result has one of these opcodes.
    User(&'a [Opcode]),
    /// Some bit of this input is known. No pattern implies this.
    Known(u8),
    /// This input may settle the root's result whatever the other is: an end of a compare's ordering,
    /// a shift's amount past the width, or else 0 or -1. No pattern implies this.
    Decisive(u8),
}

/// The needs of one `pattern` of `clause`, on `root`.
pub(crate) fn of<'d>(root: Opcode, clause: &'d Clause, pattern: &'d Pattern) -> Vec<Need<'d>> {
    let mut needs = Vec::new();
    for (input, index) in registers(root, pattern) {
        match &input.shape {
            Shape::Any | Shape::Predicate(_) => {}
            Shape::Literal(literal) => needs.push(Need::Const(index, kind_of(*literal))),
            Shape::Constant(value) => needs.push(Need::Const(index, *value)),
            Shape::Inst(edge, nested) => {
                needs.push(
                    match (&nested.opcodes[..], nested.inputs.first().map(|it| &it.shape)) {
                        // LLVM takes a negative one for 64 bits, in a constant of any width.
                        ([Opcode::Constant], Some(Shape::Literal(literal @ 0..))) => {
                            Need::Const(index, kind_of(*literal))
                        }
                        (opcodes, _) => Need::Def(index, opcodes),
                    },
                );
                let has_one_use = nested.has_one_use && *edge == Edge::Def;
                needs.extend(has_one_use.then_some(Need::OneUse(index)));
            }
        }
    }
    needs.extend(clause.guards.iter().filter_map(|guard| clause.need_of(root, guard)));
    needs
}

/// The inputs of `pattern` that are sure to be registers, each with its number among those.
fn registers(root: Opcode, pattern: &Pattern) -> impl Iterator<Item = (&Input, u8)> {
    let known = pattern.inputs.iter().zip((0..).map_while(move |at| root.takes_register(at)));
    known.filter_map(|(input, is_register)| is_register.then_some(input)).zip(0..)
}

impl Clause {
    /// The need that `guard` is on `root`, whichever pattern fits.
    pub fn need_of<'d>(&self, root: Opcode, guard: &'d Guard) -> Option<Need<'d>> {
        let input = |name: &Name| {
            let mut patterns = self.patterns.iter().filter(|it| it.opcodes.contains(&root));
            let only = patterns.next().filter(|_| patterns.next().is_none())?;
            Some(registers(root, only).find(|(input, _)| input.name == Some(*name))?.1)
        };
        match (&guard.condition, guard.holds) {
            (Condition::OneUse(name), true) => input(name).map(Need::OneUse),
            (Condition::OneUse(name), false) => input(name).map(Need::SharedUse),
            (Condition::Scalar(Name::ROOT), true) => Some(Need::Scalar),
            (Condition::Vector(Name::ROOT), true) => Some(Need::Vector),
            (Condition::CanReplace(Name::ROOT, name), true) if root == Opcode::Copy => {
                input(name).map(|_| Need::Virtual)
            }
            (Condition::UsedBy(opcodes), true) => Some(Need::User(opcodes)),
            (Condition::Follows(opcodes), true) => Some(Need::Previous(opcodes)),
            (Condition::Jumps, true) => Some(Need::Jumps),
            _ => None,
        }
    }
}

/// Any other literal may wrap in a narrow type.
fn kind_of(literal: i64) -> Value {
    match literal {
        0 => Value::Zero,
        1 => Value::One,
        -1 => Value::AllOnes,
        _ => Value::Int,
    }
}

#[cfg(test)]
mod tests {
    use Need::*;
    use Opcode::{Add, Brcond, Shl, Zext};

    use super::*;
    use crate::Declaration;

    #[track_caller]
    fn assert_needs(text: &str, expected: &[&[Need]]) {
        let declaration: Declaration = text.parse().unwrap();
        assert_eq!(declaration.attempts()[0].needs(), expected);
    }

    #[test]
    fn a_predicate_is_no_input() {
        assert_needs("Icmp(Eq, Add, -1) => fn", &[&[Def(0, &[Add]), Const(1, Value::AllOnes)]]);
    }

    #[test]
    fn patterns_that_share_an_attempt_each_have_their_needs() {
        assert_needs("cpp Or{def Shl, _} => fn", &[&[Def(0, &[Shl])], &[Def(1, &[Shl])]]);
    }

    #[test]
    fn one_use_behind_a_copy_says_nothing_of_the_input() {
        assert_needs("Trunc(one_use Zext) => fn", &[&[Def(0, &[Zext])]]);
        assert_needs("Trunc(def one_use Zext) => fn", &[&[Def(0, &[Zext]), OneUse(0)]]);
    }

    #[test]
    fn guards_count_only_as_far_as_they_must_hold() {
        assert_needs("Udiv(x, _) if !one_use(x) && !vector(root) => fn", &[&[SharedUse(0)]]);
        assert_needs("Br if follows(Brcond) && jumps() => fn", &[&[Previous(&[Brcond]), Jumps]]);
        assert_needs("Copy(x) if can_replace(root, x) => cpp x", &[&[Virtual]]);
    }
}
