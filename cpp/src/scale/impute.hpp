// Filling the gaps of one row.
#pragma once

#include "isogrove/scaler.hpp"

namespace isogrove::scale {

/// Replaces each NaN among a row's scaled features, as `Scales` describes.
template <class T>
void impute(const Scales& scales, T* z);

/// Reads only the lower triangle. `size` is at most Scaler::kMaxRegressed.
bool is_positive_definite(const std::vector<double>& matrix, std::size_t size);

}  // namespace isogrove::scale
