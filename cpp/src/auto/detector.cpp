#include <cmath>
#include <numeric>

#include "auto/model_file.hpp"
#include "auto/scorer.hpp"
#include "io/bytes.hpp"
#include "io/model_file.hpp"
#include "io/other_model.hpp"
#include "isogrove/auto_detector.hpp"
#include "model/validate.hpp"

namespace isogrove {

struct AutoDetector::State {
  State(Scaler scaler_in, AutoModel model_in)
      : scaler(std::move(scaler_in)), model(std::move(model_in)) {
    automatic::validate(model);
    if (scaler.width() != model.width)
      throw std::invalid_argument("AutoDetector's scaler does not match its width");
    scorer = std::visit([&](const auto& method) { return automatic::make_scorer(model, method); },
                        model.method);
  }

  void check_matches(const Table& table) const {
    if (table.columns != scaler.features()) {
      throw std::invalid_argument("the table has " + std::to_string(table.columns) +
                                  " columns, but the detector was fitted on " +
                                  std::to_string(scaler.features()));
    }
    validate(table);
  }

  [[nodiscard]] double score_row(const Table& row) const {
    double score = 0;
    scorer->score({scaler, row, 0, 1}, &score, nullptr);
    return score;
  }

  // Divides a score among the features, as `cells` weigh their standardised columns.
  void divide(double score, const double* cells, double* blame) const {
    const std::size_t count = scaler.features();
    std::copy_n(cells, count, blame);
    for (std::size_t j = count; j < model.width; ++j) blame[scaler.feature_of(j)] += cells[j];
    const double total = std::accumulate(blame, blame + count, 0.0);
    for (std::size_t j = 0; j < count; ++j)
      blame[j] = score * (total > 0 ? blame[j] / total : 1 / static_cast<double>(count));
  }

  Scaler scaler;
  AutoModel model;
  std::unique_ptr<automatic::Scorer> scorer;
};

AutoDetector::AutoDetector(Scaler scaler, AutoModel model)
    : state_(std::make_shared<State>(std::move(scaler), std::move(model))) {}

void AutoDetector::score(const Table& table, double* scores, const Run& run) const {
  const State& state = *state_;
  state.check_matches(table);
  automatic::in_blocks(table.rows, state.model.width, state.scorer->nanoseconds(), run,
                       [&](std::size_t first, std::size_t count) {
                         state.scorer->score({state.scaler, table, first, count}, scores + first,
                                             nullptr);
                       });
}

double AutoDetector::score(const double* row) const {
  return state_->score_row(Table::matrix(row, 1, n_features()));
}

double AutoDetector::score(const float* row) const {
  return state_->score_row(Table::matrix(row, 1, n_features()));
}

void AutoDetector::explain(const Table& table, double* blame, const Run& run) const {
  const State& state = *state_;
  state.check_matches(table);
  const std::size_t width = state.model.width;
  automatic::in_blocks(
      table.rows, width, 2000 + 4 * state.scorer->nanoseconds(), run,
      [&](std::size_t first, std::size_t count) {
        double scores[automatic::kBlockRows];
        std::vector<double> cells(count * width);
        state.scorer->score({state.scaler, table, first, count}, scores, cells.data());
        for (std::size_t i = 0; i < count; ++i)
          state.divide(scores[i], &cells[i * width], blame + (first + i) * table.columns);
      });
}

const Scaler& AutoDetector::scaler() const { return state_->scaler; }

const AutoModel& AutoDetector::model() const { return state_->model; }

std::size_t AutoDetector::n_features() const { return state_->scaler.features(); }

Sections AutoDetector::sections() const {
  if (!std::isfinite(threshold)) throw std::invalid_argument("the threshold must be finite");
  if (!features.empty() && features.size() != n_features()) {
    throw std::invalid_argument("features must be empty, or hold one for each feature");
  }
  Sections sections = attached_;
  sections["auto"] = automatic::write_model(model(), threshold);
  sections["scaler"] = scaler().to_bytes();
  sections["features"] = io::write_features(features);
  return sections;
}

AutoDetector AutoDetector::from_sections(Sections sections) {
  const auto model = sections.extract("auto");
  if (!model) io::refuse_other_model(sections);
  const auto scaler = sections.extract("scaler");
  const auto features = sections.extract("features");
  if (!scaler || !features) io::damaged("it lacks its scaler or its features");
  try {
    double threshold = 0;
    AutoDetector detector(Scaler::from_bytes(scaler.mapped()),
                          automatic::read_model(model.mapped(), threshold));
    detector.threshold = threshold;
    detector.features = io::read_features(features.mapped());
    if (!detector.features.empty() && detector.features.size() != detector.n_features())
      io::damaged("its features do not match its scaler");
    detector.attached_ = std::move(sections);
    return detector;
  } catch (const std::invalid_argument& error) {
    io::damaged(error.what());
  }
}

}  // namespace isogrove
