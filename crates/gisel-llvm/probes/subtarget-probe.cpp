// Watches AArch64TargetMachine::getSubtargetImpl(F) in a stock clang, llc or
// opt, as a pass plugin or through LD_PRELOAD. See docs/subtargets.md.
//
//   SUBTARGET_PROBE_TRACE=file    record every query
//   SUBTARGET_PROBE_BITCODE=file  as a plugin, keep the back end's input
//   SUBTARGET_PROBE_TABLES=file   dump the CPU and feature tables
//   SUBTARGET_PROBE_CACHE=last-hit|three-level|attr-map|best
//                                 put a cache design in front of the real one
//   SUBTARGET_PROBE_CACHE=compare run four designs on each query, to profile
//   SUBTARGET_PROBE_CONTEXTS=file count each design's stale answers
//
// Needs a single-threaded compile.

#include "vtable.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueMap.h"
#include "llvm/IR/ValueSymbolTable.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/AArch64TargetParser.h"
#include "llvm/Transforms/Utils/InstructionNamer.h"

#include <cstring>
#include <dlfcn.h>
#include <map>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

namespace {

using Subtarget = const TargetSubtargetInfo *;
using Query = Subtarget (*)(const TargetMachine *, const Function &);

Query Real;  // LLVM's own function.
Query Inner; // What the recorder calls: Real or a cache in front of it.

[[noreturn]] void die(const Twine &Why) {
  errs() << "subtarget-probe: " << Why << '\n';
  _exit(2);
}

raw_fd_ostream *create(const char *Path) {
  std::error_code EC;
  auto *OS = new raw_fd_ostream(Path, EC);
  if (EC)
    die(Twine(Path) + ": " + EC.message());
  return OS;
}

std::string quote(StringRef S) {
  std::string Text;
  raw_string_ostream OS(Text);
  printEscapedString(S, OS);
  return '"' + Text + '"';
}

// The set bits as a quoted, comma-separated, sorted list of feature names.
std::string names(const MCSubtargetInfo &STI, const FeatureBitset &Bits) {
  SmallVector<StringRef> Names;
  for (const SubtargetFeatureKV &KV : STI.getAllProcessorFeatures())
    if (Bits.test(KV.Value))
      Names.push_back(KV.Key);
  return quote(join(Names, ","));
}

void dumpTables(const MCSubtargetInfo &STI, const char *Path) {
  std::unique_ptr<raw_fd_ostream> OS(create(Path));
  *OS << "subtarget-tables 1\nllvm " LLVM_VERSION_STRING "\n";
  for (const SubtargetFeatureKV &KV : STI.getAllProcessorFeatures())
    *OS << "feature " << KV.Key << ' ' << KV.Value << ' '
        << names(STI, KV.Implies.getAsBitset()) << '\n';
  for (const SubtargetSubTypeKV &KV : STI.getAllProcessorDescriptions())
    *OS << "cpu " << KV.Key << ' ' << names(STI, KV.Implies.getAsBitset())
        << ' ' << names(STI, KV.TuneImplies.getAsBitset()) << '\n';
  for (const AArch64::Alias &A : AArch64::CpuAliases)
    *OS << "alias " << A.AltName << ' ' << A.Name << '\n';
}

// State of the emulated caches. It belongs to the newest target machine.
const TargetMachine *Newest;
AttributeSet LastAttrs;
Subtarget LastSubtarget;
DenseMap<AttributeSet, Subtarget> ByAttrs;

// The design of PR 222637: one entry, keyed by the whole attribute set.
[[gnu::noinline]] Subtarget lastHit(const TargetMachine *TM,
                                    const Function &F) {
  AttributeSet Attrs = F.getAttributes().getFnAttrs();
  if (LastSubtarget && Attrs == LastAttrs)
    return LastSubtarget;
  LastAttrs = Attrs;
  return LastSubtarget = Real(TM, F);
}

// Upstream's present design: the last query's set and module, then the
// attributes that decide a subtarget, then the key.
class ThreeLevel {
  using Deciding = std::array<Attribute, 8>;

  AttributeSet LastSet;
  const Module *LastModule = nullptr;
  Deciding LastDeciding;
  Subtarget Last = nullptr;

  [[gnu::noinline]] Subtarget
  byAttributes(const TargetMachine *TM, const Function &F, AttributeSet Set) {
    Deciding Now{Set.getAttribute(Attribute::MinSize),
                 Set.getAttribute(Attribute::VScaleRange),
                 Set.getAttribute("target-cpu"),
                 Set.getAttribute("tune-cpu"),
                 Set.getAttribute("target-features"),
                 Set.getAttribute("aarch64_pstate_sm_enabled"),
                 Set.getAttribute("aarch64_pstate_sm_body"),
                 Set.getAttribute("aarch64_pstate_sm_compatible")};
    if (!Last || F.getParent() != LastModule || Now != LastDeciding) {
      Last = byKey(TM, F);
      LastModule = F.getParent();
      LastDeciding = Now;
    }
    LastSet = Set;
    return Last;
  }

  // LLVM 22 fetches the attributes again, which upstream need not.
  [[gnu::noinline]] static Subtarget byKey(const TargetMachine *TM,
                                           const Function &F) {
    return Real(TM, F);
  }

public:
  Subtarget lookup(const TargetMachine *TM, const Function &F) {
    AttributeSet Set = F.getAttributes().getFnAttrs();
    if (Last && Set == LastSet && F.getParent() == LastModule)
      return Last;
    return byAttributes(TM, F, Set);
  }
};

ThreeLevel ThreeLevelCache;

[[gnu::noinline]] Subtarget threeLevel(const TargetMachine *TM,
                                       const Function &F) {
  return ThreeLevelCache.lookup(TM, F);
}

StringRef stringOr(const Function &F, StringRef Name, StringRef Default) {
  Attribute A = F.getFnAttribute(Name);
  return A.isValid() ? A.getValueAsString() : Default;
}

// Extra commas make LLVM's key new without changing the features, which forces
// a construction.
Subtarget askWithCommas(const TargetMachine *TM, const Function &F,
                        size_t Commas) {
  std::string Padded(
      stringOr(F, "target-features", TM->getTargetFeatureString()));
  Padded.append(Commas, ',');
  std::unique_ptr<Function> Twin(
      Function::Create(F.getFunctionType(), GlobalValue::ExternalLinkage, 0));
  Twin->setAttributes(F.getAttributes());
  Twin->addFnAttr("target-features", Padded);
  return Real(TM, *Twin);
}

// The design that PR 222637 rejects: one subtarget per attribute set.
Subtarget attrMap(const TargetMachine *TM, const Function &F) {
  Subtarget &ST = ByAttrs[F.getAttributes().getFnAttrs()];
  if (!ST)
    ST = askWithCommas(TM, F, ByAttrs.size() - 1);
  return ST;
}

// Applies a feature string as LLVM does, but visits only the bits that change.
// LLVM's own parser scans the whole table for each implied feature.
class FeatureParser {
  const MCSubtargetInfo &STI;
  std::array<const SubtargetFeatureKV *, MAX_SUBTARGET_FEATURES> ByBit;

  template <typename Visit>
  static void forEach(const FeatureBitset &Set, Visit Each) {
    std::array<uint64_t, MAX_SUBTARGET_WORDS> Words;
    memcpy(Words.data(), &Set, sizeof Words);
    for (unsigned I = 0; I < Words.size(); ++I)
      for (uint64_t Word = Words[I]; Word; Word &= Word - 1)
        Each(I * 64 + countr_zero(Word));
  }

  template <typename KV> static const KV *find(ArrayRef<KV> All, StringRef N) {
    const KV *It = lower_bound(All, N);
    return It != All.end() && N == It->Key ? It : nullptr;
  }

  // Bits always holds all that its members imply, so both walks can stop early.
  void enable(FeatureBitset &Bits, const FeatureBitset &Added) const {
    forEach(Added, [&](unsigned Bit) {
      if (!Bits.test(Bit))
        enable(Bits.set(Bit), ByBit[Bit]->Implies.getAsBitset());
    });
  }

  void disable(FeatureBitset &Bits, unsigned Bit) const {
    if (Bits.test(Bit))
      forEach(Bits.reset(Bit), [&](unsigned Other) {
        if (ByBit[Other]->Implies.getAsBitset().test(Bit))
          disable(Bits, Other);
      });
  }

public:
  explicit FeatureParser(const MCSubtargetInfo &STI) : STI(STI) {
    for (const SubtargetFeatureKV &KV : STI.getAllProcessorFeatures())
      ByBit[KV.Value] = &KV;
  }

  FeatureBitset parse(StringRef CPU, StringRef Tune, StringRef Flags) const {
    FeatureBitset Bits;
    if (const auto *KV = find(STI.getAllProcessorDescriptions(), CPU))
      enable(Bits, KV->Implies.getAsBitset());
    if (const auto *KV = find(STI.getAllProcessorDescriptions(), Tune))
      enable(Bits, KV->TuneImplies.getAsBitset());
    for (StringRef Flag : split(Flags, ',')) {
      bool On = Flag.consume_front("+");
      if (!On)
        Flag.consume_front("-");
      const auto *KV = find(STI.getAllProcessorFeatures(), Flag);
      if (KV && On)
        enable(Bits, {KV->Value});
      else if (KV)
        disable(Bits, KV->Value);
    }
    return Bits;
  }
};

// The lab's `best`. See docs/findings.md.
class Best {
  // vscale_range, streaming, streaming-compatible and minsize. LLVM's four
  // options are the same for every query, and so are left out.
  using Modes = std::tuple<uint64_t, bool, bool, bool>;

  // The subtargets that have the same CPUs and modes.
  struct Family {
    StringMap<Subtarget> BySpelling;
    SmallVector<Subtarget, 2> Members;
  };

  // A handle to a constant hears when its context dies, and with it the
  // addresses of attribute sets. A hit pays nothing for this.
  struct Watch final : CallbackVH {
    Best &Owner;
    Watch(Best &Owner, LLVMContext &Context)
        : CallbackVH(PoisonValue::get(Type::getInt1Ty(Context))), Owner(Owner) {
    }
    void deleted() override {
      Owner.Last = nullptr;
      Owner.BySet.clear();
      Owner.Watches.erase(&getValPtr()->getContext());
    }
  };

  AttributeSet LastSet;
  Subtarget Last = nullptr;
  SmallDenseMap<AttributeSet, Subtarget, 16> BySet;
  std::map<std::tuple<Modes, std::string, std::string>, Family> Families;
  SmallPtrSet<Subtarget, 4> Built;
  std::map<LLVMContext *, Watch> Watches;
  std::optional<FeatureParser> Parser;

  [[gnu::noinline]] Subtarget bySet(const TargetMachine *TM, const Function &F,
                                    AttributeSet Attrs) {
    LastSet = Attrs;
    Last = BySet.lookup(Attrs);
    if (!Last)
      Last = bySpelling(TM, F);
    return Last;
  }

  [[gnu::noinline]] Subtarget bySpelling(const TargetMachine *TM,
                                         const Function &F) {
    Watches.try_emplace(&F.getContext(), *this, F.getContext());
    StringRef CPU = stringOr(F, "target-cpu", TM->getTargetCPU());
    StringRef Tune = stringOr(F, "tune-cpu", "");
    CPU = CPU.empty() ? "generic" : AArch64::resolveCPUAlias(CPU);
    Tune = Tune.empty() ? CPU : AArch64::resolveCPUAlias(Tune);
    StringRef Flags =
        stringOr(F, "target-features", TM->getTargetFeatureString());
    Attribute Range = F.getFnAttribute(Attribute::VScaleRange);
    Modes M{Range.isValid() ? Range.getValueAsInt() : 0,
            F.hasFnAttribute("aarch64_pstate_sm_enabled") ||
                F.hasFnAttribute("aarch64_pstate_sm_body"),
            F.hasFnAttribute("aarch64_pstate_sm_compatible"), F.hasMinSize()};
    Family &Kin = Families[{M, CPU.str(), Tune.str()}];
    Subtarget &ST = Kin.BySpelling[Flags];
    // A family's first member has nothing to share, and so needs no parse.
    if (!ST && !Kin.Members.empty())
      ST = byMeaning(TM, Kin, CPU, Tune, Flags);
    if (!ST)
      ST = Kin.Members.emplace_back(build(TM, F));
    return BySet[LastSet] = ST;
  }

  [[gnu::noinline]] Subtarget byMeaning(const TargetMachine *TM,
                                        const Family &Kin, StringRef CPU,
                                        StringRef Tune, StringRef Flags) {
    if (!Parser)
      Parser.emplace(*TM->getMCSubtargetInfo());
    FeatureBitset Bits = Parser->parse(CPU, Tune, Flags);
    for (Subtarget Member : Kin.Members)
      if (Member->getFeatureBits() == Bits)
        return Member;
    return nullptr;
  }

  // Only LLVM's cache can construct. An old answer means that its key collided.
  [[gnu::noinline]] Subtarget build(const TargetMachine *TM,
                                    const Function &F) {
    Subtarget ST = Real(TM, F);
    for (size_t Commas = 1; !Built.insert(ST).second; ++Commas)
      ST = askWithCommas(TM, F, Commas);
    return ST;
  }

public:
  Subtarget lookup(const TargetMachine *TM, const Function &F) {
    AttributeSet Attrs = F.getAttributes().getFnAttrs();
    return Last && Attrs == LastSet ? Last : bySet(TM, F, Attrs);
  }
};

// It stays allocated, since a context can outlive its target machine.
Best *BestCache;

[[gnu::noinline]] Subtarget best(const TargetMachine *TM, const Function &F) {
  return BestCache->lookup(TM, F);
}

[[gnu::noinline]] Subtarget keyed(const TargetMachine *TM, const Function &F) {
  return Real(TM, F);
}

// Asks each design, so that one profile prices them all on the same queries.
// LLVM is asked first, which leaves no construction for a design to pay for.
Subtarget compare(const TargetMachine *TM, const Function &F) {
  Subtarget Expected = Real(TM, F);
  Subtarget Answer = best(TM, F);
  if (keyed(TM, F) != Expected || lastHit(TM, F) != Expected ||
      threeLevel(TM, F) != Expected ||
      Answer->getFeatureBits() != Expected->getFeatureBits())
    die("the designs disagree about " + F.getName());
  return Answer;
}

void emptyCaches() {
  LastSubtarget = nullptr;
  ThreeLevelCache = {};
  ByAttrs.clear();
  BestCache = new Best;
}

enum class Place : uint8_t { OwnAddress, Heap, SameAddress };

// As in a JIT, one target machine serves 100 modules, each in a context that
// then dies. Two CPUs take turns.
unsigned staleAnswers(const TargetMachine &TM, Query Design, Place Where) {
  emptyCaches();
  std::vector<std::optional<Module>> Slots(100);
  unsigned Stale = 0;
  for (unsigned I = 0; I < Slots.size(); ++I) {
    auto Context = std::make_unique<LLVMContext>();
    auto OnHeap = Where == Place::Heap ? std::make_unique<Module>("m", *Context)
                                       : nullptr;
    auto &Slot = Slots[Where == Place::OwnAddress ? I : 0];
    Module &M = OnHeap ? *OnHeap : Slot.emplace("m", *Context);
    Function *F =
        Function::Create(FunctionType::get(Type::getVoidTy(*Context), false),
                         GlobalValue::ExternalLinkage, "f", M);
    F->addFnAttr("target-cpu", I % 2 ? "cortex-a53" : "cortex-a76");
    Stale += Design(&TM, *F)->getCPU() != Real(&TM, *F)->getCPU();
    Slot.reset();
  }
  return Stale;
}

// A line for each design, with its wrong answers for each place of the modules.
void reportStaleAnswers(const TargetMachine &TM, const char *Path) {
  std::unique_ptr<raw_fd_ostream> OS(create(Path));
  for (auto [Name, Design] : {std::pair<StringRef, Query>{"two-level", lastHit},
                              {"three-level", threeLevel},
                              {"best", best}}) {
    *OS << Name;
    for (Place Where : {Place::OwnAddress, Place::Heap, Place::SameAddress})
      *OS << ' ' << staleAnswers(TM, Design, Where);
    *OS << '\n';
  }
}

// Writes the section of the trace that belongs to one target machine.
class Recorder {
  struct Seen {
    unsigned Number, AttrsId;
    AttributeSet Attrs;
  };
  struct Config : ValueMapConfig<const Function *> {
    enum { FollowRAUW = false };
  };
  // Entries die with their function, so a reused address gets a new number.
  ValueMap<const Function *, Seen, Config> Functions;
  StringMap<unsigned> AttrsIds;
  DenseMap<Subtarget, unsigned> SubtargetIds;
  unsigned NextFunction = 0;
  std::array<unsigned, 3> Run{}; // Function, attribute set, subtarget.
  uint64_t RunLength = 0;
  raw_ostream &OS;

  template <typename T> void option(StringRef Name) {
    if (cl::Option *O = cl::getRegisteredOptions().lookup(Name))
      OS << "option " << Name << ' '
         << unsigned(static_cast<cl::opt<T> *>(O)->getValue()) << '\n';
  }

  unsigned attrsId(AttributeSet Attrs) {
    auto [It, New] = AttrsIds.try_emplace(Attrs.getAsString(), AttrsIds.size());
    if (New) {
      endRun();
      OS << "attrs " << It->second << ' ' << It->first() << '\n';
    }
    return It->second;
  }

  unsigned subtargetId(Subtarget ST) {
    auto [It, New] = SubtargetIds.try_emplace(ST, SubtargetIds.size());
    if (New) {
      endRun();
      OS << "subtarget " << It->second << ' ' << quote(ST->getCPU()) << ' '
         << quote(ST->getTuneCPU()) << ' ' << quote(ST->getFeatureString())
         << ' ' << names(*ST, ST->getFeatureBits()) << '\n';
    }
    return It->second;
  }

public:
  Recorder(raw_ostream &OS, const TargetMachine &TM) : OS(OS) {
    OS << "machine " << quote(TM.getTargetTriple().str()) << ' '
       << quote(TM.getTargetCPU()) << ' ' << quote(TM.getTargetFeatureString())
       << '\n';
    option<unsigned>("aarch64-sve-vector-bits-min");
    option<unsigned>("aarch64-sve-vector-bits-max");
    option<bool>("force-streaming");
    option<bool>("force-streaming-compatible");
  }

  void record(const Function &F, Subtarget ST) {
    AttributeSet Attrs = F.getAttributes().getFnAttrs();
    bool New = !Functions.count(&F);
    Seen &S = Functions[&F];
    if (New || S.Attrs != Attrs)
      S = {New ? NextFunction++ : S.Number, attrsId(Attrs), Attrs};
    std::array<unsigned, 3> This{S.Number, S.AttrsId, subtargetId(ST)};
    if (This != Run)
      endRun();
    Run = This;
    ++RunLength;
  }

  void endRun() {
    if (RunLength)
      OS << "q " << Run[0] << ' ' << Run[1] << ' ' << Run[2] << ' ' << RunLength
         << '\n';
    RunLength = 0;
  }
};

// Both stay allocated: clang exits without destroying its LLVMContext.
raw_fd_ostream *Trace;
Recorder *Current;

Subtarget recordQuery(const TargetMachine *TM, const Function &F) {
  if (TM != Newest)
    die("two target machines are in use at once");
  Subtarget ST = Inner(TM, F);
  Current->record(F, ST);
  return ST;
}

void beginSection(const TargetMachine &TM, const char *Path) {
  if (Current) {
    Current->endRun();
  } else {
    Trace = create(Path);
    *Trace << "subtarget-trace 1\nllvm " LLVM_VERSION_STRING "\n";
    atexit([] {
      Current->endRun();
      *Trace << "end\n";
      Trace->flush();
    });
  }
  Current = new Recorder(*Trace, TM);
}

Query *querySlot(const TargetMachine &TM) {
  Query *VTable;
  memcpy(static_cast<void *>(&VTable), static_cast<const void *>(&TM),
         sizeof VTable);
  return VTable + slotOf(&TargetMachine::getSubtargetImpl);
}

void attach(const TargetMachine &TM) {
  Query *Slot = querySlot(TM);
  if (!Real)
    Real = *Slot;
  Newest = &TM;
  if (const char *Path = getenv("SUBTARGET_PROBE_CONTEXTS"))
    reportStaleAnswers(TM, Path);
  emptyCaches();

  StringRef Cache = getenv("SUBTARGET_PROBE_CACHE");
  Inner = Cache.empty()            ? Real
          : Cache == "last-hit"    ? lastHit
          : Cache == "three-level" ? threeLevel
          : Cache == "attr-map"    ? attrMap
          : Cache == "best"        ? best
          : Cache == "compare"     ? compare
                                   : nullptr;
  if (!Inner)
    die("unknown cache design '" + Cache + "'");
  if (const char *Path = getenv("SUBTARGET_PROBE_TABLES"))
    dumpTables(*TM.getMCSubtargetInfo(), Path);
  if (const char *Path = getenv("SUBTARGET_PROBE_TRACE"))
    beginSection(TM, Path);

  uintptr_t Page =
      reinterpret_cast<uintptr_t>(Slot) & -uintptr_t(getpagesize());
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a page starts at a rounded
  // address
  if (mprotect(reinterpret_cast<void *>(Page), 1, PROT_READ | PROT_WRITE))
    die("cannot write the vtable");
  *Slot = Current ? recordQuery : Inner;
}

std::map<const Target *, Target::TargetMachineCtorTy> RealFactories;

TargetMachine *createMachine(const Target &T, const Triple &TT, StringRef CPU,
                             StringRef FS, const TargetOptions &Options,
                             std::optional<Reloc::Model> RM,
                             std::optional<CodeModel::Model> CM,
                             CodeGenOptLevel OL, bool JIT) {
  TargetMachine *TM =
      RealFactories[&T](T, TT, CPU, FS, Options, RM, CM, OL, JIT);
  attach(*TM);
  return TM;
}

// An explicit instantiation may name private members.
Target::TargetMachineCtorTy &factoryOf(Target &);
std::unique_ptr<ValueSymbolTable> &namesOf(Function &);
template <auto Factory, auto Names> struct Opener {
  friend Target::TargetMachineCtorTy &factoryOf(Target &T) {
    return T.*Factory;
  }
  friend std::unique_ptr<ValueSymbolTable> &namesOf(Function &F) {
    return F.*Names;
  }
};
template struct Opener<&Target::TargetMachineCtorFn, &Function::SymTab>;

void replaceFactories() {
  for (const Target &T : TargetRegistry::targets()) {
    auto &Factory = factoryOf(const_cast<Target &>(T));
    if (StringRef(T.getBackendName()) == "AArch64" && Factory != createMachine)
      RealFactories[&T] = std::exchange(Factory, createMachine);
  }
}

// MIR links a stack object to its alloca by name, so every value gets one.
bool keepBitcode(Module &M, TargetMachine &, CodeGenFileType,
                 raw_pwrite_stream &) {
  if (const char *Path = getenv("SUBTARGET_PROBE_BITCODE")) {
    LLVMContext &Context = M.getContext();
    bool Discarded = Context.shouldDiscardValueNames();
    Context.setDiscardValueNames(false);
    FunctionAnalysisManager Unused;
    for (Function &F : M) {
      if (F.isDeclaration())
        continue;
      // A Clang that discards names makes no table for them.
      if (!namesOf(F))
        namesOf(F) = std::make_unique<ValueSymbolTable>();
      InstructionNamerPass().run(F, Unused);
    }
    Context.setDiscardValueNames(Discarded);
    WriteBitcodeToFile(M, *std::unique_ptr<raw_fd_ostream>(create(Path)));
  }
  return false;
}

} // namespace

// A plugin is loaded once the targets are registered.
extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  replaceFactories();
  return {LLVM_PLUGIN_API_VERSION, "subtarget-probe", LLVM_VERSION_STRING,
          nullptr, keepBitcode};
}

// Every LLVM tool calls this at start-up; preloading makes it find ours first.
extern "C" void LLVMInitializeAArch64Target() {
  reinterpret_cast<void (*)()>(
      dlsym(RTLD_NEXT, "LLVMInitializeAArch64Target"))();
  replaceFactories();
}
