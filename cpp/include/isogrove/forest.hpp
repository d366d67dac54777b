// The C++ interface. Bad arguments throw std::invalid_argument. Any number of threads may call the
// const methods of one forest at once.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "isogrove/archive.hpp"
#include "isogrove/feature.hpp"
#include "isogrove/model.hpp"
#include "isogrove/options.hpp"
#include "isogrove/table.hpp"

namespace isogrove {

/// How `Forest::regrown` treats the forest that it starts from.
struct Renewal {
  std::size_t drop = 0;     ///< this many of the oldest trees go
  bool keep_ranges = true;  ///< whether the old training ranges still count as usual
};

/// The integers that scoring adds up, for exporters:
/// score = 2 ^ -((sum of the leaves' values + bias) / (divisor * (1 + excess))).
struct PathValues {
  std::vector<std::int32_t> values;  ///< below 2^23, for the nodes of each tree in turn
  double bias = 0;
  double divisor = 1;
};

class ISOGROVE_API Forest {
 public:
  /// Checks a model that was made elsewhere.
  explicit Forest(Model model);

  /// Grows a forest. Its threshold is the paper's 0.5 until `calibrate` is called.
  static Forest fit(const Table& table, const Options& options = {}, const Run& run = {});

  /// A forest with `options.trees` more trees, grown on `table`.
  [[nodiscard]] Forest regrown(const Table& table, const Options& options, const Renewal& renewal,
                               const Run& run = {}) const;

  /// Up to `count` scores like those of new rows, given what this forest was fitted with.
  [[nodiscard]] std::vector<double> fresh_scores(const Table& table, const Options& options,
                                                 std::size_t count, const Run& run = {}) const;

  /// Sets the threshold to flag this share of normal rows, given what this forest was fitted with.
  void calibrate(const Table& table, const Options& options, double false_alarm_rate = 0.01,
                 const Run& run = {});

  /// Writes a score in (0, 1] for each row; higher is stranger.
  void score(const Table& table, double* scores, const Run& run = {}) const;

  /// Scores one row of `n_features()` numbers. After `prepare` it does not allocate, unless the
  /// trees compare more than 4,096 different columns and projections.
  [[nodiscard]] double score(const double* row) const;
  [[nodiscard]] double score(const float* row) const;

  /// Writes each row's mean path length, after the range guard.
  void path_length(const Table& table, double* lengths, const Run& run = {}) const;

  /// Writes rows x trees path lengths, after the range guard.
  void tree_path_lengths(const Table& table, double* lengths, const Run& run = {}) const;

  /// Writes rows x features contributions. A row's add up to log2(score / baseline()).
  void explain(const Table& table, double* blame, const Run& run = {}) const;

  /// The score of the training rows' mean path length.
  [[nodiscard]] double baseline() const;

  [[nodiscard]] PathValues path_values() const;

  /// Lays the trees out for scoring now, and not in the first call that scores.
  void prepare() const;

  [[nodiscard]] const Model& model() const;
  [[nodiscard]] std::size_t n_features() const { return model().n_features; }

  [[nodiscard]] Sections sections() const;
  static Forest from_sections(Sections sections);
  void save(const std::filesystem::path& path) const { write_file(path, pack(sections())); }
  static Forest load(const std::filesystem::path& path) {
    return from_sections(unpack(read_file(path)));
  }

  double threshold = 0.5;         ///< a score strictly above it is an anomaly
  std::vector<Feature> features;  ///< empty, or one for each feature

 private:
  struct State;
  explicit Forest(std::shared_ptr<const State> state);
  std::shared_ptr<const State> state_;
  Sections attached_;  // the rest of a loaded file, which `save` writes back
};

/// The rows that tree number `options.first_tree` is grown on.
ISOGROVE_API std::vector<std::size_t> sampled_rows(std::size_t rows, const Options& options);

/// The size of the table that `weights` stand for: their sum if all are whole numbers, and
/// otherwise the number of them above zero.
ISOGROVE_API std::size_t weighted_rows(std::size_t rows, const double* weights);

/// c(n): the mean path length that a tree would add below a leaf of n rows.
ISOGROVE_API double average_path_length(std::size_t n);

/// "avx512", "avx2", "neon" or "portable": the best that the CPU has, or ISOGROVE_KERNEL's.
ISOGROVE_API const char* kernel();

/// The threads that a large call from this thread would use.
ISOGROVE_API int thread_count(int requested = 0);

/// False for a build without OpenMP, which is serial.
ISOGROVE_API bool has_openmp();

}  // namespace isogrove
