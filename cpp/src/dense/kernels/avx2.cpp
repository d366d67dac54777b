#include "dense/kernels/x86.hpp"

namespace isogrove::dense {
namespace {

struct Avx2 : X86 {
  static constexpr std::size_t kRegisters = 16;
  using Doubles [[gnu::vector_size(32)]] = double;
  using Floats [[gnu::vector_size(32)]] = float;
  using Longs [[gnu::vector_size(32)]] = std::uint64_t;
  using Ints [[gnu::vector_size(32)]] = std::int32_t;
  struct ByteSums {
    Longs low, high;
  };

  static Doubles abs(Doubles v) { return Doubles(Longs(v) & (~0ULL >> 1)); }

  static ByteSums add_differences(ByteSums sums, const std::uint64_t* rows, std::uint64_t query) {
    const auto bytes = __m256i(splat<Longs>(query));
    return {sums.low + Longs(_mm256_sad_epu8(load<__m256i>(rows), bytes)),
            sums.high + Longs(_mm256_sad_epu8(load<__m256i>(rows + 4), bytes))};
  }

  static Ints total(ByteSums sums) {
    const __m256 even = _mm256_shuffle_ps(__m256(sums.low), __m256(sums.high), 0x88);
    return Ints(_mm256_permute4x64_epi64(__m256i(even), 0xD8));
  }

  static Ints add_products(Ints sums, const std::uint32_t* rows, std::uint32_t query) {
    const __m256i pair = _mm256_set1_epi32(static_cast<int>(query));
    return sums + Ints(_mm256_madd_epi16(load<__m256i>(rows), pair));
  }

  static std::uint32_t at_most(const std::int32_t* sums, std::int32_t cut) {
    return _mm256_movemask_ps(__m256(load<Ints>(sums) <= cut));
  }
};

}  // namespace

const Kernel kAvx2 = make_kernel<Avx2>();

}  // namespace isogrove::dense
