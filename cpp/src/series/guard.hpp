// Keeps faults out of what a stream learns, and judges the points that have no forecast yet.
#pragma once

#include "series/fields.hpp"
#include "series/numbers.hpp"

namespace isogrove::series {

struct Guard {
  /// A point this many deviations out begins a fault, which the stream does not learn from.
  double gate = 6;
  /// A fault that lasts this many points is the new normal.
  std::size_t patience = 1536;
  /// The training values' range, less a few at each end.
  double low = 0, high = 0;
  /// The range of the last part of the training series.
  double last_low = 0, last_high = 0;
  /// Points in a row that had no forecast, and were far outside that range.
  std::size_t strays = 0;

  void fit(std::vector<double> values, std::size_t season) {
    const std::size_t last = std::min(std::max(values.size() / 8 + 1, season), values.size());
    std::vector<double> ending(values.end() - static_cast<std::ptrdiff_t>(last), values.end());
    last_low = ranked(ending, last / 50);
    last_high = ranked(ending, last - 1 - last / 50);
    // Fewer are trimmed than there are cycles, which keeps a peak that comes once in each.
    const std::size_t trimmed = values.size() / std::max<std::size_t>(200, season + season / 3);
    low = ranked(values, trimmed);
    high = ranked(values, values.size() - 1 - trimmed);
  }

  [[nodiscard]] double middle() const { return (low + high) / 2; }

  /// The range of normal noise is about five deviations wide.
  [[nodiscard]] double deviation() const { return std::max((high - low) / 5, kFloor); }

  /// The distance past the range, in deviations.
  [[nodiscard]] double beyond(double value) const {
    return std::max({low - value, value - high, 0.0}) / deviation();
  }

  /// Whether a jump from `expected` to `value` leads from afar to where the training series ended.
  /// That is a recovery, or a shift that was part of training, and so no fault.
  [[nodiscard]] bool returns(double expected, double value) const {
    const double middle = (last_low + last_high) / 2, from = std::abs(expected - middle);
    return from > last_high - last_low && std::abs(value - middle) < from / 2;
  }

  /// Whether to pass over a point with no forecast, so that a stream does not start from a glitch.
  bool refuses(double value) {
    strays = beyond(value) > gate ? strays + 1 : 0;
    return strays > 0 && strays <= 3;
  }

  void list(Fields& fields) {
    fields.number("gate", gate, 1);
    fields.number("patience", patience, 0, kLastTick);
    fields.number("low", low);
    fields.number("high", high, low);
    fields.number("last_low", last_low);
    fields.number("last_high", last_high, last_low);
    fields.number("strays", strays, 0, kLastTick);
  }
};

}  // namespace isogrove::series
