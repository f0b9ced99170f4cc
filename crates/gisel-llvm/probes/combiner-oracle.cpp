// A small llc for AArch64 that runs LLVM 22's own combiners with a chosen
// iteration strategy and reports what they do. See docs/conformance.md.
//
// The linker routes calls of Combiner::combineMachineInstrs() through this
// file; -fno-access-control opens Combiner's private members.
#include "driver.h"
#include "edits.h"
#include "meter.h"
#include "numbering.h"
#include "representatives.h"
#include "table.h"
#include "use-order.h"
#include "vtable.h"
#include "llvm/ADT/StableHashing.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/CodeGen/GlobalISel/CSEInfo.h"
#include "llvm/CodeGen/GlobalISel/Combiner.h"
#include "llvm/CodeGen/GlobalISel/GISelValueTracking.h"
#include "llvm/CodeGen/MIRParser/MIRParser.h"
#include "llvm/CodeGen/MIRPrinter.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineStableHash.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/InitializePasses.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/PassInfo.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetLoweringObjectFile.h"
#include "llvm/Target/TargetMachine.h"
#include <chrono>
#include <csignal>
#include <map>
#include <set>
#include <sys/time.h>
#include <unistd.h>

using namespace llvm;
using Level = CombinerInfo::ObserverLevel;

// LLVM keeps this class out of its headers; only its factory is needed here.
class llvm::Combiner::WorkListMaintainer : public GISelChangeObserver {
public:
  static std::unique_ptr<WorkListMaintainer> create(Level, WorkListTy &,
                                                    MachineRegisterInfo &);
};

namespace {

codegen::RegisterCodeGenFlags CodeGenFlags;
cl::list<std::string> Inputs(cl::Positional, cl::OneOrMore,
                             cl::desc("<.ll, .bc or .mir>..."));
cl::opt<std::string> Output("o", cl::init("-"), cl::desc("Output file"));
cl::opt<char> OptLevel("O", cl::Prefix, cl::init('2'), cl::desc("0 to 3"));
cl::opt<std::string> MTriple("mtriple", cl::desc("Target triple"));
cl::list<std::string> RunPass("run-pass", cl::CommaSeparated,
                              cl::desc("Run only these passes on MIR"));
cl::list<std::string>
    Strategies("strategy", cl::desc("{o0,pre,post,lowering}:ROUNDS:"
                                    "{basic,dce,single}:{0,1}; an empty field "
                                    "keeps LLVM's value, 0 rounds = no limit"));
cl::list<std::string>
    Orders("order", cl::desc("PASS:OPCODE:ID,ID=N,...; the attempts on that "
                             "opcode, where N is one of the added rules'"));
cl::list<std::string> RuleLibraries("rules",
                                    cl::desc("PASS=LIBRARY: rules to add"));
cl::list<std::string>
    Screens("screen", cl::desc("PASS:{off,table:OPCODES,worklist:OPCODES,"
                               "needs:LIBRARY}; runs the lab's driver"));
cl::list<std::string> Depths("known-bits-depth", cl::desc("PASS:LEVELS"));
cl::opt<std::string> ReportFile("report", cl::desc("Per-pass JSON report"));
cl::opt<bool> Count("count", cl::desc("Count visits and rules (slows timing)"));
cl::opt<std::string> TraceFile("trace", cl::desc("Visit log; implies -count"));
cl::opt<std::string> DigestFile("digest", cl::desc("Per-function MIR hashes"));
cl::opt<std::string> FunctionsFile("function-counts",
                                   cl::desc("JSON lines; implies -count"));
cl::list<std::string> Captures("capture",
                               cl::desc("PASS=FILE: write the pass's input"));
cl::list<std::string>
    ResultCaptures("capture-result",
                   cl::desc("PASS=FILE: write the functions that it leaves"));
cl::list<std::string>
    UseCaptures("capture-uses",
                cl::desc("PASS=FILE: write its input's use lists as JSON"));
cl::list<std::string>
    PlanFiles("plan", cl::desc("The lab's edits; one for each input"));
cl::opt<bool>
    Metered("meter",
            cl::desc("Charge functions to the plan's slots, for Callgrind"));
cl::opt<std::string>
    CounterFile("counter",
                cl::desc("With -meter, write the processor's counts here"));
cl::opt<unsigned> GiveUp("give-up", cl::init(5),
                         cl::desc("CPU seconds for one pass on one function; "
                                  "0 = no limit"));

constexpr int LoopStatus = 3, NoCounterStatus = 4;

[[noreturn]] void die(const Twine &Message) {
  errs() << "combiner-oracle: " << Message << '\n';
  exit(1);
}

std::unique_ptr<raw_fd_ostream> create(StringRef Path) {
  if (Path.empty())
    return nullptr;
  std::error_code Error;
  auto Stream = std::make_unique<raw_fd_ostream>(Path, Error);
  if (Error)
    die(Path + ": " + Error.message());
  return Stream;
}

using Histogram = std::map<std::string, int64_t>;
const char *const LevelNames[] = {"basic", "dce", "single"};

// Machine functions as text, for a file.
struct Capture {
  std::string Path, Text;

  void add(const MachineModuleInfo &MMI, const MachineFunction &MF) {
    if (Path.empty())
      return;
    raw_string_ostream OS(Text);
    OS.SetBuffered();
    printMIR(OS, MMI, MF);
    OS.flush();
  }
};

// One AArch64 combiner pass: its overrides and its totals.
struct Tally {
  StringRef Name, Argument;
  std::optional<unsigned> MaxRounds, Depth;
  std::optional<Level> Observer;
  std::optional<bool> FullDCE;
  std::string Used;
  int64_t Nanos = 0, Functions = 0, In = 0, Out = 0;
  int64_t Rounds = 0, Visits = 0, Attempts = 0, Combines = 0, LateFunctions = 0;
  Histogram Opcodes, Rules, LateRules;
  Capture Input, Result, Uses;
  EditedTable Table;
  Screen Filter;

  bool editsTable() const { return Table.isWanted() || Filter.testsNeeds(); }
};
Tally Passes[] = {{"o0", "aarch64-O0-prelegalizer-combiner"},
                  {"pre", "aarch64-prelegalizer-combiner"},
                  {"post", "aarch64-postlegalizer-combiner"},
                  {"lowering", "aarch64-postlegalizer-lowering"}};
Tally *Running;

// What belongs to the input that is being compiled.
struct Job {
  Plan Wanted;
  Editor Edit;
} *Current;

std::optional<Meter> Costs;

// After these kinds of work come the drivers of Passes.
constexpr unsigned AllPasses = 0, Editing = 1, FirstDriver = 2;

void charge(unsigned Kind, const Function &F, function_ref<void()> Work) {
  if (Costs)
    Costs->charge(Kind, Current->Wanted.Slots[F.getName().str()], Work);
  else
    Work();
}

std::unique_ptr<raw_fd_ostream> Trace, Digests, FunctionCounts;

Tally &passNamed(StringRef Name) {
  Tally *P = find_if(Passes, [&](Tally &T) { return T.Name == Name; });
  if (P == std::end(Passes))
    die("unknown pass '" + Name + "'");
  return *P;
}

void parseCaptures(ArrayRef<std::string> Specs, Capture Tally::*Which) {
  for (StringRef Spec : Specs)
    (passNamed(Spec.split('=').first).*Which).Path = Spec.split('=').second;
}

void parseTables() {
  for (StringRef Spec : Orders) {
    auto [Pass, Order] = Spec.split(':');
    passNamed(Pass).Table.order(Order.split(':').first,
                                Order.split(':').second);
  }
  for (StringRef Spec : Depths) {
    auto [Pass, Levels] = Spec.split(':');
    if (Levels.getAsInteger(10, passNamed(Pass).Depth.emplace()))
      die("bad depth in '" + Spec + "'");
  }
  for (StringRef Spec : RuleLibraries)
    passNamed(Spec.split('=').first).Table.load(Spec.split('=').second.str());
  for (StringRef Spec : Screens)
    passNamed(Spec.split(':').first).Filter.choose(Spec.split(':').second);
}

// Gives C the table and the screen that were asked for. Making them is work
// that TableGen would do.
void prepare(Combiner &C, Tally &T) {
  auto Filled = find_if(C.MF, [](auto &MBB) { return !MBB.empty(); });
  if (Filled == C.MF.end())
    return;
  if (T.editsTable() && !T.Table.isBuilt())
    charge(Editing, C.MF.getFunction(),
           [&] { T.Table.build(C, Filled->front(), Count); });
  if (T.Filter.isWanted() && !T.Filter.isBuilt())
    charge(Editing, C.MF.getFunction(), [&] {
      T.Filter.build(*C.MF.getSubtarget().getInstrInfo(), T.Table, Count);
    });
  if (T.editsTable())
    T.Table.install(C);
}

Plan readPlan(StringRef Path) {
  auto Text = MemoryBuffer::getFile(Path);
  if (!Text)
    die(Path + ": " + Text.getError().message());
  auto Read = json::parse<Plan>((*Text)->getBuffer());
  if (!Read)
    die(Path + ": " + toString(Read.takeError()));
  return std::move(*Read);
}

void parseStrategy(StringRef Spec) {
  SmallVector<StringRef> Field;
  Spec.split(Field, ':');
  Tally *P = &passNamed(Field[0]);
  if (Field.size() > 4)
    die("bad strategy '" + Spec + "'");
  Field.resize(4);
  if (!Field[1].empty() && Field[1].getAsInteger(10, P->MaxRounds.emplace()))
    die("bad round limit in '" + Spec + "'");
  if (!Field[2].empty()) {
    auto *Name = find(LevelNames, Field[2]);
    if (Name == std::end(LevelNames))
      die("bad observer level in '" + Spec + "'");
    P->Observer = Level(Name - LevelNames);
  }
  if (!Field[3].empty()) {
    if (Field[3] != "0" && Field[3] != "1")
      die("bad full-DCE flag in '" + Spec + "'");
    P->FullDCE = Field[3] == "1";
  }
}

StringRef opcodeName(const MachineInstr &MI) {
  return MI.getMF()->getSubtarget().getInstrInfo()->getName(MI.getOpcode());
}

// Hashes the instructions, with virtual registers numbered by first mention.
stable_hash digest(const MachineFunction &MF) {
  DenseMap<Register, unsigned> Numbers;
  SmallVector<stable_hash> Words;
  for (const MachineBasicBlock &MBB : MF) {
    Words.push_back(MBB.size());
    for (const MachineInstr &MI : MBB) {
      Words.append({MI.getOpcode(), MI.getFlags(), MI.getNumOperands()});
      for (const MachineOperand &MO : MI.operands()) {
        if (MO.isMBB())
          Words.push_back(MO.getMBB()->getNumber());
        else if (MO.isReg() && MO.getReg().isVirtual())
          Words.append(
              {Numbers.try_emplace(MO.getReg(), Numbers.size()).first->second,
               MF.getRegInfo().getType(MO.getReg()).getUniqueRAWLLTData()});
        else
          Words.push_back(stableHashValue(MO));
      }
      for (const MachineMemOperand *MMO : MI.memoperands())
        Words.append({MMO->getMemoryType().getUniqueRAWLLTData(),
                      MMO->getFlags(), MMO->getAlign().value(),
                      stable_hash(MMO->getOffset())});
    }
  }
  return stable_hash_combine(Words);
}

// Ends the process if a run does not settle. LLVM's rules can undo each other
// for ever, within one round, and every lap allocates. A timer adds no work to
// the run that is being measured.
struct Watchdog {
  static inline std::string Message;

  Watchdog(StringRef Pass, StringRef Function) {
    Message = formatv("combiner-oracle: {0} does not settle on {1} in {2} s; "
                      "-count names the rules\n",
                      Pass, Function, GiveUp.getValue());
    signal(SIGVTALRM, [](int) {
      (void)!write(STDERR_FILENO, Message.data(), Message.size());
      _exit(LoopStatus);
    });
    arm(GiveUp);
  }
  ~Watchdog() { arm(0); }

  static void arm(unsigned Seconds) {
    itimerval Timer{{}, {Seconds, 0}};
    setitimer(ITIMER_VIRTUAL, &Timer, nullptr);
  }
};

// Observes one combiner run by lending the object a patched vtable.
struct Probe {
  static inline Probe *Active = nullptr;
  static constexpr size_t Header = 2; // offset-to-top and type info
  Tally &Totals;
  void **&VPtr, **Stock;
  SmallVector<void *, 32> Patched;
  unsigned Round = 0, LastRule = 0;
  bool ActionRan = false, TableFailed = false, Late = false;
  int64_t CombinesLeft;
  std::set<std::string> LastRules;
  int64_t Visits = 0, Attempts = 0, Combines = 0;
  Histogram Rules, LateRules;
  std::vector<int64_t> AttemptsById, CombinesByRound;

  Probe(Combiner &C, Tally &T)
      : Totals(T), VPtr(*reinterpret_cast<void ***>(&C)), Stock(VPtr),
        CombinesLeft(10000 + 20 * int64_t(C.MF.getInstructionCount())) {
    // tryCombineAll is the last virtual function.
    Patched.assign(Stock - Header,
                   Stock + slotOf(&Combiner::tryCombineAll) + 1);
    void **Slots = Patched.data() + Header;
    Slots[slotOf(&Combiner::tryCombineAll)] = (void *)visit;
    Slots[slotOf(&Combiner::testSimplePredicate)] = (void *)attempt;
    Slots[slotOf(&Combiner::runCustomAction)] = (void *)action;
    VPtr = Slots;
    Active = this;
  }
  ~Probe() {
    VPtr = Stock;
    Active = nullptr;
    Totals.Rounds += Round;
    Totals.Visits += Visits;
    Totals.Attempts += Attempts;
    Totals.Combines += Combines;
    for (auto &[Key, N] : Rules)
      Totals.Rules[Key] += N;
    Totals.LateFunctions += Late;
  }

  template <typename Member, typename... Args>
  bool callStock(Member Pointer, Args... Values) {
    return ((bool (*)(Args...))Stock[slotOf(Pointer)])(Values...);
  }

  // Stops a run that has used up its combines, naming the last 100 rules.
  void spend(const std::string &Rule, StringRef Function) {
    if (--CombinesLeft < 100)
      LastRules.insert(Rule);
    if (CombinesLeft)
      return;
    errs() << "combiner-oracle: " << Totals.Name << " does not settle on "
           << Function << ": " << join(LastRules, ", ") << '\n';
    exit(LoopStatus);
  }

  static void increment(std::vector<int64_t> &Counts, size_t Index) {
    Counts.resize(std::max(Counts.size(), Index + 1));
    ++Counts[Index];
  }

  // Every rule starts by asking whether it is enabled, with its ID + 1.
  static bool attempt(Combiner *C, unsigned Predicate) {
    if (Predicate - 1 == EndOfTable) {
      Active->TableFailed = true;
      return false;
    }
    Active->LastRule = Predicate - 1;
    ++Active->Attempts;
    increment(Active->AttemptsById, Active->LastRule);
    return Active->callStock(&Combiner::testSimplePredicate, C, Predicate);
  }

  static bool action(Combiner *C, unsigned ID, void *State, void *NewMIs) {
    return Active->ActionRan = Active->callStock(&Combiner::runCustomAction, C,
                                                 ID, State, NewMIs);
  }

  static bool visit(Combiner *C, MachineInstr *MI) {
    Probe &P = *Active;
    StringRef Opcode = opcodeName(*MI); // MI may not survive the visit.
    P.ActionRan = P.TableFailed = false;
    bool Changed = P.callStock(&Combiner::tryCombineAll, C, MI);
    ++P.Visits;
    std::string Rule = "-";
    if (Changed) {
      // The pre-legalizer passes try C++ combines after the rule table fails.
      bool InCpp = !P.ActionRan &&
                   (P.Totals.Name == "o0" || P.Totals.Name == "pre") &&
                   (Opcode.starts_with("G_MEM") || Opcode == "G_UADDO" ||
                    Opcode == "G_SHUFFLE_VECTOR");
      if (P.Totals.editsTable())
        InCpp = P.TableFailed;
      Rule = InCpp ? "cpp" : std::to_string(P.LastRule);
      std::string Key = Rule + " " + Opcode.str();
      P.spend(Key, C->MF.getName());
      ++P.Combines;
      ++P.Rules[Key];
      increment(P.CombinesByRound, P.Round - 1);
      if (P.Round > 1) {
        P.Late = true;
        ++P.LateRules[Key];
        ++P.Totals.LateRules[Key];
      }
    }
    if (Trace)
      *Trace << P.Round << ' ' << Opcode << ' ' << Rule << '\n';
    return Changed;
  }
};

json::Object toObject(const Histogram &Counts) {
  json::Object Result;
  for (auto &[Key, N] : Counts)
    Result[Key] = N;
  return Result;
}

void writeFunctionCounts(raw_ostream &OS, const Probe &P, StringRef Function) {
  OS << json::Value(json::Object{{"function", Function},
                                 {"pass", P.Totals.Name},
                                 {"rounds", P.Round},
                                 {"visits", P.Visits},
                                 {"rule_attempts", P.Attempts},
                                 {"combines", P.Combines},
                                 {"attempts", P.AttemptsById},
                                 {"combines_by_round", P.CombinesByRound},
                                 {"late_rules", toObject(P.LateRules)},
                                 {"rules", toObject(P.Rules)}})
     << '\n';
}

void writeReport(raw_ostream &OS) {
  json::Object Report;
  for (Tally &T : Passes) {
    if (!T.Functions)
      continue;
    json::Object Row{{"strategy", T.Used},
                     {"ns", T.Nanos},
                     {"functions", T.Functions},
                     {"instrs_in", T.In},
                     {"instrs_out", T.Out}};
    if (Count) {
      Row["rounds"] = T.Rounds;
      Row["visits"] = T.Visits;
      Row["rule_attempts"] = T.Attempts;
      Row["combines"] = T.Combines;
      Row["late_functions"] = T.LateFunctions;
      Row["opcodes"] = toObject(T.Opcodes);
      Row["rules"] = toObject(T.Rules);
      Row["late_rules"] = toObject(T.LateRules);
    }
    Report[T.Name] = std::move(Row);
  }
  OS << formatv("{0:2}\n", json::Value(std::move(Report)));
}

// Stands before or after a combiner, captures the function there, and carries
// out the plan.
class Gate : public MachineFunctionPass {
  static inline char ID;
  static inline bool IsSkipping = false;
  Tally &T;
  bool IsBefore;

  void enter(MachineFunction &MF) {
    Running = &T;
    if (is_contained(Current->Wanted.FallBack, MF.getName()))
      MF.getProperties().setFailedISel();
    T.Input.add(getAnalysis<MachineModuleInfoWrapperPass>().getMMI(), MF);
    if (!T.Uses.Path.empty())
      raw_string_ostream(T.Uses.Text)
          << json::Value{MF.getName(), unorderedUses(MF)} << '\n';
    auto &Planned = Current->Wanted.EditsByPass[T.Name.str()];
    auto Found = Planned.find(MF.getName().str());
    if (Found == Planned.end())
      return;
    // The table of an earlier pass points to instructions that may go.
    if (auto *CSE = getAnalysisIfAvailable<GISelCSEAnalysisWrapperPass>())
      CSE->releaseMemory();
    charge(Editing, MF.getFunction(), [&] {
      if (Error Problem = Current->Edit.apply(Found->second, MF))
        die("cannot edit " + MF.getName() + ": " +
            toString(std::move(Problem)));
    });
    // A combiner leaves such a function alone.
    MF.getProperties().setFailedISel();
    IsSkipping = true;
  }

  void leave(MachineFunction &MF) {
    if (std::exchange(IsSkipping, false))
      MF.getProperties().resetFailedISel();
    T.Result.add(getAnalysis<MachineModuleInfoWrapperPass>().getMMI(), MF);
  }

public:
  Gate(Tally &T, bool IsBefore)
      : MachineFunctionPass(ID), T(T), IsBefore(IsBefore) {}

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    IsBefore ? enter(MF) : leave(MF);
    return false;
  }
};

// Lends its vtable to each manager of function passes.
struct MeteredPasses : FPPassManager {
  bool runOnModule(Module &M) override {
    bool Changed = false;
    for (Function &F : M)
      if (!F.isDeclaration())
        charge(AllPasses, F, [&] { Changed |= runOnFunction(F); });
    return Changed;
  }
};

// LLVM's own pipeline, with gates at its combiners.
struct Pipeline : legacy::PassManager {
  void add(Pass *P) override {
    const PassInfo *Info = Pass::lookupPassInfo(P->getPassID());
    Tally *T = find_if(Passes, [&](Tally &T) {
      return Info && Info->getPassArgument() == T.Argument;
    });
    bool IsCombiner = T != std::end(Passes);
    if (IsCombiner)
      legacy::PassManager::add(new Gate(*T, true));
    // Adding an analysis that is there already deletes it.
    bool IsKept = !(Info && Info->isAnalysis());
    legacy::PassManager::add(P);
    if (IsCombiner)
      legacy::PassManager::add(new Gate(*T, false));
    if (Costs && IsKept && P->getPassKind() == PT_Function) {
      static auto *Model = new MeteredPasses;
      memcpy(
          static_cast<void *>(P->getResolver()->getPMDataManager().getAsPass()),
          static_cast<void *>(Model), sizeof(void *));
    }
  }
};

void writeCaptures(const Module &M) {
  std::string IR;
  raw_string_ostream OS(IR);
  for (Tally &T : Passes)
    for (const Capture *C : {&T.Input, &T.Result})
      if (auto File = create(C->Path)) {
        if (IR.empty())
          printMIR(OS, M);
        *File << IR << C->Text;
      }
  for (Tally &T : Passes)
    if (auto File = create(T.Uses.Path))
      *File << T.Uses.Text;
}

// Builds the pipeline of -run-pass: the named passes, then the MIR printer.
void addNamedPasses(legacy::PassManager &PM, TargetMachine &TM,
                    MachineModuleInfoWrapperPass *MMI, raw_ostream &OS) {
  TargetPassConfig *Config = TM.createPassConfig(PM);
  PM.add(Config);
  PM.add(MMI);
  for (const std::string &Name : RunPass) {
    if (Name == "none")
      continue;
    const PassInfo *Info = PassRegistry::getPassRegistry()->getPassInfo(Name);
    if (!Info || !Info->getNormalCtor())
      die("unknown pass '" + Name + "'");
    Config->addMachinePrePasses();
    PM.add(Info->createPass());
    Config->addMachinePostPasses("After " + Name);
  }
  Config->setInitialized();
  PM.add(createPrintMIRPass(OS));
  PM.add(createFreeMachineFunctionPass());
}

std::unique_ptr<TargetMachine> createMachine(StringRef ModuleTriple) {
  StringRef Name = MTriple.empty() ? ModuleTriple : StringRef(MTriple);
  Triple TT(Triple::normalize(Name));
  std::string Error;
  const Target *T = TargetRegistry::lookupTarget(TT, Error);
  if (!T)
    die("need an AArch64 triple (-mtriple): " + Error);
  std::optional<CodeGenOptLevel> Opt = CodeGenOpt::parseLevel(OptLevel);
  if (!Opt)
    die("bad -O level");
  TargetOptions Options = codegen::InitTargetOptionsFromCodeGenFlags(TT);
  Options.MCOptions.AsmVerbose = true;
  Options.MCOptions.PreserveAsmComments = true;
  Options.BinutilsVersion = TargetMachine::parseBinutilsVersion("");
  return std::unique_ptr<TargetMachine>(T->createTargetMachine(
      TT, codegen::getCPUStr(), codegen::getFeaturesStr(), Options,
      codegen::getExplicitRelocModel(), codegen::getExplicitCodeModel(), *Opt));
}

} // namespace

#define COMBINE "_ZN4llvm8Combiner20combineMachineInstrsEv"
#define ROUND                                                                  \
  "_ZN4llvm21RAIIDelegateInstallerC1ERNS_15MachineFunctionEPNS1_8DelegateE"
bool stockCombine(Combiner &) asm("__real_" COMBINE);
bool wrapCombine(Combiner &) asm("__wrap_" COMBINE);
void stockInstaller(void *, void *, void *) asm("__real_" ROUND);
void wrapInstaller(void *, void *, void *) asm("__wrap_" ROUND);

// The driver installs its delegate once per round, which counts the rounds.
void wrapInstaller(void *Self, void *MF, void *Delegate) {
  if (Probe::Active)
    ++Probe::Active->Round;
  stockInstaller(Self, MF, Delegate);
}

bool wrapCombine(Combiner &C) {
  Tally &T = *Running;
  CombinerInfo &Info = C.CInfo;
  Info.MaxIterations = T.MaxRounds.value_or(Info.MaxIterations);
  Info.EnableFullDCE = T.FullDCE.value_or(Info.EnableFullDCE);
  if (T.Observer) {
    // The constructor has already built an observer for LLVM's own level.
    Info.ObserverLvl = *T.Observer;
    C.WLObserver =
        Combiner::WorkListMaintainer::create(*T.Observer, C.WorkList, C.MRI);
  }
  if (T.Depth && C.VT)
    C.VT->MaxDepth = *T.Depth;
  if (!T.Functions++)
    T.Used =
        formatv("{0}:{1}:{2}", Info.MaxIterations,
                LevelNames[int(Info.ObserverLvl)], int(Info.EnableFullDCE));
  T.In += C.MF.getInstructionCount();

  prepare(C, T);

  std::optional<Probe> Counting;
  if (Count) {
    for (const MachineBasicBlock &MBB : C.MF)
      for (const MachineInstr &MI : MBB)
        ++T.Opcodes[opcodeName(MI).str()];
    if (Trace)
      *Trace << "# " << T.Name << ' ' << C.MF.getName() << '\n';
    Counting.emplace(C, T);
  }
  Watchdog Guard(T.Name, C.MF.getName());
  auto Start = std::chrono::steady_clock::now();
  bool Changed;
  charge(FirstDriver + (&T - Passes), C.MF.getFunction(), [&] {
    Changed = T.Filter.isBuilt() ? ScreenedDriver(C, T.Filter).run()
                                 : stockCombine(C);
  });
  T.Nanos +=
      (std::chrono::steady_clock::now() - Start) / std::chrono::nanoseconds(1);

  unsigned Size = C.MF.getInstructionCount();
  T.Out += Size;
  if (FunctionCounts && Counting)
    writeFunctionCounts(*FunctionCounts, *Counting, C.MF.getName());
  if (Digests)
    *Digests << T.Name << ' ' << format_hex_no_prefix(digest(C.MF), 16) << ' '
             << Size << ' ' << C.MF.getName() << '\n';
  return Changed;
}

// A module's first function pays for buffers that all the others reuse. In a
// sample it would stand for many, so an empty one, which has no slot, goes
// first.
void addWarmUp(Module &M) {
  auto Model = find_if(M, [](Function &F) { return !F.isDeclaration(); });
  if (Model == M.end())
    return;
  LLVMContext &Context = M.getContext();
  auto *F = Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                             GlobalValue::ExternalLinkage, "gisel-lab.warm-up");
  for (Attribute Own : Model->getAttributes().getFnAttrs())
    if (Own.isStringAttribute() || Own.hasAttribute(Attribute::OptimizeNone))
      F->addFnAttr(Own);
  ReturnInst::Create(Context, BasicBlock::Create(Context, "", F));
  M.getFunctionList().push_front(F);
}

void compile(StringRef Input) {
  // The module's triple selects the target, which supplies the data layout.
  std::unique_ptr<TargetMachine> TM;
  auto Layout = [&](StringRef TT, StringRef) -> std::optional<std::string> {
    TM = createMachine(TT);
    return TM->createDataLayout().getStringRepresentation();
  };
  std::string CPU = codegen::getCPUStr(), Features = codegen::getFeaturesStr();
  // Freeing a module takes longer than reading it.
  auto &Context = *new LLVMContext;
  SMDiagnostic Diagnostic;
  std::unique_ptr<MIRParser> MIR;
  std::unique_ptr<Module> M;
  if (Input.ends_with(".mir")) {
    MIR = createMIRParserFromFile(Input, Diagnostic, Context, [&](Function &F) {
      codegen::setFunctionAttributes(CPU, Features, F);
    });
    if (MIR)
      M = MIR->parseIRModule(Layout);
  } else if (RunPass.empty()) {
    M = parseIRFile(Input, Diagnostic, Context, ParserCallbacks(Layout));
  } else {
    die("-run-pass needs a .mir file");
  }
  if (!M)
    die("cannot read " + Input + ": " + Diagnostic.getMessage());
  if (!MTriple.empty())
    M->setTargetTriple(TM->getTargetTriple());
  if (auto Model = M->getCodeModel(); Model && !codegen::getExplicitCodeModel())
    TM->setCodeModel(*Model);
  if (Costs && !MIR)
    addWarmUp(*M);
  codegen::setFunctionAttributes(CPU, Features, *M);

  SmallVector<char, 0> Bytes;
  raw_svector_ostream Buffer(Bytes);
  auto &PM = *new Pipeline;
  PM.add(new TargetLibraryInfoWrapperPass(M->getTargetTriple()));
  PM.add(new RuntimeLibraryInfoWrapper(M->getTargetTriple(),
                                       TM->Options.ExceptionModel,
                                       TM->Options.FloatABIType));
  auto *MMI = new MachineModuleInfoWrapperPass(TM.get());
  if (!RunPass.empty())
    addNamedPasses(PM, *TM, MMI, Buffer);
  else if (TM->addPassesToEmitFile(PM, Buffer, nullptr, codegen::getFileType(),
                                   /*DisableVerify=*/true, MMI))
    die("cannot emit this file type");
  TM->getObjFileLowering()->Initialize(MMI->getMMI().getContext(), *TM);
  if (MIR && MIR->parseMachineFunctions(*M, MMI->getMMI()))
    exit(1);
  // A compile builds a subtarget once, and so no function is charged for it.
  for (Function &F : *M)
    if (Costs && !F.isDeclaration())
      TM->getSubtargetImpl(F);
  Numbering Numbers(*M, /*IsFinal=*/MIR != nullptr);
  PM.run(*M);
  if (Context.getDiagHandlerPtr()->HasErrors ||
      MMI->getMMI().getContext().hadError())
    exit(1);

  *create(Output) << Buffer.str();
  writeCaptures(*M);
  BuryPointer(std::move(M));
  BuryPointer(std::move(TM));
}

int main(int Argc, char **Argv) {
  InitLLVM Init(Argc, Argv);
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
  LLVMInitializeAArch64AsmParser();
  PassRegistry &Registry = *PassRegistry::getPassRegistry();
  initializeCore(Registry);
  initializeCodeGen(Registry);
  initializeResetMachineFunctionPass(Registry);
  initializeScalarOpts(Registry);
  initializeTransformUtils(Registry);
  cl::ParseCommandLineOptions(Argc, Argv, "GlobalISel combiner oracle\n");
  for_each(Strategies, parseStrategy);
  parseTables();
  parseCaptures(Captures, &Tally::Input);
  parseCaptures(ResultCaptures, &Tally::Result);
  parseCaptures(UseCaptures, &Tally::Uses);
  Trace = create(TraceFile);
  Digests = create(DigestFile);
  FunctionCounts = create(FunctionsFile);
  if (Trace || FunctionCounts)
    Count = true;

  if (Metered)
    Costs.emplace();
  if (Costs && !CounterFile.empty() && !Costs->openCounter())
    return NoCounterStatus;

  for (auto [Number, Input] : enumerate(Inputs)) {
    Job Next{Number < PlanFiles.size() ? readPlan(PlanFiles[Number]) : Plan(),
             {}};
    Current = &Next;
    compile(Input);
  }
  if (auto Counts = create(CounterFile); Counts && Costs)
    Costs->print(*Counts);
  if (auto Report = create(ReportFile))
    writeReport(*Report);
  Trace.reset();
  Digests.reset();
  FunctionCounts.reset();
}
