//! All that decides how a run goes on, without the numbers of its instructions and registers.

use std::hash::{Hash, Hasher};

use gisel_mir::{Function, Inst, Operand, Reg};

use crate::observer::Observer;

/// If two snapshots of one run are equal, it never ends.
#[derive(Default, PartialEq, Eq)]
pub(crate) struct Snapshot(Vec<u8>);

/// It keeps every byte, so equal snapshots are no accident.
impl Hasher for Snapshot {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("snapshots are compared whole")
    }
}

impl Snapshot {
    pub fn new(function: &Function, observer: &Observer<'_>, round: u32) -> Self {
        let mut places = vec![0_u32; function.inst_capacity()];
        function.insts().zip(1..).for_each(|(inst, place)| places[inst.index()] = place);
        let place = |inst: Inst| places[inst.index()];
        let (mut numbers, mut regs) = (vec![0_u32; function.reg_capacity()], Vec::<Reg>::new());

        let mut out = Self::default();
        (round, function.inst_count()).hash(&mut out);
        for inst in function.insts() {
            let (operands, accesses) = (function.operands(inst), function.mem_operands(inst));
            (function.block_of(inst), function.opcode(inst), function.flags(inst)).hash(&mut out);
            (function.debug_loc(inst).is_some(), operands.len() as u32, accesses).hash(&mut out);
            observer.cse.as_ref().map(|cse| cse.finds(function, inst)).hash(&mut out);
            for operand in operands {
                match *operand {
                    Operand::Reg(used) if function.is_virtual(used.reg) => {
                        let number = &mut numbers[used.reg.index()];
                        if *number == 0 {
                            regs.push(used.reg);
                            *number = regs.len() as u32;
                        }
                        (u8::MAX, *number, used.flags, used.subregister).hash(&mut out);
                    }
                    Operand::Stack(slot) => {
                        (operand, function.stack_object(slot).align).hash(&mut out)
                    }
                    _ => operand.hash(&mut out),
                }
            }
        }
        for reg in regs {
            (function.ty(reg), function.constraint(reg)).hash(&mut out);
            function
                .uses(reg)
                .for_each(|used| (place(used.inst), used.index as u32).hash(&mut out));
        }
        let pending = observer.cse.iter().map(|cse| &cse.pending);
        for list in [&observer.worklist, &observer.deferred].into_iter().chain(pending) {
            list.items().map(place).chain([0]).for_each(|place| place.hash(&mut out));
        }
        out
    }
}
