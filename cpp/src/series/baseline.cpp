#include "isogrove/baseline.hpp"

#include <algorithm>
#include <cmath>

namespace isogrove {
namespace {

constexpr double kMemory = 128, kRecentMemory = 16, kProfileMemory = 4;
constexpr double kWarmUp = 16;
constexpr double kWidth = 3;  // in mean deviations: 2.4 standard deviations of normal noise
constexpr double kRounding = 1e-9;
constexpr double kLeastPatience = 16;

void learn(Baseline& b, double& seasonal, double error, std::size_t cycle) {
  b.count += 1;
  b.recent_level += (b.level + error - b.recent_level) / std::min(b.count, kRecentMemory);
  b.level += error / std::min(b.count, kMemory);
  b.deviation += (std::abs(error) - b.deviation) / std::min(b.count, kMemory);
  if (cycle > 1) seasonal += error / kProfileMemory;
}

Standing step(Baseline& b, double& seasonal, double value, bool flagged, std::size_t cycle,
              double longest) {
  if (std::isnan(seasonal)) {
    seasonal = value - b.level;
    return Standing::kUsual;
  }
  const double error = value - seasonal - b.level;
  const double width = std::max(kWidth * b.deviation, kRounding);
  const bool warm = b.count >= kWarmUp, away = warm && std::abs(error) > width;
  const bool twice = away && b.was_away != 0;
  b.was_away = away ? 1 : 0;
  // A series that has drifted off its level has no reason to come back to it.
  const bool jump = flagged && away && std::abs(value - seasonal - b.recent_level) > width;
  if (b.held > 0 || jump) {
    // An outage looks usual in the hours when the series is low anyway.
    const double patience = std::max(kLeastPatience, static_cast<double>(cycle) / 3);
    b.credit = std::min(b.credit + (away ? 1 : -1), patience);
    b.held += 1;
    if (b.credit > 0 && b.held <= longest) {
      return twice || jump ? Standing::kAway : Standing::kReturning;
    }
    b.held = b.credit = 0;
    if (away) b.level = b.recent_level = value - seasonal;
    return Standing::kUsual;
  }
  learn(b, seasonal, warm ? std::clamp(error, -2 * width, 2 * width) : error, cycle);
  return Standing::kUsual;
}

}  // namespace

void follow_baselines(const BaselinePoints& points, Baseline* baselines, double* profile,
                      std::size_t cycle, double longest, Standing* standings) {
  for (std::size_t i = 0; i < points.rows; ++i) {
    standings[i] = Standing::kUsual;
    const bool placed = points.ticks[i] >= 0;
    const std::size_t phase = placed ? static_cast<std::size_t>(points.ticks[i]) % cycle : 0;
    for (std::size_t j = 0; j < points.columns; ++j) {
      const double value = points.values[i * points.columns + j];
      Baseline& baseline = baselines[j];
      Standing standing = baseline.held > 0 ? Standing::kReturning : Standing::kUsual;
      if (placed && !std::isnan(value)) {
        double& seasonal = profile[phase * points.columns + j];
        standing = step(baseline, seasonal, value, points.flags[i], cycle, longest);
      }
      standings[i] = std::max(standings[i], standing);
    }
  }
}

}  // namespace isogrove
