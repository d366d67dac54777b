// A mean and a deviation that a few anomalies in a training series do not steer.
#pragma once

#include <cmath>

#include "series/numbers.hpp"

namespace isogrove::series {

/// Pulls in the furthest half percent at each end.
inline void winsorize(std::vector<double>& values) {
  std::vector<double> sorted = values;
  const std::size_t trimmed = std::min((values.size() + 198) / 200, (values.size() - 1) / 2);
  const double low = ranked(sorted, trimmed), high = ranked(sorted, values.size() - 1 - trimmed);
  for (double& value : values) value = std::clamp(value, low, high);
}

struct Moments {
  double mean, deviation;
};

/// Of one value or more, once they are winsorized.
inline Moments robust_moments(std::vector<double> values) {
  winsorize(values);
  const double mean = mean_of(values.data(), values.size());
  const double squares =
      sum_of(values.size(), [&](std::size_t i) { return (values[i] - mean) * (values[i] - mean); });
  return {mean, std::sqrt(squares / real(values.size()))};
}

}  // namespace isogrove::series
