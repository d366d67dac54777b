// AutoDetector's own loops, which are compiled once for each instruction set. Its distances and
// affine maps are those of dense/.
#pragma once

#include <cstddef>

#include "isogrove/auto_model.hpp"

namespace isogrove::automatic {

/// The neighbours that a row is rebuilt from, the nearest first.
struct Patch {
  std::size_t size;
  const double* points[kMaxPatchRows];
  double distances[kMaxPatchRows];
};

struct Kernel {
  /// out = (from - out) * factor
  void (*subtract_from)(const float* from, float factor, std::size_t size, float* out);
  /// Writes the greatest of |z - middle| * weight in each row.
  void (*furthest_cells)(const float* rows, std::size_t count, std::size_t width,
                         const float* middle, const float* weight, float* out);
  /// Returns the root of ReconstructionModel's cost, and writes what is left of the row. The
  /// nearest distance is above 0. `units` is room for `width * kMaxPatchRows` numbers.
  double (*rebuild)(const double* row, std::size_t width, const Patch& patch, float penalty,
                    float* units, float* residual);
};

extern const Kernel kPortable;
extern const Kernel kAvx2;
extern const Kernel kAvx512;

const Kernel& active_kernel();

}  // namespace isogrove::automatic
