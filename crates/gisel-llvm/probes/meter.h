// Charges work to numbered accounts. Work within work is charged to both.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/raw_ostream.h"
#include <array>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

// `src/meter.rs` has these too.
constexpr unsigned MeterSlots = 256, MeterKinds = 6;

// Callgrind tells accounts apart by these names. Not static, so that no two are
// merged.
template <unsigned Number>
[[gnu::noinline]] void account(llvm::function_ref<void()> Work) {
  Work();
  asm volatile("");
}

class Meter {
  static constexpr unsigned Accounts = MeterSlots * MeterKinds;
  int Counter = -1;
  std::array<uint64_t, Accounts> Totals{};

  template <unsigned... Numbers>
  static constexpr auto table(std::integer_sequence<unsigned, Numbers...>) {
    return std::array<decltype(&account<0>), Accounts>{&account<Numbers>...};
  }

  uint64_t now() const {
    uint64_t Count = 0;
    if (Counter >= 0 && read(Counter, &Count, sizeof Count) != sizeof Count)
      llvm::reportFatalUsageError("the processor's counter was taken away");
    return Count;
  }

public:
  // Counts with the processor, if it can. Otherwise Callgrind must.
  bool openCounter() {
    perf_event_attr Wanted{};
    Wanted.size = sizeof Wanted;
    Wanted.type = PERF_TYPE_HARDWARE;
    Wanted.config = PERF_COUNT_HW_INSTRUCTIONS;
    // A counter that had to share the hardware would miss some.
    Wanted.pinned = Wanted.exclude_kernel = Wanted.exclude_hv = 1;
    Counter = int(syscall(SYS_perf_event_open, &Wanted, 0, -1, -1, 0));
    // Some virtual machines have a counter that stands still.
    uint64_t Start = now();
    return now() > Start;
  }

  void charge(unsigned Kind, unsigned Slot, llvm::function_ref<void()> Work) {
    static constexpr auto Table =
        table(std::make_integer_sequence<unsigned, Accounts>());
    unsigned Number = (Slot * MeterKinds) + Kind;
    uint64_t Start = now();
    Table[Number](Work);
    Totals[Number] += now() - Start;
  }

  // The processor's count for each account, a line each.
  void print(llvm::raw_ostream &OS) const {
    for (uint64_t Total : Totals)
      OS << Total << '\n';
  }
};
