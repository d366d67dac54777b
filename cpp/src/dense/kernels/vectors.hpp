// What the kernels do with a vector of any width. The portable one is a plain number.
#pragma once

#include <cstring>

#include "dense/kernel.hpp"

namespace isogrove::dense {
namespace {

template <class Vector, class Number>
constexpr std::size_t kLanesOf = sizeof(Vector) / sizeof(Number);  // NOLINT(*-sizeof-expression)

template <class Vector>
Vector load(const void* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Vector>
void store(void* to, Vector vector) {
  std::memcpy(to, &vector, sizeof vector);
}

template <class Vector>
Vector lesser(Vector a, Vector b) {
  return a < b ? a : b;
}

template <class Vector>
Vector greater(Vector a, Vector b) {
  return a > b ? a : b;
}

template <class Vector, class Number>
Vector splat(Number number) {
  return number - Vector{};
}

/// Adds up N numbers by halves.
template <std::size_t N, class T>
T sum_of(const T* numbers) {
  if constexpr (N == 1) {
    return numbers[0];
  } else {
    T halves[N / 2];
#pragma omp simd
    for (std::size_t i = 0; i < N / 2; ++i) halves[i] = numbers[i] + numbers[i + N / 2];
    return sum_of<N / 2>(halves);
  }
}

// For instruction sets with nothing better.
struct PlainTranspose {
  /// Takes 8 rows of 4 numbers, `step` apart, to 4 rows of 8, kTile apart.
  template <class From, class To>
  static void transpose(const From* from, std::size_t step, To* to) {
    for (std::size_t j = 0; j < 4; ++j) {
      for (std::size_t i = 0; i < 8; ++i) to[j * kTile + i] = from[i * step + j];
    }
  }
};

}  // namespace
}  // namespace isogrove::dense
