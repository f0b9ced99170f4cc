//! Sizes under AArch64's data layouts.
//!
//! `llc` replaces a module's layout with its triple's, and those differ in no size or ABI alignment
//! but the pointer's.

use rustc_hash::FxHashMap;

use crate::InputError;
use crate::lexer::{Result, Symbol};
use crate::types::{Type, check_nesting};

pub(crate) type NamedTypes<'a> = FxHashMap<Symbol<'a>, Type<'a>>;

#[derive(Clone, Copy)]
struct Layout {
    size: u64,
    align: u64,
}

/// Lays out the types of one module for one pointer width.
pub(crate) struct Sizer<'t, 'a> {
    pointer_bits: u64,
    named: &'t NamedTypes<'a>,
    known: FxHashMap<&'t Symbol<'a>, Option<Layout>>,
    /// Where to report a fault.
    offset: usize,
}

impl<'t, 'a> Sizer<'t, 'a> {
    pub fn new(named: &'t NamedTypes<'a>, pointer_bits: u64) -> Self {
        Self { pointer_bits, named, known: FxHashMap::default(), offset: 0 }
    }

    /// The bytes between two array elements of type `ty`, which was written at `offset`.
    pub fn alloc_size(&mut self, ty: &'t Type<'a>, offset: usize) -> Result<Option<u64>> {
        self.offset = offset;
        Ok(self.layout(ty, 0)?.map(|layout| layout.size))
    }

    fn layout(&mut self, ty: &'t Type<'a>, depth: u32) -> Result<Option<Layout>> {
        check_nesting(depth, self.offset)?;
        match ty {
            Type::Integer { .. } | Type::Float { .. } | Type::Pointer { .. } => {
                let bytes = self.scalar_bits(ty, depth)?.div_ceil(8);
                let align = bytes.next_power_of_two().min(16);
                Ok(Some(Layout { size: bytes.next_multiple_of(align), align }))
            }
            Type::Vector(count, element) => {
                let bits = self.fit(count.checked_mul(self.scalar_bits(element, depth)?))?;
                let size = bits.div_ceil(8).next_power_of_two();
                Ok(Some(Layout { size, align: size }))
            }
            Type::Array(count, element) => {
                let Some(element) = self.layout(element, depth + 1)? else { return Ok(None) };
                Ok(Some(Layout { size: self.fit(count.checked_mul(element.size))?, ..element }))
            }
            Type::Struct { packed, fields } => self.struct_layout(fields, *packed, depth),
            Type::Named(name) => {
                if let Some(&layout) = self.known.get(name) {
                    return Ok(layout);
                }
                let definition = self.definition(name)?;
                // A name is not a level of nesting, but a cycle of bare names must end too.
                let depth = depth + u32::from(matches!(definition, Type::Named(_)));
                let layout = self.layout(definition, depth)?;
                self.known.insert(name, layout);
                Ok(layout)
            }
            Type::Unsized => Ok(None),
        }
    }

    fn struct_layout(
        &mut self,
        fields: &'t [Type<'a>],
        packed: bool,
        depth: u32,
    ) -> Result<Option<Layout>> {
        let (mut size, mut align) = (0_u64, 1);
        for field in fields {
            let Some(field) = self.layout(field, depth + 1)? else { return Ok(None) };
            let field_align = if packed { 1 } else { field.align };
            let start = self.fit(size.checked_next_multiple_of(field_align))?;
            size = self.fit(start.checked_add(field.size))?;
            align = align.max(field_align);
        }
        Ok(Some(Layout { size: self.fit(size.checked_next_multiple_of(align))?, align }))
    }

    fn scalar_bits(&self, ty: &Type<'a>, depth: u32) -> Result<u64> {
        check_nesting(depth, self.offset)?;
        match *ty {
            Type::Integer { bits } | Type::Float { bits } => Ok(bits),
            // Microsoft's `__ptr32` and `__ptr64`.
            Type::Pointer { address_space: 270 | 271 } => Ok(32),
            Type::Pointer { address_space: 272 } => Ok(64),
            Type::Pointer { .. } => Ok(self.pointer_bits),
            Type::Named(ref name) => self.scalar_bits(self.definition(name)?, depth + 1),
            _ => Err(InputError::new(self.offset, "a vector's elements must be scalars")),
        }
    }

    fn definition(&self, name: &Symbol<'a>) -> Result<&'t Type<'a>> {
        let undefined = || InputError::new(self.offset, format!("undefined type `%{name}`"));
        self.named.get(name).ok_or_else(undefined)
    }

    fn fit(&self, size: Option<u64>) -> Result<u64> {
        size.ok_or_else(|| InputError::new(self.offset, "this type's size exceeds 64 bits"))
    }
}
