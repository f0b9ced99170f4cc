//! What a rule can say that it needs.

use gisel_mir::Opcode;

/// A cheap condition without which a rule cannot match. Inputs are counted from 0, registers only.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Need {
    /// The root has one of these opcodes. This costs no test.
    Root(&'static [Opcode]),
    /// The first register is a scalar, and so no pointer.
    Scalar,
    /// The first register is a vector.
    Vector,
    /// The first two registers are virtual.
    Virtual,
    /// The root names a block other than the next in the layout.
    Jumps,
    /// This input, or what it is a copy or hint of, is defined by one of these opcodes.
    Def(u8, &'static [Opcode]),
    /// This input is such a constant, in any of the ways that a [`View`](crate::View) can tell.
    Const(u8, Value),
    /// This input has no other use.
    OneUse(u8),
    /// This input has other uses.
    SharedUse(u8),
    /// The instruction before the root has one of these opcodes.
    Previous(&'static [Opcode]),
    /// Some user of the first result has one of these opcodes.
    User(&'static [Opcode]),
}

/// A kind of constant, for [`Need::Const`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// The integer 0.
    Zero,
    /// The integer 1.
    One,
    /// The integer with every bit set.
    AllOnes,
    /// An integer with one bit set.
    PowerOfTwo,
    /// Any integer.
    Int,
    /// Any floating-point number.
    Float,
}
