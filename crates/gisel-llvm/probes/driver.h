// The lab's driver, for LLVM's combiners: it takes instructions in the order of
// Combiner::combineMachineInstrs, but asks a screen about each. It keeps LLVM's
// containers, so that what it saves is the screen's doing.
#pragma once

#include "screen.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/CodeGenCommonISel.h"
#include "llvm/CodeGen/GlobalISel/CSEInfo.h"
#include "llvm/CodeGen/GlobalISel/Utils.h"

class ScreenedDriver final : llvm::GISelChangeObserver {
  using Inst = llvm::MachineInstr;
  using Level = llvm::CombinerInfo::ObserverLevel;

  llvm::Combiner &C;
  llvm::MachineRegisterInfo &MRI;
  Screen &Filter;
  const Level Observing;
  // What the current rule has made or changed, and the registers that it may
  // have cost a use. Both stay empty at level basic.
  llvm::SmallSetVector<Inst *, 32> Touched;
  llvm::SmallSetVector<llvm::Register, 32> LostUses;

  void createdInstr(Inst &MI) override { changedInstr(MI); }

  void changedInstr(Inst &MI) override {
    if (Observing != Level::Basic)
      Touched.insert(&MI);
    else if (Filter.queuesOpcode(MI))
      C.WorkList.insert(&MI);
  }

  void changingInstr(Inst &MI) override {
    if (Observing == Level::Basic)
      return;
    for (const llvm::MachineOperand &Input : MI.explicit_uses())
      if (Input.isReg() && Input.getReg().isVirtual())
        LostUses.insert(Input.getReg());
  }

  void erasingInstr(Inst &MI) override {
    C.WorkList.remove(&MI);
    if (Observing != Level::Basic)
      Touched.remove(&MI);
    changingInstr(MI);
  }

  bool eraseIfDead(Inst &MI) {
    if (!llvm::isTriviallyDead(MI, MRI))
      return false;
    llvm::salvageDebugInfo(MRI, MI);
    MI.eraseFromParent();
    return true;
  }

  void push(Inst &MI) {
    if (Filter.queues(MI, MRI))
      C.WorkList.insert(&MI);
  }

  // Bottom up, so that instructions are popped top down.
  void fill(bool Sweeps) {
    C.WorkList.clear();
    Touched.clear();
    LostUses.clear();
    for (llvm::MachineBasicBlock *Block : llvm::post_order(&C.MF))
      for (Inst &MI : llvm::make_early_inc_range(llvm::reverse(*Block)))
        if (!(Sweeps && eraseIfDead(MI)) && Filter.queues(MI, MRI))
          C.WorkList.deferred_insert(&MI);
    C.WorkList.finalize();
  }

  void pushUsers(Inst &MI) {
    for (const llvm::MachineOperand &Result : MI.defs())
      if (Result.getReg().isVirtual())
        for (Inst &User : MRI.use_nodbg_instructions(Result.getReg()))
          push(User);
  }

  void cleanUp() {
    const bool FollowsUp = Observing == Level::SinglePass;
    while (!Touched.empty())
      if (Inst *MI = Touched.pop_back_val(); !eraseIfDead(*MI)) {
        if (FollowsUp)
          pushUsers(*MI);
        push(*MI);
      }
    while (!LostUses.empty()) {
      llvm::Register Reg = LostUses.pop_back_val();
      Inst *Def = MRI.getVRegDef(Reg);
      if (!Def || eraseIfDead(*Def) || !FollowsUp)
        continue;
      if (MRI.hasOneNonDBGUser(Reg))
        push(*MRI.use_instr_nodbg_begin(Reg));
      push(*Def);
    }
  }

  // Whether any rule applied.
  bool runRound(bool Sweeps) {
    llvm::GISelObserverWrapper &Listeners = *C.ObserverWrapper;
    llvm::RAIIMFObsDelInstaller Listening(C.MF, Listeners);
    Listeners.clearObservers();
    if (C.CSEInfo)
      Listeners.addObserver(C.CSEInfo);
    fill(Sweeps);
    Listeners.addObserver(this);
    bool HasChanged = false;
    while (!C.WorkList.empty()) {
      Inst &MI = *C.WorkList.pop_back_val();
      if (Filter.admits(MI, MRI) && C.tryCombineAll(MI)) {
        HasChanged = true;
        cleanUp();
      }
    }
    return HasChanged;
  }

public:
  ScreenedDriver(llvm::Combiner &C, Screen &Filter)
      : C(C), MRI(C.MRI), Filter(Filter), Observing(C.CInfo.ObserverLvl) {}

  // The post-legalizer pass goes on editing after its driver.
  ~ScreenedDriver() override { C.ObserverWrapper->removeObserver(this); }

  // Whether the function has changed.
  bool run() {
    Filter.install(C);
    C.setupMF(C.MF, C.VT);
    const llvm::CombinerInfo &Info = C.CInfo;
    unsigned Round = 1;
    for (; runRound(Info.EnableFullDCE &&
                    (Round == 1 || Observing == Level::Basic));
         ++Round)
      if (Round == Info.MaxIterations)
        return true;
    return Round > 1;
  }
};
