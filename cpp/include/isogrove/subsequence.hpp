// Anomaly scores for a recorded series, from the distances of its windows to similar ones.
#pragma once

#include <cstddef>

#include "isogrove/options.hpp"

namespace isogrove::series {

/// Gaps of up to this many points are filled. No window spans a longer one.
constexpr std::size_t kLongestFill = 4;

/// Evenly spaced values, scaled so that a usual distance from the median is about 1.
struct Recording {
  const double* values;  ///< NaN is a missing point
  std::size_t size;
  std::size_t training;  ///< this many points, at the start, show what is usual
  std::size_t season;    ///< in steps, or 0
};

/// Writes a score of at least 0 for each point. A missing point gets 0.
void score_subsequences(const Recording& recording, double* scores, const Run& run = {});

}  // namespace isogrove::series
