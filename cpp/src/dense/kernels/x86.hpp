// What the AVX2 and AVX-512 kernels share.
#pragma once

#include <immintrin.h>

#include "dense/kernels/make.hpp"

namespace isogrove::dense {
namespace {

struct X86 {
  template <class From, class To>
  static void transpose(const From* from, std::size_t step, To* to) {
    if constexpr (sizeof(From) == sizeof(float)) {
      __m256 rows[4];
      for (std::size_t i = 0; i < 4; ++i) {
        rows[i] =
            _mm256_set_m128(load<__m128>(from + (i + 4) * step), load<__m128>(from + i * step));
      }
      const __m256 a = _mm256_unpacklo_ps(rows[0], rows[1]);
      const __m256 b = _mm256_unpacklo_ps(rows[2], rows[3]);
      const __m256 c = _mm256_unpackhi_ps(rows[0], rows[1]);
      const __m256 d = _mm256_unpackhi_ps(rows[2], rows[3]);
      put<From>(to, _mm256_shuffle_ps(a, b, 0x44));
      put<From>(to + kTile, _mm256_shuffle_ps(a, b, 0xEE));
      put<From>(to + 2 * kTile, _mm256_shuffle_ps(c, d, 0x44));
      put<From>(to + 3 * kTile, _mm256_shuffle_ps(c, d, 0xEE));
    } else {
      PlainTranspose::transpose(from, step, to);
    }
  }

  template <class From, class To>
  static void put(To* to, __m256 column) {
    if constexpr (std::is_same_v<From, To>) {
      store(to, column);
    } else {
#ifdef __AVX512F__
      store(to, _mm512_maskz_cvtps_pd(0xFF, column));
#else
      store(to, _mm256_cvtps_pd(_mm256_castps256_ps128(column)));
      store(to + 4, _mm256_cvtps_pd(_mm256_extractf128_ps(column, 1)));
#endif
    }
  }
};

}  // namespace
}  // namespace isogrove::dense
