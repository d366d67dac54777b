// Scores of rows that the trees have not seen. A training row will not do: it is inside every
// range, and each tree that sampled it has a cut made for it.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "grow/grow.hpp"
#include "isogrove/calibration.hpp"
#include "model/validate.hpp"
#include "score/score.hpp"
#include "state.hpp"

namespace isogrove {
namespace {

constexpr std::size_t kWorthLevels = 400;  // fewer rows are walked sooner than levels are packed

void add_scores(const score::Packed& packed, const Table& table,
                const std::vector<std::size_t>& rows, std::vector<double>& scores, const Run& run) {
  scores.resize(scores.size() + rows.size());
  score::run_blocks(packed, table, {0, rows.size(), rows.data()}, score::Output::scores,
                    scores.data() + scores.size() - rows.size(), run);
}

// Up to `count` random rows that no tree sampled.
std::vector<std::size_t> unsampled_rows(const grow::Population& population, const Options& options,
                                        std::size_t count, double share) {
  // A bitmap by the low bits: on a huge table a few rows are passed over for nothing, at random.
  std::size_t bits = 64;
  while (bits < std::min(population.size(), 16 * options.trees * options.sample_size)) bits *= 2;
  std::vector<bool> sampled(bits);
  grow::Sampler sampler(population);
  for (std::size_t tree = 0; tree < options.trees; ++tree) {
    for (const std::size_t member : sampler.tree_members(options, options.first_tree + tree)) {
      sampled[member & (bits - 1)] = true;
    }
  }
  const auto drawn = static_cast<std::size_t>(static_cast<double>(count) / share);
  std::vector<std::size_t> rows;
  for (const std::size_t member :
       sampler.members(drawn, false, grow::stream(options.seed, 0, grow::kCalibration))) {
    if (!sampled[member & (bits - 1)] && rows.size() < count) rows.push_back(member);
  }
  population.to_rows(rows, 0.5);
  return rows;
}

}  // namespace

std::vector<double> Forest::fresh_scores(const Table& table, const Options& asked,
                                         std::size_t count, const Run& run) const {
  const grow::Population population(table.rows, asked.weights);
  const Options options = grow::resolved(asked, table, population);
  if (table.columns != n_features() || count == 0) {
    throw std::invalid_argument("calibration needs the table that the forest was fitted on");
  }
  const std::size_t size = population.size();
  const std::size_t sampled = options.trees * options.sample_size;
  const double share =
      std::pow(1 - static_cast<double>(options.sample_size) / static_cast<double>(size),
               static_cast<double>(options.trees));
  std::vector<double> scores;
  if (size > sampled && size >= 100 &&
      2 * share * static_cast<double>(size) >= static_cast<double>(std::min(count, size / 2))) {
    add_scores(state_->packed(), table, unsampled_rows(population, options, count, share), scores,
               run);
    return scores;
  }

  // The trees saw nearly everything, so hold each fold out of a forest of its own. The same seed
  // gives it the same luck with columns and cuts.
  std::vector<std::size_t> rows(size);
  std::iota(rows.begin(), rows.end(), std::size_t{0});
  population.to_rows(rows, 0.5);
  if (size == options.sample_size) {  // the forest ignores the rows' order, and so must the folds
    add_scores(state_->packed(), table, rows, scores, run);
    std::vector<std::pair<double, std::size_t>> ranked(size);
    for (std::size_t i = 0; i < size; ++i) ranked[i] = {scores[i], rows[i]};
    std::sort(ranked.begin(), ranked.end());
    for (std::size_t i = 0; i < size; ++i) rows[i] = ranked[i].second;
    scores.clear();
  }
  std::vector<std::size_t> tried;
  for (Fold& fold : folds(table, rows, count, options.seed)) {
    const Model model = grow::grow(table, grow::Population(std::move(fold.training)), options, run);
    const bool few = fold.held_out.size() < kWorthLevels;
    const score::Packed packed(model, few ? platform::Isa::portable : platform::active_isa());
    add_scores(packed, table, fold.held_out, scores, run);
    tried.insert(tried.end(), fold.held_out.begin(), fold.held_out.end());
  }
  std::vector<double> own;
  add_scores(state_->packed(), table, tried.empty() ? rows : tried, own, run);
  return tried.empty() ? own : reconciled(scores, own);
}

void Forest::calibrate(const Table& table, const Options& options, double false_alarm_rate,
                       const Run& run) {
  threshold = threshold_for(fresh_scores(table, options, calibration_size(false_alarm_rate), run),
                            {false_alarm_rate, options.novelty}, ScoreScale::isolation);
}

}  // namespace isogrove
