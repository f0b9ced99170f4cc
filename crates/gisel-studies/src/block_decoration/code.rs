//! SPIR-V's types and decorations, as machine instructions with use lists.

use std::iter::successors;

/// An instruction, and the register that it defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(u32);

/// An instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Op {
    /// `OpTypeInt`, of so many bits.
    Int(u32),
    /// `OpTypeFloat`, of so many bits.
    Float(u32),
    /// `OpTypeVector`: an element and a length.
    Vector(Id, u32),
    /// `OpTypeArray`: an element and a length.
    Array(Id, u32),
    /// `OpTypeStruct`, with its members.
    Struct(Box<[Id]>),
    /// `OpTypeImage`.
    Image,
    /// `OpTypeSampler`.
    Sampler,
    /// `OpTypeSampledImage`.
    SampledImage,
    /// `OpDecorate` or `OpMemberDecorate`, which uses the type that it decorates.
    Decorate(Id, Decoration),
}

/// What can be said about a type's layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Decoration {
    /// The struct is a shader's interface to memory.
    Block,
    /// The bytes from one element to the next.
    ArrayStride(u32),
    /// A member's number, and its distance in bytes from the struct's start.
    Offset(u32, u32),
}

/// Instructions in order of creation. As in LLVM, the uses of each are a linked list.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code {
    ops: Vec<Op>,
    /// The first and the last use of each instruction.
    ends: Vec<Option<(u32, u32)>>,
    uses: Vec<Use>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Use {
    user: Id,
    next: Option<u32>,
}

impl Code {
    /// Appends `op`, and adds it to the end of its operands' use lists.
    pub fn push(&mut self, op: Op) -> Id {
        let user = Id(self.ops.len() as u32);
        for operand in op.operands() {
            let new = self.uses.len() as u32;
            self.uses.push(Use { user, next: None });
            match &mut self.ends[operand.0 as usize] {
                Some((_, last)) => {
                    self.uses[std::mem::replace(last, new) as usize].next = Some(new)
                }
                empty => *empty = Some((new, new)),
            }
        }
        self.ops.push(op);
        self.ends.push(None);
        user
    }

    /// The instruction that `id` names.
    pub fn op(&self, id: Id) -> &Op {
        &self.ops[id.0 as usize]
    }

    /// All instructions, each after its operands.
    pub fn ids(&self) -> impl Iterator<Item = Id> + use<> {
        (0..self.ops.len() as u32).map(Id)
    }

    /// The instructions that use `id`, oldest first, once for each use.
    pub fn users(&self, id: Id) -> impl Iterator<Item = &Op> {
        let first = self.ends[id.0 as usize].map(|(first, _)| first);
        successors(first, |at| self.uses[*at as usize].next)
            .map(|at| self.op(self.uses[at as usize].user))
    }

    /// The decorations of the type `id`, oldest first.
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = Decoration> {
        self.users(id).filter_map(|user| match user {
            Op::Decorate(_, decoration) => Some(*decoration),
            _ => None,
        })
    }
}

impl Op {
    fn operands(&self) -> &[Id] {
        match self {
            Self::Vector(id, _) | Self::Array(id, _) | Self::Decorate(id, _) => {
                std::slice::from_ref(id)
            }
            Self::Struct(members) => members,
            Self::Int(_) | Self::Float(_) | Self::Image | Self::Sampler | Self::SampledImage => &[],
        }
    }
}
