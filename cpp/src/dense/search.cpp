// Finds the exact k nearest rows in three steps: (1) measure every row on a coarse integer grid;
// (2) bound the k-th distance, from k rows known to be near plus the largest rounding error; (3)
// measure the few rows within that bound exactly. Far rows and queries are clamped to the grid, so
// a rounded distance may be much too small. Step 3 reveals that, and the bound is then set again.
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "dense/tiles.hpp"
#include "dense/tree.hpp"

namespace isogrove::dense {
namespace {

constexpr std::size_t kTogether = 4;  // queries whose sums stay in a core's cache
constexpr std::size_t kFew = 96;      // up to here, ranking by counting beats a sort's branches

/// Whether a tree is quicker than a scan, as measured on Gaussian rows.
bool tree_pays(std::size_t rows, std::size_t columns, std::size_t k) {
  return columns <= Tree::kMostColumns && k <= rows / (std::size_t{100} << columns);
}

/// City-block rounding errors add up over the columns, so that grid takes about 3 bytes for each.
double step_for(const Matrix& rows, Metric metric) {
  if (metric == Metric::euclidean) return 0;
  double ranges = 0;
  for (std::size_t j = 0; j < rows.columns; ++j) {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (std::size_t i = 0; i < rows.rows; ++i) {
      low = std::min(low, rows.at(i, j));
      high = std::max(high, rows.at(i, j));
    }
    ranges += high - low;
  }
  return std::isfinite(ranges) ? ranges / (3 * 255 * static_cast<double>(rows.columns)) : 0;
}

/// Puts the indices of the k least values first in `order`, by value and then by index.
void select(const Kernel& kernel, double* values, std::size_t n, std::size_t k,
            std::uint32_t* order) {
  if (n <= kFew) {
    kernel.argsort(values, n, order);
    return;
  }
  std::iota(order, order + n, 0U);
  std::partial_sort(order, order + std::min(k, n), order + n, [=](auto a, auto b) {
    return values[a] < values[b] || (values[a] == values[b] && a < b);
  });
}

/// The greatest rounded sum that a row can have if its Euclidean distance is `steps`. Rounding
/// moves each coordinate of a difference by up to one step.
double reach(double steps, double query_norm, double columns) {
  const double length = steps + std::sqrt(columns) + 1;
  return length * length - query_norm;
}

std::int32_t as_cut(double sum) {
  return sum < kUnreached ? static_cast<std::int32_t>(sum) : kUnreached - 1;
}

/// Adds in the order of the exact kernel. Four rows at once hide the latency of each sum.
template <class Term>
void measure(const double* query, const double* rows, std::size_t columns,
             const std::uint32_t* indices, std::size_t n, double* out, Term term) {
  for (std::size_t first = 0; first < n; first += 4) {
    const double* row[4];
    double sums[4] = {};
    for (std::size_t i = 0; i < 4; ++i)
      row[i] = rows + indices[std::min(first + i, n - 1)] * columns;
    for (std::size_t j = 0; j < columns; ++j) {
      for (std::size_t i = 0; i < 4; ++i) sums[i] += term(row[i][j] - query[j * kTile]);
    }
    std::copy_n(sums, 4, out + first);
  }
}

}  // namespace

NeighborSearch::NeighborSearch(const Matrix& rows, Metric metric, const Kernel& kernel)
    : exact_(rows, metric, kernel),
      rounded_(rows, metric, step_for(rows, metric), kBall / 2, kernel),
      rows_(rows.rows * rows.columns) {
  for (std::size_t i = 0; i < rows.rows; ++i) {
    for (std::size_t j = 0; j < rows.columns; ++j) rows_[i * rows.columns + j] = rows.at(i, j);
  }
  if (tree_pays(rows.rows, rows.columns, 3)) {
    tree_ = std::make_shared<const Tree>(rows, metric);
  }
}

void NeighborSearch::by_tree(const Matrix& queries, std::size_t k, double* distances,
                             std::int64_t* indices, const Range* excluded) const {
  std::vector<Tree::Found> best;
  for (std::size_t q = 0; q < queries.rows; ++q) {
    best.assign(k, {HUGE_VAL, UINT32_MAX});
    tree_->search(queries.slice(q, 1), excluded != nullptr ? excluded[q] : Range{}, best.data(), k);
    for (const auto& [sum, index] : best) {
      *distances++ = exact_.metric_ == Metric::euclidean ? std::sqrt(sum) : sum;
      *indices++ = index != UINT32_MAX ? std::int64_t{index} : -1;
    }
  }
}

void NeighborSearch::nearest(const Matrix& queries, std::size_t k, double* distances,
                             std::int64_t* indices, const Range* excluded) const {
  check_columns(queries, columns());
  if (k == 0) throw std::invalid_argument("k must be 1 or more");
  if (tree_ && tree_pays(size(), columns(), k)) {
    by_tree(queries, k, distances, indices, excluded);
    return;
  }
  const Kernel& kernel = *exact_.kernel_;
  const RoundedPanels grid = rounded_.panels();
  const bool euclidean = grid.metric == Metric::euclidean;
  const std::size_t groups = std::min(round_up(k + k / 2, kPanel), grid.padded);
  const Scratch<std::int32_t> sums(kTogether * grid.padded);
  const Scratch<double> values(grid.padded);
  const Scratch<std::uint32_t> candidates(grid.padded);
  const Scratch<std::uint32_t> order(grid.padded);

  const auto width = static_cast<double>(columns());

  const auto first_cut = [&](const std::int32_t* own, double norm) {
    // At least k rows have a sum as small as the k-th least of the groups' minima.
    kernel.fold(own, grid.padded, groups, values.get());
    select(kernel, values.get(), groups, k, order.get());
    const double bound = k <= groups ? values[order[k - 1]] : HUGE_VAL;
    // Rounding seldom shortens a Euclidean distance by two steps. The box holds every row, so the
    // city-block cut is final.
    return as_cut(euclidean ? reach(std::sqrt(bound + norm) + 2, norm, width)
                            : bound + 2 * width + 1);
  };
  const auto rank_within = [&](const Tile& tile, std::size_t q, const std::int32_t* own,
                               std::int32_t cut) {
    const std::size_t n = kernel.collect(own, grid.padded, cut, candidates.get());
    if (n > size() / 4) {  // then the panels are quicker
      kernel.exact_sums(exact_.panels(), tile, q, 1, nullptr, values.get());
      for (std::size_t i = 0; i < n; ++i) values[i] = values[candidates[i]];
    } else if (euclidean) {
      measure(tile.cells + q, rows_.data(), columns(), candidates.get(), n, values.get(),
              [](double offset) { return offset * offset; });
    } else {
      measure(tile.cells + q, rows_.data(), columns(), candidates.get(), n, values.get(),
              [](double offset) { return std::abs(offset); });
    }
    // A query that is not a number must not break the sort.
    for (std::size_t i = 0; i < n; ++i) values[i] = values[i] < HUGE_VAL ? values[i] : HUGE_VAL;
    select(kernel, values.get(), n, k, order.get());
    return n;
  };

  for_tiles(kernel, queries, &grid, [&](std::size_t first, const Tile& tile) {
    for (std::size_t q = 0; q < tile.rows; ++q) {
      if (q % kTogether == 0) {
        kernel.rounded_sums(grid, tile, q, std::min(kTogether, tile.rows - q),
                            from(excluded, first), sums.get());
      }
      const std::int32_t* own = &sums[q % kTogether * grid.padded];
      const std::int32_t cut = first_cut(own, tile.norms[q]);
      std::size_t n = rank_within(tile, q, own, cut);
      if (euclidean) {
        const double steps = n >= k ? std::sqrt(values[order[k - 1]]) / grid.step : HUGE_VAL;
        const std::int32_t needed = as_cut(reach(steps, tile.norms[q], width));
        if (needed > cut) n = rank_within(tile, q, own, needed);
      }
      for (std::size_t rank = 0; rank < k; ++rank) {
        const double sum = rank < n ? values[order[rank]] : HUGE_VAL;
        *distances++ = euclidean ? std::sqrt(sum) : sum;
        *indices++ = rank < n ? std::int64_t{candidates[order[rank]]} : -1;
      }
    }
  });
}

}  // namespace isogrove::dense
