// One measure of a stream, as a standard score against its own past.
#pragma once

#include <cmath>

#include "series/noise.hpp"
#include "series/scaler.hpp"

namespace isogrove::series {

struct View {
  Scaler scaler;
  Noise noise;

  /// A measure and its standard score, which is 0 for NaN and until the scaler has a block.
  struct Reading {
    double value, variance, score;
  };

  [[nodiscard]] View rewound(const Constants& c) const {
    return {scaler.rewound(c), noise.rewound()};
  }

  [[nodiscard]] Reading read(double value, std::int64_t tick) const {
    if (std::isnan(value)) return {value, 1, 0};
    const double variance = noise.variance(tick);
    return {value, variance,
            (value - scaler.centre()) / (scaler.deviation() * std::sqrt(variance))};
  }

  void learn_noise(const Reading& reading, std::int64_t tick, std::size_t run) {
    if (std::isnan(reading.value) || !scaler.settled()) return;
    noise.push(reading.score * std::sqrt(reading.variance), reading.variance, tick, run);
  }

  /// The scaler takes the measure as if it were no further out than `gate`.
  void learn(const Reading& reading, std::int64_t tick, double gate, const Constants& c) {
    learn_noise(reading, tick, 0);
    const double size = std::abs(reading.score), centre = scaler.centre();
    const bool far = size > gate && scaler.settled();
    scaler.push(far ? centre + (reading.value - centre) * (gate / size) : reading.value, c);
  }

  void list(Fields& fields, const Constants& c) {
    scaler.list(fields, c);
    noise.list(fields);
  }
};

}  // namespace isogrove::series
