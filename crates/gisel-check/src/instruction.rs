//! An instruction that stands alone, so that it can still be read after its function is edited.

use std::rc::Rc;

use gisel_ir::Module;
use gisel_mir::{
    ApInt, Block, Flags, Function, Inst, MemOperand, Opcode, Operand, Predicate, Reg, StackSlot,
    Traits, Ty,
};

pub(crate) struct Instruction {
    pub id: Inst,
    pub block: Block,
    pub opcode: Opcode,
    pub name: Box<str>,
    pub flags: Flags,
    pub traits: Traits,
    /// The registers that it writes, implicit ones too.
    pub results: Vec<Register>,
    /// The registers that it reads, likewise.
    pub inputs: Vec<Register>,
    /// Its other operands.
    pub details: Vec<Detail>,
    pub accesses: Vec<MemOperand>,
    /// The half-open intervals of a load's `!range`.
    pub ranges: Vec<[ApInt; 2]>,
    pub text: String,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Register {
    pub reg: Reg,
    pub ty: Ty,
    /// The name of a physical register.
    pub physical: Option<Rc<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Detail {
    Number(i64),
    Constant(ApInt),
    Block(Block),
    Predicate(Predicate),
    Mask(Vec<Option<u32>>),
    Stack(StackSlot),
    /// Anything else as it is written, and the offset from it.
    Symbol(String, i64),
}

impl Instruction {
    pub fn new(function: &Function, module: &Module<'_>, id: Inst) -> Self {
        let (mut results, mut inputs, mut details) = (Vec::new(), Vec::new(), Vec::new());
        for operand in function.operands(id) {
            match *operand {
                Operand::Reg(used) => {
                    let physical = function.physical_name(used.reg).map(Rc::from);
                    // Part of a register has no type of its own.
                    let ty = used.subregister.map_or(function.ty(used.reg), |_| Ty::NONE);
                    let list = if used.is_def() { &mut results } else { &mut inputs };
                    list.push(Register { reg: used.reg, ty, physical });
                }
                other => details.push(Detail::new(function, other)),
            }
        }
        let accesses = function.mem_operands(id).to_vec();
        let range = accesses.first().and_then(|access| access.range);
        Self {
            id,
            block: function.block_of(id),
            opcode: function.opcode(id),
            name: function.opcode_name(id).into(),
            flags: function.flags(id),
            traits: function.traits(id),
            results,
            inputs,
            details,
            accesses,
            ranges: range.and_then(|node| ranges(function.text(node), module)).unwrap_or_default(),
            text: function.inst_text(id),
        }
    }

    /// Whether they differ at most in the registers that they read.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        (&self.name, self.flags, &self.results, &self.details, &self.accesses)
            == (&other.name, other.flags, &other.results, &other.details, &other.accesses)
            && self.inputs.iter().map(|it| it.ty).eq(other.inputs.iter().map(|it| it.ty))
    }

    /// Its first immediate.
    pub fn number(&self) -> i64 {
        let number = |detail: &_| if let Detail::Number(it) = detail { Some(*it) } else { None };
        self.details.iter().find_map(number).unwrap_or(0)
    }

    /// The blocks that it names.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        let block = |detail: &_| if let Detail::Block(it) = detail { Some(*it) } else { None };
        self.details.iter().filter_map(block)
    }

    /// What a trace calls it, which must not depend on the names of virtual registers.
    pub fn label(&self) -> &str {
        match self.inputs.iter().all(|input| input.physical.is_some()) {
            true => self.text.split(", debug-location").next().unwrap_or(&self.text),
            false => &self.name,
        }
    }

    /// Whether it only informs the compiler, a debugger or an unwinder.
    pub fn is_marker(&self) -> bool {
        self.traits.contains(Traits::DEBUG)
            || (self.traits.contains(Traits::PINNED) && &*self.name != "INLINEASM")
            || self.name.starts_with("ADJCALLSTACK")
            || self.opcode == Opcode::InvokeRegionStart
    }

    pub fn is_block_move(&self) -> bool {
        use Opcode::*;
        matches!(self.opcode, Memcpy | MemcpyInline | Memmove | Memset | Bzero)
    }

    pub fn has_physical_operand(&self) -> bool {
        self.results.iter().chain(&self.inputs).any(|register| register.physical.is_some())
    }

    /// Whether its results follow from its inputs and from memory.
    pub fn is_evaluable(&self) -> bool {
        let is_load = matches!(self.opcode, Opcode::Load | Opcode::Sextload | Opcode::Zextload);
        (is_load || !self.has_effect()) && !self.has_physical_operand()
    }

    /// Whether it matters where, or whether, it runs.
    pub fn is_ordered(&self) -> bool {
        use Opcode::*;
        self.has_effect()
            || self.traits.contains(Traits::LOADS)
            || self.has_physical_operand()
            || matches!(self.opcode, Udiv | Sdiv | Urem | Srem | Udivrem | Sdivrem)
    }

    /// Whether it may do more than read memory and compute results.
    pub fn has_effect(&self) -> bool {
        let effects = Traits::CALL | Traits::STORES | Traits::SIDE_EFFECTS | Traits::TERMINATOR;
        self.traits.intersects(effects | Traits::PINNED)
            || !self.accesses.iter().all(MemOperand::is_unordered)
    }
}

impl Detail {
    pub fn constant(&self) -> Option<ApInt> {
        if let Self::Constant(number) = self { Some(number.clone()) } else { None }
    }

    fn new(function: &Function, operand: Operand) -> Self {
        match operand {
            Operand::Imm(number) => Self::Number(number),
            Operand::Int(id) => Self::Constant(function.int(id).clone()),
            Operand::Float(id) => {
                let float = function.float(id);
                Self::Constant(ApInt::from_u128(float.format.bits(), float.bits))
            }
            Operand::Block(block) => Self::Block(block),
            Operand::Predicate(predicate) => Self::Predicate(predicate),
            Operand::Mask(id) => Self::Mask(function.mask(id).to_vec()),
            Operand::Stack(slot) => Self::Stack(slot),
            Operand::Global(name, offset) => {
                Self::Symbol(format!("@{}", function.text(name)), offset)
            }
            other => Self::Symbol(function.operand_text(other), 0),
        }
    }
}

/// Reads a node such as `!{i8 0, i8 2}`, or a reference to one.
fn ranges(node: &str, module: &Module<'_>) -> Option<Vec<[ApInt; 2]>> {
    let number = node.strip_prefix('!').and_then(|number| number.parse().ok());
    let node = number.map_or(Some(node), |number| module.metadata(number))?;
    let bound = |text: &str| {
        let (ty, value) = text.trim().split_once(' ')?;
        ApInt::parse(
            ty.strip_prefix('i')?.parse().ok().filter(|bits| (1..=128).contains(bits))?,
            value,
        )
    };
    let bounds = node.trim().strip_prefix("!{")?.strip_suffix('}')?.split(',').map(bound);
    Some(bounds.collect::<Option<Vec<_>>>()?.as_chunks().0.to_vec())
}
