// SeriesDetector's stream: a channel for each column. A row scores as its strangest column does.
#include "series/channel.hpp"

namespace isogrove::series {
namespace {

constexpr std::size_t kMostColumns = 65536;

class Sensors final : public Stream {
 public:
  Sensors() = default;

  explicit Sensors(const Training& training) {
    for (std::size_t column = 0; column < training.columns; ++column) {
      std::vector<double> values;
      std::vector<std::int64_t> ticks;
      for (std::size_t t = 0; t < training.count; ++t) {
        const double value = training.values[t * training.columns + column];
        if (std::isnan(value)) continue;
        values.push_back(value);
        ticks.push_back(training.ticks[t]);
      }
      channels_.emplace_back(std::move(values), ticks, training.season, constants_);
    }
  }

  [[nodiscard]] std::size_t columns() const override { return channels_.size(); }
  [[nodiscard]] std::size_t season() const override { return channels_.front().season(); }

  double step(const double* row, std::int64_t tick, double cut, const Details* details) override {
    double score = 0;
    for (std::size_t j = 0; j < channels_.size(); ++j) {
      const Channel::Verdict verdict = std::isnan(row[j])
                                           ? Channel::Verdict()
                                           : channels_[j].step(row[j], tick, cut, constants_);
      score = std::max(verdict.score, score);
      if (details == nullptr) continue;
      details->scores[j] = verdict.score;
      details->expected[j] = verdict.expected;
      details->deviations[j] = verdict.deviation;
      details->kinds[j] = verdict.kind;
    }
    return score;
  }

  [[nodiscard]] std::unique_ptr<Stream> rewound() const override {
    auto start = std::make_unique<Sensors>();
    start->constants_ = constants_;
    for (const Channel& channel : channels_)
      start->channels_.push_back(channel.rewound(constants_));
    return start;
  }

  [[nodiscard]] State state() override { return Fields::save(*this); }

  void list(Fields& fields) {
    fields.part("constants", constants_);
    std::size_t count = channels_.size();
    fields.number("columns", count, 1, kMostColumns);
    for (std::size_t j = 0; j < count; ++j) {
      if (fields.loading()) channels_.emplace_back();
      fields.part(std::to_string(j), channels_[j], constants_);
    }
  }

 private:
  Constants constants_;
  std::vector<Channel> channels_;
};

}  // namespace

std::unique_ptr<Stream> fit_sensors(const Training& training) {
  return std::make_unique<Sensors>(training);
}

std::unique_ptr<Stream> load_sensors(const State& state) { return Fields::load<Sensors>(state); }

}  // namespace isogrove::series
