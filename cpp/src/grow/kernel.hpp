// The work on a node's rows that is compiled once for each instruction set. Every array has room
// for kSlack more entries than it holds, which a kernel may read and overwrite.
#pragma once

#include <cstddef>
#include <cstdint>

#include "isogrove/model.hpp"
#include "isogrove/table.hpp"

namespace isogrove::grow {

inline constexpr std::size_t kSlack = 16;

/// Some of a tree's rows, as positions in its sample.
struct Members {
  const std::uint32_t* at;
  std::uint32_t count;
};

struct Range {
  float low;
  float high;
};

/// For each column of a table, its least and greatest value so far. `poison` is 0 until a value is
/// not finite, and then NaN.
template <class T>
struct Bounds {
  T* low;
  T* high;
  T* poison;
};

/// Widens the bounds to hold `count` rows of a table whose rows are each contiguous.
template <class T>
using Widen = void (*)(const Table& table, const std::size_t* rows, std::size_t count,
                       Bounds<T> bounds);

struct Kernel {
  /// Writes the members' staged values. `rows` has the table's row for each position.
  void (*stage)(const Column& column, const Strip& strip, const std::size_t* rows, Members members,
                float* values);
  Range (*range)(const float* values, std::uint32_t count);
  /// Sends each member left if its value is below the cut, and else right. Returns how many left.
  std::uint32_t (*partition)(Members members, const float* values, float cut, std::uint32_t* left,
                             std::uint32_t* right);
  Widen<float> widen_floats;
  Widen<double> widen_doubles;
};

extern const Kernel kPortable;
extern const Kernel kAvx2;
extern const Kernel kAvx512;

const Kernel& active_kernel();

}  // namespace isogrove::grow
