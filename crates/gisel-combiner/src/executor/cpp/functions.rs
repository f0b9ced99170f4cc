//! The functions, methods and operators that the lab can run. `docs/tablegen.md` lists them.

use gisel_mir::{self as mir, ApInt, Float, Ty};
use gisel_pattern::flag_named;

use super::Function;
use super::value::IntType;
use super::value::Value::{self, *};
use crate::{Stage, View};

/// Makes `named` from rows of `"name" [arguments] => value`, with a comma before each overload.
macro_rules! functions {
    ($view:ident; $($name:literal $($arguments:pat => $value:expr),+;)*) => {
        /// A method's name starts with a dot, and a cast is in parentheses.
        pub(super) fn named(name: &str) -> Option<Function> {
            Some(match name {
                "{}" => |_, items| Some(List(items.to_vec())),
                $($name => |#[allow(unused_variables)] $view, arguments| match arguments {
                    $($arguments => Some($value.into()),)+
                    _ => None,
                },)*
                _ => return None,
            })
        }
    };
}

functions! { view;
    "!" [a] => !a.truth()?;
    "==" [a, b] => a.equals(b)?;
    "!=" [a, b] => !a.equals(b)?;
    "<" [a, b] => a.compare(b)?.is_lt();
    "<=" [a, b] => a.compare(b)?.is_le();
    ">" [a, b] => a.compare(b)?.is_gt();
    ">=" [a, b] => a.compare(b)?.is_ge();
    "+" [a, b] => a.calculate(b, i128::checked_add)?;
    "/" [a, b] => a.calculate(b, i128::checked_div)?;
    "%" [a, b] => a.calculate(b, i128::checked_rem)?;
    "-" [a, b] => a.calculate(b, i128::checked_sub)?,
        [Double(a)] => Double(-a),
        [a] => IntType::Int.of(0).calculate(a, i128::checked_sub)?;
    "*" [a, b] => a.calculate(b, i128::checked_mul)?,
        [Optional(value)] => *value.clone()?,
        [pointer @ (Inst(_) | Wide(_))] => pointer.clone();
    "(bool)" [a] => a.truth()?;
    "(int)" [Int(a, _)] => IntType::Int.of(*a);
    "(unsigned)" [Int(a, _)] => IntType::Unsigned.of(*a);
    "(int64_t)" [Int(a, _)] => IntType::Int64.of(*a);
    "(uint64_t)" [Int(a, _)] => IntType::Uint64.of(*a);
    ".has_value" [Optional(value)] => value.is_some();

    ".getOperand" [Inst(inst), Int(index, _)] => Operand(*view.operands(*inst).get(*index as usize)?);
    ".getNumOperands" [Inst(inst)] => view.operands(*inst).len() as u32;
    ".getOpcode" [Inst(inst)] => Opcode(view.opcode(*inst));
    ".getFlag" [Inst(inst), Flag(flag)] => view.flags(*inst).contains(*flag);
    ".getReg" [Operand(operand)] => Reg(operand.reg()?);
    ".getImm" [Operand(mir::Operand::Imm(value))] => IntType::Int64.of(*value);
    ".getCImm" [Operand(mir::Operand::Int(id))] => view.function.int(*id).clone();
    ".getPredicate" [Operand(mir::Operand::Predicate(predicate))] => Predicate(*predicate);
    ".getVRegDef" [Registers, Reg(reg)] => Inst(view.def(*reg)?);

    ".hasOneNonDBGUse" [Registers, Reg(reg)] => view.has_one_use(virtual_reg(view, *reg)?);
    ".hasOneNonDBGUser" [Registers, Reg(reg)] => view.only_user(virtual_reg(view, *reg)?).is_some();
    ".hasOneUse" [Registers, Reg(reg)] => view.all_uses(virtual_reg(view, *reg)?).take(2).count() == 1;
    ".use_nodbg_empty" [Registers, Reg(reg)] => view.use_count(virtual_reg(view, *reg)?) == 0;
    "canReplaceReg" [Reg(old), Reg(new), Registers] => view.can_replace(*old, *new);

    ".getType" [Registers, Reg(reg)] => view.ty(*reg);
    ".isScalar" [Type(ty)] => ty.is_scalar();
    ".isVector" [Type(ty)] => ty.is_vector();
    ".isFixedVector" [Type(ty)] => ty.is_fixed_vector();
    ".isScalableVector" [Type(ty)] => ty.is_scalable();
    ".isPointer" [Type(ty)] => ty.is_pointer();
    ".isPointerOrPointerVector" [Type(ty)] => ty.element().is_pointer();
    ".getScalarType" [Type(ty)] => ty.element();
    ".getElementType" [Type(ty)] => ty.is_vector().then(|| ty.element())?;
    ".getNumElements" [Type(ty)] => ty.is_fixed_vector().then(|| ty.lanes())?;
    ".getScalarSizeInBits" [Type(ty)] => ty.is_valid().then(|| ty.scalar_bits())?;
    ".getSizeInBits" [Type(ty)] => (ty.is_valid() && !ty.is_scalable()).then(|| IntType::Uint64.of(ty.bits()))?;
    "isPowerOf2_32" [Int(value, _)] => (*value as u32).is_power_of_two();
    "LLT::scalar" [Int(bits, _)] => scalar(*bits)?;
    "LLT::fixed_vector" [Int(lanes @ 2..=0xffff, _), Int(bits, _)] => Ty::vector(*lanes as u32, scalar(*bits)?);

    ".isPreLegalize" [Helper] => view.is_before_legalizer();
    ".isConstantLegalOrBeforeLegalizer" [Helper, Type(ty)] => view.may_build_constant(*ty);
    ".isLegalOrBeforeLegalizer" [Helper, List(query)] => view.is_before_legalizer() || is_legal(view, query)?;
    ".isLegal" [Helper, List(query)] => is_legal(view, query)?;

    "getIConstantVRegVal" [Reg(reg), Registers] => view.int(*reg).cloned();
    "getIConstantVRegSExtVal" [Reg(reg), Registers] => view.small_int(*reg).map(|it| IntType::Int64.of(it));
    "getIConstantVRegValWithLookThrough" [Reg(reg), Registers] => view.int_through(*reg);
    "getIConstantSplatVal" [Reg(reg), Registers] => view.int_splat(*reg).cloned();
    "isConstantOrConstantSplatVector" [Inst(inst), Registers] => view.int_through_or_splat(view.results(*inst).next()?);
    ".matchConstantOp" [Helper, Operand(operand), Int(value, _)] => is_constant(view, *operand, *value as i64);
    ".matchConstantFPOp" [Helper, Operand(operand), Double(value)] => is_float(view, *operand, *value);
    ".Value" [Wide(value)] => value.clone();
    ".getValue" [Wide(value)] => value.clone();
    ".getBitWidth" [Wide(value)] => value.bits();
    ".getZExtValue" [Wide(value)] => IntType::Uint64.of(value.to_u64()?);
    ".getSExtValue" [Wide(value)] => IntType::Int64.of(value.to_i64()?);
    ".isZero" [Wide(value)] => value.is_zero();
    ".isOne" [Wide(value)] => value.is_one();
    ".isAllOnes" [Wide(value)] => value.is_all_ones();
    ".isNegative" [Wide(value)] => value.is_negative();
    ".isNonNegative" [Wide(value)] => !value.is_negative();
    ".isSignMask" [Wide(value)] => value.is_signed_min();
    ".isPowerOf2" [Wide(value)] => value.is_power_of_two();
    ".isMask" [Wide(value)] => value.is_mask() && !value.is_zero();
    ".ult" [Wide(value), Int(limit, _)] => is_below(value, *limit);
    ".uge" [Wide(value), Int(limit, _)] => !is_below(value, *limit);
}

/// The value of a name that no statement has declared.
pub(super) fn constant(name: &str) -> Option<Value> {
    let predicate = |is_integer: bool, keyword: &str| {
        let mut all = mir::Predicate::ALL.iter().filter(|it| it.is_integer() == is_integer);
        all.find(|it| it.keyword().to_uppercase() == keyword).copied().map(Predicate)
    };
    match name.split_once("::").unwrap_or(("", name)) {
        ("", "MRI") => Some(Registers),
        ("", "Helper") => Some(Helper),
        ("", "true") => Some(true.into()),
        ("", "false") => Some(false.into()),
        ("TargetOpcode", name) => mir::Opcode::from_name(name).map(Opcode),
        ("MachineInstr", _) => flag_named(name).map(Flag),
        ("CmpInst" | "ICmpInst" | "FCmpInst", name) => {
            match name.trim_start_matches("Predicate::").split_once('_')? {
                ("ICMP", keyword) => predicate(true, keyword),
                ("FCMP", keyword) => predicate(false, keyword),
                _ => None,
            }
        }
        _ => None,
    }
}

/// The lab keeps no list of a physical register's uses.
fn virtual_reg(view: &View<'_>, reg: mir::Reg) -> Option<mir::Reg> {
    view.is_virtual(reg).then_some(reg)
}

fn scalar(bits: i128) -> Option<Ty> {
    (1..=Ty::MAX_SCALAR_BITS.into()).contains(&bits).then(|| Ty::scalar(bits as u32))
}

/// Only the two optimizing combiners are given a legalizer.
fn is_legal(view: &View<'_>, query: &[Value]) -> Option<bool> {
    let [Opcode(opcode), List(types)] = query else { return None };
    let types = types.iter().map(|it| if let Type(ty) = it { Some(*ty) } else { None });
    let types = types.collect::<Option<Vec<_>>>()?;
    matches!(view.stage(), Stage::PreLegalizer | Stage::PostLegalizer)
        .then(|| view.is_legal(*opcode, &types))
}

fn is_constant(view: &View<'_>, operand: mir::Operand, expected: i64) -> bool {
    let value = operand.reg().and_then(|reg| view.int_through_or_splat(reg));
    value.is_some_and(|value| value.bits() <= 64 && value.to_i64() == Some(expected))
}

fn is_float(view: &View<'_>, operand: mir::Operand, expected: f64) -> bool {
    let value = operand
        .reg()
        .and_then(|reg| view.float_splat(reg, true).or_else(|| view.float_through(reg)));
    value.is_some_and(|value| value == Float::from_f64(value.format, expected))
}

fn is_below(value: &ApInt, limit: i128) -> bool {
    value.to_u64().is_some_and(|value| value < limit as u64)
}
