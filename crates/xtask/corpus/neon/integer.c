// Integer NEON intrinsics, stamped out for every lane type.
#include <arm_neon.h>

// S: intrinsic suffix. E: lane. Q: 128-bit vector. D: 64-bit vector.
#define EVERY_LANE(S, E, Q, D, U, BITS)                                        \
  Q arithmetic_##S(Q a, Q b, Q c) {                                            \
    return vqsubq_##S(vaddq_##S(a, vsubq_##S(b, a)), vqaddq_##S(b, c));        \
  }                                                                            \
  Q logic_##S(Q a, Q b, Q c) {                                                 \
    return vornq_##S(veorq_##S(vandq_##S(a, b), b), vbicq_##S(c, a));          \
  }                                                                            \
  Q choose_##S(Q a, Q b, Q c) { return vbslq_##S(vcgtq_##S(a, b), b, c); }     \
  Q choose_by_constant_##S(Q a, Q b) {                                         \
    return vorrq_##S(vandq_##S(a, vdupq_n_##S(15)),                            \
                     vandq_##S(b, vdupq_n_##S((E)~15)));                       \
  }                                                                            \
  Q shifts_##S(Q a, Q b) {                                                     \
    Q sum = vsraq_n_##S(vshlq_n_##S(vshlq_n_##S(a, 1), 2), b, (BITS) - 1);     \
    return vsliq_n_##S(vrshrq_n_##S(sum, 3), vshrq_n_##S(b, 2), 4);            \
  }                                                                            \
  Q compare_##S(Q a, Q b) {                                                    \
    return (Q)vorrq_##U(vceqzq_##S(a),                                         \
                        vandq_##U(vtstq_##S(a, b), vcleq_##S(a, b)));          \
  }                                                                            \
  Q lanes_##S(Q a, E x) {                                                      \
    Q b = vsetq_lane_##S(x, vdupq_laneq_##S(a, 1), 0);                         \
    return vsetq_lane_##S(vgetq_lane_##S(b, 0), a, 1);                         \
  }                                                                            \
  Q halves_##S(Q a, D b) {                                                     \
    return vcombine_##S(vadd_##S(vget_high_##S(a), b), vget_low_##S(a));       \
  }                                                                            \
  Q permute_##S(Q a, Q b) {                                                    \
    return vextq_##S(vzip1q_##S(a, b), vtrn2q_##S(vuzp2q_##S(a, b), a), 1);    \
  }                                                                            \
  E reduce_##S(Q a, Q b) { return vaddvq_##S(vpaddq_##S(a, b)); }              \
  void memory_##S(E *to, const E *from) {                                      \
    Q a = vld1q_lane_##S(from + 40, vld1q_##S(from), 1);                       \
    vst1q_##S(to, vaddq_##S(a, vld1q_dup_##S(from + 32)));                     \
    vst1q_##S(to + 16, vdupq_n_##S(0));                                        \
    vst1q_lane_##S(to + 48, a, 0);                                             \
  }                                                                            \
  void interleave_##S(E *to, const E *from) {                                  \
    vst2q_##S(to, vld2q_##S(from));                                            \
    vst4_##S(to + 64, vld4_##S(from + 64));                                    \
  }

// For lanes that can be widened. WS and W are the suffix and vector of twice
// the width.
#define NARROW_LANE(S, E, Q, D, U, BITS, WS, W)                                \
  EVERY_LANE(S, E, Q, D, U, BITS)                                              \
  Q multiply_##S(Q a, Q b, Q c) {                                              \
    return vmlsq_##S(vmlaq_##S(a, b, c), vmulq_##S(a, vdupq_n_##S(8)), b);     \
  }                                                                            \
  Q clamp_##S(Q a, Q b) {                                                      \
    return vminq_##S(vmaxq_##S(vabdq_##S(a, b), vdupq_n_##S(3)), b);           \
  }                                                                            \
  Q average_##S(Q a, Q b) { return vrhaddq_##S(vhaddq_##S(a, b), b); }         \
  Q bits_##S(Q a) { return vclzq_##S(vmvnq_##S(vrev64q_##S(a))); }             \
  W widen_##S(D a, D b, Q c) {                                                 \
    return vaddw_##S(vsubq_##WS(vaddl_##S(a, b), vmovl_high_##S(c)), a);       \
  }                                                                            \
  W widen_then_add_##S(D a, D b) {                                             \
    return vaddq_##WS(vmovl_##S(a), vmovl_##S(b));                             \
  }                                                                            \
  W long_multiply_##S(W sum, Q a, Q b) {                                       \
    W low = vmlal_##S(sum, vget_low_##S(a), vget_low_##S(b));                  \
    return vpadalq_##S(vaddq_##WS(low, vmull_high_##S(a, b)), a);              \
  }                                                                            \
  Q narrow_##S(W a, W b) {                                                     \
    return vcombine_##S(vmovn_##WS(a), vshrn_n_##WS(b, BITS));                 \
  }                                                                            \
  Q saturate_##S(W a, W b) {                                                   \
    return vcombine_##S(vqmovn_##WS(a), vaddhn_##WS(a, b));                    \
  }                                                                            \
  D round_trip_##S(D a) { return vmovn_##WS(vshll_n_##S(a, 2)); }              \
  long spread_##S(Q a) {                                                       \
    return (long)vaddlvq_##S(a) + vmaxvq_##S(a) - vminvq_##S(a);               \
  }

NARROW_LANE(s8, int8_t, int8x16_t, int8x8_t, u8, 8, s16, int16x8_t)
NARROW_LANE(u8, uint8_t, uint8x16_t, uint8x8_t, u8, 8, u16, uint16x8_t)
NARROW_LANE(s16, int16_t, int16x8_t, int16x4_t, u16, 16, s32, int32x4_t)
NARROW_LANE(u16, uint16_t, uint16x8_t, uint16x4_t, u16, 16, u32, uint32x4_t)
NARROW_LANE(s32, int32_t, int32x4_t, int32x2_t, u32, 32, s64, int64x2_t)
NARROW_LANE(u32, uint32_t, uint32x4_t, uint32x2_t, u32, 32, u64, uint64x2_t)
EVERY_LANE(s64, int64_t, int64x2_t, int64x1_t, u64, 64)
EVERY_LANE(u64, uint64_t, uint64x2_t, uint64x1_t, u64, 64)

uint8x16_t look_up(uint8x16x2_t table, uint8x16_t index) {
  return vqtbx1q_u8(vqtbl2q_u8(table, index), table.val[0], vcntq_u8(index));
}

uint64_t match_mask(const uint8_t *text, uint8_t byte) {
  uint8x16_t equal = vceqq_u8(vld1q_u8(text), vdupq_n_u8(byte));
  uint8x8_t nibbles = vshrn_n_u16(vreinterpretq_u16_u8(equal), 4);
  return vget_lane_u64(vreinterpret_u64_u8(nibbles), 0);
}

int16x8_t fixed_point(int16x8_t a, int16x8_t b) {
  return vqrdmulhq_s16(vqabsq_s16(a), vnegq_s16(vabsq_s16(b)));
}

void to_gray(uint8_t *gray, const uint8_t *rgb, long pixels) {
  for (; pixels >= 8; pixels -= 8, rgb += 24, gray += 8) {
    uint8x8x3_t pixel = vld3_u8(rgb);
    uint16x8_t sum = vmull_u8(pixel.val[0], vdup_n_u8(77));
    sum = vmlal_u8(sum, pixel.val[1], vdup_n_u8(150));
    vst1_u8(gray, vrshrn_n_u16(vmlal_u8(sum, pixel.val[2], vdup_n_u8(29)), 8));
  }
}

__attribute__((target("dotprod"))) uint32x4_t dot(uint32x4_t sum, uint8x16_t a,
                                                  uint8x16_t b) {
  return vdotq_laneq_u32(vdotq_u32(sum, a, b), a, b, 2);
}

__attribute__((target("aes"))) uint8x16_t cipher(uint8x16_t block,
                                                 uint8x16_t key, poly64_t h) {
  uint8x16_t product = vreinterpretq_u8_p128(vmull_p64(h, h));
  return veorq_u8(vaesmcq_u8(vaeseq_u8(block, key)), product);
}
