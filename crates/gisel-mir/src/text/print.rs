//! Writes a function as `llc` does.

mod instruction;
mod memory;

use std::fmt::{Display, Write};

use rustc_hash::FxHashMap;

use super::header::Hole;
use super::successors::{implied_probability, implied_successors, normalize};
use crate::function::RegName;
use crate::{Block, Constraint, Function, Inst, Operand, Reg, Symbol};

/// How a function is written.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PrintOptions {
    /// Leave out successors and probabilities that can be inferred, as `-simplify-mir` does.
    pub simplify: bool,
}

/// `000001002` and so on.
const THREE_DIGITS: &str = {
    const BYTES: [u8; 3000] = {
        let (mut bytes, mut at) = ([0; 3000], 0);
        while at < bytes.len() {
            bytes[at] = b'0' + (at / 3 / [100, 10, 1][at % 3] % 10) as u8;
            at += 1;
        }
        bytes
    };
    match str::from_utf8(&BYTES) {
        Ok(digits) => digits,
        Err(_) => unreachable!(),
    }
};

struct Printer<'a> {
    function: &'a Function,
    options: PrintOptions,
    out: &'a mut String,
}

impl Function {
    /// Appends the function's YAML document to `out`.
    pub fn print(&self, out: &mut String, options: PrintOptions) {
        Printer { function: self, options, out }.document();
    }

    /// `inst` as it is printed, without indentation or line end.
    pub fn inst_text(&self, inst: Inst) -> String {
        self.printed(|printer| printer.instruction(inst))
    }

    /// `operand` as it is printed, without a register's flags, class or type.
    pub fn operand_text(&self, operand: impl Into<Operand>) -> String {
        self.printed(|printer| printer.bare_operand(operand.into()))
    }

    fn printed(&self, print: impl FnOnce(&mut Printer<'_>)) -> String {
        let mut out = String::new();
        print(&mut Printer { function: self, options: PrintOptions::default(), out: &mut out });
        out
    }
}

impl Printer<'_> {
    fn document(&mut self) {
        let header = &self.function.header;
        let mut positions = FxHashMap::default();
        let mut printed = 0;
        self.text("---\n");
        for &(offset, hole) in &header.holes {
            self.text(&header.text[printed..offset]);
            printed = offset;
            match hole {
                Hole::Registers => self.registers(),
                Hole::Body => self.body(),
                Hole::Alignment(slot) => self.number(self.function.stack_object(slot).align),
                Hole::AddedStack(first) => self.out.extend(self.function.added_stack(first)),
                Hole::Position(call) => self.position(call, &mut positions),
            }
        }
        self.text(&header.text[printed..]);
        self.text("...\n");
    }

    fn position(&mut self, call: Inst, positions: &mut FxHashMap<Inst, usize>) {
        if positions.is_empty() {
            let function = self.function;
            positions.extend(function.blocks().flat_map(|block| function.insts_in(block).zip(0..)));
        }
        self.number(positions.get(&call).copied().unwrap_or(0));
    }

    fn registers(&mut self) {
        let function = self.function;
        let mut preferred = function.header.preferred_regs.iter().peekable();
        self.text("registers:");
        let start = self.out.len();
        for (index, data) in function.regs.iter().enumerate() {
            let RegName::Numbered(number) = data.name else { continue };
            self.text("\n  - { id: ");
            self.index(number);
            self.text(", class: ");
            self.constraint(Reg::new(index));
            match preferred.next_if(|(reg, _)| reg.index() == index) {
                Some((_, name)) => self.display(format_args!(", preferred-register: {name} }}")),
                None if self.options.simplify => self.text(" }"),
                None => self.text(", preferred-register: '', flags: [  ] }"),
            }
        }
        self.text(if self.out.len() == start { "       []\n" } else { "\n" });
    }

    fn body(&mut self) {
        self.text(if self.function.blocks.is_empty() {
            "body: ''\n"
        } else {
            "body:             |\n"
        });
        for block in self.function.blocks() {
            if block.index() > 0 {
                self.text("  \n");
            }
            self.block(block);
        }
    }

    fn block(&mut self, block: Block) {
        let data = &self.function.blocks[block.index()];
        self.text("  bb.");
        self.index(block.index() as u32);
        data.label.into_iter().for_each(|label| self.symbol(label));
        self.text(":\n");
        let start = self.out.len();
        self.successors(block);
        if let Some(live_ins) = data.live_ins {
            self.text("    liveins: ");
            self.symbol(live_ins);
            self.text("\n");
        }
        if self.out.len() > start && self.function.first_inst(block).is_some() {
            self.text("  \n");
        }
        for inst in self.function.insts_in(block) {
            self.text("    ");
            self.instruction(inst);
            self.text("\n");
        }
    }

    fn successors(&mut self, block: Block) {
        let data = &self.function.blocks[block.index()];
        let omits_probabilities = self.options.simplify && {
            let mut normalized = data.probabilities.clone();
            normalize(&mut normalized);
            normalized.iter().all(|each| *each == implied_probability(normalized.len()))
        };
        if (omits_probabilities || data.successors.is_empty())
            && data.successors == implied_successors(self.function, block)
        {
            return;
        }
        self.text("    successors:");
        for (index, (successor, probability)) in
            data.successors.iter().zip(&data.probabilities).enumerate()
        {
            self.text(if index == 0 { " %bb." } else { ", %bb." });
            self.index(successor.index() as u32);
            if !omits_probabilities {
                self.probability(*probability);
            }
        }
        self.text("\n");
    }

    fn probability(&mut self, value: u32) {
        self.text("(0x");
        let digit =
            |place: u32| char::from(b"0123456789abcdef"[(value >> (4 * place)) as usize % 16]);
        self.out.extend((0..8).rev().map(digit));
        self.text(")");
    }

    #[inline(always)]
    fn constraint(&mut self, reg: Reg) {
        match self.function.constraint(reg) {
            Constraint::None => self.text("_"),
            Constraint::Bank(name) | Constraint::Class(name) => self.symbol(name),
        }
    }

    #[inline(always)]
    fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    #[inline]
    fn symbol(&mut self, symbol: Symbol) {
        self.out.push_str(self.function.text(symbol));
    }

    /// Writes a number that is usually small.
    #[inline(always)]
    fn index(&mut self, number: u32) {
        match number {
            0..10 => self.digits::<1>(number),
            10..100 => self.digits::<2>(number),
            100..1000 => self.digits::<3>(number),
            1000..10_000 => {
                self.digits::<1>(number / 1000);
                self.digits::<3>(number % 1000);
            }
            _ => self.number(number),
        }
    }

    /// Writes the last `COUNT` digits of a number below 1,000.
    #[inline(always)]
    fn digits<const COUNT: usize>(&mut self, number: u32) {
        let end = 3 * number as usize + 3;
        self.text(&THREE_DIGITS[end - COUNT..end]);
    }

    #[inline(never)]
    fn number(&mut self, number: impl itoa::Integer) {
        // Pushing a few digits costs less than a call to copy them.
        itoa::Buffer::new()
            .format(number)
            .bytes()
            .for_each(|digit| self.out.push(char::from(digit & 0x7f)));
    }

    /// The general way, several times slower than the others.
    fn display(&mut self, value: impl Display) {
        write!(self.out, "{value}").expect("writing to a string cannot fail");
    }

    /// Writes each keyword and a blank.
    #[inline]
    fn keywords(&mut self, keywords: impl Iterator<Item = &'static str>) {
        keywords.for_each(|keyword| self.out.extend([keyword, " "]));
    }
}
