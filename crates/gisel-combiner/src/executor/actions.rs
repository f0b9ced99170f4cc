//! Builds the result of a rule that was written in TableGen.
//!
//! TableGen accepts much that is not valid MIR, so what has been built is verified.

use gisel_mir::{ApInt, Flags, Inst, Opcode, Operand, Reg, Traits};
use gisel_pattern::{Action, NewInst, NewOperand, Place, TypeOf};
use smallvec::SmallVec;

use super::Matched;
use crate::{Dst, Rewriter};

/// Runs `actions` and erases the root, or says what is wrong with the result.
pub(super) fn run(
    r: &mut Rewriter<'_>,
    actions: &[Action],
    matched: &Matched,
) -> Result<(), String> {
    let mut state = State { matched, new_regs: SmallVec::new(), built: SmallVec::new() };
    actions.iter().try_for_each(|action| state.run(r, action))?;
    let results = SmallVec::<[Reg; 2]>::from_iter(r.results(r.root()));
    r.erase(r.root());
    for inst in state.built {
        let verified = r.function.verify_inst(inst);
        verified.map_err(|error| format!("{error}, in `{}`", r.function.inst_text(inst)))?;
    }
    let is_lost = |reg: &Reg| {
        r.is_virtual(*reg) && r.function.use_count(*reg) > 0 && r.function.def(*reg).is_none()
    };
    match results.into_iter().find(is_lost) {
        Some(reg) => {
            Err(format!("{} is still read, and no longer defined", r.function.operand_text(reg)))
        }
        None => Ok(()),
    }
}

struct State<'m> {
    matched: &'m Matched,
    /// Each with TableGen's number.
    new_regs: SmallVec<[(usize, Reg); 4]>,
    built: SmallVec<[Inst; 4]>,
}

impl State<'_> {
    fn run(&mut self, r: &mut Rewriter<'_>, action: &Action) -> Result<(), String> {
        match action {
            Action::NewReg(number, of) => {
                let ty = match of {
                    TypeOf::Fixed(ty) => *ty,
                    TypeOf::Matched(place) => r.ty(self.matched_reg(r, *place)?),
                };
                if !ty.is_valid() {
                    return Err("it takes the type of a register that has none".into());
                }
                self.new_regs.push((*number, r.new_reg(ty)));
            }
            Action::Constant(number, value) => _ = r.build_int(self.new_reg(*number), *value),
            Action::Build(inst) => {
                let inst = self.build(r, inst)?;
                self.built.push(inst);
            }
            Action::Replace(old, new) => {
                let (old, new) = (self.matched_reg(r, *old)?, self.operands(r, new)[0].reg());
                let new = new.filter(|new| r.ty(*new) == r.ty(old));
                r.rename_reg(old, new.ok_or("GIReplaceReg is given registers of two types")?);
            }
            Action::Cpp(_) => unreachable!("that is left to LLVM"),
        }
        Ok(())
    }

    fn build(&self, r: &mut Rewriter<'_>, new: &NewInst) -> Result<Inst, String> {
        let operands = Vec::from_iter(new.operands.iter().flat_map(|it| self.operands(r, it)));
        let dsts = Vec::from_iter(operands.iter().map_while(|it| it.written_reg().map(Dst::Named)));
        let inputs = &operands[dsts.len()..];
        if inputs.iter().any(|input| input.written_reg().is_some()) {
            return Err(format!(
                "{} is given a matched instruction's result as it stands, and so writes it",
                new.opcode
            ));
        }
        let copied = new.copied_flags.iter().map(|inst| r.flags(self.matched.0[*inst]));
        let mut flags = (copied.collect::<Flags>() | new.set) - new.unset;
        let may_trap = |opcode: Opcode| opcode.traits().contains(Traits::MAY_TRAP_FP);
        if may_trap(new.opcode) && !may_trap(r.opcode(r.root())) {
            flags |= Flags::NOFPEXCEPT;
        }
        Ok(r.declare_flagged(new.opcode, &dsts, inputs, flags))
    }

    fn operands(&self, r: &mut Rewriter<'_>, operand: &NewOperand) -> SmallVec<[Operand; 1]> {
        let from = |place: &Place| &r.operands(self.matched.0[place.inst])[place.operand..];
        let one = match operand {
            NewOperand::Remaining(place) => return from(place).into(),
            NewOperand::Matched(place) => from(place)[0],
            NewOperand::Def(number) => Operand::def(self.new_reg(*number)),
            NewOperand::Use(number) => self.new_reg(*number).into(),
            NewOperand::Imm(value) => Operand::Imm(*value),
            NewOperand::Int(ty, value) => {
                Operand::Int(r.view.function.intern_int(ApInt::signed(ty.scalar_bits(), *value)))
            }
            NewOperand::Intrinsic(name) => Operand::Intrinsic(r.view.function.intern(name)),
        };
        [one].into()
    }

    fn new_reg(&self, number: usize) -> Reg {
        self.new_regs.iter().find(|it| it.0 == number).expect("TableGen makes it first").1
    }

    fn matched_reg(&self, r: &Rewriter<'_>, place: Place) -> Result<Reg, String> {
        self.matched
            .reg(r, place)
            .ok_or_else(|| "it takes an operand for a register that is none".into())
    }
}
