#include "isogrove/subsequence.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <vector>

#include "series/curves.hpp"
#include "series/discords.hpp"
#include "series/quantiles.hpp"
#include "series/spikes.hpp"

namespace isogrove::series {
namespace {

constexpr std::size_t kSample = 512;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Only short windows see the spikes, since long ones would smear them over many points.
constexpr std::size_t kDespikedPiece = 4;
constexpr std::size_t kLongestPiece = 128;
// The weights of the parts of a score. Each view's highest-scoring window length has weight 1.
constexpr float kMeanWeight = 0.4F, kSpikeWeight = 3;
// What the most prominent point of a noisy series scores, if such points are common.
constexpr float kProminent = 10;

/// A copy in which values far outside the bulk are drawn in, on a logarithmic scale.
std::vector<double> tamed(const Recording& recording) {
  std::vector<double> x(recording.values, recording.values + recording.size);
  Quantiles bulk(x.size(), 4 * kSample, [&](std::size_t i) { return x[i]; });
  const double low = std::max(bulk.at(0.02), -1e9), high = std::min(bulk.at(0.98), 1e9);
  const double reach = 2 * std::max(high - low, 1.0);
  for (double& value : x) {
    if (value > high + reach) value = high + reach * (1 + std::log((value - high) / reach));
    if (value < low - reach) value = low - reach * (1 + std::log((low - value) / reach));
  }
  return x;
}

/// Fills short gaps with a straight line, and on it the shape of the cycle before, if known.
void fill_gaps(std::vector<double>& x, std::size_t season) {
  for (std::size_t before = 0; before + 2 < x.size(); ++before) {
    if (std::isnan(x[before]) || !std::isnan(x[before + 1])) continue;
    std::size_t after = before + 2;
    while (after < x.size() && std::isnan(x[after])) ++after;
    if (after == x.size() || after - before > kLongestFill + 1) continue;
    const auto line = [&](std::size_t i, std::size_t lag) {
      const double along = static_cast<double>(i - before) / static_cast<double>(after - before);
      return x[before - lag] + along * (x[after - lag] - x[before - lag]);
    };
    // In the first cycle the lag wraps around, to the cycle after.
    const std::size_t lag = before >= season ? season : 0 - season;
    for (std::size_t i = before + 1; i < after; ++i) {
      const double shape = after - lag < x.size() ? x[i - lag] - line(i, lag) : 0;
      x[i] = line(i, 0) + (std::isnan(shape) ? 0 : shape);
    }
  }
}

/// How far the level of the first `size` points may move by the end of the series. It is 0 unless
/// they wander or have a trend, which the means of eight blocks of them show.
double drift_of(const std::vector<double>& x, std::size_t size, std::size_t season) {
  constexpr std::size_t kBlocks = 8;
  std::size_t block = size / kBlocks;
  if (season > 0 && block > season) block -= block % season;
  std::vector<double> means;
  for (std::size_t b = 0; b < kBlocks; ++b) {
    double sum = 0, count = 0;
    for (std::size_t i = b * block; i < (b + 1) * block; ++i) {
      if (std::isnan(x[i])) continue;
      sum += x[i];
      count += 1;
    }
    if (count > 0) means.push_back(sum / count);
  }
  Quantiles slow(means.size(), kBlocks, [&](std::size_t i) { return means[i]; });
  Quantiles all(size, kSample, [&](std::size_t i) { return x[i]; });
  const double moved = slow.at(0.75) - slow.at(0.25);
  // Kendall's statistic. Chance takes it to 22, of at most 28, in one series of 180.
  int rises = 0;
  for (std::size_t i = 0; i < means.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) rises += means[i] > means[j] ? 1 : -1;
  }
  const bool drifts = std::abs(rises) >= 22 || moved > 0.5 * (all.at(0.75) - all.at(0.25));
  return drifts ? 3 * moved * static_cast<double>(x.size()) / static_cast<double>(size) : 0;
}

/// The sizes of a piece: for windows of 16, 32, ... 512 points, and of one and two seasons.
std::vector<std::size_t> piece_sizes(std::size_t season) {
  std::vector<std::size_t> sizes{1, 2, 4, 8, 16, 32};
  for (const std::size_t length : {season, 2 * season}) {
    const std::size_t piece = (length + kPieces / 2) / kPieces;
    if (piece > 0 && piece <= kLongestPiece) sizes.push_back(piece);
  }
  std::sort(sizes.begin(), sizes.end());
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

/// A value far beyond all of training is a spike even where it has no neighbours.
void mark_out_of_range(const Recording& recording, double drift, std::vector<float>& rarity) {
  double low = kInfinity, high = -kInfinity;
  for (std::size_t i = 0; i < recording.training; ++i) {
    low = std::min(low, recording.values[i]);
    high = std::max(high, recording.values[i]);
  }
  if (low > high) return;
  const double reach = std::max(high - low, 0.01) / 2 + drift;
  for (std::size_t i = 0; i < recording.size; ++i) {
    const double beyond = std::max(low - recording.values[i], recording.values[i] - high);
    if (!(beyond > reach)) continue;
    rarity[i] = std::max(rarity[i], static_cast<float>(std::min(beyond / reach, 1e9)));
  }
}

/// The scores that the window lengths give to two adjacent points, which are the shortest stride.
struct Evidence {
  Views greatest{};
  float sum = 0;
};

void add_evidence(const std::vector<Views>& curve, std::size_t piece,
                  std::vector<Evidence>& pairs) {
  for (std::size_t i = 0; i < curve.size(); ++i) {
    const Views views = curve[i];
    const float sum = (views[0] + views[1]) + (views[2] + views[3]);
    // Points after the last whole stride take its score.
    const std::size_t end = i + 1 < curve.size() ? (i + 1) * piece : pairs.size();
    for (std::size_t p = i * piece; p < end; ++p) {
#pragma omp simd
      for (std::size_t v = 0; v < kViews; ++v) {
        pairs[p].greatest[v] = std::max(pairs[p].greatest[v], views[v]);
      }
      pairs[p].sum += sum;
    }
  }
}

}  // namespace

void score_subsequences(const Recording& recording, double* scores, const Run& run) {
  const auto [values, size, training, season] = recording;
  if (training == 0 || training > size) {
    throw std::invalid_argument("the training part must have a point, and lie within the series");
  }
  std::vector<double> x = tamed(recording);
  fill_gaps(x, season);
  Spikes spikes = find_spikes(x, training, season);
  const double drift = drift_of(x, training, season);
  mark_out_of_range(recording, drift, spikes.rarity);

  std::vector<Evidence> pairs((size + 1) / 2);
  float lengths = 0;
  for (const std::size_t piece : piece_sizes(season)) {
    if (piece == kDespikedPiece) {
      for (const auto& [at, height] : spikes.clear) x[at] -= height;
    }
    const std::vector<Views> distances = window_distances(x, training, piece, run);
    if (distances.empty()) continue;
    // A drifting series soon differs from its training part, so it is compared with itself.
    add_evidence(curve_of(distances, piece, drift > 0 ? size : training), piece, pairs);
    lengths += 1;
  }

  const float mean_weight = kMeanWeight / std::max(lengths, 1.0F);
  for (std::size_t i = 0; i < size; ++i) {
    float score = mean_weight * pairs[i / 2].sum;
    for (const float view : pairs[i / 2].greatest) score += view;
    score = std::max(score, kProminent * spikes.prominence[i]);
    if (spikes.rarity[i] > 1) score += kSpikeWeight * compressed(spikes.rarity[i] - 1);
    scores[i] = std::isnan(values[i]) ? 0 : score;
  }
}

}  // namespace isogrove::series
