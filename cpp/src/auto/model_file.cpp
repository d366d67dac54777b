#include "auto/model_file.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "io/bytes.hpp"
#include "isogrove/dense.hpp"
#include "isogrove/scaler.hpp"

namespace isogrove::automatic {
namespace {

// With these limits no sum in single precision overflows, so every score is a number.
constexpr double kLargestCell = 1e6 * Scaler::kLargest<double>;
constexpr double kLargestWeight = 1e9;
constexpr double kLeastPenalty = 1e-3;
// The kernel spends a byte on each 255 steps of a column.
constexpr double kSpareSteps = 32'000;

void require(bool holds, const char* rule) {
  if (!holds) throw std::invalid_argument(std::string("AutoDetector's ") + rule);
}

bool within(double value, double low, double high) { return value >= low && value <= high; }

bool all_within(const std::vector<double>& values, double low, double high) {
  return std::all_of(values.begin(), values.end(), [&](double x) { return within(x, low, high); });
}

bool are_rows(const std::vector<double>& cells, std::size_t width, std::size_t most) {
  return !cells.empty() && cells.size() % width == 0 && cells.size() / width <= most &&
         all_within(cells, -kLargestCell, kLargestCell);
}

double sum_of_sides(const std::vector<double>& rows, std::size_t width) {
  std::vector<double> low(rows.data(), rows.data() + width);
  std::vector<double> high = low;
  for (std::size_t start = 0; start < rows.size(); start += width) {
    for (std::size_t j = 0; j < width; ++j) {
      low[j] = std::min(low[j], rows[start + j]);
      high[j] = std::max(high[j], rows[start + j]);
    }
  }
  double sum = 0;
  for (std::size_t j = 0; j < width; ++j) sum += high[j] - low[j];
  return sum;
}

void check(const TrimmedModel& model, std::size_t width) {
  require(are_rows(model.bulk, width, kMaxGroupedRows) &&
              model.bulk.size() / width % dense::kGroups == 0 && model.repeats < dense::kGroups,
          "bulk must be 16 equal groups of finite rows, and 256 rows at the most");
  require(
      within(model.step, 1e-12, kLargestCell) && sum_of_sides(model.bulk, width) / model.step <=
                                                     kSpareSteps + 255 * static_cast<double>(width),
      "grid is too fine for its bulk");
  require(are_rows(model.sample, width, kMaxGroupedRows), "sample must be 1 to 256 finite rows");
  require(model.n_neighbors >= 1 && model.n_neighbors < dense::kGroups,
          "neighbours must number 1 to 15");
  require(within(model.balance, 0, kLargestCell), "balance must be finite, and 0 or more");
  require(are_rows(model.middle, width, 1) && model.span.size() == width &&
              all_within(model.span, 1 / kLargestWeight, kLargestCell) &&
              within(model.fence, 0, kLargestWeight),
          "ranges must be finite, and one for each column");
}

void check(const ReconstructionModel& model, std::size_t width) {
  require(are_rows(model.points, width, model.counts.size()) &&
              model.points.size() / width == model.counts.size() &&
              std::count(model.counts.begin(), model.counts.end(), 0U) == 0,
          "points must be finite rows, each with a count above 0");
  require(model.plain_neighbors >= 1 && model.plain_neighbors <= model.n_neighbors &&
              model.n_neighbors <= kMaxPatchRows,
          "neighbours must number 1 to 16");
  require(within(model.penalty, kLeastPenalty, kLargestWeight) &&
              within(model.plain_weight, 0, kLargestWeight),
          "penalty or weight is out of range");
}

// Each function lists a record's fields once, for both the Writer and the Reader.

template <class Stream, class Numbers>
void numbers(Stream& s, Numbers& items) {
  io::list(s, items, sizeof items[0], [&](auto& item) { s.fields(item); });
}

template <class Stream, class Method>
void method_fields(Stream& s, Method& m) {
  if constexpr (std::is_same_v<std::remove_const_t<Method>, TrimmedModel>) {
    s.fields(m.step, m.repeats, m.rounded, m.n_neighbors, m.balance, m.fence);
    for (auto* items : {&m.bulk, &m.sample, &m.middle, &m.span}) numbers(s, *items);
  } else {
    s.fields(m.n_neighbors, m.penalty, m.plain_neighbors, m.plain_weight);
    numbers(s, m.points);
    numbers(s, m.counts);
  }
}

template <class Stream, class Model>
void model_fields(Stream& s, Model& model, double& threshold) {
  s.fields(threshold, model.width, model.whitening.stretch);
  numbers(s, model.whitening.factor);
  std::visit([&](auto& method) { method_fields(s, method); }, model.method);
}

}  // namespace

void validate(const AutoModel& model) {
  const Whitening& whitening = model.whitening;
  require(model.width > 0 && are_rows(whitening.factor, model.width, kMaxRank) &&
              all_within(whitening.factor, -2, 2) && within(whitening.stretch, 0, kLargestWeight),
          "whitening is out of range, or does not match its width");
  std::visit([&](const auto& method) { check(method, model.width); }, model.method);
}

std::string write_model(const AutoModel& model, double threshold) {
  io::Writer out;
  out.fields(static_cast<std::uint8_t>(model.method.index()));
  model_fields(out, model, threshold);
  return std::move(out.bytes);
}

AutoModel read_model(std::string_view bytes, double& threshold) {
  io::Reader in(bytes);
  AutoModel model;
  const auto method = in.next<std::uint8_t>();
  if (method > 1) throw ModelFileError("the model's method is newer than this release");
  if (method == 1) model.method = ReconstructionModel{};
  model_fields(in, model, threshold);
  in.finish();
  if (!std::isfinite(threshold)) io::damaged("its threshold is not a finite number");
  return model;
}

}  // namespace isogrove::automatic
