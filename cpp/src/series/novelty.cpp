#include "series/novelty.hpp"

#include <numeric>

#include "series/moments.hpp"

namespace isogrove::series {
namespace {

// The training windows that are kept, and the least distance between their starts.
constexpr std::size_t kMostWindows = 256, kLeastSpacing = 4;
// Added to each statistic's deviation, in units of the training scale, for one that never varied.
constexpr double kLeastDeviation = 1e-3;

}  // namespace

Novelty::Novelty(const std::vector<double>& values, std::size_t length, std::size_t season,
                 const Constants& c)
    : length_(length), factors_(kStatistics, 1.0) {
  const std::size_t starts = values.size() - length + 1;
  spacing_ = std::max<std::size_t>((starts + kMostWindows - 1) / kMostWindows, kLeastSpacing);
  // Windows must start at every place in the cycle.
  while (season > 0 && std::gcd(spacing_, season) > 1) ++spacing_;

  std::vector<Row> rows;
  for (std::size_t start = 0; start < starts; start += spacing_) {
    rows.push_back(describe(values.data() + start + length));
  }
  std::vector<double> numbers(rows.size()), cells;
  for (std::size_t j = 0; j < kStatistics; ++j) {
    for (std::size_t i = 0; i < rows.size(); ++i) numbers[i] = rows[i][j];
    factors_[j] = 1 / (robust_moments(numbers).deviation + kLeastDeviation);
    for (Row& row : rows) row[j] *= factors_[j];
  }
  for (const Row& row : rows) cells.insert(cells.end(), row.begin(), row.end());
  memory_ = Memory(layout(), std::move(cells));

  for (std::size_t i = 0; i < rows.size(); ++i)
    numbers[i] = distance(rows[i], i * spacing_ + length);
  const Moments usual = robust_moments(numbers);
  view_ = {Scaler(length / hop(), usual.mean, std::max(usual.deviation, kFloor), c),
           Noise(Noise::kRate)};
}

Novelty Novelty::rewound(const Constants& c) const {
  Novelty start;
  start.length_ = length_;
  start.spacing_ = spacing_;
  start.factors_ = factors_;
  start.memory_ = memory_.rewound();
  start.view_ = view_.rewound(c);
  return start;
}

Novelty::Row Novelty::describe(const double* end) const {
  Row row{};
  describe_statistics(Summary::of(end - length_, length_), row.data());
  for (std::size_t j = 0; j < kStatistics; ++j) row[j] *= factors_[j];
  return row;
}

// A series may begin with the training part, where a window must not be matched with itself.
double Novelty::distance(const Row& row, std::size_t points) {
  const auto first_from = [&](std::size_t start) {
    return static_cast<std::uint32_t>(std::min((start + spacing_ - 1) / spacing_, memory_.fixed()));
  };
  const std::size_t earliest = std::max(points + 1, 2 * length_) - 2 * length_;
  return memory_.distance(row.data(), {first_from(earliest), first_from(points)});
}

void Novelty::step(const Recent& values, std::size_t points, const Guard& guard, bool learns,
                   bool accepting, const Constants& c) {
  if (values.size() < length_) {
    score_ = 0;
    return;
  }
  if (points % hop() != 0) return;
  const Row row = describe(values.end());
  const View::Reading reading = view_.read(distance(row, points), 0);
  score_ = std::max(reading.score, 0.0);

  // A trend also leaves the training range, but a fault is far outside it within a window.
  const double beyond = guard.beyond(mean_of(values.end() - length_, length_));
  outside_ = beyond > 0 ? outside_ + hop() : 0;
  const bool sudden = beyond > 1.5 && outside_ <= length_;
  waiting_ = !accepting && score_ > c.clear && (waiting_ ? beyond > 0 : sudden);

  learns = learns && !waiting_;
  memory_.push(learns ? row.data() : nullptr);
  if (learns) view_.learn(reading, 0, guard.gate, c);
}

void Novelty::list(Fields& fields, const Constants& c) {
  fields.number("length", length_, kShortest, kLongest);
  fields.number("spacing", spacing_, 1, kLastTick);
  fields.number("score", score_, 0);
  fields.number("outside", outside_, 0, kLastTick);
  fields.number("waiting", waiting_, 0, 1);
  fields.numbers("factors", factors_, kStatistics, kStatistics, 0);
  memory_.list(fields, layout());
  view_.list(fields, c);
}

}  // namespace isogrove::series
