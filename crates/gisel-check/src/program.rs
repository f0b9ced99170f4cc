//! A copy of a function that can follow its edits.

use std::rc::Rc;

use gisel_ir::Module;
use gisel_mir::{Block, Fact, Function, Inst, Opcode, Reg};

use crate::instruction::{Instruction, Register};
use crate::meaning::World;
use crate::value::Value;

/// A function as it was at one moment, ready to [run](Self::run).
#[derive(Clone)]
pub struct Program {
    places: Vec<Option<Place>>,
    defs: Vec<Option<Inst>>,
    pub(crate) blocks: Vec<BlockInfo>,
    pub(crate) is_little_endian: bool,
    /// How many stack objects there are.
    pub(crate) frame_objects: usize,
}

#[derive(Clone)]
pub(crate) struct Place {
    pub inst: Rc<Instruction>,
    pub previous: Option<Inst>,
    pub next: Option<Inst>,
}

#[derive(Clone)]
pub(crate) struct BlockInfo {
    pub id: Block,
    pub first: Option<Inst>,
}

impl Program {
    /// Copies a valid `function`. Its `module` has the ranges of its loads.
    pub fn new(function: &Function, module: &Module<'_>, is_little_endian: bool) -> Self {
        let blocks = function.blocks().map(|id| BlockInfo { id, first: None }).collect();
        let (places, defs, frame_objects) = (Vec::new(), Vec::new(), function.stack_object_count());
        let mut program = Self { places, defs, blocks, is_little_endian, frame_objects };
        for id in function.insts() {
            let inst = Rc::new(Instruction::new(function, module, id));
            program.set(id, Some(Place::new(function, inst)));
        }
        function
            .blocks()
            .for_each(|block| program.blocks[block.index()].first = function.first_inst(block));
        program
    }

    pub(crate) fn place(&self, id: Inst) -> Option<&Place> {
        self.places.get(id.index())?.as_ref()
    }

    pub(crate) fn get(&self, id: Inst) -> Option<&Rc<Instruction>> {
        self.place(id).map(|place| &place.inst)
    }

    pub(crate) fn def(&self, reg: Reg) -> Option<&Rc<Instruction>> {
        let def = self.get((*self.defs.get(reg.index())?)?)?;
        def.results.iter().any(|result| result.reg == reg).then_some(def)
    }

    /// What one use of `register` sees if it is undefined, since each use may see other bits.
    pub(crate) fn read_undefined(
        &self,
        register: &Register,
        world: &mut dyn World,
    ) -> Option<Value> {
        let is_undefined = self.def(register.reg)?.opcode == Opcode::ImplicitDef;
        let bits = is_undefined.then(|| world.undefined(register.ty.bits()))?;
        Some(Value { is_implicit: true, ..Value::of_type(bits, register.ty) })
    }

    pub(crate) fn set(&mut self, id: Inst, place: Option<Place>) {
        let results = place.iter().flat_map(|place| &place.inst.results);
        for result in results.filter(|result| result.physical.is_none()) {
            *slot(&mut self.defs, result.reg.index()) = Some(id);
        }
        *slot(&mut self.places, id.index()) = place;
    }

    /// Takes over the order of instructions, where `facts` say that it has changed.
    pub(crate) fn relink(&mut self, function: &Function, facts: &[Fact]) {
        self.frame_objects = function.stack_object_count();
        for fact in facts {
            match *fact {
                Fact::Block(block) => self.blocks[block.index()].first = function.first_inst(block),
                Fact::Neighbours(id) => {
                    if let Some(Some(place)) = self.places.get_mut(id.index()) {
                        (place.previous, place.next) =
                            (function.previous_inst(id), function.next_inst(id));
                    }
                }
                _ => {}
            }
        }
    }

    /// `first`, and the instructions after it in its block.
    pub(crate) fn insts_from(&self, first: Option<Inst>) -> impl Iterator<Item = &Rc<Instruction>> {
        let first = first.and_then(|id| self.place(id));
        std::iter::successors(first, |place| self.place(place.next?)).map(|place| &place.inst)
    }

    /// The instructions before `id` in its block, the nearest first.
    pub(crate) fn above(&self, id: Inst) -> impl Iterator<Item = &Rc<Instruction>> {
        let places = std::iter::successors(self.place(id), |place| self.place(place.previous?));
        places.skip(1).map(|place| &place.inst)
    }

    pub(crate) fn insts(&self) -> impl Iterator<Item = &Rc<Instruction>> {
        self.blocks.iter().flat_map(|block| self.insts_from(block.first))
    }
}

impl Place {
    pub fn new(function: &Function, inst: Rc<Instruction>) -> Self {
        Self { previous: function.previous_inst(inst.id), next: function.next_inst(inst.id), inst }
    }
}

/// An entry of a table that grows as needed.
pub(crate) fn slot<T>(table: &mut Vec<Option<T>>, index: usize) -> &mut Option<T> {
    if table.len() <= index {
        table.resize_with(index + 1, || None);
    }
    &mut table[index]
}
