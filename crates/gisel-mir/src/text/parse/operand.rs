//! Reads operands.

use gisel_ir::InputError;

use super::{Parser, Result, spelling};
use crate::{ApInt, Float, FloatFormat, Operand, Predicate, RegFlags, StackSlot, Symbol};

impl Parser<'_> {
    #[inline]
    pub(super) fn operand(&mut self) -> Result<Operand> {
        match self.cursor.rest() {
            [b'i', b'0'..=b'9', ..] => self.int_constant(),
            [b'%', b'b', b'b', b'.', ..] => self.block_reference().map(Operand::Block),
            [b'0', b'x', ..] => self.keyword_operand(),
            [b'0'..=b'9' | b'-', ..] => self.cursor.integer().map(Operand::Imm),
            [b'%', b's', b't', b'a', b'c', b'k', b'.', ..] => self.stack_slot().map(Operand::Stack),
            [b'@', ..] => Ok(Operand::Global(self.global()?, self.offset()?)),
            _ if self.looks_at_register() => self.register(RegFlags::empty()),
            _ if self.looks_at_stack_slot() => self.stack_slot().map(Operand::Stack),
            _ => self.keyword_operand(),
        }
    }

    fn keyword_operand(&mut self) -> Result<Operand> {
        let start = self.cursor.offset();
        let keyword = self.cursor.word();
        if let Some(format) = FloatFormat::from_keyword(keyword) {
            let offset = self.cursor.offset();
            let inexact = || format!("expected a number that `{keyword}` holds, such as 1.0");
            let value = Float::parse(format, self.cursor.float_literal()?);
            let value = value.ok_or_else(|| InputError::new(offset, inexact()))?;
            return Ok(Operand::Float(self.function.intern_float(value)));
        }
        match keyword {
            "intpred" | "floatpred" => self.in_parentheses(|parser| {
                let predicate = |word: &str| Predicate::from_keyword(word, keyword == "intpred");
                parser.cursor.word_as("a predicate", predicate).map(Operand::Predicate)
            }),
            "intrinsic" => self.in_parentheses(|parser| {
                parser.cursor.expect(b'@')?;
                Ok(Operand::Intrinsic(parser.function.intern(parser.cursor.word_or_string()?)))
            }),
            "shufflemask" => self.in_parentheses(Self::mask),
            _ => {
                self.cursor.skip_to_separator()?;
                match self.cursor.since(start) {
                    "" => Err(InputError::new(start, "expected an operand")),
                    text => Ok(Operand::Verbatim(
                        self.function.intern(&spelling::name_after("&", text)),
                    )),
                }
            }
        }
    }

    pub(super) fn in_parentheses<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.cursor.expect(b'(')?;
        let value = read(self)?;
        self.cursor.expect(b')')?;
        Ok(value)
    }

    fn int_constant(&mut self) -> Result<Operand> {
        let bits = self.bit_width()?;
        let value = self.cursor.word_as("an integer", |word| match word {
            "true" | "false" if bits == 1 => Some(ApInt::new(1, u64::from(word == "true"))),
            _ => ApInt::parse(bits, word),
        })?;
        Ok(Operand::Int(self.function.intern_int(value)))
    }

    fn mask(&mut self) -> Result<Operand> {
        let mut mask = Vec::new();
        while mask.is_empty() || self.cursor.eat(b',') {
            mask.push(self.cursor.word_as("a lane or `undef`", |word| match word {
                "undef" | "-1" => Some(None),
                _ => word.parse().ok().map(Some),
            })?);
        }
        Ok(Operand::Mask(self.function.intern_mask(&mask)))
    }

    #[inline]
    pub(super) fn looks_at_stack_slot(&self) -> bool {
        self.cursor.looks_at("%stack.") || self.cursor.looks_at("%fixed-stack.")
    }

    pub(super) fn stack_slot(&mut self) -> Result<StackSlot> {
        let start = self.cursor.offset();
        let is_fixed = self.cursor.looks_at("%fixed");
        self.cursor.enter(if is_fixed { "%fixed-stack.".len() } else { "%stack.".len() });
        let label = self.cursor.number()?;
        if self.cursor.peek() == b'.' {
            self.cursor.word();
        }
        self.stack[usize::from(is_fixed)].get(label).ok_or_else(|| {
            let list = if is_fixed { "fixedStack" } else { "stack" };
            InputError::new(start, format!("`{list}:` has no object {label}"))
        })
    }

    /// Reads `@name`.
    fn global(&mut self) -> Result<Symbol> {
        let start = self.cursor.offset();
        self.cursor.enter(1);
        let name = self.cursor.word_or_string()?;
        if self.options.module.is_some_and(|module| module.global_as_written(name).is_none()) {
            return Err(InputError::new(start, format!("the IR module has no `@{name}`")));
        }
        Ok(self.function.intern(&spelling::name(name)))
    }

    /// Reads `+ N` or `- N`, if one is next.
    #[inline]
    pub(super) fn offset(&mut self) -> Result<i64> {
        if self.cursor.eat(b'+') {
            self.cursor.integer()
        } else if self.cursor.eat(b'-') {
            let negate = |word: &str| 0i64.checked_sub_unsigned(word.parse().ok()?);
            self.cursor.word_as("an offset of at most 64 bits", negate)
        } else {
            Ok(0)
        }
    }
}
