//! Branches and loops.
//!
//! Once a construct has started a block it is finished, even if a part of it is a misfit.

use rand::Rng;

use super::super::builder::{Block, Reg};
use super::super::syntax::Expr;
use super::super::ty::Ty;
use super::{Expanded, Expander, MAX_DEPTH, Value};

impl<'a> Expander<'a> {
    /// A few statements.
    pub(super) fn block(&mut self) -> Value {
        for _ in 0..self.builder.rng.random_range(1..=2) {
            if self.builder.instructions < self.size && self.depth < MAX_DEPTH / 2 {
                self.statement();
            }
        }
        Value::Nothing
    }

    /// `if(condition, arm)`, or `if(condition, arm, arm)`, where two values meet in a phi.
    pub(super) fn conditional(
        &mut self,
        condition: &'a Expr,
        arms: &'a [Expr],
        mut want: Option<Ty>,
    ) -> Expanded {
        self.allow_control_flow()?;
        let condition = self.condition(condition)?;
        let from = self.builder.current_block();
        let (mut starts, mut ends, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for arm in arms {
            starts.push(self.builder.start_block());
            values.push(self.scoped(|this| match this.eval(arm, want)? {
                Value::Nothing => Ok(None),
                value if arms.len() == 1 => {
                    this.keep(value);
                    Ok(None)
                }
                value => {
                    let reg = this.materialize(value, want)?;
                    want = Some(reg.ty);
                    Ok(Some(reg))
                }
            }));
            ends.push(self.builder.current_block());
        }
        let join = self.builder.start_block();
        self.branch(from, condition, starts[0], starts.get(1).copied().unwrap_or(join));
        ends.iter().for_each(|&end| self.jump(end, join));
        match values.into_iter().collect::<Expanded<Vec<_>>>()?[..] {
            [Some(a), Some(b)] if a.ty == b.ty => {
                let phi = self.builder.register(a.ty);
                self.phi(join, phi, [(a, ends[0]), (b, ends[1])]);
                Ok(Value::Reg(phi))
            }
            _ => Ok(Value::Nothing),
        }
    }

    pub(super) fn return_if(&mut self, condition: &'a Expr) -> Expanded {
        self.allow_control_flow()?;
        let condition = self.condition(condition)?;
        let (from, exit) = (self.builder.current_block(), self.builder.start_block());
        self.builder.terminate(exit, "RET_ReallyLR");
        let next = self.builder.start_block();
        self.branch(from, condition, exit, next);
        Ok(Value::Nothing)
    }

    /// A loop that tests at the top.
    pub(super) fn while_loop(&mut self, condition: &'a Expr, body: &'a Expr) -> Expanded {
        self.allow_control_flow()?;
        let (_, header) = self.start_loop();
        let condition = self.condition(condition)?;
        let (test, first) = (self.builder.current_block(), self.builder.start_block());
        let result = self.scoped(|this| this.eval(body, None).map(|value| this.keep(value)));
        let (latch, exit) = (self.builder.current_block(), self.builder.start_block());
        self.branch(test, condition, first, exit);
        self.jump(latch, header);
        result.map(|()| Value::Nothing)
    }

    /// A loop that tests at the bottom. `i` is a phi of `start` and `step`, which is `next`.
    pub(super) fn counted_loop(
        &mut self,
        start: &'a Expr,
        step: &'a Expr,
        condition: &'a Expr,
        want: Option<Ty>,
    ) -> Expanded {
        self.allow_control_flow()?;
        let start = self.reg(start, want)?;
        let (before, header) = self.start_loop();
        let phi = self.builder.register(start.ty);
        self.frame.variables.push(("i", Value::Reg(phi)));
        let next = self.reg_of_type(step, start.ty);
        let carried = next.clone().unwrap_or(phi);
        self.frame.variables.push(("next", Value::Reg(carried)));
        let condition = self.condition(condition);
        let test = condition.clone().unwrap_or_else(|_| self.builder.unknown(Ty::S32));
        let (latch, exit) = (self.builder.current_block(), self.builder.start_block());
        self.phi(header, phi, [(start, before), (carried, latch)]);
        self.branch(latch, test, header, exit);
        next.and(condition).map(|_| Value::Reg(carried))
    }

    fn allow_control_flow(&self) -> Expanded<()> {
        if self.builder.single_block { Err("only one block is allowed".to_owned()) } else { Ok(()) }
    }

    fn condition(&mut self, expr: &'a Expr) -> Expanded<Reg> {
        let ty = self.boolean(Ty::S32)?;
        self.reg_of_type(expr, ty)
    }

    /// The block before the loop, and the loop's header.
    fn start_loop(&mut self) -> (Block, Block) {
        let (before, header) = (self.builder.current_block(), self.builder.start_block());
        self.jump(before, header);
        (before, header)
    }

    /// Runs `part`, whose values do not dominate what follows it.
    fn scoped<T>(&mut self, part: impl FnOnce(&mut Self) -> T) -> T {
        let (shared, variables) = (self.builder.enter_scope(), self.frame.variables.len());
        let result = part(self);
        self.builder.leave_scope(shared);
        self.frame.variables.truncate(variables);
        result
    }

    fn phi(&mut self, block: Block, phi: Reg, [(a, from_a), (b, from_b)]: [(Reg, Block); 2]) {
        self.builder.emit_at_head(block, phi, format_args!("G_PHI {a}, {from_a}, {b}, {from_b}"));
    }

    fn branch(&mut self, from: Block, condition: Reg, taken: Block, other: Block) {
        // In real code about one branch in seven jumps over the next block when it is taken.
        let (taken, other) = if self.builder.chance(14) { (other, taken) } else { (taken, other) };
        self.builder.terminate(from, format_args!("G_BRCOND {condition}, {taken}"));
        self.builder.terminate(from, format_args!("G_BR {other}"));
    }

    fn jump(&mut self, from: Block, to: Block) {
        if !(self.vocabulary.falls_through && to.follows(from)) {
            self.builder.terminate(from, format_args!("G_BR {to}"));
        }
    }
}
