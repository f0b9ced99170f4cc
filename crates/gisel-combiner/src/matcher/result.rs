//! Builds the result that a clause declares.

use gisel_mir::{Flags, Operand, Reg};
use gisel_pattern::{Built, Language, Name};
use smallvec::SmallVec;

use super::bindings::Bindings;
use crate::{Dst, Fix, Rewriter};

type Operands = SmallVec<[Operand; 4]>;

/// Gives the root's users `value`, and erases the root.
pub(super) fn replace_root(
    r: &mut Rewriter<'_>,
    language: Language,
    value: &Built,
    bindings: &Bindings,
    fixes: &[Fix],
) {
    let result = bindings.reg(Name::ROOT);
    match (language, value) {
        (Language::Cpp, Built::Name(name)) => r.replace_reg(result, bindings.reg(*name)),
        (Language::TableGen, Built::Name(name)) => r.rename_reg(result, bindings.reg(*name)),
        (Language::TableGen, Built::Inst(..)) => {
            let on = fixes.iter().filter(|fix| fix.is_on(r));
            let dropped = on.fold(Flags::empty(), |flags, fix| flags | fix.dropped);
            let mut declaring = Declaring { bindings, dropped, constants: SmallVec::new() };
            declaring.build_constants(r, value);
            declaring.build(r, value, Some(result));
        }
        _ => _ = build(r, value, Some(result), bindings),
    }
    r.erase(r.root());
}

fn dst(r: &Rewriter<'_>, named: Option<Reg>, model: Name, bindings: &Bindings) -> Dst {
    named.map_or_else(|| r.ty(bindings.reg(model)).into(), Dst::Named)
}

/// As C++ does.
fn build(r: &mut Rewriter<'_>, value: &Built, named: Option<Reg>, bindings: &Bindings) -> Operand {
    match value {
        Built::Name(name) => bindings.reg(*name).into(),
        Built::Imm(value) => Operand::Imm(*value),
        Built::Predicate(predicate) => (*predicate).into(),
        Built::Int(value, model) => r.build_int(dst(r, named, *model, bindings), *value).into(),
        Built::Inst(opcode, inputs, model) => {
            let inputs: Operands = inputs.iter().map(|it| build(r, it, None, bindings)).collect();
            let inst = r.emit(*opcode, &[dst(r, named, *model, bindings)], &inputs, Flags::empty());
            r.dst(inst).into()
        }
    }
}

/// Builds as TableGen does.
struct Declaring<'a> {
    bindings: &'a Bindings,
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
                self.constants.push(r.declare_int(r.ty(self.bindings.reg(*model)), *value));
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
                let dst = dst(r, named, *model, self.bindings);
                let inst = match self.dropped.is_empty() {
                    true => r.declare(*opcode, dst, &inputs),
                    false => r.insert(*opcode, &[dst], &inputs, r.flags(r.root()) - self.dropped),
                };
                r.dst(inst).into()
            }
            _ => build(r, value, named, self.bindings),
        }
    }
}
