//! The input: LLVM's types, their layout, and their text.

use std::fmt;

use rustc_hash::FxHashMap;

/// A type of a [`Module`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(pub(super) usize);

/// One of LLVM's types.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// An integer of 16, 32 or 64 bits.
    Int(u32),
    /// A float of 32 or 64 bits.
    Float(u32),
    /// From 2 to 4 integers or floats.
    Vector(TypeId, u32),
    /// One or more elements.
    Array(TypeId, u32),
    /// A named struct, which equals no other.
    Struct {
        /// Its members.
        members: Vec<TypeId>,
        /// Whether it has no padding.
        packed: bool,
    },
    /// `target("spirv.PushConstant", T)`, which lowers to the struct `T` decorated `Block`.
    Block(TypeId),
    /// A two-dimensional image of floats.
    Image,
    /// A sampler.
    Sampler,
    /// Such an image with its sampler.
    SampledImage,
}

/// A compute shader with one push constant, whose type is the last struct that was added.
///
/// It displays as LLVM IR.
#[derive(Clone, Debug, Default)]
pub struct Module {
    types: Vec<(Type, Layout)>,
    interned: FxHashMap<Type, TypeId>,
    push_constant: Option<TypeId>,
}

/// In bytes, by LLVM's default data layout, which is what the back end uses for offsets.
#[derive(Clone, Copy, Debug)]
struct Layout {
    size: u64,
    align: u64,
}

impl Layout {
    fn padded_size(self) -> u64 {
        self.size.next_multiple_of(self.align)
    }
}

impl Module {
    /// Adds `ty`, or finds its equal.
    pub fn add(&mut self, ty: Type) -> TypeId {
        let new = TypeId(self.types.len());
        let id = match ty {
            Type::Struct { .. } => *self.push_constant.insert(new),
            _ => *self.interned.entry(ty.clone()).or_insert(new),
        };
        if id == new {
            let layout = self.lay_out(&ty);
            self.types.push((ty, layout));
        }
        id
    }

    pub(super) fn push_constant(&self) -> Option<TypeId> {
        self.push_constant
    }

    pub(super) fn type_count(&self) -> usize {
        self.types.len()
    }

    pub(super) fn ty(&self, id: TypeId) -> &Type {
        &self.types[id.0].0
    }

    /// Without the padding that follows it in an array.
    pub(super) fn size(&self, id: TypeId) -> u64 {
        self.layout(id).size
    }

    /// The offset of each member.
    pub(super) fn offsets(&self, members: &[TypeId], packed: bool) -> impl Iterator<Item = u64> {
        members.iter().scan(0_u64, move |end, member| {
            let layout = self.layout(*member);
            let offset = if packed { *end } else { end.next_multiple_of(layout.align) };
            *end = offset + layout.padded_size();
            Some(offset)
        })
    }

    fn layout(&self, id: TypeId) -> Layout {
        self.types[id.0].1
    }

    fn lay_out(&self, ty: &Type) -> Layout {
        let (size, align) = match *ty {
            Type::Int(bits) => (u64::from(bits / 8), u64::from(bits / 8).min(4)),
            Type::Float(bits) => (u64::from(bits / 8), u64::from(bits / 8)),
            Type::Vector(element, length) => {
                let size = self.size(element) * u64::from(length);
                (size, size.next_power_of_two())
            }
            Type::Array(element, length) => {
                let element = self.layout(element);
                (element.padded_size() * u64::from(length), element.align)
            }
            Type::Struct { ref members, packed } => {
                let layouts = || members.iter().map(|member| self.layout(*member));
                let align = layouts().map(|it| it.align).max().filter(|_| !packed).unwrap_or(1);
                let last = self.offsets(members, packed).zip(layouts()).last();
                let end = last.map_or(0, |(offset, layout)| offset + layout.padded_size());
                (end.next_multiple_of(align), align)
            }
            // A target's type is laid out as a pointer.
            Type::Block(_) | Type::Image | Type::Sampler | Type::SampledImage => (8, 8),
        };
        Layout { size, align }
    }

    fn name(&self, id: TypeId) -> String {
        const IMAGE: &str = "float, 1, 2, 0, 0, 1, 0";
        match *self.ty(id) {
            Type::Int(bits) => format!("i{bits}"),
            Type::Float(32) => "float".into(),
            Type::Float(_) => "double".into(),
            Type::Vector(element, length) => format!("<{length} x {}>", self.name(element)),
            Type::Array(element, length) => format!("[{length} x {}]", self.name(element)),
            Type::Struct { .. } => format!("%s{}", id.0),
            Type::Block(inner) => format!("target(\"spirv.PushConstant\", {})", self.name(inner)),
            Type::Image => format!("target(\"spirv.Image\", {IMAGE})"),
            Type::Sampler => "target(\"spirv.Sampler\")".into(),
            Type::SampledImage => format!("target(\"spirv.SampledImage\", {IMAGE})"),
        }
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "; RUN: llc -O0 -mtriple=spirv-vulkan-unknown %s -o -\n")?;
        for (index, (ty, _)) in self.types.iter().enumerate() {
            if let Type::Struct { members, packed } = ty {
                let members: Vec<_> = members.iter().map(|member| self.name(*member)).collect();
                let (open, close) = if *packed { ("<{", "}>") } else { ("{", "}") };
                writeln!(f, "%s{index} = type {open} {} {close}", members.join(", "))?;
            }
        }
        if let Some(ty) = self.push_constant.map(|id| self.name(id)) {
            writeln!(
                f,
                "\n@constants = external hidden addrspace(13) externally_initialized global {ty}"
            )?;
        }
        writeln!(f, "\ndefine void @main() #0 {{\n  ret void\n}}\n")?;
        writeln!(f, r#"attributes #0 = {{ "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" }}"#)
    }
}
