// Small sums and buffers for the streams.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <vector>

namespace isogrove::series {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// Differences below this, in units of the training scale, are rounding error.
constexpr double kFloor = 1e-9;

template <class T>
constexpr double real(T count) {
  return static_cast<double>(count);
}

/// The sum of `term(i)`, in eight chains so that the additions overlap.
template <class Term>
double sum_of(std::size_t count, Term term) {
  std::array<double, 8> sums{};
  std::size_t i = 0;
  for (; i + sums.size() <= count; i += sums.size()) {
    for (std::size_t j = 0; j < sums.size(); ++j) sums[j] += term(i + j);
  }
  double rest = 0;
  for (; i < count; ++i) rest += term(i);
  return ((sums[0] + sums[2]) + (sums[4] + sums[6])) + ((sums[1] + sums[3]) + (sums[5] + sums[7])) +
         rest;
}

inline double mean_of(const double* values, std::size_t count) {
  return sum_of(count, [values](std::size_t i) { return values[i]; }) / real(count);
}

/// The value with `rank` others below it. It reorders `values`.
inline double ranked(std::vector<double>& values, std::size_t rank) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(rank);
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

/// The latest values of a stream, side by side in memory.
class Recent {
 public:
  Recent() = default;
  explicit Recent(std::vector<double> values) : values_(std::move(values)) {}

  /// Adds a value, and forgets all but the last `keep`.
  void push(double value, std::size_t keep) {
    if (first_ > keep / 2) {
      values_.erase(values_.begin(), values_.begin() + static_cast<std::ptrdiff_t>(first_));
      first_ = 0;
    }
    values_.push_back(value);
    if (size() > keep) ++first_;
  }

  [[nodiscard]] std::size_t size() const { return values_.size() - first_; }
  [[nodiscard]] const double* begin() const { return values_.data() + first_; }
  [[nodiscard]] const double* end() const { return values_.data() + values_.size(); }
  [[nodiscard]] double* begin() { return values_.data() + first_; }
  [[nodiscard]] double* end() { return values_.data() + values_.size(); }
  [[nodiscard]] double operator[](std::size_t i) const { return begin()[i]; }
  [[nodiscard]] std::vector<double> copy() const { return {begin(), end()}; }

 private:
  std::vector<double> values_;
  std::size_t first_ = 0;
};

}  // namespace isogrove::series
