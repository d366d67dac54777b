// The centre and deviation of a stream of numbers over its last `memory` points, block by block.
#pragma once

#include "series/constants.hpp"
#include "series/numbers.hpp"

namespace isogrove::series {

class Scaler {
 public:
  Scaler() = default;

  /// `overlap` neighbouring values share a window, and so count as one. A `deviation` of 0 says
  /// that nothing is known; otherwise the stream starts as if a few blocks had been like that.
  Scaler(std::size_t overlap, double centre, double deviation, const Constants& c);

  [[nodiscard]] Scaler rewound(const Constants& c) const {
    return {overlap_, prior_centre_, prior_deviation_, c};
  }

  [[nodiscard]] double centre() const { return centre_; }
  /// Infinite until a block has counted.
  [[nodiscard]] double deviation() const { return deviation_; }
  /// Whether there are enough blocks to trust the deviation.
  [[nodiscard]] bool settled() const { return used_ >= kPriorBlocks; }

  /// Takes in a value, or NaN for a point that has none.
  void push(double value, const Constants& c) {
    pending_.push_back(value);
    if (pending_.size() >= c.block) close_block(c);
  }

  void list(Fields& fields, const Constants& c);

 private:
  static constexpr std::size_t kPriorBlocks = 4;

  void close_block(const Constants& c);
  void measure(const Constants& c);

  std::size_t overlap_ = 1;
  double prior_centre_ = 0, prior_deviation_ = 0;
  std::vector<double> blocks_;   // count, mean and variance of each, oldest first
  std::vector<double> pending_;  // the points since the last whole block
  double centre_ = 0, deviation_ = kInfinity;
  std::size_t used_ = 0;
};

}  // namespace isogrove::series
