//! What is kept of a combined function: enough to tell whether two runs gave the same code.

use std::fmt::Write;
use std::hash::{Hash, Hasher};
use std::mem;

use gisel_mir::{Constraint, DebugLoc, Function, Inst, MemOperand, Operand, Pointee, Reg, Symbol};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// Digests of a function's body. They ignore the numbers of virtual registers.
///
/// Results are saved with them, so a change to what they cover needs a new version of that format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub body: u64,
    pub live: LiveCode,
}

/// What is left of a body without debug information, and the dead code that the next pass erases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LiveCode {
    pub digest: u64,
    pub instrs: u32,
}

impl Outcome {
    pub fn of(function: Function) -> Self {
        Self { body: digest(&function, true), live: LiveCode::of(function) }
    }
}

impl LiveCode {
    pub fn of(mut function: Function) -> Self {
        strip(&mut function);
        Self { digest: digest(&function, false), instrs: function.inst_count() as u32 }
    }
}

/// Erases dead and debug instructions.
fn strip(function: &mut Function) {
    let mut pending: Vec<_> = function.insts().collect();
    while let Some(inst) = pending.pop() {
        if !function.is_erased(inst)
            && (function.is_debug(inst) || function.is_trivially_dead(inst))
        {
            let regs = function.operands(inst).iter().filter_map(|operand| operand.reg());
            pending.extend(
                regs.filter(|reg| function.is_virtual(*reg)).filter_map(|reg| function.def(reg)),
            );
            function.erase(inst);
        }
    }
}

/// The live code as text, with registers under the numbers that the input gave them.
pub(crate) fn live_text(mut function: Function) -> String {
    strip(&mut function);
    let mut text = String::new();
    for block in function.blocks() {
        writeln!(text, "{}:", function.operand_text(block)).expect("a String accepts any text");
        for inst in function.insts_in(block) {
            writeln!(text, "  {}", function.inst_text(inst)).expect("a String accepts any text");
        }
    }
    text
}

fn digest(function: &Function, with_locations: bool) -> u64 {
    let mut digest = Digest {
        function,
        bytes: Vec::with_capacity(function.inst_count() * 96),
        numbers: vec![0; function.reg_capacity()],
        mentioned: 0,
    };
    for block in function.blocks() {
        block.hash(&mut digest);
        for inst in function.insts_in(block) {
            digest.inst(inst);
            match function.debug_loc(inst).filter(|_| with_locations) {
                Some(DebugLoc::Inline(text)) => digest.text(Some(text)),
                location => location.hash(&mut digest),
            }
        }
    }
    digest.finish()
}

/// Hashes what handles stand for, since their numbers depend on the order of rewrites.
struct Digest<'a> {
    function: &'a Function,
    bytes: Vec<u8>,
    /// Each register's place in the order of first mention, from 1.
    numbers: Vec<u32>,
    mentioned: u32,
}

impl Hasher for Digest<'_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        xxh3_64(&self.bytes)
    }
}

impl Digest<'_> {
    fn inst(&mut self, inst: Inst) {
        let function = self.function;
        (function.opcode_name(inst), function.flags(inst)).hash(self);
        function.operands(inst).iter().for_each(|operand| self.operand(*operand));
        function.mem_operands(inst).iter().for_each(|access| self.access(access));
    }

    fn operand(&mut self, operand: Operand) {
        let function = self.function;
        mem::discriminant(&operand).hash(self);
        match operand {
            Operand::Reg(operand) => {
                self.reg(operand.reg);
                operand.flags.hash(self);
                operand.subregister.into_iter().for_each(|part| self.text(Some(part)));
            }
            Operand::Int(id) => function.int(id).hash(self),
            Operand::Float(id) => function.float(id).hash(self),
            Operand::Mask(id) => function.mask(id).hash(self),
            Operand::Global(name, offset) => (function.text(name), offset).hash(self),
            Operand::Intrinsic(text) | Operand::Verbatim(text) => self.text(Some(text)),
            _ => operand.hash(self),
        }
    }

    fn reg(&mut self, reg: Reg) {
        let function = self.function;
        if self.numbers[reg.index()] == 0 {
            self.mentioned += 1;
            self.numbers[reg.index()] = self.mentioned;
            (function.physical_name(reg), function.ty(reg)).hash(self);
            self.text(match function.constraint(reg) {
                Constraint::None => None,
                Constraint::Bank(name) | Constraint::Class(name) => Some(name),
            });
        }
        self.write_u32(self.numbers[reg.index()]);
    }

    fn access(&mut self, access: &MemOperand) {
        (access.flags, access.ty, access.offset, access.base_align, access.address_space)
            .hash(self);
        [access.ordering, access.failure_ordering].map(|it| it.map(|it| it as u8)).hash(self);
        match access.pointee {
            Pointee::Ir(text) | Pointee::Pseudo(text) => self.text(Some(text)),
            Pointee::Stack(slot) => slot.hash(self),
            _ => {}
        }
        [access.sync_scope, access.alias_info, access.range]
            .into_iter()
            .for_each(|it| self.text(it));
    }

    fn text(&mut self, symbol: Option<Symbol>) {
        let function = self.function;
        symbol.map(|symbol| function.text(symbol)).hash(self);
    }
}
