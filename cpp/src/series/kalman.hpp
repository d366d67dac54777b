// A Kalman filter for an ARIMA model, which keeps flagged values out of its state.
//
// The model is in innovations form: y = state[0] + shock, and the state moves on by
// state[i] = ar[i] y + ma[i] shock + state[i + 1]. Once enough points in a row have been seen the
// state is known exactly, and a step costs a few multiplications. A gap, a flagged value or a level
// shift makes it uncertain. Its covariance is kept in square-root form: as columns whose outer
// products sum to it.
//
// With a season, each place in the cycle has its own mean shock, a random walk from cycle to cycle.
// That is the seasonal (0, 1, 1) model, at a cost that does not grow with the season's length. The
// covariance between those means and the state is left out.
#pragma once

#include "series/guard.hpp"
#include "series/noise.hpp"

namespace isogrove::series {

class Kalman final : public Stream {
 public:
  /// A model saves these, so a new default leaves it alone. Sizes are in deviations of the shocks.
  struct Constants {
    /// A longer gap, in steps, is not forecast across: the filter starts up again after it.
    std::int64_t longest_gap = 256;
    /// This many flags in a row, none past the guard's gate, are a new level. As many in one place
    /// of the cycle are a new season.
    std::size_t patience = 3;
    /// Steps after which the slowest filter that is fitted has forgotten how it began.
    std::size_t warm_up = 1000;
    /// The deviation of the diffuse prior, which stands for an unknown quantity.
    double diffuse = 1e4;
    /// A column of the factor this short changes a score by 0.5% at most, and is dropped.
    double negligible = 0.1;
    /// After a larger shift, rounding has spoilt the state, and the filter starts up again.
    double largest_shift = 1e9;
  };

  Kalman() = default;
  Kalman(Arima model, std::size_t season, const Constants& constants, const Guard& guard,
         Noise noise);

  [[nodiscard]] std::size_t columns() const override { return 1; }
  [[nodiscard]] std::size_t season() const override { return seasonal_means_.size(); }
  double step(const double* row, std::int64_t tick, double cut, const Details* details) override;
  [[nodiscard]] std::unique_ptr<Stream> rewound() const override;
  [[nodiscard]] State state() override { return Fields::save(*this); }

  void list(Fields& fields);

 private:
  struct Shock {
    double mean, variance;
  };
  struct Verdict {
    double score = 0, forecast = kNaN, deviation = kNaN;
    Kind kind = Kind::kSpike;
  };

  [[nodiscard]] std::size_t place(std::int64_t tick) const {
    return static_cast<std::size_t>(tick) % season();
  }
  [[nodiscard]] double unknown() const { return constants_.diffuse * constants_.diffuse; }

  void integrate();
  void start_up(double value, std::int64_t tick);
  void gather(double y, std::int64_t tick);
  Shock shock(std::int64_t tick);
  Verdict judge(double value, double y, std::int64_t tick, double cut);
  void keep_out(double value, double y, double error, Shock due, std::int64_t tick);
  void shift_level(double shift);
  void advance(double* vector, double shock) const;
  void predict(Shock due);
  void compress();
  void observe(double y, Shock due, double error);

  Constants constants_;
  Arima model_;
  Guard guard_;
  Noise noise_;
  std::vector<double> ar_, ma_;
  std::vector<double> state_;
  std::vector<double> factor_;  // of the state's covariance, column after column
  double origin_ = 0;
  std::int64_t first_tick_ = 0, tick_ = -1;
  std::size_t burn_in_ = 0;  // the points still needed before the first forecast
  std::size_t consecutive_flags_ = 0;
  bool fault_ = false;      // whether one of those flags was past the gate
  bool gathering_ = false;  // whether the first cycle is still being collected
  std::vector<double> cycle_ticks_, cycle_values_;
  std::vector<double> seasonal_means_, seasonal_variances_, seasonal_flags_;
};

}  // namespace isogrove::series
