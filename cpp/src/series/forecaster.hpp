// A one-step forecast from the means of the last few points.
#pragma once

#include "series/constants.hpp"
#include "series/numbers.hpp"

namespace isogrove::series {

struct Forecaster {
  /// On the `reach` points before a point. They sum to 1, so that any level suits them.
  std::vector<double> weights;
  /// An error's variance grows by the share `growth` with each missed step, to `widest` times.
  double growth = 0, widest = 1;

  Forecaster() = default;
  /// Fits to a series with no season, and writes its errors there.
  Forecaster(const std::vector<double>& values, const Constants& c, std::vector<double>& errors);

  /// `end` is the end of the points before.
  [[nodiscard]] double forecast(const double* end) const {
    const double* past = end - weights.size();
    return sum_of(weights.size(), [&](std::size_t i) { return weights[i] * past[i]; });
  }

  [[nodiscard]] double widening(double missed) const {
    return std::min(1 + growth * missed, widest);
  }

  void list(Fields& fields, const Constants& c) {
    fields.numbers("weights", weights, c.reach, c.reach);
    fields.number("growth", growth, 0);
    fields.number("widest", widest, 1);
  }
};

}  // namespace isogrove::series
