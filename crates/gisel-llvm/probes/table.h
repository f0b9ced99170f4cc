// Gives one of LLVM's combiners another match table: its own attempts in a new
// order, without some, and with those of added rules. LLVM's executor runs it.
#pragma once

#include "added-rules.h"
#include "rule-scope.h"
#include "vtable.h"
#include "llvm/ADT/Bitset.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include <dlfcn.h>
#include <map>

// While counting, the table asks whether this rule is enabled once all others
// have failed.
constexpr unsigned EndOfTable = 0xfffe;

class EditedTable {
public:
  struct Attempt {
    unsigned Rule;
    // The tests of each group around it, from the outermost.
    std::vector<Bytes> Groups;
    Bytes Steps;
  };
  using Attempts = std::vector<Attempt>;

  // What the combiner's executor is given.
  static inline const uint8_t *Running;

private:
  using ExecInfo =
      llvm::GIMatchTableExecutor::ExecInfoTy<llvm::Bitset<1>, void *, void *>;

  static constexpr size_t VTableHeader = 2, TrySize = 5, SwitchSize = 10;
  static inline const MatcherState *Seen;

  // By the name of an opcode.
  std::map<std::string, std::string> Orders;
  void *Library = nullptr;
  std::map<unsigned, Attempts> ByOpcode;
  Bytes Table;
  std::vector<void *> VTable;
  std::vector<llvm::LLT> Types;
  ptrdiff_t ExecInfoOffset = 0;

  static void require(bool Condition, const llvm::Twine &Otherwise) {
    if (!Condition)
      llvm::reportFatalUsageError("cannot edit the match table: " + Otherwise);
  }

  // The size of a test that can come before an attempt is counted, or 0.
  static size_t sizeOfTest(uint8_t Step) {
    using namespace llvm;
    switch (Step) {
    case GIM_CheckFeatures:
    case GIM_CheckNumOperands:
    case GIM_CheckNumOperandsGE:
    case GIM_CheckNumOperandsLE:
    case GIM_RootCheckType:
      return 3;
    case GIM_CheckConstantInt8:
    case GIM_CheckCxxInsnPredicate:
    case GIM_RecordRegType:
      return 4;
    case GIM_CheckIntrinsicID:
    case GIM_CheckIsSameOperandIgnoreCopies:
      return 5;
    case GIM_MIFlags:
    case GIM_MIFlagsNot:
      return 6;
    default:
      return 0;
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion): groups nest two or three deep.
  static void split(const uint8_t *Stock, const uint8_t *At,
                    std::vector<Bytes> &Groups, Attempts &All) {
    while (*At == llvm::GIM_Try) {
      const uint8_t *Start = At + TrySize, *Step = Start;
      At = Stock + read<uint32_t>(At + 1);
      while (size_t Size = sizeOfTest(*Step))
        Step += Size;
      if (*Step == llvm::GIM_CheckSimplePredicate) {
        All.push_back({read<uint16_t>(Step + 1) - 1U, Groups, {Start, At}});
        continue;
      }
      Groups.emplace_back(Start, Step);
      split(Stock, Step, Groups, All);
      Groups.pop_back();
    }
    require(*At == llvm::GIM_Reject, "it has a step of an unknown kind");
  }

  // Each item is the id of the stock rule whose next attempt is meant, or
  // ID=N for attempt N of the added rules.
  static Attempts reorder(Attempts Stock, llvm::StringRef Order,
                          const AddedRules &Added) {
    Attempts Wanted;
    for (llvm::StringRef Item : llvm::split(Order, ',')) {
      auto [Id, Number] = Item.split('=');
      unsigned Rule = 0, Index = 0;
      if (Id.getAsInteger(10, Rule))
        continue;
      if (!Number.getAsInteger(10, Index)) {
        require(Index < Added.Attempts.size(), "an added rule is missing");
        const auto &[Shared, Own] = Added.Attempts[Index];
        Bytes Steps = Shared;
        llvm::append_values(Steps, llvm::GIM_CheckSimplePredicate,
                            GIMT_Encode2(Rule + 1));
        llvm::append_range(Steps, Own);
        Wanted.push_back({Rule, {}, Steps});
        continue;
      }
      auto Next =
          llvm::find_if(Stock, [&](Attempt &A) { return A.Rule == Rule; });
      require(Next != Stock.end(), "rule " + Id + " has too few attempts");
      Wanted.push_back(*Next);
      Stock.erase(Next);
    }
    return Wanted;
  }

  void point(size_t Label) {
    uint32_t Here = Table.size();
    memcpy(&Table[Label], &Here, sizeof Here);
  }

  // NOLINTNEXTLINE(misc-no-recursion): groups nest two or three deep.
  void write(llvm::ArrayRef<Attempt> All, size_t Depth) {
    while (!All.empty()) {
      size_t Label = Table.size() + 1;
      llvm::append_values(Table, llvm::GIM_Try, GIMT_Encode4(0));
      const Attempt &First = All.front();
      auto Group = All.take_while([&](const Attempt &A) {
        return A.Groups.size() > Depth && First.Groups.size() > Depth &&
               A.Groups[Depth] == First.Groups[Depth];
      });
      llvm::append_range(Table,
                         Group.empty() ? First.Steps : First.Groups[Depth]);
      if (!Group.empty())
        write(Group, Depth + 1);
      point(Label);
      All = All.drop_front(std::max<size_t>(Group.size(), 1));
    }
    Table.push_back(llvm::GIM_Reject);
  }

  void write(bool MarksEnd) {
    unsigned Low = ByOpcode.begin()->first, High = ByOpcode.rbegin()->first + 1;
    Table = {llvm::GIM_SwitchOpcode, 0, GIMT_Encode2(Low), GIMT_Encode2(High)};
    Table.resize(SwitchSize + (sizeof(uint32_t) * (High - Low)));
    for (const auto &[Opcode, All] : ByOpcode)
      if (!All.empty()) {
        point(SwitchSize + (sizeof(uint32_t) * (Opcode - Low)));
        write(All, 0);
      }
    point(SwitchSize - sizeof(uint32_t));
    writeEnd(Table, MarksEnd);
  }

  static void **&vptrOf(llvm::Combiner &C) {
    return *reinterpret_cast<void ***>(&C);
  }

  ExecInfo &execInfoOf(llvm::Combiner &C) const {
    return *reinterpret_cast<ExecInfo *>(reinterpret_cast<char *>(&C) +
                                         ExecInfoOffset);
  }

  // The class is in no header. But its ExecInfo follows its MatcherState, which
  // a predicate is shown.
  void findExecInfo(llvm::Combiner &C, llvm::MachineInstr &Any) {
    static constexpr uint8_t Asking[] = {llvm::GIM_CheckCxxInsnPredicate, 0,
                                         GIMT_Encode2(1), llvm::GIR_Done};
    std::vector<void *> Kept = VTable;
    replace(
        &llvm::Combiner::testMIPredicate_MI,
        +[](void *, unsigned, void *, const MatcherState *State) {
          Seen = State;
          return true;
        });
    Running = Asking;
    vptrOf(C) = VTable.data() + VTableHeader;
    C.tryCombineAll(Any);
    llvm::copy(Kept, VTable.begin());
    ExecInfoOffset = reinterpret_cast<const char *>(Seen + 1) -
                     reinterpret_cast<const char *>(&C);
  }

public:
  template <typename Word> static Word read(const uint8_t *At) {
    Word Value;
    memcpy(&Value, At, sizeof Value);
    return Value;
  }

  static void writeEnd(Bytes &Table, bool MarksEnd) {
    if (MarksEnd)
      llvm::append_values(Table, llvm::GIM_CheckSimplePredicate,
                          GIMT_Encode2(EndOfTable + 1));
    Table.push_back(llvm::GIM_Reject);
  }

  // Returns the function that the combiner had.
  template <typename Member, typename Function>
  Function *replace(Member Virtual, Function *With) {
    return reinterpret_cast<Function *>(
        std::exchange(VTable[VTableHeader + slotOf(Virtual)],
                      reinterpret_cast<void *>(With)));
  }

  const Attempts &attemptsOn(unsigned Opcode) { return ByOpcode[Opcode]; }

  bool isWanted() const { return !Orders.empty(); }
  bool isBuilt() const { return !Table.empty(); }

  void order(llvm::StringRef Opcode, llvm::StringRef Items) {
    Orders[Opcode.str()] = Items;
  }

  void load(const std::string &Path) {
    Library = dlopen(Path.c_str(), RTLD_NOW);
    require(Library, Library ? "" : dlerror());
  }

  // The function of C has the instruction Any.
  void build(llvm::Combiner &C, llvm::MachineInstr &Any, bool MarksEnd) {
    const llvm::TargetInstrInfo &TII = *C.MF.getSubtarget().getInstrInfo();
    AddedRules Added;
    if (Library)
      reinterpret_cast<decltype(&describeRules)>(
          dlsym(Library, "describeRules"))(TII, Added);

    const uint8_t *Stock = C.getMatchTable();
    require(*Stock == llvm::GIM_SwitchOpcode, "it starts with no switch");
    std::vector<Bytes> Groups;
    const uint8_t *Case = Stock + SwitchSize;
    for (unsigned Opcode = read<uint16_t>(Stock + 2);
         Opcode < read<uint16_t>(Stock + 4); ++Opcode, Case += sizeof(uint32_t))
      if (auto Label = read<uint32_t>(Case))
        split(Stock, Stock + Label, Groups, ByOpcode[Opcode]);
    for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode)
      if (auto It = Orders.find(TII.getName(Opcode).str()); It != Orders.end())
        ByOpcode[Opcode] = reorder(ByOpcode[Opcode], It->second, Added);
    write(MarksEnd);

    // tryCombineAll is the last virtual function.
    VTable.assign(vptrOf(C) - VTableHeader,
                  vptrOf(C) + slotOf(&llvm::Combiner::tryCombineAll) + 1);
    replace(&llvm::Combiner::getMatchTable, +[](void *) { return Running; });
    if (void *Code = Library ? dlsym(Library, "runRuleCode") : nullptr) {
      require(&static_cast<RuleScope &>(C).Helper.Builder == &C.B,
              "the combiner's helper is not its first member");
      replace(&llvm::Combiner::testMOPredicate_MO, Code);
    }
    findExecInfo(C, Any);
    const ExecInfo &Info = execInfoOf(C);
    require(Info.TypeIDMap.size() - 1 < FirstAddedType,
            "the combiner's types are not where they were expected");
    Types.assign(Info.TypeObjects, Info.TypeObjects + Info.TypeIDMap.size());
    Types.resize(FirstAddedType);
    llvm::append_range(Types, Added.Types);
  }

  // A combiner serves one function, so nothing has to be undone.
  void install(llvm::Combiner &C) {
    Running = Table.data();
    vptrOf(C) = VTable.data() + VTableHeader;
    execInfoOf(C).TypeObjects = Types.data();
  }
};
