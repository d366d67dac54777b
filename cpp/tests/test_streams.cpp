#include <cmath>
#include <numeric>

#include "check.hpp"
#include "isogrove/stream.hpp"
#include "tables.hpp"

namespace isogrove::test {
namespace {

using series::State;

// Replaces a number in one field, or changes a list's length.
void damage(State& state, std::mt19937& random) {
  const double values[] = {0, 1, -1, 2, 0.5, 23, 300, 16384, 1e9, -1e9, 1e-300, 1e300, NAN};
  const double value = values[random() % std::size(values)];
  auto& field = std::next(state.begin(), static_cast<int>(random() % state.size()))->second;
  auto* list = std::get_if<std::vector<double>>(&field);
  if (list == nullptr) {
    field = value;
  } else if (list->empty() || random() % 3 == 0) {
    list->resize(random() % (list->size() + 3), value);
  } else {
    (*list)[random() % list->size()] = value;
  }
}

// The sanitizers judge the steps of a state that loads.
TEST(a_damaged_stream_is_refused_or_safe_to_run) {
  constexpr std::size_t kPoints = 400;
  constexpr int kTrials = 300;
  Matrix points = normal(kPoints, 1, 0);
  std::vector<std::int64_t> ticks(kPoints);
  std::iota(ticks.begin(), ticks.end(), 0);
  for (std::size_t i = 0; i < kPoints; ++i) points.cells[i] += static_cast<double>(i % 12);
  const series::Training training{points.row(0), ticks.data(), kPoints, 1, 12};
  std::mt19937 random(0);
  for (const bool arima : {false, true}) {
    const auto fitted = arima ? series::arima_filter({{0.5}, {0.2}, 1}, training, true)
                              : series::fit_sensors(training);
    for (std::size_t i = 0; i < kPoints; ++i) fitted->step(points.row(i), ticks[i], 4, nullptr);
    const State whole = fitted->state();
    int loaded = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      State state = whole;
      damage(state, random);
      try {
        const auto stream = arima ? series::load_arima_filter(state) : series::load_sensors(state);
        if (stream->columns() != 1) continue;
        ++loaded;
        for (std::size_t i = 0; i < 100; ++i) {
          const double value = i % 17 == 0 ? NAN : i == 40 ? 1e6 : points.cells[i];
          stream->step(&value, 400 + ticks[i] + (i > 70 ? 500 : 0), 4, nullptr);
        }
      } catch (const std::invalid_argument&) {
        continue;
      }
    }
    CHECK(loaded > kTrials / 10 && loaded < kTrials * 9 / 10);
  }
}

}  // namespace
}  // namespace isogrove::test
