// How much wider than its model says a stream's noise is: lately, and at each place in the cycle.
#pragma once

#include <cmath>

#include "series/fields.hpp"
#include "series/numbers.hpp"

namespace isogrove::series {

class Noise {
 public:
  /// The weight of each new point, which follows a change within a few hundred.
  static constexpr double kRate = 1.0 / 128;

  /// A `rate` of 0 and no season make the variance 1 for ever.
  explicit Noise(double rate = 0, std::size_t season = 0)
      : rate_(rate), variances_(season), latest_(season) {}

  [[nodiscard]] Noise rewound() const { return Noise(rate_, variances_.size()); }

  /// The variance of a standard score at this tick. It is 1 at the least.
  [[nodiscard]] double variance(std::int64_t tick) const {
    const double overall = std::max(recent_, 1.0);
    if (variances_.empty() || cycles_ < 2) return overall;
    // A place has its own variance if that is four standard errors above the rest. Like Student's
    // t, it allows for resting on few cycles.
    const double own = variances_[place(tick)], excess = own / overall - 1;
    return excess > 0 && excess * excess * cycles_ > 32 ? own * (1 + 4 / cycles_) : overall;
  }

  /// Takes in a standard score whose `variance` was as given. One outlier counts for no more than
  /// three deviations; a second at the same place in the cycle counts in full. `run` is the number
  /// of points just before it that were part of a fault.
  void push(double score, double variance, std::int64_t tick, std::size_t run) {
    const double square = score * score;
    // A fault that goes on says nothing about the noise, unless it is a short part of each cycle.
    if (run < 2) {
      recent_ += rate_ * (std::min(square / variance, 9.0) * std::max(recent_, 1.0) - recent_);
    }
    if (2 * run >= variances_.size()) return;
    cycles_ = std::min(cycles_ + 1 / real(variances_.size()), kMostCycles);
    const std::size_t at = place(tick);
    double& own = variances_[at];
    const double clipped =
        std::min(square, std::max((run > 0 ? 1 : 9) * variance, 4 * latest_[at]));
    // Two tiny errors in a row show that what was hard to forecast has been learned.
    own = std::min(own + (clipped - own) / std::max(cycles_, 1.0),
                   1000 * std::max(square, latest_[at]));
    latest_[at] = square;
  }

  void list(Fields& fields) {
    fields.number("rate", rate_, 0, 1);
    fields.number("recent", recent_, 0);
    fields.number("cycles", cycles_, 0, kMostCycles);
    fields.numbers("variances", variances_, 0, kLongestSeason, 0);
    fields.numbers("latest", latest_, variances_.size(), variances_.size(), 0);
  }

 private:
  static constexpr double kMostCycles = 24;

  [[nodiscard]] std::size_t place(std::int64_t tick) const {
    return static_cast<std::size_t>(tick) % variances_.size();
  }

  double rate_, recent_ = 1, cycles_ = 0;
  std::vector<double> variances_, latest_;
};

}  // namespace isogrove::series
