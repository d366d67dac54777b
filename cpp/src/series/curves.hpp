// From the distances of windows to a standard score for each stride of the series.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "series/discords.hpp"

namespace isogrove::series {

/// The inverse hyperbolic sine: like `z` near 0 and like its logarithm far away, so that no one
/// view outweighs all the others.
inline float compressed(float z) {
  return std::copysign(std::log(std::abs(z) + std::sqrt(z * z + 1)), z);
}

/// A stride (the points between two windows' starts) takes the mean distance of the windows that
/// cover it, standardised over the whole series and compressed. The first `training` points bound
/// that standard, so that a long fault cannot become usual. A stride with no window gets 0.
std::vector<Views> curve_of(const std::vector<Views>& distances, std::size_t piece,
                            std::size_t training);

}  // namespace isogrove::series
