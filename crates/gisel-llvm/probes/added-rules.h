// What a library of added rules gives the oracle. See docs/tablegen.md.
#pragma once

#include "llvm/CodeGen/GlobalISel/GIMatchTableExecutor.h"
#include <vector>

namespace llvm {
class Combiner;
class TargetInstrInfo;
} // namespace llvm

using Bytes = std::vector<uint8_t>;
using MatcherState = llvm::GIMatchTableExecutor::MatcherState;

// LLVM's own types keep the numbers below this.
constexpr unsigned FirstAddedType = 32;

struct AddedRules {
  struct Attempt {
    // The steps before it is counted, and after.
    Bytes Shared, Own;
  };
  std::vector<Attempt> Attempts;
  std::vector<llvm::LLT> Types;
};

extern "C" void describeRules(const llvm::TargetInstrInfo &, AddedRules &);

// Takes the place of testMOPredicate_MO, which no combiner of LLVM's uses. So
// LLVM's own rules cost what they did.
extern "C" bool runRuleCode(const llvm::Combiner *, unsigned Number,
                            const llvm::MachineOperand &, const MatcherState &);

// The operands of the table are in the host's order.
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "only a little-endian host is supported"
#endif
#define GIMT_Encode2(Value) uint8_t(Value), uint8_t(uint64_t(Value) >> 8)
#define GIMT_Encode4(Value)                                                    \
  GIMT_Encode2(Value), GIMT_Encode2(uint64_t(Value) >> 16)
#define GIMT_Encode8(Value)                                                    \
  GIMT_Encode4(Value), GIMT_Encode4(uint64_t(Value) >> 32)
