//! Lowers LLVM's types to SPIR-V's, in the order in which `llc` does.

use super::{BlockLookup, Code, Decoration, Id, Module, Op, Registry, Type, TypeId};
use crate::Work;

/// The types and decorations that `llc` emits for the push constant of `module`.
pub fn lower(module: &Module, blocks: impl BlockLookup, work: &Work) -> Code {
    let registry = Registry::new(blocks, work);
    let mut lowering = Lowering { module, registry, known: vec![None; module.type_count()] };
    if let Some(root) = module.push_constant() {
        lowering.block(root);
    }
    lowering.registry.finish()
}

struct Lowering<'a, L> {
    module: &'a Module,
    registry: Registry<'a, L>,
    known: Vec<Option<Id>>,
}

impl<L: BlockLookup> Lowering<'_, L> {
    fn ty(&mut self, ty: TypeId) -> Id {
        if let Some(id) = self.known[ty.0] {
            return id;
        }
        let module = self.module;
        // As in LLVM, a stride or an offset wraps at 4 GiB.
        let id = match *module.ty(ty) {
            Type::Int(bits) => self.registry.define(Op::Int(bits)),
            Type::Float(bits) => self.registry.define(Op::Float(bits)),
            Type::Image => self.registry.define(Op::Image),
            Type::Sampler => self.registry.define(Op::Sampler),
            Type::SampledImage => self.registry.define(Op::SampledImage),
            Type::Block(inner) => self.block(inner),
            Type::Vector(element, length) => {
                let element = self.ty(element);
                self.registry.define(Op::Vector(element, length))
            }
            Type::Array(element, length) => {
                let (element, stride) = (self.ty(element), module.size(element) as u32);
                self.registry.define_array(element, length, stride)
            }
            Type::Struct { ref members, packed } => {
                let placed = members.iter().zip(module.offsets(members, packed));
                let members: Vec<_> = placed.map(|(it, at)| (self.ty(*it), at as u32)).collect();
                self.registry.define_struct(&members)
            }
        };
        *self.known[ty.0].insert(id)
    }

    fn block(&mut self, inner: TypeId) -> Id {
        let id = self.ty(inner);
        self.registry.decorate(id, Decoration::Block);
        // LLVM files an instruction under one key only, so a later plain use makes a new struct.
        self.known[inner.0] = None;
        id
    }
}
