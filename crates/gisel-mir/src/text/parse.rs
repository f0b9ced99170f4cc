//! Reads one function's document.
//!
//! Numbers in the text are only labels. As in LLVM, registers are renumbered by first mention, and
//! blocks and stack objects by position.

mod bfloat;
mod body;
mod comments;
mod cursor;
mod header;
mod instruction;
mod labels;
mod memory;
mod operand;
mod printed;
mod register;
mod spelling;
mod yaml;

use gisel_ir::{InputError, Module};
use rustc_hash::FxHashMap;

use crate::{Block, Function, Opcode, Operand, Reg, StackSlot};
use cursor::Cursor;
use labels::Labels;

type Result<T> = std::result::Result<T, InputError>;

/// What a function's text depends on.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ParseOptions<'a> {
    /// The size of `p0`.
    pub pointer_bits: u32,
    /// The file's IR. If it is given, the globals and metadata that are named must be in it.
    pub module: Option<&'a Module<'a>>,
}

impl Default for ParseOptions<'_> {
    fn default() -> Self {
        Self { pointer_bits: 64, module: None }
    }
}

struct Parser<'a> {
    options: ParseOptions<'a>,
    cursor: Cursor<'a>,
    function: Function,
    blocks: Labels<Block>,
    /// The ordinary objects, and the fixed ones.
    stack: [Labels<StackSlot>; 2],
    numbered_regs: Labels<Reg>,
    /// By name, with its `%` or `$`.
    named_regs: FxHashMap<&'a str, Reg>,
    recent_regs: printed::RecentRegs,
    /// Where each instruction starts.
    inst_offsets: Vec<u32>,
    /// The current instruction's, kept to reuse the allocation.
    operands: Vec<Operand>,
    /// Likewise for text that is put together before it is interned.
    pieces: String,
    /// The registers that are written with the type `bf16`.
    bfloats: Vec<Reg>,
    /// Whether a type has been written as after LLVM 22, which tells integers from floats.
    has_later_types: bool,
}

impl Function {
    /// Reads and verifies one of [`Documents::functions`](crate::Documents::functions).
    pub fn parse(text: &str, options: &ParseOptions<'_>) -> Result<Self> {
        let text = &*comments::blank_multi_line(text);
        let mut parser = Parser {
            options: *options,
            cursor: Cursor::new(text, 0..0),
            function: Self::default(),
            blocks: Labels::new(0),
            stack: [Labels::new(0), Labels::new(0)],
            numbered_regs: Labels::new(0),
            recent_regs: Default::default(),
            named_regs: FxHashMap::with_capacity_and_hasher(14, Default::default()),
            inst_offsets: Vec::new(),
            operands: Vec::with_capacity(16),
            pieces: String::with_capacity(64),
            bfloats: Vec::new(),
            has_later_types: false,
        };
        parser.document(text)?;
        if parser.has_later_types {
            parser.function.copy_in_place_of_idle_casts();
        }
        let Parser { mut function, inst_offsets, bfloats, .. } = parser;
        // What GlobalISel gave up on can be anything, and no pass looks at it.
        if function.is_combinable() {
            let mut verdict = function.verify();
            if verdict.is_err() && !function.header.tracks_liveness {
                function.header.is_unordered = true;
                verdict = function.verify();
            }
            verdict.map_err(|error| {
                InputError::new(inst_offsets[error.inst().index()] as usize, error.to_string())
            })?;
            if let Some((inst, message)) = bfloat::first_misread(&function, bfloats) {
                return Err(InputError::new(inst_offsets[inst.index()] as usize, message));
            }
        }
        Ok(function)
    }

    /// A cast from `i32` to `f32` is none in LLVM 22, where both are `s32`.
    fn copy_in_place_of_idle_casts(&mut self) {
        for inst in Vec::from_iter(self.insts().filter(|it| self.opcode(*it) == Opcode::Bitcast)) {
            if let [Operand::Reg(to), Operand::Reg(from)] = self.operands(inst)
                && self.ty(to.reg) == self.ty(from.reg)
            {
                self.set_opcode(inst, Opcode::Copy);
            }
        }
    }

    /// What `llc` makes of a function that only the IR module defines.
    pub fn without_body(name: &str) -> Self {
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let written =
            if is_plain { name.to_owned() } else { format!("'{}'", name.replace('\'', "''")) };
        let mut function = Self::default();
        function.header.name = name.to_owned();
        function.header.text = format!("name:            {written}\nbody:            ''\n");
        function
    }

    /// The name in a function's document, and where it stands, without reading the rest.
    pub fn peek_name(text: &str) -> Result<(String, usize)> {
        for key in yaml::keys(text) {
            let key = key?;
            if key.name == "name" {
                return Ok((key.scalar(text)?.unquoted().into_owned(), key.whole.start));
            }
        }
        Err(no_name())
    }
}

fn no_name() -> InputError {
    InputError::new(0, "the function has no `name:`")
}
