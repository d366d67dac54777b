// What a channel learns from the training series, before its first step.
#include "series/channel.hpp"
#include "series/moments.hpp"

namespace isogrove::series {
namespace {

// The forecast is fitted to this many of the last training points.
constexpr std::size_t kSample = 32768;

/// Removes the few jumps that dwarf all others, each of which would spoil many forecasts.
std::vector<double> without_shifts(std::vector<double> values) {
  if (values.size() < 16) return values;
  std::vector<double> steps(values.size() - 1);
  for (std::size_t t = 0; t < steps.size(); ++t) steps[t] = std::abs(values[t + 1] - values[t]);
  const double limit = 5 * ranked(steps, steps.size() - 4 - steps.size() / 400);
  double offset = 0, before = values[0];
  for (double& value : values) {
    if (limit > 0 && std::abs(value - before) > limit) offset += value - before;
    before = value;
    value -= offset;
  }
  return values;
}

std::vector<double> without_season(const std::vector<double>& values,
                                   const std::vector<std::int64_t>& ticks, std::size_t season,
                                   const Constants& c) {
  Profile profile(season);
  std::vector<double> adjusted;
  for (std::size_t t = values.size() - std::min(values.size(), kSample); t < values.size(); ++t) {
    const double swing = profile.at(ticks[t], c).swing;
    if (!std::isnan(swing)) adjusted.push_back(values[t] - swing);
    profile.push(values[t], ticks[t], c);
  }
  return adjusted;
}

}  // namespace

Channel::Channel(std::vector<double> values, const std::vector<std::int64_t>& ticks,
                 std::size_t season, const Constants& c)
    : season_(season), profile_(season), shapes_(shape_layout(c)) {
  if (values.empty()) {
    guard_.high = 1 / kFloor;
    guard_.low = -guard_.high;
  } else {
    guard_.fit(values, season);
  }
  // Replace a glitch by the value before it, so that it affects no cycle or window.
  double before = guard_.middle();
  for (double& value : values) before = value = guard_.beyond(value) > guard_.gate ? before : value;

  std::vector<double> errors;
  forecaster_ = Forecaster(without_season(without_shifts(values), ticks, season, c), c, errors);
  for (View& view : views_) view = {Scaler(c.window, 0, 0, c), Noise(Noise::kRate, season)};
  views_[kFirstShape].noise = Noise();
  const Moments usual = errors.size() > 4 ? robust_moments(errors) : Moments{0, kNaN};
  const double deviation = std::isnan(usual.deviation) ? 0 : std::max(usual.deviation, kFloor);
  views_[kError].scaler = Scaler(1, usual.mean, deviation, c);
  if (deviation > 0) {
    // Errors that come every few hundred points are no fault, however large.
    for (double& error : errors) error = std::abs(error - usual.mean) / deviation;
    const double frequent = ranked(errors, errors.size() - 2 - errors.size() / 400);
    guard_.gate = std::max(guard_.gate, 1.5 * frequent);
  }

  const std::size_t cycle = season >= Novelty::kShortest ? std::min(season, Novelty::kLongest) : 0;
  for (const std::size_t length : {c.window, c.reach, cycle}) {
    if (length > 0 && 4 * length <= values.size())
      novelties_.emplace_back(values, length, season, c);
  }
}

}  // namespace isogrove::series
