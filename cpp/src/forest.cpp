#include "isogrove/forest.hpp"

#include <cmath>

#include "grow/grow.hpp"
#include "io/bytes.hpp"
#include "io/model_file.hpp"
#include "io/other_model.hpp"
#include "model/validate.hpp"
#include "score/score.hpp"
#include "state.hpp"

namespace isogrove {
namespace {

void check_matches(const Table& table, const Model& model) {
  if (table.columns != model.n_features) {
    throw std::invalid_argument("the table has " + std::to_string(table.columns) +
                                " columns, but the forest was fitted on " +
                                std::to_string(model.n_features));
  }
  validate(table);
}

void run_all(const score::Packed& packed, const Table& table, score::Output output, double* out,
             const Run& run) {
  check_matches(table, packed.model);
  score::run_blocks(packed, table, {0, table.rows}, output, out, run);
}

}  // namespace

Forest::Forest(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Forest::Forest(Model model) : state_(std::make_shared<State>(std::move(model))) {
  validate(state_->model);
}

Forest Forest::fit(const Table& table, const Options& options, const Run& run) {
  const grow::Population population(table.rows, options.weights);
  return Forest(std::make_shared<State>(grow::grow(table, population, options, run)));
}

Forest Forest::regrown(const Table& table, const Options& options, const Renewal& renewal,
                       const Run& run) const {
  const grow::Population population(table.rows, options.weights);
  Forest forest(grow::grow(table, population, options, run, &model(), renewal));
  forest.threshold = threshold;
  forest.features = features;
  return forest;
}

void Forest::score(const Table& table, double* scores, const Run& run) const {
  run_all(state_->packed(), table, score::Output::scores, scores, run);
}

double Forest::score(const double* row) const {
  return score::score_row(state_->packed(), Table::matrix(row, 1, n_features()), 0);
}

double Forest::score(const float* row) const {
  return score::score_row(state_->packed(), Table::matrix(row, 1, n_features()), 0);
}

void Forest::path_length(const Table& table, double* lengths, const Run& run) const {
  run_all(state_->packed(), table, score::Output::path_lengths, lengths, run);
}

void Forest::tree_path_lengths(const Table& table, double* lengths, const Run& run) const {
  check_matches(table, model());
  score::tree_path_lengths(state_->packed(), table, lengths, run);
}

void Forest::explain(const Table& table, double* blame, const Run& run) const {
  run_all(state_->packed(), table, score::Output::blame, blame, run);
}

double Forest::baseline() const {
  return score::score_of(state_->packed().root_sum, 0, state_->packed().scale);
}

PathValues Forest::path_values() const {
  const score::Packed& packed = state_->packed();
  return {packed.values, packed.scale.bias, packed.scale.divisor};
}

void Forest::prepare() const { state_->packed(); }

const Model& Forest::model() const { return state_->model; }

Sections Forest::sections() const {
  if (!std::isfinite(threshold)) throw std::invalid_argument("the threshold must be finite");
  if (!features.empty() && features.size() != n_features()) {
    throw std::invalid_argument("features must be empty, or hold one for each feature");
  }
  Sections sections = attached_;
  sections["forest"] = io::write_model(model(), threshold);
  sections["features"] = io::write_features(features);
  return sections;
}

Forest Forest::from_sections(Sections sections) {
  const auto model = sections.extract("forest");
  if (!model) io::refuse_other_model(sections);
  const auto features = sections.extract("features");
  if (!features) io::damaged("it has no features section");
  double threshold = 0;
  Forest forest(std::make_shared<State>(io::read_model(model.mapped(), threshold)));
  forest.threshold = threshold;
  forest.features = io::read_features(features.mapped());
  if (!forest.features.empty() && forest.features.size() != forest.n_features()) {
    io::damaged("its features do not match its trees");
  }
  forest.attached_ = std::move(sections);
  return forest;
}

std::vector<std::size_t> sampled_rows(std::size_t rows, const Options& options) {
  const grow::Population population(rows, options.weights);
  return grow::Sampler(population).tree_rows(options, options.first_tree);
}

std::size_t weighted_rows(std::size_t rows, const double* weights) {
  return grow::Population(rows, weights).size();
}

const char* kernel() { return platform::name_of(platform::active_isa()); }

}  // namespace isogrove
