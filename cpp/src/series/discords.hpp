// The distance of each window of one length to its nearest in a small reference.
//
// A window is 16 pieces long, and one starts at every second piece. It is described twice, by its
// statistics and by its shape, and each description is looked for among the training windows and
// among those of the whole series. The reference has a fixed size, so the time is linear.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "isogrove/options.hpp"

namespace isogrove::series {

constexpr std::size_t kPieces = 16;
constexpr std::size_t kStrides = 8;  ///< in a window

/// Statistics and shape against the training part, then against the whole series.
constexpr std::size_t kViews = 4;
using Views = std::array<float, kViews>;

/// Gives NaN for a window with a gap, and in a view that has too few points to draw on. If both
/// have too few, it gives no windows at all.
std::vector<Views> window_distances(const std::vector<double>& values, std::size_t training,
                                    std::size_t piece, const Run& run);

}  // namespace isogrove::series
