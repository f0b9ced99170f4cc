// Asks AArch64's legalizer about a grid of types, under several feature sets.
// See docs/conformance.md.
//
//   types T...      the grid; `4xs32` is a vector, `n4xs32` a scalable one
//   memory T...     the grid of types in memory
//   features LIST   starts a section; later ones hold only what differs from
//                   the first
//   FORM ACTION OPCODE...: QUERY...
//                   every query of the grid that gets this action
//
// A query of the form `single` is a type, and a `pair` is two, where `*` stands
// for all. An `access` or `atomic` is the types of the value and in memory.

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
  StringRef Form;
  LegalizeAction Action;
  std::vector<unsigned> Opcodes;
};

// clang-format off
std::vector<Question> questions() {
  std::vector<unsigned> Accesses = {
      G_LOAD, G_SEXTLOAD, G_ZEXTLOAD, G_STORE, G_INDEXED_LOAD,
      G_INDEXED_SEXTLOAD, G_INDEXED_ZEXTLOAD, G_INDEXED_STORE};
  return {
    {"single", Legal, {
      G_IMPLICIT_DEF, G_FREEZE, G_CONSTANT, G_FCONSTANT, G_ADD, G_SUB, G_MUL,
      G_AND, G_OR, G_XOR, G_SDIV, G_UDIV, G_SREM, G_UREM, G_SDIVREM, G_UDIVREM,
      G_SMULH, G_UMULH, G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_ABS, G_ABDS, G_ABDU,
      G_BSWAP, G_BITREVERSE, G_SEXT_INREG, G_UADDSAT, G_SADDSAT, G_USUBSAT,
      G_SSUBSAT, G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FMA, G_FMAD, G_FNEG, G_FABS,
      G_FSQRT, G_FMINNUM, G_FMAXNUM, G_FMINIMUM, G_FMAXIMUM, G_VSCALE,
      G_STEP_VECTOR}},
    {"single", WidenScalar, {G_MUL}},
    {"pair", Legal, {
      G_SHL, G_LSHR, G_ASHR, G_ROTL, G_ROTR, G_FSHL, G_FSHR, G_SBFX, G_UBFX,
      G_CTLZ, G_CTPOP, G_UADDO, G_SADDO, G_USUBO, G_SSUBO, G_UADDE, G_SADDE,
      G_USUBE, G_SSUBE, G_UMULO, G_SMULO, G_ICMP, G_FCMP, G_SELECT, G_PTR_ADD,
      G_PTRTOINT, G_INTTOPTR, G_BITCAST, G_ZEXT, G_SEXT, G_ANYEXT, G_TRUNC,
      G_TRUNC_SSAT_S, G_TRUNC_SSAT_U, G_TRUNC_USAT_U, G_FPEXT, G_FPTRUNC,
      G_FPTOSI_SAT, G_FPTOUI_SAT, G_MERGE_VALUES, G_UNMERGE_VALUES,
      G_BUILD_VECTOR, G_CONCAT_VECTORS, G_SHUFFLE_VECTOR, G_SPLAT_VECTOR}},
    {"pair", Custom, {G_SBFX, G_UBFX}},
    {"access", Legal, Accesses},
    {"atomic", Legal, Accesses}};
}
// clang-format on

constexpr const char *Features[] = {"+neon",         "+fullfp16", "+cssc",
                                    "+sve",          "+lse2",     "+rcpc3",
                                    "+strict-align", "+bf16",     "-neon"};

constexpr LLT P0 = LLT::pointer(0, 64);

std::vector<LLT> typeGrid() {
  std::vector<LLT> Types = {P0, LLT::pointer(1, 64)};
  for (unsigned Bits : {1, 4, 8, 16, 24, 32, 48, 64, 96, 128, 256})
    Types.push_back(LLT::scalar(Bits));
  for (unsigned Lanes : {2, 3, 4, 8, 16, 32})
    for (unsigned Bits : {1, 8, 16, 24, 32, 64, 128})
      if (Lanes * Bits <= 256)
        Types.push_back(LLT::fixed_vector(Lanes, Bits));
  Types.insert(Types.end(), {LLT::fixed_vector(2, P0), LLT::fixed_vector(4, P0),
                             LLT::scalable_vector(2, 32)});
  for (unsigned Lanes : {2, 4, 8, 16})
    Types.push_back(LLT::scalable_vector(Lanes, 128 / Lanes));
  return Types;
}

std::vector<LLT> memoryGrid() {
  std::vector<LLT> Types = {P0, LLT::fixed_vector(2, 8),
                            LLT::fixed_vector(4, 32),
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
bool takes(const LegalizerInfo &Info, const LegalityQuery &Query,
           LegalizeAction Action) {
  bool Takes = false;
  CrashRecoveryContext().RunSafely(
      [&] { Takes = Info.getAction(Query).Action == Action; });
  return Takes;
}

bool holds(const LegalizerInfo &Info, const Question &Q, unsigned Opcode, LLT A,
           LLT B) {
  if (Q.Form == "single" || Q.Form == "pair")
    return takes(Info, {Opcode, {A, B}}, Q.Action);
  AtomicOrdering Plain = AtomicOrdering::NotAtomic;
  LegalityQuery::MemDesc Access(
      B, 8, Q.Form == "atomic" ? AtomicOrdering::Monotonic : Plain, Plain);
  if (Opcode == G_INDEXED_STORE)
    return takes(Info, {Opcode, {P0, A, A}, Access}, Q.Action);
  return takes(Info, {Opcode, {A, P0}, Access}, Q.Action);
}

std::string answer(const LegalizerInfo &Info, const Question &Q,
                   unsigned Opcode) {
  std::string Text;
  std::vector<LLT> Seconds = Q.Form == "pair" ? typeGrid() : memoryGrid();
  for (LLT A : typeGrid()) {
    if (Q.Form == "single") {
      Text += holds(Info, Q, Opcode, A, A) ? " " + name(A) : "";
      continue;
    }
    std::vector<std::string> Row;
    for (LLT B : Seconds)
      if (holds(Info, Q, Opcode, A, B))
        Row.push_back(" " + name(A) + "," + name(B));
    Text += Row.size() == Seconds.size() ? " " + name(A) + ",*" : join(Row, "");
  }
  return Text;
}

// Prints the answers that are not in `Known`, and returns them.
std::set<std::string> printSection(const TargetSubtargetInfo &Subtarget,
                                   const std::set<std::string> &Known) {
  std::set<std::string> Printed;
  for (const Question &Q : questions()) {
    std::string Heading;
    raw_string_ostream(Heading) << Q.Form << ' ' << Q.Action;
    MapVector<std::string, std::string, std::map<std::string, unsigned>> Lines;
    for (unsigned Opcode : Q.Opcodes) {
      std::string Name = " " + Subtarget.getInstrInfo()->getName(Opcode).str();
      std::string Text = answer(*Subtarget.getLegalizerInfo(), Q, Opcode);
      std::string Key = join_items("", Heading, Name, Text);
      if (!Known.count(Key) && Printed.insert(Key).second)
        Lines[Text] += Name;
    }
    for (const auto &[Text, Names] : Lines)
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
  std::unique_ptr<TargetMachine> Machine(
      TargetRegistry::lookupTarget(Arch, Error)
          ->createTargetMachine(Arch, "", "", {}, std::nullopt));
  LLVMContext Context;
  Module Unit("", Context);
  Function *F =
      Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                       GlobalValue::ExternalLinkage, "f", Unit);

  outs() << "legality 1\ntypes " << join(map_range(typeGrid(), name), " ")
         << "\nmemory " << join(map_range(memoryGrid(), name), " ") << '\n';
  std::set<std::string> First;
  for (const char *List : Features) {
    F->addFnAttr("target-features", List);
    outs() << "features " << List << '\n';
    auto Printed = printSection(*Machine->getSubtargetImpl(*F), First);
    if (First.empty())
      First = std::move(Printed);
  }
}
