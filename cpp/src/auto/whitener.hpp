// A Whitening, laid out for the kernels.
#pragma once

#include <optional>

#include "isogrove/auto_model.hpp"
#include "isogrove/dense.hpp"

namespace isogrove::automatic {

class Whitener {
 public:
  Whitener(const Whitening& whitening, std::size_t width);

  /// Both matrices are row-major, with no padding.
  void apply(const float* rows, std::size_t count, float* white) const;

 private:
  float stretch_;
  // One square matrix or, where that takes more work, the factor and then its transpose.
  dense::Affine<float> first_;
  std::optional<dense::Affine<float>> second_;
};

}  // namespace isogrove::automatic
