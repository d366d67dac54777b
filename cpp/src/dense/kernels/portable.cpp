#include <cstdlib>

#include "dense/kernels/make.hpp"

namespace isogrove::dense {
namespace {

struct Portable : PlainTranspose {
  static constexpr std::size_t kRegisters = 16;
  using Doubles = double;
  using Floats = float;
  using Longs = std::uint64_t;
  using Ints = std::int32_t;
  using ByteSums = std::int32_t;

  static Doubles abs(Doubles v) { return std::abs(v); }

  static ByteSums add_differences(ByteSums sum, const std::uint64_t* rows, std::uint64_t query) {
    const auto* a = reinterpret_cast<const std::uint8_t*>(rows);
    const auto* b = reinterpret_cast<const std::uint8_t*>(&query);
    for (std::size_t i = 0; i < 8; ++i) sum += std::abs(a[i] - b[i]);
    return sum;
  }

  static Ints total(ByteSums sum) { return sum; }

  // The sum wraps round, as in the other kernels, for a query that is not a number.
  static Ints add_products(Ints sum, const std::uint32_t* rows, std::uint32_t query) {
    const auto row = load<std::uint32_t>(rows);
    const auto product = [&](unsigned shift) {
      return std::int64_t{static_cast<std::int16_t>(row >> shift)} *
             static_cast<std::int16_t>(query >> shift);
    };
    return static_cast<Ints>(sum + product(0) + product(16));
  }

  static std::uint32_t at_most(const std::int32_t* sums, std::int32_t cut) {
    return *sums <= cut ? 1 : 0;
  }
};

}  // namespace

const Kernel kPortable = make_kernel<Portable>();

}  // namespace isogrove::dense
