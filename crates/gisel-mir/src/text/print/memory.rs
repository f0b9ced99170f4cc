//! Writes memory operands.

use super::Printer;
use crate::{AtomicOrdering, MemFlags, MemOperand, Operand, Pointee};

impl Printer<'_> {
    pub(super) fn mem_operand(&mut self, access: &MemOperand) {
        self.text("(");
        match access.flags {
            MemFlags::LOAD => self.text("load "),
            MemFlags::STORE => self.text("store "),
            flags => self.keywords(flags.keywords()),
        }
        if let Some(scope) = access.sync_scope {
            self.out.extend(["syncscope(", self.function.text(scope), ") "]);
        }
        let orderings = access.ordering.into_iter().chain(access.failure_ordering);
        self.keywords(orderings.map(AtomicOrdering::keyword));
        if access.ty.is_valid() {
            self.parenthesized_type(access.ty);
        } else {
            self.text("unknown-size");
        }
        self.pointee(access);

        if access.align() != u64::from(access.ty.bytes()) {
            self.text(", align ");
            self.number(access.align());
        }
        if access.align() != access.base_align {
            self.text(", basealign ");
            self.number(access.base_align);
        }
        access.alias_info.into_iter().for_each(|metadata| self.symbol(metadata));
        if let Some(range) = access.range {
            self.text(", !range ");
            self.symbol(range);
        }
        if access.address_space != 0 {
            self.text(", addrspace ");
            self.number(access.address_space);
        }
        self.text(")");
    }

    fn pointee(&mut self, access: &MemOperand) {
        if access.pointee == Pointee::Unknown && access.offset == 0 {
            return;
        }
        self.text(match access.flags & (MemFlags::LOAD | MemFlags::STORE) {
            MemFlags::LOAD => " from ",
            MemFlags::STORE => " into ",
            _ => " on ",
        });
        match access.pointee {
            Pointee::Unknown => self.text("unknown-address"),
            Pointee::Ir(text) | Pointee::Pseudo(text) => self.symbol(text),
            Pointee::Stack(slot) => self.bare_operand(Operand::Stack(slot)),
        }
        self.offset(access.offset);
    }
}
