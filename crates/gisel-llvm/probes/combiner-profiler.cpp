// Runs one of LLVM 22's combiners under Callgrind, so that the profile tells
// the driver, the match table and each rule apart. See docs/cost-model.md.
//
// The combiner borrows a vtable whose entries pass through functions named
// profile::*. Their own instructions are known, and are taken out again.
// Reading MIR costs more than combining it, so it is done once, before
// instrumentation starts, and each variant runs in a fork.
#include "table.h"
#include "vtable.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/CodeGen/GlobalISel/Combiner.h"
#include "llvm/CodeGen/GlobalISel/GISelValueTracking.h"
#include "llvm/CodeGen/MIRParser/MIRParser.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/InitializePasses.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/PassInfo.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetLoweringObjectFile.h"
#include "llvm/Target/TargetMachine.h"
#include <bitset>
#include <list>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

using namespace llvm;
using Level = CombinerInfo::ObserverLevel;

// LLVM keeps this class out of its headers; only its factory is needed here.
class llvm::Combiner::WorkListMaintainer : public GISelChangeObserver {
public:
  static std::unique_ptr<WorkListMaintainer> create(Level, WorkListTy &,
                                                    MachineRegisterInfo &);
};

#define MEASURED __attribute__((noinline, disable_tail_calls))
#define COMBINE "_ZN4llvm8Combiner20combineMachineInstrsEv"
bool stockCombine(Combiner &) asm("__real_" COMBINE);
bool wrapCombine(Combiner &) asm("__wrap_" COMBINE);

namespace {

codegen::RegisterCodeGenFlags CodeGenFlags;
cl::list<std::string> Inputs(cl::Positional, cl::desc("<.mir>..."));
cl::opt<char> OptLevel("O", cl::Prefix, cl::init('2'), cl::desc("0 to 3"));
cl::opt<std::string> MTriple("mtriple", cl::desc("Target triple"));
cl::opt<std::string> RunPass("run-pass", cl::desc("The combiner"));
cl::list<std::string> Variants("variant",
                               cl::desc("The oracle's flags, a line each"));

[[noreturn]] void die(const Twine &Message) {
  errs() << "combiner-profiler: " << Message << '\n';
  _exit(1);
}

constexpr unsigned MaxRules = 320;
std::bitset<1 << 16> Roots;
unsigned MaxRounds, LastRule;
Level Observer;
bool Sweeps, MeasuresOperations;
std::optional<unsigned> Depth;
EditedTable Table;

// Serves for each patched entry: all take up to four words.
using Entry = bool (*)(void *, uintptr_t, void *, void *);
Entry StockVisit, StockAttempt, StockPredicate, StockAction;

} // namespace

namespace profile {

// Not static, so that no two are merged.
template <unsigned ID>
MEASURED bool rule(void *C, uintptr_t A, void *B, void *D, Entry Callee) {
  return Callee(C, A, B, D);
}

template <unsigned... IDs>
constexpr auto ruleTable(std::integer_sequence<unsigned, IDs...>) {
  return std::array{&rule<IDs>...};
}
constexpr auto Rules =
    ruleTable(std::make_integer_sequence<unsigned, MaxRules>());

// Every rule starts by asking whether it is enabled, with its ID + 1.
MEASURED bool attempt(void *C, uintptr_t Predicate, void *, void *) {
  LastRule = (Predicate - 1) % MaxRules;
  return StockAttempt(C, Predicate, nullptr, nullptr);
}

MEASURED bool predicate(void *C, uintptr_t ID, void *MI, void *State) {
  return Rules[LastRule](C, ID, MI, State, StockPredicate);
}

MEASURED bool action(void *C, uintptr_t ID, void *State, void *NewMIs) {
  return Rules[LastRule](C, ID, State, NewMIs, StockAction);
}

MEASURED bool visitWithoutRules(void *C, uintptr_t MI) {
  return StockVisit(C, MI, nullptr, nullptr);
}

MEASURED bool visitWithRules(void *C, uintptr_t MI) {
  return StockVisit(C, MI, nullptr, nullptr);
}

MEASURED bool visit(void *C, uintptr_t MI, void *, void *) {
  return Roots[reinterpret_cast<MachineInstr *>(MI)->getOpcode()]
             ? visitWithRules(C, MI)
             : visitWithoutRules(C, MI);
}

MEASURED bool driver(Combiner &C) { return stockCombine(C); }

} // namespace profile

// What a screen or a tracker would be built from. The caller's loop is not
// counted, and the call is.
namespace operation {

using Readers = DenseMap<const MachineInstr *, SmallVector<MachineInstr *, 2>>;

MEASURED bool opcodeTest(const MachineInstr &MI) {
  return Roots[MI.getOpcode()];
}

MEASURED bool operandTest(const MachineInstr &MI, unsigned Index,
                          const MachineRegisterInfo &MRI) {
  return opcodeTest(*MRI.getVRegDef(MI.getOperand(Index).getReg()));
}

MEASURED void mapInsertion(Readers &Map, const MachineInstr *Read,
                           MachineInstr *Reader) {
  Map[Read].push_back(Reader);
}

// Half of these find nothing and half add an entry, in a cache that holds a
// few.
MEASURED void cacheAccess(SmallDenseMap<Register, KnownBits, 16> &Cache,
                          Register Key, bool Adds) {
  if (Adds)
    Cache[Key] = KnownBits(32);
  else if (Cache.find(Key) == Cache.end() && Cache.size() > 3)
    Cache.clear();
}

// Counts as one call for each instruction: see queued().
MEASURED void queue(ArrayRef<MachineInstr *> Instructions) {
  Combiner::WorkListTy List;
  for (MachineInstr *MI : Instructions)
    List.deferred_insert(MI);
  List.finalize();
  while (!List.empty())
    List.pop_back_val();
}

MEASURED void queued() { asm volatile(""); }

void measureOn(MachineFunction &MF) {
  const MachineRegisterInfo &MRI = MF.getRegInfo();
  std::vector<MachineInstr *> Instructions;
  Readers Map;
  SmallDenseMap<Register, KnownBits, 16> Cache;
  volatile bool Kept;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB) {
      Instructions.push_back(&MI);
      queued();
      for (const MachineOperand &MO : MI.explicit_uses())
        if (MO.isReg() && MO.getReg().isVirtual())
          if (const MachineInstr *Def = MRI.getVRegDef(MO.getReg())) {
            Kept = operandTest(MI, MO.getOperandNo(), MRI);
            mapInsertion(Map, Def, &MI);
            cacheAccess(Cache, MO.getReg(), false);
            cacheAccess(Cache, MO.getReg(), true);
          }
    }
  queue(Instructions);
}

} // namespace operation

bool wrapCombine(Combiner &C) {
  if (MeasuresOperations) {
    operation::measureOn(C.MF);
    return false;
  }
  C.CInfo.MaxIterations = MaxRounds;
  C.CInfo.EnableFullDCE = Sweeps;
  C.CInfo.ObserverLvl = Observer;
  C.WLObserver =
      Combiner::WorkListMaintainer::create(Observer, C.WorkList, C.MRI);
  if (Depth && C.VT)
    C.VT->MaxDepth = *Depth;
  if (Table.isWanted()) {
    auto Filled = find_if(C.MF, [](auto &MBB) { return !MBB.empty(); });
    if (!Table.isBuilt() && Filled != C.MF.end())
      Table.build(C, Filled->front(), false);
    if (Table.isBuilt())
      Table.install(C);
  }

  // The vtable has two words before its slots, and tryCombineAll comes last.
  void **&VPtr = *reinterpret_cast<void ***>(&C);
  void **Stock = VPtr;
  SmallVector<void *, 32> Patched(Stock - 2,
                                  Stock + slotOf(&Combiner::tryCombineAll) + 1);
  auto Patch = [&](auto Member, Entry New) {
    return (Entry)std::exchange(Patched[2 + slotOf(Member)], (void *)New);
  };
  StockVisit = Patch(&Combiner::tryCombineAll, profile::visit);
  StockAttempt = Patch(&Combiner::testSimplePredicate, profile::attempt);
  StockPredicate = Patch(&Combiner::testMIPredicate_MI, profile::predicate);
  StockAction = Patch(&Combiner::runCustomAction, profile::action);
  VPtr = Patched.data() + 2;
  bool Changed = profile::driver(C);
  VPtr = Stock;
  return Changed;
}

namespace {

struct File {
  LLVMContext Context;
  std::unique_ptr<TargetMachine> TM;
  std::unique_ptr<Module> M;
  MachineModuleInfoWrapperPass *MMI;

  explicit File(StringRef Path) {
    SMDiagnostic Diagnostic;
    auto MIR = createMIRParserFromFile(Path, Diagnostic, Context);
    if (MIR)
      M = MIR->parseIRModule([&](StringRef TT, StringRef) {
        createMachine(MTriple.empty() ? TT : StringRef(MTriple));
        return std::optional(TM->createDataLayout().getStringRepresentation());
      });
    if (!M)
      die("cannot read " + Path + ": " + Diagnostic.getMessage());
    M->setTargetTriple(TM->getTargetTriple());
    codegen::setFunctionAttributes(codegen::getCPUStr(),
                                   codegen::getFeaturesStr(), *M);
    MMI = new MachineModuleInfoWrapperPass(TM.get());
    TM->getObjFileLowering()->Initialize(MMI->getMMI().getContext(), *TM);
    if (MIR->parseMachineFunctions(*M, MMI->getMMI()))
      die("cannot read " + Path);
  }

  void createMachine(StringRef Name) {
    Triple TT(Triple::normalize(Name));
    std::string Error;
    const Target *T = TargetRegistry::lookupTarget(TT, Error);
    if (!T)
      die("need an AArch64 triple: " + Error);
    std::optional<CodeGenOptLevel> Opt = CodeGenOpt::parseLevel(OptLevel);
    if (!Opt)
      die("bad -O level");
    TM.reset(T->createTargetMachine(
        TT, codegen::getCPUStr(), codegen::getFeaturesStr(),
        codegen::InitTargetOptionsFromCodeGenFlags(TT),
        codegen::getExplicitRelocModel(), codegen::getExplicitCodeModel(),
        *Opt));
  }

  // The process ends soon after, so nothing is freed.
  void combine() {
    auto *PM = new legacy::PassManager;
    TargetPassConfig *Config = TM->createPassConfig(*PM);
    PM->add(Config);
    PM->add(MMI);
    PM->add(
        PassRegistry::getPassRegistry()->getPassInfo(RunPass)->createPass());
    Config->setInitialized();
    PM->run(*M);
  }
};

// Each flag is about the one pass that runs, so its key is passed over.
void choose(StringRef Flag, const MCInstrInfo &Opcodes) {
  auto [Name, Value] = Flag.drop_front().split('=');
  SmallVector<StringRef> Field;
  Value.split(Field, ':');
  if (Name == "strategy" && Field.size() == 4 &&
      !Field[1].getAsInteger(10, MaxRounds)) {
    Observer = Field[2] == "basic" ? Level::Basic
               : Field[2] == "dce" ? Level::DCE
                                   : Level::SinglePass;
    Sweeps = Field[3] == "1";
  } else if (Name == "order" && Field.size() == 3) {
    Table.order(Field[1], Field[2]);
  } else if (Name == "roots") {
    StringSet<> Names(llvm::from_range, split(Value, ','));
    for (unsigned Opcode = 0; Opcode < Opcodes.getNumOpcodes(); ++Opcode)
      Roots[Opcode] = Names.contains(Opcodes.getName(Opcode));
  } else if (Name == "rules") {
    Table.load(Value.split('=').second.str());
  } else if (Name.ends_with("-disable-rule")) {
    for (StringRef Rule : split(Value, ','))
      cl::getRegisteredOptions()[Name]->addOccurrence(0, Name, Rule);
  } else if (Name != "known-bits-depth" ||
             Field.back().getAsInteger(10, Depth.emplace())) {
    die("bad flag '" + Flag + "'");
  }
}

} // namespace

int main(int Argc, char **Argv) {
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  initializeCore(*PassRegistry::getPassRegistry());
  initializeCodeGen(*PassRegistry::getPassRegistry());
  cl::ParseCommandLineOptions(Argc, Argv, "GlobalISel combiner profiler\n");
  std::list<File> Files(Inputs.begin(), Inputs.end());

  // The operations get a run of their own, since the heap that they leave would
  // make a variant dearer. It goes last, with the first variant's flags.
  for (size_t Number = 0; Number <= Variants.size(); ++Number) {
    StringRef Variant = Variants[Number % Variants.size()];
    if (!fork()) {
      for (StringRef Flag : split(Variant, '\n'))
        choose(Flag, *Files.front().TM->getMCInstrInfo());
      MeasuresOperations = Number == Variants.size();
      CALLGRIND_START_INSTRUMENTATION;
      for (auto [FileNumber, F] : enumerate(Files)) {
        F.combine();
        CALLGRIND_DUMP_STATS_AT(
            (utostr(Number) + " " + utostr(FileNumber)).c_str());
      }
      _exit(0);
    }
    int Status;
    if (wait(&Status) < 0 || Status)
      die("variant '" + Variant + "' failed");
  }
  _exit(0);
}
