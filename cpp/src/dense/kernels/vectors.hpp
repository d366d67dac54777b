// What the kernels do with a vector of any width. The portable one is a plain number.
#pragma once

#include <cstring>

#include "dense/kernel.hpp"

namespace isogrove::dense {
namespace {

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

}  // namespace
}  // namespace isogrove::dense
