#include "score/kernels/x86.hpp"

namespace isogrove::score {
namespace {

struct Avx2 : X86 {
  using Bytes = __m256i;

  static Bytes load(const void* p) { return _mm256_loadu_si256(static_cast<const Bytes*>(p)); }
  static void store(void* p, Bytes v) { _mm256_storeu_si256(static_cast<Bytes*>(p), v); }
  static Bytes splat(std::uint8_t byte) { return _mm256_set1_epi8(static_cast<char>(byte)); }
  static Bytes table(const std::uint8_t* p) { return _mm256_broadcastsi128_si256(lane(p)); }
  static Bytes shuffle(Bytes table, Bytes index) { return _mm256_shuffle_epi8(table, index); }
  static Bytes and_(Bytes a, Bytes b) { return _mm256_and_si256(a, b); }
  static Bytes xor_(Bytes a, Bytes b) { return _mm256_xor_si256(a, b); }
  static Bytes add(Bytes a, Bytes b) { return _mm256_add_epi8(a, b); }
  static Bytes sub(Bytes a, Bytes b) { return _mm256_sub_epi8(a, b); }
  static Bytes sub_saturated(Bytes a, Bytes b) { return _mm256_subs_epi8(a, b); }
  static Bytes equal(Bytes a, Bytes b) { return _mm256_cmpeq_epi8(a, b); }
  static bool any(Bytes mask) { return _mm256_movemask_epi8(mask) != 0; }
  static Bytes less(Bytes a, Bytes b) { return _mm256_cmpgt_epi8(b, a); }
  static Bytes both(Bytes a, Bytes b) { return and_(a, b); }
  static Bytes to_bytes(Bytes mask) { return mask; }
  static Bytes to_mask(Bytes v) { return v; }
  static Bytes select(Bytes mask, Bytes a, Bytes b) { return _mm256_blendv_epi8(b, a, mask); }

  static bool all_within(const float* x, float low, float high) {
    __m256 outside = _mm256_setzero_ps();
    for (std::size_t i = 0; i < kChunk; i += 8) {
      const __m256 v = _mm256_loadu_ps(x + i);
      outside =
          _mm256_or_ps(outside, _mm256_or_ps(_mm256_cmp_ps(v, _mm256_set1_ps(low), _CMP_NGE_UQ),
                                             _mm256_cmp_ps(v, _mm256_set1_ps(high), _CMP_GT_OQ)));
    }
    return _mm256_movemask_ps(outside) == 0;
  }

  template <std::size_t Planes>
  static void split(const std::uint32_t* keys, std::uint8_t* planes, std::size_t stride) {
    Bytes v[4];
    for (std::size_t i = 0; i < 4; ++i) v[i] = shuffle(load(keys + 8 * i), table(kByPlane));
    for (std::size_t p = 0; p < Planes; ++p) {
      const Bytes a = p < 2 ? _mm256_unpacklo_epi32(v[0], v[1]) : _mm256_unpackhi_epi32(v[0], v[1]);
      const Bytes b = p < 2 ? _mm256_unpacklo_epi32(v[2], v[3]) : _mm256_unpackhi_epi32(v[2], v[3]);
      const Bytes plane = p % 2 == 0 ? _mm256_unpacklo_epi64(a, b) : _mm256_unpackhi_epi64(a, b);
      store(planes + p * stride,
            _mm256_permutevar8x32_epi32(plane, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
    }
  }

  static void add_wide(std::uint16_t* p, Bytes v) {
    store(p, _mm256_add_epi16(load(p), v));
    store(p + 16, _mm256_add_epi16(load(p + 16), _mm256_srli_epi16(v, 8)));
  }

  static Bytes spread(Bytes v) {
    return _mm256_permutevar8x32_epi32(v, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
  }

  static void add_credit(std::int32_t* p, Bytes high, Bytes middle, Bytes low) {
    const auto add_half = [](std::int32_t* q, Bytes lower, Bytes upper) {
      store(q, _mm256_add_epi32(load(q), _mm256_unpacklo_epi16(lower, upper)));
      store(q + 8, _mm256_add_epi32(load(q + 8), _mm256_unpackhi_epi16(lower, upper)));
    };
    const Bytes sign = less(high, splat(0));
    add_half(p, _mm256_unpacklo_epi8(low, middle), _mm256_unpacklo_epi8(high, sign));
    add_half(p + 16, _mm256_unpackhi_epi8(low, middle), _mm256_unpackhi_epi8(high, sign));
  }
};

}  // namespace

const Kernel kAvx2 = make_kernel<Avx2>();

}  // namespace isogrove::score
