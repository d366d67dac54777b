#include "dense/kernels/x86.hpp"

namespace isogrove::dense {
namespace {

struct Avx512 : X86 {
  static constexpr std::size_t kRegisters = 32;
  using Doubles [[gnu::vector_size(64)]] = double;
  using Floats [[gnu::vector_size(64)]] = float;
  using Longs [[gnu::vector_size(64)]] = std::uint64_t;
  using Ints [[gnu::vector_size(64)]] = std::int32_t;
  struct ByteSums {
    Longs low, high;
  };

  static Doubles abs(Doubles v) { return Doubles(Longs(v) & (~0ULL >> 1)); }

  static ByteSums add_differences(ByteSums sums, const std::uint64_t* rows, std::uint64_t query) {
    const auto bytes = __m512i(splat<Longs>(query));
    return {sums.low + Longs(_mm512_sad_epu8(load<__m512i>(rows), bytes)),
            sums.high + Longs(_mm512_sad_epu8(load<__m512i>(rows + 8), bytes))};
  }

  static Ints total(ByteSums sums) {
    const Ints even = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    return Ints(_mm512_permutex2var_epi32(__m512i(sums.low), __m512i(even), __m512i(sums.high)));
  }

  static Ints add_products(Ints sums, const std::uint32_t* rows, std::uint32_t query) {
    const __m512i pair = _mm512_set1_epi32(static_cast<int>(query));
    return sums + Ints(_mm512_madd_epi16(load<__m512i>(rows), pair));
  }

  static std::uint32_t at_most(const std::int32_t* sums, std::int32_t cut) {
    return _mm512_cmple_epi32_mask(load<__m512i>(sums), _mm512_set1_epi32(cut));
  }
};

}  // namespace

const Kernel kAvx512 = make_kernel<Avx512>();

}  // namespace isogrove::dense
