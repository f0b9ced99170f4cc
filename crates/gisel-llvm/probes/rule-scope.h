// What the C++ of a rule can name, as in AArch64's combiners.
#pragma once

#include "added-rules.h"
#include "llvm/CodeGen/GlobalISel/Combiner.h"
#include "llvm/CodeGen/GlobalISel/CombinerHelper.h"
#include "llvm/CodeGen/GlobalISel/GISelValueTracking.h"
#include "llvm/CodeGen/GlobalISel/GenericMachineInstrs.h"
#include "llvm/CodeGen/GlobalISel/LegalizerInfo.h"
#include "llvm/CodeGen/GlobalISel/MIPatternMatch.h"
#include "llvm/CodeGen/TargetLowering.h"

// Each of the four has its helper as its first member.
struct RuleScope : llvm::Combiner {
  const llvm::CombinerHelper Helper;

  bool run(unsigned Number, const MatcherState &State) const;
};
