#include "series/channel.hpp"

namespace isogrove::series {
namespace {

constexpr std::size_t kMostNovelties = 3;
constexpr std::array kViewNames{"error", "level",       "volatility",
                                "shape", "first_shape", "departure"};

/// The root of a sum of squares, in which a large term (past `knee`) grows only logarithmically.
class Total {
 public:
  explicit Total(double knee) : knee_(knee) {}

  Total& add(double score) {
    // Multiply the terms and take one logarithm, unless the product could overflow.
    const double factor = 1 + score * score / (knee_ * knee_);
    if (factor > 1e20) {
      sum_ += std::log(std::min(factor, kHuge));
    } else {
      product_ *= factor;
    }
    return *this;
  }

  [[nodiscard]] double get() const { return knee_ * std::sqrt(sum_ + std::log(product_)); }

 private:
  double knee_, product_ = 1, sum_ = 0;
};

}  // namespace

Channel Channel::rewound(const Constants& c) const {
  Channel start;
  start.season_ = season_;
  start.guard_ = guard_;
  start.guard_.strays = 0;
  start.forecaster_ = forecaster_;
  start.profile_ = Profile(season_);
  start.shapes_ = shapes_.rewound();
  for (std::size_t i = 0; i < kViews; ++i) start.views_[i] = views_[i].rewound(c);
  for (const Novelty& novelty : novelties_) start.novelties_.push_back(novelty.rewound(c));
  return start;
}

Channel::Verdict Channel::step(double value, std::int64_t tick, double cut, const Constants& c) {
  const Profile::Usual usual = profile_.at(tick, c);
  const bool forecasts = !std::isnan(usual.swing);
  Verdict start_up{0, guard_.middle(), guard_.deviation()};
  if (!forecasts || points_ < c.window) {
    start_up.score = Total(c.knee).add(guard_.beyond(value)).get();
    if (guard_.refuses(value)) return start_up;
  }

  Verdict verdict;
  Readings readings;
  readings.fill({kNaN, 1, 0});
  if (forecasts) {
    const double adjusted = value - usual.swing;
    const double forecast = forecaster_.forecast(adjusted_.before(adjusted, c));
    const double miss = adjusted - forecast;
    const double missed = forecasts_ == 0 ? 0 : std::max(real(tick - tick_) - 1, 0.0);
    const double padding = std::max(1 - real(forecasts_) / real(c.reach), 0.0);
    const double widening = std::sqrt(forecaster_.widening(missed) + c.burn_in * padding);
    const View::Reading error = readings[kError] = views_[kError].read(miss / widening, tick);
    verdict.expected = usual.swing + forecast;
    verdict.deviation = views_[kError].scaler.deviation() * std::sqrt(error.variance) * widening;
    readings[kDeparture] = views_[kDeparture].read(value - usual.value, tick);
    if (holds(value, verdict.expected, readings, c)) return wait(value, error, verdict, tick, c);
    if (held_ > 1 && std::abs(error.score) * widening > c.clear) {
      // The values did not come back, so go on from their new level.
      adjusted_.shift(miss);
      adjusted_.before(adjusted, c);
      readings[kError].value = 0;
    }
    // The history from before a long fault is not continuous with the points after it.
    if (held_ > c.window) rejoining_ = c.reach;
    if (held_ > c.reach) window_ = Recent();
    held_ = 0;
    const double* errors = errors_.before(readings[kError].value, c);
    if (forecasts_ >= c.window) {
      readings[kLevel] = views_[kLevel].read(mean_of(errors - c.window, c.window), tick);
    }
    errors_.push(readings[kError].value, c);
    adjusted_.push(adjusted, c);
    tick_ = tick;
    ++forecasts_;
  }
  profile_.push(value, tick, c);
  look_back(value, tick, readings, c);

  const double departure = c.departure_weight * readings[kDeparture].score;
  // A slow fault drags the forecast with it, but not the median of earlier cycles.
  if (c.departure_weight > 0 && std::abs(readings[kDeparture].score) > c.clear &&
      std::abs(value - usual.value) > std::abs(value - verdict.expected)) {
    const Scaler& scaler = views_[kDeparture].scaler;
    verdict.expected = usual.value + scaler.centre();
    verdict.deviation = scaler.deviation() * std::sqrt(readings[kDeparture].variance);
  }
  double distance =
      c.distance_weight * std::max(readings[kShape].score + readings[kFirstShape].score, 0.0);
  Total total(c.knee);
  total.add(readings[kError].score).add(readings[kLevel].score).add(readings[kVolatility].score);
  total.add(departure).add(distance);
  for (const Novelty& novelty : novelties_) {
    total.add(c.distance_weight * novelty.score());
    distance = std::max(distance, c.distance_weight * novelty.score());
  }
  verdict.score = total.get();
  if (verdict.score > cut) verdict.kind = kind_of(readings, distance, c);
  learn(readings, tick, c);
  return start_up.score > verdict.score ? start_up : verdict;
}

/// Whether a point is part of a fault, and so is kept out of the state.
bool Channel::holds(double value, double expected, const Readings& readings, const Constants& c) {
  if (strange_ > guard_.patience) {
    grace_ = guard_.patience / 4;
    strange_ = 0;
  }
  if (grace_ > 0 || forecasts_ < c.window || !views_[kError].scaler.settled()) return false;
  const double error = readings[kError].score;
  if (held_ == 0) return std::abs(error) > guard_.gate;
  if (held_ > 1 && guard_.returns(expected, value)) return false;
  // A fault ends when the error is small again, or the value is usual for its place in the cycle.
  const bool familiar = guard_.beyond(value) == 0 && std::abs(readings[kDeparture].score) < c.clear;
  const bool ends =
      familiar || std::abs(error) <= (error * last_error_ > 0 ? c.clear : guard_.gate);
  // In a long fault one point may do so by chance, so it takes two.
  ending_ = ends && !ending_ && held_ > c.window;
  return !ends || ending_;
}

Channel::Verdict Channel::wait(double value, const View::Reading& error, Verdict verdict,
                               std::int64_t tick, const Constants& c) {
  if (held_ == 0) {
    views_[kError].learn(error, tick, guard_.gate, c);
  } else {
    views_[kError].learn_noise(error, tick, held_);
  }
  ++points_;
  // A lone spike stays out of the windows, so that it is one alarm.
  if (held_ > 0) watch(value, false, c);
  profile_.push(verdict.expected, tick, c);
  Total total(c.knee);
  total.add(error.score).add(held_ > 0 ? error.score : 0);  // as the level view would
  for (const Novelty& novelty : novelties_) {
    // The windows are still full of a fault that has just ended.
    if (!ending_) total.add(c.distance_weight * novelty.score());
  }
  verdict.score = total.get();
  if (held_ > 0) verdict.kind = error.score * last_error_ > 0 ? Kind::kLevelShift : Kind::kNoisier;
  last_error_ = error.score;
  ++held_;
  ++strange_;
  return verdict;
}

/// Reads the views that need no forecast.
void Channel::look_back(double value, std::int64_t tick, Readings& readings, const Constants& c) {
  const double* end = values_.before(value, c);
  const double* run = end - c.window - 1;
  const double steps =
      sum_of(c.window, [run](std::size_t i) { return std::abs(run[i + 1] - run[i]); }) /
      real(c.window);
  const auto mean_to_here = [&](std::size_t count) {
    return (real(count) * mean_of(end - count, count) + value) / real(count + 1);
  };
  const std::array shape{value, mean_to_here(c.window), mean_to_here(c.reach), steps};
  values_.push(value, c);

  // The first windows are partly padding, and have no earlier ones to compare with.
  if (rejoining_ > 0) --rejoining_;
  if (points_ >= c.window && rejoining_ == 0) {
    readings[kVolatility] = views_[kVolatility].read(std::log(steps + c.smallest_step), tick);
  }
  if (points_ >= 2 * c.window && rejoining_ == 0) {
    double distance = shapes_.distance(shape.data());
    // Distances shrink as the memory fills, as rows^(-1 / dimensions), so correct for that.
    if (points_ < c.shapes) distance *= std::sqrt(std::sqrt(real(points_) / real(c.shapes)));
    const std::size_t view = season_ > 0 && points_ < c.reach + season_ ? kFirstShape : kShape;
    readings[view] = views_[view].read(distance, tick);
  }
  shapes_.push(shape.data());

  ++points_;
  watch(value, true, c);
}

/// Shows a value to the novelty views.
void Channel::watch(double value, bool learns, const Constants& c) {
  std::size_t longest = 0;
  for (const Novelty& novelty : novelties_) longest = std::max(longest, novelty.length());
  window_.push(value, longest);
  for (Novelty& novelty : novelties_) novelty.step(window_, points_, guard_, learns, grace_ > 0, c);
}

void Channel::learn(const Readings& readings, std::int64_t tick, const Constants& c) {
  // A stuck sensor is a fault too, though it is easy to forecast.
  const bool stuck = readings[kVolatility].score < -guard_.gate && grace_ == 0 &&
                     views_[kVolatility].scaler.settled();
  bool strange = stuck;
  for (std::size_t i = 0; i < kViews; ++i) {
    if (stuck && i == kVolatility) {
      views_[i].learn_noise(readings[i], tick, strange_ + 2);
    } else {
      views_[i].learn(readings[i], tick, guard_.gate, c);
    }
  }
  for (const Novelty& novelty : novelties_) strange = strange || novelty.waiting();
  strange_ = strange && grace_ == 0 ? strange_ + 1 : 0;
  if (grace_ > 0) --grace_;
  last_error_ = readings[kError].score;
}

/// Any anomaly has an unusual shape, so that kind is given only if no other applies.
Kind Channel::kind_of(const Readings& readings, double distance, const Constants& c) const {
  const double error = readings[kError].score, volatility = readings[kVolatility].score;
  if (std::abs(error) > c.clear && (error > 0 ? last_error_ : -last_error_) > c.clear) {
    return Kind::kLevelShift;
  }
  const std::array sizes{std::abs(error), std::abs(readings[kLevel].score), std::abs(volatility),
                         std::min(distance, c.clear),
                         c.departure_weight * std::abs(readings[kDeparture].score)};
  const std::array kinds{volatility > c.clear ? Kind::kNoisier : Kind::kSpike, Kind::kLevelShift,
                         volatility < 0 ? Kind::kQuieter : Kind::kNoisier, Kind::kShape,
                         Kind::kLevelShift};
  return kinds[static_cast<std::size_t>(std::max_element(sizes.begin(), sizes.end()) -
                                        sizes.begin())];
}

void Channel::list(Fields& fields, const Constants& c) {
  fields.number("season", season_, 0, kLongestSeason);
  fields.part("guard", guard_);
  fields.part("forecaster", forecaster_, c);
  fields.part("profile", profile_, season_, c);
  fields.part("values", values_, c);
  fields.part("adjusted", adjusted_, c);
  fields.part("errors", errors_, c);
  fields.part("shapes", shapes_, shape_layout(c));
  for (std::size_t i = 0; i < kViews; ++i) fields.part(kViewNames[i], views_[i], c);

  std::size_t count = novelties_.size(), longest = 0;
  fields.number("novelties", count, 0, kMostNovelties);
  novelties_.resize(count);
  for (std::size_t i = 0; i < count; ++i) {
    fields.part("novelty" + std::to_string(i), novelties_[i], c);
    longest = std::max(longest, novelties_[i].length());
  }
  std::vector<double> window = window_.copy();
  fields.numbers("window", window, 0, longest);
  window_ = Recent(std::move(window));

  fields.number("points", points_, 0, kLastTick);
  fields.number("forecasts", forecasts_, 0, kLastTick);
  fields.number("tick", tick_, 0, kLastTick);
  fields.number("last_error", last_error_);
  fields.number("held", held_, 0, kLastTick);
  fields.number("ending", ending_, 0, 1);
  fields.number("rejoining", rejoining_, 0, kLastTick);
  fields.number("strange", strange_, 0, kLastTick);
  fields.number("grace", grace_, 0, kLastTick);
}

}  // namespace isogrove::series
