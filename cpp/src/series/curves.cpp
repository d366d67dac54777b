#include "series/curves.hpp"

#include <algorithm>
#include <limits>

#include "series/quantiles.hpp"

namespace isogrove::series {
namespace {

constexpr std::size_t kSample = 512;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
// The whole series' spread, and its centre's shift, are capped at this many training spreads.
constexpr double kLeeway = 5;
// In deviations of the whitened statistics, and of the z-normalised shapes.
constexpr Views kLeastUnit = {0.05F, 0.01F, 0.05F, 0.01F};
// Windows of pieces this long would smear an event over hundreds of points. So a stride takes the
// score of its least strange window, plus only `kSmeared` of what the mean of its windows adds.
constexpr std::size_t kSharpenedPiece = 16;
constexpr float kSmeared = 0.3F;

/// The windows that cover a stride.
struct Cover {
  const Views *first, *last;
  Cover(const std::vector<Views>& windows, std::size_t stride)
      : first(&windows[stride - std::min(stride, kStrides - 1)]),
        last(windows.data() + std::min(stride + 1, windows.size())) {}
};

Views mean_of(const Cover& cover) {
  Views sum{}, count{};
  for (const Views* window = cover.first; window != cover.last; ++window) {
#pragma omp simd
    for (std::size_t v = 0; v < kViews; ++v) {
      const float value = (*window)[v];
      sum[v] += std::isnan(value) ? 0 : value;
      count[v] += std::isnan(value) ? 0.0F : 1.0F;
    }
  }
  for (std::size_t v = 0; v < kViews; ++v) sum[v] /= count[v];
  return sum;
}

float least_of(const Cover& cover, std::size_t view) {
  float least = std::numeric_limits<float>::infinity();
  for (const Views* window = cover.first; window != cover.last; ++window) {
    least = std::min(least, (*window)[view]);
  }
  return least;
}

struct Usual {
  double centre, unit;
};

/// The median of the first `size` strides, and its distance to their 90th percentile. The 75th
/// percentile caps that distance, in case more than a tenth of the series is anomalous.
Usual usual_of(const std::vector<Views>& curve, std::size_t view, std::size_t size) {
  Quantiles found(size, kSample, [&](std::size_t i) { return curve[i][view]; });
  if (found.empty()) return {kInfinity, kInfinity};
  const double median = found.at(0.5);
  const double spread = std::min(found.at(0.9) - median, 4 * (found.at(0.75) - median));
  // Distances that are all alike, or all 0, must not make a slight change look great.
  return {median, spread + 0.2 * median + kLeastUnit[view]};
}

}  // namespace

std::vector<Views> curve_of(const std::vector<Views>& distances, std::size_t piece,
                            std::size_t training) {
  std::vector<Views> curve(distances.size() + kStrides - 1);
  for (std::size_t i = 0; i < curve.size(); ++i) curve[i] = mean_of(Cover(distances, i));
  Views centres{}, factors{};
  for (std::size_t v = 0; v < kViews; ++v) {
    Usual usual = usual_of(curve, v, curve.size());
    if (const std::size_t strides = training / (2 * piece); strides < curve.size()) {
      const Usual trained = usual_of(curve, v, strides);
      usual.centre = std::min(usual.centre, trained.centre + kLeeway * trained.unit);
      usual.unit = std::min(usual.unit, kLeeway * trained.unit);
    }
    centres[v] = static_cast<float>(usual.centre);
    factors[v] = static_cast<float>(1 / usual.unit);
  }
  for (std::size_t i = 0; i < curve.size(); ++i) {
    for (std::size_t v = 0; v < kViews; ++v) {
      const auto standard = [&](float value) {
        return compressed((value - centres[v]) * factors[v]);
      };
      float& score = curve[i][v];
      score = std::isnan(score) ? 0 : standard(score);
      if (piece >= kSharpenedPiece && score > 0) {
        const float sure = std::max(standard(least_of(Cover(distances, i), v)), 0.0F);
        score = sure + kSmeared * (score - sure);
      }
    }
  }
  return curve;
}

}  // namespace isogrove::series
