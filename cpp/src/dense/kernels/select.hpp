// Picks the least of a query's sums.
#pragma once

#include <cmath>

#include "dense/kernels/vectors.hpp"

namespace isogrove::dense {
namespace {

template <class Ops>
void fold(const std::int32_t* sums, std::size_t n, std::size_t groups, double* minima) {
  using Ints = typename Ops::Ints;
  constexpr std::size_t kStep = kLanesOf<Ints, std::int32_t>;
  for (std::size_t first = 0; first < groups; first += kPanel) {
    Ints least[kPanel / kStep];
    for (Ints& part : least) part = splat<Ints>(kUnreached);
    for (std::size_t row = first; row < n; row += groups) {
      for (std::size_t v = 0; v < kPanel / kStep; ++v) {
        least[v] = lesser(least[v], load<Ints>(sums + row + v * kStep));
      }
    }
    std::int32_t found[kPanel];
    for (std::size_t v = 0; v < kPanel / kStep; ++v) store(found + v * kStep, least[v]);
    for (std::size_t i = 0; i < kPanel; ++i) minima[first + i] = found[i];
  }
}

/// Which panels hold a candidate is hard to predict, so they are first listed with no branch.
template <class Ops>
std::size_t collect(const std::int32_t* sums, std::size_t n, std::int32_t cut,
                    std::uint32_t* indices) {
  constexpr std::size_t kStep = kLanesOf<typename Ops::Ints, std::int32_t>;
  constexpr std::size_t kListed = 512;
  std::size_t count = 0;
  for (std::size_t row = 0; row < n;) {
    std::uint64_t hits[kListed];
    std::size_t listed = 0;
    for (const std::size_t end = lesser(n, row + kListed * kPanel); row < end; row += kPanel) {
      std::uint32_t mask = 0;
      for (std::size_t i = 0; i < kPanel; i += kStep)
        mask |= Ops::at_most(sums + row + i, cut) << i;
      hits[listed] = std::uint64_t{row} << 32 | mask;
      listed += mask != 0 ? 1 : 0;
    }
    for (std::size_t i = 0; i < listed; ++i) {
      for (auto mask = static_cast<std::uint32_t>(hits[i]); mask != 0; mask &= mask - 1) {
        indices[count++] = static_cast<std::uint32_t>(hits[i] >> 32) + __builtin_ctz(mask);
      }
    }
  }
  return count;
}

/// A value's rank is the number of lesser values, and of equal ones before it.
void argsort(double* values, std::size_t n, std::uint32_t* order) {
  for (std::size_t i = n; i % kTile != 0; ++i) values[i] = HUGE_VAL;
  for (std::size_t i = 0; i < n; ++i) order[i] = UINT32_MAX;
  for (std::size_t first = 0; first < n; first += kTile) {
    std::int64_t ranks[kTile] = {};
    for (std::size_t j = 0; j < n; ++j) {
#pragma omp simd
      for (std::size_t i = 0; i < kTile; ++i) ranks[i] += values[j] < values[first + i] ? 1 : 0;
    }
    for (std::size_t i = first; i < lesser(n, first + kTile); ++i) {
      std::uint32_t* place = order + ranks[i - first];
      while (*place != UINT32_MAX) ++place;
      *place = static_cast<std::uint32_t>(i);
    }
  }
}

}  // namespace
}  // namespace isogrove::dense
