//! Reads registers and types.

use std::num::NonZeroU16;

use gisel_ir::InputError;

use super::{Parser, Result, printed};
use crate::constraint::BANKS;
use crate::function::RegName;
use crate::{Constraint, Operand, Reg, RegFlags, RegOperand, Ty};

/// What else starts with `%`.
const NOT_REGISTERS: [&str; 8] =
    ["bb.", "stack.", "fixed-stack.", "const.", "jump-table.", "ir.", "ir-block.", "subreg."];

impl<'a> Parser<'a> {
    #[inline(always)]
    pub(super) fn looks_at_register(&self) -> bool {
        matches!(self.cursor.rest(), [b'%', b'0'..=b'9', ..] | [b'$', ..])
            || self.looks_at_name_or_flag()
    }

    fn looks_at_name_or_flag(&self) -> bool {
        match self.cursor.rest() {
            [b'%', rest @ ..] => !NOT_REGISTERS.iter().any(|p| rest.starts_with(p.as_bytes())),
            _ => matches!(self.cursor.peek_word(), word if word == "_" || flag(word).is_some()),
        }
    }

    /// Reads `flags %name.subregister:class(type)`.
    pub(super) fn register(&mut self, mut flags: RegFlags) -> Result<Operand> {
        while self.cursor.peek().is_ascii_lowercase() {
            flags |= self.cursor.word_as("a register", flag)?;
        }
        let start = self.cursor.offset();
        let reg = self.reg_name()?;
        let mut operand = RegOperand { reg, flags, subregister: None, tied_to: None };
        if self.cursor.peek() == b'.' {
            // `%stack .sub_32` would be printed without its blank, and read as something else.
            let name = &self.cursor.since(start)[1..];
            if NOT_REGISTERS.iter().any(|prefix| prefix.strip_suffix('.') == Some(name)) {
                return Err(InputError::new(start, format!("`%{name}.` is not a register's name")));
            }
            self.cursor.advance(1);
            operand.subregister = Some(self.function.intern(self.cursor.word()));
        }
        if self.cursor.peek() == b':' && self.cursor.peek_at(1) != b':' {
            self.cursor.advance(1);
            let (offset, class) = (self.cursor.offset(), self.cursor.word());
            self.constrain(reg, class, offset)?;
        }
        while self.cursor.peek() == b'(' {
            self.cursor.advance(1);
            if self.cursor.eat_word("tied-def") {
                operand.tied_to = Some(NonZeroU16::MIN.saturating_add(self.cursor.integer()?));
            } else {
                let (offset, ty) = (self.cursor.offset(), self.ty()?);
                if ty.element() == Ty::S16 && self.cursor.since(offset).contains("bf16") {
                    self.bfloats.push(reg);
                }
                self.give_type(reg, ty, start)?;
            }
            self.cursor.expect(b')')?;
        }
        Ok(Operand::Reg(operand))
    }

    #[inline(always)]
    fn reg_name(&mut self) -> Result<Reg> {
        let start = self.cursor.offset();
        let name = match self.cursor.rest() {
            [b'%', b'0'..=b'9', ..] => {
                self.cursor.enter(1);
                let label = self.cursor.number()?;
                return Ok(self.numbered_reg(label));
            }
            [b'%' | b'$', ..] => {
                self.cursor.enter(1);
                if self.cursor.name().is_empty() {
                    return Err(InputError::new(start + 1, "expected a register's name"));
                }
                self.cursor.since(start)
            }
            _ if self.cursor.eat_word("_") => "$noreg",
            _ => return Err(self.cursor.expected("a register")),
        };
        Ok(self.named_reg(name))
    }

    /// The register called `name`, which starts with its `%` or `$`.
    pub(super) fn named_reg(&mut self, name: &'a str) -> Reg {
        let function = &mut self.function;
        *self.named_regs.entry(name).or_insert_with(|| {
            let kind = if name.starts_with('$') { RegName::Physical } else { RegName::Named };
            let name = kind(function.intern(&name[1..]));
            function.add_reg(name, Ty::NONE)
        })
    }

    #[inline(always)]
    pub(super) fn numbered_reg(&mut self, label: u32) -> Reg {
        *self.numbered_regs.entry(label).get_or_insert_with(|| self.function.create_reg(Ty::NONE))
    }

    #[inline]
    pub(super) fn constrain(&mut self, reg: Reg, name: &str, offset: usize) -> Result<()> {
        let constraint = match name {
            "_" => Constraint::None,
            _ if name.is_empty()
                || !name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_') =>
            {
                return Err(InputError::new(offset, "expected `_`, a bank or a class"));
            }
            _ if BANKS.contains(&name) => Constraint::Bank(self.function.intern(name)),
            _ => Constraint::Class(self.function.intern(name)),
        };
        let earlier = self.function.constraint(reg);
        if !self.function.is_virtual(reg) || (earlier != constraint && earlier != Constraint::None)
        {
            return Err(InputError::new(offset, "the register already has another bank or class"));
        }
        self.function.set_constraint(reg, constraint);
        Ok(())
    }

    #[inline(always)]
    fn give_type(&mut self, reg: Reg, ty: Ty, offset: usize) -> Result<()> {
        let earlier = self.function.ty(reg);
        if !self.function.is_virtual(reg) {
            return Err(InputError::new(offset, "a physical register has no type"));
        }
        if earlier != ty && earlier.is_valid() {
            return Err(InputError::new(offset, format!("this register is {earlier}, not {ty}")));
        }
        self.function.set_ty(reg, ty);
        Ok(())
    }

    /// Reads a type with its parentheses, if it is one of the few that make up most code.
    #[inline(always)]
    pub(super) fn common_type(&mut self) -> Option<Ty> {
        let text = self.cursor.rest();
        let (ty, rest) = printed::common_type(text, self.options.pointer_bits)?;
        self.cursor.advance(text.len() - rest.len());
        Some(ty)
    }

    #[inline]
    pub(super) fn ty(&mut self) -> Result<Ty> {
        if self.cursor.peek() == b'<' { self.vector_type() } else { self.element_type() }
    }

    fn vector_type(&mut self) -> Result<Ty> {
        let start = self.cursor.offset();
        self.cursor.advance(1);
        let times = |parser: &mut Self| parser.cursor.word_as("`x`", |w| (w == "x").then_some(()));
        let is_scalable = self.cursor.eat_word("vscale");
        if is_scalable {
            times(self)?;
        }
        let lanes = self.cursor.number()?;
        times(self)?;
        let element = self.element_type()?;
        self.cursor.expect(b'>')?;
        let fewest = if is_scalable { 1 } else { 2 };
        if !(fewest..=Ty::MAX_LANES).contains(&lanes) || lanes.checked_mul(element.bits()).is_none()
        {
            return Err(InputError::new(
                start,
                "a vector has 2 to 65,535 lanes, and under 2^32 bits",
            ));
        }
        Ok(if is_scalable {
            Ty::scalable_vector(lanes, element)
        } else {
            Ty::vector(lanes, element)
        })
    }

    #[inline]
    fn element_type(&mut self) -> Result<Ty> {
        let start = self.cursor.offset();
        self.has_later_types |= matches!(self.cursor.peek(), b'i' | b'f' | b'b');
        match (self.cursor.peek(), self.cursor.peek_at(1)) {
            // After 22, LLVM tells `i32` from `f32`. Both mean what `s32` does.
            (b's' | b'i' | b'f', b'0'..=b'9') => return Ok(Ty::scalar(self.bit_width()?)),
            (b'p', b'0'..=b'9') => self.cursor.enter(1),
            _ if self.cursor.eat_word("bf16") => return Ok(Ty::S16),
            _ => return Err(self.cursor.expected("a type, such as `s32`, `p0` or `<4 x s32>`")),
        }
        match self.cursor.number()? {
            // Windows' `__ptr32` and `__ptr64`.
            space @ (270 | 271) => Ok(Ty::pointer(space, 32)),
            272 => Ok(Ty::pointer(272, 64)),
            space @ ..=Ty::MAX_ADDRESS_SPACE => Ok(Ty::pointer(space, self.options.pointer_bits)),
            _ => Err(InputError::new(start, "the address space is over the limit of 2^22")),
        }
    }

    /// Reads the letter and number of `s32` or `i32`.
    #[inline]
    pub(super) fn bit_width(&mut self) -> Result<u32> {
        let start = self.cursor.offset();
        self.cursor.enter(1);
        match self.cursor.number() {
            Ok(bits @ 1..=Ty::MAX_SCALAR_BITS) => Ok(bits),
            _ => {
                Err(InputError::new(start, "an integer type has from 1 to the limit of 2^23 bits"))
            }
        }
    }
}

fn flag(word: &str) -> Option<RegFlags> {
    match word {
        "implicit-def" => Some(RegFlags::IMPLICIT | RegFlags::DEF),
        // It says no more than the instruction does.
        "debug-use" => Some(RegFlags::empty()),
        _ => RegFlags::from_keyword(word),
    }
}
