#include "series/kalman.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace isogrove::series {
namespace {

constexpr std::size_t kLargestOrder = 24;
// The covariance factor is made square again once it has this many columns too many.
constexpr std::size_t kSpareColumns = 3;
constexpr std::int64_t kSettling = 16;

/// Multiplies a polynomial in the lag by 1 - lag.
void difference(std::vector<double>& polynomial) {
  polynomial.push_back(0);
  std::adjacent_difference(polynomial.begin(), polynomial.end(), polynomial.begin());
}

/// Rotates two columns so that `b[at]` becomes 0, which leaves their outer products' sum alone.
void rotate(double* a, double* b, std::size_t size, std::size_t at) {
  const double length = std::hypot(a[at], b[at]);
  if (length == 0) return;
  const double cos = a[at] / length, sin = b[at] / length;
  for (std::size_t i = 0; i < size; ++i) {
    const double first = a[i];
    a[i] = cos * first + sin * b[i];
    b[i] = cos * b[i] - sin * first;
  }
}

}  // namespace

Kalman::Kalman(Arima model, std::size_t season, const Constants& constants, const Guard& guard,
               Noise noise)
    : constants_(constants),
      model_(std::move(model)),
      guard_(guard),
      noise_(std::move(noise)),
      gathering_(season > 0),
      seasonal_means_(season, 0.0),
      seasonal_variances_(season, 1.0),
      seasonal_flags_(season, 0.0) {
  guard_.strays = 0;
  integrate();
  start_up(0, 0);
}

std::unique_ptr<Stream> Kalman::rewound() const {
  return std::make_unique<Kalman>(model_, season(), constants_, guard_, noise_.rewound());
}

/// Sets `ar_` and `ma_`: those of the series before differencing, padded to one length.
void Kalman::integrate() {
  ar_ = ma_ = {1};
  for (const double weight : model_.ar) ar_.push_back(-weight);
  ma_.insert(ma_.end(), model_.ma.begin(), model_.ma.end());
  for (std::size_t i = 0; i < std::max<std::size_t>(model_.differences, 1); ++i) difference(ar_);
  // A unit root on both sides changes no forecast, and gives the state a level to shift.
  if (model_.differences == 0) difference(ma_);
  const std::size_t length = std::max(ar_.size(), ma_.size());
  for (std::vector<double>* part : {&ar_, &ma_}) {
    part->resize(length);
    part->erase(part->begin());
  }
  for (double& weight : ar_) weight = -weight;
}

double Kalman::step(const double* row, std::int64_t tick, double cut, const Details* details) {
  const double value = *row;
  Verdict verdict;
  const bool restarts = tick_ < 0 || tick - tick_ - 1 > constants_.longest_gap;
  const bool refused = (restarts || gathering_ || burn_in_ > 0) && guard_.refuses(value);
  if (!std::isnan(value) && !refused) {
    if (restarts) start_up(value, tick);
    for (std::int64_t gap = tick_ + 1; !restarts && !gathering_ && gap < tick; ++gap) {
      predict(shock(gap));
    }
    const double base = origin_ + model_.drift * real(tick - first_tick_);
    verdict = judge(value, (value - base) / model_.sigma, tick, cut);
    verdict.forecast = base + model_.sigma * verdict.forecast;
    verdict.deviation *= model_.sigma;
    tick_ = tick;
  }
  if (std::isnan(verdict.forecast) && guard_.beyond(value) > cut) {
    verdict = {guard_.beyond(value), guard_.middle(), guard_.deviation()};
  }
  if (details != nullptr) {
    *details->expected = verdict.forecast;
    *details->deviations = verdict.deviation;
    *details->scores = verdict.score;
    *details->kinds = verdict.kind;
  }
  return verdict.score;
}

void Kalman::start_up(double value, std::int64_t tick) {
  const std::size_t size = ar_.size();
  const bool stationary = model_.differences == 0;
  origin_ = stationary && season() == 0 ? model_.mean : value;
  first_tick_ = tick;
  state_.assign(size, 0);
  cycle_ticks_.clear();
  cycle_values_.clear();
  // Without differencing, all of the state but the level is unknown.
  burn_in_ = stationary ? size - 1 : size;
  factor_.assign(burn_in_ * size, 0);
  for (std::size_t i = 0; i < burn_in_; ++i) {
    factor_[i * size + i] = constants_.diffuse;
    if (stationary) factor_[i * size + i + 1] = -constants_.diffuse;
  }
  consecutive_flags_ = 0;
  if (stationary && season() > 0) {
    shift_level(0);
    ++burn_in_;
  }
}

/// Collects the first cycle. Once it is whole, starts as if it had always been repeating.
void Kalman::gather(double y, std::int64_t tick) {
  // Of points that share a tick, the last is enough.
  if (!cycle_ticks_.empty() && cycle_ticks_.back() >= real(tick)) {
    cycle_values_.back() = y;
    return;
  }
  cycle_ticks_.push_back(real(tick));
  cycle_values_.push_back(y);
  const std::size_t length = season();
  const double first = real(tick) - real(length);
  if (cycle_ticks_.front() > first) return;

  // The ticks from `first` to `tick`, with straight lines across the gaps.
  std::vector<double> whole(length + 1);
  std::vector<bool> spoilt(length + 1 + ar_.size());
  for (std::size_t i = 0, next = 0; i <= length; ++i) {
    const double at = first + real(i);
    while (next + 1 < cycle_ticks_.size() && cycle_ticks_[next] < at) ++next;
    whole[i] = cycle_values_[next];
    if (next == 0 || cycle_ticks_[next] == at) continue;
    const double share = (cycle_ticks_[next] - at) / (cycle_ticks_[next] - cycle_ticks_[next - 1]);
    whole[i] += share * (cycle_values_[next - 1] - cycle_values_[next]);
    // A value that was filled in spoils the shocks that look back at it.
    std::fill_n(spoilt.begin() + static_cast<std::ptrdiff_t>(i), ar_.size() + 1, true);
  }
  const double rise = model_.differences > 0 ? whole.back() - whole.front() : 0;
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): only a filter with a season gathers
  const std::size_t cycles = (constants_.warm_up + length - 1) / length;
  state_.assign(ar_.size(), 0);
  factor_.clear();
  for (std::size_t t = cycles * length - constants_.warm_up; t < (cycles + 1) * length; ++t) {
    const std::size_t i = t % length + 1, at = (place(tick) + i) % length;
    const double past = whole[i] - rise * real(cycles - t / length);
    seasonal_means_[at] = past - state_[0];
    seasonal_variances_[at] = spoilt[i] ? unknown() : 1;
    observe(past, {0, 1}, past - state_[0]);
  }
  burn_in_ = 0;
  gathering_ = false;
  cycle_ticks_ = cycle_values_ = {};
}

Kalman::Shock Kalman::shock(std::int64_t tick) {
  if (season() == 0) return {0, 1};
  const std::size_t at = place(tick);
  seasonal_variances_[at] += model_.seasonal_noise;
  return {seasonal_means_[at], 1 + seasonal_variances_[at]};
}

Kalman::Verdict Kalman::judge(double value, double y, std::int64_t tick, double cut) {
  if (gathering_) {
    gather(y, tick);
    return {};
  }
  const Shock due = shock(tick);
  const double forecast = state_[0] + due.mean, error = y - forecast;
  double variance = due.variance;
  for (std::size_t at = 0; at < factor_.size(); at += ar_.size()) {
    variance += factor_[at] * factor_[at];
  }
  Verdict verdict;
  if (burn_in_ > 0) {
    --burn_in_;
  } else if (due.variance < unknown()) {
    const double noise = noise_.variance(tick), deviation = std::sqrt(variance * noise);
    verdict = {std::abs(error) / deviation, forecast, deviation};
    noise_.push(verdict.score * std::sqrt(noise), noise, tick, fault_ ? consecutive_flags_ : 0);
  }
  if (verdict.score > cut) {
    if (consecutive_flags_ > 0) verdict.kind = Kind::kLevelShift;
    fault_ = (fault_ && consecutive_flags_ > 0) || verdict.score > guard_.gate;
    // Just after start-up, a large error may be the state's fault and not the value's.
    fault_ = fault_ && tick - first_tick_ > kSettling &&
             !guard_.returns(value - model_.sigma * error, value);
    keep_out(value, y, error, due, tick);
    return verdict;
  }
  consecutive_flags_ = 0;
  if (season() > 0) {
    const std::size_t at = place(tick);
    const double gain = seasonal_variances_[at] / variance;
    seasonal_means_[at] += gain * error;
    seasonal_variances_[at] *= 1 - gain;
    seasonal_flags_[at] = 0;
  }
  observe(y, due, error);
  return verdict;
}

/// Passes over a flagged value, unless so many have come in a row that they are a new level.
void Kalman::keep_out(double value, double y, double error, Shock due, std::int64_t tick) {
  ++consecutive_flags_;
  // A fault that outlasts a cycle says nothing about one place in it.
  if (season() > 0 && consecutive_flags_ <= std::max(season(), constants_.patience)) {
    const std::size_t at = place(tick);
    if (++seasonal_flags_[at] >= real(constants_.patience)) seasonal_variances_[at] = unknown();
  }
  if (consecutive_flags_ < (fault_ ? guard_.patience : constants_.patience)) {
    predict(due);
  } else if (std::abs(error) > constants_.largest_shift) {
    start_up(value, tick);
    origin_ = value;
    shift_level(0);
    observe(0, due, -due.mean);
  } else {
    consecutive_flags_ = 0;
    shift_level(error);
    observe(y, due, 0);
  }
}

/// Moves the level, and marks it as unknown so that the next points refine it.
void Kalman::shift_level(double shift) {
  double level = 1;
  for (std::size_t i = 0; i < ar_.size(); ++i) {
    state_[i] += shift * level;
    factor_.push_back(constants_.diffuse * level);
    level -= ar_[i];
  }
  compress();
}

/// Moves a vector one step on, given a shock.
void Kalman::advance(double* vector, double shock) const {
  const double head = vector[0];
  for (std::size_t i = 0; i < ar_.size(); ++i) {
    const double next = i + 1 < ar_.size() ? vector[i + 1] : 0;
    vector[i] = ar_[i] * head + next + (ar_[i] + ma_[i]) * shock;
  }
}

/// Moves on one step with no value.
void Kalman::predict(Shock due) {
  advance(state_.data(), due.mean);
  const std::size_t old = factor_.size();
  for (std::size_t at = 0; at < old; at += ar_.size()) advance(&factor_[at], 0);
  factor_.resize(old + ar_.size());
  advance(&factor_[old], std::sqrt(due.variance));
  compress();
}

/// A QR decomposition by Givens rotations, if the factor has too many columns.
void Kalman::compress() {
  const std::size_t size = ar_.size();
  if (factor_.size() <= (size + kSpareColumns) * size) return;
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t at = (i + 1) * size; at < factor_.size(); at += size) {
      rotate(&factor_[i * size], &factor_[at], size, i);
    }
  }
  factor_.resize(size * size);
}

/// Moves on one step with a value. Rotations gather each column's share of the gain.
void Kalman::observe(double y, Shock due, double error) {
  const std::size_t size = ar_.size();
  if (factor_.empty()) {
    for (std::size_t i = 0; i < size; ++i) {
      state_[i] = (i + 1 < size ? state_[i + 1] : 0) + ar_[i] * y + ma_[i] * (due.mean + error);
    }
    return;
  }
  // Each has its effect on this value first, and then on the next state.
  std::array<double, kLargestOrder + 3> gain{std::sqrt(due.variance)}, column{};
  advance(&gain[1], gain[0]);
  std::size_t kept = 0;
  for (std::size_t at = 0; at < factor_.size(); at += size) {
    column[0] = factor_[at];
    std::copy_n(&factor_[at], size, &column[1]);
    advance(&column[1], 0);
    rotate(gain.data(), column.data(), size + 1, 0);
    const double square =
        sum_of(size, [&](std::size_t i) { return column[i + 1] * column[i + 1]; });
    if (square <= constants_.negligible * constants_.negligible) continue;
    std::copy_n(&column[1], size, &factor_[kept]);
    kept += size;
  }
  factor_.resize(kept);
  advance(state_.data(), due.mean);
  for (std::size_t i = 0; i < size; ++i) state_[i] += gain[i + 1] * (error / gain[0]);
}

void Kalman::list(Fields& fields) {
  fields.number("constants.longest_gap", constants_.longest_gap, 1, kLongestSeason);
  fields.number("constants.patience", constants_.patience, 1, kLongestSeason);
  fields.number("constants.warm_up", constants_.warm_up, 1, kLongestSeason);
  fields.number("constants.diffuse", constants_.diffuse, 2, 1 / kFloor);
  fields.number("constants.negligible", constants_.negligible, 0, 1);
  fields.number("constants.largest_shift", constants_.largest_shift, 1);
  fields.numbers("model.ar", model_.ar, 0, kLargestOrder);
  fields.numbers("model.ma", model_.ma, 0, kLargestOrder);
  fields.number("model.differences", model_.differences, 0, 2);
  fields.number("model.mean", model_.mean);
  fields.number("model.drift", model_.drift);
  fields.number("model.sigma", model_.sigma, kFloor);
  fields.number("model.seasonal_noise", model_.seasonal_noise, 0);
  fields.part("guard", guard_);
  fields.part("noise", noise_);
  integrate();

  const std::size_t size = ar_.size();
  fields.numbers("state", state_, size, size);
  fields.numbers("covariance_factor", factor_, 0, (size + kSpareColumns) * size);
  fields.require(factor_.size() % size == 0, "covariance_factor", "has the wrong length");
  fields.number("origin", origin_);
  fields.number("first_tick", first_tick_, 0, kLastTick);
  fields.number("tick", tick_, -1, kLastTick);
  fields.number("burn_in", burn_in_, 0, real(size + 1));
  fields.number("consecutive_flags", consecutive_flags_, 0, kLastTick);
  fields.number("fault", fault_, 0, 1);

  fields.numbers("seasonal_means", seasonal_means_, 0, kLongestSeason);
  fields.numbers("seasonal_variances", seasonal_variances_, season(), season(), 0);
  fields.numbers("seasonal_flags", seasonal_flags_, season(), season(), 0);
  fields.number("gathering", gathering_, 0, season() > 0 ? 1 : 0);
  fields.numbers("cycle_ticks", cycle_ticks_, 0, season(), 0);
  fields.numbers("cycle_values", cycle_values_, cycle_ticks_.size(), cycle_ticks_.size());
  const auto fall =
      std::adjacent_find(cycle_ticks_.begin(), cycle_ticks_.end(), std::greater_equal<>());
  fields.require(fall == cycle_ticks_.end(), "cycle_ticks", "must rise");
}

std::unique_ptr<Stream> arima_filter(Arima model, const Training& training, bool adaptive) {
  if (std::max(model.ar.size(), model.ma.size()) > kLargestOrder || model.differences > 2) {
    throw std::invalid_argument("the ARIMA order is too large");
  }
  Guard guard;
  guard.fit({training.values, training.values + training.count}, training.season);
  return std::make_unique<Kalman>(std::move(model), training.season, Kalman::Constants(), guard,
                                  adaptive ? Noise(Noise::kRate, training.season) : Noise());
}

std::unique_ptr<Stream> load_arima_filter(const State& state) {
  return Fields::load<Kalman>(state);
}

}  // namespace isogrove::series
