//! Reads blocks: their labels, successors and live-in registers.

use std::ops::Range;

use gisel_ir::InputError;

use super::{Cursor, Labels, Parser, Result};
use crate::function::BlockData;
use crate::text::scan::{find_pairs, is};
use crate::text::successors::{implied_probability, implied_successors, normalize};
use crate::{Block, Function};

impl<'a> Parser<'a> {
    /// Finds the labels first, since a branch can name a block further down.
    pub(super) fn declare_blocks(&mut self, text: &'a str, body: Range<usize>) -> Result<()> {
        let bytes = &text.as_bytes()[..body.end];
        let lines = memchr::memchr_iter(b'\n', &bytes[body.clone()]).count();
        if lines > Function::MAX_INSTS {
            refuse_too_many_instructions(text, body.clone())?;
        }
        let lines = Function::MAX_INSTS.min(lines);
        self.function.reserve(lines + lines / 4);
        self.numbered_regs = Labels::new(2 * lines);
        self.inst_offsets.reserve(lines);
        self.blocks = Labels::new(lines / 2 + 2);

        // References are far more common, and have a `%` before them.
        let may_be_label = |before, first| {
            (is(before, b' ') | is(before, b'\t') | is(before, b'\n')) & is(first, b'b')
        };
        for start in find_pairs(bytes, body.start, may_be_label).map(|before| before + 1) {
            let mut before = bytes[..start].iter().rev();
            if bytes[start..].starts_with(b"bb.")
                && before.find(|byte| !matches!(byte, b' ' | b'\t')) == Some(&b'\n')
            {
                let label = Cursor::new(text, start + 3..body.end).number()?;
                let block = Block::new(self.function.blocks.len());
                if self.blocks.entry(label).replace(block).is_some() {
                    return Err(InputError::new(start, format!("`bb.{label}` is defined twice")));
                }
                self.function.blocks.push(BlockData::default());
            }
        }
        Ok(())
    }

    pub(super) fn body(&mut self) -> Result<()> {
        while self.cursor.skip_blank_lines() {
            self.block()?;
        }
        for block in self.function.blocks() {
            for index in 0..self.function.successors(block).len() {
                let successor = self.function.successors(block)[index];
                self.function.blocks[successor.index()].predecessors.push(block);
            }
        }
        Ok(())
    }

    fn block(&mut self) -> Result<()> {
        let block = self.label()?;
        let mut lists_successors = false;
        let mut live_ins = String::new();
        while self.cursor.skip_blank_lines() {
            if self.cursor.eat_word("successors") {
                self.successors(block)?;
                lists_successors = true;
            } else if self.cursor.eat_word("liveins") {
                self.live_ins(&mut live_ins)?;
            } else {
                break;
            }
        }
        while self.cursor.skip_blank_lines() && !self.cursor.looks_at("bb.") {
            self.instruction(block)?;
        }

        let live_ins = (!live_ins.is_empty()).then(|| self.function.intern(&live_ins));
        let implied = (!lists_successors).then(|| implied_successors(&self.function, block));
        let data = &mut self.function.blocks[block.index()];
        data.live_ins = live_ins;
        if let Some(implied) = implied {
            data.probabilities.resize(implied.len(), implied_probability(implied.len()));
            data.successors = implied;
        }
        Ok(())
    }

    fn label(&mut self) -> Result<Block> {
        if !self.cursor.looks_at("bb.") {
            return Err(self.cursor.expected("a block's label, such as `bb.0:`"));
        }
        let block = self.block_number()?;
        let start = self.cursor.offset();
        let name = if self.cursor.peek() == b'.' { self.cursor.word() } else { "" };
        let attributes_start = self.cursor.offset();
        let label = if self.cursor.peek() == b'(' {
            self.cursor.skip_item()?;
            self.pieces.clear();
            self.pieces.extend([name, " ", self.cursor.since(attributes_start)]);
            self.function.intern(&self.pieces)
        } else {
            self.function.intern(self.cursor.since(start))
        };
        self.function.blocks[block.index()].label = Some(label);
        self.cursor.expect(b':')?;
        Ok(block)
    }

    /// Reads `bb.N`.
    fn block_number(&mut self) -> Result<Block> {
        let start = self.cursor.offset();
        self.cursor.enter("bb.".len());
        let label = self.cursor.number()?;
        let missing = || InputError::new(start, format!("there is no block `bb.{label}`"));
        self.blocks.get(label).ok_or_else(missing)
    }

    /// Reads `%bb.N` or `%bb.N.name`.
    pub(super) fn block_reference(&mut self) -> Result<Block> {
        if !self.cursor.looks_at("%bb.") {
            return Err(self.cursor.expected("a block, such as `%bb.1`"));
        }
        self.cursor.enter(1);
        let block = self.block_number()?;
        if self.cursor.peek() == b'.' {
            self.cursor.word();
        }
        Ok(block)
    }

    fn successors(&mut self, block: Block) -> Result<()> {
        self.list_on_line(|parser| {
            let successor = parser.block_reference()?;
            let mut weight = 0;
            if parser.cursor.eat(b'(') {
                weight = parser.cursor.word_as("a probability", |word| {
                    match word.strip_prefix("0x") {
                        Some(digits) => u32::from_str_radix(digits, 16).ok(),
                        None => word.parse().ok(),
                    }
                })?;
                parser.cursor.expect(b')')?;
            }
            let data = &mut parser.function.blocks[block.index()];
            data.successors.push(successor);
            data.probabilities.push(weight);
            Ok(())
        })?;
        normalize(&mut self.function.blocks[block.index()].probabilities);
        Ok(())
    }

    fn live_ins(&mut self, list: &mut String) -> Result<()> {
        self.list_on_line(|Parser { cursor, .. }| {
            let start = cursor.offset();
            if cursor.peek() != b'$' {
                return Err(cursor.expected("a physical register"));
            }
            cursor.word();
            // A lane mask.
            if cursor.eat(b':') {
                cursor.word();
            }
            list.extend([if list.is_empty() { "" } else { ", " }, cursor.since(start)]);
            Ok(())
        })
    }

    /// Reads a colon, and items between commas up to the end of the line.
    fn list_on_line(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.cursor.expect(b':')?;
        let mut goes_on = self.cursor.peek() != b'\n';
        while goes_on {
            item(self)?;
            goes_on = self.cursor.eat(b',');
        }
        self.cursor.expect_line_end("`,`")
    }
}

/// Counts by how lines start, so that nothing is built of a function that is over the limit.
#[cold]
fn refuse_too_many_instructions(text: &str, body: Range<usize>) -> Result<()> {
    const OTHER_LINES: [&str; 5] = [";", "/*", "bb.", "liveins", "successors"];
    let lines = text[body.clone()].lines().map(str::trim_ascii_start);
    let mut instructions =
        lines.filter(|line| !line.is_empty() && !OTHER_LINES.iter().any(|it| line.starts_with(it)));
    match instructions.nth(Function::MAX_INSTS) {
        Some(_) => {
            Err(InputError::new(body.start, "this is over the limit of 16 million instructions"))
        }
        None => Ok(()),
    }
}
