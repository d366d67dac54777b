// Two descriptions of a window of a series: its statistics and its shape. Both come from
// summaries of its pieces, so overlapping windows and windows of several lengths share the work.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace isogrove::series {

constexpr std::size_t kStatistics = 8;

/// A run of one or more points. A step is the change from a point to the next inside the run.
struct Summary {
  double count, mean;
  double squares;  ///< of the distances from the mean, so a far level costs no precision
  double least, greatest, first, last;
  double step_squares, step_sizes, greatest_step;

  static Summary of(double value) { return {1, value, 0, value, value, value, value, 0, 0, 0}; }

  static Summary of(const double* values, std::size_t count) {
    Summary run = of(values[0]);
    for (std::size_t i = 1; i < count; ++i) {
      const double step = std::abs(values[i] - values[i - 1]);
      run.mean += values[i];
      run.least = std::min(run.least, values[i]);
      run.greatest = std::max(run.greatest, values[i]);
      run.step_squares += step * step;
      run.step_sizes += step;
      run.greatest_step = std::max(run.greatest_step, step);
    }
    run.count = static_cast<double>(count);
    run.mean /= run.count;
    run.last = values[count - 1];
    for (std::size_t i = 0; i < count; ++i) {
      run.squares += (values[i] - run.mean) * (values[i] - run.mean);
    }
    return run;
  }

  double deviation() const { return std::sqrt(squares / count); }
};

/// The summary of `a` followed at once by `b` (Chan, Golub and LeVeque 1979).
inline Summary merge(const Summary& a, const Summary& b) {
  const double count = a.count + b.count, shift = b.mean - a.mean, share = b.count / count;
  const double step = std::abs(b.first - a.last);
  return {count,
          a.mean + shift * share,
          a.squares + b.squares + shift * shift * a.count * share,
          std::min(a.least, b.least),
          std::max(a.greatest, b.greatest),
          a.first,
          b.last,
          a.step_squares + b.step_squares + step * step,
          a.step_sizes + b.step_sizes + step,
          std::max({a.greatest_step, b.greatest_step, step})};
}

/// Writes `kStatistics` numbers in the series' unit: mean, deviation, least, greatest, range, and
/// the steps' root mean square, mean size and greatest size.
template <class Real>
void describe_statistics(const Summary& window, Real* out) {
  const double steps = std::max(window.count - 1, 1.0);
  const double found[kStatistics] = {window.mean,
                                     window.deviation(),
                                     window.least,
                                     window.greatest,
                                     window.greatest - window.least,
                                     std::sqrt(window.step_squares / steps),
                                     window.step_sizes / steps,
                                     window.greatest_step};
  for (std::size_t i = 0; i < kStatistics; ++i) out[i] = static_cast<Real>(found[i]);
}

/// Writes the z-normalised means of the window's equal pieces. `floor`, above 0, is added to the
/// deviation, so that the rounding noise of a flat window is not blown up into a shape.
template <class Real>
void describe_shape(const Summary& window, const double* means, std::size_t pieces, double floor,
                    Real* out) {
  const double factor = 1 / (window.deviation() + floor);
  for (std::size_t i = 0; i < pieces; ++i) {
    out[i] = static_cast<Real>((means[i] - window.mean) * factor);
  }
}

}  // namespace isogrove::series
