// Floating-point NEON intrinsics, stamped out for every lane type.
#include <arm_neon.h>

// S: intrinsic suffix. E: lane. Q: vector. I and U: the integer suffixes of the
// same width. ON: what the functions need of the target.
#define EVERY_LANE(S, E, Q, I, U, ON)                                          \
  ON Q arithmetic_##S(Q a, Q b, Q c) {                                         \
    return vdivq_##S(vaddq_##S(vmulq_##S(a, b), vnegq_##S(c)),                 \
                     vsubq_##S(a, vnegq_##S(b)));                              \
  }                                                                            \
  ON Q fused_##S(Q a, Q b, Q c) {                                              \
    return vfmsq_##S(vfmaq_laneq_##S(a, b, c, 1), vnegq_##S(b), c);            \
  }                                                                            \
  ON Q scale_##S(Q a, E x) {                                                   \
    return vmulq_##S(vdupq_n_##S(2), vmulq_n_##S(a, x));                       \
  }                                                                            \
  ON Q magnitude_##S(Q a, Q b) {                                               \
    return vsqrtq_##S(vabsq_##S(vnegq_##S(vabdq_##S(a, b))));                  \
  }                                                                            \
  ON Q clamp_##S(Q a, Q b) {                                                   \
    return vminnmq_##S(vmaxq_##S(a, vdupq_n_##S(0)), vpmaxq_##S(a, b));        \
  }                                                                            \
  ON Q smaller_##S(Q a, Q b) { return vbslq_##S(vcltq_##S(a, b), a, b); }      \
  ON Q outside_##S(Q a, Q b) {                                                 \
    return (Q)vorrq_##U(vcagtq_##S(a, b), ~vcgezq_##S(a));                     \
  }                                                                            \
  ON Q rounding_##S(Q a) {                                                     \
    return vaddq_##S(vrndmq_##S(vrndnq_##S(a)), vrndq_##S(vrndpq_##S(a)));     \
  }                                                                            \
  ON Q convert_##S(Q a) {                                                      \
    return vaddq_##S(vcvtq_##S##_##I(vcvtq_##I##_##S(a)),                      \
                     vcvtq_n_##S##_##U(vcvtaq_##U##_##S(a), 4));               \
  }                                                                            \
  ON Q reciprocal_##S(Q a) {                                                   \
    Q guess = vrecpeq_##S(a);                                                  \
    return vmulq_##S(vrecpsq_##S(a, guess), vrsqrteq_##S(guess));              \
  }                                                                            \
  ON E first_pair_##S(Q a) {                                                   \
    return vgetq_lane_##S(vaddq_##S(a, vextq_##S(a, a, 1)), 0);                \
  }                                                                            \
  ON void axpy_##S(E *y, const E *x, Q a, long n) {                            \
    for (long i = 0; i < n; i += sizeof(Q) / sizeof(E))                        \
      vst1q_##S(y + i, vfmaq_##S(vld1q_##S(y + i), vld1q_##S(x + i), a));      \
  }

EVERY_LANE(f16, float16_t, float16x8_t, s16, u16,
           __attribute__((target("fullfp16"))))
EVERY_LANE(f32, float32_t, float32x4_t, s32, u32, )
EVERY_LANE(f64, float64_t, float64x2_t, s64, u64, )

float32x4_t change_precision(float32x4_t a, float16x4_t b) {
  float32x2_t low = vcvt_f32_f64(vcvt_f64_f32(vget_low_f32(a)));
  return vaddq_f32(vcvt_high_f32_f64(low, vcvt_high_f64_f32(a)),
                   vcvt_f32_f16(b));
}

float reduce(float32x4_t a) { return vaddvq_f32(a) / vmaxnmvq_f32(a); }

void transpose(float32x4_t rows[4]) {
  float32x4x2_t top = vtrnq_f32(rows[0], rows[1]);
  float32x4x2_t bottom = vtrnq_f32(rows[2], rows[3]);
  for (int i = 0; i < 2; i++) {
    float32x4_t a = top.val[i], b = bottom.val[i];
    rows[i] = vcombine_f32(vget_low_f32(a), vget_low_f32(b));
    rows[i + 2] = vcombine_f32(vget_high_f32(a), vget_high_f32(b));
  }
}
