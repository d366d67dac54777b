// Single points that their neighbours on both sides do not account for.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace isogrove::series {

struct Spikes {
  /// Each point's miss from a linear interpolation, over the greatest miss that is usual there.
  std::vector<float> rarity;
  /// From 0 to 1: how far a point stands out of a series that is mostly noise, rare or not.
  std::vector<float> prominence;
  /// The place and height of each spike that is twice as great as is usual.
  std::vector<std::pair<std::size_t, double>> clear;
};

Spikes find_spikes(const std::vector<double>& values, std::size_t training, std::size_t season);

}  // namespace isogrove::series
