// Preload library that watches AArch64TargetMachine::getSubtargetImpl(F) in a
// stock clang, llc or opt linked against libLLVM.so. See docs/conformance.md.
//
//   SUBTARGET_PROBE_TRACE=file    record every query
//   SUBTARGET_PROBE_TABLES=file   dump the CPU and feature tables
//   SUBTARGET_PROBE_CACHE=last-hit|attr-map
//                                 put a cache design in front of the real one
//
// Needs the Itanium C++ ABI on x86-64 and a single-threaded compile.

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/ValueMap.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/AArch64TargetParser.h"

#include <cstring>
#include <dlfcn.h>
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
Subtarget lastHit(const TargetMachine *TM, const Function &F) {
  AttributeSet Attrs = F.getAttributes().getFnAttrs();
  if (LastSubtarget && Attrs == LastAttrs)
    return LastSubtarget;
  LastAttrs = Attrs;
  return LastSubtarget = Real(TM, F);
}

// The design it rejects: one subtarget per attribute set. Extra commas make
// LLVM's key new without changing the features, which forces a construction.
Subtarget attrMap(const TargetMachine *TM, const Function &F) {
  Subtarget &ST = ByAttrs[F.getAttributes().getFnAttrs()];
  if (ST)
    return ST;
  Attribute FS = F.getFnAttribute("target-features");
  std::string Padded(FS.isValid() ? FS.getValueAsString()
                                  : TM->getTargetFeatureString());
  Padded.append(ByAttrs.size() - 1, ',');
  std::unique_ptr<Function> Twin(
      Function::Create(F.getFunctionType(), GlobalValue::ExternalLinkage, 0));
  Twin->setAttributes(F.getAttributes());
  Twin->addFnAttr("target-features", Padded);
  return ST = Real(TM, *Twin);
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

// A pointer to a virtual member holds its vtable offset plus one.
Query *querySlot(const TargetMachine &TM) {
  auto Member = &TargetMachine::getSubtargetImpl;
  uintptr_t Offset;
  char *VTable;
  memcpy(&Offset, &Member, sizeof Offset);
  memcpy(static_cast<void *>(&VTable), static_cast<const void *>(&TM),
         sizeof VTable);
  return reinterpret_cast<Query *>(VTable + Offset - 1);
}

void attach(const TargetMachine &TM) {
  Query *Slot = querySlot(TM);
  if (!Real)
    Real = *Slot;
  Newest = &TM;
  LastSubtarget = nullptr;
  ByAttrs.clear();

  StringRef Cache = getenv("SUBTARGET_PROBE_CACHE");
  Inner = Cache.empty()         ? Real
          : Cache == "last-hit" ? lastHit
          : Cache == "attr-map" ? attrMap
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

void registerRealFactories() {
  reinterpret_cast<void (*)()>(
      dlsym(RTLD_NEXT, "LLVMInitializeAArch64Target"))();
}

void registerProbeFactories();

TargetMachine *createMachine(const Target &T, const Triple &TT, StringRef CPU,
                             StringRef FS, const TargetOptions &Options,
                             std::optional<Reloc::Model> RM,
                             std::optional<CodeModel::Model> CM,
                             CodeGenOptLevel OL, bool JIT) {
  registerRealFactories();
  TargetMachine *TM =
      T.createTargetMachine(TT, CPU, FS, Options, RM, CM, OL, JIT);
  registerProbeFactories();
  attach(*TM);
  return TM;
}

void registerProbeFactories() {
  for (const Target &T : TargetRegistry::targets())
    if (StringRef(T.getBackendName()) == "AArch64")
      TargetRegistry::RegisterTargetMachine(const_cast<Target &>(T),
                                            createMachine);
}

} // namespace

// Every LLVM tool calls this at start-up; preloading makes it find ours first.
extern "C" void LLVMInitializeAArch64Target() {
  registerRealFactories();
  registerProbeFactories();
}
