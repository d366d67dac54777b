#include <arm_neon.h>

#include "score/kernels/make.hpp"

namespace isogrove::score {
namespace {

struct Neon : PlainStaging {
  static constexpr bool kHasLevels = true;
  using Bytes = uint8x16_t;

  static int8x16_t sign(Bytes v) { return vreinterpretq_s8_u8(v); }
  static Bytes load(const std::uint8_t* p) { return vld1q_u8(p); }
  static void store(std::uint8_t* p, Bytes v) { vst1q_u8(p, v); }
  static Bytes splat(std::uint8_t byte) { return vdupq_n_u8(byte); }
  static Bytes table(const std::uint8_t* p) { return vld1q_u8(p); }
  static Bytes shuffle(Bytes table, Bytes index) {
    return vqtbl1q_u8(table, and_(index, splat(0x8F)));
  }
  static Bytes and_(Bytes a, Bytes b) { return vandq_u8(a, b); }
  static Bytes xor_(Bytes a, Bytes b) { return veorq_u8(a, b); }
  static Bytes add(Bytes a, Bytes b) { return vaddq_u8(a, b); }
  static Bytes sub(Bytes a, Bytes b) { return vsubq_u8(a, b); }
  static Bytes sub_saturated(Bytes a, Bytes b) {
    return vreinterpretq_u8_s8(vqsubq_s8(sign(a), sign(b)));
  }
  static Bytes equal(Bytes a, Bytes b) { return vceqq_u8(a, b); }
  static bool any(Bytes mask) { return vmaxvq_u8(mask) != 0; }
  static Bytes less(Bytes a, Bytes b) { return vcltq_s8(sign(a), sign(b)); }
  static Bytes both(Bytes a, Bytes b) { return and_(a, b); }
  static Bytes to_bytes(Bytes mask) { return mask; }
  static Bytes to_mask(Bytes v) { return v; }
  static Bytes select(Bytes mask, Bytes a, Bytes b) { return vbslq_u8(mask, a, b); }

  static void add_wide(std::uint16_t* p, Bytes v) {
    vst1q_u16(p, vaddq_u16(vld1q_u16(p), vreinterpretq_u16_u8(v)));
    vst1q_u16(p + 8, vsraq_n_u16(vld1q_u16(p + 8), vreinterpretq_u16_u8(v), 8));
  }

  template <std::size_t Planes>
  static void split(const std::uint32_t* keys, std::uint8_t* planes, std::size_t stride) {
    const uint8x16x4_t bytes = vld4q_u8(reinterpret_cast<const std::uint8_t*>(keys));
    for (std::size_t p = 0; p < Planes; ++p) store(planes + p * stride, bytes.val[3 - p]);
  }

  static Bytes spread(Bytes v) { return v; }

  static void add_credit(std::int32_t* p, Bytes high, Bytes middle, Bytes low) {
    const auto add_half = [](std::int32_t* q, Bytes lower, Bytes upper) {
      const uint16x8x2_t words =
          vzipq_u16(vreinterpretq_u16_u8(lower), vreinterpretq_u16_u8(upper));
      vst1q_s32(q, vaddq_s32(vld1q_s32(q), vreinterpretq_s32_u16(words.val[0])));
      vst1q_s32(q + 4, vaddq_s32(vld1q_s32(q + 4), vreinterpretq_s32_u16(words.val[1])));
    };
    const Bytes top = less(high, splat(0));
    add_half(p, vzip1q_u8(low, middle), vzip1q_u8(high, top));
    add_half(p + 8, vzip2q_u8(low, middle), vzip2q_u8(high, top));
  }
};

}  // namespace

const Kernel kNeon = make_kernel<Neon>();

}  // namespace isogrove::score
