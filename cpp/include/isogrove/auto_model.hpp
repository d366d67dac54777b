// A fitted AutoDetector as plain data: what is saved and exported. Its rows are standardised, and
// its matrices are row-major.
#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

namespace isogrove {

inline constexpr std::size_t kMaxGroupedRows = 256;  ///< in `bulk`, and in `sample`
inline constexpr std::size_t kMaxRank = 256;
inline constexpr std::size_t kMaxPatchRows = 16;

/// white = stretch * (z - z F F'), the symmetric whitening, which keeps each column in its place.
struct Whitening {
  std::vector<double> factor;  ///< F: width x rank
  double stretch = 1;
};

/// For a table that holds anomalies of its own.
///
///     score = (global + balance * local) * (1 + greatest excess)
///     excess = max(|z - middle| / span - fence, 0), for each cell
///
/// The rows of `bulk` and of `sample` are dealt into 16 groups: row i belongs to group i % 16.
///
/// `global` is the mean, over the groups of `bulk`, of the city-block distance to the group's
/// nearest row, divided by the width. Within the box that holds `bulk`, values are first rounded to
/// a grid that starts at the box's low corner. Groups at distance 0 are left out of the mean, up to
/// `repeats` of them, since the row may have found itself.
///
/// `local` takes the Euclidean distance from the whitened row to the nearest row of each group of
/// `sample`, and is the mean of the `n_neighbors` least, divided by the root of the width. If the
/// least is 0 but for rounding, the row has found itself, and takes the next one instead.
struct TrimmedModel {
  std::vector<double> bulk;    ///< a multiple of 16 rows
  double step = 1;             ///< of its grid
  std::uint32_t repeats = 0;   ///< the most groups that one training row is in
  std::vector<double> sample;  ///< whitened rows
  bool rounded = true;         ///< whether `local` is measured as by dense::RoundedRows, or exactly
  std::uint32_t n_neighbors = 1;
  double balance = 0;
  std::vector<double> middle;
  std::vector<double> span;
  double fence = 0;
};

/// For a table whose rows are all normal. A row z is rebuilt from its `n_neighbors` nearest
/// `points` r, one exact copy aside, with the weights w that add up to 1 and minimise
///
///     cost = |z - sum(w r)|^2 + penalty * sum(w^2 |z - r|^2)
///     score = sqrt(cost) + |whitened (z - sum(w r))|
///             + plain_weight * (mean distance to the `plain_neighbors` nearest)
struct ReconstructionModel {
  std::vector<double> points;         ///< distinct rows
  std::vector<std::uint32_t> counts;  ///< how often each occurred; repeats count as neighbours
  std::uint32_t n_neighbors = 1;
  double penalty = 1;
  std::uint32_t plain_neighbors = 1;
  double plain_weight = 0;
};

struct AutoModel {
  std::uint32_t width = 0;  ///< of a standardised row
  Whitening whitening;
  std::variant<TrimmedModel, ReconstructionModel> method;
};

}  // namespace isogrove
