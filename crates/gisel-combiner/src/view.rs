//! All that a rule can read.
//!
//! Only this file touches the function. Its submodules are built on its methods, so that what a
//! rule's answer rests on can be told from them alone.

mod constants;
mod equality;
mod legality;
mod operands;
mod patterns;
mod tracking;

use std::cell::{OnceCell, RefCell};

use gisel_mir::{
    ApInt, Block, Constraint, DebugLoc, Fact, Flags, Float, FloatId, Function, Inst, IntId, MaskId,
    MemOperand, Opcode, Operand, Point, Reg, StackObject, StackSlot, Symbol, Traits, Ty, Use,
};
use rustc_hash::FxHashMap;

pub use self::tracking::{BitsCache, Tracking};
use crate::effort::Meter;
use crate::{Context, KnownBits, Stage, Target, Task, Unanswerable};

/// A function, as a rule's matcher sees it. It has no way to edit:
///
/// ```compile_fail
/// # use gisel_combiner::prelude::*;
/// fn edits_while_matching(view: &View, root: Inst) {
///     view.function.erase(root);
/// }
/// ```
///
/// "Uses" and "users" leave debug instructions out, unless a method says otherwise.
pub struct View<'a> {
    pub(crate) function: &'a mut Function,
    pub(crate) context: Context<'a>,
    stage: Stage,
    pub(crate) logs_reads: bool,
    pub(crate) reads: RefCell<Vec<Fact>>,
    pub(crate) unanswered: OnceCell<Unanswerable>,
    pub(crate) meter: Meter,
    pub(crate) tracking: Tracking,
    /// The cache of known bits. Each entry has the depth that it was found with.
    known: RefCell<FxHashMap<Reg, (KnownBits, u32)>>,
}

/// Declares methods that pass a read on to the function.
macro_rules! forward {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(&self, $($argument: $type),*) -> $result {
            self.function.$name($($argument),*)
        }
    )*};
}

impl<'a> View<'a> {
    pub(crate) fn new(function: &'a mut Function, context: Context<'a>, stage: Stage) -> Self {
        let (reads, unanswered, meter, tracking, known) = Default::default();
        Self {
            function,
            context,
            stage,
            logs_reads: false,
            reads,
            unanswered,
            meter,
            tracking,
            known,
        }
    }

    /// Lets `look` see `function` as a pre-legalizer rule would, without running a pass.
    pub fn inspect<T>(
        function: &'a mut Function,
        context: Context<'a>,
        look: impl FnOnce(&Self) -> T,
    ) -> T {
        Self::inspect_at(Stage::PreLegalizer, function, context, look)
    }

    /// The same, as a rule of the pass at `stage` would.
    pub fn inspect_at<T>(
        stage: Stage,
        function: &'a mut Function,
        context: Context<'a>,
        look: impl FnOnce(&Self) -> T,
    ) -> T {
        look(&Self::new(function, context, stage))
    }

    /// The function's attributes and module.
    #[inline]
    pub fn context(&self) -> &Context<'a> {
        &self.context
    }

    /// The function's subtarget.
    #[inline]
    pub fn target(&self) -> &'a dyn Target {
        self.context.target
    }

    /// Where in the pipeline the pass runs.
    #[inline]
    pub fn stage(&self) -> Stage {
        self.stage
    }

    forward! {
        /// What `inst` does.
        fn opcode(inst: Inst) -> Opcode;
        /// The name of `inst`'s opcode, opaque or not.
        fn opcode_name(inst: Inst) -> &str;
        /// What `inst` may do beyond computing its results.
        fn traits(inst: Inst) -> Traits;
        /// Whether `inst` only informs a debugger.
        fn is_debug(inst: Inst) -> bool;
        /// The flags of `inst`.
        fn flags(inst: Inst) -> Flags;
        /// All operands of `inst`, results first.
        fn operands(inst: Inst) -> &[Operand];
        /// How many results `inst` has.
        fn result_count(inst: Inst) -> usize;
        /// The accesses that `inst` makes.
        fn mem_operands(inst: Inst) -> &[MemOperand];
        /// The source location of `inst`.
        fn debug_loc(inst: Inst) -> Option<DebugLoc>;

        /// The type of `reg`.
        fn ty(reg: Reg) -> Ty;
        /// Whether `reg` is not physical.
        fn is_virtual(reg: Reg) -> bool;

        /// The block of `inst`.
        fn block_of(inst: Inst) -> Block;
        /// Whether `first` comes before `second`, which is in the same block.
        fn precedes(first: Inst, second: Inst) -> bool;
        /// The place just before `inst`.
        fn point_before(inst: Inst) -> Point;
        /// The place just after `inst`.
        fn point_after(inst: Inst) -> Point;
        /// The blocks, in layout order.
        fn blocks() -> impl Iterator<Item = Block> + use<>;
        /// The block that is laid out after `block`.
        fn next_block(block: Block) -> Option<Block>;
        /// The blocks that control can reach from `block`.
        fn successors(block: Block) -> &[Block];

        /// The text of `symbol`.
        fn text(symbol: Symbol) -> &str;
    }

    /// The instruction that writes `reg`. A physical register has none.
    #[inline(always)]
    pub fn def(&self, reg: Reg) -> Option<Inst> {
        self.note_def(reg);
        self.function.def(reg)
    }

    /// The opcode that writes `reg`; [`Opcode::Opaque`] also if nothing does.
    #[inline(always)]
    pub(crate) fn written_by(&self, reg: Reg) -> Opcode {
        self.note_def(reg);
        self.function.def_opcode(reg)
    }

    #[inline(always)]
    fn note_def(&self, reg: Reg) {
        self.note(move |function| {
            [Fact::Def(reg)].into_iter().chain(function.def(reg).map(Fact::Inst))
        });
    }

    /// The bank or class of `reg`.
    #[inline]
    pub fn constraint(&self, reg: Reg) -> Constraint {
        self.note(move |_| [Fact::Def(reg)]);
        self.function.constraint(reg)
    }

    /// Whether every use of `old` could read `new` instead.
    #[inline]
    pub fn can_replace(&self, old: Reg, new: Reg) -> bool {
        self.note(move |_| [Fact::Def(old), Fact::Def(new)]);
        self.function.can_replace(old, new)
    }

    /// How many operands read `reg`.
    #[inline]
    pub fn use_count(&self, reg: Reg) -> usize {
        self.note(move |_| [Fact::Uses(reg)]);
        self.function.use_count(reg)
    }

    /// Whether exactly one operand reads `reg`.
    #[inline]
    pub fn has_one_use(&self, reg: Reg) -> bool {
        self.note(move |_| [Fact::FewUses(reg)]);
        self.function.use_count(reg) == 1
    }

    /// Whether nothing reads the results of `inst`, and it has no effect.
    pub fn is_trivially_dead(&self, inst: Inst) -> bool {
        self.note(|_| self.results(inst).map(Fact::FewUses));
        self.function.is_trivially_dead(inst)
    }

    /// The operands that read `reg`, debug ones included, in the order of LLVM's use list.
    #[inline]
    pub fn all_uses(&self, reg: Reg) -> impl Iterator<Item = Use> + Clone {
        self.note(move |_| [Fact::Uses(reg)]);
        self.function.uses(reg).inspect(|used| self.step_to(used.inst))
    }

    /// The instruction after `inst` in its block, which may be a debug one.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.neighbour(inst, self.function.next_inst(inst))
    }

    /// The instruction before `inst` in its block, which may be a debug one.
    #[inline]
    pub fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        self.neighbour(inst, self.function.previous_inst(inst))
    }

    #[inline]
    fn neighbour(&self, inst: Inst, neighbour: Option<Inst>) -> Option<Inst> {
        self.meter.count(Task::Step);
        self.note(move |_| {
            [Some(Fact::Neighbours(inst)), neighbour.map(Fact::Inst)].into_iter().flatten()
        });
        neighbour
    }

    /// The instructions of `block`, debug ones included.
    pub fn insts_in(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.note(move |_| [Fact::Block(block)]);
        self.function.insts_in(block).inspect(|inst| self.step_to(*inst))
    }

    #[inline(always)]
    fn step_to(&self, inst: Inst) {
        self.meter.count(Task::Step);
        self.note(move |_| [Fact::Inst(inst)]);
    }

    /// The object in `slot`.
    pub fn stack_object(&self, slot: StackSlot) -> &StackObject {
        self.note(move |_| [Fact::Stack(slot)]);
        self.function.stack_object(slot)
    }

    /// Logs a read. An instruction is logged when a rule gets hold of it, which covers all that the
    /// rule can then ask about it.
    #[inline(always)]
    fn note<Facts: IntoIterator<Item = Fact>>(&self, facts: impl FnOnce(&Function) -> Facts) {
        #[cold]
        #[inline(never)]
        fn log<Facts: IntoIterator<Item = Fact>>(
            view: &View<'_>,
            facts: impl FnOnce(&Function) -> Facts,
        ) {
            view.reads.borrow_mut().extend(facts(view.function));
        }
        if self.logs_reads {
            log(self, facts);
        }
    }

    /// Whether `upper` is `lower`, or has always run when `lower` runs. The `-O0` pass and
    /// lowering have no dominator tree, and know this only within a block.
    pub fn dominates(&self, upper: Inst, lower: Inst) -> bool {
        match self.stage.has_analyses() {
            true => self.function.dominators().dominates(self.function, upper, lower),
            false => self.block_of(upper) == self.block_of(lower) && !self.precedes(lower, upper),
        }
    }

    #[inline]
    fn int_value(&self, id: IntId) -> &ApInt {
        self.function.int(id)
    }

    fn float_value(&self, id: FloatId) -> Float {
        self.function.float(id)
    }

    fn mask_value(&self, id: MaskId) -> &[Option<u32>] {
        self.function.mask(id)
    }
}
