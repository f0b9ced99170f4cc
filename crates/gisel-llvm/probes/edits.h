// Applies the lab's edits to a function inside a running compile.
//
// Only new instructions pass through text. The others stay as they are, and so
// does all that MIR cannot describe. `src/edits.rs` writes the JSON.
#pragma once

#include "numbering.h"
#include "llvm/AsmParser/SlotMapping.h"
#include "llvm/CodeGen/MIRParser/MIParser.h"
#include "llvm/CodeGen/MachineConstantPool.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/SourceMgr.h"

struct Edits {
  // How many instructions the function had when the lab saw it.
  uint64_t Instructions = 0;
  // For each block, its instructions: the number of an old one, counted through
  // the function, or -1 for the next of Added.
  std::vector<std::vector<int64_t>> Blocks;
  // New instructions, a line each.
  std::string Added;
  // The size of each stack object that the pass has added.
  std::vector<uint64_t> NewSizes;
  // The alignment of each stack object, which inlining a copy can raise.
  std::vector<uint64_t> Alignments;
};

inline bool fromJSON(const llvm::json::Value &Value, Edits &E,
                     llvm::json::Path Path) {
  llvm::json::ObjectMapper Fields(Value, Path);
  return Fields && Fields.map("instructions", E.Instructions) &&
         Fields.map("blocks", E.Blocks) && Fields.map("added", E.Added) &&
         Fields.map("new_sizes", E.NewSizes) &&
         Fields.map("alignments", E.Alignments);
}

// What the lab wants of one compile.
struct Plan {
  // By pass and function. The pass does not run on such a function.
  std::map<std::string, std::map<std::string, Edits>> EditsByPass;
  // The functions to leave to SelectionDAG.
  std::vector<std::string> FallBack;
  // The meter's slot for each function. Any other has slot 0.
  std::map<std::string, uint64_t> Slots;
};

inline bool fromJSON(const llvm::json::Value &Value, Plan &P,
                     llvm::json::Path Path) {
  llvm::json::ObjectMapper Fields(Value, Path);
  return Fields && Fields.map("edits", P.EditsByPass) &&
         Fields.map("fall_back", P.FallBack) && Fields.map("slots", P.Slots);
}

class Editor {
  llvm::SlotMapping IRSlots;
  std::optional<llvm::PerTargetMIParsingState> Target;

  void learnMetadata(const llvm::Function &F) {
    llvm::ModuleSlotTracker::MachineMDNodeListType Nodes;
    Numbering::Active->upTo(F).collectMDNodes(
        Nodes, IRSlots.MetadataNodes.size(), -1U);
    for (auto [Number, Node] : Nodes)
      IRSlots.MetadataNodes[Number].reset(const_cast<llvm::MDNode *>(Node));
  }

  // Gives the numbers in the text the meaning that the lab gave them.
  static void bindNames(llvm::PerFunctionMIParsingState &State) {
    llvm::MachineFunction &MF = State.MF;
    for (auto [Position, MBB] : llvm::enumerate(MF))
      State.MBBSlots[Position] = &MBB;
    for (unsigned I = 0; I < MF.getRegInfo().getNumVirtRegs(); ++I) {
      auto *Info = new (State.Allocator) llvm::VRegInfo;
      Info->VReg = llvm::Register::index2VirtReg(I);
      State.VRegInfos[I] = Info;
      if (auto Name = MF.getRegInfo().getVRegName(Info->VReg); !Name.empty())
        State.VRegInfosNamed[Name] = Info;
    }
    const llvm::MachineFrameInfo &Frame = MF.getFrameInfo();
    for (int I = Frame.getObjectIndexBegin(); I < 0; ++I)
      State.FixedStackObjectSlots[I - Frame.getObjectIndexBegin()] = I;
    for (int I = 0; I < Frame.getObjectIndexEnd(); ++I)
      State.StackObjectSlots[I] = I;
    for (unsigned I = 0; I < MF.getConstantPool()->getConstants().size(); ++I)
      State.ConstantPoolSlots[I] = I;
    if (const llvm::MachineJumpTableInfo *Tables = MF.getJumpTableInfo())
      for (unsigned I = 0; I < Tables->getJumpTables().size(); ++I)
        State.JumpTableSlots[I] = I;
  }

  // Appends the instructions of Lines to Into, which is the last block.
  llvm::Error parse(llvm::StringRef Lines, llvm::MachineBasicBlock &Into) {
    llvm::MachineFunction &MF = *Into.getParent();
    learnMetadata(MF.getFunction());
    if (Target)
      Target->setTarget(MF.getSubtarget());
    else
      Target.emplace(MF.getSubtarget());
    std::string Text =
        llvm::formatv("bb.{0}:\nsuccessors:\n{1}", MF.size() - 1, Lines);
    llvm::SourceMgr Sources;
    Sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(Text), {});
    llvm::PerFunctionMIParsingState State(MF, Sources, IRSlots, *Target);
    bindNames(State);
    // A mention of a register's type makes the parser forget its class.
    llvm::MachineRegisterInfo &MRI = MF.getRegInfo();
    llvm::DenseMap<llvm::Register, llvm::RegClassOrRegBank> Classes;
    for (auto [Number, Info] : State.VRegInfos)
      Classes[Info->VReg] = MRI.getRegClassOrRegBank(Info->VReg);
    llvm::SMDiagnostic Problem;
    if (parseMachineInstructions(State, Text, Problem))
      return llvm::createStringError(Problem.getMessage() + " in " +
                                     Problem.getLineContents());
    for (auto [Number, Info] : State.VRegInfos)
      if (Info->Kind == llvm::VRegInfo::NORMAL)
        MRI.setRegClass(Info->VReg, Info->D.RC);
      else if (Info->Kind == llvm::VRegInfo::REGBANK)
        MRI.setRegBank(Info->VReg, *Info->D.RegBank);
      else if (Info->Kind == llvm::VRegInfo::UNKNOWN)
        MRI.setRegClassOrRegBank(Info->VReg, Classes.lookup(Info->VReg));
    return llvm::Error::success();
  }

public:
  llvm::Error apply(const Edits &E, llvm::MachineFunction &MF) {
    if (MF.getInstructionCount() != E.Instructions ||
        MF.size() != E.Blocks.size())
      return llvm::createStringError("it is not the function that the lab saw");

    for (uint64_t Size : E.NewSizes)
      MF.getFrameInfo().CreateStackObject(Size, llvm::Align(1), false);

    // Old and new instructions wait in a spare block, and the unwanted go with
    // it.
    llvm::MachineBasicBlock *Spare = MF.CreateMachineBasicBlock();
    MF.push_back(Spare);
    for (llvm::MachineBasicBlock &MBB : llvm::drop_end(MF))
      Spare->splice(Spare->end(), &MBB, MBB.begin(), MBB.end());
    if (llvm::Error Problem = parse(E.Added, *Spare))
      return Problem;
    auto All = llvm::to_vector(llvm::make_pointer_range(*Spare));
    uint64_t NextAdded = E.Instructions;
    for (auto [MBB, Numbers] : llvm::zip(MF, E.Blocks))
      for (int64_t Number : Numbers)
        MBB.splice(MBB.end(), Spare, All[Number < 0 ? NextAdded++ : Number]);
    Spare->clear();
    MF.erase(Spare);

    for (auto [Index, Bytes] : llvm::enumerate(E.Alignments))
      if (llvm::Align(Bytes) > MF.getFrameInfo().getObjectAlign(int(Index)))
        MF.getFrameInfo().setObjectAlignment(int(Index), llvm::Align(Bytes));
    return llvm::Error::success();
  }
};
