// The order of a function's use lists, which some rules depend on and MIR text
// loses. `src/bridge.rs` reads the JSON.
#pragma once

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/Support/JSON.h"

// The uses of each register whose list is not in layout order. A use is the
// number of its instruction, counted through the function, and of its operand.
inline llvm::json::Array unorderedUses(const llvm::MachineFunction &MF) {
  llvm::DenseMap<const llvm::MachineInstr *, unsigned> Numbers;
  for (const llvm::MachineBasicBlock &MBB : MF)
    for (const llvm::MachineInstr &MI : MBB.instrs())
      Numbers.try_emplace(&MI, Numbers.size());
  const llvm::MachineRegisterInfo &MRI = MF.getRegInfo();
  llvm::json::Array Unordered;
  for (unsigned I = 0; I < MRI.getNumVirtRegs(); ++I) {
    llvm::SmallVector<std::pair<unsigned, unsigned>> Uses;
    for (const auto &Use : MRI.use_operands(llvm::Register::index2VirtReg(I)))
      Uses.emplace_back(Numbers.lookup(Use.getParent()), Use.getOperandNo());
    if (!llvm::is_sorted(Uses))
      for (auto [Instruction, Operand] : Uses)
        Unordered.push_back(llvm::json::Array{Instruction, Operand});
  }
  return Unordered;
}
