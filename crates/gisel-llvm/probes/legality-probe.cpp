// Asks AArch64's legalizer about every generic opcode, over a grid of types and
// under several feature sets. See docs/conformance.md.
//
//   types T...      the grid; `4xs32` is a vector, `n4xs32` a scalable one
//   memory T...     the grid of types in memory
//   features LIST   starts a section; later ones hold only what differs from
//                   the first. `large` is the code model
//   FORM ACTION OPCODE[/VARIANT]...: FIRSTS[:SECONDS]...
//                   every query of the grid that gets this action
//
// A query of the form `single` has at most one type. A `pair` has two, and its
// variant is the third. An `access` has the types of the value and in memory,
// and its variant is an ordering or the type of the address. FIRSTS and SECONDS
// are lists of types, where `*` stands for all.

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/GlobalISel/LegalizerInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <map>
#include <set>

using namespace llvm;
using namespace LegalizeActions;
using namespace TargetOpcode;

namespace {

struct Question {
  unsigned Opcode;
  StringRef Form;
  std::string Variant;
  std::function<LegalizeAction(LLT, LLT)> Ask;
};

// clang-format off
constexpr const char *Features[] = {
    "+neon", "+fullfp16", "+cssc", "+sve", "+lse", "+outline-atomics",
    "+lse,+outline-atomics", "+lse2,+rcpc3", "+mops", "+strict-align,+bf16",
    "+v9.6a,+sve2,+sme2,+ls64,+lse128,+lsfe,+lsui,+fprcvt", "large", "-neon"};
// clang-format on

constexpr LLT P0 = LLT::pointer(0, 64);
constexpr LLT P1 = LLT::pointer(1, 64);

std::vector<LLT> typeGrid() {
  std::vector<LLT> Types = {P0, P1};
  for (unsigned Bits : {1, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256, 512})
    Types.push_back(LLT::scalar(Bits));
  for (unsigned Lanes : {2, 3, 4, 8, 16, 32})
    for (unsigned Bits : {1, 8, 16, 24, 32, 64, 128})
      if (Lanes * Bits <= 256)
        Types.push_back(LLT::fixed_vector(Lanes, Bits));
  Types.insert(Types.end(),
               {LLT::fixed_vector(6, 16), LLT::fixed_vector(8, 64),
                LLT::fixed_vector(2, P0), LLT::fixed_vector(4, P0),
                LLT::fixed_vector(2, P1), LLT::scalable_vector(2, 32)});
  for (unsigned Lanes : {2, 4, 8, 16})
    Types.push_back(LLT::scalable_vector(Lanes, 128 / Lanes));
  return Types;
}

std::vector<LLT> memoryGrid() {
  std::vector<LLT> Types = {P0, LLT::fixed_vector(2, 8),
                            LLT::fixed_vector(4, 32), LLT::fixed_vector(2, P0),
                            LLT::scalable_vector(4, 32)};
  for (unsigned Bits : {1, 8, 16, 24, 32, 64, 128})
    Types.push_back(LLT::scalar(Bits));
  return Types;
}

std::string name(LLT Ty) {
  LLT Element = Ty.getScalarType();
  std::string Name = Element.isPointer()
                         ? "p" + utostr(Element.getAddressSpace())
                         : "s" + utostr(Element.getSizeInBits());
  if (!Ty.isVector())
    return Name;
  return (Ty.isScalable() ? "n" : "") +
         utostr(Ty.getElementCount().getKnownMinValue()) + "x" + Name;
}

// LLVM crashes on most scalable vectors that are not legal, and on extensions
// without NEON. That counts as no.
LegalizeAction action(const LegalizerInfo &Info, const LegalityQuery &Query) {
  LegalizeAction Action = Unsupported;
  CrashRecoveryContext().RunSafely(
      [&] { Action = Info.getAction(Query).Action; });
  return Action;
}

Question accessQuestion(const LegalizerInfo &Info, unsigned Opcode, LLT Address,
                        AtomicOrdering Ordering) {
  auto Ask = [=, &Info](LLT Value, LLT Memory) {
    LegalityQuery::MemDesc Access(Memory, 8, Ordering,
                                  AtomicOrdering::NotAtomic);
    LLT Offset = LLT::scalar(64);
    if (Opcode == G_INDEXED_STORE)
      return action(Info, {Opcode, {Address, Value, Offset}, Access});
    return action(Info, {Opcode, {Value, Address, Offset}, Access});
  };
  bool IsPlain = Ordering == AtomicOrdering::NotAtomic;
  return {Opcode, "access", IsPlain ? name(Address) : toIRString(Ordering),
          Ask};
}

std::vector<Question> questions(const TargetSubtargetInfo &Subtarget) {
  const LegalizerInfo &Info = *Subtarget.getLegalizerInfo();
  std::vector<Question> All;
  for (unsigned Opcode = PRE_ISEL_GENERIC_OPCODE_START;
       Opcode <= PRE_ISEL_GENERIC_OPCODE_END; ++Opcode) {
    if (Opcode >= G_LOAD && Opcode <= G_INDEXED_STORE) {
      for (LLT Address : {P0, P1})
        All.push_back(
            accessQuestion(Info, Opcode, Address, AtomicOrdering::NotAtomic));
      for (AtomicOrdering Ordering :
           {AtomicOrdering::Monotonic, AtomicOrdering::Acquire,
            AtomicOrdering::Release, AtomicOrdering::SequentiallyConsistent})
        All.push_back(accessQuestion(Info, Opcode, P0, Ordering));
      continue;
    }
    unsigned Count = 0;
    for (auto Operand : Subtarget.getInstrInfo()->get(Opcode).operands())
      if (Operand.isGenericType())
        Count = std::max(Count, Operand.getGenericTypeIndex() + 1);
    auto With = [=, &Info](LLT Third) {
      return [=, &Info](LLT A, LLT B) {
        const LLT Types[] = {A, B, Third};
        return action(Info, {Opcode, ArrayRef(Types, Count)});
      };
    };
    if (Count < 3)
      All.push_back({Opcode, Count < 2 ? "single" : "pair", "", With(P0)});
    else
      for (LLT Third : {LLT::scalar(32), LLT::scalar(64), P0})
        All.push_back({Opcode, "pair", name(Third), With(Third)});
  }
  return All;
}

// Keys in the order of their first use.
using Groups =
    MapVector<std::string, std::string, std::map<std::string, unsigned>>;

// The queries that get each action.
std::map<LegalizeAction, std::string> answers(const Question &Q) {
  const std::vector<LLT> Seconds = Q.Form == "single" ? std::vector{P0}
                                   : Q.Form == "pair" ? typeGrid()
                                                      : memoryGrid();
  std::map<LegalizeAction, Groups> Firsts = {{Legal, {}}, {Custom, {}}};
  if (Q.Opcode == G_MUL)
    Firsts[WidenScalar] = {};
  for (LLT A : typeGrid()) {
    std::map<LegalizeAction, std::vector<std::string>> Rows;
    for (LLT B : Seconds)
      Rows[Q.Ask(A, B)].push_back(name(B));
    for (const auto &[Action, Row] : Rows)
      if (Firsts.count(Action))
        Firsts[Action][Row.size() == Seconds.size() ? "*" : join(Row, ",")] +=
            "," + name(A);
  }
  const std::string Every = "," + join(map_range(typeGrid(), name), ",");
  std::map<LegalizeAction, std::string> Texts;
  for (const auto &[Action, Rows] : Firsts) {
    std::string &Text = Texts[Action];
    for (const auto &[Row, Names] : Rows)
      Text += " " + (Names == Every ? "*" : Names.substr(1)) +
              (Q.Form == "single" ? "" : ":" + Row);
  }
  return Texts;
}

// Prints the answers that are not in `Known`, and returns them.
std::set<std::string> printSection(const TargetSubtargetInfo &Subtarget,
                                   const std::set<std::string> &Known) {
  std::set<std::string> Printed;
  Groups Lines;
  for (const Question &Q : questions(Subtarget)) {
    std::string Name = " " + Subtarget.getInstrInfo()->getName(Q.Opcode).str() +
                       (Q.Variant.empty() ? "" : "/") + Q.Variant;
    for (const auto &[Action, Text] : answers(Q)) {
      std::string Line;
      raw_string_ostream(Line) << Q.Form << ' ' << Action << ':' << Text;
      if (!Known.count(Line + Name) && Printed.insert(Line + Name).second)
        Lines[Line] += Name;
    }
  }
  for (const auto &[Line, Names] : Lines) {
    auto [Heading, Text] = StringRef(Line).split(':');
    outs() << Heading << Names << ':' << Text << '\n';
  }
  return Printed;
}

} // namespace

int main() {
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  CrashRecoveryContext::Enable();
  install_fatal_error_handler([](void *, const char *, bool) {
    if (CrashRecoveryContext *Context = CrashRecoveryContext::GetCurrent())
      Context->HandleExit(1);
  });
  Triple Arch("aarch64");
  std::string Error;
  const Target *AArch64 = TargetRegistry::lookupTarget(Arch, Error);
  LLVMContext Context;
  Module Unit("", Context);
  Function *F =
      Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                       GlobalValue::ExternalLinkage, "f", Unit);

  outs() << "legality 2\ntypes " << join(map_range(typeGrid(), name), " ")
         << "\nmemory " << join(map_range(memoryGrid(), name), " ") << '\n';
  std::set<std::string> First;
  for (StringRef List : Features) {
    bool IsLarge = List == "large";
    std::unique_ptr<TargetMachine> Machine(AArch64->createTargetMachine(
        Arch, "", "", {}, std::nullopt,
        IsLarge ? CodeModel::Large : CodeModel::Small));
    F->addFnAttr("target-features", IsLarge ? "" : List);
    outs() << "features " << List << '\n';
    auto Printed = printSection(*Machine->getSubtargetImpl(*F), First);
    if (First.empty())
      First = std::move(Printed);
  }
}
