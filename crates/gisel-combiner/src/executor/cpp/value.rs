//! The values of C++, and its arithmetic.

use std::cmp::Ordering;

use gisel_mir::{ApInt, Flags, Inst, Opcode, Operand, Predicate, Reg, Ty};

#[derive(Clone, PartialEq)]
pub(super) enum Value {
    Int(i128, IntType),
    Double(f64),
    Wide(ApInt),
    Optional(Option<Box<Value>>),
    /// In braces.
    List(Vec<Value>),
    Inst(Inst),
    Operand(Operand),
    Reg(Reg),
    Type(Ty),
    Opcode(Opcode),
    Predicate(Predicate),
    Flag(Flags),
    /// `MRI`
    Registers,
    Helper,
}

/// Two integers meet in the later of their types.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum IntType {
    Int,
    Unsigned,
    Int64,
    Uint64,
}

impl IntType {
    pub fn of(self, value: impl Into<i128>) -> Value {
        Value::Int(self.wrap(value.into()), self)
    }

    fn wrap(self, value: i128) -> i128 {
        match self {
            Self::Int => (value as i32).into(),
            Self::Unsigned => (value as u32).into(),
            Self::Int64 => (value as i64).into(),
            Self::Uint64 => (value as u64).into(),
        }
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        IntType::Int.of(truth)
    }
}

impl From<u32> for Value {
    fn from(count: u32) -> Self {
        IntType::Unsigned.of(count)
    }
}

impl From<Ty> for Value {
    fn from(ty: Ty) -> Self {
        Self::Type(ty)
    }
}

impl From<ApInt> for Value {
    fn from(value: ApInt) -> Self {
        Self::Wide(value)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        Self::Optional(value.map(|it| Box::new(it.into())))
    }
}

impl Value {
    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Int(value, _) => Some(*value != 0),
            Self::Optional(value) => Some(value.is_some()),
            _ => None,
        }
    }

    pub fn equals(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            (Self::Int(..), Self::Int(..)) => self.compare(other).map(Ordering::is_eq),
            (Self::Wide(wide), Self::Int(value, _)) => Some(wide.to_u64() == Some(*value as u64)),
            (Self::Wide(a), Self::Wide(b)) => (a.bits() == b.bits()).then(|| a == b),
            (Self::Optional(value), Self::Int(..)) => {
                value.as_ref().map_or(Some(false), |value| value.equals(other))
            }
            (Self::Reg(_), Self::Reg(_))
            | (Self::Type(_), Self::Type(_))
            | (Self::Opcode(_), Self::Opcode(_))
            | (Self::Predicate(_), Self::Predicate(_)) => Some(self == other),
            _ => None,
        }
    }

    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        self.meet(other).map(|(a, b, _)| a.cmp(&b))
    }

    /// A signed result that overflows has no value.
    pub fn calculate(
        &self,
        other: &Self,
        operator: fn(i128, i128) -> Option<i128>,
    ) -> Option<Self> {
        let (a, b, ty) = self.meet(other)?;
        let exact = operator(a, b)?;
        (matches!(ty, IntType::Unsigned | IntType::Uint64) || ty.wrap(exact) == exact)
            .then(|| ty.of(exact))
    }

    fn meet(&self, other: &Self) -> Option<(i128, i128, IntType)> {
        let (&Self::Int(a, first), &Self::Int(b, second)) = (self, other) else { return None };
        let ty = first.max(second);
        Some((ty.wrap(a), ty.wrap(b), ty))
    }
}
