//! Short cuts for the commonest text, exactly as LLVM prints it.
//!
//! Each reads what the general code would, or reads nothing and leaves the text, and any fault in
//! it, to that code. Together they cover most of the bytes of a real file.

use std::ops::Range;

use super::Parser;
use super::cursor::{is_name_byte, short_number};
use crate::text::header::Hole;
use crate::{Constraint, Operand, Reg, RegFlags, RegOperand, Ty};

/// Physical registers that were met lately, each under the bytes of its name.
pub(super) type RecentRegs = [(u32, Option<Reg>); 32];

impl<'a> Parser<'a> {
    /// Reads `%1`, `%1(s32)` or `%1:_(s32)`, or `$x0` after `implicit` or `implicit-def` or nothing.
    #[inline(always)]
    pub(super) fn printed_register(&mut self, mut flags: RegFlags) -> Option<Operand> {
        let text = self.cursor.rest();
        let (reg, rest) = match text {
            [b'%', rest @ ..] => self.printed_virtual(rest)?,
            [b'$', rest @ ..] => self.printed_physical(rest)?,
            _ => {
                let rest = text.strip_prefix(b"implicit")?;
                let (is_def, rest) = strip_optional(rest, b"-def");
                flags |=
                    if is_def { RegFlags::IMPLICIT | RegFlags::DEF } else { RegFlags::IMPLICIT };
                self.printed_physical(rest.strip_prefix(b" $")?)?
            }
        };
        self.cursor.advance(text.len() - rest.len());
        Some(Operand::Reg(RegOperand { reg, flags, subregister: None, tied_to: None }))
    }

    #[inline(always)]
    fn printed_virtual(&mut self, text: &'a [u8]) -> Option<(Reg, &'a [u8])> {
        let (label, rest) = short_number(text)?;
        let reg = self.numbered_reg(label);
        if ends_operand(rest) {
            return Some((reg, rest));
        }
        let (has_no_class, rest) = strip_optional(rest, b":_");
        let (ty, rest) = common_type(rest, self.options.pointer_bits)?;
        let earlier = self.function.ty(reg);
        let fits = (earlier == ty || !earlier.is_valid())
            && (!has_no_class || self.function.constraint(reg) == Constraint::None);
        (fits && ends_operand(rest)).then(|| {
            self.function.set_ty(reg, ty);
            (reg, rest)
        })
    }

    #[inline(always)]
    fn printed_physical(&mut self, text: &'a [u8]) -> Option<(Reg, &'a [u8])> {
        let start: [u8; 4] = *text.first_chunk()?;
        let length = (2..4).find(|length| !is_name_byte(start[*length]))?;
        let rest = Some(&text[length..]).filter(|rest| ends_operand(rest))?;
        let key = u32::from_le_bytes(start) << (32 - 8 * length) | u32::from(length == 2);
        let place = (key.wrapping_mul(0x9e37_79b1) >> 27) as usize;
        match self.recent_regs[place] {
            (known, Some(reg)) if known == key => Some((reg, rest)),
            _ if start[..length].iter().all(|byte| is_name_byte(*byte)) => {
                let end = self.cursor.offset() + self.cursor.rest().len() - rest.len();
                let reg = self.named_reg(self.cursor.slice(end - length - 1..end));
                self.recent_regs[place] = (key, Some(reg));
                Some((reg, rest))
            }
            _ => None,
        }
    }

    /// Reads the leading lines of `registers:` that only number a register. Returns where they end.
    pub(super) fn printed_registers(&mut self, text: &str, list: Range<usize>) -> usize {
        let mut rest = &text.as_bytes()[list.clone()];
        let line = |text| {
            let (label, rest) = short_number(<[u8]>::strip_prefix(text, b"\n  - { id: ")?)?;
            let rest = rest.strip_prefix(b", class: _")?;
            let (_, rest) = strip_optional(rest, b", preferred-register: '', flags: [  ]");
            Some((label, rest.strip_prefix(b" }")?))
        };
        while let Some((label, after)) = line(rest)
            && Reg::NONE.index() + 1 + label as usize == self.function.reg_capacity()
        {
            self.numbered_reg(label);
            rest = after;
        }
        list.end - rest.len()
    }

    /// Reads `stack:` if it lists only plain objects, in order. Returns where each alignment stands.
    pub(super) fn printed_stack(
        &mut self,
        text: &'a str,
        list: Range<usize>,
    ) -> Option<Vec<(Range<usize>, Hole)>> {
        let (mut objects, mut rest) = (Vec::new(), &text[list.clone()]);
        while rest != "\n" {
            let (object, after) = PrintedObject::read(rest.as_bytes())?;
            (object.label as usize == objects.len()).then_some(())?;
            let name = &rest[object.name.clone()];
            objects.push((list.end - rest.len(), name, object));
            rest = &rest[rest.len() - after.len()..];
        }
        self.stack[0] = super::Labels::new(objects.len());
        let declare = |(start, name, object): (usize, &str, PrintedObject)| {
            let slot = self.add_stack_object(object.label as usize, name, false);
            *self.stack[0].entry(object.label) = Some(slot);
            let data = &mut self.function.stack[slot.index()];
            (data.size, data.align) = (object.size.into(), object.align.into());
            let digits = start + object.align_digits.start..start + object.align_digits.end;
            (digits, Hole::Alignment(slot))
        };
        (!objects.is_empty()).then(|| objects.into_iter().map(declare).collect())
    }
}

/// An item of `stack:`. Its ranges are from the item's start.
struct PrintedObject {
    label: u32,
    name: Range<usize>,
    size: u32,
    align: u32,
    align_digits: Range<usize>,
}

impl PrintedObject {
    fn read(text: &[u8]) -> Option<(Self, &[u8])> {
        let at = |rest: &[u8]| text.len() - rest.len();
        let (label, rest) = short_number(text.strip_prefix(b"\n  - { id: ")?)?;
        let rest = field(rest, b"name: ")?;
        let (is_nameless, name) = strip_optional(rest, b"''");
        let length = name.iter().take_while(|byte| is_name_byte(**byte) || **byte == b'.').count();
        (is_nameless == (length == 0)).then_some(())?;
        let rest = field(field(&name[length..], b"type: default")?, b"offset: 0")?;
        let (size, rest) = short_number(field(rest, b"size: ")?)?;
        let digits = field(rest, b"alignment: ")?;
        let (align, rest) = short_number(digits).filter(|(align, _)| align.is_power_of_two())?;
        let (name, align_digits) = (at(name)..at(name) + length, at(digits)..at(rest));

        let rest = field(rest, b"stack-id: default")?;
        let rest = field(rest, b"callee-saved-register: ''")?;
        let rest = field(rest, b"callee-saved-restored: true")?;
        let rest = field(rest, b"debug-info-variable: ''")?;
        let rest = field(rest, b"debug-info-expression: ''")?;
        let rest = field(rest, b"debug-info-location: '' }")?;
        Some((Self { label, name, size, align, align_digits }, rest))
    }
}

/// Steps over a comma, a line break if LLVM wraps there, and `start`.
#[inline(always)]
fn field<'t, const N: usize>(text: &'t [u8], start: &[u8; N]) -> Option<&'t [u8]> {
    strip_optional(text.strip_prefix(b", ")?, b"\n      ").1.strip_prefix(start)
}

/// A type with its parentheses, if it is one of the few that make up most code.
#[inline(always)]
pub(super) fn common_type(text: &[u8], pointer_bits: u32) -> Option<(Ty, &[u8])> {
    match text {
        [b'(', b'p', b'0', b')', rest @ ..] => Some((Ty::pointer(0, pointer_bits), rest)),
        [b'(', b's', b'6', b'4', b')', rest @ ..] => Some((Ty::S64, rest)),
        [b'(', b's', b'3', b'2', b')', rest @ ..] => Some((Ty::S32, rest)),
        [b'(', b's', b'8', b')', rest @ ..] => Some((Ty::S8, rest)),
        [b'(', b's', b'1', b')', rest @ ..] => Some((Ty::S1, rest)),
        _ => None,
    }
}

#[inline(always)]
fn ends_operand(text: &[u8]) -> bool {
    matches!(text, [b',' | b'\n', ..] | [b' ', b'=', ..] | [b' ', b':', b':', ..])
}

#[inline(always)]
fn strip_optional<'t, const N: usize>(text: &'t [u8], prefix: &[u8; N]) -> (bool, &'t [u8]) {
    text.strip_prefix(prefix).map_or((false, text), |rest| (true, rest))
}
