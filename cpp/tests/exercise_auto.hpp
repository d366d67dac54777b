// What the fuzzer, and the tests of what it found, do with an AutoDetector's bytes.
#pragma once

#include <algorithm>
#include <cmath>

#include "isogrove/auto_detector.hpp"
#include "tables.hpp"

namespace isogrove::test {

/// Rows with gaps and huge values, but no infinity, which an AutoDetector refuses.
inline Matrix finite_awkward(std::size_t rows, std::size_t columns) {
  Matrix matrix = awkward(rows, columns, 0, true);
  std::replace_if(
      matrix.cells.begin(), matrix.cells.end(), [](double x) { return std::isinf(x); }, 1.0);
  return matrix;
}

/// Loads the sections, which is past the checksum, and scores and explains with a model that loads.
/// Throws std::logic_error if a result is wrong; returns whether the model loaded.
inline bool exercise_auto(const Sections& sections) {
  try {
    const AutoDetector detector = AutoDetector::from_sections(sections);
    const Matrix rows = finite_awkward(20, detector.n_features());
    std::vector<double> scores(rows.rows);
    std::vector<double> blame(rows.cells.size());
    detector.score(rows.table(), scores.data(), {1, {}});
    detector.explain(rows.table(), blame.data(), {1, {}});
    for (std::size_t i = 0; i < rows.rows; ++i) {
      if (!(scores[i] >= 0 && scores[i] == detector.score(rows.row(i))))
        throw std::logic_error("a wrong score: " + std::to_string(scores[i]));
    }
    if (!std::all_of(blame.begin(), blame.end(), [](double x) { return x >= 0; }))
      throw std::logic_error("a contribution is negative or NaN");
    return AutoDetector::from_sections(unpack(pack(detector.sections()))).n_features() > 0;
  } catch (const ModelFileError&) {
    return false;
  }
}

/// Small valid models of both methods. Their last feature is a category, which takes two columns.
inline std::vector<Sections> seed_auto_models() {
  constexpr std::uint32_t kFeatures = 3;
  constexpr std::uint32_t kWidth = 4;
  Scales scales;
  scales.placeholder = {-999, NAN, NAN};
  scales.stand_in = scales.centre = scales.jump = {0, 0, 0};
  scales.knee = {0, 0.5, 0};
  scales.scale = {1, 2, 1};
  scales.surprise = {1, -1, 1};
  scales.unusual_fill = {5, -5, 5};
  scales.precision = {2, 1, 0, 1, 2, 0, 0, 0, 1};
  scales.max_surprise = scales.clip = 10;
  scales.one_hots = {{kFeatures - 1, {0, 1}, {1, 0, 0, 1, 3, 3}}};

  TrimmedModel rounded;
  rounded.bulk = normal(16, kWidth, 1).cells;
  rounded.step = 0.03;
  rounded.repeats = 1;
  rounded.sample = normal(20, kWidth, 2).cells;
  rounded.n_neighbors = 2;
  rounded.balance = 1;
  rounded.middle.assign(kWidth, 0);
  rounded.span.assign(kWidth, 4);
  rounded.fence = 1;
  TrimmedModel exact = rounded;
  exact.rounded = false;
  const ReconstructionModel rebuilt{
      normal(40, kWidth, 3).cells, std::vector<std::uint32_t>(40, 1), 6, 0.1, 2, 0.5};

  std::vector<Sections> models;
  const Whitening whitening{{0.5, 0.1, -0.2, 0.4, 0.1, 0.1, 0, -0.3}, 2};
  for (const AutoModel& model :
       {AutoModel{kWidth, whitening, rounded}, AutoModel{kWidth, whitening, exact},
        AutoModel{kWidth, whitening, rebuilt}}) {
    models.push_back(AutoDetector(Scaler(scales), model).sections());
  }
  return models;
}

}  // namespace isogrove::test
