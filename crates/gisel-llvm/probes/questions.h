// The questions of needs.h. The lab's `screen/question.rs` must give the same
// answers.
#pragma once

#include "needs.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetOpcodes.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstrTypes.h"

// NOLINTBEGIN(misc-definitions-in-headers): the oracle exports them.
namespace needs {

using llvm::MachineOperand;
using llvm::Register;
using namespace llvm::TargetOpcode;

// By opcode, its column in the tables of the screen that is running.
inline const uint16_t *Columns;

// Whether known bits go deeper than KnownBitsDepth in the running pass.
inline bool SeesFurther;

constexpr unsigned MaxUses = 8, KnownBitsDepth = 6;

static Bits ofOpcode(const Bits *Table, const Inst &MI) {
  return Table[Columns[MI.getOpcode()]];
}

static Bits ofTruth(const Bits *Table, bool Holds) {
  return Table[Holds ? Yes : No];
}

static const Inst *defOf(Register Reg, const Regs &MRI) {
  if (!Reg.isVirtual())
    return nullptr;
  auto Def = MRI.def_begin(Reg);
  return Def == MRI.def_end() ? nullptr : Def->getParent();
}

static Register regAt(const Inst &MI, unsigned Operand) {
  return Operand == NoOperand ? Register() : MI.getOperand(Operand).getReg();
}

unsigned findInput(const Inst &MI, unsigned Number) {
  for (unsigned At = MI.getNumExplicitDefs(); At < MI.getNumOperands(); ++At)
    if (MI.getOperand(At).isReg() && Number-- == 0)
      return At;
  return NoOperand;
}

Bits askType(const Inst &MI, const Regs &MRI, const Bits *Table) {
  for (const MachineOperand &MO : MI.operands())
    if (MO.isReg()) {
      llvm::LLT Type = MRI.getType(MO.getReg());
      return Type.isScalar()   ? Table[Scalar]
             : Type.isVector() ? Table[Vector]
                               : 0;
    }
  return 0;
}

Bits askAreVirtual(const Inst &MI, const Regs &, const Bits *Table) {
  unsigned Seen = 0;
  for (const MachineOperand &MO : MI.operands()) {
    if (!MO.isReg())
      continue;
    if (!MO.getReg().isVirtual())
      return Table[No];
    if (++Seen == 2)
      break;
  }
  return Table[Yes];
}

Bits askJumps(const Inst &MI, const Regs &, const Bits *Table) {
  const llvm::MachineBasicBlock *Next = MI.getParent()->getNextNode();
  for (const MachineOperand &MO : MI.operands())
    if (MO.isMBB() && MO.getMBB() != Next)
      return Table[Yes];
  return Table[No];
}

Bits askPrevious(const Inst &MI, const Regs &, const Bits *Table) {
  const Inst *Previous = MI.getPrevNode();
  return Previous ? ofOpcode(Table, *Previous) : 0;
}

// Debug uses count towards the limit, since they take as long to pass.
Bits askUsers(const Inst &MI, const Regs &MRI, const Bits *Table) {
  if (!MI.getNumOperands() || !MI.getOperand(0).isReg() ||
      !MI.getOperand(0).isDef())
    return 0;
  Bits Met = 0;
  unsigned Seen = 0;
  for (const MachineOperand &Use : MRI.use_operands(regAt(MI, 0))) {
    if (Seen++ == MaxUses)
      return Table[Unsure];
    Met |= ofOpcode(Table, *Use.getParent());
  }
  return Met;
}

static Bits ofValue(const Bits *Table, const MachineOperand &Constant) {
  if (!Constant.isCImm())
    return Table[Float];
  const llvm::APInt &Value = Constant.getCImm()->getValue();
  if (Value.isZero())
    return Table[Int] | Table[Zero];
  Bits Met = Table[Int] | (Value.isAllOnes() ? Table[AllOnes] : 0);
  if (Value.isPowerOf2())
    Met |= Table[PowerOfTwo] | (Value.isOne() ? Table[One] : 0);
  return Met;
}

// One look through copies and casts serves all the rules of a root.
Bits askInput(const Inst &MI, const Regs &MRI, const Bits *Table,
              unsigned Operand) {
  Register Input = regAt(MI, Operand), Reg = Input;
  Bits Met = 0;
  bool IsBehindCast = false;
  while (const Inst *Def = defOf(Reg, MRI)) {
    if (!IsBehindCast)
      Met |= ofOpcode(Table, *Def);
    switch (Def->getOpcode()) {
    case COPY:
    case G_ASSERT_ZEXT:
    case G_ASSERT_SEXT:
    case G_ASSERT_ALIGN:
      break;
    case G_TRUNC:
    case G_ZEXT:
    case G_SEXT:
    case G_ANYEXT:
    case G_INTTOPTR:
      IsBehindCast = true;
      break;
    case G_CONSTANT:
    case G_FCONSTANT:
      if (Reg == Input ||
          (!IsBehindCast && MRI.getType(Reg) == MRI.getType(Input)))
        return Met | ofValue(Table, Def->getOperand(1));
      [[fallthrough]];
    case G_BUILD_VECTOR:
    case G_BUILD_VECTOR_TRUNC:
    case G_CONCAT_VECTORS:
    case G_SPLAT_VECTOR:
      return Met | Table[AnyValue];
    default:
      return Met;
    }
    Reg = regAt(*Def, 1);
  }
  return Met;
}

Bits askHasOneUse(const Inst &MI, const Regs &MRI, const Bits *Table,
                  unsigned Operand) {
  return Operand == NoOperand
             ? 0
             : ofTruth(Table, MRI.hasOneNonDBGUse(regAt(MI, Operand)));
}

static bool mayBeDecisive(const Inst &MI, const Regs &MRI, Register Input) {
  bool IsSigned = false;
  if (MI.getOpcode() == G_ICMP) {
    auto Predicate = llvm::CmpInst::Predicate(MI.getOperand(1).getPredicate());
    if (Predicate == llvm::CmpInst::ICMP_EQ ||
        Predicate == llvm::CmpInst::ICMP_NE)
      return false;
    IsSigned = llvm::CmpInst::isSigned(Predicate);
  }
  const Inst *Def = defOf(Input, MRI);
  if (!Def || Def->getOpcode() != G_CONSTANT)
    return true;
  const llvm::APInt &Value = Def->getOperand(1).getCImm()->getValue();
  switch (MI.getOpcode()) {
  case G_SHL:
  case G_LSHR:
  case G_ASHR:
    return Value.uge(MRI.getType(regAt(MI, 0)).getScalarSizeInBits());
  default:
    return IsSigned ? Value.isMinSignedValue() || Value.isMaxSignedValue()
                    : Value.isZero() || Value.isAllOnes();
  }
}

Bits askMayBeDecisive(const Inst &MI, const Regs &MRI, const Bits *Table,
                      unsigned Operand) {
  return ofTruth(Table, Operand != NoOperand &&
                            mayBeDecisive(MI, MRI, regAt(MI, Operand)));
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than LLVM's own query.
static bool mayKnow(Register Reg, const Regs &MRI, unsigned Depth) {
  const Inst *Def = Depth ? defOf(Reg, MRI) : nullptr;
  if (!Def)
    return false;
  unsigned First = 1;
  switch (Def->getOpcode()) {
  case COPY:
    return mayKnow(regAt(*Def, 1), MRI, Depth);
  case G_LOAD:
    return (*Def->memoperands_begin())->getRanges();
  case G_SELECT:
    First = 2;
    break;
  // One input of which nothing is known spoils every bit of these.
  case G_ADD:
  case G_SUB:
  case G_PTR_ADD:
  case G_XOR:
  case G_PHI:
  case G_TRUNC:
  case G_SEXT:
  case G_ANYEXT:
    break;
  default:
    return true;
  }
  for (const MachineOperand &MO : llvm::drop_begin(Def->operands(), First))
    if (MO.isReg() && !mayKnow(MO.getReg(), MRI, Depth - 1))
      return false;
  return true;
}

Bits askMayKnow(const Inst &MI, const Regs &MRI, const Bits *Table,
                unsigned Operand) {
  return ofTruth(Table, SeesFurther ||
                            mayKnow(regAt(MI, Operand), MRI, KnownBitsDepth));
}

} // namespace needs
// NOLINTEND(misc-definitions-in-headers)
