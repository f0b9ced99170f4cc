// Calls each function of `cases` with its registers and the same memory. It
// prints the registers that can hold a result, and then the memory, in
// hexadecimal.

#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

enum {
  ARENA = 0x20000000,
  ARENA_BYTES = 4096,
  REGISTER_BYTES = 8 * 8 + 8 * 16
};

struct Case {
  uint8_t registers[REGISTER_BYTES];
  void (*function)(void);
};

extern struct Case cases[];
extern const uint8_t image[ARENA_BYTES];
void call(struct Case *);

static void show(const uint8_t *bytes, int count) {
  for (int i = 0; i < count; i++) {
    putchar_unlocked("0123456789abcdef"[bytes[i] >> 4]);
    putchar_unlocked("0123456789abcdef"[bytes[i] & 15]);
  }
}

int main(void) {
  uint8_t *arena = mmap((void *)ARENA, ARENA_BYTES, PROT_READ | PROT_WRITE,
                        MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (struct Case *next = cases; next->function; next++) {
    for (int i = 0; i < ARENA_BYTES; i++) {
      arena[i] = image[i];
    }
    call(next);
    show(next->registers, REGISTER_BYTES);
    show(arena, ARENA_BYTES);
    puts("");
  }
  return 0;
}
