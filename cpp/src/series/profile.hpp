// What a seasonal series does at each place in its cycle, from the last few cycles.
#pragma once

#include <cmath>

#include "series/constants.hpp"
#include "series/numbers.hpp"

namespace isogrove::series {

class Profile {
 public:
  /// Medians over the cycles. NaN where no cycle has a point at that place.
  struct Usual {
    double value;
    double swing;  ///< from the cycle's own mean, so that a level shift does not echo
  };

  explicit Profile(std::size_t season = 0) : season_(season) {}

  [[nodiscard]] Usual at(std::int64_t tick, const Constants& c) const {
    if (season_ == 0) return {kNaN, 0};
    const std::size_t size = values_.size();
    if (size < season_) return {kNaN, kNaN};
    Median values, swings;
    for (std::size_t back = season_; back <= c.cycles * season_; back += season_) {
      const double wanted = real(tick) - real(back);
      if (wanted < ticks_[0]) break;
      // Without gaps or repeats, the point is just `back` places away.
      std::size_t found = size - std::min(back, size);
      if (ticks_[found] != wanted || (found > 0 && ticks_[found - 1] == wanted)) {
        const double* place = std::lower_bound(ticks_.begin(), ticks_.end(), wanted);
        if (place == ticks_.end() || *place != wanted) continue;
        found = static_cast<std::size_t>(place - ticks_.begin());
      }
      // Of points that share a tick the first counts, and it may have been forgotten.
      if (wanted == forgotten_) continue;
      values.add(values_[found]);
      swings.add(values_[found] - levels_[std::min(size - season_, found)]);
    }
    return {values.get(), swings.get()};
  }

  void push(double value, std::int64_t tick, const Constants& c) {
    if (season_ == 0) return;
    const std::size_t keep = c.cycles * season_;
    const double leaving = values_.size() >= season_ ? *(values_.end() - season_) : 0;
    if (ticks_.size() == keep) forgotten_ = ticks_[0];
    values_.push(value, keep);
    ticks_.push(real(tick), keep);
    sum_ += value - leaving;
    if (values_.size() < season_) return;
    // A running sum would carry a huge value's rounding error for ever.
    if (std::abs(leaving) > 1e3 * (1 + std::abs(value))) {
      sum_ = real(season_) * mean_of(values_.end() - season_, season_);
    }
    levels_.push(sum_ / real(season_), keep - season_ + 1);
  }

  void list(Fields& fields, std::size_t season, const Constants& c) {
    std::vector<double> values = values_.copy(), ticks = ticks_.copy();
    fields.numbers("values", values, 0, c.cycles * season);
    fields.numbers("ticks", ticks, values.size(), values.size(), 0);
    fields.number("forgotten", forgotten_, -1);
    const bool ordered = std::is_sorted(ticks.begin(), ticks.end());
    fields.require(ordered && (ticks.empty() || ticks.back() <= kLastTick), "ticks", "must rise");
    if (!fields.loading()) return;
    season_ = season;
    for (std::size_t i = 0; i < values.size(); ++i) {
      push(values[i], static_cast<std::int64_t>(ticks[i]), c);
    }
  }

 private:
  /// Sorts by insertion, with no branch to mispredict.
  class Median {
   public:
    void add(double value) {
      for (std::size_t i = 0; i < count_; ++i) {
        const double greater = std::max(sorted_[i], value);
        sorted_[i] = std::min(sorted_[i], value);
        value = greater;
      }
      sorted_[count_++] = value;
    }

    [[nodiscard]] double get() const {
      return count_ == 0 ? kNaN : (sorted_[(count_ - 1) / 2] + sorted_[count_ / 2]) / 2;
    }

   private:
    std::array<double, Constants::kMostCycles> sorted_{};
    std::size_t count_ = 0;
  };

  std::size_t season_;
  Recent values_, ticks_;
  Recent levels_;  // the mean of the `season_` values from each one on, where that many follow
  double sum_ = 0;
  double forgotten_ = -1;  // the tick of the point before the oldest
};

}  // namespace isogrove::series
