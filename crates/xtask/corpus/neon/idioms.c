// Vector code without intrinsics: Clang's vector types, and loops that the
// vectorizer takes.
#include <stdint.h>

#define VECTOR(V, E, LANES)                                                    \
  typedef E V __attribute__((ext_vector_type(LANES)));                         \
  V divide_##V(V a) { return a / 7 + a % 10 + a / 16; }                        \
  V scale_##V(V a, V b) { return a * 9 - b * (E) - 1 + (a + 3) * 4; }          \
  V rotate_##V(V a) { return a << 3 | a >> (8 * sizeof(E) - 3); }              \
  V field_##V(V a, V b) { return ((a >> 2) & 7) ^ ((a & b) | (~a & 5)); }      \
  V bound_##V(V a, V b) {                                                      \
    return __builtin_elementwise_min(__builtin_elementwise_add_sat(a, b), b);  \
  }                                                                            \
  V splat_##V(E x) { return (V)x; }                                            \
  V swap_##V(V a) {                                                            \
    a.s01 = a.s10;                                                             \
    return a;                                                                  \
  }                                                                            \
  E pick_##V(const V *a, unsigned i) { return (*a)[i % (LANES)] + a[1].s1; }   \
  V put_##V(V a, E x, unsigned i) {                                            \
    a[i % (LANES)] = x;                                                        \
    return a;                                                                  \
  }                                                                            \
  E fold_##V(V a) { return __builtin_reduce_add(a) ^ __builtin_reduce_or(a); }

VECTOR(u8x4, uint8_t, 4)
VECTOR(u8x16, uint8_t, 16)
VECTOR(s8x8, int8_t, 8)
VECTOR(s16x8, int16_t, 8)
VECTOR(u16x4, uint16_t, 4)
VECTOR(s32x3, int32_t, 3)
VECTOR(s32x4, int32_t, 4)
VECTOR(u32x8, uint32_t, 8)
VECTOR(s64x2, int64_t, 2)
VECTOR(u64x4, uint64_t, 4)

// N is a narrow lane and W a wide one; LOW and HIGH bound N.
#define LOOPS(NAME, N, W, LOW, HIGH, ON)                                       \
  ON W sum_##NAME(const N *a, int n) {                                         \
    W sum = 0;                                                                 \
    for (int i = 0; i < n; i++)                                                \
      sum += a[i];                                                             \
    return sum;                                                                \
  }                                                                            \
  ON W dot_##NAME(const N *a, const N *b) {                                    \
    W sum = 0;                                                                 \
    for (int i = 0; i < 32; i++)                                               \
      sum += (W)a[i] * b[i];                                                   \
    return sum;                                                                \
  }                                                                            \
  ON W distance_##NAME(const N *a, const N *b) {                               \
    W sum = 0;                                                                 \
    for (int i = 0; i < 16; i++)                                               \
      sum += a[i] > b[i] ? (W)a[i] - b[i] : (W)b[i] - a[i];                    \
    return sum;                                                                \
  }                                                                            \
  ON void pack_##NAME(N *restrict to, const W *from, int n) {                  \
    for (int i = 0; i < n; i++)                                                \
      to[i] = (N)(from[i]<(LOW) ? (LOW) : from[i]>(HIGH) ? (HIGH) : from[i]);  \
  }                                                                            \
  ON void blend_##NAME(W *restrict to, const N *a, const N *b, int n) {        \
    for (int i = 0; i < n; i++)                                                \
      to[i] = ((W)a[i] + b[i] + 1) >> 1;                                       \
  }

#define DOTPROD __attribute__((target("dotprod")))
LOOPS(u8, uint8_t, int32_t, 0, UINT8_MAX, )
LOOPS(s8, int8_t, int32_t, INT8_MIN, INT8_MAX, )
LOOPS(u8_dotprod, uint8_t, int32_t, 0, UINT8_MAX, DOTPROD)
LOOPS(s8_dotprod, int8_t, int32_t, INT8_MIN, INT8_MAX, DOTPROD)
LOOPS(u16, uint16_t, int64_t, 0, UINT16_MAX, )
LOOPS(s16, int16_t, int32_t, INT16_MIN, INT16_MAX, )
LOOPS(s32, int32_t, int64_t, INT32_MIN, INT32_MAX, )

s16x8 join(u16x4 a, u16x4 b) {
  return (s16x8)__builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7);
}

s16x8 pad(u16x4 a) {
  return (s16x8)__builtin_shufflevector(a, a, 0, 1, 2, 3, -1, -1, -1, -1);
}

s32x4 sign_masks(s32x4 a) {
  return (s32x4)((u32x8)a.xyzwxyzw >> 15).lo & 0x10001;
}

u16x4 gather(int a, int b, int c, int d) {
  return __builtin_convertvector((s32x4){a, b, c, d}, u16x4);
}
