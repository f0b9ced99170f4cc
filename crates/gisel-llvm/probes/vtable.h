// Finds a virtual function's place in its vtable.
#pragma once

#include <cstdint>
#include <cstring>

// A pointer to a virtual member starts with its offset in the vtable. The
// Itanium ABI adds 1 to that and ARM's does not; the division serves both.
template <typename Member> size_t slotOf(Member Pointer) {
  uintptr_t Word;
  memcpy(&Word, static_cast<const void *>(&Pointer), sizeof Word);
  return Word / sizeof(void *);
}
