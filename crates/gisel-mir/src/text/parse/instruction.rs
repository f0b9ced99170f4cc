//! Reads one instruction.

use gisel_ir::InputError;

use super::{Parser, Result};
use crate::function::Remarks;
use crate::{Block, DebugLoc, Flags, Opcode, Operand, RegFlags, Traits, opcode};

/// What may follow the operands, and is kept as written.
const ATTACHMENTS: [&str; 8] = [
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "pcsections",
    "mmra",
    "cfi-type",
    "deactivation-symbol",
    "debug-instr-number",
];

impl Parser<'_> {
    pub(super) fn instruction(&mut self, block: Block) -> Result<()> {
        self.inst_offsets.push(self.cursor.offset() as u32);
        self.operands.clear();
        self.results()?;
        let flags = self.flags();
        let (name, opcode, mut traits) = self.opcode()?;
        let is_inline_asm = opcode == Opcode::Opaque && name.starts_with("INLINEASM");

        let mut attachments = String::new();
        let mut debug_loc = None;
        let mut goes_on = !matches!(self.cursor.peek(), b'\n' | b':');
        while goes_on {
            let start = self.cursor.offset();
            if let Some(operand) = self.printed_register(RegFlags::empty()) {
                self.operands.push(operand);
            } else if self.cursor.eat_word("debug-location") {
                debug_loc = Some(self.debug_loc()?);
            } else if ATTACHMENTS.iter().any(|name| name.as_bytes()[0] == self.cursor.peek())
                && ATTACHMENTS.contains(&self.cursor.peek_word())
            {
                self.cursor.skip_to_separator()?;
                attachments.extend([", ", self.cursor.since(start)]);
            } else {
                let mut operand = self.operand()?;
                if is_inline_asm && let Operand::Imm(value) = operand {
                    traits |= if self.operands.len() == 1 { asm_traits(value) } else { traits };
                    let text = self.cursor.with_comment_since(start);
                    operand = Operand::Verbatim(self.function.intern(text));
                }
                self.operands.push(operand);
            }
            goes_on = self.cursor.eat(b',') && !matches!(self.cursor.peek(), b'\n' | b':');
        }

        let spelling = (opcode == Opcode::Opaque).then(|| self.function.intern(name));
        let attachments = attachments.strip_prefix(", ").map(|list| self.function.intern(list));
        let inst = self.function.append(block, opcode, traits, &self.operands);
        self.function.insts[inst.index()].flags = flags;
        self.function.remarks[inst.index()] = Remarks { debug_loc, spelling, attachments };
        if self.cursor.looks_at("::") {
            self.cursor.advance(2);
            self.mem_operands(inst)?;
        }
        self.cursor.expect_line_end("`,`")
    }

    fn results(&mut self) -> Result<()> {
        if self.cursor.peek().is_ascii_uppercase() || !self.looks_at_register() {
            return Ok(());
        }
        loop {
            let result = match self.printed_register(RegFlags::DEF) {
                Some(result) => result,
                None => self.register(RegFlags::DEF)?,
            };
            self.operands.push(result);
            if !self.cursor.eat(b',') {
                return self.cursor.expect(b'=');
            }
        }
    }

    fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        while self.cursor.peek().is_ascii_lowercase()
            && let Some(flag) = Flags::from_keyword(self.cursor.peek_word())
        {
            self.cursor.word();
            flags |= flag;
        }
        flags
    }

    fn debug_loc(&mut self) -> Result<DebugLoc> {
        let start = self.cursor.offset();
        if self.cursor.looks_at("!DILocation") {
            self.cursor.skip_to_separator()?;
            return Ok(DebugLoc::Inline(self.function.intern(self.cursor.since(start))));
        }
        self.cursor.expect(b'!')?;
        let number = self.cursor.number()?;
        if self.options.module.is_some_and(|module| module.metadata(number).is_none()) {
            return Err(InputError::new(start, format!("the IR module has no `!{number}`")));
        }
        Ok(DebugLoc::Node(number))
    }
}

impl<'a> Parser<'a> {
    fn opcode(&mut self) -> Result<(&'a str, Opcode, Traits)> {
        let start = self.cursor.offset();
        let name = self.cursor.word();
        let (opcode, traits) = opcode::look_up(name);
        let message = match name.as_bytes() {
            _ if opcode != Opcode::Opaque => return Ok((name, opcode, traits)),
            [b'G', b'_', ..] => {
                format!("LLVM 22 has no opcode `{name}`; if another version does, use llc-22's MIR")
            }
            b"BUNDLE" => "bundles come after instruction selection, and are not read".to_owned(),
            [b'A'..=b'Z', ..] => return Ok((name, opcode, traits)),
            b"successors" | b"liveins" => {
                format!("`{name}:` must precede the block's instructions")
            }
            _ => "expected an opcode".to_owned(),
        };
        Err(InputError::new(start, message))
    }
}

/// What the second operand of inline assembly says that it does.
fn asm_traits(extra_info: i64) -> Traits {
    let bits = [(1, Traits::SIDE_EFFECTS), (8, Traits::LOADS), (16, Traits::STORES)];
    bits.into_iter().filter(|(bit, _)| extra_info & bit != 0).map(|(_, traits)| traits).collect()
}
