// TrimmedModel's two distances, for scoring and for fitting. Rows are row-major, with no padding.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include "auto/scorer.hpp"

namespace isogrove::automatic {

// How far rounding can put a row from its own copy in the sample. Whitening in single precision
// moves it by a share of its length, and so across a few lines of a grid.
inline double copy_distance(const dense::ExactRows& sample, const float* white) {
  return 1e-5 * std::sqrt(squared_norm(white, sample.columns()));
}
inline double copy_distance(const dense::RoundedRows& sample, const float* /*white*/) {
  return 3 * sample.step();
}

inline void global_distances(const dense::RoundedRows& bulk, std::size_t repeats, const float* rows,
                             std::size_t count, double* out) {
  const std::size_t width = bulk.columns();
  bulk.mean_least({rows, count, width}, repeats, out);
  for (std::size_t i = 0; i < count; ++i) out[i] /= static_cast<double>(width);
}

template <class Sample>
void local_distances(const Sample& sample, std::size_t n_neighbors, const float* white,
                     std::size_t count, double* out) {
  const std::size_t width = sample.columns();
  const std::size_t k = std::clamp<std::size_t>(sample.size() - 1, 1, n_neighbors);
  const std::size_t ranks = std::min(k + 1, sample.size());
  const double unit = 1 / (static_cast<double>(k) * std::sqrt(static_cast<double>(width)));
  double least[kBlockRows * dense::kGroups];
  for (std::size_t first = 0; first < count; first += kBlockRows) {
    const std::size_t size = std::min(kBlockRows, count - first);
    sample.least({white + first * width, size, width}, ranks, least);
    for (std::size_t i = 0; i < size; ++i) {
      const double* near = least + i * ranks;
      const bool found = near[0] <= copy_distance(sample, white + (first + i) * width);
      out[first + i] = std::accumulate(near + 1, near + k, near[found ? ranks - 1 : 0]) * unit;
    }
  }
}

}  // namespace isogrove::automatic
