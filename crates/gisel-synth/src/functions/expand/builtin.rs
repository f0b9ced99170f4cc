//! The functions that idioms cannot define for themselves.

use super::super::syntax::Expr;
use super::super::ty::Ty;
use super::{Expanded, Expander, Value};

impl<'a> Expander<'a> {
    /// Calls the function `name`, if there is one with that many parameters.
    pub(super) fn builtin(
        &mut self,
        name: &str,
        arguments: &'a [Expr],
        want: Option<Ty>,
    ) -> Expanded<Option<Value>> {
        Ok(Some(match (name, arguments) {
            ("wanted", []) => Value::Type(self.or_default(want, "T")?),
            ("bits", [ty]) => Value::Int(self.ty(ty, want)?.bits.into()),
            ("lanes", [ty]) => Value::Int(self.ty(ty, want)?.lanes.into()),
            ("type", [lanes, bits]) => {
                let (lanes, bits) = (self.int(lanes, want)?, self.int(bits, want)?);
                Value::Type(Ty::checked(lanes, bits).ok_or(format!("no <{lanes} x s{bits}>"))?)
            }
            ("wider", [ty]) => Value::Type(self.ty(ty, want).and_then(|ty| self.wider(ty))?),
            ("narrower", [ty]) => Value::Type(self.ty(ty, want).and_then(|ty| self.narrower(ty))?),
            ("each", [count, item]) => self.each(count, item, want)?,
            ("recent", []) => {
                let ty = self.or_default(want, "T")?;
                Value::Reg(self.builder.any(ty))
            }
            ("nan", []) => Value::Float(f64::NAN),
            ("local", []) => Value::Reg(self.builder.local()),
            ("share", [value]) => {
                let reg = self.reg(value, want)?;
                self.builder.share(reg);
                Value::Reg(reg)
            }
            ("drop", [value]) => self.eval(value, want).map(|_| Value::Nothing)?,
            ("call", _) => self.external_call(arguments, want)?,
            ("block", []) => self.block(),
            ("if", [condition, arms @ ..]) if matches!(arms.len(), 1 | 2) => {
                self.conditional(condition, arms, want)?
            }
            ("return_if", [condition]) => self.return_if(condition)?,
            ("while", [condition, body]) => self.while_loop(condition, body)?,
            ("loop", [start, step, condition]) => {
                self.counted_loop(start, step, condition, want)?
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn wider(&mut self, ty: Ty) -> Expanded<Ty> {
        let next = (ty.bits + 1).next_power_of_two().max(8);
        let bits =
            if next < 64 && !ty.is_vector() { self.builder.pick(&[next, 64, 32]) } else { next };
        Ty::checked(ty.lanes.into(), bits.max(next).into()).ok_or(format!("{ty} is too wide"))
    }

    pub(super) fn narrower(&mut self, ty: Ty) -> Expanded<Ty> {
        let half = ty.bits.next_power_of_two() / 2;
        match half {
            0 => Err("nothing is narrower than s1".to_owned()),
            1..8 => Ok(ty.with_bits(1)),
            _ => Ok(ty.with_bits(self.builder.pick(&[half, half, half, (half / 2).max(8), 8]))),
        }
    }

    /// `count` items, in which `i` is the index.
    fn each(&mut self, count: &'a Expr, item: &'a Expr, want: Option<Ty>) -> Expanded {
        let outer = self.frame.variables.len();
        let mut items = Vec::new();
        for index in 0..self.int(count, None)? {
            self.frame.variables.push(("i", Value::Int(index)));
            items.push(self.eval(item, want)?);
            self.frame.variables.truncate(outer);
        }
        Ok(Value::List(items))
    }

    /// The call has a result only if one is wanted.
    fn external_call(&mut self, arguments: &'a [Expr], want: Option<Ty>) -> Expanded {
        let arguments = arguments.iter().map(|argument| self.reg(argument, Some(Ty::S64)));
        let arguments: Vec<_> = arguments.collect::<Expanded<_>>()?;
        let results =
            self.builder.call(&arguments, want).ok_or("a call's values fit no register")?;
        Ok(results.first().copied().map_or(Value::Nothing, Value::Reg))
    }
}
