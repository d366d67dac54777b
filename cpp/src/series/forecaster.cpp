#include "series/forecaster.hpp"

#include "series/history.hpp"
#include "series/moments.hpp"

namespace isogrove::series {
namespace {

constexpr std::size_t kMeans = 3;
// The means, and then the point that follows them, each less the longest mean.
using Table = std::array<std::vector<double>, kMeans + 1>;
using Shares = std::array<double, kMeans>;

/// Least squares, by elimination on the normal equations. A redundant column gets no weight, so a
/// straight line is forecast from its last point alone, which adapts soonest.
Shares regress(Table table) {
  for (std::vector<double>& column : table) {
    winsorize(column);
    const double mean = mean_of(column.data(), column.size());
    for (double& value : column) value -= mean;
  }
  const std::size_t count = table[0].size();
  std::array<std::array<double, kMeans + 1>, kMeans> gram{};
  for (std::size_t i = 0; i < kMeans; ++i) {
    for (std::size_t j = 0; j <= kMeans; ++j) {
      gram[i][j] = sum_of(count, [&](std::size_t t) { return table[i][t] * table[j][t]; });
    }
  }
  const double least = std::max(1e-12 * gram[0][0], kFloor * kFloor * real(count));
  if (gram[0][0] <= least) return {1, 0, 0};
  for (std::size_t i = 0; i < kMeans; ++i) {
    const double pivot = gram[i][i];
    for (double& cell : gram[i]) cell = pivot > least ? cell / pivot : 0;
    for (std::size_t other = 0; other < kMeans; ++other) {
      const double factor = other == i ? 0 : gram[other][i];
      for (std::size_t j = 0; j <= kMeans; ++j) gram[other][j] -= factor * gram[i][j];
    }
  }
  return {gram[0][kMeans], gram[1][kMeans], gram[2][kMeans]};
}

double mean_square_change(const std::vector<double>& values, std::size_t lag) {
  std::vector<double> changes(values.size() - lag);
  for (std::size_t i = 0; i < changes.size(); ++i) changes[i] = values[i + lag] - values[i];
  const Moments found = robust_moments(std::move(changes));
  return found.mean * found.mean + found.deviation * found.deviation;
}

}  // namespace

Forecaster::Forecaster(const std::vector<double>& values, const Constants& c,
                       std::vector<double>& errors)
    : weights(c.reach, 1 / real(c.reach)) {
  const std::array<std::size_t, kMeans> widths{1, c.window / 4, c.window};
  const std::size_t start_up = std::min(c.reach, values.size() / 4);
  Table table;
  History history;
  for (std::size_t t = 0; t < values.size(); ++t) {
    const double* end = history.before(values[t], c);
    if (t >= start_up) {
      const double longest = mean_of(end - c.reach, c.reach);
      for (std::size_t i = 0; i < kMeans; ++i) {
        table[i].push_back(mean_of(end - widths[i], widths[i]) - longest);
      }
      table[kMeans].push_back(values[t] - longest);
    }
    history.push(values[t], c);
  }
  errors = table[kMeans];
  if (values.size() <= c.window) return;

  const Shares shares = regress(table);
  for (std::size_t i = 0; i < kMeans; ++i) {
    for (std::size_t back = 0; back < c.reach; ++back) {
      const double own = back < widths[i] ? 1 / real(widths[i]) : 0;
      weights[c.reach - 1 - back] += shares[i] * (own - 1 / real(c.reach));
    }
    for (std::size_t t = 0; t < errors.size(); ++t) errors[t] -= shares[i] * table[i][t];
  }
  const double near = mean_square_change(values, 1);
  if (near <= kFloor * kFloor) return;
  const double far = mean_square_change(values, c.window);
  growth = std::max(far / near - 1, 0.0) / real(c.window - 1);
  widest = std::max(mean_square_change(values, values.size() / 4) / near, 1.0);
}

}  // namespace isogrove::series
