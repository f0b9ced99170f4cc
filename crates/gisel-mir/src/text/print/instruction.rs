//! Writes instructions and operands.

use super::Printer;
use crate::function::RegName;
use crate::{DebugLoc, Inst, Operand, RegFlags, RegOperand, Ty};

impl Printer<'_> {
    pub(super) fn instruction(&mut self, inst: Inst) {
        let function = self.function;
        let (operands, results) = (function.operands(inst), function.result_count(inst));
        let signature = function.opcode(inst).signature();
        for (index, operand) in operands[..results].iter().enumerate() {
            self.operand(*operand, true, !signature.repeats_type(index));
            if index + 1 < results { self.text(", ") } else { self.text(" = ") }
        }
        self.keywords(function.flags(inst).keywords());
        self.text(function.opcode_name(inst));
        let mut is_first = true;
        let mut separate = |printer: &mut Self| {
            if std::mem::take(&mut is_first) { printer.text(" ") } else { printer.text(", ") }
        };
        for (index, operand) in operands.iter().enumerate().skip(results) {
            separate(self);
            self.operand(*operand, false, !signature.repeats_type(index));
        }
        if let Some(attachments) = function.remarks[inst.index()].attachments {
            separate(self);
            self.symbol(attachments);
        }
        if let Some(location) = function.debug_loc(inst) {
            separate(self);
            self.debug_loc(location);
        }
        for (index, access) in function.mem_operands(inst).iter().enumerate() {
            self.text(if index == 0 { " :: " } else { ", " });
            self.mem_operand(access);
        }
    }

    #[inline(always)]
    fn operand(&mut self, operand: Operand, is_result: bool, shows_type: bool) {
        match operand {
            Operand::Reg(operand) => self.register(operand, is_result, shows_type),
            operand => self.bare_operand(operand),
        }
    }

    #[inline(always)]
    fn register(&mut self, operand: RegOperand, is_result: bool, shows_type: bool) {
        let RegOperand { reg, mut flags, subregister, tied_to } = operand;
        if flags.contains(RegFlags::IMPLICIT | RegFlags::DEF) {
            self.text("implicit-def ");
            flags -= RegFlags::IMPLICIT | RegFlags::DEF;
        } else if is_result {
            flags -= RegFlags::DEF;
        }
        if flags == RegFlags::IMPLICIT {
            self.text("implicit ");
        } else {
            self.keywords(flags.keywords());
        }
        self.reg_name(operand);
        if let Some(subregister) = subregister {
            self.text(".");
            self.symbol(subregister);
        }
        if self.function.is_virtual(reg) && (is_result || self.function.def(reg).is_none()) {
            self.text(":");
            self.constraint(reg);
        }
        if let Some(position) = tied_to {
            self.display(format_args!("(tied-def {})", position.get() - 1));
        }
        if shows_type && self.function.ty(reg).is_valid() {
            self.parenthesized_type(self.function.ty(reg));
        }
    }

    #[inline(always)]
    fn reg_name(&mut self, operand: RegOperand) {
        match self.function.regs[operand.reg.index()].name {
            RegName::None => unreachable!("no operand names it"),
            RegName::Numbered(number) => (self.text("%"), self.index(number)),
            RegName::Named(name) => (self.text("%"), self.symbol(name)),
            RegName::Physical(name) => (self.text("$"), self.symbol(name)),
        };
    }

    #[inline(always)]
    pub(super) fn parenthesized_type(&mut self, ty: Ty) {
        match ty {
            Ty::P0 => self.text("(p0)"),
            Ty::S64 => self.text("(s64)"),
            Ty::S32 => self.text("(s32)"),
            Ty::S8 => self.text("(s8)"),
            Ty::S1 => self.text("(s1)"),
            _ => self.display(format_args!("({ty})")),
        }
    }

    pub(super) fn bare_operand(&mut self, operand: Operand) {
        let function = self.function;
        match operand {
            Operand::Reg(operand) => self.reg_name(operand),
            Operand::Imm(value) => self.number(value),
            Operand::Int(id) => {
                let value = function.int(id);
                self.text("i");
                self.index(value.bits());
                self.text(" ");
                match value.to_i64() {
                    Some(_) if value.bits() == 1 => self.display(value.is_one()),
                    Some(value) => self.number(value),
                    None => self.display(value),
                }
            }
            Operand::Float(id) => self.display(function.float(id)),
            Operand::Block(block) => {
                self.text("%bb.");
                self.index(block.index() as u32);
            }
            Operand::Predicate(predicate) => {
                let opening = if predicate.is_integer() { "intpred(" } else { "floatpred(" };
                self.out.extend([opening, predicate.keyword(), ")"]);
            }
            Operand::Global(name, offset) => {
                self.out.extend(["@", function.text(name)]);
                self.offset(offset);
            }
            Operand::Stack(slot) => {
                self.out.extend(["%", function.text(function.stack_object(slot).reference)]);
            }
            Operand::Intrinsic(name) => self.out.extend(["intrinsic(@", function.text(name), ")"]),
            Operand::Mask(id) => {
                for (index, lane) in function.mask(id).iter().enumerate() {
                    self.text(if index == 0 { "shufflemask(" } else { ", " });
                    match lane {
                        Some(lane) => self.number(*lane),
                        None => self.text("undef"),
                    }
                }
                self.text(")");
            }
            Operand::Verbatim(text) => self.symbol(text),
        }
    }

    #[inline]
    pub(super) fn offset(&mut self, offset: i64) {
        if offset != 0 {
            self.text(if offset < 0 { " - " } else { " + " });
            self.number(offset.unsigned_abs());
        }
    }

    fn debug_loc(&mut self, location: DebugLoc) {
        self.text("debug-location ");
        match location {
            DebugLoc::Node(number) => {
                self.text("!");
                self.index(number);
            }
            DebugLoc::Inline(text) => self.symbol(text),
        }
    }
}
