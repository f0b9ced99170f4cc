// What a generated screen asks of the oracle, and gives it. See
// docs/findings.md. It includes nothing of LLVM's, and so compiles at once.
#pragma once

#include <cstdint>

namespace llvm {
class MachineInstr;
class MachineRegisterInfo;
} // namespace llvm

namespace needs {

using Inst = llvm::MachineInstr;
using Regs = llvm::MachineRegisterInfo;

// Lists of needs, a bit each.
using Bits = uint64_t;

// The columns of a table. One for each of ScreenedOpcodes follows.
enum Answer {
  AnyValue,
  Scalar,
  Vector,
  Yes,
  No,
  Unsure,
  Zero,
  One,
  AllOnes,
  PowerOfTwo,
  Int,
  Float,
  FirstOpcode
};

// Each ors the entries of Table for the answers that hold.
Bits askType(const Inst &, const Regs &, const Bits *Table);
Bits askAreVirtual(const Inst &, const Regs &, const Bits *Table);
Bits askJumps(const Inst &, const Regs &, const Bits *Table);
Bits askPrevious(const Inst &, const Regs &, const Bits *Table);
Bits askUsers(const Inst &, const Regs &, const Bits *Table);
Bits askInput(const Inst &, const Regs &, const Bits *Table, unsigned Operand);
Bits askHasOneUse(const Inst &, const Regs &, const Bits *Table,
                  unsigned Operand);
Bits askMayBeDecisive(const Inst &, const Regs &, const Bits *Table,
                      unsigned Operand);
Bits askMayKnow(const Inst &, const Regs &, const Bits *Table,
                unsigned Operand);

// The operand that is register Number among the inputs, or NoOperand.
unsigned findInput(const Inst &, unsigned Number);
constexpr unsigned NoOperand = ~0U;

struct Attempt {
  unsigned Rule;
  // It is made if any of these is left.
  Bits Lists;
};
constexpr unsigned HandWritten = ~1U, NoRule = ~0U;

using Test = Bits (*)(const Inst &, const Regs &);

struct Root {
  const char *Opcode;
  // The lists that are left before a push, if that is worth asking, and at the
  // instruction's turn.
  Test Early, Admit;
  // In the order of the match table, up to NoRule.
  const Attempt *Attempts;
};

} // namespace needs

// Each ends with a null name. The first opcode stands for all that are not
// named.
extern "C" const needs::Root ScreenedRoots[];
extern "C" const char *const ScreenedOpcodes[];
