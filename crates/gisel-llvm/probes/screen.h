// Decides which instructions a combiner queues, and which attempts it makes.
#pragma once

#include "questions.h"
#include "table.h"
#include "llvm/CodeGen/GlobalISel/GISelValueTracking.h"

class Screen {
  using Bits = needs::Bits;

  // An attempt of LLVM's table, in Program.
  struct Step {
    Bits Lists;
    uint32_t Start;
    // If all that it does is call the rule's C++, the table is not needed.
    uint16_t Predicate = 0, Action = 0;
  };

  struct Root {
    bool IsQueued = false;
    // What is admitted if there is no test.
    Bits All = 0;
    needs::Test Early = nullptr, Admit = nullptr;
    std::vector<Step> Steps;
  };

  // Hand-written combines are tried when LLVM's table has failed.
  static constexpr uint32_t NoStart = ~0U;

  static inline Screen *Active;

  std::string Mode, Argument;
  std::vector<Root> Roots;
  std::vector<uint16_t> Columns;
  // Every attempt as a block of its own. A visit links those that it admits.
  Bytes Program;
  uint32_t End = 0;
  bool (*Interpret)(llvm::Combiner *, llvm::MachineInstr &) = nullptr;
  MatcherState State{0};
  Bits Admitted = 0;

  static void require(bool Condition, const llvm::Twine &Otherwise) {
    if (!Condition)
      llvm::reportFatalUsageError("cannot screen the rules: " + Otherwise);
  }

  Step compile(const EditedTable::Attempt &Attempt, Bits Lists) {
    Step Result{Lists, uint32_t(Program.size())};
    llvm::append_values(Program, llvm::GIM_Try, GIMT_Encode4(0));
    size_t Body = Program.size();
    for (const Bytes &Tests : Attempt.Groups)
      llvm::append_range(Program, Tests);
    llvm::append_range(Program, Attempt.Steps);
    const uint8_t *At = &Program[Body];
    if (At[0] == llvm::GIM_CheckSimplePredicate &&
        At[3] == llvm::GIR_DoneWithCustomAction) {
      Result.Predicate = EditedTable::read<uint16_t>(At + 1);
      Result.Action = EditedTable::read<uint16_t>(At + 4);
    }
    return Result;
  }

  void addRoot(const needs::Root &Given,
               llvm::ArrayRef<EditedTable::Attempt> InTable, Root &Own) {
    Own = {true, 0, Given.Early, Given.Admit, {}};
    for (const auto *It = Given.Attempts; It->Rule != needs::NoRule; ++It) {
      if (It->Rule == needs::HandWritten) {
        Own.Steps.push_back({It->Lists, NoStart});
        continue;
      }
      require(!InTable.empty() && InTable.front().Rule == It->Rule,
              llvm::Twine("LLVM has other attempts on ") + Given.Opcode);
      Own.Steps.push_back(compile(InTable.consume_front(), It->Lists));
    }
    require(InTable.empty(),
            llvm::Twine("LLVM has more attempts on ") + Given.Opcode);
  }

  void load(const llvm::StringMap<unsigned> &Opcodes, EditedTable &Table,
            bool MarksEnd) {
    void *Library = dlopen(Argument.c_str(), RTLD_NOW);
    require(Library, Library ? "" : dlerror());
    Columns.assign(Roots.size(), needs::FirstOpcode);
    const auto *Names =
        static_cast<const char **>(dlsym(Library, "ScreenedOpcodes"));
    for (unsigned Column = 1; Names[Column]; ++Column)
      Columns[Opcodes.at(Names[Column])] += Column;
    for (const auto *It =
             static_cast<needs::Root *>(dlsym(Library, "ScreenedRoots"));
         It->Opcode; ++It) {
      unsigned Opcode = Opcodes.at(It->Opcode);
      addRoot(*It, Table.attemptsOn(Opcode), Roots[Opcode]);
    }
    End = Program.size();
    EditedTable::writeEnd(Program, MarksEnd);
    Interpret = Table.replace(&llvm::Combiner::tryCombineAll, visit);
  }

  // Has LLVM's executor run those of Steps that are admitted.
  bool interpret(llvm::Combiner &C, llvm::MachineInstr &MI,
                 llvm::ArrayRef<Step> Steps) {
    uint32_t First = std::min(Steps.front().Start, End), Next = End;
    for (const Step &It : llvm::reverse(Steps))
      if ((It.Lists & Admitted) && It.Start != NoStart) {
        uint32_t Label = std::exchange(Next, It.Start) - First;
        memcpy(&Program[It.Start + 1], &Label, sizeof Label);
      }
    EditedTable::Running = &Program[First];
    return Interpret(&C, MI);
  }

  // Takes the place of tryCombineAll.
  static bool visit(llvm::Combiner *C, llvm::MachineInstr &MI) {
    Screen &Self = *Active;
    llvm::ArrayRef<Step> Steps = Self.Roots[MI.getOpcode()].Steps;
    const Bits Admitted = Self.Admitted;
    llvm::GIMatchTableExecutor::NewMIVector Made;
    Self.State.MIs[0] = &MI;
    for (const Step &It : Steps) {
      if (!(It.Lists & Admitted))
        continue;
      if (!It.Action)
        return Self.interpret(*C, MI, {&It, Steps.end()});
      if (C->testSimplePredicate(It.Predicate) &&
          C->runCustomAction(It.Action, Self.State, Made))
        return true;
    }
    return false;
  }

public:
  bool isWanted() const { return !Mode.empty(); }
  bool isBuilt() const { return !Roots.empty(); }
  bool testsNeeds() const { return Mode == "needs"; }

  // Spec is off, table:OPCODE,..., worklist:OPCODE,... or needs:LIBRARY.
  void choose(llvm::StringRef Spec) {
    std::tie(Mode, Argument) = Spec.split(':');
    require(llvm::is_contained({"off", "table", "worklist", "needs"}, Mode),
            "unknown mode " + Mode);
  }

  // To test needs, Table must have been built.
  void build(const llvm::TargetInstrInfo &TII, EditedTable &Table,
             bool MarksEnd) {
    llvm::StringMap<unsigned> Opcodes;
    for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode)
      if (TII.get(Opcode).isPreISelOpcode() ||
          !llvm::isTargetSpecificOpcode(Opcode))
        Opcodes[TII.getName(Opcode)] = Opcode;
    Roots.assign(TII.getNumOpcodes(),
                 Root{Mode == "off" || Mode == "table", Mode == "off"});
    State.MIs.resize(1);
    if (testsNeeds())
      return load(Opcodes, Table, MarksEnd);
    for (llvm::StringRef Name : llvm::split(Argument, ','))
      if (!Name.empty()) {
        require(Opcodes.contains(Name), "unknown opcode " + Name);
        Roots[Opcodes[Name]] = {true, 1};
      }
  }

  void install(const llvm::Combiner &C) {
    Active = this;
    needs::Columns = Columns.data();
    needs::SeesFurther = C.VT && C.VT->MaxDepth > needs::KnownBitsDepth;
  }

  // For an instruction that may not have its operands yet.
  bool queuesOpcode(const llvm::MachineInstr &MI) const {
    return Roots[MI.getOpcode()].IsQueued;
  }

  bool queues(const llvm::MachineInstr &MI,
              const llvm::MachineRegisterInfo &MRI) const {
    const Root &It = Roots[MI.getOpcode()];
    return It.IsQueued && (!It.Early || It.Early(MI, MRI));
  }

  // Whether any rule may match. The next visit tries only those.
  bool admits(const llvm::MachineInstr &MI,
              const llvm::MachineRegisterInfo &MRI) {
    const Root &It = Roots[MI.getOpcode()];
    Admitted = It.Admit ? It.Admit(MI, MRI) : It.All;
    return Admitted;
  }
};
