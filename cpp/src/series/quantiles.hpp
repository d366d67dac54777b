// Quantiles of a long run of numbers, from a sample of them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace isogrove::series {

/// The `i`th of `count` places that cover `size`: one from each stratum, moved within it by the
/// golden ratio's multiples, so that the sample keeps step with no season.
inline std::size_t stratified(std::size_t i, std::size_t count, std::size_t size) {
  if (count == size) return i;
  const double within = static_cast<double>((i * 40503) & 0xffff) / 0x10000;
  return static_cast<std::size_t>((static_cast<double>(i) + within) * static_cast<double>(size) /
                                  static_cast<double>(count));
}

class Quantiles {
 public:
  /// Samples `value(0)` to `value(size - 1)`, and passes over NaN.
  template <class Value>
  Quantiles(std::size_t size, std::size_t most, const Value& value) {
    const std::size_t count = std::min(size, most);
    sample_.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      const double drawn = value(stratified(i, count, size));
      if (!std::isnan(drawn)) sample_.push_back(drawn);
    }
  }

  [[nodiscard]] bool empty() const { return sample_.empty(); }

  /// 0 if the sample is empty.
  double at(double share) {
    if (empty()) return 0;
    const auto rank = std::lround(share * static_cast<double>(sample_.size() - 1));
    std::nth_element(sample_.begin(), sample_.begin() + rank, sample_.end());
    return sample_[static_cast<std::size_t>(rank)];
  }

 private:
  std::vector<double> sample_;
};

}  // namespace isogrove::series
