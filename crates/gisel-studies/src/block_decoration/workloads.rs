//! The published workload, and arbitrary ones.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{Module, Type, TypeId};

/// A struct of 10 integers, `arrays` arrays of it, and a struct of those.
pub(super) fn published(arrays: u32) -> Module {
    let mut module = Module::default();
    let int = module.add(Type::Int(32));
    let element = module.add(Type::Struct { members: vec![int; 10], packed: true });
    let members = (1..=arrays).map(|length| module.add(Type::Array(element, length))).collect();
    module.add(Type::Struct { members, packed: true });
    module
}

/// A member of a struct: its innermost type, and the lengths of the arrays around that.
type Member = (Core, Vec<u32>);

#[derive(Clone, Debug)]
enum Core {
    Plain(Type),
    Vector(Type, u32),
    /// One of the earlier structs, and whether it is to be a `Block` here.
    Struct(Index, bool),
}

/// Structs that use earlier ones now plainly and now as blocks, so that many are decorated late.
pub(super) fn arbitrary() -> BoxedStrategy<Module> {
    let scalar =
        || select(&[Type::Int(32), Type::Int(16), Type::Int(64), Type::Float(32), Type::Float(64)]);
    let core = prop_oneof![
        2 => scalar().prop_map(Core::Plain),
        1 => (scalar(), 2..=4_u32).prop_map(|(element, length)| Core::Vector(element, length)),
        1 => select(&[Type::Sampler, Type::Image, Type::SampledImage]).prop_map(Core::Plain),
        6 => any::<(Index, bool)>().prop_map(|(which, is_block)| Core::Struct(which, is_block)),
    ];
    let member = (core, prop::collection::vec(1..=4_u32, 0..=2));
    let one_struct = (prop::collection::vec(member, 1..=6), any::<bool>());
    prop::collection::vec(one_struct, 1..=4).prop_map(build).boxed()
}

fn build(definitions: Vec<(Vec<Member>, bool)>) -> Module {
    let mut module = Module::default();
    let mut structs = Vec::new();
    for (members, packed) in definitions {
        let members = members.into_iter().map(|it| add_member(&mut module, &structs, it)).collect();
        structs.push(module.add(Type::Struct { members, packed }));
    }
    module
}

fn add_member(module: &mut Module, structs: &[TypeId], (core, lengths): Member) -> TypeId {
    let core = match core {
        Core::Plain(ty) => module.add(ty),
        Core::Vector(element, length) => {
            let element = module.add(element);
            module.add(Type::Vector(element, length))
        }
        Core::Struct(..) if structs.is_empty() => module.add(Type::Int(32)),
        Core::Struct(which, true) => module.add(Type::Block(*which.get(structs))),
        Core::Struct(which, false) => *which.get(structs),
    };
    lengths.into_iter().fold(core, |element, length| module.add(Type::Array(element, length)))
}
