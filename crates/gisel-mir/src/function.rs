//! A machine function: flat tables, and handles into them.
//!
//! This file holds the tables and plain reads. [`layout`] keeps instructions in order, [`uses`]
//! keeps operands and use lists in step, and [`pools`] interns constants and text.

mod heads;
mod insts;
mod journal;
mod layout;
mod packed;
mod pools;
mod uses;

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub use heads::{Head, Heads, Kind};
pub use journal::Fact;
pub use layout::Point;
pub use uses::Use;

use crate::handles::Slot;
use crate::text::{Header, implied_probability};
use crate::{
    Block, Constraint, DebugLoc, Dominators, Flags, Inst, MemOperand, Opcode, OpcodeFilter,
    Operand, Reg, StackSlot, Symbol, Traits, Ty,
};

/// One function in SSA form, before instruction selection.
///
/// It is read with [`Function::parse`] and written with [`Function::print`]. Its methods do what
/// they are told and tell nobody; the combiner's `Rewriter` is what reports edits.
#[derive(Clone, Serialize, Deserialize)]
pub struct Function {
    pub(crate) header: Header,
    pub(crate) blocks: Vec<BlockData>,
    pub(crate) stack: Vec<StackObject>,
    pub(crate) insts: Vec<InstData>,
    /// Parallel to `insts`.
    pub(crate) remarks: Vec<Remarks>,
    pub(crate) regs: Vec<RegData>,
    operands: Vec<Operand>,
    /// One more than `operands`: see [`Slot::link`].
    links: Vec<uses::Link>,
    memory: Vec<MemOperand>,
    pools: pools::Pools,
    virtual_regs: u32,
    live_insts: usize,
    #[serde(skip)]
    journal: Option<Vec<Fact>>,
    new_atom_groups: u64,
    /// The verifier needs them first, and no rule changes the edges between blocks.
    #[serde(skip)]
    pub(crate) dominators: OnceLock<Arc<Dominators>>,
}

impl Default for Function {
    fn default() -> Self {
        let (header, blocks, stack, insts, remarks, operands, memory, pools) = Default::default();
        Self {
            header,
            blocks,
            stack,
            insts,
            remarks,
            regs: vec![RegData::new(RegName::None, Ty::NONE)],
            operands,
            links: vec![uses::Link::none()],
            memory,
            pools,
            virtual_regs: 0,
            live_insts: 0,
            journal: None,
            new_atom_groups: 0,
            dominators: OnceLock::new(),
        }
    }
}

/// What walks and edits read of an instruction, in one cache line.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct InstData {
    opcode: Opcode,
    pub traits: Traits,
    pub flags: Flags,
    first_operand: u32,
    operand_count: u32,
    /// How many operands stand before the `=`.
    result_count: u32,
    first_memory: u32,
    memory_count: u16,
    /// The index of its [`Kind`].
    kind: u16,
    /// The registers of its [`Head`], and a place that nothing reads.
    head: [Reg; 4],
    /// `None` once erased.
    block: Option<Block>,
    previous: Option<Inst>,
    next: Option<Inst>,
    /// Grows along the block, with gaps.
    sequence: u64,
}

/// The rest of an instruction, which is mostly for printing.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Remarks {
    pub debug_loc: Option<DebugLoc>,
    /// The name of an opaque opcode.
    pub spelling: Option<Symbol>,
    /// What follows the operands, such as `pcsections !3`.
    pub attachments: Option<Symbol>,
}

const _: () = assert!(size_of::<InstData>() == 64 && size_of::<Remarks>() == 16);
const _: () = assert!(size_of::<RegData>() <= 64 && size_of::<Operand>() == 16);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RegData {
    ty: Ty,
    /// The instruction of `first_def`.
    def: Option<Inst>,
    /// Its opcode, or `Opaque`. Most attempts end here, without touching the instruction.
    def_opcode: Opcode,
    /// Likewise the index of its [`Kind`].
    def_kind: u16,
    is_physical: bool,
    /// The opcodes of all instructions that have ever read the register.
    users: OpcodeFilter,
    /// A register has a second definition only in the middle of a rewrite. The newest is first.
    first_def: Option<Slot>,
    first_use: Option<Slot>,
    last_use: Option<Slot>,
    /// Uses outside debug instructions.
    use_count: u32,
    pub name: RegName,
    constraint: Constraint,
}

impl RegData {
    #[inline]
    fn new(name: RegName, ty: Ty) -> Self {
        Self {
            ty,
            def: None,
            def_opcode: Opcode::Opaque,
            def_kind: Kind::Opcode(Opcode::Opaque).index() as u16,
            is_physical: matches!(name, RegName::Physical(_)),
            users: OpcodeFilter::default(),
            first_def: None,
            first_use: None,
            last_use: None,
            use_count: 0,
            name,
            constraint: Constraint::None,
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum RegName {
    /// That of [`Reg::NONE`].
    None,
    Numbered(u32),
    Named(Symbol),
    Physical(Symbol),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct BlockData {
    first: Option<Inst>,
    last: Option<Inst>,
    pub successors: SmallVec<[Block; 2]>,
    /// Parallel to `successors`, in units of 2^-31.
    pub probabilities: SmallVec<[u32; 2]>,
    pub predecessors: SmallVec<[Block; 2]>,
    /// What follows the number in the label: `.entry (align 4)`.
    pub label: Option<Symbol>,
    pub live_ins: Option<Symbol>,
}

/// A place in the stack frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StackObject {
    /// Whether the caller decides where it is, as for an argument.
    pub is_fixed: bool,
    /// Its size in bytes; 0 if that varies.
    pub size: u64,
    /// Its alignment in bytes.
    pub align: u64,
    /// Where a fixed object lies.
    pub offset: i64,
    /// Whether a fixed object is never written.
    pub is_immutable: bool,
    /// What follows `%` in a reference to it.
    pub(crate) reference: Symbol,
}

impl Function {
    /// The most instructions that a function's text may hold.
    pub const MAX_INSTS: usize = 16_000_000;

    /// Where [`Self::new_atom_group`] starts: above any group that a compiler has numbered.
    #[doc(hidden)]
    pub const FIRST_NEW_ATOM_GROUP: u64 = 1 << 60;

    /// An `atomGroup` that none of the function's source locations has yet.
    #[doc(hidden)]
    pub fn new_atom_group(&mut self) -> u64 {
        self.new_atom_groups += 1;
        Self::FIRST_NEW_ATOM_GROUP + self.new_atom_groups - 1
    }

    /// How many groups [`Self::new_atom_group`] has made.
    #[doc(hidden)]
    pub fn new_atom_group_count(&self) -> u64 {
        self.new_atom_groups
    }

    /// The function's name.
    pub fn name(&self) -> &str {
        &self.header.name
    }

    /// Whether passes work on it: it has a body, and is not marked `failedISel`.
    pub fn is_combinable(&self) -> bool {
        !self.header.failed_isel && !self.blocks.is_empty()
    }

    /// Whether it is marked `legalized`.
    pub fn is_legalized(&self) -> bool {
        self.header.is_legalized
    }

    /// How many instructions it has, debug ones included.
    pub fn inst_count(&self) -> usize {
        self.live_insts
    }

    /// One more than the highest [`Inst::index`] so far.
    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    /// One more than the highest [`Reg::index`] so far.
    pub fn reg_capacity(&self) -> usize {
        self.regs.len()
    }

    /// The blocks, in layout order. The first is the entry.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + use<> {
        (0..self.blocks.len()).map(Block::new)
    }

    /// The block that is laid out after `block`.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        (block.index() + 1 < self.blocks.len()).then(|| Block::new(block.index() + 1))
    }

    /// The blocks that control can reach from `block`, as listed.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    /// The blocks that list `block` as a successor.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    /// Replaces the successors of `block` by equally likely ones. Branches and phis stay as they are.
    pub fn set_successors(&mut self, block: Block, successors: &[Block]) {
        self.dominators.take();
        for old in std::mem::replace(&mut self.blocks[block.index()].successors, successors.into())
        {
            self.blocks[old.index()].predecessors.retain(|other| *other != block);
        }
        successors.iter().for_each(|new| self.blocks[new.index()].predecessors.push(block));
        self.blocks[block.index()].probabilities =
            successors.iter().map(|_| implied_probability(successors.len())).collect();
    }

    /// What `inst` does.
    #[inline]
    pub fn opcode(&self, inst: Inst) -> Opcode {
        self.insts[inst.index()].opcode
    }

    /// The name of `inst`'s opcode, opaque or not.
    #[inline]
    pub fn opcode_name(&self, inst: Inst) -> &str {
        self.remarks[inst.index()].spelling.map_or(self.opcode(inst).name(), |name| self.text(name))
    }

    /// What `inst` may do beyond computing its results.
    #[inline]
    pub fn traits(&self, inst: Inst) -> Traits {
        self.insts[inst.index()].traits
    }

    /// Whether `inst` only informs a debugger.
    #[inline]
    pub fn is_debug(&self, inst: Inst) -> bool {
        self.traits(inst).contains(Traits::DEBUG)
    }

    /// The flags of `inst`.
    #[inline]
    pub fn flags(&self, inst: Inst) -> Flags {
        self.insts[inst.index()].flags
    }

    /// The source location of `inst`.
    #[inline]
    pub fn debug_loc(&self, inst: Inst) -> Option<DebugLoc> {
        self.remarks[inst.index()].debug_loc
    }

    /// All operands of `inst`, results first.
    #[inline(always)]
    pub fn operands(&self, inst: Inst) -> &[Operand] {
        let data = &self.insts[inst.index()];
        let first = data.first_operand as usize;
        &self.operands[first..first + data.operand_count as usize]
    }

    /// How many operands of `inst` stand before the `=`.
    #[inline]
    pub fn result_count(&self, inst: Inst) -> usize {
        self.insts[inst.index()].result_count as usize
    }

    /// The accesses that `inst` makes.
    #[inline]
    pub fn mem_operands(&self, inst: Inst) -> &[MemOperand] {
        let data = &self.insts[inst.index()];
        &self.memory[data.first_memory as usize..][..data.memory_count as usize]
    }

    /// The type of `reg`.
    #[inline]
    pub fn ty(&self, reg: Reg) -> Ty {
        self.regs[reg.index()].ty
    }

    /// The bank or class of `reg`.
    #[inline]
    pub fn constraint(&self, reg: Reg) -> Constraint {
        self.regs[reg.index()].constraint
    }

    /// Whether `reg` is written with `%`, not `$`.
    #[inline]
    pub fn is_virtual(&self, reg: Reg) -> bool {
        !self.regs[reg.index()].is_physical
    }

    /// The name of a physical register, without `$`.
    pub fn physical_name(&self, reg: Reg) -> Option<&str> {
        match self.regs[reg.index()].name {
            RegName::Physical(name) => Some(self.text(name)),
            _ => None,
        }
    }

    /// The object in `slot`.
    pub fn stack_object(&self, slot: StackSlot) -> &StackObject {
        &self.stack[slot.index()]
    }

    /// Whether `inst` can be deleted: nothing reads its results, and it has no effect.
    #[inline(always)]
    pub fn is_trivially_dead(&self, inst: Inst) -> bool {
        self.heads().may_be_dead(inst) && !self.has_a_hidden_use(inst)
    }

    #[inline(never)]
    fn has_a_hidden_use(&self, inst: Inst) -> bool {
        let is_needed = |reg| self.use_count(reg) > 0 || !self.is_virtual(reg);
        self.operands(inst).iter().any(|operand| operand.written_reg().is_some_and(is_needed))
            || self.may_trap_or_synchronize(inst)
    }

    fn may_trap_or_synchronize(&self, inst: Inst) -> bool {
        let (traits, accesses) = (self.traits(inst), self.mem_operands(inst));
        let is_ordered = accesses.is_empty() || !accesses.iter().all(MemOperand::is_unordered);
        (traits.contains(Traits::LOADS) && is_ordered)
            || (traits.contains(Traits::MAY_TRAP_FP)
                && !self.flags(inst).contains(Flags::NOFPEXCEPT))
    }

    /// Makes a virtual register.
    #[inline]
    pub fn create_reg(&mut self, ty: Ty) -> Reg {
        self.add_reg(RegName::Numbered(self.virtual_regs), ty)
    }

    /// The physical register called `name`, without `$`. This searches all registers.
    pub fn physical_reg(&mut self, name: &str) -> Reg {
        let mut regs = (0..self.regs.len()).map(Reg::new);
        regs.find(|reg| self.physical_name(*reg) == Some(name)).unwrap_or_else(|| {
            let name = self.intern(name);
            self.add_reg(RegName::Physical(name), Ty::NONE)
        })
    }

    #[inline]
    pub(crate) fn add_reg(&mut self, name: RegName, ty: Ty) -> Reg {
        // A register with a name uses up a number too.
        self.virtual_regs += u32::from(!matches!(name, RegName::Physical(_)));
        self.regs.push(RegData::new(name, ty));
        Reg::new(self.regs.len() - 1)
    }

    /// Replaces the flags of `inst`.
    #[inline]
    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        self.note(Fact::Inst(inst));
        self.insts[inst.index()].flags = flags;
    }

    /// Replaces the source location of `inst`.
    #[inline]
    pub fn set_debug_loc(&mut self, inst: Inst, location: Option<DebugLoc>) {
        self.remarks[inst.index()].debug_loc = location;
    }

    /// Replaces the accesses of `inst`.
    ///
    /// # Panics
    /// If there are more than 65,535.
    #[inline]
    pub fn set_mem_operands(&mut self, inst: Inst, accesses: &[MemOperand]) {
        self.note(Fact::Inst(inst));
        let data = &mut self.insts[inst.index()];
        data.first_memory = self.memory.len() as u32;
        data.memory_count = accesses.len().try_into().expect("there are too many accesses");
        self.memory.extend_from_slice(accesses);
    }

    /// Replaces the type of `reg`.
    #[inline]
    pub(crate) fn set_ty(&mut self, reg: Reg, ty: Ty) {
        if std::mem::replace(&mut self.regs[reg.index()].ty, ty) != ty {
            self.note(Fact::Def(reg));
        }
    }

    /// Replaces the bank or class of `reg`.
    #[inline]
    pub fn set_constraint(&mut self, reg: Reg, constraint: Constraint) {
        if std::mem::replace(&mut self.regs[reg.index()].constraint, constraint) != constraint {
            self.note(Fact::Def(reg));
        }
    }

    /// Replaces the alignment of the object in `slot`.
    pub fn set_stack_align(&mut self, slot: StackSlot, align: u64) {
        self.note(Fact::Stack(slot));
        self.stack[slot.index()].align = align;
    }

    /// Makes room for about `insts` instructions, so that reading and combining seldom reallocate.
    pub(crate) fn reserve(&mut self, insts: usize) {
        self.insts.reserve(insts);
        self.remarks.reserve(insts);
        self.regs.reserve(insts);
        self.operands.reserve(insts * 3);
        self.links.reserve(insts * 3);
        self.memory.reserve(insts / 3);
        self.pools.reserve(insts / 4);
    }
}
