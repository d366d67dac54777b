// The one rule that turns scores into a threshold.
#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "calibrate/sort.hpp"
#include "isogrove/calibration.hpp"

namespace isogrove {
namespace {

constexpr double kMostApart = 0.2;
// Scores stand apart if the tail of those below accounts for at most this share of them.
constexpr double kFalseDiscoveryRate = 0.01;
constexpr double kMostRates = 1.5;    // the most of the remaining scores that lie above the cut
constexpr double kTailStart = 0.995;  // the quantile from which that tail is extended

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

// Whether the scores from `first` on are only the next levels of a discrete score. They are if most
// of them tie, and the tenth below them lies on so few levels that it shows no tail.
bool are_more_levels(const std::vector<std::size_t>& levels, std::size_t first) {
  const std::size_t below = levels[first - 1] - levels[first - 1 - first / 10];
  const std::size_t above = levels.back() - levels[first - 1];
  return below <= std::min<std::size_t>(10, first / 20) && 2 * above <= levels.size() - first;
}

// Whether the gap from `roots[below]` up to `roots[first]` is very wide, or wide beside those above
// it. On a short table, a distance that rises steeply has gaps that are wide only beside those
// below.
bool is_valley(const std::vector<double>& roots, std::size_t below, std::size_t first) {
  const double gap = roots[first] / roots[below];
  if (gap > 1.6) return true;
  const std::size_t above = std::min<std::size_t>(8, roots.size() - 1 - first);
  return std::pow(gap, static_cast<double>(above) / 20) >= roots[first + above] / roots[first];
}

// How many of the sorted scores are left when those that stand apart are taken off the top. As in
// Benjamini and Hochberg's procedure, the most go that pass the test. Each candidate is judged by
// the scores below it alone, so that many anomalies cannot hide one another.
//
// The tail is exponential in the root of the distance, which allows for heavy tails. Its mean is
// measured between the median and the 90th percentile. Discrete scores rise in jumps, and one more
// jump is no sign of anything, so the mean is no less than the largest of those.
std::size_t normal_count(const std::vector<double>& sorted, ScoreScale scale) {
  const std::size_t n = sorted.size();
  if (sorted[n / 10] == sorted[n * 3 / 4]) return n;  // too few differ to show a tail
  std::vector<double> roots(n);
  for (std::size_t i = 0; i < n; ++i) roots[i] = std::sqrt(distance_of(sorted[i], scale));
  std::vector<std::size_t> levels(n);  // the number of different scores below each
  for (std::size_t i = 1; i < n; ++i)
    levels[i] = levels[i - 1] + (sorted[i] > sorted[i - 1] ? 1 : 0);
  double jump = 0;
  std::size_t searched = n / 10;
  for (auto rest = n - static_cast<std::size_t>(kMostApart * static_cast<double>(n)); rest < n;
       ++rest) {
    const auto last = static_cast<double>(rest - 1);
    for (; static_cast<double>(searched + 1) <= 0.95 * last; ++searched) {
      jump = std::max(jump, roots[searched + 1] - roots[searched]);
    }
    const double mean =
        std::max((at(roots, 0.9 * last) - at(roots, 0.5 * last)) / std::log(5.0), jump);
    const double beyond = roots[rest] - at(roots, kTailStart * last);
    const double passing = (1 - kTailStart) * static_cast<double>(rest) + 1;
    const double accounted = passing * std::exp(-beyond / mean) / static_cast<double>(n - rest);
    const auto below = static_cast<std::size_t>(std::ceil(kTailStart * last));
    if (mean > 0 && accounted <= kFalseDiscoveryRate && !are_more_levels(levels, rest) &&
        (scale == ScoreScale::isolation || is_valley(roots, below, rest))) {
      return rest;
    }
  }
  return n;
}

// The score that a share `rate` would pass, if the tail were exponential from the median on.
double light_tail_quantile(const std::vector<double>& sorted, double rate, ScoreScale scale) {
  const auto last = static_cast<double>(sorted.size() - 1);
  const double start = distance_of(at(sorted, 0.8 * last), scale);
  const double mean = (start - distance_of(at(sorted, 0.5 * last), scale)) / std::log(2.5);
  if (!(mean > 0)) return sorted.back();
  return score_of(start + mean * std::log(std::max(0.2 / rate, 1.0)), scale);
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

// Lifts a cut that lies among nearly equal scores clear of them. They came from models of a part
// of the table. The whole model gives such rows a slightly different score, and would flag them
// all.
double clear_of_ties(double cut, const std::vector<double>& sorted, double rate, ScoreScale scale) {
  const double top = distance_of(cut, scale);
  const double rise = top - distance_of(upper_quantile(sorted, 0.5, scale), scale);
  const double step = top - distance_of(upper_quantile(sorted, 3 * rate, scale), scale);
  return step < 0.01 * rise ? score_of(top + 0.3 * rise, scale) : cut;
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
  sort_scores(scores);
  if (!alarms.novelty) scores.resize(normal_count(scores, scale));
  double cut = upper_quantile(scores, alarms.rate, scale);
  if (!alarms.novelty) {
    // Anomalies that overlap the normal rows make the tail far heavier than exponential. The normal
    // rows' own tail may be heavy too, so this can lower the cut only a little.
    const double lowest = upper_quantile(scores, kMostRates * alarms.rate, scale);
    cut = std::min(cut, std::max(lowest, light_tail_quantile(scores, alarms.rate / 10, scale)));
  }
  return clear_of_ties(cut, scores, alarms.rate, scale);
}

}  // namespace isogrove
