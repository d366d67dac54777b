#include "series/spikes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>

#include "series/cholesky.hpp"
#include "series/quantiles.hpp"

namespace isogrove::series {
namespace {

constexpr std::size_t kReach = 4;  // neighbours on each side
constexpr std::size_t kSample = 2048;
constexpr std::size_t kRare = 15;          // a miss (interpolation error) this common is usual
constexpr double kLeastMiss = 1e-3;        // below it lies only the rounding of a noiseless series
constexpr double kMedianToSigma = 1.4826;  // for normal noise
constexpr float kUnknown = std::numeric_limits<float>::quiet_NaN();

/// The weight of the two neighbours at each distance. All of them add up to 1.
using Weights = std::array<double, kReach>;

/// Least squares, about the mean of the nearest pair. Rows are scaled down where they are much
/// larger than most, so that the spikes themselves have little say.
Weights fit_interpolation(const std::vector<double>& x, std::size_t training) {
  using Row = std::array<double, kReach>;
  const auto row_at = [&](std::size_t i) {
    const double* at = &x[i + kReach];
    const double near = at[-1] + at[1];
    Row row{at[0] - near / 2};
    for (std::size_t k = 1; k < kReach; ++k) row[k] = *(at - k - 1) + at[k + 1] - near;
    return row;
  };
  const auto size_of = [](const Row& row) {
    double sum = 0;
    for (const double cell : row) sum += cell * cell;
    return sum;
  };
  const std::size_t rows = training - std::min(training, 2 * kReach);
  const double limit =
      Quantiles(rows, kSample / 4, [&](std::size_t i) { return size_of(row_at(i)); }).at(0.9);
  Square<kReach - 1> gram{};
  std::array<double, kReach - 1> target{};
  for (std::size_t i = 0, count = std::min(rows, kSample); i < count; ++i) {
    const Row row = row_at(stratified(i, count, rows));
    const double size = size_of(row), weight = size > limit ? limit / size : 1;
    if (std::isnan(size)) continue;
    for (std::size_t j = 1; j < kReach; ++j) {
      target[j - 1] += weight * row[0] * row[j];
      for (std::size_t k = 1; k < kReach; ++k) gram[j - 1][k - 1] += weight * row[j] * row[k];
    }
  }
  for (std::size_t j = 0; j + 1 < kReach; ++j) gram[j][j] += limit * 1e-2 + 1e-12;
  const auto factor = inverse_factor(gram);
  Weights weights{0.5};
  for (const auto& line : factor) {
    double along = 0;
    for (std::size_t k = 1; k < kReach; ++k) along += line[k - 1] * target[k - 1];
    for (std::size_t k = 1; k < kReach; ++k) {
      weights[k] += along * line[k - 1];
      weights[0] -= along * line[k - 1];
    }
  }
  return weights;
}

/// For a point beside an end or a gap: how far its smaller step exceeds the steps nearby.
float edge_miss(const std::vector<double>& x, std::size_t i) {
  double own = kUnknown, others = kUnknown;
  const std::size_t last = std::min(i + kReach, x.size() - 1);
  for (std::size_t j = i - std::min(i, kReach); j < last; ++j) {
    const double step = std::abs(x[j + 1] - x[j]);
    if (j == i || j + 1 == i) {
      own = std::fmin(own, step);
    } else {
      others = std::fmax(others, step);
    }
  }
  return static_cast<float>(own < others ? 0 : own - others);
}

std::vector<float> interpolation_misses(const std::vector<double>& x, const Weights& weights) {
  std::vector<float> misses(x.size(), kUnknown);
  for (std::size_t i = kReach; i + kReach < x.size(); ++i) {
    double miss = x[i];
    for (std::size_t k = 0; k < kReach; ++k) miss -= weights[k] * (x[i - k - 1] + x[i + k + 1]);
    misses[i] = static_cast<float>(miss);
  }
  return misses;
}

/// Whether a neighbour has a larger miss than this point, whose neighbours are all present.
bool has_rival(const std::vector<float>& misses, std::size_t i) {
  const float* at = &misses[i];
  return std::any_of(at - kReach, at + kReach + 1,
                     [&](float other) { return std::abs(other) > std::abs(*at); });
}

/// The size of the miss that `kRare` points reach.
double rare_miss(const std::vector<float>& misses) {
  std::array<float, kRare> heap{};
  for (const float miss : misses) {
    if (!(std::abs(miss) > heap.front())) continue;
    std::pop_heap(heap.begin(), heap.end(), std::greater<>());
    heap.back() = std::abs(miss);
    std::push_heap(heap.begin(), heap.end(), std::greater<>());
  }
  return heap.front();
}

/// The miss that comes at this phase of the season, give or take a step: the second greatest in
/// the two cycles on each side.
double recurring_miss(const std::vector<float>& misses, std::size_t i, std::size_t season) {
  float greatest = kUnknown, second = kUnknown;
  // An index before the start wraps around, and so fails the same test as one past the end.
  for (const std::size_t at : {i - 2 * season, i - season, i + season, i + 2 * season}) {
    if (season < 3 || at - 1 >= misses.size() - 2 || std::isnan(misses[at])) continue;
    const float size =
        std::max({std::abs(misses[at]), std::abs(misses[at - 1]), std::abs(misses[at + 1])});
    if (!std::isnan(greatest)) second = std::fmax(second, std::min(greatest, size));
    greatest = std::fmax(greatest, size);
  }
  return std::fmax(std::isnan(second) ? greatest : second, 0.0F);
}

/// The share of the series' variance that interpolation leaves.
double noise_share(const std::vector<double>& x, const std::vector<float>& misses) {
  double count = 0, sum = 0, squares = 0, left = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (std::isnan(misses[i])) continue;
    count += 1;
    sum += x[i];
    squares += x[i] * x[i];
    left += static_cast<double>(misses[i]) * misses[i];
  }
  return left > 0 ? left / std::max(squares - sum * sum / count, left) : 0;
}

}  // namespace

Spikes find_spikes(const std::vector<double>& values, std::size_t training, std::size_t season) {
  const std::size_t size = values.size();
  const Weights weights = fit_interpolation(values, training);
  const std::vector<float> misses = interpolation_misses(values, weights);
  const auto size_at = [&](std::size_t i) { return std::abs(misses[i]); };
  const double sigma =
      std::max(kMedianToSigma * Quantiles(size, kSample, size_at).at(0.5), kLeastMiss);
  // A spike counts once, not for each neighbour that it makes miss.
  const auto peak_at = [&](std::size_t i) {
    return !std::isnan(misses[i]) && has_rival(misses, i) ? 0 : size_at(i);
  };
  Quantiles all(size, kSample, peak_at), trained(training, kSample, peak_at);
  // Frequent large misses count as usual only if training had them too.
  const double usual = std::max(
      2.6 * sigma, std::min(rare_miss(misses), 2 * std::min(all.at(0.99), 2 * trained.at(0.99))));
  const auto usual_at = [&](std::size_t i) {
    return std::max(usual, 1.5 * recurring_miss(misses, i, season));
  };
  const double noise = noise_share(values, misses);

  // A spike also gives its neighbours large misses, which go once it is removed.
  Spikes found{misses, std::vector<float>(size), {}};
  std::vector<float>& own = found.rarity;
  for (std::size_t i = kReach; i + kReach < size; ++i) {
    const float miss = own[i];
    if (!(std::abs(miss) > 2 * usual) || std::abs(miss) <= 2 * usual_at(i)) continue;
    if (has_rival(own, i)) continue;
    // The edge of a level shift misses too, but lies among the values on one side of it.
    const auto [low, high] = std::minmax(values[i - 1], values[i + 1]);
    if (std::max(low - values[i], values[i] - high) < std::abs(miss) / 2) continue;
    found.clear.emplace_back(i, miss);
    for (std::size_t k = 0; k < kReach; ++k) {
      own[i - k - 1] += static_cast<float>(weights[k] * miss);
      own[i + k + 1] += static_cast<float>(weights[k] * miss);
    }
  }

  for (std::size_t i = 0; i < size; ++i) {
    float& rarity = found.rarity[i];
    const double miss = std::isnan(rarity) ? edge_miss(values, i) : std::abs(rarity);
    rarity = miss > usual ? static_cast<float>(miss / usual_at(i)) : 0;
    if (miss > 2 * sigma && miss > 1.5 * recurring_miss(misses, i, season)) {
      found.prominence[i] =
          static_cast<float>(noise * noise * (1 - 4 * sigma * sigma / (miss * miss)));
    }
  }
  return found;
}

}  // namespace isogrove::series
