//! The IR for each generic opcode that has any.

use gisel_mir::Opcode::{self, *};
use gisel_mir::{Inst, Operand, Ty};

use super::{Body, Value, type_name};
use crate::operands::{FAST_MATH, flags_of, is_bit_count, is_float, keywords};

/// Opcodes whose name in IR is not their own in lower case.
const INTRINSICS: [(Opcode, &str); 29] = [
    (Smin, "smin"),
    (Smax, "smax"),
    (Umin, "umin"),
    (Umax, "umax"),
    (Ctpop, "ctpop"),
    (Bswap, "bswap"),
    (Bitreverse, "bitreverse"),
    (Fshl, "fshl"),
    (Fshr, "fshr"),
    (Uaddsat, "uadd.sat"),
    (Saddsat, "sadd.sat"),
    (Usubsat, "usub.sat"),
    (Ssubsat, "ssub.sat"),
    (Ushlsat, "ushl.sat"),
    (Sshlsat, "sshl.sat"),
    (Fabs, "fabs"),
    (Fsqrt, "sqrt"),
    (Fma, "fma"),
    (Fminnum, "minnum"),
    (Fmaxnum, "maxnum"),
    (Fminimum, "minimum"),
    (Fmaximum, "maximum"),
    (Fcopysign, "copysign"),
    (Fcanonicalize, "canonicalize"),
    (Fceil, "ceil"),
    (Ffloor, "floor"),
    (Frint, "rint"),
    (IntrinsicTrunc, "trunc"),
    (IntrinsicRound, "round"),
];

impl Body<'_> {
    /// The results of `inst`.
    pub(super) fn operation(&mut self, inst: Inst) -> Option<Vec<Value>> {
        let (function, opcode) = (self.function, self.function.opcode(inst));
        let (operands, name) =
            (function.operands(inst), opcode.name().trim_start_matches("G_").to_lowercase());
        let (ty, floats) = (function.ty(operands.first()?.reg()?), is_float(opcode, 0));
        let inputs = self.inputs(inst, ty);
        let flags = keywords(
            function.flags(inst)
                & (flags_of(opcode) | if floats { flags_of(Fadd) } else { Default::default() }),
        );
        let (to, last) = (type_name(ty, floats), *operands.last()?);
        let value = match (opcode, &inputs[..]) {
            (Copy, [x]) => x.clone(),
            (Constant | Fconstant, _) => self.constant(last, ty)?,
            (ImplicitDef, _) => Value { text: "undef".into(), ty, is_float: false },
            (BuildVector, lanes) => self.vector(ty, lanes),
            (Freeze, [x]) => self.make(ty, x.is_float, format!("freeze {}", x.typed())),
            (Fneg, [x]) => self.make(ty, true, format!("fneg {flags}{}", x.typed())),
            (
                Add | Sub | Mul | Sdiv | Udiv | Srem | Urem | And | Or | Xor | Shl | Lshr | Ashr,
                [x, y],
            )
            | (Fadd | Fsub | Fmul | Fdiv | Frem, [x, y]) => {
                self.binary(&format!("{name} {flags}"), x, y)
            }
            (Zext | Sext | Trunc | Fpext | Fptrunc | Fptosi | Fptoui | Sitofp | Uitofp, [x])
            | (Bitcast | Ptrtoint | Inttoptr, [x]) => {
                self.make(ty, floats, format!("{name} {flags}{} to {to}", x.typed()))
            }
            // Zeros are one of the things that it may give.
            (Anyext, [x]) => self.resize(x, ty, "zext"),
            (Icmp | Fcmp, [x, y]) => {
                let Operand::Predicate(predicate) = operands[1] else { return None };
                let truth = self.make(
                    ty.with_scalar_bits(1),
                    false,
                    format!("{name} {flags}{} {}, {}", predicate.keyword(), x.typed(), y.text),
                );
                self.resize(&truth, ty, "zext")
            }
            (Select, [condition, x, y]) => {
                let condition = self.resize(condition, condition.ty.with_scalar_bits(1), "zext");
                let flags = keywords(if x.is_float {
                    function.flags(inst) & FAST_MATH
                } else {
                    Default::default()
                });
                self.make(
                    ty,
                    x.is_float,
                    format!("select {flags}{}, {}, {}", condition.typed(), x.typed(), y.typed()),
                )
            }
            (PtrAdd, [base, offset]) => self.make(
                ty,
                false,
                format!("getelementptr {flags}i8, {}, {}", base.typed(), offset.typed()),
            ),
            (ExtractVectorElt, [x, index]) => self.make(
                ty,
                x.is_float,
                format!("extractelement {}, {}", x.typed(), index.typed()),
            ),
            (InsertVectorElt, [x, lane, index]) => self.make(
                ty,
                false,
                format!("insertelement {}, {}, {}", x.typed(), lane.typed(), index.typed()),
            ),
            (Load, [address]) => self.make(ty, false, format!("load {to}, {}", address.typed())),
            (Store, [x, address]) => {
                self.lines.push(format!("  store {}, {}", x.typed(), address.typed()));
                return Some(Vec::new());
            }
            (SextInreg, [x]) => {
                let Operand::Imm(bits) = last else { return None };
                let low = self.resize(x, ty.with_scalar_bits(bits as u32), "sext");
                self.resize(&low, ty, "sext")
            }
            (Umulh | Smulh, [x, y]) => {
                let wide = ty.with_scalar_bits(2 * ty.scalar_bits());
                let [x, y] = [x, y]
                    .map(|it| self.resize(it, wide, if opcode == Umulh { "zext" } else { "sext" }));
                let product = self.binary("mul ", &x, &y);
                let high =
                    self.binary("lshr ", &product, &splat(wide, ty.scalar_bits().to_string()));
                self.resize(&high, ty, "zext")
            }
            (Abds | Abdu, [x, y]) => {
                let [high, low] = ["max", "min"].map(|it| {
                    self.call(&format!("{}{it}", &name[3..]), &[x.clone(), y.clone()], "")
                });
                self.binary("sub ", &high, &low)
            }
            (Rotl | Rotr, [x, amount]) => self.call(
                &format!("fsh{}", &name[3..]),
                &[x.clone(), x.clone(), amount.clone()],
                "",
            ),
            (Abs | Ctlz | Cttz | CtlzZeroUndef | CttzZeroUndef, [x]) => {
                let is_poison = splat(Ty::S1, name.ends_with("undef").to_string());
                let result =
                    self.call(name.trim_end_matches("_zero_undef"), &[x.clone(), is_poison], "");
                self.resize(&result, ty, "zext")
            }
            (Uaddo | Usubo | Saddo | Ssubo | Umulo | Smulo, [x, y]) => {
                let types = [ty, ty.with_scalar_bits(1)];
                let pair = format!("{{ {to}, {} }}", type_name(types[1], false));
                let both = self.call_returning(
                    &pair,
                    &format!("{}.with.overflow", &name[..4]),
                    &[x.clone(), y.clone()],
                    "",
                );
                let [result, carry] = [0, 1].map(|it| {
                    self.make(types[it], false, format!("extractvalue {pair} {both}, {it}"))
                });
                return Some(vec![
                    result,
                    self.resize(&carry, function.ty(operands[1].reg()?), "zext"),
                ]);
            }
            _ => {
                let result =
                    self.call(INTRINSICS.iter().find(|it| it.0 == opcode)?.1, &inputs, &flags);
                self.resize(&result, ty, "zext")
            }
        };
        Some(vec![value])
    }

    /// Its registers as IR wants them: floats or not, and a count of bits with the type `ty`.
    fn inputs(&mut self, inst: Inst, ty: Ty) -> Vec<Value> {
        let (function, opcode) = (self.function, self.function.opcode(inst));
        let regs = function.operands(inst).iter().enumerate().skip(function.result_count(inst));
        let regs = Vec::from_iter(regs.filter_map(|(operand, it)| Some((operand, it.reg()?))));
        let moved = |operand| {
            matches!(
                (opcode, operand),
                (Copy | Freeze | BuildVector, _)
                    | (Select, 2..)
                    | (ExtractVectorElt, 1)
                    | (Store, 0)
            )
        };
        let moves_floats =
            regs.iter().any(|(operand, reg)| moved(*operand) && self.values[reg].is_float);
        let input = |(operand, reg)| {
            let value =
                self.read(reg, is_float(opcode, operand) || (moved(operand) && moves_floats));
            if is_bit_count(opcode, operand) { self.resize(&value, ty, "zext") } else { value }
        };
        regs.into_iter().map(input).collect()
    }

    fn binary(&mut self, operation: &str, x: &Value, y: &Value) -> Value {
        self.make(x.ty, x.is_float, format!("{operation}{}, {}", x.typed(), y.text))
    }

    fn resize(&mut self, value: &Value, ty: Ty, extension: &str) -> Value {
        let cast = match ty.scalar_bits().cmp(&value.ty.scalar_bits()) {
            std::cmp::Ordering::Equal => return value.clone(),
            std::cmp::Ordering::Less => "trunc",
            std::cmp::Ordering::Greater => extension,
        };
        self.make(ty, false, format!("{cast} {} to {}", value.typed(), type_name(ty, false)))
    }

    fn vector(&mut self, ty: Ty, lanes: &[Value]) -> Value {
        let is_float = lanes[0].is_float;
        if lanes.iter().all(|it| !it.text.starts_with('%')) {
            let text = match lanes.iter().all(|it| it.text == lanes[0].text) {
                true => format!("splat ({})", lanes[0].typed()),
                false => format!("<{}>", Vec::from_iter(lanes.iter().map(Value::typed)).join(", ")),
            };
            return Value { text, ty, is_float };
        }
        let insert = |whole: Value, (index, lane): (usize, &Value)| {
            self.make(
                ty,
                is_float,
                format!("insertelement {}, {}, i64 {index}", whole.typed(), lane.typed()),
            )
        };
        lanes.iter().enumerate().fold(Value { text: "poison".into(), ty, is_float }, insert)
    }

    /// An intrinsic whose result has the type of its first argument.
    fn call(&mut self, name: &str, arguments: &[Value], flags: &str) -> Value {
        let Value { ty, is_float, .. } = arguments[0];
        Value {
            text: self.call_returning(&type_name(ty, is_float), name, arguments, flags),
            ty,
            is_float,
        }
    }

    fn call_returning(
        &mut self,
        result: &str,
        name: &str,
        arguments: &[Value],
        flags: &str,
    ) -> String {
        let Value { ty, is_float, .. } = arguments[0];
        let lanes = if ty.is_vector() { format!("v{}", ty.lanes()) } else { String::new() };
        let name =
            format!("@llvm.{name}.{lanes}{}{}", if is_float { 'f' } else { 'i' }, ty.scalar_bits());
        let list =
            |text: fn(&Value) -> String| Vec::from_iter(arguments.iter().map(text)).join(", ");
        self.translator.declarations.insert(format!(
            "declare {result} {name}({})",
            list(|it| type_name(it.ty, it.is_float))
        ));
        self.line(format!("call {flags}{result} {name}({})", list(Value::typed)))
    }
}

fn splat(ty: Ty, number: String) -> Value {
    let text = if ty.is_vector() {
        format!("splat ({} {number})", type_name(ty.element(), false))
    } else {
        number
    };
    Value { text, ty, is_float: false }
}
