// Plain loops that the compiler turns into vectors. Every sum has a fixed order, so each
// instruction set gives the same bits. All of it has internal linkage.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "auto/kernel.hpp"

namespace isogrove::automatic {
namespace {

constexpr std::size_t kLanes = kMaxPatchRows;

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

void add_multiple(float* __restrict sum, float factor, const float* __restrict terms) {
#pragma omp simd
  for (std::size_t b = 0; b < kLanes; ++b) sum[b] += factor * terms[b];
}

// Gauss-Jordan elimination, which replaces `right` by the solution. `matrix[a]` is column a. The
// matrix is positive definite, so it needs no pivots.
void solve(float (&matrix)[kLanes][kLanes], std::size_t size, float* right) {
  for (std::size_t a = 0; a < size; ++a) {
    const float inverse = 1 / matrix[a][a];
    alignas(64) float column[kLanes];
#pragma omp simd
    for (std::size_t b = 0; b < kLanes; ++b)
      column[b] = ((b == a ? 1.0F : 0.0F) - matrix[a][b]) * inverse;
    for (std::size_t b = a + 1; b < size; ++b) add_multiple(matrix[b], matrix[b][a], column);
    add_multiple(right, right[a], column);
  }
}

// Unit vectors and relative distances keep the system well conditioned at any scale.
double rebuild(const double* row, std::size_t width, const Patch& patch, float penalty,
               float* units, float* residual) {
  alignas(64) float cosines[kLanes][kLanes] = {};
  alignas(64) float closeness[kLanes] = {};
  alignas(64) float weights[kLanes] = {};
  if (patch.size < kLanes) std::memset(units, 0, width * kLanes * sizeof(float));
  for (std::size_t a = 0; a < patch.size; ++a) {
    const double inverse = 1 / patch.distances[a];
    const double* point = patch.points[a];
    for (std::size_t j = 0; j < width; ++j)
      units[j * kLanes + a] = static_cast<float>((row[j] - point[j]) * inverse);
    weights[a] = closeness[a] = static_cast<float>(patch.distances[0] * inverse);
  }
  for (std::size_t j = 0; j < width; ++j) {
    const float* cells = units + j * kLanes;
    for (std::size_t a = 0; a < kLanes; ++a) add_multiple(cosines[a], cells[a], cells);
  }
  for (std::size_t a = 0; a < kLanes; ++a) cosines[a][a] += penalty;
  solve(cosines, patch.size, weights);
  double total = 0;
  for (std::size_t a = 0; a < patch.size; ++a) total += double{weights[a]} * closeness[a];
  std::memset(residual, 0, width * sizeof(float));
  for (std::size_t a = 0; a < patch.size; ++a) {
    const double share = double{weights[a]} * closeness[a] / total;
    const double* point = patch.points[a];
    for (std::size_t j = 0; j < width; ++j)
      residual[j] += static_cast<float>((row[j] - point[j]) * share);
  }
  return patch.distances[0] / std::sqrt(total);
}

constexpr Kernel make_kernel() { return {subtract_from, furthest_cells, rebuild}; }

}  // namespace
}  // namespace isogrove::automatic
