// The inverse Cholesky factor of a small matrix, which whitens rows and solves least squares.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>

namespace isogrove::series {

template <std::size_t N>
using Square = std::array<std::array<double, N>, N>;

/// For a positive definite `matrix`, the lower triangular W whose W'W is its inverse.
template <std::size_t N>
Square<N> inverse_factor(const Square<N>& matrix) {
  Square<N> factor{}, inverse{};
  for (std::size_t i = 0; i < N; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      double rest = matrix[i][j];
      for (std::size_t k = 0; k < j; ++k) rest -= factor[i][k] * factor[j][k];
      factor[i][j] = i == j ? std::sqrt(rest) : rest / factor[j][j];
    }
    for (std::size_t j = 0; j <= i; ++j) {
      double rest = i == j ? 1 : 0;
      for (std::size_t k = j; k < i; ++k) rest -= factor[i][k] * inverse[k][j];
      inverse[i][j] = rest / factor[i][i];
    }
  }
  return inverse;
}

}  // namespace isogrove::series
