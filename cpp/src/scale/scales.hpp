// Checking what a Scaler is made from.
#pragma once

#include "isogrove/scaler.hpp"

namespace isogrove::scale {

/// Throws std::invalid_argument unless scaling with these is safe, and gives finite numbers.
void validate(const Scales& scales);

}  // namespace isogrove::scale
