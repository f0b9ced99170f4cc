//! Reads memory operands.

use gisel_ir::InputError;

use super::{Parser, Result, spelling};
use crate::{AtomicOrdering, Inst, MemFlags, MemOperand, Pointee, Ty};

impl Parser<'_> {
    pub(super) fn mem_operands(&mut self, inst: Inst) -> Result<()> {
        let first = self.in_parentheses(Self::mem_operand)?;
        if self.cursor.peek() != b',' {
            self.function.set_mem_operands(inst, &[first]);
            return Ok(());
        }
        let mut accesses = vec![first];
        while self.cursor.eat(b',') {
            if accesses.len() == u16::MAX.into() {
                return Err(self.cursor.error("this is over the limit of 65,535 memory operands"));
            }
            accesses.push(self.in_parentheses(Self::mem_operand)?);
        }
        self.function.set_mem_operands(inst, &accesses);
        Ok(())
    }

    fn mem_operand(&mut self) -> Result<MemOperand> {
        let mut access = MemOperand::new(MemFlags::empty(), Ty::NONE, 1);
        while !matches!(self.cursor.peek(), b'(' | b'0'..=b'9') {
            if let Some(flag) = self.common_mem_flag() {
                access.flags |= flag;
                continue;
            }
            let start = self.cursor.offset();
            let word = self.cursor.word_or_string().unwrap_or("");
            if let Some(flag) = MemFlags::from_keyword(word) {
                access.flags |= flag;
            } else if let Some(ordering) = AtomicOrdering::from_keyword(word) {
                access.failure_ordering = access.ordering.map(|_| ordering);
                access.ordering.get_or_insert(ordering);
            } else if word == "syncscope" {
                let scope = self.in_parentheses(|parser| parser.cursor.word_or_string())?;
                access.sync_scope = (scope != r#""""#).then(|| self.function.intern(scope));
            } else if word == "unknown-size" {
                return self.location(access);
            } else {
                return Err(InputError::new(start, "expected `load` or `store`, and a type"));
            }
        }
        access.ty = if let Some(ty) = self.common_type() {
            ty
        } else if self.cursor.peek() == b'(' {
            self.in_parentheses(Self::ty)?
        } else {
            let bytes =
                |word: &str| word.parse().ok().filter(|n: &u32| *n <= Ty::MAX_SCALAR_BITS / 8);
            Ty::scalar(8 * self.cursor.word_as("a size in bytes", bytes)?)
        };
        access.base_align = u64::from(access.ty.bytes()).next_power_of_two();
        self.location(access)
    }

    #[inline(always)]
    fn common_mem_flag(&mut self) -> Option<MemFlags> {
        let mut flag = |word, flag| self.cursor.eat_word(word).then_some(flag);
        flag("load", MemFlags::LOAD)
            .or_else(|| flag("store", MemFlags::STORE))
            .or_else(|| flag("dereferenceable", MemFlags::DEREFERENCEABLE))
    }

    /// Reads what follows the type.
    fn location(&mut self, mut access: MemOperand) -> Result<MemOperand> {
        if !access.flags.intersects(MemFlags::LOAD | MemFlags::STORE) {
            return Err(self.cursor.error("the access is neither a `load` nor a `store`"));
        }
        if self.cursor.eat_word("from")
            || self.cursor.eat_word("into")
            || self.cursor.eat_word("on")
        {
            access.pointee = self.pointee(&mut access.address_space)?;
            access.offset = self.offset()?;
        }
        self.pieces.clear();
        while self.cursor.eat(b',') {
            let start = self.cursor.offset();
            if self.cursor.eat_word("align") || self.cursor.eat_word("basealign") {
                let power = |word: &str| word.parse().ok().filter(|n: &u64| n.is_power_of_two());
                access.base_align = self.cursor.word_as("a power of two", power)?;
            } else if self.cursor.eat_word("addrspace") {
                access.address_space = self.cursor.number()?;
            } else if self.cursor.eat_word("!range") {
                let node = self.cursor.offset();
                self.cursor.skip_to_separator()?;
                access.range = Some(self.function.intern(self.cursor.since(node)));
            } else if self.cursor.peek() == b'!' {
                self.cursor.skip_to_separator()?;
                self.pieces.extend([", ", self.cursor.since(start)]);
            } else {
                return Err(self.cursor.expected("`align`, `basealign`, `addrspace` or metadata"));
            }
        }
        access.alias_info = (!self.pieces.is_empty()).then(|| self.function.intern(&self.pieces));
        Ok(access)
    }

    fn pointee(&mut self, address_space: &mut u32) -> Result<Pointee> {
        let start = self.cursor.offset();
        if self.looks_at_stack_slot() {
            return self.stack_slot().map(Pointee::Stack);
        }
        if self.cursor.eat_word("unknown-address") {
            return Ok(Pointee::Unknown);
        }
        let kind =
            if self.cursor.peek().is_ascii_lowercase() { Pointee::Pseudo } else { Pointee::Ir };
        if self.cursor.looks_at("%ir.") {
            self.cursor.enter(1);
            self.cursor.word();
        } else if self.cursor.eat_word("call-entry") || self.cursor.eat_word("custom") {
            self.cursor.skip_item()?;
        }
        // `%ir."a b"` is three items with no blank between them.
        while (self.cursor.offset() == start || self.cursor.is_adjacent())
            && !matches!(self.cursor.peek(), b',' | b')' | b'+')
        {
            self.cursor.skip_item()?;
        }
        match self.cursor.since(start) {
            "" => Err(self.cursor.expected("what is accessed, such as `%ir.p`")),
            text => Ok(kind(match spelling::pointer_constant(text) {
                Some((constant, space)) => {
                    *address_space = space;
                    self.function.intern(&constant)
                }
                None => self.function.intern(&spelling::name_after("%ir.", text)),
            })),
        }
    }
}
