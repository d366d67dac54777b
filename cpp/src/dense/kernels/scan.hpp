// Sums over the columns, from a few queries to every reference row. A vector spans reference rows,
// and each row's terms are added in the order of the columns, so its width changes no bit.
#pragma once

#include <cmath>

#include "dense/kernels/vectors.hpp"

namespace isogrove::dense {
namespace {

// The four kinds of sum. `add` takes one word of a vector's worth of rows, and one of a query.
template <class Ops, Metric M>
struct Exact : PlainTranspose {
  using Word = double;
  using Value = double;
  using Vector = typename Ops::Doubles;
  using Sum = Vector;
  static constexpr Value kFar = HUGE_VAL;
  static constexpr std::size_t kQueries = 4;

  static const Word* words(const Tile& tile) { return tile.cells; }
  static Sum add(Sum sum, const Word* rows, Word query) {
    const Vector offset = load<Vector>(rows) - query;
    return sum + (M == Metric::euclidean ? offset * offset : Ops::abs(offset));
  }
  static Vector total(Sum sum) { return sum; }
  static double distance(Value sum, const ExactPanels& /*panels*/, const Tile& /*tile*/,
                         std::size_t /*query*/) {
    return M == Metric::euclidean ? std::sqrt(sum) : sum;
  }
};

template <class Ops, class W>
struct Rounded {
  using Word = W;
  using Value = std::int32_t;
  using Vector = typename Ops::Ints;
  static constexpr Value kFar = kUnreached;

  static void transpose(const Value* from, std::size_t step, Value* to) {
    Ops::transpose(from, step, to);
  }
  static const Word* words(const Tile& tile) { return static_cast<const Word*>(tile.words); }
  static double distance(Value sum, const RoundedPanels& grid, const Tile& tile, std::size_t q) {
    const double steps = sizeof(W) == 8 ? sum : std::sqrt(sum + tile.norms[q]);
    const double length = steps * grid.step + tile.beyond[q];
    return sum < kFar ? length : HUGE_VAL;
  }
};

template <class Ops>
struct Differences : Rounded<Ops, std::uint64_t> {
  using Sum = typename Ops::ByteSums;
  static constexpr std::size_t kQueries = Ops::kRegisters / 8;

  static Sum add(Sum sum, const std::uint64_t* rows, std::uint64_t query) {
    return Ops::add_differences(sum, rows, query);
  }
  static typename Ops::Ints total(Sum sum) { return Ops::total(sum); }
};

template <class Ops>
struct Products : Rounded<Ops, std::uint32_t> {
  using Sum = typename Ops::Ints;
  static constexpr std::size_t kQueries = 4;

  static Sum add(Sum sum, const std::uint32_t* rows, std::uint32_t query) {
    return Ops::add_products(sum, rows, query);
  }
  static Sum total(Sum sum) { return sum; }
};

template <class Kind>
constexpr std::size_t kLanes = kLanesOf<typename Kind::Vector, typename Kind::Value>;

/// Puts the sums of the rows in `range` out of reach. The vector begins at `row`.
template <class Kind, class Vector>
Vector without(Range range, std::size_t row, Vector sums) {
  using Value = typename Kind::Value;
  if (row + kLanes<Kind> <= range.first || row >= range.last) return sums;
  static constexpr Value kLane[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const auto first = static_cast<Value>(greater<std::size_t>(range.first, row) - row);
  const auto last = static_cast<Value>(lesser<std::size_t>(range.last - row, kLanes<Kind>));
  const auto lane = load<Vector>(kLane);
  return lane < first ? sums : lane < last ? splat<Vector>(Kind::kFar) : sums;
}

/// For Q queries from `first`, writes every sum as [query][padded] if `All`, and else the least at
/// each place of a panel, as [query][kPanel].
template <class Kind, std::size_t Q, bool All, class Panels>
void scan(const Panels& panels, const Tile& tile, std::size_t first, const Range* excluded,
          typename Kind::Value* out) {
  using Vector = typename Kind::Vector;
  constexpr std::size_t kStep = kLanes<Kind>;
  const auto* queries = Kind::words(tile) + first;
  const auto* cells = static_cast<const typename Kind::Word*>(panels.cells);
  const auto* starts = panels.starts;
  const std::size_t depth = panels.depth;
  const std::size_t padded = panels.padded;
  for (std::size_t place = 0; place < kPanel; place += 2 * kStep) {
    Vector least[Q][2];
    for (auto& pair : least) pair[0] = pair[1] = splat<Vector>(Kind::kFar);
    for (std::size_t row = place; row < padded; row += kPanel) {
      const std::size_t start = (row - place) * depth + place;  // `cells` is null at depth 0
      typename Kind::Sum sums[Q][2] = {};
      for (std::size_t j = 0; j < depth; ++j) {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < 2 * Q; ++i) {
          auto& sum = sums[i / 2][i % 2];
          sum = Kind::add(sum, cells + start + j * kPanel + i % 2 * kStep,
                          queries[j * kTile + i / 2]);
        }
      }
#pragma GCC unroll 8
      for (std::size_t i = 0; i < 2 * Q; ++i) {
        const std::size_t q = i / 2;
        const std::size_t at = row + i % 2 * kStep;
        Vector sum = Kind::total(sums[q][i % 2]) + load<Vector>(starts + at);
        if (excluded != nullptr) sum = without<Kind>(excluded[first + q], at, sum);
        if (All) store(out + q * padded + at, sum);
        least[q][i % 2] = lesser(sum, least[q][i % 2]);
      }
    }
    for (std::size_t i = 0; !All && i < 2 * Q; ++i) {
      store(out + i / 2 * kPanel + place + i % 2 * kStep, least[i / 2][i % 2]);
    }
  }
}

template <class Kind, bool All, class Panels>
void scan_each(const Panels& panels, const Tile& tile, std::size_t first, std::size_t count,
               const Range* excluded, typename Kind::Value* out) {
  const std::size_t stride = All ? panels.padded : kPanel;
  std::size_t q = 0;
  for (; q + Kind::kQueries <= count; q += Kind::kQueries) {
    scan<Kind, Kind::kQueries, All>(panels, tile, first + q, excluded, out + q * stride);
  }
  for (; q < count; ++q) scan<Kind, 1, All>(panels, tile, first + q, excluded, out + q * stride);
}

/// Brings the `Count` least of the groups to the front, in order. A vector now spans queries, so
/// this insertion sort has no branch, and stays in registers.
template <class Vector, std::size_t Count, class Value>
void sort_groups(Value* minima) {
  Vector sorted[Count] = {};
#pragma GCC unroll 16
  for (std::size_t g = 0; g < kGroups; ++g) {
    auto carried = load<Vector>(minima + g * kTile);
#pragma GCC unroll 16
    for (std::size_t rank = 0; rank < Count; ++rank) {
      const Vector held = sorted[rank];
      if (rank <= g) sorted[rank] = rank < g ? lesser(held, carried) : carried;
      if (rank < g) carried = greater(held, carried);
    }
  }
#pragma GCC unroll 16
  for (std::size_t rank = 0; rank < Count; ++rank) store(minima + rank * kTile, sorted[rank]);
}

template <class Kind, class Panels>
void least_of_groups(const Panels& panels, const Tile& tile, const Range* excluded,
                     std::size_t count, double* out) {
  using Value = typename Kind::Value;
  using Vector = typename Kind::Vector;
  constexpr std::size_t kStep = kLanes<Kind>;
  static_assert(kPanel == 2 * kGroups);
  alignas(64) Value places[kTile * kPanel] = {};
  alignas(64) Value minima[kGroups * kTile];
  scan_each<Kind, false>(panels, tile, 0, tile.rows, excluded, places);
  for (std::size_t q = 0; q < kTile; ++q) {
    Value* own = places + q * kPanel;
    for (std::size_t g = 0; g < kGroups; g += kStep) {
      store(own + g, lesser(load<Vector>(own + g), load<Vector>(own + g + kGroups)));
    }
  }
  for (std::size_t q = 0; q < kTile; q += 8) {
    for (std::size_t g = 0; g < kGroups; g += 4) {
      Kind::transpose(places + q * kPanel + g, kPanel, minima + g * kTile + q);
    }
  }
  for (std::size_t q = 0; q < tile.rows; q += kStep) {
    count <= 4 ? sort_groups<Vector, 4>(minima + q) : sort_groups<Vector, kGroups>(minima + q);
  }
  for (std::size_t rank = 0; rank < count; ++rank) {
    double distances[kTile];
#pragma omp simd
    for (std::size_t q = 0; q < kTile; ++q) {
      distances[q] = Kind::distance(minima[rank * kTile + q], panels, tile, q);
    }
    for (std::size_t q = 0; q < tile.rows; ++q) out[q * count + rank] = distances[q];
  }
}

template <class Ops>
void mean_least(const RoundedPanels& grid, const Tile& tile, std::size_t skips, double* out) {
  constexpr std::int64_t kZero = std::int64_t{1} << 40;  // one sum also counts the zeros, up here
  alignas(64) std::int32_t places[kTile * kPanel];
  scan_each<Differences<Ops>, false>(grid, tile, 0, tile.rows, nullptr, places);
  for (std::size_t q = 0; q < tile.rows; ++q) {
    std::int64_t terms[kGroups];
#pragma omp simd
    for (std::size_t g = 0; g < kGroups; ++g) {
      const std::int64_t least = lesser(places[q * kPanel + g], places[q * kPanel + g + kGroups]);
      terms[g] = least == 0 ? kZero : least;
    }
    const std::int64_t total = sum_of<kGroups>(terms);
    const auto zeros = static_cast<std::size_t>(tile.beyond[q] == 0 ? total >> 40 : 0);
    out[q] = (static_cast<double>(total & (kZero - 1)) * grid.step + kGroups * tile.beyond[q]) /
             static_cast<double>(kGroups - lesser(zeros, skips));
  }
}

}  // namespace
}  // namespace isogrove::dense
