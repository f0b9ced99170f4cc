//! Builds the result that a clause declares.

use gisel_mir::{Flags, Operand, Reg};
use gisel_pattern::{Built, Language, Name};
use smallvec::SmallVec;

use super::bindings::{Bindings, Slot};
use crate::{Dst, Fix, Rewriter};

type Operands = SmallVec<[Operand; 4]>;

/// What takes the place of the root.
pub(crate) struct Replacement {
    pub(super) language: Language,
    pub(super) value: Built,
    /// By name.
    pub(super) slots: [Option<Slot>; Name::LIMIT],
    pub(super) fixes: Vec<Fix>,
}

impl Replacement {
    /// Gives the root's users the value, and erases the root.
    pub(super) fn apply(&self, r: &mut Rewriter<'_>, bindings: &Bindings) {
        let (names, result) = (Names { slots: &self.slots, bindings }, bindings.reg(Slot::ROOT));
        match (self.language, &self.value) {
            (Language::Cpp, Built::Name(name)) => r.replace_reg(result, names.reg(*name)),
            (Language::TableGen, Built::Name(name)) => r.rename_reg(result, names.reg(*name)),
            (Language::TableGen, Built::Inst(..)) => {
                let on = self.fixes.iter().filter(|fix| fix.is_on(r));
                let dropped = on.fold(Flags::empty(), |flags, fix| flags | fix.dropped);
                let mut declaring = Declaring { names, dropped, constants: SmallVec::new() };
                declaring.build_constants(r, &self.value);
                declaring.build(r, &self.value, Some(result));
            }
            _ => _ = build(r, &self.value, Some(result), names),
        }
        r.erase(r.root());
    }
}

#[derive(Clone, Copy)]
struct Names<'a> {
    slots: &'a [Option<Slot>],
    bindings: &'a Bindings,
}

impl Names<'_> {
    fn reg(self, name: Name) -> Reg {
        self.bindings.reg(self.slots[usize::from(name.0)].expect("every pattern binds it"))
    }

    /// The register that is `named`, or else a new one with the type of `model`.
    fn dst(self, r: &Rewriter<'_>, named: Option<Reg>, model: Name) -> Dst {
        named.map_or_else(|| r.ty(self.reg(model)).into(), Dst::Named)
    }
}

/// As C++ does.
fn build(r: &mut Rewriter<'_>, value: &Built, named: Option<Reg>, names: Names<'_>) -> Operand {
    match value {
        Built::Name(name) => names.reg(*name).into(),
        Built::Imm(value) => Operand::Imm(*value),
        Built::Predicate(predicate) => (*predicate).into(),
        Built::Int(value, model) => r.build_int(names.dst(r, named, *model), *value).into(),
        Built::Inst(opcode, inputs, model) => {
            let inputs: Operands = inputs.iter().map(|it| build(r, it, None, names)).collect();
            let inst = r.emit(*opcode, &[names.dst(r, named, *model)], &inputs, Flags::empty());
            r.dst(inst).into()
        }
    }
}

/// Builds as TableGen does.
struct Declaring<'a> {
    names: Names<'a>,
    /// The flags of the root that a fix keeps from being handed on.
    dropped: Flags,
    /// The leftmost is on top.
    constants: SmallVec<[Reg; 2]>,
}

impl Declaring<'_> {
    /// TableGen puts each constant ahead of all that it has so far, so the last is built first.
    fn build_constants(&mut self, r: &mut Rewriter<'_>, value: &Built) {
        match value {
            Built::Int(value, model) => {
                self.constants.push(r.declare_int(r.ty(self.names.reg(*model)), *value));
            }
            Built::Inst(_, inputs, _) => {
                inputs.iter().rev().for_each(|it| self.build_constants(r, it))
            }
            _ => {}
        }
    }

    fn build(&mut self, r: &mut Rewriter<'_>, value: &Built, named: Option<Reg>) -> Operand {
        match value {
            Built::Int(..) => self.constants.pop().expect("each has been built").into(),
            Built::Inst(opcode, inputs, model) => {
                let inputs: Operands = inputs.iter().map(|it| self.build(r, it, None)).collect();
                let dst = self.names.dst(r, named, *model);
                let inst = match self.dropped.is_empty() {
                    true => r.declare(*opcode, dst, &inputs),
                    false => r.insert(*opcode, &[dst], &inputs, r.flags(r.root()) - self.dropped),
                };
                r.dst(inst).into()
            }
            _ => build(r, value, named, self.names),
        }
    }
}
