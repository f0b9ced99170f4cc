//! Emits one instruction of an idiom.

use super::super::builder::{Reg, list};
use super::super::syntax::Expr;
use super::super::ty::Ty;
use super::signature::{Main, Results, Signature, Slot, possible_flags, signature};
use super::{Expanded, Expander, Value};

/// Flags that belong to the memory operand.
const MEMORY_FLAGS: [&str; 3] = ["volatile", "atomic", "unaligned"];

/// An instruction's evaluated operands.
struct Operands {
    main: Ty,
    registers: Vec<Reg>,
    /// The operands that are not registers.
    bare: Vec<Value>,
}

impl<'a> Expander<'a> {
    pub(super) fn instruction(
        &mut self,
        opcode: &str,
        mut flags: Vec<String>,
        arguments: &'a [Expr],
        want: Option<Ty>,
    ) -> Expanded {
        let signature = signature(opcode);
        let main = self.main_type(signature, want)?;
        let mut operands = self.operands(signature, main, arguments)?;
        if self.frame.family.is_some() && self.builder.chance(25) {
            let extra = possible_flags(opcode).iter().filter(|_| self.builder.chance(50));
            flags.extend(extra.map(|flag| flag.to_string()));
        }
        let opcode = self.miss_instruction(opcode, &mut flags, &mut operands.registers);
        let types = self.result_types(signature.results, &operands)?;
        let results: Vec<_> = types.into_iter().map(|ty| self.builder.register(ty)).collect();

        let (memory_flags, flags): (Vec<_>, Vec<_>) =
            flags.iter().map(String::as_str).partition(|flag| MEMORY_FLAGS.contains(flag));
        let memory = self.memory_operands(opcode, &memory_flags, &operands)?;
        let prefix = if opcode == "COPY" { "" } else { "G_" };
        let flags: String = flags.iter().map(|flag| format!("{flag} ")).collect();
        let operation = format!("{flags}{prefix}{opcode} {}", operand_text(opcode, &operands)?);
        self.builder.emit(&results, operation.trim_end(), &memory);
        Ok(match results[..] {
            [] => Value::Nothing,
            [result] => Value::Reg(result),
            _ => Value::List(results.into_iter().map(Value::Reg).collect()),
        })
    }

    /// The main type that gives the wanted result or, failing that, the idiom's default.
    fn main_type(&mut self, signature: Signature, want: Option<Ty>) -> Expanded<Ty> {
        let (default, fits): (_, fn(&Ty) -> bool) = match signature.main {
            Main::Pointer => return Ok(Ty::P0),
            Main::Any => ("T", |_| true),
            Main::Scalar => ("S", |ty| !ty.is_vector()),
            Main::Float => ("F", |ty| ty.can_be_float()),
            Main::Vector => ("V", |ty| ty.is_vector()),
        };
        match (signature.results, want) {
            (Results::Boolean, Some(want)) => {
                Ok(self.or_default(None, default)?.with_lanes(want.lanes))
            }
            (Results::Element, Some(want)) => {
                Ok(want.with_lanes(self.or_default(None, default)?.lanes))
            }
            (Results::Split | Results::None, _) => self.or_default(None, default),
            _ => self.or_default(want.filter(fits), default),
        }
    }

    fn operands(
        &mut self,
        signature: Signature,
        main: Ty,
        exprs: &'a [Expr],
    ) -> Expanded<Operands> {
        let slot = |index: usize| signature.operands[index.min(signature.operands.len() - 1)];
        let (mut main, mut is_settled) = (main, false);
        // A lone operand of a joining instruction is a list, with an item for each lane.
        let parts = if exprs.len() > 1 { exprs.len() as u32 } else { main.lanes.max(2) };
        let mut values = Vec::new();
        for expr in exprs {
            let slot = slot(values.len());
            let first_part = values.first().filter(|_| slot == Slot::Part);
            let hint = match first_part {
                Some((Value::Reg(Reg { ty, .. }), _) | (_, ty)) => *ty,
                None => self.hint(slot, main, parts)?,
            };
            let value = self.eval(expr, Some(hint))?;
            for value in if let Value::List(items) = value { items } else { vec![value] } {
                if let (Slot::Same, Value::Reg(reg), false) = (slot, &value, is_settled) {
                    (main, is_settled) = (reg.ty, true);
                }
                values.push((value, hint));
            }
        }

        let mut operands = Operands { main, registers: Vec::new(), bare: Vec::new() };
        for (index, (value, hint)) in values.into_iter().enumerate() {
            let slot = slot(index);
            if slot == Slot::Bare {
                operands.bare.push(value);
                continue;
            }
            let reg = match slot {
                Slot::Same => self.miss_operand(value, main)?,
                Slot::Length => self.materialize(value, Some(hint))?,
                _ => self.miss_operand(value, hint)?,
            };
            if !fits(slot, reg.ty, main, operands.registers.first()) {
                return Err(format!("operand {} cannot be {} beside {main}", index + 1, reg.ty));
            }
            operands.registers.push(reg);
        }
        let is_right_kind = match signature.main {
            Main::Float => main.can_be_float(),
            Main::Vector => main.is_vector(),
            Main::Scalar => !main.is_vector(),
            Main::Any | Main::Pointer => true,
        };
        if is_right_kind { Ok(operands) } else { Err(format!("it cannot work on {main}")) }
    }

    /// The type to ask of an operand.
    fn hint(&mut self, slot: Slot, main: Ty, parts: u32) -> Expanded<Ty> {
        let usual = |this: &mut Self| main.with_bits(this.builder.pick(&[32, 64]));
        Ok(match slot {
            Slot::Same | Slot::Bare => main,
            Slot::Narrower => self.narrower(main)?,
            Slot::Wider => self.wider(main)?,
            Slot::HalfFloat => main.with_bits(main.bits / 2),
            Slot::DoubleFloat => main.with_bits(main.bits * 2),
            Slot::Amount if !main.is_vector() && self.builder.chance(30) => Ty::S64,
            Slot::Amount => main,
            Slot::Integer | Slot::Float => usual(self),
            Slot::Condition if self.builder.chance(25) => self.boolean(main.element())?,
            Slot::Condition | Slot::Carry => self.boolean(main)?,
            Slot::Element => main.element(),
            Slot::Reshaped if main.is_vector() && self.builder.chance(40) => {
                Ty::scalar(main.size())
            }
            Slot::Reshaped if main.bits.is_multiple_of(16) => {
                Ty::scalar(main.bits / 2).with_lanes(main.lanes * 2)
            }
            Slot::Reshaped => Ty::scalar(main.size()),
            Slot::Part if main.is_vector() => main.with_lanes((main.lanes / parts).max(1)),
            Slot::Part => main.with_bits((main.bits / parts).max(1)),
            Slot::Fixed(ty) => ty,
            Slot::Length => Ty::S64,
        })
    }

    /// The type of a comparison of two `ty`, as the definition `boolean` gives it.
    pub(super) fn boolean(&mut self, ty: Ty) -> Expanded<Ty> {
        let name = if ty.is_vector() { "vector_boolean" } else { "scalar_boolean" };
        match self.name(name, Some(ty))? {
            Value::Type(boolean) => Ok(boolean),
            _ => Err(format!("`{name}` is not a type")),
        }
    }

    fn result_types(&mut self, results: Results, operands: &Operands) -> Expanded<Vec<Ty>> {
        let main = operands.main;
        let sized = |lanes: u32, bits: u32| {
            Ty::checked(lanes.into(), bits.into()).ok_or(format!("no <{lanes} x s{bits}>"))
        };
        Ok(match results {
            Results::None => vec![],
            Results::Main => vec![main],
            Results::Two => vec![main, main],
            Results::Overflow => vec![main, self.boolean(main)?],
            Results::Boolean => vec![self.boolean(main)?],
            Results::Element => vec![main.element()],
            Results::Shuffled if operands.bare.len() < 2 => return Err("too short a mask".into()),
            Results::Shuffled => vec![main.with_lanes(operands.bare.len() as u32)],
            Results::Joined => match (&operands.registers[..], operands.registers.len() as u32) {
                ([part, _, ..], n) if main.is_vector() => {
                    vec![part.ty.with_lanes(part.ty.lanes * n)]
                }
                ([part, _, ..], n) if !part.ty.is_vector() => vec![sized(1, part.ty.bits * n)?],
                _ => return Err("its operands cannot be joined".to_owned()),
            },
            Results::Split => {
                let whole = if main.is_vector() { main.lanes } else { main.bits };
                let n = match operands.bare[..] {
                    [Value::Int(n @ 2..=64)] if whole.is_multiple_of(n as u32) => n as u32,
                    _ => return Err(format!("the last operand is no count that divides {main}")),
                };
                let part = if main.is_vector() {
                    main.with_lanes(whole / n)
                } else {
                    sized(1, whole / n)?
                };
                vec![part; n as usize]
            }
        })
    }

    /// What follows `::`.
    fn memory_operands(&mut self, opcode: &str, flags: &[&str], of: &Operands) -> Expanded<String> {
        let volatile = if flags.contains(&"volatile") { "volatile " } else { "" };
        if opcode.starts_with("MEM") {
            let mut access = |kind| {
                let align = self.builder.pick(&[1, 1, 2, 4, 8, 8, 16]);
                format!("({volatile}{kind} (s8), align {align})")
            };
            let kinds = if opcode == "MEMSET" { &["store"][..] } else { &["store", "load"] };
            return Ok(list(kinds.iter().map(&mut access)));
        }
        let kind = match opcode {
            "LOAD" | "ZEXTLOAD" | "SEXTLOAD" => "load",
            "STORE" => "store",
            _ => return Ok(String::new()),
        };
        let extends = opcode.ends_with("EXTLOAD");
        let ty = match of.bare[..] {
            [Value::Type(ty)] => ty,
            _ if extends => self.narrower(of.main)?,
            _ => of.main,
        };
        let bytes = ty.size().div_ceil(8);
        if ty != of.main && (of.main.is_vector() || bytes * 8 >= of.main.size())
            || extends && ty == of.main
        {
            return Err(format!("{} cannot be {ty} in memory", of.main));
        }
        let order = if flags.contains(&"atomic") { " monotonic" } else { "" };
        let align = if flags.contains(&"unaligned") { 1 } else { bytes.next_power_of_two() };
        Ok(format!("({volatile}{kind}{order} ({ty}), align {align})"))
    }
}

/// Whether an operand of type `ty` may fill `slot`.
fn fits(slot: Slot, ty: Ty, main: Ty, first: Option<&Reg>) -> bool {
    let is_shaped = ty.lanes == main.lanes && !ty.is_pointer;
    match slot {
        Slot::Same => ty == main,
        Slot::Narrower => is_shaped && ty.bits < main.bits && !main.is_pointer,
        Slot::Wider => is_shaped && ty.bits > main.bits && !main.is_pointer,
        Slot::HalfFloat => is_shaped && ty.bits < main.bits && ty.can_be_float(),
        Slot::DoubleFloat => is_shaped && ty.bits > main.bits && ty.can_be_float(),
        Slot::Amount | Slot::Integer | Slot::Carry => is_shaped,
        Slot::Float => is_shaped && ty.can_be_float(),
        Slot::Condition => is_shaped || !ty.is_vector(),
        Slot::Element => ty == main.element(),
        Slot::Reshaped => ty != main && ty.size() == main.size(),
        Slot::Part => first.is_none_or(|first| first.ty == ty),
        Slot::Fixed(fixed) => ty == fixed,
        Slot::Length | Slot::Bare => true,
    }
}

fn operand_text(opcode: &str, operands: &Operands) -> Expanded<String> {
    let mut texts: Vec<_> = operands.registers.iter().map(Reg::to_string).collect();
    let bare = operands.bare.iter().filter_map(|value| match value {
        Value::Int(-1) if opcode == "SHUFFLE_VECTOR" => Some("undef".to_owned()),
        Value::Int(value) => Some(value.to_string()),
        Value::Verbatim(text) => Some(text.clone()),
        _ => None,
    });
    let is_past_both =
        |lane: &Value| matches!(lane, Value::Int(it) if *it >= (2 * operands.main.lanes).into());
    let is_wide = |reg: &Reg| reg.ty.is_vector();
    match (opcode, &operands.bare[..]) {
        ("BUILD_VECTOR", _) if operands.registers.iter().any(is_wide) => {
            return Err("its operands are vectors".to_owned());
        }
        ("BUILD_VECTOR_TRUNC", _)
            if operands.main.lanes as usize != texts.len() || operands.main.bits >= 64 =>
        {
            return Err(format!("its operands do not make {}", operands.main));
        }
        ("SHUFFLE_VECTOR", lanes) if lanes.iter().any(is_past_both) => {
            return Err(format!("two of {} have no such lane", operands.main));
        }
        ("VSCALE", [Value::Int(factor)]) if factor.trailing_zeros() >= operands.main.bits => {
            return Err(format!("{factor} is 0 in {}", operands.main));
        }
        ("CONCAT_VECTORS", _) if !operands.registers.iter().all(is_wide) => {
            return Err("its operands are scalars".to_owned());
        }
        ("SEXT_INREG" | "ASSERT_ZEXT" | "ASSERT_SEXT", [Value::Int(bits)])
            if !(1..operands.main.bits.into()).contains(bits) =>
        {
            return Err(format!("{} has no {bits} low bits", operands.main));
        }
        ("ICMP", _) => texts.insert(0, format!("intpred({})", list(bare))),
        ("FCMP", _) => texts.insert(0, format!("floatpred({})", list(bare))),
        ("SHUFFLE_VECTOR", _) => texts.push(format!("shufflemask({})", list(bare))),
        ("VSCALE", _) => texts.push(format!("i{} {}", operands.main.bits, list(bare))),
        // Whether it is a tail call.
        ("MEMCPY" | "MEMMOVE" | "MEMSET", _) => texts.push("0".to_owned()),
        ("UNMERGE_VALUES", _) => {}
        _ => texts.extend(bare),
    }
    Ok(list(texts))
}
