// A cheaper construction of the subtarget. See docs/findings.md.
//
// TargetLowering asks for the representative register class of every value
// type. The answer depends only on the type's own class, and AArch64's types
// have few.
#pragma once

#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/Support/CommandLine.h"

enum class Sharing { Off, On, Checked };

inline llvm::cl::opt<Sharing> ShareRepresentatives(
    "share-representatives", llvm::cl::init(Sharing::Off),
    llvm::cl::desc("Find a register class's representative once"),
    llvm::cl::values(clEnumValN(Sharing::On, "on", "Do so"),
                     clEnumValN(Sharing::Checked, "checked",
                                "Also compare each answer with LLVM's")));

using Representative = std::pair<const llvm::TargetRegisterClass *, uint8_t>;
using FindRepresentative = Representative(const llvm::TargetLoweringBase &,
                                          const llvm::TargetRegisterInfo *,
                                          llvm::MVT);

#define FIND                                                                   \
  "_ZNK4llvm18TargetLoweringBase23findRepresentativeClassEPKNS_"               \
  "18TargetRegisterInfoENS_3MVTE"
FindRepresentative stockRepresentative asm("__real_" FIND);
FindRepresentative wrapRepresentative asm("__wrap_" FIND);
#undef FIND

// NOLINTNEXTLINE(misc-definitions-in-headers): the linker routes calls here.
Representative wrapRepresentative(const llvm::TargetLoweringBase &Lowering,
                                  const llvm::TargetRegisterInfo *TRI,
                                  llvm::MVT Type) {
  if (ShareRepresentatives == Sharing::Off)
    return stockRepresentative(Lowering, TRI, Type);
  static llvm::SmallDenseMap<const llvm::TargetRegisterClass *, Representative,
                             32>
      Known;
  // Each subtarget goes through the types in order.
  if (Type.SimpleTy == 0)
    Known.clear();
  auto [It, IsNew] = Known.try_emplace(Lowering.RegClassForVT[Type.SimpleTy]);
  if (IsNew)
    It->second = stockRepresentative(Lowering, TRI, Type);
  if (ShareRepresentatives == Sharing::Checked &&
      It->second != stockRepresentative(Lowering, TRI, Type))
    llvm::reportFatalInternalError(
        "two types of one register class have different representatives");
  return It->second;
}
