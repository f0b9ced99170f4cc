//! Gives the lines of a listing their meaning.

use std::collections::HashMap;

use gisel_mir::{Flags, Opcode, Ty};

use super::{Action, Entry, NewInst, NewOperand, Place, Test, TypeOf};
use crate::{Line, Table};

/// The flags of `MachineInstr`.
const FLAGS: [(&str, Flags); 17] = [
    ("FmNoNans", Flags::NNAN),
    ("FmNoInfs", Flags::NINF),
    ("FmNsz", Flags::NSZ),
    ("FmArcp", Flags::ARCP),
    ("FmContract", Flags::CONTRACT),
    ("FmAfn", Flags::AFN),
    ("FmReassoc", Flags::REASSOC),
    ("NoUWrap", Flags::NUW),
    ("NoSWrap", Flags::NSW),
    ("IsExact", Flags::EXACT),
    ("NoFPExcept", Flags::NOFPEXCEPT),
    ("Unpredictable", Flags::UNPREDICTABLE),
    ("NonNeg", Flags::NNEG),
    ("Disjoint", Flags::DISJOINT),
    ("NoUSWrap", Flags::NUSW),
    ("SameSign", Flags::SAMESIGN),
    ("InBounds", Flags::INBOUNDS),
];

/// The flag that C++ calls `name`, as in `MachineInstr::NoUWrap`.
pub fn flag_named(name: &str) -> Option<Flags> {
    FLAGS.iter().find(|flag| flag.0 == unqualified(name)).map(|flag| flag.1)
}

/// What C++ and TableGen call `flag`, as in `NoUWrap`.
pub fn flag_name(flag: Flags) -> Option<&'static str> {
    FLAGS.iter().find(|known| known.1 == flag).map(|known| known.0)
}

impl Table {
    /// The entries of the rule `name`, or why it cannot be run.
    pub fn entries(&self, name: &str) -> Result<Vec<Entry>, String> {
        let own = self.listings.iter().enumerate().filter(|(_, it)| it.rule == name);
        own.map(|(index, _)| self.entry(index)).collect()
    }

    fn entry(&self, index: usize) -> Result<Entry, String> {
        let listing = &self.listings[index];
        let mut reader = Reader::default();
        let mut read = |lines: &[Line]| {
            lines.iter().try_for_each(|line| reader.read(line).ok_or_else(|| refusal(line)))?;
            Ok::<_, String>(std::mem::take(&mut reader.tests))
        };
        let (shared, tests) = (read(&listing.shared)?, read(&listing.own)?);
        let rivals = |range: std::ops::Range<usize>| {
            let rivals = self.listings[range].iter().filter(|it| it.root == listing.root);
            rivals.map(|it| it.rule.clone()).collect()
        };
        let unknown = || format!("{} is not a generic opcode", listing.root);
        Ok(Entry {
            root: Opcode::from_name(&listing.root).ok_or_else(unknown)?,
            shared,
            tests,
            actions: reader.actions,
            ahead: rivals(0..index),
            behind: rivals(index + 1..self.listings.len()),
            listing: listing.clone(),
        })
    }
}

fn refusal(line: &Line) -> String {
    let last = line.arguments.len().checked_sub(1).and_then(|last| line.value(last));
    match &*line.step {
        "GIM_CheckFeatures" => {
            "its `Predicates` need AArch64's subtarget class, which LLVM does not \
            install; test `MF.getSubtarget().checkFeatures(\"+name\")` in its C++"
                .into()
        }
        "GIM_CheckOpcode" | "GIR_BuildMI" | "GIR_BuildRootMI" => {
            format!("{} is not a generic opcode", unqualified(last.unwrap_or_default()))
        }
        "GIR_AddCImm" => {
            "LLVM 22 reads past its table of types for a G_CONSTANT whose type is not \
            fixed; write (COPY $dst, N)"
                .into()
        }
        step => format!("the lab does not know the step {step} {}", line.arguments.join(", ")),
    }
}

#[derive(Default)]
struct Reader {
    tests: Vec<Test>,
    actions: Vec<Action>,
    /// The types that the table has noted, by their spelling.
    noted: HashMap<String, Place>,
}

impl Reader {
    fn read(&mut self, line: &Line) -> Option<()> {
        if line.step == "GIM_RecordRegType" {
            self.noted.insert(line.value(2)?.into(), place(line, 0)?);
        } else if line.step.starts_with("GIM_") {
            self.tests.push(test(line)?);
        } else if let Some(action) = self.action(line) {
            self.actions.push(action);
        } else if line.step != "GIR_EraseRootFromParent_Done" {
            let Action::Build(inst) = self.actions.last_mut()? else { return None };
            match &*line.step {
                "GIR_CopyMIFlags" => inst.copied_flags.push(index(line, 1)?),
                "GIR_SetMIFlags" => inst.set |= flags(line)?,
                "GIR_UnsetMIFlags" => inst.unset |= flags(line)?,
                _ => inst.operands.push(operand(line)?),
            }
        }
        Some(())
    }

    fn action(&self, line: &Line) -> Option<Action> {
        Some(match &*line.step {
            "GIR_MakeTempReg" => {
                let noted = self.noted.get(line.value(1)?).copied().map(TypeOf::Matched);
                Action::NewReg(index(line, 0)?, noted.or_else(|| ty(line, 1).map(TypeOf::Fixed))?)
            }
            "GIR_BuildConstant" => Action::Constant(index(line, 0)?, number(line, 1)?),
            "GIR_BuildMI" | "GIR_BuildRootMI" => {
                let (operands, copied_flags, set, unset) = Default::default();
                let opcode = opcode(line, line.arguments.len() - 1)?;
                Action::Build(NewInst { opcode, operands, copied_flags, set, unset })
            }
            "GIR_ReplaceReg" => {
                Action::Replace(place(line, 0)?, NewOperand::Matched(place(line, 2)?))
            }
            "GIR_ReplaceRegWithTempReg" => {
                Action::Replace(place(line, 0)?, NewOperand::Use(index(line, 2)?))
            }
            "GIR_DoneWithCustomAction" => Action::Cpp(line.code.clone()?),
            _ => return None,
        })
    }
}

fn test(line: &Line) -> Option<Test> {
    let (inst, here) = (index(line, 0), place(line, 0));
    Some(match line.step.strip_prefix("GIM_")? {
        "RecordInsnIgnoreCopies" => Test::Source(place(line, 1)?),
        "CheckOpcode" => Test::Opcode(inst?, opcode(line, 1)?),
        "CheckNumOperands" => Test::OperandCount(inst?, index(line, 1)?..=index(line, 1)?),
        "CheckNumOperandsGE" => Test::OperandCount(inst?, index(line, 1)?..=usize::MAX),
        "CheckNumOperandsLE" => Test::OperandCount(inst?, 0..=index(line, 1)?),
        "MIFlags" => Test::Flags(inst?, flags(line)?),
        "MIFlagsNot" => Test::NoFlags(inst?, flags(line)?),
        "RootCheckType" => Test::Type(Place { inst: 0, operand: index(line, 0)? }, ty(line, 1)?),
        "CheckType" => Test::Type(here?, ty(line, 2)?),
        "CheckConstantInt" => Test::Constant(here?, number(line, 2)?),
        "CheckConstantInt8" => Test::Constant(here?, (number(line, 2)? as i8).into()),
        "CheckLiteralInt" => Test::Literal(here?, number(line, 2)?),
        "CheckIntrinsicID" => Test::Intrinsic(here?, intrinsic(line, 2)?),
        "CheckIsSameOperandIgnoreCopies" => Test::Same(here?, place(line, 2)?),
        "CheckCanReplaceReg" => Test::CanReplace(here?, place(line, 2)?),
        "CheckIsSafeToFold" => Test::SafeToFold,
        "CheckCxxInsnPredicate" => Test::Cpp(line.code.clone()?),
        _ => return None,
    })
}

fn operand(line: &Line) -> Option<NewOperand> {
    Some(match line.step.strip_prefix("GIR_")? {
        "RootToRootCopy" => NewOperand::Matched(Place { inst: 0, operand: index(line, 0)? }),
        "Copy" => NewOperand::Matched(place(line, 1)?),
        "CopyRemaining" => NewOperand::Remaining(place(line, 1)?),
        "AddTempRegister" if line.value(2)?.contains("Define") => NewOperand::Def(index(line, 1)?),
        "AddSimpleTempRegister" => NewOperand::Use(index(line, 1)?),
        "AddImm" => NewOperand::Imm(number(line, 1)?),
        "AddImm8" => NewOperand::Imm((number(line, 1)? as i8).into()),
        "AddCImm" => NewOperand::Int(ty(line, 1)?, number(line, 2)?),
        "AddIntrinsicID" => NewOperand::Intrinsic(intrinsic(line, 1)?),
        _ => return None,
    })
}

fn unqualified(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name).trim()
}

/// A negative one is written as its bits.
fn number(line: &Line, at: usize) -> Option<i64> {
    line.value(at)?.trim_end_matches('u').parse::<i128>().ok().map(|bits| bits as i64)
}

fn index(line: &Line, at: usize) -> Option<usize> {
    line.value(at)?.parse().ok()
}

fn place(line: &Line, at: usize) -> Option<Place> {
    Some(Place { inst: index(line, at)?, operand: index(line, at + 1)? })
}

fn opcode(line: &Line, at: usize) -> Option<Opcode> {
    Opcode::from_name(unqualified(line.value(at)?))
}

fn flags(line: &Line) -> Option<Flags> {
    line.value(1)?.split('|').map(flag_named).collect()
}

fn intrinsic(line: &Line, at: usize) -> Option<String> {
    Some(format!("llvm.{}", unqualified(line.value(at)?).replace('_', ".")))
}

/// The type that is spelled as in `GILLT_v4s32`.
pub fn type_named(name: &str) -> Option<Ty> {
    let (shape, bits) = name.strip_prefix("GILLT_")?.split_once('s')?;
    let scalar = Ty::scalar(bits.parse().ok()?);
    let count = || shape.trim_start_matches(char::is_alphabetic).parse().ok();
    match shape.trim_end_matches(char::is_numeric) {
        "" => Some(scalar),
        "v" => Some(Ty::vector(count()?, scalar)),
        "nxv" => Some(Ty::scalable_vector(count()?, scalar)),
        "p" => Some(Ty::pointer(count()?, scalar.bits())),
        _ => None,
    }
}

fn ty(line: &Line, at: usize) -> Option<Ty> {
    type_named(line.value(at)?)
}
