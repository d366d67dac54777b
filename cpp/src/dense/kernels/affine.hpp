// Affine maps and exponentials. A vector spans outputs, and each output's terms are added in the
// order of the inputs, so the vector's width changes no bit.
#pragma once

#include <cmath>

#include "dense/kernels/vectors.hpp"

namespace isogrove::dense {
namespace {

/// Maps R rows from `first`. The strips go from last to first, so that the padding of the last can
/// spill into the rows that follow, and be overwritten.
template <class Vector, std::size_t R, bool Norms, class T>
void map_rows(const Strips<T>& map, const Matrix& rows, std::size_t first, T* out) {
  constexpr std::size_t kWidth = kStripBytes / sizeof(T);
  constexpr std::size_t kStep = kLanesOf<Vector, T>;
  constexpr std::size_t kParts = kWidth / kStep;
  const std::size_t row_step = rows.row_step;
  const std::size_t column_step = rows.column_step;
  const std::size_t outputs = map.outputs;
  const std::size_t end = rows.rows * outputs;
  const T* cells = static_cast<const T*>(rows.data) + first * row_step;
  Vector squares[R * kParts];
#pragma GCC unroll 32
  for (Vector& square : squares) square = Vector{};
  for (std::size_t strip = (outputs + kWidth - 1) / kWidth; strip-- > 0;) {
    const T* weights = map.weights + strip * map.inputs * kWidth;
    Vector sums[R * kParts];
#pragma GCC unroll 32
    for (std::size_t i = 0; i < R * kParts; ++i) {
      sums[i] = load<Vector>(map.bias + strip * kWidth + i % kParts * kStep);
    }
    const auto add_terms = [&](auto parts) {
      for (std::size_t j = map.nonzero[strip].first; j < map.nonzero[strip].last; ++j) {
#pragma GCC unroll 32
        for (std::size_t i = 0; i < R * kParts; ++i) {
          if (i % kParts >= parts) continue;
          sums[i] += load<Vector>(weights + j * kWidth + i % kParts * kStep) *
                     cells[i / kParts * row_step + j * column_step];
        }
      }
    };
    if (outputs - strip * kWidth <= kWidth / 2) {  // the other half is padding
      add_terms(std::integral_constant<std::size_t, kParts / 2>());
    } else {
      add_terms(std::integral_constant<std::size_t, kParts>());
    }
#pragma GCC unroll 32
    for (std::size_t i = 0; i < R * kParts; ++i) {
      const std::size_t at = (first + i / kParts) * outputs + strip * kWidth + i % kParts * kStep;
      const Vector sum = sums[i];
      if (Norms) {
        squares[i] += sum * sum;
      } else if (at + kStep <= end) {
        store(out + at, sum);
      } else if (at < end) {
        T spare[kStep];
        store(spare, sum);
        std::memcpy(out + at, spare, (end - at) * sizeof(T));
      }
    }
  }
#pragma GCC unroll 8
  for (std::size_t r = 0; r < (Norms ? R : 0); ++r) {
    T lanes[kWidth];
    for (std::size_t v = 0; v < kParts; ++v) store(lanes + v * kStep, squares[r * kParts + v]);
    out[first + r] = sum_of<kWidth>(lanes);
  }
}

template <class Ops, class Vector, class T>
void affine(const Strips<T>& map, const Matrix& rows, bool norms, T* out) {
  // The sums take half of the registers.
  constexpr std::size_t kFit = Ops::kRegisters / 2 * sizeof(Vector) / kStripBytes;
  constexpr std::size_t kRows = kFit > 0 ? kFit : 1;
  const auto many = norms ? map_rows<Vector, kRows, true, T> : map_rows<Vector, kRows, false, T>;
  const auto one = norms ? map_rows<Vector, 1, true, T> : map_rows<Vector, 1, false, T>;
  std::size_t first = 0;
  for (; first + kRows <= rows.rows; first += kRows) many(map, rows, first, out);
  for (; first < rows.rows; ++first) one(map, rows, first, out);
}

/// 2^x for x from -126 to 0: the nearest power of two, times a Taylor series for what is left.
inline float power_of_two(float x) {
  constexpr float kWhole = 0x1.8p23F;
  const float shifted = x + kWhole;
  const float rest = (x - (shifted - kWhole)) * 0.69314718F;
  const float square = rest * rest;
  const float series =
      (1 + rest) + square * ((1.F / 2 + rest * (1.F / 6)) +
                             square * ((1.F / 24 + rest * (1.F / 120)) + square * (1.F / 720)));
  return __builtin_bit_cast(float, __builtin_bit_cast(std::uint32_t, series) +
                                       (__builtin_bit_cast(std::uint32_t, shifted) << 23));
}

template <class Ops>
double relative_exp(const double* exponents, std::size_t n, float* terms, double& top) {
  using Doubles = typename Ops::Doubles;
  constexpr std::size_t kStep = kLanesOf<Doubles, double>;
  constexpr double kLog2E = 1.4426950408889634;
  double most = exponents[0];
  Doubles tops[2] = {splat<Doubles>(most), splat<Doubles>(most)};
  std::size_t next = 0;
  for (; next + 2 * kStep <= n; next += 2 * kStep) {
    tops[0] = greater(tops[0], load<Doubles>(exponents + next));
    tops[1] = greater(tops[1], load<Doubles>(exponents + next + kStep));
  }
  double lanes[kStep];
  store(lanes, greater(tops[0], tops[1]));
  for (const double lane : lanes) most = greater(most, lane);
  for (; next < n; ++next) most = greater(most, exponents[next]);
  top = most;
#pragma omp simd
  for (std::size_t i = 0; i < n; ++i) {
    terms[i] = static_cast<float>(greater((exponents[i] - most) * kLog2E, -120.0));
  }
  for (std::size_t i = n; i % kTile != 0; ++i) terms[i] = -120;
  double sums[kTile] = {};
  for (std::size_t first = 0; first < n; first += kTile) {
#pragma omp simd
    for (std::size_t i = 0; i < kTile; ++i) {
      terms[first + i] = power_of_two(terms[first + i]);
      sums[i] += terms[first + i];
    }
  }
  return sum_of<kTile>(sums);
}

}  // namespace
}  // namespace isogrove::dense
