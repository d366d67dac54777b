#include "score/kernels/x86.hpp"

namespace isogrove::score {
namespace {

struct Avx512 : X86 {
  using Bytes = __m512i;
  using Mask = __mmask64;

  static Bytes load(const void* p) { return _mm512_loadu_si512(p); }
  static void store(void* p, Bytes v) { _mm512_storeu_si512(p, v); }
  static Bytes splat(std::uint8_t byte) { return _mm512_set1_epi8(static_cast<char>(byte)); }
  static Bytes table(const std::uint8_t* p) {
    return _mm512_maskz_broadcast_i32x4(0xFFFF, lane(p));
  }
  static Bytes shuffle(Bytes table, Bytes index) { return _mm512_shuffle_epi8(table, index); }
  static Bytes and_(Bytes a, Bytes b) { return _mm512_and_si512(a, b); }
  static Bytes xor_(Bytes a, Bytes b) { return _mm512_xor_si512(a, b); }
  static Bytes add(Bytes a, Bytes b) { return _mm512_add_epi8(a, b); }
  static Bytes sub(Bytes a, Bytes b) { return _mm512_sub_epi8(a, b); }
  static Bytes sub_saturated(Bytes a, Bytes b) { return _mm512_subs_epi8(a, b); }
  static Mask equal(Bytes a, Bytes b) { return _mm512_cmpeq_epi8_mask(a, b); }
  static Mask less(Bytes a, Bytes b) { return _mm512_cmpgt_epi8_mask(b, a); }
  static Mask both(Mask a, Mask b) { return a & b; }
  static bool any(Mask mask) { return mask != 0; }
  static Bytes select(Mask mask, Bytes a, Bytes b) { return _mm512_mask_mov_epi8(b, mask, a); }
  static Bytes to_bytes(Mask mask) { return _mm512_movm_epi8(mask); }
  static Mask to_mask(Bytes v) { return _mm512_movepi8_mask(v); }

  static bool all_within(const float* x, float low, float high) {
    __mmask16 inside = 0xFFFF;
    for (std::size_t i = 0; i < kChunk; i += 16) {
      const __m512 v = _mm512_loadu_ps(x + i);
      inside &= _mm512_mask_cmp_ps_mask(_mm512_cmp_ps_mask(v, _mm512_set1_ps(low), _CMP_GE_OQ), v,
                                        _mm512_set1_ps(high), _CMP_LE_OQ);
    }
    return inside == 0xFFFF;
  }

  template <std::size_t Planes>
  static void split(const std::uint32_t* keys, std::uint8_t* planes, std::size_t stride) {
    Bytes v[4];
    for (std::size_t i = 0; i < 4; ++i) v[i] = shuffle(load(keys + 16 * i), table(kByPlane));
    const Bytes pair = _mm512_set_epi32(29, 25, 21, 17, 13, 9, 5, 1, 28, 24, 20, 16, 12, 8, 4, 0);
    for (std::size_t p = 0; p < Planes; p += 2) {
      const Bytes order = _mm512_add_epi32(pair, _mm512_set1_epi32(static_cast<int>(p)));
      const Bytes a = _mm512_permutex2var_epi32(v[0], order, v[1]);
      const Bytes b = _mm512_permutex2var_epi32(v[2], order, v[3]);
      store(planes + p * stride, _mm512_maskz_shuffle_i64x2(0xFF, a, b, 0x44));
      if (p + 1 < Planes)
        store(planes + (p + 1) * stride, _mm512_maskz_shuffle_i64x2(0xFF, a, b, 0xEE));
    }
  }

  static void add_wide(std::uint16_t* p, Bytes v) {
    store(p, _mm512_add_epi16(load(p), v));
    store(p + 32, _mm512_add_epi16(load(p + 32), _mm512_srli_epi16(v, 8)));
  }

  static Bytes spread(Bytes v) {
    const Bytes order = _mm512_set_epi32(15, 11, 7, 3, 14, 10, 6, 2, 13, 9, 5, 1, 12, 8, 4, 0);
    return _mm512_maskz_permutexvar_epi32(0xFFFF, order, v);
  }

  static void add_credit(std::int32_t* p, Bytes high, Bytes middle, Bytes low) {
    const auto add_half = [](std::int32_t* q, Bytes lower, Bytes upper) {
      store(q, _mm512_add_epi32(load(q), _mm512_unpacklo_epi16(lower, upper)));
      store(q + 16, _mm512_add_epi32(load(q + 16), _mm512_unpackhi_epi16(lower, upper)));
    };
    const Bytes sign = to_bytes(to_mask(high));
    add_half(p, _mm512_unpacklo_epi8(low, middle), _mm512_unpacklo_epi8(high, sign));
    add_half(p + 32, _mm512_unpackhi_epi8(low, middle), _mm512_unpackhi_epi8(high, sign));
  }
};

}  // namespace

const Kernel kAvx512 = make_kernel<Avx512>();

}  // namespace isogrove::score
