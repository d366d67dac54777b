// The one rule that turns scores into a threshold.
#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "isogrove/calibration.hpp"

namespace isogrove {
namespace {

constexpr double kMostApart = 0.2;
// The tail of the normal scores is fitted between these two quantiles.
constexpr double kLower = 0.5;
constexpr double kUpper = 0.9;
// Scores stand apart if the fitted tail accounts for at most this share of them.
constexpr double kFalseDiscoveryRate = 0.05;

void check_rate(double rate) {
  if (!(rate > 0 && rate < 1)) {
    throw std::invalid_argument("false_alarm_rate must be between 0 and 1; got " +
                                std::to_string(rate));
  }
}

// A forest's score, as 1 over its normalised path length, has no upper end for a tail to pass.
double distance_of(double score, ScoreScale scale) {
  return scale == ScoreScale::isolation ? -1 / std::min(std::log2(score), -1e-300) : score;
}

double score_of(double distance, ScoreScale scale) {
  return scale == ScoreScale::isolation ? std::exp2(-1 / distance) : distance;
}

// The score at a fractional position among sorted ones.
double at(const std::vector<double>& sorted, double position) {
  const auto below = static_cast<std::size_t>(position);
  const double part = position - std::floor(position);
  return part > 0 ? sorted[below] + part * (sorted[below + 1] - sorted[below]) : sorted[below];
}

// How many of the sorted scores are left when those that stand apart are taken off the top. As in
// Benjamini and Hochberg's procedure, the most go that pass the test. Each candidate's tail is
// fitted to the scores below it, so that many anomalies cannot hide one another.
std::size_t normal_count(const std::vector<double>& sorted, ScoreScale scale) {
  const std::size_t n = sorted.size();
  const auto log_distance = [&](double score) { return std::log(distance_of(score, scale)); };
  for (auto apart = static_cast<std::size_t>(kMostApart * static_cast<double>(n)); apart > 0;
       --apart) {
    const auto rest = static_cast<double>(n - apart);
    const double upper = log_distance(at(sorted, kUpper * (rest - 1)));
    const double step = upper - log_distance(at(sorted, kLower * (rest - 1)));
    if (!(step > 0)) continue;
    const double steps = (log_distance(sorted[n - apart]) - upper) / step;
    const double expected = rest * (1 - kUpper) * std::pow((1 - kUpper) / (1 - kLower), steps);
    if (expected <= kFalseDiscoveryRate * static_cast<double>(apart)) return n - apart;
  }
  return n;
}

// The score that a share `rate` of new ones pass. The k-th of n is passed by 1 - k / (n + 1) of
// them. Where n is too small for that to reach the rate, an exponential tail goes on from the top.
double upper_quantile(const std::vector<double>& sorted, double rate, ScoreScale scale) {
  const auto n = static_cast<double>(sorted.size());
  const double position = (1 - rate) * (n + 1) - 1;
  if (position <= n - 1) return at(sorted, std::max(position, 0.0));
  // The spacing below the k-th highest of such a tail is exponential, with mean `mean / k`.
  std::vector<double> spacings;
  for (std::size_t k = 1; k * k <= sorted.size() && k < sorted.size(); ++k) {
    const double higher = distance_of(sorted[sorted.size() - k], scale);
    const double lower = distance_of(sorted[sorted.size() - k - 1], scale);
    spacings.push_back(static_cast<double>(k) * (higher - lower));
  }
  if (spacings.empty()) return sorted.back();
  std::sort(spacings.begin(), spacings.end());
  const double mean = at(spacings, static_cast<double>(spacings.size() - 1) / 2) / std::log(2.0);
  const double top = distance_of(sorted.back(), scale);
  return std::max(sorted.back(), score_of(top - mean * std::log(rate * (n + 1)), scale));
}

}  // namespace

std::size_t calibration_size(double rate) {
  check_rate(rate);
  return static_cast<std::size_t>(std::min(std::ceil(200 / rate), 0x1p24));
}

double threshold_for(std::vector<double> scores, const Alarms& alarms, ScoreScale scale) {
  check_rate(alarms.rate);
  if (scores.empty() ||
      !std::all_of(scores.begin(), scores.end(), [](double score) { return score >= 0; })) {
    throw std::invalid_argument("a threshold needs at least one score, and none below 0 or NaN");
  }
  std::sort(scores.begin(), scores.end());
  if (!alarms.novelty) scores.resize(normal_count(scores, scale));
  return upper_quantile(scores, alarms.rate, scale);
}

}  // namespace isogrove
