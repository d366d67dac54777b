// SeriesDetector's recursion for one column. A point is seen in several views:
//
//   error       the miss of a one-step forecast
//   level       the mean of the last few misses
//   volatility  the logarithm of the last few steps' mean size
//   shape       the distance from the last few points to the most similar recent ones
//   departure   the distance from what earlier cycles had at this place
//   novelty     for each of a few lengths, the distance from the window to any in training
//
// Each is a z-score against its own past, and the score combines them. An error above the guard's
// `gate` begins a fault. The stream then stops learning, and forecasts from before the fault, until
// the values come back or `patience` points have passed.
#pragma once

#include "series/forecaster.hpp"
#include "series/guard.hpp"
#include "series/history.hpp"
#include "series/novelty.hpp"
#include "series/profile.hpp"

namespace isogrove::series {

class Channel {
 public:
  struct Verdict {
    double score = 0, expected = kNaN, deviation = kNaN;
    Kind kind = Kind::kSpike;
  };

  Channel() = default;
  /// Fits to values that are all present. Without any, the channel learns as it goes.
  Channel(std::vector<double> values, const std::vector<std::int64_t>& ticks, std::size_t season,
          const Constants& c);

  [[nodiscard]] Channel rewound(const Constants& c) const;
  [[nodiscard]] std::size_t season() const { return season_; }

  /// The verdict has its kind only if the score is above `cut`.
  Verdict step(double value, std::int64_t tick, double cut, const Constants& c);

  void list(Fields& fields, const Constants& c);

 private:
  // The windows of the first cycle are all new, and have a view of their own so that they do not
  // set the scale for the rest.
  enum : std::uint8_t { kError, kLevel, kVolatility, kShape, kFirstShape, kDeparture, kViews };
  using Readings = std::array<View::Reading, kViews>;

  static Memory::Layout shape_layout(const Constants& c) {
    return {4, c.window, c.shapes, c.shape_block};
  }

  bool holds(double value, double expected, const Readings& readings, const Constants& c);
  Verdict wait(double value, const View::Reading& error, Verdict verdict, std::int64_t tick,
               const Constants& c);
  void look_back(double value, std::int64_t tick, Readings& readings, const Constants& c);
  void watch(double value, bool learns, const Constants& c);
  void learn(const Readings& readings, std::int64_t tick, const Constants& c);
  [[nodiscard]] Kind kind_of(const Readings& readings, double distance, const Constants& c) const;

  std::size_t season_ = 0;
  Guard guard_;
  Forecaster forecaster_;
  Profile profile_;
  History values_, adjusted_, errors_;
  Memory shapes_;
  std::array<View, kViews> views_;
  std::vector<Novelty> novelties_;
  Recent window_;

  std::size_t points_ = 0, forecasts_ = 0;
  std::int64_t tick_ = 0;  // of the last point that had a forecast and was learned from
  double last_error_ = 0;
  std::size_t held_ = 0;       // points in a row whose error kept them out
  bool ending_ = false;        // whether the last of them looked like the fault's end
  std::size_t rejoining_ = 0;  // points until the history no longer spans a long fault
  std::size_t strange_ = 0;    // points in a row at which any view was kept from learning
  std::size_t grace_ = 0;      // points left in which everything is learned, after patience ran out
};

}  // namespace isogrove::series
