// The points before the present one, with lone spikes taken out so that they do not echo.
#pragma once

#include <cmath>

#include "series/constants.hpp"
#include "series/numbers.hpp"

namespace isogrove::series {

class History {
 public:
  /// Returns the end of the `reach` points before `value`, which tells whether the last of them was
  /// a lone spike. Before a series' first point, that point stands in for the past.
  const double* before(double value, const Constants& c) {
    if (raw_.size() == 0) restore(std::vector<double>(length(c), value), c);
    cleaned_.end()[-1] = cleaned(raw_.end() - 1, value, c);
    return cleaned_.end();
  }

  /// Takes in the value that `before` was last given.
  void push(double value, const Constants& c) {
    raw_.push(value, length(c));
    cleaned_.push(value, c.reach);
  }

  /// Moves the whole past to a new level.
  void shift(double change) {
    for (double& value : raw_) value += change;
    for (double& value : cleaned_) value += change;
  }

  void list(Fields& fields, const Constants& c) {
    std::vector<double> tail = raw_.copy();
    fields.numbers("tail", tail, 0, length(c));
    fields.require(tail.empty() || tail.size() == length(c), "tail", "has the wrong length");
    if (fields.loading() && !tail.empty()) restore(std::move(tail), c);
  }

 private:
  static std::size_t length(const Constants& c) { return c.reach + c.spike_window + 1; }

  static double cleaned(const double* point, double next, const Constants& c) {
    const double median = std::clamp(*point, std::min(point[-1], next), std::max(point[-1], next));
    const double* run = point - 1 - c.spike_window;
    const double steps =
        sum_of(c.spike_window, [run](std::size_t i) { return std::abs(run[i + 1] - run[i]); });
    return std::abs(*point - median) * real(c.spike_window) > c.spike_steps * steps ? median
                                                                                    : *point;
  }

  void restore(std::vector<double> tail, const Constants& c) {
    raw_ = Recent(std::move(tail));
    for (const double* point = raw_.end() - c.reach; point + 1 != raw_.end(); ++point) {
      cleaned_.push(cleaned(point, point[1], c), c.reach);
    }
    cleaned_.push(raw_.end()[-1], c.reach);
  }

  Recent raw_, cleaned_;
};

}  // namespace isogrove::series
