// What the C++ of a rule can name, as in AArch64's combiners.
#pragma once

#include "added-rules.h"
#include "llvm/CodeGen/GlobalISel/Combiner.h"
#include "llvm/CodeGen/GlobalISel/CombinerHelper.h"

// Each of the four has its helper as its first member.
struct RuleScope : llvm::Combiner {
  const llvm::CombinerHelper Helper;

  bool run(unsigned Number, const MatcherState &State) const;
};
