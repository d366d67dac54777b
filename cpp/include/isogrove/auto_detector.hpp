// The default detector, as Python fits it. Bad arguments throw std::invalid_argument. Any number of
// threads may call the const methods of one detector at once.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "isogrove/archive.hpp"
#include "isogrove/auto_model.hpp"
#include "isogrove/feature.hpp"
#include "isogrove/options.hpp"
#include "isogrove/scaler.hpp"
#include "isogrove/table.hpp"

namespace isogrove {

class ISOGROVE_API AutoDetector {
 public:
  /// Checks the model, and lays it out for scoring.
  AutoDetector(Scaler scaler, AutoModel model);

  /// Writes a score from 0 up for each row; higher is stranger.
  void score(const Table& table, double* scores, const Run& run = {}) const;

  /// Scores one row of `n_features()` numbers. It does not allocate, unless a standardised row has
  /// more than 512 columns.
  [[nodiscard]] double score(const double* row) const;
  [[nodiscard]] double score(const float* row) const;

  /// Writes rows x features contributions. A row's add up to its score.
  void explain(const Table& table, double* blame, const Run& run = {}) const;

  [[nodiscard]] const Scaler& scaler() const;
  [[nodiscard]] const AutoModel& model() const;
  [[nodiscard]] std::size_t n_features() const;

  /// The sections "auto", "scaler" and "features".
  [[nodiscard]] Sections sections() const;
  static AutoDetector from_sections(Sections sections);
  void save(const std::filesystem::path& path) const { write_file(path, pack(sections())); }
  static AutoDetector load(const std::filesystem::path& path) {
    return from_sections(unpack(read_file(path)));
  }

  double threshold = 0;           ///< a score strictly above it is an anomaly
  std::vector<Feature> features;  ///< empty, or one for each feature

 private:
  struct State;
  std::shared_ptr<const State> state_;
  Sections attached_;  // the rest of a loaded file, which `save` writes back
};

}  // namespace isogrove
