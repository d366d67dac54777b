#include <arm_neon.h>

#include "dense/kernels/make.hpp"

namespace isogrove::dense {
namespace {

struct Neon : PlainTranspose {
  static constexpr std::size_t kRegisters = 32;
  using Doubles = float64x2_t;
  using Floats = float32x4_t;
  using Longs = uint64x2_t;
  using Ints = int32x4_t;
  struct ByteSums {
    uint32x4_t low, high;
  };

  static Doubles abs(Doubles v) { return vabsq_f64(v); }

  static ByteSums add_differences(ByteSums sums, const std::uint64_t* rows, std::uint64_t query) {
    const uint8x16_t bytes = vreinterpretq_u8_u64(vdupq_n_u64(query));
    return {vpadalq_u16(sums.low, vpaddlq_u8(vabdq_u8(load<uint8x16_t>(rows), bytes))),
            vpadalq_u16(sums.high, vpaddlq_u8(vabdq_u8(load<uint8x16_t>(rows + 2), bytes)))};
  }

  static Ints total(ByteSums sums) {
    return vreinterpretq_s32_u32(vpaddq_u32(sums.low, sums.high));
  }

  static Ints add_products(Ints sums, const std::uint32_t* rows, std::uint32_t query) {
    const auto own = load<int16x8_t>(rows);
    const int16x8_t pair = vreinterpretq_s16_u32(vdupq_n_u32(query));
    return sums +
           vpaddq_s32(vmull_s16(vget_low_s16(own), vget_low_s16(pair)), vmull_high_s16(own, pair));
  }

  static std::uint32_t at_most(const std::int32_t* sums, std::int32_t cut) {
    const uint32x4_t bits = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(vcleq_s32(vld1q_s32(sums), vdupq_n_s32(cut)), bits));
  }
};

}  // namespace

const Kernel kNeon = make_kernel<Neon>();

}  // namespace isogrove::dense
