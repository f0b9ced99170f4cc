//! The builder's core: fold if the inputs are constant, else reuse an equal instruction, else insert.

use gisel_mir::{Constraint, DebugLoc, Flags, Function, Inst, Opcode, Operand, Reg, Ty};

use crate::cse::{Key, ResultKind};
use crate::fold::Folded;
use crate::{Rewriter, Task};

/// Where a new instruction puts a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dst {
    /// In any register of this type.
    Fresh(Ty),
    /// In this register. If an equal instruction is reused, its result is copied here.
    Named(Reg),
}

impl From<Ty> for Dst {
    fn from(ty: Ty) -> Self {
        Self::Fresh(ty)
    }
}

impl From<Reg> for Dst {
    fn from(reg: Reg) -> Self {
        Self::Named(reg)
    }
}

impl Rewriter<'_> {
    /// Builds any instruction. Returns the one that defines the results, which may be a constant,
    /// an older instruction or a copy.
    pub fn emit(&mut self, opcode: Opcode, dsts: &[Dst], inputs: &[Operand], flags: Flags) -> Inst {
        if self.is_sharing()
            && let [dst] = *dsts
            && let Some(folded) = self.fold(opcode, self.ty_of(dst), inputs)
        {
            let reg = match folded {
                Folded::Int(value) => self.build_constant(dst, value),
                Folded::Float(value) => self.build_float(dst, value),
                Folded::Lanes(values) => self.build_constant_vector(dst, values),
            };
            return self.def(reg).expect("the constant was just built");
        }
        self.share(opcode, dsts, inputs, flags)
    }

    /// Builds an instruction without folding or reusing. Later ones can still reuse it.
    pub fn insert(
        &mut self,
        opcode: Opcode,
        dsts: &[Dst],
        inputs: &[Operand],
        flags: Flags,
    ) -> Inst {
        let function = &mut *self.view.function;
        let mut result = |dst: &Dst| match *dst {
            Dst::Fresh(ty) => function.create_reg(ty),
            Dst::Named(reg) => reg,
        };
        let results: &[Reg] = match dsts {
            [only] => &[result(only)],
            _ => &Vec::from_iter(dsts.iter().map(result)),
        };
        let inst = function.insert(self.point, opcode, results, inputs);
        if !flags.is_empty() {
            function.set_flags(inst, flags);
        }
        // A constant has no place in the source.
        if self.debug_loc.is_some() && !matches!(opcode, Opcode::Constant | Opcode::Fconstant) {
            function.set_debug_loc(inst, self.debug_loc);
        }
        self.observer.changed(function, inst);
        self.meter.count(Task::Build);
        self.forget_bits(inst);
        inst
    }

    /// The type of the register that `dst` stands for.
    #[inline]
    pub fn ty_of(&self, dst: Dst) -> Ty {
        match dst {
            Dst::Fresh(ty) => ty,
            Dst::Named(reg) => self.ty(reg),
        }
    }

    #[inline]
    pub(super) fn is_sharing(&self) -> bool {
        self.shares && self.observer.cse.is_some()
    }

    #[inline]
    pub(super) fn share(
        &mut self,
        opcode: Opcode,
        dsts: &[Dst],
        inputs: &[Operand],
        flags: Flags,
    ) -> Inst {
        if self.shares && self.observer.cse.as_ref().is_some_and(|cse| cse.shares(opcode)) {
            self.find_or_insert(opcode, dsts, inputs, flags)
        } else {
            self.insert(opcode, dsts, inputs, flags)
        }
    }

    fn find_or_insert(
        &mut self,
        opcode: Opcode,
        dsts: &[Dst],
        inputs: &[Operand],
        flags: Flags,
    ) -> Inst {
        // LLVM would need a copy for each named result, and then prefers not to share at all.
        let is_shared = dsts.len() == 1 || dsts.iter().all(|dst| matches!(dst, Dst::Fresh(_)));
        self.meter.count(Task::CseLookup);
        let results = dsts.iter().map(|dst| kind_of(self.view.function, *dst));
        let key = Key { block: self.point.block, opcode, flags, results, inputs };
        let cse = self.observer.cse.as_mut().filter(|_| is_shared);
        let found = cse.map(|cse| cse.find(self.view.function, &key));
        if let Some(Ok(equal)) = found {
            return self.reuse(equal, dsts[0]);
        }
        let inst = self.insert(opcode, dsts, inputs, flags);
        match (&mut self.observer.cse, found) {
            (Some(cse), Some(Err(hash))) => cse.add(hash, inst),
            (Some(cse), _) => cse.remove(inst),
            (None, _) => {}
        }
        inst
    }

    fn reuse(&mut self, equal: Inst, dst: Dst) -> Inst {
        match self.point.before {
            Some(next) if next == equal => self.point = self.point_after(equal),
            // It moves up, and nobody is told.
            Some(next) if self.precedes(next, equal) => {
                let location = self.merge_locations(self.debug_loc, self.view.debug_loc(equal));
                self.view.function.set_debug_loc(equal, location);
                self.view.function.move_to(equal, self.point);
            }
            _ => {}
        }
        if let Dst::Named(_) = dst {
            return self.insert(Opcode::Copy, &[dst], &[self.dst(equal).into()], Flags::empty());
        }
        if self.debug_loc.is_some() {
            let location = self.merge_locations(self.view.debug_loc(equal), self.debug_loc);
            self.edit(equal, |inst| inst.set_location(location));
        }
        equal
    }

    /// The location of an instruction that stands for two.
    fn merge_locations(
        &mut self,
        first: Option<DebugLoc>,
        second: Option<DebugLoc>,
    ) -> Option<DebugLoc> {
        crate::locations::merge(self.view.function, self.view.context.module, first, second)
    }
}

#[inline]
fn kind_of(function: &Function, dst: Dst) -> ResultKind {
    match dst {
        Dst::Fresh(ty) => (ty, Constraint::None),
        Dst::Named(reg) => (function.ty(reg), function.constraint(reg)),
    }
}
