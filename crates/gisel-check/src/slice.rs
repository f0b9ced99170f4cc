//! The part of a function around one rewrite, and the claim that the rewrite refines it.
//!
//! The rest of the function sees a rewrite through the registers that it reads, and through memory
//! and control flow. So each such register must be refined, and so must each [`Window`]. Values
//! from outside the slice are free: any bits, or poison, and the same for both versions.

mod effects;
mod evaluation;
mod outputs;
mod site;
mod unknowns;
mod window;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use gisel_mir::{Block, Inst, Opcode, Reg};

pub(crate) use unknowns::Excuses;

use crate::Reason;
use crate::bits::Bits;
use crate::edit::{Edit, Side};
use crate::instruction::Instruction;
use crate::value::Value;
use evaluation::evaluate;
use outputs::Output;
use unknowns::Unknowns;
use window::Window;

/// The most unchanged instructions that a slice takes in.
const MAX_CONTEXT: usize = 150;

pub(crate) struct Slice<'a> {
    edit: &'a Edit<'a>,
    /// The changed instructions whose meaning is compared.
    rewritten: BTreeSet<Inst>,
    /// Those, and the unchanged ones that are evaluated.
    members: BTreeSet<Inst>,
    outputs: Vec<Output>,
    windows: BTreeMap<Block, Window>,
    /// An erased instruction whose result had to be taken as free.
    without_meaning: OnceCell<String>,
}

/// That the new version refines the old, as formulas.
pub(crate) struct Claim {
    pub is_broken: Bits,
    /// Whether there was anything to refine: something that is defined, and not poison.
    pub has_substance: Bits,
    /// Whether the old version makes choices. If not, all [`Excuses`] give this claim.
    pub has_excuses: bool,
    /// The registers that come from outside.
    pub free: Vec<(Reg, Value)>,
}

impl<'a> Slice<'a> {
    /// Takes in `depth` levels of definitions. With `is_wide`, renamed users count as rewritten.
    pub fn new(edit: &'a Edit<'a>, depth: u32, is_wide: bool) -> Self {
        let is_outside = |id: &Inst| {
            edit.renamed.contains(id)
                && (!is_wide || edit.before.get(*id).is_some_and(|it| it.is_ordered()))
        };
        let rewritten: BTreeSet<_> =
            edit.changed.iter().copied().filter(|id| !is_outside(id)).collect();
        let (outputs, windows, without_meaning) = Default::default();
        let members = rewritten.clone();
        let mut slice = Self { edit, rewritten, members, outputs, windows, without_meaning };
        slice.outputs = outputs::find(&slice, depth > 0);
        slice.extend_upwards(depth);
        slice.windows = slice.find_windows();
        slice
    }

    /// The opcode for whose lack of meaning the claim may have failed.
    pub fn without_meaning(&self) -> Option<String> {
        self.without_meaning.get().cloned()
    }

    pub fn size(&self) -> usize {
        self.members.len()
    }

    /// The rewritten instructions, in both versions.
    pub fn rewritten(&self) -> impl Iterator<Item = &'a Rc<Instruction>> {
        self.rewritten.iter().flat_map(|id| self.edit.versions_of(*id))
    }

    fn extend_upwards(&mut self, depth: u32) {
        let inputs = self.rewritten().flat_map(|inst| &inst.inputs);
        let mut queue: VecDeque<_> = inputs
            .chain(self.outputs.iter().flat_map(|it| &it.registers))
            .map(|it| (it.reg, 0))
            .collect();
        while let Some((reg, level)) = queue.pop_front() {
            let Some(def) = self.edit.after.def(reg) else { continue };
            let is_leaf =
                matches!(def.opcode, Opcode::Constant | Opcode::Fconstant | Opcode::ImplicitDef);
            let has_room = level < depth && self.members.len() < self.rewritten.len() + MAX_CONTEXT;
            if (is_leaf || has_room) && def.is_evaluable() && self.members.insert(def.id) {
                let inputs = self.edit.versions_of(def.id).flat_map(|it| &it.inputs);
                queue.extend(inputs.map(|it| (it.reg, level + 1)));
            }
        }
    }

    fn find_windows(&self) -> BTreeMap<Block, Window> {
        // An instruction that is only erased needs no window, unless it had an effect.
        let matters = |inst: &Instruction| {
            inst.has_effect()
                || inst.results.iter().any(|it| it.physical.is_some())
                || !self.edit.function.is_erased(inst.id)
        };
        let ordered = self.rewritten().filter(|inst| inst.is_ordered() && matters(inst));
        let blocks: BTreeSet<_> = ordered.map(|inst| inst.block).collect();
        blocks.into_iter().map(|block| (block, Window::new(self, block))).collect()
    }

    /// Evaluates both versions.
    pub fn claim(&self, excuses: Excuses) -> Result<Claim, Reason> {
        let mut unknowns = Unknowns::new(excuses);
        // The new version goes first, so that the old one can copy its choices.
        let new = evaluate(self, Side::New, &mut unknowns)?;
        let old = evaluate(self, Side::Old, &mut unknowns)?;
        let (mut faults, mut substance) = (Vec::new(), Vec::new());
        for ((old, is_read), (new, _)) in old.outputs.iter().zip(&new.outputs) {
            let differs = is_read & old.value.forbids(&new.value);
            faults.push(is_fault(&old.is_undefined, &new.is_undefined, differs));
            let has_bits = Bits::any(old.value.lanes.iter().map(|lane| !&lane.poison));
            substance.push(!&old.is_undefined & has_bits);
        }
        for block in self.windows.keys() {
            let [old, new] = [&old, &new].map(|side| &side.effects[&(*block, 0)]);
            let differs = old.forbids(new, &mut unknowns);
            faults.push(is_fault(&old.is_undefined, &new.is_undefined, differs));
            substance.push(!&old.is_undefined);
        }
        Ok(Claim {
            has_substance: Bits::truth(faults.is_empty()) | Bits::any(substance),
            is_broken: Bits::any(faults),
            has_excuses: unknowns.has_excuses,
            free: unknowns.free,
        })
    }
}

/// Undefined behaviour in the old version excuses anything, and in the new one is a fault.
fn is_fault(old_is_undefined: &Bits, new_is_undefined: &Bits, differs: Bits) -> Bits {
    let is_same = old_is_undefined.is_same(new_is_undefined);
    !old_is_undefined & if is_same { differs } else { differs | new_is_undefined }
}
