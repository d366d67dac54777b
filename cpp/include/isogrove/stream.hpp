// Detectors that judge each point of a series from its past. Each has one `step`, and a batch is a
// loop over it, so a series gets the same scores however it is cut into calls.
//
// Values are in units of their training scale, within 1e101 of 0, or NaN where missing. A tick is a
// point's place on a regular grid: it is not negative, and never falls. The shared library does
// not export these classes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace isogrove::series {

/// Everything that a stream knows, its constants included, by name.
using State = std::map<std::string, std::variant<double, std::vector<double>>>;

enum class Kind : std::int8_t { kSpike, kLevelShift, kNoisier, kQuieter, kShape };

/// Where a step explains its score. Each has a place for each column.
struct Details {
  double* scores;
  double* expected;    ///< NaN where there is no forecast
  double* deviations;  ///< of a usual value from `expected`
  Kind* kinds;
};

class Stream {
 public:
  virtual ~Stream() = default;

  [[nodiscard]] virtual std::size_t columns() const = 0;
  [[nodiscard]] virtual std::size_t season() const = 0;

  /// Scores a row and takes it in. A score above `cut` is a flag. `details` may be null.
  virtual double step(const double* row, std::int64_t tick, double cut, const Details* details) = 0;

  /// The same fitted method before a series' first point.
  [[nodiscard]] virtual std::unique_ptr<Stream> rewound() const = 0;

  [[nodiscard]] virtual State state() = 0;
};

/// A training series: `count` rows of `columns` values, and a tick for each.
struct Training {
  const double* values;
  const std::int64_t* ticks;
  std::size_t count, columns;
  std::size_t season;  ///< in ticks, or 0 for none
};

/// Fits SeriesDetector's stream, and returns it rewound.
std::unique_ptr<Stream> fit_sensors(const Training& training);

/// `ar` and `ma` are those of the differenced series.
struct Arima {
  std::vector<double> ar, ma;
  std::size_t differences = 0;
  double mean = 0;
  double drift = 0;  ///< the mean step
  double sigma = 1;
  double seasonal_noise = 0;  ///< the variance that a seasonal mean gains in each cycle
};

/// ARIMADetector's stream, for one column. Unless `adaptive`, sigma is taken to hold everywhere.
std::unique_ptr<Stream> arima_filter(Arima model, const Training& training, bool adaptive);

/// These throw std::invalid_argument, with the field's name, unless the state is safe to run.
std::unique_ptr<Stream> load_sensors(const State& state);
std::unique_ptr<Stream> load_arima_filter(const State& state);

}  // namespace isogrove::series
