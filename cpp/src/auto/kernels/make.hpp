// Plain loops that the compiler turns into vectors. Every sum has a fixed order, so each
// instruction set gives the same bits. All of it has internal linkage.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "auto/kernel.hpp"

namespace isogrove::automatic {
namespace {

void subtract_from(const float* __restrict from, float factor, std::size_t size,
                   float* __restrict out) {
  for (std::size_t i = 0; i < size; ++i) out[i] = (from[i] - out[i]) * factor;
}

void furthest_cells(const float* rows, std::size_t count, std::size_t width, const float* middle,
                    const float* weight, float* out) {
  for (std::size_t i = 0; i < count; ++i) {
    const float* row = rows + i * width;
    // Floats without a sign are ordered as their bits are, and a maximum of integers vectorises.
    std::int32_t most = 0;
    for (std::size_t j = 0; j < width; ++j) {
      const float offset = (row[j] - middle[j]) * weight[j];
      std::int32_t bits = 0;
      std::memcpy(&bits, &offset, sizeof bits);
      bits &= INT32_MAX;
      most = bits > most ? bits : most;
    }
    std::memcpy(out + i, &most, sizeof most);
  }
}

template <std::size_t N>
void add_multiple(float* __restrict sum, float factor, const float* __restrict terms) {
#pragma omp simd
  for (std::size_t b = 0; b < N; ++b) sum[b] += factor * terms[b];
}

// Gauss-Jordan elimination, which replaces `right` by the solution. `matrix[a]` is column a. The
// matrix is positive definite, so it needs no pivots.
template <std::size_t N>
void solve(float (&matrix)[N][N], float (&right)[N]) {
  static constexpr float kRanks[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  for (std::size_t a = 0; a < N; ++a) {
    const float inverse = 1 / matrix[a][a];
    alignas(64) float column[N];
#pragma omp simd
    for (std::size_t b = 0; b < N; ++b)
      column[b] = ((kRanks[b] == kRanks[a] ? 1.0F : 0.0F) - matrix[a][b]) * inverse;
    for (std::size_t b = a + 1; b < N; ++b) add_multiple<N>(matrix[b], matrix[b][a], column);
    add_multiple<N>(right, right[a], column);
  }
}

// Unit vectors and relative distances keep the system well conditioned at any scale. The lanes
// beyond the patch hold zeros, and get no weight.
template <std::size_t N>
double rebuild_in_lanes(const double* row, std::size_t width, const Patch& patch, float penalty,
                        float* __restrict units, float* __restrict residual) {
  const double* points[N];
  double inverses[N];
  alignas(64) float closeness[N];
  alignas(64) float weights[N];
  for (std::size_t a = 0; a < N; ++a) {
    points[a] = a < patch.size ? patch.points[a] : row;
    inverses[a] = a < patch.size ? 1 / patch.distances[a] : 0;
    weights[a] = closeness[a] = static_cast<float>(patch.distances[0] * inverses[a]);
  }
  for (std::size_t a = 0; a < N; ++a) {
    for (std::size_t j = 0; j < width; ++j)
      units[j * N + a] = static_cast<float>((row[j] - points[a][j]) * inverses[a]);
  }
  alignas(64) float cosines[N][N] = {};
  for (std::size_t j = 0; j < width; ++j) {
#pragma GCC unroll 16
    for (std::size_t a = 0; a < N; ++a)
      add_multiple<N>(cosines[a], units[j * N + a], units + j * N);
  }
  for (std::size_t a = 0; a < N; ++a) cosines[a][a] += penalty;
  solve(cosines, weights);
  double shares[N];
  double total = 0;
  for (std::size_t a = 0; a < N; ++a) total += shares[a] = double{weights[a]} * closeness[a];
  for (double& share : shares) share /= total;
  for (std::size_t j = 0; j < width; ++j) {
    double left = 0;
#pragma GCC unroll 16
    for (std::size_t a = 0; a < N; ++a) left += (row[j] - points[a][j]) * shares[a];
    residual[j] = static_cast<float>(left);
  }
  return patch.distances[0] / std::sqrt(total);
}

double rebuild(const double* row, std::size_t width, const Patch& patch, float penalty,
               float* units, float* residual) {
  constexpr std::size_t kHalf = kMaxPatchRows / 2;
  const auto run = patch.size <= kHalf ? rebuild_in_lanes<kHalf> : rebuild_in_lanes<kMaxPatchRows>;
  return run(row, width, patch, penalty, units, residual);
}

constexpr Kernel make_kernel() { return {subtract_from, furthest_cells, rebuild}; }

}  // namespace
}  // namespace isogrove::automatic
