//! The type registry, and the two ways in which it can know a `Block`.

use rustc_hash::FxHashSet;

use super::{Code, Decoration, Id, Op};
use crate::Work;

/// How a [`Registry`] finds out whether a struct is decorated `Block`.
pub trait BlockLookup {
    /// Hears that `id` has just been decorated.
    fn decorated(&mut self, id: Id, work: &Work);

    /// Whether the struct `id` is decorated by now.
    fn is_block(&self, id: Id, code: &Code, work: &Work) -> bool;
}

/// Before: walks the struct's uses until it meets the decoration.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rescan;

impl BlockLookup for Rescan {
    fn decorated(&mut self, _: Id, _: &Work) {}

    fn is_block(&self, id: Id, code: &Code, work: &Work) -> bool {
        let mut walked = 0;
        let mut users = code.users(id).inspect(|_| walked += 1);
        let found = users.any(|user| matches!(user, Op::Decorate(_, Decoration::Block)));
        drop(users);
        work.step(walked);
        found
    }
}

/// After: keeps the set of decorated structs.
#[derive(Clone, Debug, Default)]
pub struct Record(FxHashSet<Id>);

impl BlockLookup for Record {
    fn decorated(&mut self, id: Id, work: &Work) {
        work.look_up(1);
        self.0.insert(id);
    }

    fn is_block(&self, id: Id, _: &Code, work: &Work) -> bool {
        work.look_up(1);
        self.0.contains(&id)
    }
}

/// Emits explicitly laid out types with their decorations.
#[derive(Debug)]
pub struct Registry<'w, L> {
    code: Code,
    blocks: L,
    work: &'w Work,
}

impl<'w, L: BlockLookup> Registry<'w, L> {
    /// An empty registry, whose questions to `blocks` count as `work`.
    pub fn new(blocks: L, work: &'w Work) -> Self {
        Self { code: Code::default(), blocks, work }
    }

    /// Emits `op` as it is.
    pub fn define(&mut self, op: Op) -> Id {
        if let Op::Decorate(id, Decoration::Block) = op {
            self.blocks.decorated(id, self.work);
        }
        self.code.push(op)
    }

    /// Decorates the type `id`. Arrays that were made of it earlier stay as they are.
    pub fn decorate(&mut self, id: Id, decoration: Decoration) {
        self.define(Op::Decorate(id, decoration));
    }

    /// Emits a struct of `members`, each with its offset.
    pub fn define_struct(&mut self, members: &[(Id, u32)]) -> Id {
        let id = self.define(Op::Struct(members.iter().map(|(member, _)| *member).collect()));
        for ((_, offset), number) in members.iter().zip(0..) {
            self.decorate(id, Decoration::Offset(number, *offset));
        }
        id
    }

    /// Emits an array, which gets `stride` unless its element is a resource.
    pub fn define_array(&mut self, element: Id, length: u32, stride: u32) -> Id {
        let id = self.define(Op::Array(element, length));
        if !self.is_resource(element) {
            self.decorate(id, Decoration::ArrayStride(stride));
        }
        id
    }

    /// All that was emitted.
    pub fn finish(self) -> Code {
        self.code
    }

    fn is_resource(&self, id: Id) -> bool {
        match self.code.op(id) {
            Op::Image | Op::Sampler | Op::SampledImage => true,
            Op::Struct(_) => self.blocks.is_block(id, &self.code, self.work),
            _ => false,
        }
    }
}
