// Makes LLVM's MIR printer linear in the module.
//
// For each function that it prints, LLVM numbers all of the module's metadata
// again. The linker routes the constructor of its tracker through this file,
// which lends it one numbering that grows with the functions.
#pragma once

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleSlotTracker.h"
#include "llvm/IR/Module.h"

class Numbering {
  llvm::ModuleSlotTracker Tracker;
  llvm::AbstractSlotTrackerStorage *Slots = nullptr;
  const llvm::Function *Latest = nullptr;

  void number(const llvm::Function &F) {
    Tracker.incorporateFunction(F);
    // The tracker is lazy, and any question wakes it.
    Tracker.getLocalSlot(llvm::MetadataAsValue::get(
        F.getContext(), llvm::MDTuple::get(F.getContext(), {})));
  }

public:
  static inline Numbering *Active = nullptr;

  // IR that passes will still change is numbered a function at a time.
  Numbering(const llvm::Module &M, bool IsFinal) : Tracker(&M, IsFinal) {
    Tracker.setProcessHook([this](llvm::AbstractSlotTrackerStorage *Storage,
                                  const llvm::Module *,
                                  bool) { Slots = Storage; });
    Active = this;
  }

  // Functions come in the module's order.
  llvm::ModuleSlotTracker &upTo(const llvm::Function &F) {
    while (Latest != &F) {
      Latest = &*(Latest ? ++Latest->getIterator() : F.getParent()->begin());
      number(*Latest);
    }
    return Tracker;
  }

  // Nodes that only machine code names are numbered after all the module's.
  bool covers(const llvm::MachineFunction &MF) {
    upTo(MF.getFunction());
    for (const llvm::MachineBasicBlock &MBB : MF)
      for (const llvm::MachineInstr &MI : MBB.instrs())
        for (const llvm::MachineMemOperand *MMO : MI.memoperands()) {
          llvm::AAMDNodes AA = MMO->getAAInfo();
          for (llvm::MDNode *N : {AA.TBAA, AA.TBAAStruct, AA.Scope, AA.NoAlias})
            if (N && Slots->getMetadataSlot(N) < 0)
              return false;
        }
    return true;
  }

  void lendTo(llvm::ModuleSlotTracker &Printers) {
    Printers.ShouldCreateStorage = false;
    Printers.Machine = Tracker.getMachine();
    Printers.F = Latest;
  }
};

#define TRACKER                                                                \
  "_ZN4llvm24MachineModuleSlotTrackerC1ENS_12function_refIFPNS_"               \
  "15MachineFunctionERKNS_8FunctionEEEEPKS2_b"
void stockTracker(llvm::MachineModuleSlotTracker &, llvm::MFGetterFnT,
                  const llvm::MachineFunction &, bool) asm("__real_" TRACKER);
void wrapTracker(llvm::MachineModuleSlotTracker &, llvm::MFGetterFnT,
                 const llvm::MachineFunction &, bool) asm("__wrap_" TRACKER);

// NOLINTNEXTLINE(misc-definitions-in-headers): the oracle is a single unit
void wrapTracker(llvm::MachineModuleSlotTracker &Self, llvm::MFGetterFnT Getter,
                 const llvm::MachineFunction &MF, bool AllMetadata) {
  stockTracker(Self, Getter, MF, AllMetadata);
  if (Numbering::Active && Numbering::Active->covers(MF))
    Numbering::Active->lendTo(Self);
}
